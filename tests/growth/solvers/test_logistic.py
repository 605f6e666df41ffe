"""The reduced logistic models against the full density, and their fits."""

import jax
import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, logsumexp

from companion import growth
from companion.growth.solvers import logistic
from companion.growth.solvers.results import log_likelihood
from companion.growth.spec import Spec
from companion.inference import diagnostics

DATA = growth.load()
PRIORS = growth.scaled(DATA)


def test_the_unpooled_likelihood_is_the_integral_over_height():
    spec = Spec("logistic", "unpooled", PRIORS)
    fossils, rng = spec.arrays(DATA), np.random.default_rng(0)
    arranged = logistic.arrange(fossils, 4, spec)
    z, sigma = rng.normal(size=(3, 4, 1)), rng.uniform(0.2, 1, (4, 1))
    mean, var = map(np.stack, logistic.of_shape(arranged.prior))
    r, c, log_d = (mean + np.sqrt(var) * z)[..., 0]

    log_b, step = np.linspace(-10, 10, 2001, retstep=True)
    log_b = log_b[:, None] + np.zeros(4)
    draws = {
        "log_a": log_b + r,
        "log_b": log_b,
        "c": c,
        "log_d": log_d,
        "sigma": sigma[:, 0],
    }
    joint = log_likelihood(draws, fossils, spec) @ arranged.member.T
    for name in ("log_a", "log_b"):
        joint += stats.norm.logpdf(draws[name], *PRIORS.coefficients[name][:2])
    joint -= stats.norm.logpdf(r, mean[0, 0], np.sqrt(var[0, 0]))
    expected = logsumexp(joint, axis=0) + np.log(
        step * (2 * np.pi) ** (arranged.n[:, 0] / 2)
    )
    found = logistic.unpooled_log_likelihood(sigma, z, arranged)
    np.testing.assert_allclose(found[:, 0], expected, rtol=1e-9)


def test_the_pooled_likelihood_is_that_of_one_large_gaussian():
    spec = Spec("logistic", "pooled", PRIORS)
    fossils, rng = spec.arrays(DATA), np.random.default_rng(0)
    (x, y, idx), arranged = fossils, logistic.arrange(fossils, 4, spec)
    priors = [PRIORS.coefficients[name] for name in spec.names]
    eye, gaps = np.eye(16).reshape(4, 4, 16), []
    # From the 16 coefficients to the 12 shapes and each fossil's height.
    design = np.vstack([eye[0] - eye[1], eye[2], eye[3], eye[1][idx]])

    def shape_of(scales, z):
        arguments = scales[:, None], z.reshape(3, 4, 1), arranged
        return logistic.pooled_shape(*arguments, jax.numpy).ravel()

    both = jax.jit(
        lambda scales, z: (shape_of(scales, z), jax.jacfwd(shape_of, 1)(scales, z))
    )
    for _ in range(10):
        scales, z = rng.uniform(0.1, 1, 5), rng.normal(size=12) / 2
        shape, jacobian = map(np.asarray, both(scales, z))
        r, c, log_d = shape.reshape(3, 4)[:, idx]
        heights = (
            y + scales[4] ** 2 / 2 - np.log(np.exp(r) + expit((x - c) / np.exp(log_d)))
        )
        cov = np.kron(np.diag([p.sd**2 for p in priors]), np.ones((4, 4)))
        cov += np.diag(np.repeat(scales[:4] ** 2, 4))
        noise = np.diag(np.r_[np.zeros(12), np.full(20, scales[4] ** 2)])
        mean = design @ np.repeat([p.mean for p in priors], 4)
        expected = stats.multivariate_normal(
            mean, design @ cov @ design.T + noise
        ).logpdf(np.r_[shape, heights])
        found = logistic.pooled_log_likelihood(
            scales[:, None], z.reshape(3, 4, 1), arranged
        )
        gaps.append(
            found.item() - z @ z / 2 - expected - np.linalg.slogdet(jacobian)[1]
        )
    assert np.ptp(gaps) < 1e-7


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["numpy", "blackjax"])
def test_the_unpooled_fit_gives_each_regime_its_weight(fitted, assert_mean, engine):
    fit = fitted("logistic", "unpooled", engine=None if engine == "numpy" else engine)
    report, posterior = diagnostics.read(fit), fit["posterior"]
    assert min(report.ess_bulk, report.ess_tail) >= 1000
    assert_mean(posterior["sigma"], [0.37, 0.89, 0.75, 0.31], known_to=0.01)
    assert_mean(posterior["b"] < np.exp(4), [0.05, 0.51, 0.34, 0.003], known_to=0.01)


def test_the_pooled_fit_agrees_with_a_long_run_of_nuts(fitted, assert_mean):
    posterior = fitted("logistic", "pooled")["posterior"]
    assert_mean(posterior["sigma"], 0.150, known_to=0.001)
    known = {
        "log_a": (0.5, 0.05),
        "log_b": (7.6, 0.05),
        "c": (3.25, 0.01),
        "log_d": (-0.77, 0.01),
    }
    for name, (expected, precision) in known.items():
        assert_mean(posterior[f"mu_{name}"], expected, known_to=precision)
    assert posterior["sigma"].max() < 0.8  # no walker is left on a flat line


@pytest.mark.slow
def test_pymc_tempering_gives_each_regime_its_weight(assert_mean):
    """Unpooled taxa are independent, so two of them can stand for all."""
    taxa = ["Daspletosaurus", "Gorgosaurus"]
    data = DATA[DATA["taxon"].isin(taxa)]
    fit = growth.fit(data, curve="logistic", priors="published", engine="pymc")
    assert diagnostics.read(fit).method == "resampled"
    assert_mean(fit["posterior"]["b"] < np.exp(4), [0.51, 0.34], known_to=0.01)
    assert_mean(fit["posterior"]["sigma"], [0.89, 0.75], known_to=0.01)


def test_working_in_pieces_changes_no_value(monkeypatch):
    spec, rng = Spec("logistic", "pooled", PRIORS), np.random.default_rng(0)
    arranged = logistic.arrange(spec.arrays(DATA), 4, spec)
    arguments = rng.uniform(0.1, 1, (5, 9)), rng.normal(size=(3, 4, 9)), arranged
    whole = logistic.pooled_log_likelihood(*arguments)
    monkeypatch.setattr(logistic, "CACHE_SIZE", 40)
    np.testing.assert_allclose(logistic.pooled_log_likelihood(*arguments), whole)
