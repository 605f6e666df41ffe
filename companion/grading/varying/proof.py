"""Prove one question of one variant, by the very keys that will be stored."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from companion.grading import soundness
from companion.grading.exercise import BaseExercise, Exercise
from companion.grading.judging.assessment import assess
from companion.grading.judging.observation import observe
from companion.grading.practice import codec
from companion.grading.practice.choosing import lookup_gain
from companion.grading.practice.pack import PAPERS, Practice
from companion.grading.probes import Answer
from companion.grading.varying.issued import Mending
from companion.grading.varying.variant import Question, Unfit
from companion.grading.verdict import Verdict


def proved(
    question: Question, names: dict[str, Any], seed: int
) -> tuple[Practice, Practice]:
    """The exercise as it is marked, and as it is checked at home. Or `Unfit`, unless:

    - the exercise has no flaws of its own, and right answers seldom fail by chance;
    - the solution, or else the reference, passes both;
    - a blank earns nothing, and what is `given` runs but passes neither.

    Args:
        question: One that a check marks.
        names: What the notebook has defined so far. The solution is run in it.
        seed: Chooses the inputs that marks come from.
    """
    exercise = question.exercise
    assert isinstance(exercise, BaseExercise)
    hints = exercise.hints
    if isinstance(hints, str) or not all(isinstance(hint, str) for hint in hints):
        raise ValueError("`hints` should be three texts, in brackets.")
    for flaw in _own_flaws(exercise, seed):
        raise Unfit(f"{exercise.name} is not sound: {flaw}")
    marking, home = _stored(exercise, seed, mending=bool(question.given))
    for flaw in _flaws(question, names, marking, home, seed):
        raise Unfit(f"{exercise.name} is not sound: {flaw}")
    return marking, home


def _own_flaws(exercise: BaseExercise, seed: int) -> Iterator[str]:
    """A formula is quick enough to be put through all that `prove` tries."""
    if (rate := exercise.false_failure_rate) > soundness.MAX_FALSE_FAILURE_RATE:
        yield f"right answers fail at a rate of {rate:g}."
    if isinstance(exercise, Exercise):
        yield from soundness.flaws(exercise, (), seed)
    else:
        yield from exercise.flaws(seed)


def _stored(
    exercise: BaseExercise, seed: int, *, mending: bool
) -> tuple[Practice, Practice]:
    try:
        key, brief = exercise.recorded(seed), exercise.brief(naming=not mending)
        marking = Practice.of(exercise, key=Mending(key) if mending else key)
        limits = dict.fromkeys([*marking.off_limits, PAPERS])
        marking = replace(marking, off_limits=tuple(limits))
        return codec.copied((marking, replace(marking, recorded=brief)))
    except codec.NotPlain as error:
        raise ValueError(
            f"{exercise.name} cannot vary by student, as {error}. A variant is marked "
            "from stored data alone."
        ) from None


def _flaws(
    question: Question,
    names: dict[str, Any],
    marking: Practice,
    home: Practice,
    seed: int,
) -> Iterator[str]:
    exercise = question.exercise
    assert isinstance(exercise, BaseExercise)
    both = {"in marking": marking, "at home": home}
    if isinstance(exercise, Exercise) and (
        gain := lookup_gain(exercise, home.recorded.cases, seed)
    ):
        yield f"its practice inputs are public, and {gain}."

    if question.given:
        given = _defined(exercise.name, "given", question.given, dict(names))
        for where, checker in both.items():
            if (verdict := _verdict(checker, given)).passed or verdict.failure:
                fate = "passes" if verdict.passed else "does not run"
                yield f"`given` {fate} {where}.\n{verdict.message}"

    right, what = exercise.reference, "the reference"
    if question.solution:
        right = _defined(exercise.name, "solution", question.solution, names)
        what = "`solution`"
    for where, checker in both.items():
        limits = checker.off_limits if question.solution else ()
        verdict = _verdict(checker, right, limits)
        if not (verdict.faultless if checker is home else verdict.passed):
            yield f"{what} fails {where}.\n{verdict.message}"

    if (verdict := _verdict(marking, lambda *arguments: None)).score > 0:
        yield f"a blank earns marks.\n{verdict.message}"


def _verdict(
    checker: Practice, answer: Answer, off_limits: tuple[str, ...] = ()
) -> Verdict:
    observed = observe(checker.probe, answer, checker.recorded.cases, off_limits)
    return assess(checker, observed, 0)


def _defined(name: str, field: str, code: str, names: dict[str, Any]) -> Answer:
    names.pop(name, None)
    try:
        exec(compile(code, f"<{field}>", "exec"), names)
    except Exception as error:
        raise ValueError(
            f"The `{field}` of {name} does not run. {type(error).__name__}: {error}"
            f"\n\n{code}"
        ) from error
    if name not in names:
        raise ValueError(f"The `{field}` of {name} should define {name}.")
    return names[name]
