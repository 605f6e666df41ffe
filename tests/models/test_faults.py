"""Each kind of fault is named, on densities written by hand."""

import math

import jax
import jax.numpy as jnp
import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
import scipy
from jax.scipy import stats
from pytensor.compile.ops import wrap_py

from companion import audit

MASS = np.random.default_rng(0).normal(5000, 800, 20)
START = {"mu": 0.0, "log_sigma": 7.0}


def found(report):
    return sorted((f.variable, f.term, f.fault) for f in report.findings)


@pytest.fixture(scope="module")
def masses():
    with pm.Model() as model:
        mu, sigma = pm.Normal("mu", 0, 3000), pm.HalfNormal("sigma", 1000)
        pm.Normal("y", mu, sigma, observed=MASS)
    return model


def density(**slips):
    def logdensity(position):
        mu, z = position["mu"], position["log_sigma"]
        terms = {
            "mu": lambda mu, sigma: stats.norm.logpdf(mu, 0, 3000),
            "sigma": lambda mu, sigma: stats.norm.logpdf(sigma, 0, 1000),
            "y": lambda mu, sigma: stats.norm.logpdf(MASS, mu, sigma).sum(),
            "log_det": lambda mu, sigma: z,
        }
        return sum(term(mu, jnp.exp(z)) for term in (terms | slips).values())

    return logdensity


SLIPS = {
    ("mu", "prior", "constant"): {"mu": lambda m, s: stats.norm.logpdf(m, 0, 300)},
    ("mu", "prior", "family"): {"mu": lambda m, s: stats.cauchy.logpdf(m, 0, 3000)},
    ("mu", "prior", "missing"): {"mu": lambda m, s: 0},
    ("mu", "prior", "counted 20 times"): {
        "mu": lambda m, s: 20 * stats.norm.logpdf(m, 0, 3000)
    },
    ("mu", "prior", "differs"): {"mu": lambda m, s: -(abs(m / 3000) ** 3)},
    ("sigma", "prior", "taken at z"): {
        "sigma": lambda m, s: stats.norm.logpdf(jnp.log(s), 0, 1000)
    },
    ("sigma", "jacobian", "not logged"): {"log_det": lambda m, s: s},
    ("y", "likelihood", "averaged"): {
        "y": lambda m, s: stats.norm.logpdf(MASS, m, s).mean()
    },
    ("y", "likelihood", "variance for sd"): {
        "y": lambda m, s: stats.norm.logpdf(MASS, m, s**2).sum()
    },
    ("y", "likelihood", "differs"): {
        "y": lambda m, s: stats.norm.logpdf(MASS[1:], m, s).sum()
    },
}


@pytest.mark.parametrize("finding", SLIPS, ids=" ".join)
def test_a_fault_is_named(masses, finding):
    assert found(audit(density(**SLIPS[finding]), masses, START)) == [finding]


def test_a_wrong_constant_is_given_with_the_right_one(masses):
    [finding] = audit(
        density(**SLIPS["mu", "prior", "constant"]), masses, START
    ).findings
    assert "sigma = 300, where the model has 3,000" in finding.sentence


def test_a_name_from_a_less_likely_explanation_is_left_out():
    """Twice the sd, with the Jacobian counted three times, gives this density too."""
    with pm.Model() as model:
        pm.Normal("y", pm.Flat("mu"), pm.HalfFlat("sigma"), observed=MASS[:4])

    def logdensity(p):
        return stats.norm.logpdf(MASS[:4], p["mu"], jnp.exp(p["log_sigma"])).mean()

    report = audit(logdensity, model, START)
    assert found(report) == [
        ("sigma", "jacobian", "missing"),
        ("y", "likelihood", "averaged"),
    ]
    assert "multiplied" not in str(report)


def test_three_faults_at_once(masses):
    three = [
        ("mu", "prior", "constant"),
        ("sigma", "jacobian", "not logged"),
        ("y", "likelihood", "averaged"),
    ]
    slips = {key: slip for finding in three for key, slip in SLIPS[finding].items()}
    assert found(audit(density(**slips), masses, START)) == three


@pytest.mark.parametrize(
    "start", [{"mu": -1e9, "log_sigma": -40.0}, {"mu": 0, "log_sigma": 900}]
)
def test_a_position_far_out_does_as_well(masses, start):
    assert audit(density(), masses, start).passed
    assert not audit(density(**SLIPS["mu", "prior", "constant"]), masses, start).passed


def test_a_density_in_numpy_and_math_over_pymcs_own_point(masses):
    def logdensity(point, times=1):
        mu, sigma = point["mu"], math.exp(point["sigma_log__"])
        prior = -((mu / 3000) ** 2 + (sigma / 1000) ** 2) / 2 + times * math.log(sigma)
        return prior + scipy.stats.norm(mu, sigma).logpdf(MASS).sum()

    assert audit(logdensity, masses).passed
    assert audit(lambda p: logdensity(p, 0), masses).verdicts["sigma"] == "missing"


def test_a_variable_that_is_not_transformed_does_not_pass(masses):
    def logdensity(p):
        return density(log_det=lambda m, s: 0)(
            {"mu": p["mu"], "log_sigma": jnp.log(p["sigma"])}
        )

    report = audit(logdensity, masses, {"mu": 0.0, "sigma": 1.0})
    assert report.verdicts["sigma"] == "differs"


