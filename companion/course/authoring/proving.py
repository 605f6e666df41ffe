"""Prove a private exercise, and show its author what students will get."""

import dataclasses
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path

from companion.course.authoring import private
from companion.course.authoring.private import Private
from companion.grading import Answer, judge, prove
from companion.grading.judging.silence import silenced
from companion.grading.kinds.written import Written
from companion.grading.mistakes import Named
from companion.grading.practice.choosing import choose
from companion.grading.practice.pack import Practice
from companion.grading.probes import parameters_of
from companion.models.explain.candidates import Known

OTHER_SEED = 1  # stands in for a course's secret one


def prepare(entry: Private, seed: int = OTHER_SEED) -> tuple[Practice | None, str]:
    """Its practice, if a check marks it, and any notice about that.

    Raises `ValueError` unless it is sound under the practice seed and under `seed`.
    """
    try:
        with silenced():
            exec(entry.exercise.imports, {})
    except Exception as error:
        raise ValueError(
            f"In {entry.path.name}, `imports` would fail in every notebook. "
            f"{type(error).__name__}: {error}"
        ) from error
    if isinstance(exercise := entry.exercise, Written):
        return None, ""
    with private.located(entry.path), silenced():
        hints = exercise.hints
        if isinstance(hints, str) or not all(isinstance(hint, str) for hint in hints):
            raise AssertionError("`hints` should be three texts, in brackets.")
        prove(exercise, seeds=(0, seed))
        return choose(exercise, seed)


def report(path: Path, answers: Iterable[Path] = ()) -> Iterator[str]:
    """Paragraphs on the exercise in a module, and on the answer in each other file."""
    entry = private.read(path.resolve())
    exercise = entry.exercise
    with private.located(entry.path), silenced():
        statement = entry.statement
    yield section(
        f"Statement of {exercise.name} (points: {exercise.points:g})", statement
    )
    practice, notice = prepare(entry)
    if isinstance(exercise, Written):
        yield section("For the marker", exercise.for_the_marker)
        yield "A person marks it, so there is nothing to prove."
        return
    stub = f"def {exercise.name}({parameters_of(exercise.reference)}):"
    yield section("Students start from", f"{exercise.imports}\n\n{stub}")
    hints = (f"{number}. {hint}" for number, hint in enumerate(exercise.hints, 1))
    yield section("Hints", "\n".join(hints))
    if own := [f"{m.title}. {m.explanation}" for m in exercise.explained]:
        yield section("Mistakes with words of their own", "\n".join(own))
    ids = {m.id for m in exercise.explained}
    if made := dict.fromkeys(_mistakes_in(practice and practice.recorded, ids)):
        yield section("Some that follow from the model", "\n".join(made))
    for file in answers:
        verdict = judge(
            exercise, _answer(file.resolve(), exercise.name), seed=OTHER_SEED
        )
        yield section(f"The answer in {file.name}", verdict.message)
    yield f"{exercise.name} is sound. {notice}".strip()


def _mistakes_in(data: object, but: set[str]) -> Iterator[str]:
    """A line for each mistake that a practice key holds, other than those ids."""
    if isinstance(data, Named):
        yield from [f"{data.title}. {data.explanation}"] * (data.id not in but)
    elif isinstance(data, Known):
        line = f"The {data.term.kind} of `{data.term.variable}` {data.name.sentence}"
        yield from [line] * (data.name.fault not in but)
    elif dataclasses.is_dataclass(data):
        yield from _mistakes_in([*vars(data).values()], but)
    elif isinstance(data, dict | list | tuple):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _mistakes_in(item, but)


def _answer(path: Path, name: str) -> Answer:
    if not hasattr(module := private.run(path, path.read_bytes()), name):
        raise ValueError(f"{path.name} should define the function {name}.")
    return getattr(module, name)


def section(title: str, text: str) -> str:
    return f"{title}:\n{textwrap.indent(text, '    ')}"
