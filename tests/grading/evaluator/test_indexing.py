import jax
import jax.numpy as jnp
import numpy as np
import pytest

from companion.grading.evaluator.interpreter import evaluate

WAYS = {
    "rows": lambda x, i: x[i],
    "last axis": lambda x, i: x[..., i],
    "pairs": lambda x, i: x[i, i[::-1]],
    "apart": lambda x, i: x[i, :, i],
    "outer": lambda x, i: x[i[:, None], 1:3, i],
    "along": lambda x, i: jnp.take_along_axis(x[0], jnp.tile(i, (5, 1)), axis=1),
    "windows": lambda x, i: jax.vmap(
        lambda k: jax.lax.dynamic_slice(x, (k, 1, k // 2), (1, 2, 3))
    )(i),
    "added": lambda x, i: x.at[:, i].add(x[:, :1] ** 2),
}


def both(way, index):
    """Values and gradients at two points, by the evaluator and by JAX."""

    def weighed(x, i):
        found = WAYS[way](x, i)
        return (found.ravel() * jnp.arange(found.size)).sum(), found

    run = jax.vmap(jax.grad(weighed, has_aux=True), (0, None))
    arguments = np.random.default_rng(0).normal(size=(2, 4, 5, 6)), np.array(index)
    with jax.enable_x64(True):
        return evaluate(jax.make_jaxpr(run)(*arguments), *arguments), jax.jit(run)(
            *arguments
        )


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("index", [[2, 0, 2], [-1, 3, -4], [1, 9, -20]])
def test_indexing_agrees_with_jax(way, index):
    for ours, theirs in zip(*both(way, index), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-12, atol=1e-12, strict=True)


def test_indexing_by_group_is_left_to_numpy(monkeypatch):
    gradient = jax.grad(lambda a, group: (a[group] ** 2).sum())
    arguments = np.array([1, 2], "f4"), np.array([1, 0, 1], "i4")
    program = jax.make_jaxpr(gradient)(*arguments)
    for primitive in (jax.lax.gather_p, jax.lax.scatter_add_p):
        monkeypatch.setattr(primitive, "bind", None)
    assert evaluate(program, *arguments)[0].tolist() == [2, 8]
