import jax.numpy as jnp
import numpy as np
import pytest

from companion.inference import diagnostics, nuts

STARTS = nuts.dispersed({"x": np.zeros(2)})


def normal(position, mean):
    return -jnp.sum(((position["x"] - mean) / jnp.array([1.0, 30.0])) ** 2) / 2


@pytest.mark.slow
def test_chains_adapt_and_new_data_need_no_new_compilation(capsys):
    for mean in (0.0, 5.0):
        compiled = nuts._adapt._cache_size()
        tree = nuts.sample(normal, STARTS, (mean,), draws=1100, dims={"x": ["axis"]})
        x, report = tree["posterior"]["x"], diagnostics.read(tree)
        assert dict(x.sizes) == {"chain": 4, "draw": 1100, "axis": 2}
        assert report.trusted
        z = (x.to_numpy() - mean) / [1, 30]
        np.testing.assert_allclose(z.mean((0, 1)), 0, atol=4 / report.ess_bulk**0.5)
        np.testing.assert_allclose(z.std((0, 1)), 1, atol=4 / report.ess_tail**0.5)
    assert nuts._adapt._cache_size() == compiled
    assert capsys.readouterr() == ("", "")


def test_a_start_outside_the_support_is_named():
    with pytest.raises(ValueError, match="where a chain started"):
        nuts.sample(normal, STARTS, (float("nan"),))


@pytest.mark.slow
def test_an_edited_helper_is_sampled_and_an_unedited_one_is_not_compiled_again():
    centre = np.zeros(2)

    def mean(density):
        tree = nuts.sample(density, STARTS[:1], draws=250, tune=200)
        return tree["posterior"]["x"].to_numpy()[..., 0].mean()

    def model(position):
        return normal(position, centre)

    before = mean(model)
    compiled = nuts._adapt._cache_size()
    assert mean(lambda position: model(position)) == before
    assert nuts._adapt._cache_size() == compiled
    centre += 20
    assert abs(before) < 1  # a posterior sd, and about ten standard errors
    assert abs(mean(model) - 20) < 1
