from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pymc as pm
import pytest
from jax.scipy.stats import norm

from companion import audit, rats
from companion.inference.transforms import positive, unit_interval
from companion.rats import faults

Y = np.array([0.3, -1.2, 2.2, 0.9])
COUNTS, ALPHA = np.array([5, 2, 9]), np.array([2.0, 3.0, 1.5])
POSITION = {"mu": 0.0, "log_sigma": 0.0, "rho_raw": 0.0, "stick_w": np.zeros(2)}
RIGHT = {"mu": "none owed", "sigma": "right", "rho": "right", "w": "right"}


def correlation(z, bound=1.0):
    """Onto (-1, 1) by tanh, where PyMC uses a scaled sigmoid."""
    return bound * jnp.tanh(z), jnp.log1p(-(jnp.tanh(z) ** 2))


def stick_breaking(z):
    """Onto the simplex as Stan once did, where PyMC uses a centred softmax."""
    share, log_det = unit_interval(z)
    left = jnp.append(1, jnp.cumprod(1 - share))
    return left * jnp.append(share, 1), jnp.sum(log_det + jnp.log(left[:-1]))


TRANSFORMS = {"sigma": positive, "rho": correlation, "w": stick_breaking}


def log_joint(x, mu_sd=3.0):
    prior = norm.logpdf(x["mu"], 0, mu_sd) + norm.logpdf(x["sigma"], 0, 2)
    likelihood = norm.logpdf(Y, x["mu"] + x["rho"] * Y[::-1], x["sigma"]).sum()
    return prior + likelihood + jnp.sum((ALPHA - 1 + COUNTS) * jnp.log(x["w"]))


def logdensity(position, times=None, transforms=TRANSFORMS, **options):
    x, total = {"mu": position["mu"]}, 17.0
    for name, key in zip(transforms, list(POSITION)[1:], strict=True):
        x[name], log_det = transforms[name](position[key])
        total += (times or {}).get(name, 1) * log_det
    return total + log_joint(x, **options)


@pytest.fixture(scope="module")
def model():
    with pm.Model(coords={"kind": ["x", "y", "z"]}) as model:
        mu, sigma = pm.Normal("mu", 0, 3), pm.HalfNormal("sigma", 2, initval=1.0)
        rho = pm.Uniform("rho", -1, 1)
        w = pm.Dirichlet("w", ALPHA, dims="kind")
        pm.Normal("y", mu + rho * pm.Data("lag", Y[::-1]), sigma, observed=Y)
        pm.Multinomial("counts", 16, w, observed=COUNTS)
    return model


def test_a_right_density_passes_in_maps_that_are_not_pymcs(model):
    report = audit(
        logdensity, model, POSITION, {"rho": correlation, "w": stick_breaking}
    )
    assert report.verdicts == RIGHT
    assert report.passed


def test_faults_are_told_apart_when_they_come_together(model):
    wrong = partial(logdensity, times={"sigma": 0, "rho": -1, "w": 2})
    report = audit(wrong, model, POSITION, TRANSFORMS)
    assert report.verdicts == RIGHT | {
        "sigma": "missing",
        "rho": "negated",
        "w": "doubled",
    }
    assert not report.passed
    assert "The Jacobian of sigma is missing" in str(report)


@pytest.mark.parametrize(
    ("name", "times", "verdict"),
    [("w", 0, "missing"), ("sigma", 4, "counted 4 times"), ("rho", 0.5, "differs")],
)
def test_against_a_constrained_density(name, times, verdict):
    wrong = partial(logdensity, times={name: times})
    report = audit(wrong, log_joint, POSITION, TRANSFORMS)
    assert report.verdicts == RIGHT | {name: verdict}


def test_a_different_prior_is_traced_to_its_variable():
    wrong = partial(logdensity, times={"w": 0}, mu_sd=9.0)
    report = audit(wrong, log_joint, POSITION, TRANSFORMS)
    assert report.verdicts == RIGHT | {"mu": "differs", "w": "missing"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("bound", "verdict"), [(0.5, "too narrow"), (1.02, "too wide")]
)
def test_a_map_onto_the_wrong_interval(model, bound, verdict):
    maps = TRANSFORMS | {"rho": partial(correlation, bound=bound)}
    report = audit(partial(logdensity, transforms=maps), model, POSITION, maps)
    assert report.verdicts == RIGHT | {"rho": verdict}


def test_the_rats_need_no_transforms_named():
    table = rats.load()
    y, n = table.y.to_numpy(), table.n.to_numpy()
    wrong = jax.jit(partial(faults.logdensity, y=y, n=n, fault=faults.Fault(hyper=0)))
    position = {"log_a": 1, "log_b": 2, "logit_theta": np.zeros(71)}
    report = audit(wrong, rats.pymc_model(table), position)
    assert report.verdicts == {"a": "missing", "b": "missing", "theta": "right"}


@pytest.mark.parametrize(
    ("for_tau", "for_theta", "wrong"),
    [(1, 1, {}), (0, 1, {"tau": "missing"}), (1, 0, {"theta": "missing"})],
)
def test_a_flat_position_with_a_non_centred_variable(for_tau, for_theta, wrong):
    def constrain(z):
        return {"tau": jnp.exp(z[0]), "theta": jnp.exp(z[0]) * z[1:]}

    def centred(x):
        return norm.logpdf(x["theta"], 0, x["tau"]).sum() - x["tau"]

    def mine(z):
        return centred(constrain(z)) + for_tau * z[0] + for_theta * 4 * z[0]

    report = audit(mine, centred, np.zeros(5), constrain)
    assert report.verdicts == {"tau": "right", "theta": "right"} | wrong


def test_a_map_that_joins_two_variables():
    def constrain(p):
        mean, size = jax.nn.sigmoid(p["u"]), jnp.exp(p["v"])
        return {"a": mean * size, "b": (1 - mean) * size}

    def mine(p):
        return -jnp.exp(p["v"])

    report = audit(mine, lambda x: -x["a"] - x["b"], {"u": 0, "v": 0}, constrain)
    assert report.verdicts == {"a, b": "missing"}


@pytest.mark.parametrize(
    ("density", "position", "transforms", "message"),
    [
        (jnp.sum, {"w": np.zeros(3)}, {"w": jax.nn.softmax}, "K - 1 numbers"),
        (jnp.sum, {"s": 0.0}, {"sigma": positive}, "stands for 'sigma'"),
        (jnp.sum, {"x": np.zeros(5000)}, {"x": positive}, "limit"),
        (lambda p: p["x"], {"x": np.zeros(2)}, None, "sum it"),
    ],
)
def test_misuse_is_explained(density, position, transforms, message):
    with pytest.raises(ValueError, match=message):
        audit(density, lambda x: 0.0, position, transforms)
