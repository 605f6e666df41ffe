"""Probes: they run an answer on a list of inputs, and give named arrays for each.

What a probe gives for one input must not depend on the others in the list.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from companion.grading.feedback.show import show_inputs

type Answer = Callable[..., Any]
type Inputs = dict[str, Any]
type Outputs = dict[str, np.ndarray]
type Probe = Callable[[Answer, list[Inputs]], list[dict[str, Any]]]


class BadAnswer(Exception):
    """Raised by a probe that cannot use a result. The student reads its message."""


class NoAnswer(BadAnswer):
    """Raised by a probe whose result is still a template, with its blanks left in."""


def parameters_of(reference: Answer) -> str:
    """A stub's. A keyword-only one with a default is a step for `slips`, and is secret."""
    parameters = [
        p.replace(annotation=p.empty, default=p.empty)
        for p in inspect.signature(reference).parameters.values()
        if p.kind != p.KEYWORD_ONLY or p.default is p.empty
    ]
    return str(inspect.Signature(parameters))[1:-1]


def unpack(result: Any, *names: str) -> dict[str, Any]:
    """Name the values that an answer returned.

    Raises `BadAnswer`, in words for the student, unless there is one for each name.

    >>> unpack((2.7, 1.0), "x", "log_det")
    {'x': 2.7, 'log_det': 1.0}
    """
    wanted = f"`{names[0]}`" if len(names) == 1 else f"`({', '.join(names)})`"
    if result is None:
        raise BadAnswer(
            f"Your function returned None. Is `return` missing? It should return {wanted}."
        )
    if len(names) == 1:
        if isinstance(result, tuple):
            raise BadAnswer(f"Your function should return {wanted} alone, not a tuple.")
        return {names[0]: result}
    if getattr(result, "shape", ())[:1] == (len(names),):
        result = tuple(result)  # stacked in one array, which Python would unpack too
    if not isinstance(result, tuple | list) or len(result) != len(names):
        count = len(result) if isinstance(result, tuple | list) else 1
        raise BadAnswer(
            f"Your function should return {len(names)} values, {wanted}, "
            f"but it returned {count}."
        )
    return dict(zip(names, result, strict=True))


def each(run: Callable[..., dict[str, Any]]) -> Probe:
    """The probe that calls `run(answer, **inputs)` on one input after another.

    `run` returns a dict of named arrays. It may call the answer as often as it needs:

    >>> @each
    ... def probe(answer, x):
    ...     return {"value": answer(x), "shifted": answer(x + 1)}
    """

    def probe(answer: Answer, cases: list[Inputs]) -> list[dict[str, Any]]:
        results = []
        for inputs in cases:
            shown = show_inputs(inputs)  # now, in case the answer changes its inputs
            try:
                results.append(run(answer, **inputs))
            except Exception as error:
                error.failing_input = shown  # type: ignore[attr-defined]
                raise
        return results

    return probe


def call(*names: str) -> Probe:
    """The plainest probe: pass the inputs in order, and name what comes back.

    `call("idx", "labels")` suits a function that returns those two arrays.
    """
    return Call(names)


@dataclass(frozen=True)
class Call:
    """What `call` makes. Without `names`, each array is named by its place."""

    names: tuple[str, ...] = ()

    def __call__(self, answer: Answer, cases: list[Inputs]) -> list[dict[str, Any]]:
        return each(self._run)(answer, cases)

    def _run(self, answer: Answer, /, **inputs: Any) -> dict[str, Any]:
        result = answer(*inputs.values())
        return unpack(result, *self.names) if self.names else by_place(result)


def by_place(result: Any, name: str = "result") -> dict[str, Any]:
    """The arrays in a result, each named by the way to reach it.

    >>> by_place((1.0, {"x": 2.0}))
    {'result[0]': 1.0, "result[1]['x']": 2.0}
    """
    if not isinstance(result, tuple | dict):
        return unpack(result, name)
    items = result.items() if isinstance(result, dict) else enumerate(result)
    nested = (by_place(item, f"{name}[{key!r}]") for key, item in items)
    return {key: value for parts in nested for key, value in parts.items()}
