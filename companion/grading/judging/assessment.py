"""Turn what an answer did into a verdict, for an exercise of any kind."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from companion.grading.exercise import BaseExercise, Key
from companion.grading.judging.interrupts import Interruptible
from companion.grading.judging.observation import Observation, observe
from companion.grading.judging.reference_key import ReferenceKey
from companion.grading.judging.silence import silenced
from companion.grading.probes import Answer, Inputs
from companion.grading.verdict import CheckerFault, Verdict


def judge(
    exercise: BaseExercise, answer: Answer, seed: int = 0, *, shrink: bool = True
) -> Verdict:
    """Probe an answer in this process, and assess it.

    Args:
        exercise: What it answers.
        answer: The student's function.
        seed: Chooses the inputs.
        shrink: Whether to look for a simpler failing input. No mark depends on this.
    """
    off_limits = (exercise.reference, *exercise.off_limits)
    try:
        with Interruptible():
            cases = cases_for(exercise, seed)
            observed = observe(exercise.probe, answer, cases, off_limits)
            return assess(exercise, observed, seed, rerun=answer if shrink else None)
    except KeyboardInterrupt:
        forget()  # a library may have made an error of it, which a key would remember
        raise


@lru_cache(maxsize=128)
def key_for(exercise: BaseExercise, seed: int) -> Key:
    """The exercise's key under a seed, made once."""
    with silenced():
        return exercise.key(seed)


def cases_for(exercise: BaseExercise, seed: int) -> list[Inputs]:
    """The inputs to try."""
    return key_for(exercise, seed).cases


def assess(
    exercise: BaseExercise,
    observed: Observation,
    seed: int,
    rerun: Answer | None = None,
) -> Verdict:
    """The verdict on an observation. Raises `CheckerFault` if the check goes wrong.

    Args:
        exercise: What was answered.
        observed: What the answer did on `cases_for(exercise, seed)`.
        seed: The seed of those inputs.
        rerun: The answer itself, if it may be run again to shrink a failing input.
    """
    verdict = Verdict(
        exercise=exercise.name,
        points=exercise.points,
        title="Right",
        section=exercise.section,
        printed=observed.printed,
    )
    if failure := observed.failure:
        verdict = verdict.after(failure)
    if not verdict.attempted:
        return verdict
    with _checking(exercise):
        key = key_for(exercise, seed)
        if not failure:
            verdict = key.assess(verdict, observed.outputs)
        if not isinstance(key, ReferenceKey):
            return verdict
        # A probe that fails on the reference too is not this answer's fault.
        assert key.expected
        return key.shrunk(verdict, rerun, observed.outputs) if rerun else verdict


def forget() -> None:
    """Drop the remembered keys, as an author may have edited a helper."""
    key_for.cache_clear()


@contextmanager
def _checking(exercise: BaseExercise) -> Iterator[None]:
    """Whatever goes wrong within is the check's fault, and not the answer's."""
    try:
        with silenced():
            yield
    except Exception as error:
        raise CheckerFault(
            f"The check of {exercise.name} went wrong, through no fault of the answer, "
            f"so it gave no mark. {type(error).__name__}: {error}"
        ) from error
