"""Fit a model."""

import numpy as np

from companion.grading.kinds.numbers.fitting import Posterior
from companion.grading.kinds.numbers.misreading import Draws, Fitter
from companion.models.formulas.reading import Reading


def fit(
    reading: Reading, rng: np.random.Generator, count: int, ess: float, nuts: bool
) -> tuple[Fitter, Draws]:
    """The fitter that served, and its draws. Raises `PoorFit`."""
    slow = Posterior(reading.model)
    return slow, slow.draws(rng, count, ess)
