"""The quick reference posterior, against quadrature and against PyMC's own density."""

import numpy as np
import pymc as pm
import pytest
from scipy import stats

from companion.grading.kinds.numbers.importance import supports
from companion.grading.kinds.numbers.importance.fitter import Importance, Unsuited
from companion.grading.kinds.numbers.margins import estimate
from companion.grading.kinds.numbers.misreading import PoorFit
from companion.grading.kinds.numbers.reference import posterior_draws
from companion.models.explain.families import BY_NAME
from companion.models.formulas.reading import Reading
from tests.grading.kinds.hierarchies import (
    beta_binomial,
    gamma_poisson,
    on_a_link,
    value_and_error,
)

MOST = stats.t.isf(1e-6, 49)  # Monte Carlo errors, each from 50 batches


def drawn(model, seed=0):
    return posterior_draws(model, np.random.default_rng(seed), 8000, nuts=False)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "arguments"),
    [
        (beta_binomial, (1000, 20)),
        (gamma_poisson, (1, 1)),
        (on_a_link, ("normal", 0.0, 4)),  # a funnel
        (on_a_link, ("t", 0.5, 3, False, 6)),  # with a wild row
    ],
)
def test_it_agrees_with_quadrature(make, arguments):
    case = make(np.random.default_rng(0), *arguments)
    draws = drawn(case.model).draws
    for key, number in case.numbers.items():
        value, error = value_and_error(number, draws)
        assert abs(value - case.exact[key]) < MOST * error, key


def test_two_effects_a_group_and_a_bound_that_moves():
    rng, group = np.random.default_rng(0), np.repeat(np.arange(6), 4)
    x, y = rng.normal(1, 1, (2, 24))
    with pm.Model() as model:
        a, b = pm.Normal("a", 0, 2, shape=6), pm.Normal("b", 0, 2, shape=6)
        pm.Normal("y", a[group] + b[group] * x, 0.5, observed=y)
        pm.Uniform("below", 0, pm.Gamma("top", 3, 1))
    draws = drawn(model).draws
    rows = np.column_stack([np.ones(4), x[:4]])
    covariance = np.linalg.inv(rows.T @ rows / 0.25 + np.eye(2) / 4)
    mean = covariance @ rows.T @ y[:4] / 0.25
    for number, exact in [
        (lambda d: d["b"][:, 0].mean(), mean[1]),
        (lambda d: np.cov(d["a"][:, 0], d["b"][:, 0])[0, 1], covariance[0, 1]),
        (lambda d: d["below"].mean(), 1.5),
    ]:
        value, error = value_and_error(number, draws)
        assert abs(value - exact) < MOST * error


def test_a_likelihood_is_impossible_outside_its_range():
    with pm.Model() as model:
        top = pm.Uniform("top", 1, 9)
        pm.Uniform("y", 0, top, observed=[0.5, 3.0, 2.0])
    value, error = value_and_error(lambda d: d["top"].mean(), drawn(model).draws)
    assert abs(value - 2 * (1 / 3 - 1 / 9) / (1 / 9 - 1 / 81)) < MOST * error


def test_the_log_likelihood_has_its_constants():
    y = np.array([0.3, 1.1, -0.4, 5.0])
    with pm.Model() as model:
        pm.StudentT("y", nu=4, mu=pm.Normal("mu"), sigma=0.7, observed=y)
    draws, log_likelihood = drawn(model)
    exact = stats.t.logpdf(y, 4, draws["mu"][:, None], 0.7)
    np.testing.assert_allclose(
        log_likelihood["y"], exact, atol=1e-6
    )  # float32 constants


@pytest.mark.parametrize(
    "family", sorted(supports.SAMPLERS.keys() - {*supports.IMPROPER})
)
def test_each_prior_is_drawn_from_as_pymc_does(family):
    given = {"lower": 0.5, "upper": 2.5, "nu": 4.0, "mu": 0.7, "alpha": 2.5}
    given = {name: given.get(name, 1.6) for name in BY_NAME[family].parameters}
    with pm.Model() as model:
        x = getattr(pm, family)("x", **given)
    ours = Importance(Reading(model, {})).prior(np.random.default_rng(0), 4000)["x"]
    many = getattr(pm, family).dist(**given, size=4000)
    theirs = pm.draw(many, random_seed=1, mode="FAST_COMPILE")
    assert stats.ks_2samp(ours, theirs).pvalue > 1e-6, x


@pytest.mark.slow
@pytest.mark.parametrize(
    "build",
    [
        lambda: pm.Poisson("n", 3),
        lambda: pm.Dirichlet("p", [1, 2]),
        lambda: pm.Normal("x", pm.math.erf(pm.Normal("mu"))),
        lambda: pm.Normal(
            "x", shape=2, transform=pm.distributions.transforms.ordered, initval=[0, 1]
        ),
        lambda: pm.Normal("y", pm.Normal("mu"), observed=[2.0, 2.0, 2.0]),
    ],
)
def test_a_model_whose_formulas_fall_short_is_left_to_nuts(build):
    with pm.Model() as model:
        build()
    with pytest.raises(Unsuited):
        Importance(Reading(model, {}))


def test_an_improper_posterior_is_refused():
    with pm.Model() as model:
        pm.Poisson("y", pm.math.exp(pm.Flat("x")), observed=0)
    with pytest.raises(PoorFit, match="hard to sample"):
        drawn(model)


def test_a_quantile_of_counts_may_be_a_whole_step_out():
    rng = np.random.default_rng(0)
    counts = {"y": rng.poisson(400.2, 20_000)}
    band = estimate(lambda d: np.median(d["y"]), counts, 10_000, rng).band(1e-7)
    medians = np.median(rng.poisson(400.2, (300, 10_000)), axis=1)
    assert all(map(band.holds, medians))
