"""Where each family of unknowns lives, PyMC's map onto that range, and its draws."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special, stats

from companion.models.formulas.expressions import Values, evaluate
from companion.models.formulas.lines import Line

type Bounds = tuple[np.ndarray | None, np.ndarray | None]


def _truncated(rng: Any, n: Any, mu: Any, sigma: Any, lower: Any, upper: Any) -> Any:
    ends = (lower - mu) / sigma, (upper - mu) / sigma
    return stats.truncnorm.ppf(rng.random(n), *ends, mu, sigma)


# From a generator, a size and the family's parameters, in the order of its line's slots.
REAL: dict[str, Callable[..., Any]] = {
    "Normal": lambda rng, n, mu, sigma: mu + sigma * rng.normal(size=n),
    "StudentT": lambda rng, n, mu, sigma, nu: mu + sigma * rng.standard_t(nu, n),
    "Cauchy": lambda rng, n, alpha, beta: alpha + beta * rng.standard_cauchy(n),
    "Laplace": lambda rng, n, mu, b: mu + b * rng.laplace(size=n),
    "Logistic": lambda rng, n, mu, s: mu + s * rng.logistic(size=n),
    "Flat": lambda rng, n: rng.normal(0, 10, n),  # somewhere to start from
}
POSITIVE: dict[str, Callable[..., Any]] = {
    "HalfNormal": lambda rng, n, sigma: sigma * abs(rng.normal(size=n)),
    "HalfStudentT": lambda rng, n, sigma, nu: sigma * abs(rng.standard_t(nu, n)),
    "HalfCauchy": lambda rng, n, beta: beta * abs(rng.standard_cauchy(n)),
    "Exponential": lambda rng, n, lam: rng.exponential(size=n) / lam,
    "Gamma": lambda rng, n, alpha, beta: rng.gamma(alpha, size=n) / beta,
    "InverseGamma": lambda rng, n, alpha, beta: beta / rng.gamma(alpha, size=n),
    "Weibull": lambda rng, n, alpha, beta: beta * rng.weibull(alpha, n),
    "LogNormal": lambda rng, n, mu, sigma: np.exp(mu + sigma * rng.normal(size=n)),
    "HalfFlat": lambda rng, n: rng.lognormal(0, 2, n),
}
BOUNDED: dict[str, Callable[..., Any]] = {
    "Beta": lambda rng, n, alpha, beta: rng.beta(alpha, beta, n),
    "Uniform": lambda rng, n, lower, upper: lower + (upper - lower) * rng.random(n),
    "TruncatedNormal": _truncated,
}
SAMPLERS = REAL | POSITIVE | BOUNDED
IMPROPER = ("Flat", "HalfFlat")


def ends(line: Line) -> tuple[str | None, str | None]:
    """The expressions for its lower and upper bound. None where it has none."""
    if line.family in POSITIVE or line.family == "Beta":
        return "0", "1" if line.family == "Beta" else None
    lower, upper = (line.slots.get(end, "inf") for end in ("lower", "upper"))
    return None if lower in (
        "inf",
        "-inf",
    ) else lower, None if upper == "inf" else upper


def bounds(line: Line, values: Values) -> Bounds:
    """Their values at each point."""
    lower, upper = (evaluate(text, values) if text else None for text in ends(line))
    return lower, upper


def constrain(z: np.ndarray, limits: Bounds) -> tuple[np.ndarray, np.ndarray | None]:
    """x within the bounds, and log |dx/dz| unless x is z."""
    match limits:
        case None, None:
            return z, None
        case lower, None:
            return lower + np.exp(z), z
        case None, upper:
            return upper - np.exp(z), z
        case lower, upper:
            width, log_slope = upper - lower, -abs(z) - 2 * np.log1p(np.exp(-abs(z)))
            return lower + width / (1 + np.exp(-z)), np.log(width) + log_slope


def unconstrain(x: np.ndarray, limits: Bounds) -> np.ndarray:
    """The z that `constrain` maps to x."""
    match limits:
        case None, None:
            return x
        case lower, None:
            return np.log(x - lower)
        case None, upper:
            return np.log(upper - x)
        case lower, upper:
            return special.logit((x - lower) / (upper - lower))
