"""Predictions and comparisons, against a plain grid made with SciPy alone."""

import numpy as np
import pytest
import xarray as xr
from scipy import stats
from scipy.special import expit, softmax

from companion import rats
from companion.inference import cross_validation
from companion.rats import prediction
from tests.inference.own_fits import own_fit

Y, N = rats.load()[["y", "n"]].to_numpy().T
DRAWS = 40_000


@pytest.fixture(scope="module")
def fit():
    return rats.fit(draws=DRAWS // 4)


@pytest.fixture(scope="module")
def grid():
    u, v = np.meshgrid(np.linspace(-2.5, -1.1, 30), np.linspace(1, 6, 50))
    a, b = (np.exp(v) * expit(u)).ravel(), (np.exp(v) * expit(-u)).ravel()
    log_lik = stats.betabinom.logpmf(Y, N, a[:, None], b[:, None]).sum(axis=1)
    return a, b, softmax(log_lik + np.log(a * b) - 2.5 * np.log(a + b))


@pytest.mark.parametrize(
    ("group", "y", "n", "further"),
    [("new", 0, 0, 14), ("new", 0, 0, 300), (1, 0, 20, 50), (71, 4, 14, 200)],
)
def test_every_column_agrees_with_quadrature(fit, grid, group, y, n, further):
    a, b, weights = grid
    a, b = a + y, b + n - y
    found = rats.predict(fit, further, new=group == "new", level=0.9).sel(group=group)
    mean = weights @ (a / (a + b))
    assert abs(found["mean"] - further * mean) < 4 * found["mean_error"]
    assert found["rate_mean"] == pytest.approx(found["mean"] / further)

    pmf = stats.betabinom.pmf(np.arange(further + 1)[:, None], further, a, b) @ weights
    for count, rate, p in [
        ("predictive_low", "rate_low", 0.05),
        ("median", "rate_median", 0.5),
        ("predictive_high", "rate_high", 0.95),
    ]:
        error, k = 4 * np.sqrt(p * (1 - p) / DRAWS), found[count].item()
        assert pmf[:k].sum() - error < p < pmf[: k + 1].sum() + error
        below = weights @ stats.beta.cdf(found[rate].item(), a, b)
        assert below == pytest.approx(p, abs=error)


def test_the_summary_is_of_the_draws_in_blocks_of_any_size(monkeypatch):
    fit = rats.fit(rats.load_hospitals())
    whole, draws = rats.predict(fit), rats.count_draws(fit)
    np.testing.assert_array_equal(whole["n"], rats.load_hospitals()["n"])
    high = draws["y"].quantile(0.975, ["chain", "draw"], method="inverted_cdf")
    np.testing.assert_array_equal(whole["predictive_high"], high)
    monkeypatch.setattr(prediction, "BLOCK", 10_000)
    xr.testing.assert_allclose(rats.predict(fit), whole)


@pytest.mark.parametrize("n", [0, 2.5, [5, 6], "many", np.inf, np.nan, 10**30])
def test_the_trials_must_be_whole(fit, n):
    with pytest.raises(ValueError, match="n must be a whole number"):
        rats.predict(fit, n)


def test_a_table_is_not_a_fit():
    with pytest.raises(ValueError, match=r"rats\.fit"):
        rats.predict(rats.load())


def one_rate(observed=Y):
    """Complete pooling under a flat prior, as a reader might fit it."""
    rng = np.random.default_rng(0)
    rate = rng.beta(1 + Y.sum(), 1 + (N - Y).sum(), (4, 1000))
    return own_fit({"rate": rate}, stats.binom.logpmf(Y, N, rate[..., None]), observed)


def test_an_own_model_is_compared_with_the_exact_score(fit):
    table = rats.compare([one_rate(), fit])
    assert list(table.index) == ["Beta-binomial", "Yours"]
    assert table["elpd"].iloc[0] == pytest.approx(-158.55, abs=0.005)
    others = Y.sum() - Y, (N - Y).sum() - (N - Y)
    exact = stats.betabinom.logpmf(Y, N, 1 + others[0], 1 + others[1]).sum()
    assert table["elpd"].iloc[1] == pytest.approx(exact, abs=4 * table["mcse"].iloc[1])
    alone = cross_validation.compare({"a": one_rate(), "b": rats.loo()})
    np.testing.assert_allclose(alone, table)


def test_psis_flatters_a_rate_for_each_group_until_it_is_integrated_out(fit):
    draws = fit["posterior"].to_dataset().isel(draw=slice(1000))
    a, b = (draws[name].to_numpy()[..., None] for name in "ab")
    given_theta = own_fit({"a": a}, stats.binom.logpmf(Y, N, draws["theta"]), Y)
    integrated = own_fit({"a": a}, stats.betabinom.logpmf(Y, N, a, b), Y)
    with pytest.warns(UserWarning, match="flatters 'given'"):
        table = rats.compare({"exact": fit, "given": given_theta, "out": integrated})
    assert table.index[0] == "given"
    error = table.loc["out", "mcse"]
    assert table.loc["out", "elpd"] == pytest.approx(rats.loo().total, abs=4 * error)


def test_fits_of_other_counts_are_not_compared(fit):
    for other in (one_rate(Y[::-1]), rats.fit(rats.load_hospitals())):
        with pytest.raises(ValueError, match="same table"):
            rats.compare({"ours": fit, "other": other})
    with pytest.raises(ValueError, match="same table"):
        cross_validation.compare({"a": one_rate(), "b": one_rate(Y[::-1])})
