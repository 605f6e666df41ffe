"""Each operation gives what `jax.jit` gives, on special values and on generated ones.

Values go in one at a time, as one odd value sends a whole array's step to JAX.
"""

from itertools import product

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import from_dtype
from jax import lax
from jax import numpy as jnp

import companion  # noqa: F401 (for float64)
from companion.grading.evaluator.interpreter import evaluate
from companion.grading.evaluator.operations import DOMAINS, ELEMENTWISE

FLOATS, SIGNED, WHOLE = ["f8", "f4"], ["i8", "i1"], ["i8", "i1", "u4"]


def of_lax(names, arity, dtypes):
    return {name: (getattr(lax, name), arity, dtypes) for name in names.split()}


def cotangents_added(x, y):
    return jax.vjp(lambda v: (v, v), x)[1]((x, y))[0]


def summed(x, y):
    """From 1, as the sign of a sum of zeros is left to XLA's optimiser."""
    return lax.reduce_sum(jnp.stack([x, y, jnp.ones_like(x)]), [0])


def cast_to(dtype):
    return lambda x: lax.convert_element_type(x, dtype)


# The function, its number of operands, and their types.
OPERATIONS = {
    **of_lax("exp expm1 log log1p sqrt floor sin cos sinh cosh tanh", 1, FLOATS),
    **of_lax("logistic lgamma digamma is_finite stop_gradient", 1, FLOATS),
    **of_lax("abs sign neg square", 1, FLOATS + SIGNED),
    **of_lax("add sub mul div max min", 2, FLOATS + WHOLE),
    **of_lax("eq ne lt le gt ge", 2, ["f8", "i8"]),
    **of_lax("pow", 2, FLOATS),
    **of_lax("shift_right_logical", 2, WHOLE),
    "and": (lax.bitwise_and, 2, ["i8", "?"]),
    "or": (lax.bitwise_or, 2, ["i8", "?"]),
    "not": (lax.bitwise_not, 1, ["i8", "?"]),
    "copy": (jnp.copy, 1, ["f8"]),
    "gather": (lambda x, y: jnp.stack([x, y])[np.array([1, 0])][0], 2, ["f8"]),
    "scatter-add": (lambda x, y: x[None].at[np.array([0])].add(y)[0], 2, ["f8", "i1"]),
    "add_any": (cotangents_added, 2, ["f8"]),
    "select_n": (lambda x, y: lax.select(lax.is_finite(x), x, y), 2, ["f8"]),
    "polynomial": (lambda x, y: lax.polynomial(x, [y, 2.0]), 2, ["f8"]),
    "pow to an integer": (lambda x, y: lax.pow(x, y.astype("i1")), 2, ["f8"]),
    "reduce_sum": (
        summed,
        2,
        ["f8", "i1"],
    ),
    "reduce_max": (
        lambda x, y: lax.reduce_max(jnp.stack([x, y]), [0]),
        2,
        ["f8", "i1"],
    ),
    "a tiny constant": (lambda x: x * 1e-310, 1, ["f8"]),
    "half precision": (lax.exp, 1, ["f2"]),
    **{
        f"integer_pow {y}": (lambda x, y=y: lax.integer_pow(x, y), 1, dtypes)
        for y, dtypes in {0: ["f8"], 3: ["f8", "i1"], -1: ["f8"], -2: FLOATS}.items()
    },
    **{
        f"convert_element_type {to}": (cast_to(to), 1, ["f8", "f4", "i8"])
        for to in ("f8", "f4", "i8", "i4", "u1", "u8", "?")
    },
}


def special_values(dtype):
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        near = [-7, -1, 0, 1, 2, 7, 8, 32, 63, 64, 257, 2**53 + 1]
        inside = [low, low + 1, high - 1, high, *(k for k in near if low <= k <= high)]
        return np.array(inside, dtype)
    limits = np.finfo(dtype)
    tiny, most = float(limits.tiny), float(limits.max)
    sizes = [0, limits.smallest_subnormal, tiny / 3, tiny, 1.5 * tiny, 0.9 * tiny**0.5]
    sizes += [1e-20, 0.5, 1, 2, 2.5, 3, 40, 255.5, 2.0**31, 2.0**63, 2.0**64]
    sizes += [np.log(most) - 0.1, np.log(most) + 0.5, 3 - np.log(tiny), most, np.inf]
    return np.array([*sizes, *(-float(size) for size in sizes), np.nan], dtype)


def assert_same(got, want, operands):
    """Floats agree in NaN, infinity and the sign of zero, and else to a few roundings."""
    message = f"{operands}: {got!r}, but jit gives {want!r}"
    assert got.dtype == want.dtype, message
    if got.dtype.kind != "f" or not (np.isfinite(got) and np.isfinite(want)):
        assert np.array_equal(got, want, equal_nan=got.dtype.kind == "f"), message
    elif got == want:
        assert np.signbit(got) == np.signbit(want), message
    else:
        assert np.isclose(got, want, *tolerance(got.dtype, operands)), message


def tolerance(dtype, operands):
    """XLA's special functions lose some ten bits, and all of them near their roots."""
    error = 2**10 * float(np.finfo(dtype).eps)
    return error, error * any(0.5 < abs(x) < 3 for x in operands)


@pytest.mark.parametrize("name", OPERATIONS)
def test_an_operation_agrees_with_jit(name):
    function, arity, dtypes = OPERATIONS[name]
    for dtype in map(np.dtype, dtypes):
        with np.errstate(all="ignore"):
            hold_against_jit(function, arity, dtype)


def hold_against_jit(function, arity, dtype):
    program = jax.make_jaxpr(function)(*[np.ones((), dtype)] * arity)
    compiled = jax.jit(function)

    def compare(operands):
        operands = [np.asarray(x, dtype) for x in operands]
        [got] = evaluate(program, *operands)
        assert_same(got, np.asarray(compiled(*operands)), operands)

    for operands in product(special_values(dtype), repeat=arity):
        compare(operands)
    given(st.tuples(*[from_dtype(dtype)] * arity))(compare)()


def test_every_operation_on_numbers_is_tried():
    assert {*ELEMENTWISE, *DOMAINS} <= {name.split()[0] for name in OPERATIONS}
