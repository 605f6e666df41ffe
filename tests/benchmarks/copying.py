"""False flags of copying, copies found, and how the cost grows with the class.

    python -m tests.benchmarks.copying LOT [LOT ...]
    python -m tests.benchmarks.copying size [SIZE ...]

`classes/` has lots of model-written submissions, and no answer is used twice. `==` ends
a submission and `--` an answer. Lots that are named together make one class of each set.

- In `apart_1` to `apart_3`, each submission was written from the statements alone, with
  no sight of any other. But one model wrote them all, so they are more alike than a
  class's. Two pairs have the same code throughout, but for the names.
- In `tuning` and `held_out`, the `varied` were written to differ, and some in `tuning`
  are edits of another answer, so a flag there may be true. The `plain` were written in
  one sitting, by a model that had seen the solutions.

Only `apart_3` had no part in choosing the rules. No answer is run here, so a shared
mistake adds no weight.
"""

import random
import re
import sys
import textwrap
import time
import tracemalloc
from collections import Counter
from functools import cache
from pathlib import Path

from companion.course.copying import matching, sources
from companion.course.copying.matching import Answer, Work
from companion.notebooks import bundled, cells
from tests.course.disguises import disguise, pad, reword

CLASSES = Path(__file__).with_name("classes")


def submissions(lot, problem_set):
    """A function's body alone is put under its stub's first lines."""
    release = cells.named(bundled()[problem_set].release)
    stubs = {q: c for q, c in release.items() if cells.meta(c)["solution"]}
    works = []
    for path in sorted((CLASSES / lot).glob(f"{problem_set[:3]}_*.txt")):
        for i, part in enumerate(path.read_text(encoding="utf-8").split("\n==\n")):
            answers = {}
            for (q, stub), text in zip(
                stubs.items(), part.split("\n--\n"), strict=False
            ):
                is_code = stub["cell_type"] == "code"
                if is_code and not re.search(rf"(?m)^(def )?{q}( =|\()", text):
                    head = stub["source"].partition("    # YOUR CODE HERE")[0]
                    text = head + textwrap.indent(text, "    ")
                answers[q] = Answer(text.strip(), is_code)
            works.append(Work(f"{path.stem}_{i}", answers))
    return works


@cache
def known(problem_set):
    """The public solutions, and the fingerprints of what was given."""
    solutions = sources.solutions(problem_set, sources.public(problem_set), [])
    return solutions, sources.given(problem_set, bundled()[problem_set].release)


def copy(work, change, seed=0, only=None, onto=None):
    """The answers `only`, or all the code, changed, among those of `onto`."""
    answers = dict(onto.answers) if onto else {}
    for q in only or [q for q, a in work.answers.items() if a.is_code]:
        answer = work.answers[q]
        answers[q] = Answer(change(answer.text, seed), answer.is_code)
    return Work(f"copy_{seed}", answers)


def same(text, seed):
    return text


def plantings(source, host, rng):
    """Each kind of copy: those who hand it in. `host` supplies the other answers."""
    code = [q for q, answer in source.answers.items() if answer.is_code]
    longest = max(code, key=lambda q: len(source.answers[q].text))
    half = rng.sample(code, 3)
    yield "all the code, as it is", [copy(source, same)]
    yield "all the code, disguised", [copy(source, disguise)]
    yield "all the code, disguised and padded", [copy(source, pad)]
    yield "ten disguised copies", [copy(source, disguise, k) for k in range(10)]
    yield "three answers, as they are", [copy(source, same, 0, half, host)]
    yield "three answers, disguised", [copy(source, disguise, 0, half, host)]
    yield "the longest, as it is", [copy(source, same, 0, [longest], host)]
    yield "the longest, disguised", [copy(source, disguise, 0, [longest], host)]
    if "written" in source.answers:
        yield "prose, as it is", [copy(source, same, 0, ["written"], host)]
        yield (
            "prose, a word in ten changed",
            [copy(source, reword, 3, ["written"], host)],
        )


def strongest(works, problem_set):
    """The weight of each student's closest match."""
    found = matching.find(works, *known(problem_set), enough=1)
    return {work: max(m.weight for m in matches) for work, matches in found.items()}


def trial(*lots, sources_a_set=12):
    rng, found, tried = random.Random(0), Counter(), Counter()
    print(f"A flag needs {matching.ENOUGH}.")
    print("set  students  flagged  closest  flagged in classes of 1, 5 and 20")
    for name in bundled():
        works = [work for lot in lots for work in submissions(lot, name)]
        weights = strongest(works, name).values()
        small = [
            sum(
                len(matching.find(works[i : i + size], *known(name)))
                for i in range(0, len(works), size)
            )
            for size in (1, 5, 20)
        ]
        flagged = sum(weight >= matching.ENOUGH for weight in weights)
        closest = max(weights, default=0)
        print(f"{name[:3]} {len(works):9} {flagged:8} {closest:8.1f}  {small}")
        chosen = rng.sample(works, min(len(works), sources_a_set))
        for source in [*known(name)[0], *chosen]:
            host = rng.choice([work for work in works if work is not source])
            rest = [work for work in works if work is not host]
            for kind, copies in plantings(source, host, rng):
                flags = matching.find([*rest, *copies], *known(name))
                tried[kind, source.is_solution] += len(copies)
                found[kind, source.is_solution] += sum(
                    any(m.other in (source, *copies) for m in flags.get(one, []))
                    for one in copies
                )
    print(f"\n{'copies found':36}{'of a classmate':>16}{'of the solutions':>18}")
    for kind in dict.fromkeys(kind for kind, _ in tried):
        a, b = (f"{found[kind, s]} of {tried[kind, s]}" for s in (False, True))
        print(f"{kind:36}{a:>16}{b:>18}")


def size(sizes, name="ps3_diagnostics"):
    """Answers are drawn from a pool, so many are truly shared: this is about cost alone."""
    pool, rng = submissions("held_out", name), random.Random(0)
    known(name)
    print("students  CPU seconds  peak MB")
    for n in sizes:
        works = []
        for i in range(n):
            code = [q for q, a in pool[0].answers.items() if a.is_code]
            answers = {
                q: Answer(disguise(rng.choice(pool).answers[q].text, i), True)
                for q in code
            }
            words = ("".join(rng.choices("abcdefgh", k=3)) for _ in range(100))
            works.append(
                Work(str(i), answers | {"written": Answer(" ".join(words), False)})
            )
        start = time.process_time()
        matching.find(works, *known(name))
        seconds = time.process_time() - start
        tracemalloc.start()
        matching.find(works, *known(name))
        print(f"{n:8} {seconds:12.1f} {tracemalloc.get_traced_memory()[1] / 1e6:8.0f}")
        tracemalloc.stop()


if __name__ == "__main__":
    if sys.argv[1] == "size":
        size([*map(int, sys.argv[2:])] or [200, 2000])
    else:
        trial(*sys.argv[1:])
