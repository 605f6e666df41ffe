"""The likelihoods of the obvious models and their repairs, by their names in PyMC."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from companion.models.explain.families import BY_NAME

NODES = np.linspace(
    -3.6, 3.6, 19
)  # of a standard normal, for summing over a row's effect


class Law(NamedTuple):
    """A distribution. Its parameters are passed in the order of a model's slots.

    Attributes:
        logpdf: Of the outcome and the parameters, up to a constant.
        draw: Of a generator and the parameters, which all have one shape.
        scipy: The log density of `y` as a worked solution writes it, if one does.
    """

    logpdf: Callable[..., Any]
    draw: Callable[..., Any]
    scipy: str = ""


def _zero_inflated(law: Law) -> Law:
    """With probability psi the outcome follows `law`, and otherwise it is zero."""

    def logpdf(y: Any, psi: Any, *rest: Any) -> Any:
        usual = np.log(psi) + law.logpdf(y, *rest)
        return np.where(y == 0, np.log(1 - psi + np.exp(usual)), usual)

    def draw(rng: np.random.Generator, psi: Any, *rest: Any) -> Any:
        return law.draw(rng, *rest) * (rng.random(psi.shape) < psi)

    usual = law.scipy.replace("logpmf", "pmf")
    return Law(logpdf, draw, f"np.log({{psi}} * {usual} + (1 - {{psi}}) * (y == 0))")


def _row_effect(law: Law, shift: Callable[[Any, Any], Any]) -> Law:
    """Each row's last parameter is shifted on its link's scale, by Normal(0, s)."""
    weights = special.softmax(-(NODES**2) / 2)

    def logpdf(y: Any, s: Any, *rest: Any) -> Any:
        each = (law.logpdf(y, *rest[:-1], shift(rest[-1], s * z)) for z in NODES)
        return np.log(sum(w * np.exp(x) for w, x in zip(weights, each, strict=True)))

    def draw(rng: np.random.Generator, s: Any, *rest: Any) -> Any:
        return law.draw(rng, *rest[:-1], shift(rest[-1], rng.normal(0, s)))

    return Law(logpdf, draw)


def _beta_binomial(y: Any, n: Any, alpha: Any, beta: Any) -> Any:
    return special.betaln(y + alpha, n - y + beta) - special.betaln(alpha, beta)


def _two_normals(y: Any, mu: Any, sigma: Any, wild: Any, times: Any) -> Any:
    normal = BY_NAME["Normal"].logpdf
    return np.logaddexp(
        np.log1p(-wild) + normal(y, mu, sigma),
        np.log(wild) + normal(y, mu, times * sigma),
    )


def _known(family: str, draw: Callable[..., Any], scipy: str = "") -> Law:
    return Law(BY_NAME[family].logpdf, draw, scipy)


LAWS = {
    "Binomial": _known(
        "Binomial",
        lambda rng, n, p: rng.binomial(n.astype(int), p),
        "stats.binom.logpmf(y, {n}, {p})",
    ),
    "BetaBinomial": Law(
        _beta_binomial,
        lambda rng, n, alpha, beta: rng.binomial(n.astype(int), rng.beta(alpha, beta)),
        "stats.betabinom.logpmf(y, {n}, {alpha}, {beta})",
    ),
    "Poisson": _known(
        "Poisson", lambda rng, mu: rng.poisson(mu), "stats.poisson.logpmf(y, {mu})"
    ),
    "NegativeBinomial": _known(
        "NegativeBinomial",
        lambda rng, mu, alpha: rng.poisson(rng.gamma(alpha, mu / alpha)),
        "stats.nbinom.logpmf(y, {alpha}, 1 / (1 + {mu} / {alpha}))",
    ),
    "Exponential": _known(
        "Exponential",
        lambda rng, lam: rng.exponential(1 / lam),
        "stats.expon.logpdf(y, scale=1 / {lam})",
    ),
    "Gamma": _known(
        "Gamma",
        lambda rng, alpha, beta: rng.gamma(alpha, 1 / beta),
        "stats.gamma.logpdf(y, {alpha}, scale=1 / {beta})",
    ),
    "Weibull": _known("Weibull", lambda rng, alpha, beta: beta * rng.weibull(alpha)),
    "Normal": _known(
        "Normal",
        lambda rng, mu, sigma: rng.normal(mu, sigma),
        "stats.norm.logpdf(y, {mu}, {sigma})",
    ),
    "StudentT": _known(
        "StudentT",
        lambda rng, mu, sigma, nu: mu + sigma * rng.standard_t(nu),
        "stats.t.logpdf(y, {nu}, {mu}, {sigma})",
    ),
    "TwoNormals": Law(
        _two_normals,
        lambda rng, mu, sigma, wild, times: rng.normal(
            mu, sigma * np.where(rng.random(mu.shape) < wild, times, 1)
        ),
    ),
}
LAWS |= {f"ZeroInflated{k}": _zero_inflated(LAWS[k]) for k in ("Binomial", "Poisson")}
LAWS |= {
    "PoissonByRow": _row_effect(LAWS["Poisson"], lambda mu, by: mu * np.exp(by)),
    "BinomialByRow": _row_effect(
        LAWS["Binomial"], lambda p, by: p / (p + (1 - p) * np.exp(-by))
    ),
}
