"""A student's loop gives what XLA gives, though it is run a stretch at a time."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

from companion.grading.evaluator import loops
from companion.grading.evaluator.interpreter import evaluate, evaluate_for_jax

X = np.array([0.5, 3.0, 40.0])


def halved(x):
    return lax.while_loop(lambda x: x > 1, lambda x: x / 2, x)


def counted(turns):
    return lambda x: lax.while_loop(
        lambda now: now[0] < turns, lambda now: (now[0] + 1, now[1] + x), (0, x)
    )


def with_keys(x):
    def turn(now):
        key, other = jax.random.split(now[0])
        return key, now[1] + halved(3 + jax.random.uniform(other))

    key, total = lax.while_loop(lambda now: now[1] < x, turn, (jax.random.key(0), 0.0))
    return jax.random.key_data(key), total


PROGRAMS = {
    "no turn": counted(0),
    "one stretch exactly": counted(loops.TURNS),
    "several stretches": counted(2 * loops.TURNS + 1),
    "vmap": jax.vmap(halved),
    "slope": jax.jacfwd(lambda x: halved(x.sum())),
    "in a scan": lambda x: lax.scan(
        lambda total, row: (total + halved(row), total), 0.0, x, reverse=True
    ),
    "in a cond": lambda x: [lax.cond(v > 5, halved, jnp.sin, v) for v in x[1:]],
    "in a loop, with keys, under vmap": jax.vmap(with_keys),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_results_equal_those_of_jit(name):
    program = jax.make_jaxpr(PROGRAMS[name])(X)
    assert loops.may_hang(program)
    expected = jax.tree.leaves(jax.jit(PROGRAMS[name])(X))
    for got, want in zip(evaluate(program, X), expected, strict=True):
        np.testing.assert_allclose(got, np.asarray(want), rtol=1e-12, strict=True)


def test_so_does_a_loop_that_is_not_traced():
    with loops.followed_untraced(evaluate_for_jax):
        assert jax.vmap(halved)(X).tolist() == [0.5, 0.75, 0.625]


def test_a_librarys_loop_is_left_to_xla():
    import blackjax

    nuts = blackjax.nuts(lambda x: -x @ x, 0.1, np.ones(3))
    program = jax.make_jaxpr(nuts.step)(jax.random.key(0), nuts.init(X))
    assert "while" in str(program)
    assert not loops.may_hang(program)
