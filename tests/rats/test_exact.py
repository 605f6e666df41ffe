import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from companion import rats
from companion.rats import exact, faults
from companion.rats.solvers import marginal

Y, N = rats.load()[["y", "n"]].to_numpy().T
ODD = {
    "one group": ([3], [10]),
    "one vast group": ([300_000], [1_000_000]),
    "one mixed group": ([0, 4, 9], [12, 10, 9]),
    "no spread": ([10] * 30, [50] * 30),
    "rare": ([0, 1, 0, 2, 1, 0, 3], [1000] * 7),
    "huge": ([7400, 7500, 7750], [50_000] * 3),
    "two peaks": ([0, 10] * 9 + [25_000] * 12, [10] * 18 + [50_000] * 12),
}


def means(grid):
    u, v = grid.points.T
    return grid.weights @ v, grid.weights @ special.expit(u)


@given(log_a=st.floats(-60, 200), k=st.integers(0, 3000))
def test_log_rising_is_a_sum_of_logs(log_a, k):
    expected = np.log(np.exp(log_a) + np.arange(k)).sum()
    found = marginal.log_rising(np.exp(log_a), k)
    assert found == pytest.approx(expected, rel=1e-13, abs=1e-9)


@given(n=st.integers(1, 2000), a=st.floats(0.01, 1e3), b=st.floats(0.01, 1e3))
def test_beta_binomial_agrees_with_scipy_and_tends_to_the_binomial(n, a, b):
    y = np.arange(n + 1)
    expected = stats.betabinom.logpmf(y, n, a, b)
    assert exact.beta_binomial_logpmf(y, n, a, b) == pytest.approx(expected, abs=1e-8)
    limit = stats.binom.logpmf(y, n, a / (a + b))
    found = exact.beta_binomial_logpmf(y, n, 1e30 * a, 1e30 * b)
    assert found == pytest.approx(limit, abs=1e-7)


def test_log_hyperposterior_agrees_with_scipy_up_to_a_constant():
    a, b = np.array([0.3, 2.4, 50]), np.array([9, 14.3, 0.2])
    likelihood = stats.betabinom.logpmf(Y, N, a[:, None], b[:, None]).sum(axis=1)
    gap = exact.log_hyperposterior(a, b, Y, N) - likelihood + 2.5 * np.log(a + b)
    assert np.ptp(gap) < 1e-7


def test_the_known_answers():
    grid = exact.posterior(Y, N)
    assert means(grid) == (
        pytest.approx(2.7556, abs=5e-5),
        pytest.approx(0.1443, abs=5e-6),
    )
    quantiles = np.exp(grid.quantile(1, [0.025, 0.5, 0.975]))
    assert quantiles == pytest.approx([8.3, 15.5, 32.1], abs=0.05)
    assert faults.rate_means("right")[70] == pytest.approx(0.2109, abs=5e-5)
    assert rats.loo().total == pytest.approx(-158.55, abs=0.005)
    hospitals = exact.posterior(*rats.load_hospitals()[["y", "n"]].to_numpy().T)
    assert means(hospitals) == (
        pytest.approx(4.308, abs=5e-4),
        pytest.approx(0.0798, abs=5e-5),
    )


@pytest.mark.parametrize("name", ODD)
def test_the_grid_agrees_with_brute_force(name):
    y, n = map(np.array, ODD[name])
    centre = special.logit(y.sum() / n.sum())
    t = np.linspace(-11, 11, 300)
    u, v = np.meshgrid(centre + 0.0005 * np.sinh(t), np.linspace(-50, 60, 550))
    log_mass = marginal.logdensity(u, v, marginal.tally(y, n)) + np.log(np.cosh(t))
    mass = special.softmax(log_mass)
    expected = (mass * v).sum(), (mass * special.expit(u)).sum()
    assert means(exact.posterior(y, n)) == pytest.approx(expected, rel=1e-4, abs=1e-4)


@pytest.mark.parametrize(
    ("y", "n"), [ODD["huge"], ODD["rare"], ([5, 6, 5, 4, 990], [1000] * 5)]
)
def test_leave_one_out_agrees_with_refitting(y, n):
    y, n = np.array(y), np.array(n)
    whole = exact.posterior(y, n).log_normaliser
    expected = (
        [
            whole - exact.posterior(np.delete(y, j), np.delete(n, j)).log_normaliser
            for j in range(len(y))
        ]
        - np.log(n + 1)
        - special.betaln(y + 1, n - y + 1)
    )
    assert exact.leave_one_out(y, n) == pytest.approx(expected, abs=1e-4)


def test_leave_one_out_is_refused_where_it_is_improper():
    with pytest.raises(ValueError, match="improper"):
        exact.leave_one_out(*map(np.array, ODD["one mixed group"]))


@pytest.mark.parametrize("rate", [1e-8, 0.2])
def test_condensed_counts_give_the_same_density(monkeypatch, rate):
    rng = np.random.default_rng(0)
    n = rng.integers(1, 100_000, 3000)
    y = np.maximum(rng.binomial(n, rate * rng.random(3000)), np.arange(3000) < 3)
    few = marginal.tally(y, n)
    monkeypatch.setattr(marginal, "MANY", np.inf)
    every = marginal.tally(y, n)
    assert len(few.n) < len(every.n) / 10

    u, v = rng.uniform(-25, 5, 200), rng.uniform(-12, 45, 200)
    # The terms add up to n log n for each group, and each is rounded in its 16th digit.
    rounding = 1e-14 * (n * 45.0).sum()
    found, expected = (marginal.logdensity(u, v, counts) for counts in (few, every))
    np.testing.assert_allclose(found, expected, rtol=0, atol=rounding)
    np.testing.assert_allclose(
        *(marginal.conditional_u(v, x) for x in (few, every)), 1e-9
    )
