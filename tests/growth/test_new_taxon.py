"""Predictions for a new taxon, against quadrature and against plain simulation."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax

from companion import growth
from tests.growth.test_scaling import SHREWS_AND_A_WHALE

DATA = growth.load()
ENDS = {"low": 0.025, "high": 0.975}


def by_quadrature(taxon, age):
    """The distribution functions of the curve and of a mass, under the published priors.

    Given the scales, all log masses are jointly normal. So condition a new one on the
    fossils by plain linear algebra, at each node of a grid over the scales.
    """
    x, names = np.log([*DATA["age"], age]), np.array([*DATA["taxon"], taxon])
    same, slopes = names == names[:, None], np.outer(x, x)
    taus, sigmas = np.geomspace(1e-4, 12, 28), np.geomspace(0.07, 0.6, 14)
    tau_a, tau_b, sigma = (
        axis.ravel() for axis in np.meshgrid(taus, taus, sigmas, indexing="ij")
    )
    cov = 2.5**2 * (1 + slopes) + same * (
        np.multiply.outer(tau_a**2, 1 + 0 * slopes)
        + np.multiply.outer(tau_b**2, slopes)
    )
    seen = cov[:, :-1, :-1] + np.multiply.outer(sigma**2, np.eye(20))
    y = np.log(DATA["mass"].to_numpy()) + sigma[:, None] ** 2 / 2
    across = cov[:, -1, :-1]
    solved = np.linalg.solve(seen, np.stack([y, across], axis=-1))
    log_lik = -(np.linalg.slogdet(seen)[1] + (y * solved[..., 0]).sum(1)) / 2
    scales = np.array([tau_a, tau_b, sigma])
    weights = softmax(log_lik + (np.log(scales) - (scales / 2.5) ** 2 / 2).sum(0))
    mean = (across * solved[..., 0]).sum(1)
    var = cov[:, -1, -1] - (across * solved[..., 1]).sum(1)

    def cdf(mean, var):
        return lambda mass: weights @ stats.norm.cdf(np.log(mass), mean, np.sqrt(var))

    return cdf(mean, var), cdf(mean - sigma**2 / 2, var + sigma**2)


def assert_share(found, p, draws):
    assert found == pytest.approx(p, abs=4 * np.sqrt(p * (1 - p) / draws))


@pytest.mark.parametrize(
    ("taxon", "age"), [("new", 3), ("new", 20), ("Gorgosaurus", 9)]
)
def test_the_log_linear_bands_agree_with_quadrature(taxon, age):
    fit = growth.fit(pooling="pooled", priors="published", draws=10_000)
    found = growth.predict(fit, age, new=taxon == "new").sel(taxon=taxon, age=age)
    curve, mass = by_quadrature(taxon, age)
    assert_share(mass(found["median"].item()), 0.5, 40_000)
    for end, p in ENDS.items():
        assert_share(curve(found[f"curve_{end}"].item()), p, 40_000)
        assert_share(mass(found[f"predictive_{end}"].item()), p, 40_000)
    assert ("mean" in found) == (taxon != "new")


def test_the_logistic_band_agrees_with_plain_simulation(fitted):
    fit, rng = fitted("logistic", "pooled", "scaled"), np.random.default_rng(0)
    draws = {k: x.to_numpy().ravel() for k, x in fit["posterior"].data_vars.items()}
    log_a, log_b, c, log_d = (
        rng.normal(draws[f"mu_{k}"], draws[f"tau_{k}"], (100, 4000))
        for k in ("log_a", "log_b", "c", "log_d")
    )
    priors, sigma = growth.scaled(DATA), draws["sigma"]
    rise = 1 + (12 / priors.ref_age / np.exp(c)) ** -np.exp(-log_d)
    curve = priors.ref_mass * (np.exp(log_a) + np.exp(log_b) / rise)
    mass = rng.lognormal(np.log(curve) - sigma**2 / 2, sigma)
    found = growth.predict(fit, 12, new=True)
    assert_share(np.mean(mass < found["median"].item()), 0.5, 4000)
    for end, p in ENDS.items():
        assert_share(np.mean(curve < found[f"curve_{end}"].item()), p, 4000)
        assert_share(np.mean(mass < found[f"predictive_{end}"].item()), p, 4000)


@pytest.mark.parametrize("curve", ["loglinear", "logistic"])
def test_before_the_data_a_new_taxon_is_like_any_that_it_is_set_beside(curve):
    prior = growth.sample_prior(SHREWS_AND_A_WHALE, curve=curve, pooling="pooled")

    def masses(fit, **options):
        return growth.mass_draws(fit, 2, **options)["mass"][0, ..., 0].to_numpy()

    whale, known = prior.sel(taxon=["whale"]), masses(prior)
    any_one = np.random.default_rng(0).permuted(known, axis=1)[:, 0]
    for old, new in [(any_one, prior), (masses(whale)[:, 0], whale)]:
        # Alternate draws, so that the two samples are independent.
        fresh = masses(new, new=True)[1::2, 0]
        assert stats.ks_2samp(old[::2], fresh).pvalue > 0.001


def test_an_unpooled_fit_has_no_population(fitted):
    with pytest.raises(ValueError, match='pooling="pooled"'):
        growth.predict(fitted("loglinear", "unpooled"), new=True)