def test_a_cut_that_the_model_lacks_does_not_pass(masses):
    cut = density(
        log_det=lambda mu, sigma: jnp.where(sigma < 2500, jnp.log(sigma), -jnp.inf)
    )
    assert found(audit(cut, masses, START)) == [("sigma", "prior", "not finite")]


@pytest.mark.parametrize("seed", range(4))
def test_a_formula_that_loses_digits_far_out_is_still_right(seed):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=30), rng.integers(2, size=30)
    with pm.Model() as model:
        a, b = pm.Normal("a", 0, 100), pm.Normal("b", 0, 100)
        pm.Bernoulli("y", logit_p=a + b * x, observed=y)

    def logdensity(p, sd=100):
        chance = 1 / (1 + jnp.exp(-p["a"] - p["b"] * x))
        prior = -((p["a"] / sd) ** 2 + (p["b"] / 100) ** 2) / 2
        return prior + jnp.sum(y * jnp.log(chance) + (1 - y) * jnp.log(1 - chance))

    assert audit(logdensity, model, seed=seed).passed
    report = audit(lambda p: logdensity(p, 200), model, seed=seed)
    assert found(report) == [("a", "prior", "constant")]


def test_two_explanations_that_fit_equally_are_both_given():
    with pm.Model() as model:
        a = pm.Normal("a")
        pm.Normal("y", pm.Uniform("b", a, 10), 1, observed=[1.0, 2.0])

    def logdensity(p, width=1):
        a, share = p["a"], jax.nn.sigmoid(p["b"])
        likelihood = stats.norm.logpdf(np.array([1, 2]), a + (10 - a) * share).sum()
        log_det = width * jnp.log(10 - a) + jnp.log(share * (1 - share))
        return -(a**2) / 2 - jnp.log(10 - a) + likelihood + log_det

    assert audit(logdensity, model, {"a": 0, "b": 0}).passed
    report = audit(lambda p: logdensity(p, 0), model, {"a": 0, "b": 0})
    assert found(report) == [("b", "jacobian", "incomplete"), ("b", "prior", "doubled")]
    assert not any(finding.certain for finding in report.findings)
    assert report.verdicts["b"] == "incomplete"


@pytest.mark.parametrize(("times", "verdict"), [(1, "right"), (0, "missing")])
def test_the_factor_of_a_correlation_matrix(times, verdict):
    def factor(z):
        """By partial correlations. The density is over the three below the diagonal."""
        r = jnp.tanh(z)
        c = jnp.sqrt(1 - r**2)
        matrix = jnp.array(
            [[1, 0, 0], [r[0], c[0], 0], [r[1], c[1] * r[2], c[1] * c[2]]]
        )
        return matrix, jnp.log(c**2).sum() + jnp.log(c[1])

    def lkj(x):
        return 3 * jnp.log(x["L"][1, 1]) + 2 * jnp.log(x["L"][2, 2])

    def logdensity(p):
        matrix, log_det = factor(p["L"])
        return lkj({"L": matrix}) + times * log_det

    report = audit(logdensity, lkj, {"L": np.zeros(3)}, {"L": factor})
    assert report.verdicts == {"L": verdict}


@pytest.mark.slow
def test_pymcs_constrained_vectors():
    with pm.Model() as model:
        ordered = pm.distributions.transforms.ordered
        cuts = pm.Normal("cuts", 0, 2, shape=3, transform=ordered, initval=[-1, 0, 1])
        w, effect = (
            pm.Dirichlet("w", [2, 3, 4.5]),
            pm.ZeroSumNormal("effect", 2, shape=3),
        )
        chol, _, _ = pm.LKJCholeskyCov(
            "cov", n=3, eta=2, sd_dist=pm.Exponential.dist(1)
        )
        pm.MvNormal("y", cuts * w + effect, chol=chol, observed=np.eye(3))
    right, bare = (
        model.compile_logp(jacobian=owed, mode="JAX") for owed in (True, False)
    )
    assert audit(right, model).passed
    assert audit(bare, model).verdicts == dict.fromkeys(
        ["cuts", "w", "cov"], "missing"
    ) | {"effect": "none owed"}


@pytest.mark.slow
def test_discrete_unknowns_and_operations_that_jax_lacks():
    @wrap_py(itypes=[pt.dscalar], otypes=[pt.dscalar])
    def doubled(x):
        return np.asarray(2 * x)

    def model(rate):
        with pm.Model() as made:
            count = pm.Poisson("count", rate)
            pm.Normal("y", count + doubled(pm.Normal("x")), 1, observed=[3.0, 4.0])
        return made

    assert audit(model(4.0), model(4.0)).passed
    assert found(audit(model(8.0), model(4.0))) == [("count", "prior", "constant")]


def test_the_model_is_left_as_it_was_even_when_it_is_open():
    with pm.Model() as model:
        pm.Normal(
            "y", 0, pm.HalfNormal("s", 2, initval=3.0), observed=pm.Data("d", [1.0])
        )
        before = {k: repr(v) for k, v in vars(model).items()}, model.initial_point()
        audit(lambda p: -p["log_s"], model, {"log_s": 0.0}, {"s": jax.nn.softplus})
        assert audit(model, model).passed
    assert (
        {k: repr(v) for k, v in vars(model).items()},
        model.initial_point(),
    ) == before


def test_a_name_in_a_report_stays_text():
    with pm.Model() as model:
        pm.Normal("<b>")
    html = audit(lambda p: 0.0 * p["<b>"], model)._repr_html_()
    assert "&lt;b&gt;" in html
    assert "<b>" not in html
