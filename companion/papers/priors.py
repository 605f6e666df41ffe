"""Hyperpriors whose family and constants are drawn, about a value that is plausible."""

from collections.abc import Sequence

import numpy as np

from companion.models.formulas.lines import VALUE, Line


def pick[T](rng: np.random.Generator, options: Sequence[T]) -> T:
    return options[int(rng.integers(len(options)))]


def about(number: float, figures: int = 2) -> str:
    """A constant as someone would type it."""
    return np.format_float_positional(float(f"{number:.{figures}g}") + 0, trim="-")


def unknown(name: str, family: str, **slots: object) -> Line:
    """The line `name ~ family(slots)`."""
    written = {slot: str(value) for slot, value in slots.items()}
    return Line(name, "unknown", family, {VALUE: name, **written})


def real(rng: np.random.Generator, name: str, centre: float, scale: float) -> Line:
    """For an unknown that may have either sign."""
    sigma = about(scale * rng.uniform(0.8, 1.5))
    digits = 1 if scale < 5 else 0
    mu = about(round(centre + bool(centre) * scale * rng.uniform(-0.4, 0.4), digits), 4)
    if rng.random() < 2 / 3:
        return unknown(name, "Normal", mu=mu, sigma=sigma)
    return unknown(name, "StudentT", nu=rng.integers(3, 8), mu=mu, sigma=sigma)


def positive(rng: np.random.Generator, name: str, value: float) -> Line:
    """For a scale, a rate or a size."""
    mean, shape = value * rng.uniform(1, 1.6), rng.integers(2, 4)
    log_median, log_sd = round(np.log(mean), 1), round(rng.uniform(0.6, 0.95), 1)
    options = [
        unknown(name, "HalfNormal", sigma=about(1.4 * mean)),
        unknown(name, "Exponential", lam=about(1 / mean)),
        unknown(name, "Gamma", alpha=shape, beta=about(shape / mean)),
        unknown(name, "LogNormal", mu=about(log_median), sigma=about(log_sd)),
    ]
    return pick(rng, options)


def share(rng: np.random.Generator, name: str, value: float) -> Line:
    """For a probability."""
    worth = rng.uniform(1.5, 5)  # in trials
    alpha, beta = (about(1 + worth * p) for p in (value, 1 - value))
    return unknown(name, "Beta", alpha=alpha, beta=beta)
