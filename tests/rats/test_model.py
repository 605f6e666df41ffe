"""The rat model sampled just as it is written, in each library."""

import numpy as np
import pytest
from arviz_stats.base import array_stats

from companion import rats


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["pymc", "blackjax"])
def test_the_plain_model_gives_the_exact_posterior(engine):
    table = rats.load()
    grid = rats.exact.posterior(table["y"].to_numpy(), table["n"].to_numpy())
    fit = rats.fit(plain=True, engine=engine, draws=500)
    a, b = (fit["posterior"][name].to_numpy() for name in "ab")
    draws = np.log([a / b, a + b])
    gap = draws.mean(axis=(1, 2)) - grid.weights @ grid.points
    np.testing.assert_array_less(abs(gap), 4 * array_stats.mcse(draws, method="mean"))
    assert rats.summary(fit).index[-1] == "theta[71]"


def test_the_grid_is_no_plain_engine():
    with pytest.raises(ValueError, match="engine must be 'blackjax' or 'pymc'"):
        rats.fit(plain=True, engine="exact")
