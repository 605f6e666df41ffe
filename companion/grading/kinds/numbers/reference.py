"""Fit a model: by importance sampling where that serves, and by NUTS where it does not."""

from typing import NamedTuple

import numpy as np
import pymc as pm

from companion.grading.kinds.numbers.importance.fitter import Importance, Unsuited
from companion.grading.kinds.numbers.misreading import Draws, Fitter, PoorFit
from companion.models.formulas.reading import Reading


class Fit(NamedTuple):
    """Draws from a posterior. Each array has the draws on its first axis.

    Attributes:
        draws: Of each unknown and each `pm.Deterministic`.
        log_likelihood: Of each element of each observed variable, with its constants.
    """

    draws: Draws
    log_likelihood: Draws


def posterior_draws(
    model: pm.Model, rng: np.random.Generator, count: int = 2000, *, nuts: bool = True
) -> Fit:
    """Draws that have passed their diagnostics. Raises `PoorFit`, a `ValueError`, if not.

    >>> draws, log_likelihood = posterior_draws(model, rng)
    >>> loo(log_likelihood["y"][None])  # as one chain

    Args:
        model: Any PyMC model.
        rng: The source of all randomness.
        count: How many draws. Their effective size is at least half of that.
        nuts: Whether to go on to NUTS if importance sampling fails its diagnostics.
    """
    with np.errstate(all="ignore"):
        fitter, draws = fit(Reading(model, {}), rng, count, count, nuts)
        return Fit(draws, fitter.log_likelihood(draws))


def fit(
    reading: Reading, rng: np.random.Generator, count: int, ess: float, nuts: bool
) -> tuple[Fitter, Draws]:
    """The fitter that served, and its draws. Raises `PoorFit`.

    Their effective size is at least half of `ess`, which importance sampling aims at. A
    model that importance sampling does not suit goes to NUTS, whatever `nuts` is.
    """
    try:
        with np.errstate(all="ignore"):
            quick = Importance(reading)
            return quick, quick.draws(rng, count, ess / 2)
    except Unsuited:
        pass
    except PoorFit:
        if not nuts:
            raise
    from companion.grading.kinds.numbers.fitting import Posterior  # imports BlackJAX

    slow = Posterior(reading.model)
    return slow, slow.draws(rng, count, ess / 2)
