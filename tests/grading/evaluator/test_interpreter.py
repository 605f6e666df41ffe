"""A traced probe gives what `jax.jit` gives, and its errors are put in plain words."""

import math
from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.scipy import special

from companion import judge
from companion.grading import prove, traced
from companion.grading.evaluator import interpreter, operations
from companion.problems.registry import find

X = np.array([[-2.5, -1.0, 0.0], [0.5, 3.0, 40.0]])
Y = np.array([[1.5, -1.0, 0.0], [np.nan, np.inf, -7.0]])


def added_in_place(x):
    total = jax.new_ref(jnp.zeros_like(x))
    total[...] += x
    return total[...]


UNARY = """abs exp expm1 log log1p sqrt square sign floor sin cos sinh cosh tanh neg
logistic lgamma is_finite stop_gradient"""
BINARY = "add sub mul div pow max min eq ne lt le gt ge"
PROGRAMS = {
    **{
        name: lambda x, y, op=name: [getattr(lax, op)(v) for v in (x, y)]
        for name in UNARY.split()
    },
    **{name: lambda x, y, op=name: [getattr(lax, op)(x, y)] for name in BINARY.split()},
    "digamma": lambda x, y: [lax.digamma(jnp.abs(x) + 0.1)],
    "logic": lambda x, y: [jnp.where((x > 0) & ~(y > 0) | (x < y), x, y), jnp.copy(x)],
    "integers": lambda x, y: [
        (k := x.astype(int)) // 2,
        lax.div(k, 2),
        k / 4,
        k**3,
        x**-2,
    ],
    "shapes": lambda x, y: [
        x.T,
        x[:, ::2],
        x[1, None, :],
        lax.reshape(x, (6,), (1, 0)),
        jnp.concatenate([x, y], 1),
        jnp.stack([x, y], 1),
        *jnp.split(x, [1], 1),
        *jnp.unstack(x, axis=1),
        x.sum(1) + x.max(1) + jnp.eye(2),
    ],
    "betaln": lambda x, y: [
        jax.grad(lambda x: special.betaln(x**2 + 1, jnp.exp(x / 9)).sum())(x)
    ],
    "indexing": lambda x, y: [jax.grad(lambda x: x[np.array([1, 1, 0]), 2].prod())(x)],
    "loop": lambda x, y: [lax.scan(lambda c, row: (c + row, c), x[0], x)[1]],
    "keys": lambda x, y: [
        jax.random.key_data(keys := jax.random.split(jax.random.key(1), (3, 2))),
        jax.random.key_data(
            jax.vmap(jax.random.fold_in)(keys[1], np.array([7, 2**31]))
        ),
        jax.random.bits(keys[0, 1], (2, 3), "uint16"),
        jax.random.uniform(keys[2, 0], dtype="float32"),
        jax.vmap(jax.random.uniform)(keys[:, 0]),
        jax.random.fold_in(jax.random.PRNGKey(3), 5),
        lax.scan(lambda _, key: (0, jax.random.key_data(key)), 0, keys)[1],
        jax.random.key_data(jax.random.split(jax.random.key(1, impl="rbg"))),
    ],
    "bits": lambda x, y: [
        halves := lax.bitcast_convert_type(x, "int32"),
        lax.bitcast_convert_type(halves, "float64"),
        lax.shift_right_logical(halves, np.int32(3)),
    ],
    "empty": lambda x, y: [special.logsumexp(x[0, :0]), x[:0].sum()],
    "widening": lambda x, y: [
        lax.mul(*[np.int8(100)] * 2, out_dtype=np.dtype("int32"))
    ],
    "reference": lambda x, y: [added_in_place(x)],
    "random": lambda x, y: [
        jax.random.normal(jax.random.split(jax.random.key(1))[1], (3,))
    ],
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_results_equal_those_of_jit(name):
    probe = traced(lambda f, x, y: {str(i): v for i, v in enumerate(f(x, y))})
    with np.errstate(all="ignore"):
        (received,) = probe(PROGRAMS[name], [{"x": X, "y": Y}])
    expected = jax.jit(PROGRAMS[name])(X, Y)
    for got, want in zip(received.values(), expected, strict=True):
        np.testing.assert_allclose(
            got, np.asarray(want), rtol=1e-12, atol=1e-14, strict=True
        )


def test_every_listed_operation_is_compared():
    def primitives(program):
        for step in program.eqns:
            yield (name := step.primitive.name)
            if name in interpreter.CALLS:
                yield from primitives(step.params[interpreter.CALLS[name]])

    used = {op for f in PROGRAMS.values() for op in primitives(jax.make_jaxpr(f)(X, Y))}
    assert {*operations.ELEMENTWISE, *operations.WITH_PARAMETERS} - used == set()


def test_a_subnormal_number_is_zero_from_step_to_step():
    def program(x):
        return [jnp.log(jnp.exp(x)[::-1] * 2), (jnp.exp(x) > 0).sum()]

    x = np.array([-720.0, 1.0])
    with np.errstate(all="ignore"):
        got = interpreter.evaluate(jax.make_jaxpr(program)(x), x)
    for pair in zip(got, jax.jit(program)(x), strict=True):
        np.testing.assert_allclose(*pair, rtol=1e-12)


@pytest.mark.slow
def test_prove_finds_an_operation_that_differs_from_jit(monkeypatch):
    monkeypatch.setitem(operations.ELEMENTWISE, "exp", np.exp2)
    with pytest.raises(AssertionError, match="other outputs under `jit`"):
        prove(replace(find("positive")), seeds=[0])


@pytest.mark.parametrize(
    ("answer", "advice"),
    [
        (lambda z: (np.exp(z), z), "Use `jnp` for `np`"),
        (lambda z: (math.exp(z), z), "the `math` module"),
        (lambda z: (jnp.exp(z), z if z > 0 else -z), "Use `jnp.where`"),
        (lambda z: jnp.exp(z), "should return 2 values"),
        (lambda z: (jnp.exp(z), "z"), "should be numbers"),
    ],
)
def test_jax_errors_are_put_in_plain_words(answer, advice):
    assert advice in judge("positive", answer).explanation


def test_a_changed_helper_changes_the_verdict():
    def answer(z):
        return jnp.exp(z), sign * z

    sign = -1
    assert not judge("positive", answer).passed
    sign = 1
    assert judge("positive", answer).passed
