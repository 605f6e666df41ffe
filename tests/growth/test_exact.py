"""The log-linear algebra against dense Gaussians, and the grids against known values."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from companion import growth
from companion.growth.data import Fossils
from companion.growth.solvers import linear
from companion.growth.spec import Spec

KNOWN = {
    "unpooled": {
        "a": [3.0124, 1.6228, 2.1732, 2.0238],
        "b": [1.3363, 2.0588, 1.6690, 2.0806],
        "sigma": [0.2276, 0.5267, 0.1816, 0.2598],
    },
    "pooled": {
        "a": [2.8821, 2.3036, 2.2627, 2.1363],
        "b": [1.3749, 1.7311, 1.6282, 2.0304],
        "sigma": 0.1695,
    },
}


@pytest.mark.parametrize("pooling", KNOWN)
def test_exact_means_are_the_known_ones(pooling):
    means = growth.exact.means(growth.load(), pooling, growth.PUBLISHED)
    for name, expected in KNOWN[pooling].items():
        np.testing.assert_allclose(means[name], expected, atol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pooling", "engine"),
    [
        ("unpooled", "exact"),
        ("pooled", "exact"),
        ("pooled", "blackjax"),
        ("unpooled", "pymc"),
    ],
)
def test_draws_have_the_known_means(fitted, assert_mean, pooling, engine):
    fit = fitted("loglinear", pooling, engine=engine)
    assert fit.attrs["diagnostics"].startswith("Use these 4,000 draws")
    for name, expected in KNOWN[pooling].items():
        assert_mean(fit["posterior"][name], expected, known_to=1e-4)


@given(seed=st.integers(0, 2**32), rows=st.integers(1, 9), pooled=st.booleans())
def test_the_algebra_is_that_of_one_large_gaussian(seed, rows, pooled):
    """Three taxa, among which are some with no fossil, one fossil, or one age."""
    rng, priors = np.random.default_rng(seed), growth.scaled(growth.load())
    x, y, idx = (
        rng.choice([-1, 0.3, 2], rows),
        rng.normal(size=rows),
        rng.integers(3, size=rows),
    )
    spec = Spec("loglinear", "pooled" if pooled else "unpooled", priors)
    scales = rng.uniform(0.1, 2, 3)
    a, b = priors.coefficients["a"], priors.coefficients["b"]
    blocks = [
        prior.sd**2 + tau**2 * np.eye(3) if pooled else prior.sd**2 * np.eye(3)
        for prior, tau in zip((a, b), scales, strict=False)
    ]
    zero = np.zeros((3, 3))
    mean, cov = (
        np.repeat([a.mean, b.mean], 3),
        np.block([[blocks[0], zero], [zero, blocks[1]]]),
    )
    design = np.hstack([np.eye(3)[idx], np.eye(3)[idx] * x[:, None]])
    var = np.full(rows, scales[2] ** 2) if pooled else scales[idx] ** 2
    marginal = stats.multivariate_normal(
        design @ mean - var / 2, design @ cov @ design.T + np.diag(var)
    )
    lines = linear.sufficient_statistics(Fossils(x, y, idx), 3)
    found = linear.log_likelihood(scales[:, None], lines, spec)
    assert found.item() == pytest.approx(marginal.logpdf(y))

    gain = cov @ design.T @ np.linalg.inv(marginal.cov)
    wanted_mean, wanted_cov = (
        mean + gain @ (y - marginal.mean),
        cov - gain @ design @ cov,
    )
    draws = linear.draw_conditionals(
        rng.normal, np.tile(scales[:, None], 4000), lines, spec
    )
    white = np.linalg.solve(
        np.linalg.cholesky(wanted_cov),
        np.vstack([draws["a"], draws["b"]]) - wanted_mean[:, None],
    )
    np.testing.assert_allclose(white.mean(axis=1), 0, atol=5 / np.sqrt(4000))
    np.testing.assert_allclose(np.cov(white), np.eye(6), atol=5 * np.sqrt(2 / 4000))
