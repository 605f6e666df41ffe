"""A graph at many points at once gives what PyTensor gives at each."""

import numpy as np
import pytensor
import pytensor.tensor as pt
import pytest

from companion.models.reference.batches import on_points

x, y = pt.dvector("x"), pt.dmatrix("y")
GRAPHS = {
    "join": pt.concatenate([x, np.arange(2), y[0]]),
    "join columns": pt.concatenate([y, x[None] ** 2, y], axis=0).T,
    "split": pt.split(y, [1, 2], n_splits=2, axis=1)[1],
    "split by a shape": pt.grad(pt.concatenate([x, y[1], x]).cumsum().std(), x),
    "shape": pt.exp(x).mean() * y.shape,
    "by group": pt.softplus(x)[[0, 2, 2, 1]].sum() + y.max(axis=1),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_each_point_is_as_pytensor_has_it(name):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(4, 3)), rng.normal(size=(4, 2, 3))
    one = pytensor.function(
        [x, y], GRAPHS[name], mode="FAST_COMPILE", on_unused_input="ignore"
    )
    [found] = on_points([x, y], [GRAPHS[name]])(*points)
    np.testing.assert_allclose(found, [*map(one, *points)], rtol=1e-12)


def test_a_split_that_does_not_add_up_is_an_error():
    parts = pt.split(x, [1, 1], n_splits=2)
    with pytest.raises(ValueError, match="Split sizes"):
        on_points([x], parts)(np.ones((4, 3)))
