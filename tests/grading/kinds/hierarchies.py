"""Hierarchical models, and their posteriors by quadrature where that can be had."""

from typing import Any, NamedTuple

import numpy as np
import pymc as pm
from scipy import special, stats

from companion.grading.kinds.numbers.margins import Rows

GROUPS = 10
CELL = 0.1  # of the grid over log(spread). Each whole number is an edge of it.
LOG_SPREADS = np.arange(-16, 12, CELL) + CELL / 2


class Case(NamedTuple):
    """`numbers` are functions of the draws, and `exact` their values."""

    model: Any
    numbers: dict
    exact: dict


def value_and_error(number, draws, batches=50):
    """The error is by batches of successive draws."""
    rows = np.array_split(np.arange(len(next(iter(draws.values())))), batches)
    parts = [number(Rows(draws, at)) for at in rows]
    return number(draws), np.std(parts, ddof=1) / np.sqrt(batches)


def _case(model, centres, log_p, first, square):
    """On a grid of shape (centre, spread), with the first group's moments at each cell."""
    p = np.exp(log_p - log_p.max())
    p /= p.sum()
    below = p.sum(axis=0).cumsum()
    low, high = (np.searchsorted(below, q) for q in (0.02, 0.98))
    cuts = np.exp(LOG_SPREADS[[low, high]] + CELL / 2)
    rows = {
        "centre": (lambda d: d["centre"].mean(), (p * centres).sum()),
        "log spread": (lambda d: np.log(d["spread"]).mean(), (p * LOG_SPREADS).sum()),
        "low tail": (lambda d: np.mean(d["spread"] < cuts[0]), below[low]),
        "high tail": (lambda d: np.mean(d["spread"] < cuts[1]), below[high]),
        "first": (lambda d: d["theta"][:, 0].mean(), (p * first).sum()),
        "its variance": (
            lambda d: d["theta"][:, 0].var(),
            (p * square).sum() - (p * first).sum() ** 2,
        ),
    }
    return Case(model, *({k: row[i] for k, row in rows.items()} for i in (0, 1)))


def beta_binomial(rng, concentration, trials):
    n = rng.integers(trials // 2, trials + 1, GROUPS)
    y = rng.binomial(n, rng.beta(0.2 * concentration, 0.8 * concentration, GROUPS))
    with pm.Model() as model:
        m, kappa = pm.Beta("centre", 2, 3), pm.LogNormal("spread", 3, 1.5)
        theta = pm.Beta("theta", m * kappa, (1 - m) * kappa, shape=GROUPS)
        pm.Binomial("y", n, theta, observed=y)
    m, kappa = np.linspace(0.001, 0.999, 500)[:, None], np.exp(LOG_SPREADS)
    a, b = m * kappa, (1 - m) * kappa
    log_p = stats.beta.logpdf(m, 2, 3) + stats.norm.logpdf(LOG_SPREADS, 3, 1.5)
    for successes, failures in zip(y, n - y, strict=True):
        log_p += special.betaln(a + successes, b + failures) - special.betaln(a, b)
    first = (a + y[0]) / (kappa + n[0])
    return _case(model, m, log_p, first, first * (a + y[0] + 1) / (kappa + n[0] + 1))


def gamma_poisson(rng, shape, exposure):
    t = exposure * rng.uniform(0.3, 1.5, GROUPS)
    y = rng.poisson(t * rng.gamma(shape, 2 / shape, GROUPS))
    with pm.Model() as model:
        m, kappa = pm.Gamma("centre", 2, 1), pm.Exponential("spread", 0.1)
        theta = pm.Gamma("theta", kappa, kappa / m, shape=GROUPS)
        pm.Poisson("y", theta * t, observed=y)
    m, a = np.linspace(0.01, 16, 800)[:, None], np.exp(LOG_SPREADS)
    log_p = stats.gamma.logpdf(m, 2) - 0.1 * a + LOG_SPREADS
    for count, time in zip(y, t, strict=True):
        log_p += stats.nbinom.logpmf(count, a, a / (a + m * time))
    first = (a + y[0]) / (a / m + t[0])
    return _case(model, m, log_p, first, first * (a + y[0] + 1) / (a / m + t[0]))


# How to observe theta in PyMC, and the same distribution in SciPy.
OBSERVED = {
    "normal": (
        lambda x, y: pm.Normal("y", x, 0.5, observed=y),
        lambda x: stats.norm(x, 0.5),
    ),
    "t": (
        lambda x, y: pm.StudentT("y", nu=3, mu=x, sigma=0.4, observed=y),
        lambda x: stats.t(3, x, 0.4),
    ),
    "poisson": (
        lambda x, y: pm.Poisson("y", pm.math.exp(x), observed=y),
        lambda x: stats.poisson(np.exp(x)),
    ),
    "binomial": (
        lambda x, y: pm.Binomial("y", 8, pm.math.sigmoid(x), observed=y),
        lambda x: stats.binom(8, special.expit(x)),
    ),
}


def on_a_link(rng, outcome, tau, rows, centred=True, outlier=0):
    """A normal population. The first row is moved by `outlier`."""
    observe, law = OBSERVED[outcome]
    group = np.repeat(np.arange(GROUPS), rows)
    y = law(rng.normal(0.3, tau, GROUPS)[group]).rvs(random_state=rng)
    y[0] += outlier
    with pm.Model() as model:
        mu, tau = pm.Normal("centre", 0, 2), pm.HalfNormal("spread", 1)
        if centred:
            theta = pm.Normal("theta", mu, tau, shape=GROUPS)
        else:
            theta = pm.Deterministic("theta", mu + tau * pm.Normal("z", shape=GROUPS))
        observe(theta[group], y)

    fine = np.linspace(-15, 15, 30_001)
    each = getattr(law(fine[:, None]), "logpmf" if y.dtype.kind == "i" else "logpdf")(y)
    mu, z = np.linspace(-3, 3.5, 131)[:, None], np.linspace(-7, 7, 281)
    some = (LOG_SPREADS > -12) & (LOG_SPREADS < 2)
    taus, weights = np.exp(LOG_SPREADS[some]), stats.norm.pdf(z)
    thetas = mu[..., None] + taus[:, None] * z
    log_p, first, square = np.zeros((3, len(mu), len(LOG_SPREADS)))
    log_p[:, ~some] = -np.inf
    log_p[:, some] = stats.norm.logpdf(mu, 0, 2) - taus**2 / 2 + np.log(taus)
    for j in reversed(range(GROUPS)):
        likelihood = np.exp(each[:, group == j].sum(axis=1))
        mass = np.interp(thetas, fine, likelihood) * weights + 1e-300
        log_p[:, some] += np.log(mass.sum(axis=-1))
    for moment, power in [(first, 1), (square, 2)]:
        moment[:, some] = (mass * thetas**power).sum(axis=-1) / mass.sum(axis=-1)
    return _case(model, mu, log_p, first, square)
