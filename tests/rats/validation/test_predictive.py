import numpy as np
import pandas as pd
import pytest
from scipy import stats

from companion import rats
from companion.inference import diagnostics
from companion.inference.predictive import LEVEL, MisfitWarning
from companion.rats.validation import predictive


def counts(rates, n=400):
    return pd.DataFrame({"y": np.random.default_rng(0).binomial(n, rates), "n": n})


def misfit(table, **options):
    with pytest.warns(MisfitWarning):
        fit = rats.fit(table, **options)
    assert fit.attrs["diagnostics"].startswith("The model misses the data")
    assert diagnostics.read(fit).converged
    return diagnostics.read(fit).misfit


@pytest.mark.parametrize(
    ("y", "n", "a", "b"),
    [(9, 24, 2, 14), (1, 5, 0.2, 9), (20, 20, 3, 3), (90, 900, 4e3, 6e4), (0, 9, 1, 1)],
)
def test_the_tail_is_that_of_the_beta_binomial(y, n, a, b):
    expected = stats.betabinom.pmf(np.arange(y, n + 1), n, a, b).sum()
    found = predictive.upper_tail(y, n, np.array([a], float), np.array([b], float))
    assert found.item() == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("data", [None, rats.load_hospitals()])
def test_the_books_tables_pass(data):
    assert rats.fit(data).attrs["diagnostics"].endswith("finds no misfit.")


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::companion.inference.predictive.MisfitWarning")
@pytest.mark.parametrize(("a", "b"), [(2, 14), (0.1, 0.1)])
def test_false_alarms_are_no_commoner_than_stated(a, b):
    rng, runs, alarms = np.random.default_rng(1), 40, 0
    for _ in range(runs):
        n = rng.integers(10, 200, 30)
        table = pd.DataFrame({"y": rng.binomial(n, rng.beta(a, b, 30)), "n": n})
        alarms += not diagnostics.read(rats.fit(table, draws=100)).trusted
    assert alarms <= stats.binom.ppf(0.999, runs, LEVEL)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("groups", "rate", "side", "engine"),
    [
        (10, 0.9, "above", "exact"),
        (10, 0.9, "above", "blackjax"),
        (40, 0.01, "below", "exact"),
        (900, 0.6, "above", "exact"),
    ],
)
def test_a_stray_group_is_named(groups, rate, side, engine):
    table = counts(np.r_[np.linspace(0.17, 0.23, groups - 1), rate])
    table["group"] = [*range(groups - 1), "odd"]
    complaint = misfit(table, engine=engine, draws=200)
    assert f"Group 'odd', with {table['y'].iloc[-1]} of 400, is far {side}" in complaint


def test_two_clusters_are_not_one_population():
    assert "clusters" in misfit(counts(np.resize([0.1, 0.5], 40)))


def test_rates_that_go_with_size_are_noticed():
    table = counts(np.linspace(0.3, 0.1, 40), n=np.arange(1, 41) * 100)
    assert "such as '40', have lower rates" in misfit(table)
