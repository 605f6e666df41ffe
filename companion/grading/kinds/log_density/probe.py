"""Evaluate a student's log density at all of a table's positions."""

import copy
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import numpy as np

from companion.grading.evaluator.interpreter import evaluate
from companion.grading.feedback.show import show_inputs
from companion.grading.probes import Answer, Inputs, unpack
from companion.grading.tracing import scalar

VALUE = "log density"
TWICE = "log density with every row twice"
NEEDS_VALUES = (jax.errors.JAXTypeError, jax.errors.JAXIndexError)


@dataclass(frozen=True)
class DensityProbe:
    """Each case has `data`, and `positions` with the points along their first axis.

    If it has `rows`, the answer is also tried with those arrays repeated. No mark is
    lost there: it only tells the likelihood from the rest.

    Attributes:
        gradient: Whether the answer must be in JAX, and have its gradient taken.
    """

    gradient: bool

    def __call__(self, answer: Answer, cases: list[Inputs]) -> list[dict[str, Any]]:
        with jax.enable_x64(True), jax.debug_nans(False), jax.disable_jit(False):
            return [
                self._observe(answer, case["positions"], case["data"])
                | self._twice(answer, case)
                for case in cases
            ]

    def _twice(self, answer: Answer, case: Inputs) -> dict[str, Any]:
        data, positions = case["data"], case["positions"]
        if rows := case.get("rows"):
            with suppress(Exception):
                repeated = _doubled(data, rows)
                outputs = DensityProbe(False)._observe(answer, positions, repeated)
                return {TWICE: outputs[VALUE]}
        return {}

    def _observe(
        self, answer: Answer, positions: Inputs, data: Inputs
    ) -> dict[str, Any]:
        """The data may be used as JAX's arrays or as NumPy's, so try one and the other."""
        ways: list[Callable[..., dict[str, Any]]] = [
            partial(self._traced, trace_data=True),
            partial(self._traced, trace_data=False),
            *([] if self.gradient else [_one_by_one]),
        ]
        errors = []
        for way in ways:
            try:
                return way(answer, positions, copy.deepcopy(data))
            except Exception as error:
                errors.append(error)
        real = [error for error in errors if not isinstance(error, NEEDS_VALUES)]
        chosen = real[0] if real and self.gradient else errors[-1]
        shown = show_inputs({"position": at(positions, 0), **data})
        chosen.failing_input = shown  # type: ignore[attr-defined]
        raise chosen

    def _traced(
        self, answer: Answer, positions: Inputs, data: Inputs, *, trace_data: bool
    ) -> dict[str, Any]:
        def value(position: Inputs, arrays: Inputs) -> jax.Array:
            return scalar(VALUE, _result(answer(position, *(data | arrays).values())))

        def outputs(position: Inputs, arrays: Inputs) -> dict[str, Any]:
            if not self.gradient:
                return {VALUE: value(position, arrays)}
            here, slopes = jax.value_and_grad(value)(position, arrays)
            return {VALUE: here} | {f"gradient in {k}": x for k, x in slopes.items()}

        arrays = {k: x for k, x in data.items() if trace_data and _is_numbers(x)}
        trace = jax.make_jaxpr(jax.vmap(outputs, (0, None)), return_shape=True)
        program, form = trace(positions, arrays)
        results = evaluate(program, *jax.tree.leaves((positions, arrays)))
        return jax.tree.unflatten(jax.tree.structure(form), results)


def at(positions: Inputs, point: int) -> Inputs:
    """One position."""
    return {key: array[point].copy() for key, array in positions.items()}


def _doubled(data: Any, rows: list[str]) -> Any:
    """With each of these arrays twice over, wherever in the data it is."""
    if hasattr(data, "columns"):
        places = np.tile(np.arange(len(data)), 1 + any(k in data for k in rows))
        return data.iloc[places].reset_index(drop=True)
    if not isinstance(data, dict):
        return data
    return {
        name: np.concatenate([x, x]) if name in rows else _doubled(x, rows)
        for name, x in data.items()
    }


def _one_by_one(answer: Answer, positions: Inputs, data: Inputs) -> dict[str, Any]:
    values = np.full(len(next(iter(positions.values()))), np.nan)
    for point in range(len(values)):
        try:
            result = answer(at(positions, point), *copy.deepcopy(data).values())
        except (ArithmeticError, ValueError):  # as `math` raises where NumPy gives NaN
            if point == 0:
                raise
        else:
            values[point] = scalar(VALUE, _result(result))
    return {VALUE: values}


def _result(result: Any) -> Any:
    return unpack(result, VALUE)[VALUE]


def _is_numbers(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind in "biuf"
