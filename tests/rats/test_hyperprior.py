import numpy as np
import pandas as pd
import pytest
from arviz_stats.base import array_stats
from scipy import stats

from companion import rats
from companion.rats import hyperprior
from companion.rats.solvers.marginal import FLAT

EVENTS = np.array([17, 25, 12, 22])


@pytest.mark.parametrize("table", [rats.load(), rats.load_hospitals()])
def test_the_books_tables_keep_the_books_prior(table):
    assert hyperprior.choose(table["y"].to_numpy(), table["n"].to_numpy()) == FLAT


@pytest.mark.parametrize("n", [10**4, 10**6, 10**8])
@pytest.mark.parametrize("mirrored", [False, True])
def test_a_few_groups_of_rare_events_have_a_rare_population(n, mirrored):
    fit = rats.fit(pd.DataFrame({"y": n - EVENTS if mirrored else EVENTS, "n": n}))
    rate = rats.summary(fit).loc["a/(a+b)", ["mean", "median"]]
    rare = n * (1 - rate if mirrored else rate)
    assert ((EVENTS.min() < rare) & (rare < EVENTS.max())).all()
    assert "took its place" in fit.attrs["diagnostics"]


def test_two_events_among_many_groups_are_rare_too():
    table = pd.DataFrame({"y": [1, 1] + [0] * 498, "n": 50_000})
    mean = rats.summary(rats.fit(table)).loc["a/(a+b)", "mean"]
    low, high = stats.gamma.interval(0.99, 3, scale=1 / table["n"].sum())  # if pooled
    assert low < mean < high


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["exact", "blackjax", "pymc"])
def test_each_engine_samples_the_stated_prior(engine):
    """Against a plain grid over the mean rate mu and the size a + b."""
    n = 10**5
    fit = rats.fit(pd.DataFrame({"y": EVENTS, "n": n}), engine=engine)
    assert fit.attrs["mean_prior"] == pytest.approx([1, n / 57])
    mu, size = np.meshgrid(np.geomspace(1e-5, 0.02, 400), np.geomspace(1, 1e12, 300))
    a, b = mu * size, (1 - mu) * size
    log_mass = sum(stats.betabinom.logpmf(y, n, a, b) for y in EVENTS)
    log_mass += stats.beta.logpdf(mu, 1, n / 57) + np.log(mu) - np.log(size) / 2
    expected = np.average(np.log(mu), weights=np.exp(log_mass - log_mass.max()))
    a, b = (fit["posterior"][name].to_numpy() for name in "ab")
    draws = np.log(a / (a + b))
    assert draws.mean() == pytest.approx(expected, abs=4 * array_stats.mcse(draws))
