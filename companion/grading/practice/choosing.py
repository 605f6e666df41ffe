"""Choose the fullest practice that fits in a notebook and gives no marks away.

A student can read every input and output in it, and write an answer that looks them up.
So each choice is tried against such answers, on the inputs that marks will come from.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from companion.grading.exercise import BaseExercise, Exercise
from companion.grading.judging.assessment import assess, cases_for
from companion.grading.judging.observation import Observation, observe
from companion.grading.practice import codec
from companion.grading.practice.pack import Practice
from companion.grading.probes import Inputs

MAX_CHARACTERS = 3 * 2**20  # for one exercise


def choose(exercise: BaseExercise, seed: int) -> tuple[Practice, str]:
    """The practice, and what its author should be told if it falls short.

    Args:
        exercise: One that has been proved.
        seed: The secret one. It can rule a choice out, but adds nothing to the practice.
    """
    notice, why = "", ""
    for candidate in _fullest_first(exercise):
        try:
            practice = Practice.of(candidate)
            codec.encode(practice, MAX_CHARACTERS)
        except codec.TooLarge as error:
            why = why or f"with inputs of this size {error}"
            continue
        except codec.NotPlain as error:
            why = str(error)
            break
        if gain := lookup_gain(exercise, practice.recorded.cases, seed):
            why = gain
            continue
        if why:
            count = len(practice.recorded.cases)
            notice = f"Students can check it on only {count} of its inputs, as {why}."
        elif not getattr(practice.recorded, "exact", True):
            notice = (
                "Its probe or comparison is code, which stays with you. So students' "
                "check passes the inputs in order, and compares results to six digits."
            )
        return practice, notice
    notice = f"Students get its hints but no check, as {why}."
    return Practice.of(exercise, checked=False), notice


def lookup_gain(exercise: BaseExercise, public: list[Inputs], seed: int) -> str:
    """How knowing the right outputs for `public` would raise a mark, or "" if not."""
    if not exercise.can_be_looked_up:
        return ""
    cases = cases_for(exercise, seed)
    known = [any(_same(case, other) for other in public) for case in cases]
    if all(known):
        return "a table of them would earn full marks: `inputs` must vary more"
    if not any(known):
        return ""
    right = observe(exercise.probe, exercise.reference, cases).outputs
    for mistake in exercise.mistakes:
        honest = observe(exercise.probe, mistake.answer, cases)
        if honest.failure:
            continue
        sides = zip(known, right, honest.outputs, strict=True)
        patched = Observation([table if seen else own for seen, table, own in sides])
        if assess(exercise, patched, seed).score > assess(exercise, honest, seed).score:
            return (
                f"a table of them would hide the mistake {mistake.id}: let `inputs` "
                "draw cases that show it"
            )
    return ""


def _fullest_first(exercise: BaseExercise) -> Iterator[BaseExercise]:
    """With ever fewer drawn inputs, and each time without the corner cases too."""
    if not isinstance(exercise, Exercise):
        yield exercise
        return
    for count in dict.fromkeys(exercise.num_inputs // k for k in (1, 3, 12, 10**9)):
        yield replace(exercise, num_inputs=count)
        if exercise.examples[1:]:
            yield replace(exercise, num_inputs=count, examples=exercise.examples[:1])


def _same(one: Any, other: Any) -> bool:
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_same(one[k], other[k]) for k in one)
    if isinstance(one, tuple | list) and isinstance(other, tuple | list):
        return len(one) == len(other) and all(map(_same, one, other))
    return bool(np.array_equal(one, other)) or repr(one) == repr(other) == "nan"
