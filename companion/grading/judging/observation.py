"""Run a probe on an answer. This is the only step that touches a student's code."""

import copy
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from companion.grading.feedback.errors import explain
from companion.grading.judging.silence import silenced
from companion.grading.judging.watching import watching
from companion.grading.probes import Answer, BadAnswer, Inputs, Outputs, Probe
from companion.grading.verdict import Failure


@dataclass(frozen=True)
class Observation:
    """What an answer did, as plain data that can leave the process that ran it.

    Attributes:
        outputs: The named arrays for each input, or none after a failure.
        failure: Why there are none.
        printed: The start of what the answer printed.
    """

    outputs: list[Outputs] = field(default_factory=list)
    failure: Failure | None = None
    printed: str = ""


def observe(
    probe: Probe,
    answer: Answer,
    cases: list[Inputs],
    off_limits: Sequence[Answer | str] = (),
    occasion: object = None,
) -> Observation:
    """What `answer` does on these inputs, whatever it raises, prints or changes.

    Args:
        probe: Runs the answer, and names its results.
        answer: The student's function.
        cases: The inputs. The probe gets copies of them.
        off_limits: Functions that make it a failure if the answer calls them.
        occasion: Calls that share this object share JAX's traces, which is quicker.
            No code that they run may be edited between them.
    """
    outputs, failure = [], None
    with silenced() as printed, _jax_ready(occasion), watching(off_limits) as called:
        try:
            if not callable(answer):
                raise BadAnswer(
                    f"The check needs your function itself, but got a value of type "
                    f"{type(answer).__name__}. Has a later cell used the same name?"
                )
            for result in probe(answer, [copy.deepcopy(case) for case in cases]):
                outputs.append({k: _plain(k, v) for k, v in result.items()})
        except (Exception, SystemExit) as error:
            outputs, failure = [], explain(error)
    if called:
        advice = (
            f"It uses `{called[0]}`, which does the exercise for you. "
            "Write the calculation yourself."
        )
        outputs, failure = [], Failure("This answer calls the reference", advice)
    return Observation(outputs, failure, printed.getvalue())


@contextmanager
def _jax_ready(occasion: object) -> Iterator[None]:
    """JAX reuses no trace of an answer since edited, and its loops can be interrupted."""
    if "jax.numpy" not in sys.modules:  # it has traced nothing, and is slow to import
        yield
        return
    from companion.grading.evaluator.interpreter import evaluate_for_jax
    from companion.grading.evaluator.loops import followed_untraced
    from companion.retracing import afresh

    with afresh(occasion), followed_untraced(evaluate_for_jax):
        yield


def _plain(name: str, value: Any) -> np.ndarray:
    try:
        array = np.array(value)
        if array.dtype.kind in "OT" and all(isinstance(x, str) for x in array.flat):
            array = np.array(array.tolist(), dtype=str)
    except (TypeError, ValueError):
        raise BadAnswer(
            f"`{name}` should be an array with rows of equal length."
        ) from None
    if array.dtype.kind not in "biufU":
        kind = "complex" if array.dtype.kind == "c" else type(value).__name__
        raise BadAnswer(
            f"`{name}` should be a real number, a list or an array, but is of type "
            f"{kind}."
        )
    return array
