"""From an author's `draw(rng)` to one student's paper, proved and as plain data."""

import re
import sysconfig
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from companion import content, files
from companion.grading.judging.assessment import forget
from companion.grading.judging.silence import silenced
from companion.grading.kinds.written import Written
from companion.grading.practice import codec
from companion.grading.probes import parameters_of
from companion.grading.varying.issued import Issued, Seen, Slot, Worked
from companion.grading.varying.proof import proved
from companion.grading.varying.variant import Draw, Question, Unfit, Variant
from companion.grading.verdict import CheckerFault

MAX_DRAWS = 40


def seed_for(*parts: object) -> int:
    """A hash of these. It tells nothing of a part that is secret, and no two are alike."""
    return int(files.digest(*parts)[:32], 16)


def issue(draw: Draw, seed: int, discard: Callable[[str], object] = str) -> Issued:
    """The first variant under this seed that is sound.

    Raises `ValueError`, with the cause and the author's line, if `draw` fails or none
    of `MAX_DRAWS` is sound.

    Args:
        draw: The author's `variant(rng)`.
        seed: Chooses the variant, and the inputs that it is marked on.
        discard: Is told why each variant before that one was thrown away.
    """
    causes = defaultdict(list)
    for attempt in range(MAX_DRAWS):
        try:
            with silenced():
                drawn = draw(np.random.default_rng(seed_for("draw", seed, attempt)))
                return _recorded(as_variant(drawn), seed_for("inputs", seed, attempt))
        except (Unfit, CheckerFault) as error:
            cause = f"{_place(error, draw)}: {str(error) or 'Unfit was raised.'}"
            causes[re.sub(r"-?\d[\d.e+-]*", "", cause.partition("\n")[0])].append(cause)
            discard(cause)
        except Exception as error:
            kind = "" if type(error) is ValueError else f"{type(error).__name__}: "
            raise ValueError(f"{_place(error, draw)}: {kind}{error}") from error
        finally:
            forget()
    commonest = max(causes.values(), key=len)
    raise ValueError(
        f"None of {MAX_DRAWS} variants in a row was sound. This is the commonest cause, "
        f"in {len(commonest)} of them. {commonest[0]}"
    )


def joined(parts: dict[str, Issued]) -> Issued:
    """One paper from those of several modules, which are given by their names."""
    each = parts.values()
    slots = [replace(s, module=name) for name, one in parts.items() for s in one.slots]
    _unique("questions", [slot.name for slot in slots])
    _unique("tables", [name for one in each for name in one.seen.tables])
    seen = Seen(
        "\n\n".join(filter(None, (one.seen.story for one in each))),
        {name: table for one in each for name, table in one.seen.tables.items()},
        {name: text for one in each for name, text in one.seen.statements.items()},
        tuple(exercise for one in each for exercise in one.seen.exercises),
    )
    structure = {
        f"{name}: " * (len(parts) > 1) + choice: value
        for name, one in parts.items()
        for choice, value in one.structure.items()
    }
    return Issued(
        tuple(slots),
        seen,
        tuple(exercise for one in each for exercise in one.marking),
        {name: worked for one in each for name, worked in one.worked.items()},
        {asked: answer for one in each for asked, answer in one.oral.items()},
        structure,
    )


def as_variant(drawn: object) -> Variant:
    """What `variant(rng)` returned, which for brevity may be a single `Question`."""
    if isinstance(drawn, Question):
        return Variant("", [drawn])
    if not isinstance(drawn, Variant):
        raise ValueError(
            "`variant(rng)` should return a `Variant` or a `Question`, and not a "
            f"{type(drawn).__name__}."
        )
    if not drawn.questions or not all(isinstance(q, Question) for q in drawn.questions):
        raise ValueError("A `Variant` needs a list of `Question`s.")
    return drawn


def _recorded(variant: Variant, seed: int) -> Issued:
    questions = {q.exercise.name: q for q in variant.questions}
    _unique("questions", [q.exercise.name for q in variant.questions])
    try:
        tables = codec.copied(dict(variant.tables))
    except codec.NotPlain as error:
        raise ValueError(f"Its tables cannot be stored, as {error}.") from None
    for name in tables:
        if not str(name).isidentifier() or name in ("show", "try_out"):
            raise ValueError(
                f"A table cannot be called {name!r}, as in `paper.{name}`."
            )

    names: dict[str, Any] = {"paper": SimpleNamespace(**codec.copied(tables))}
    for question in questions.values():
        exec(question.exercise.imports, names)
    keys = [
        proved(question, names, seed_for(seed, number) % 2**64)
        for number, question in enumerate(questions.values())
        if not isinstance(question.exercise, Written)
    ]
    statements = {name: _statement(q) for name, q in questions.items()}
    return Issued(
        tuple(map(_slot, questions.values())),
        Seen(variant.story, tables, statements, tuple(home for _, home in keys)),
        tuple(marking for marking, _ in keys),
        {name: _worked(q) for name, q in questions.items()},
        {str(asked): str(answer) for asked, answer in variant.oral.items()},
        variant.choices,
    )


def _statement(question: Question) -> str:
    """The student cannot mend what they are not shown."""
    text, given = question.statement.strip(), question.given.strip()
    if not text:
        raise ValueError(f"{question.exercise.name} has no statement.")
    return text if given in text else f"{text}\n\n```python\n{given}\n```"


def _slot(question: Question) -> Slot:
    exercise = question.exercise
    if isinstance(exercise, Written):
        kind, arguments = "plot" if exercise.plot else "prose", ""
    else:
        kind, arguments = "code", parameters_of(exercise.reference)
    if not 0 <= (points := float(exercise.points)) < 1e6:
        raise ValueError(f"The points of {exercise.name} should be from 0 up.")
    imports, has_working = exercise.imports.strip(), bool(question.working)
    return Slot(
        exercise.name, question.title, points, kind, arguments, imports, has_working
    )


def _worked(question: Question) -> Worked:
    solution, rubric = question.solution, {}
    if isinstance(exercise := question.exercise, Written):
        solution, rubric = exercise.answer or solution, dict(exercise.rubric)
    return Worked(solution.strip(), question.working.strip(), question.remarks, rubric)


def _unique(what: str, names: list[str]) -> None:
    for name in names:
        if names.count(name) > 1:
            raise ValueError(f"Two {what} are called {name!r}.")


def _place(error: BaseException, draw: Draw) -> str:
    """The author's line that is nearest to the fault, or else where `draw` begins."""
    code = getattr(draw, "__code__", None)
    places = [(code.co_filename, code.co_firstlineno)] if code else []
    for file, line in _lines(error):
        is_ours = Path(file).is_relative_to(content.PACKAGE)
        libraries = map(sysconfig.get_path, ("stdlib", "purelib", "platlib"))
        if Path(file).is_relative_to(content.PACKAGE / "papers") or not (
            is_ours or file.startswith(("<", *libraries))
        ):
            places.append((file, line))
    if not places:
        return "In `variant`"
    return f"In {Path(places[-1][0]).name}, line {places[-1][1]}"


def _lines(error: BaseException | None) -> Iterator[tuple[str, int]]:
    """The first cause comes last."""
    while error:
        for frame, line in traceback.walk_tb(error.__traceback__):
            yield frame.f_code.co_filename, line
        error = error.__cause__
