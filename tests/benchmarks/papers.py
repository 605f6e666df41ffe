"""Take a class through a paper, and see that every mark is what it should be.

    python -m tests.benchmarks.papers PAPER FOLDER STUDENTS [STEP ...]

| Step | Does |
|---|---|
| release | Issues the paper, and counts the structures |
| own | Each hands in their worked solution, and must earn every automatic mark |
| classmate | Each hands in the next one's, which must be held and name its source |
| disguised | The same, with their own id typed over the classmate's |
| public | Each hands in a solution from `companion practice`, which must not pass |
| sampler | Runs each solution's own sampler with another seed, and marks its numbers |

The course stays in FOLDER, so a later run may take other steps, or more students.
"""

import ast
import contextlib
import io
import itertools
import json
import multiprocessing
import re
import resource
import shutil
import sys
import time
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from companion.course.authoring import variants
from companion.grading.judging.assessment import judge
from tests.course.classroom import Classroom, companion

PUBLIC = 10  # distinct solutions, which the class shares out


def issued(room, paper, id):
    return variants.load(room.root / variants.FOLDER / paper / f"{id}.variant")


def release(room, paper, ids):
    room.roster("id,name\n" + "\n".join(f"{id},Student {id}" for id in ids))
    room.run("course", "release", paper)
    structures = [issued(room, paper, id).structure for id in ids]
    size = (room.root / f"release/{paper}/{paper}.ipynb").stat().st_size
    print(
        f"{len({*map(str, structures)})} structures; {size / len(ids):,.0f} B a student"
    )
    for choice in structures[0]:
        counts = Counter(one[choice] for one in structures)
        print(f"  {choice}: {dict(counts) if len(counts) < 15 else len(counts)}")


def solution(room, paper, id):
    if not (path := room.home / "solutions" / f"{id}.ipynb").exists():
        room.run("course", "solution", paper, id, "--out", path)
    return path.read_text(encoding="utf-8")


def graded(room, paper, step, work):
    """In a copy of the course, so that no step sees another's work."""
    copy = Classroom(room.home / step)
    shutil.rmtree(copy.home, ignore_errors=True)
    shutil.copytree(room.root, copy.root)
    folder = copy.folder({f"{id}.ipynb": text for id, text in work.items()})
    with timed("  marking"):
        copy.grade(folder)
    return {id: row for id, row in copy.rows(paper).items() if id in work}


def report(what, rows, is_right):
    odd = {id: row for id, row in rows.items() if not is_right(id, row)}
    print(f"{what}: {len(rows) - len(odd)} of {len(rows)}")
    for id, row in odd.items():
        print(
            f"  {id}: {row['status']} {row['auto_score']} {row['reason']} {row['notes']}"
        )
    return not odd


def own(room, paper, ids):
    rows = graded(room, paper, "own", {id: solution(room, paper, id) for id in ids})
    return report(
        "Full marks", rows, lambda _, x: x["auto_score"] == x["auto_max"] != ""
    )


def classmate(room, paper, ids, step="classmate"):
    source = dict(zip(ids, [*ids[1:], ids[0]], strict=True))
    work = {id: solution(room, paper, other) for id, other in source.items()}
    if step == "disguised":
        work = {id: text.replace(source[id], id) for id, text in work.items()}
    return report(
        "Held, with the source named",
        graded(room, paper, step, work),
        lambda id, row: row["status"] == "held" and source[id] in row["reason"],
    )


def disguised(room, paper, ids):
    return classmate(room, paper, ids, "disguised")


def public(room, paper, ids):
    work = {}
    for seed, id in zip(itertools.cycle(range(PUBLIC)), ids):
        blank, solved = (room.home / f"{k}{seed}.ipynb" for k in ("practice", "solved"))
        if not solved.exists():
            companion("practice", paper, "--seed", seed, "--out", blank)
            companion("practice", "--solution", blank, "--out", solved)
        work[id] = solved.read_text(encoding="utf-8")
    rows = graded(room, paper, "public", work)
    print("Marks:", Counter(row["auto_score"] for row in rows.values()))
    return report(
        "Under half marks",
        rows,
        lambda _, row: 2 * float(row["auto_score"] or 0) < float(row["auto_max"] or 1),
    )


def resampled(job):
    """How far the numbers are from the reference, as shares of their margins."""
    one = variants.load(job)
    names = {"paper": SimpleNamespace(**one.seen.tables), "np": np}
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        for slot in one.slots:
            exec(slot.imports, names)
        for slot in one.slots:
            if slot.name == "report":
                break
            exec(one.worked[slot.name].solution, names)
        working = re.sub(r"seed=\d+", "seed=2027", one.worked["report"].working)
        *body, last = map(ast.unparse, ast.parse(working).body)
        exec("\n".join(body), names)
        numbers = eval(last, names)
    [exercise] = [x for x in one.marking if x.name == "report"]
    bands = exercise.recorded.right
    gaps = [abs(numbers[k] - band.value) / band.margin for k, band in bands.items()]
    passed = judge(exercise, lambda: numbers).passed
    return job.stem, passed, gaps, printed.getvalue()


def sampler(room, paper, ids):
    """Each result is kept, as this step is long. A later run goes on from there."""
    jobs = [room.root / variants.FOLDER / paper / f"{id}.variant" for id in ids]
    jobs = [job for job in jobs if not (room.home / f"{job.stem}.json").exists()]
    with multiprocessing.get_context("spawn").Pool(maxtasksperchild=20) as pool:
        for id, passed, gaps, printed in pool.imap_unordered(resampled, jobs):
            found = {"passed": passed, "gaps": gaps, "printed": printed}
            (room.home / f"{id}.json").write_text(json.dumps(found), encoding="utf-8")
    runs = [json.loads((room.home / f"{id}.json").read_bytes()) for id in ids]
    passed, gaps = sum(x["passed"] for x in runs), np.array([x["gaps"] for x in runs])
    print(f"Passed: {passed} of {len(runs)}. Largest gap: {gaps.max():.2f} margins")
    return passed == len(runs)


@contextlib.contextmanager
def timed(step):
    def cpu():
        whose = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
        return sum(sum(resource.getrusage(who)[:2]) for who in whose)

    start, spent = time.monotonic(), cpu()
    yield
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    seconds = f"{time.monotonic() - start:.0f} s, {cpu() - spent:.0f} of CPU"
    print(f"{step}: {seconds}, {peak} MB in the main process", flush=True)


if __name__ == "__main__":
    paper, folder, count, *wanted = sys.argv[1:]
    steps = {
        f.__name__: f for f in (release, own, classmate, disguised, public, sampler)
    }
    room, ids = Classroom(Path(folder).resolve()), range(10_000, 10_000 + int(count))
    results = []
    for name in wanted or steps:
        with timed(name):
            results.append(steps[name](room, paper, [f"s{id}" for id in ids]))
    sys.exit(False in results)
