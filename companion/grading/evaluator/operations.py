"""JAX's common primitives in NumPy, and the operands on which the two agree."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from scipy import special

from companion.grading.evaluator import indexing, threefry


def _maximum(x: np.ndarray, y: np.ndarray) -> Any:
    """XLA holds 0 to be greater than -0, which 1 / x would tell apart."""
    return np.where(x == y, np.where(np.signbit(x), y, x), np.maximum(x, y))


def _minimum(x: np.ndarray, y: np.ndarray) -> Any:
    return np.where(x == y, np.where(np.signbit(x), x, y), np.minimum(x, y))


ELEMENTWISE: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in (
        "abs", "exp", "expm1", "log", "log1p", "sqrt", "square", "floor",
        "sin", "cos", "sinh", "cosh", "tanh",
    )},
    "add": np.add, "add_any": np.add, "sub": np.subtract, "mul": np.multiply,
    "div": np.divide,  # the cast of the result truncates integers, as JAX does
    "sign": lambda x: np.where(x == 0, x, np.sign(x)),  # which keeps -0
    "neg": np.negative, "pow": np.power, "max": _maximum, "min": _minimum,
    "eq": np.equal, "ne": np.not_equal, "lt": np.less, "le": np.less_equal,
    "gt": np.greater, "ge": np.greater_equal, "is_finite": np.isfinite,
    "and": np.bitwise_and, "or": np.bitwise_or, "not": np.invert,
    "shift_right_logical": lambda x, y: x.astype(f"u{x.itemsize}") >> y.astype("u1"),
    "logistic": special.expit, "lgamma": special.gammaln, "digamma": special.digamma,
    "convert_element_type": np.asarray, "copy": np.asarray, "stop_gradient": np.asarray,
    "polynomial": lambda x, *terms: reduce(lambda y, term: y * x + term, terms[::-1]),
    "select_n": lambda which, *choices: np.choose(which * 1, choices, mode="clip"),
}  # fmt: skip


def _broadcast(
    x: np.ndarray, shape: tuple, broadcast_dimensions: tuple, **_: Any
) -> Any:
    new_axes = [axis for axis in range(len(shape)) if axis not in broadcast_dimensions]
    return np.broadcast_to(np.expand_dims(x, tuple(new_axes)), shape)


def _slice(
    x: np.ndarray, start_indices: tuple, limit_indices: tuple, strides: Any
) -> Any:
    return x[tuple(map(slice, start_indices, limit_indices, strides or [1] * x.ndim))]


def _bitcast(x: np.ndarray, new_dtype: np.dtype) -> Any:
    """A narrower type gains a last axis, and a wider one loses it."""
    wider = new_dtype.itemsize > x.itemsize
    bits = np.ascontiguousarray(x if wider else x[..., None]).view(new_dtype)
    return bits if new_dtype.itemsize < x.itemsize else bits[..., 0]


WITH_PARAMETERS: dict[str, Callable[..., Any]] = {
    **threefry.OPERATIONS,
    "bitcast_convert_type": _bitcast,
    "broadcast_in_dim": _broadcast,
    "concatenate": lambda *xs, dimension: np.concatenate(xs, dimension),
    "gather": indexing.gather,
    "integer_pow": lambda x, y: x**y,
    "iota": lambda shape, dimension, **_: np.indices(shape)[dimension],
    "reduce_max": lambda x, axes, **_: x.max(tuple(axes)),
    "reduce_sum": lambda x, axes, **_: x.sum(tuple(axes)),
    "reshape": lambda x, new_sizes, dimensions, **_: x.transpose(
        dimensions or range(x.ndim)
    ).reshape(new_sizes),
    "scatter-add": indexing.scatter_add,
    "slice": _slice,
    "split": lambda x, sizes, axis: np.split(x, np.cumsum(sizes)[:-1], axis),
    "squeeze": lambda x, dimensions: x.squeeze(dimensions),
    "stack": lambda *xs, axis: np.stack(xs, axis),
    "transpose": lambda x, permutation: x.transpose(permutation),
    "unstack": lambda x, axis: np.unstack(x, axis=axis),
}


def _between(x: np.ndarray, low: float, high: float) -> bool:
    """Whether low < x < high throughout. It never is for NaN."""
    return bool(((low < x) & (x < high)).all())


def _is_moderate(x: np.ndarray, **_: Any) -> bool:
    return _between(x, 1e-30, 1e30)


def _lacks_negative_zero(x: np.ndarray, **_: Any) -> bool:
    return not np.signbit(x[x == 0]).any()


def _divides(x: np.ndarray, y: np.ndarray, **_: Any) -> bool:
    """NumPy divides integers as floats, which hold small ones exactly."""
    small = x.dtype.kind == "f" or (_between(x, -(2**31), 2**31) and y.all())
    return bool(small)


def _converts(x: np.ndarray, new_dtype: np.dtype, **_: Any) -> bool:
    """Out of an integer's range XLA gives its nearest end, and for NaN it gives 0."""
    if x.dtype.kind != "f" or new_dtype.kind not in "iu":
        return True
    limits = np.iinfo(new_dtype)
    return _between(x, limits.min - 1.0, float(limits.max))


def _has_power(x: np.ndarray, y: int) -> bool:
    """XLA takes x^-n as 1 / x^n, and x^n may overflow or vanish."""
    if y >= 0:
        return True
    return _between(np.abs(x) ** -y, np.finfo(x.dtype).tiny, np.inf)


# Where these say no, given a step's operands and parameters, JAX runs that step: it has
# its own ways with poles, infinities, overflow and division by zero.
DOMAINS: dict[str, Callable[..., bool]] = {
    "convert_element_type": _converts,
    "digamma": _is_moderate,
    "div": _divides,
    "gather": indexing.is_inside,
    "integer_pow": _has_power,
    "lgamma": _is_moderate,
    "polynomial": lambda *xs, **_: all(_between(x, -1e30, 1e30) for x in xs),
    "pow": lambda x, y: _lacks_negative_zero(x) and not np.isneginf(x).any(),
    "reduce_max": _lacks_negative_zero,
    "scatter-add": indexing.is_inside,
    "shift_right_logical": lambda x, y: _between(y, -1, 8 * x.itemsize),
}
