"""Try an exercise, and prove it sound, before anyone is marked by it."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from companion.grading.evaluator.route import routed
from companion.grading.exercise import BaseExercise
from companion.grading.judging import assessment
from companion.grading.judging.assessment import (
    assess,
    cases_for,
    forget,
    key_for,
)
from companion.grading.judging.naming import agree
from companion.grading.judging.observation import observe
from companion.grading.judging.reference_key import ReferenceKey
from companion.grading.probes import Answer
from companion.grading.verdict import CheckerFault, Verdict

MAX_FALSE_FAILURE_RATE = 1e-6


def judge(
    exercise: BaseExercise, answer: Answer, *, seed: int = 0, shrink: bool = True
) -> Verdict:
    """Mark an answer to an exercise of any kind, as its code stands now.

    Args:
        exercise: What it answers.
        answer: The function to mark.
        seed: Chooses the inputs that follow the exercise's examples.
        shrink: Whether to look for a simpler failing input. No mark depends on this.
    """
    forget()
    return assessment.judge(exercise, answer, seed, shrink=shrink)


def prove(
    exercise: BaseExercise, *solutions: Answer, seeds: Iterable[int] = (0, 1)
) -> None:
    """Raise `AssertionError`, listing every flaw, unless all of this holds:

    - the reference and each of `solutions` pass;
    - the stub, a constant and an echo of the input earn nothing;
    - each mistake fails, and is named as itself;
    - a right answer fails by chance at most once in a million checks;
    - if the probe is `traced`, real `jit` gives the reference the same outputs.

    Args:
        exercise: What to prove.
        solutions: Other right answers, best written in other ways.
        seeds: Each gives other inputs. `jit` is tried under the first.
    """
    forget()
    found, seen = [], set[str]()
    for number, seed in enumerate(seeds):
        if number == 0 and not _same_under_jit(exercise, seed):
            found.append(f"Seed {seed}: the reference gives other outputs under `jit`.")
        new = [flaw for flaw in flaws(exercise, solutions, seed) if flaw not in seen]
        found += [f"Seed {seed}: {flaw}" for flaw in new]
        seen.update(new)
    if exercise.false_failure_rate > MAX_FALSE_FAILURE_RATE:
        found.append(
            f"Right answers fail at a rate of {exercise.false_failure_rate:g}."
        )
    if found:
        raise AssertionError("\n\n".join([f"{exercise.name} is not sound.", *found]))


def _same_under_jit(exercise: BaseExercise, seed: int) -> bool:
    """Call it before the reference's outputs are remembered, to see if they are traced."""
    if not isinstance(key := key_for(exercise, seed), ReferenceKey):
        return True
    with routed(compiled=False) as route:
        evaluated = key.expected
    if not route.taken:
        return True
    with routed(compiled=True):
        seen = observe(exercise.probe, exercise.reference, key.cases)
    comparisons = [key.exercise.comparison] * len(evaluated)
    return not seen.failure and all(map(agree, comparisons, seen.outputs, evaluated))


def flaws(
    exercise: BaseExercise, solutions: Iterable[Answer], seed: int
) -> Iterator[str]:
    """What `prove` objects to under one seed."""

    def verdict_on(known: Answer) -> Verdict:
        """Unlike a student's answer, it may call what is off limits."""
        observed = observe(exercise.probe, known, cases_for(exercise, seed))
        if failure := observed.failure:
            raise CheckerFault(
                f"{known!r} failed. {failure.explanation} {failure.code}"
            )
        return assess(exercise, observed, seed)

    yield from exercise.flaws(seed)
    if not (verdict := verdict_on(exercise.reference)).passed:
        yield f"the reference fails.\n{verdict.message}"
    for number, solution in enumerate(solutions, start=1):
        if not (
            verdict := assessment.judge(exercise, solution, seed, shrink=False)
        ).passed:
            yield f"solution {number} fails.\n{verdict.message}"

    for mistake in exercise.mistakes:
        for answer in mistake.answers:
            if (verdict := verdict_on(answer)).mistake != mistake.id:
                fate = "passes" if verdict.passed else f"is named as {verdict.mistake}"
                yield f"the mistake {mistake.id} {fate}."

    for name, answer in _empty_answers(exercise.reference).items():
        observed = observe(exercise.probe, answer, cases_for(exercise, seed))
        if (verdict := assess(exercise, observed, seed)).score > 0:
            yield f"{name} earns marks.\n{verdict.message}"


def _empty_answers(reference: Answer) -> dict[str, Answer]:
    """Answers with no thought in them, whose results have the right form."""

    def stub(*args: Any, **kwargs: Any) -> None:
        raise NotImplementedError

    return {
        "the stub": stub,
        "a constant 0": _filled(reference, lambda args: 0),
        "a constant 1": _filled(reference, lambda args: 1),
        "an echo of the input": _filled(reference, lambda args: args[0]),
    }


def _filled(function: Answer, value: Callable[[tuple], Any]) -> Answer:
    """`function`, with every array in its result replaced by `value(arguments)`."""

    def fill(result: Any, args: tuple) -> Any:
        if type(result) in (tuple, list):
            return type(result)(fill(item, args) for item in result)
        if isinstance(result, dict):
            return {key: fill(item, args) for key, item in result.items()}
        if callable(result):
            return _filled(result, value)
        return np.zeros(np.shape(result), dtype=int) + value(args)

    return lambda *args, **kwargs: fill(function(*args, **kwargs), args)
