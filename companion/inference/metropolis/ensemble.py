"""Differential-evolution Metropolis with an archive (DE-MCz): what its users share.

Many *walkers* run side by side, each a Markov chain. A step is the difference between
two past states (ter Braak and Vrugt's method), so it follows the posterior's ridges and
can jump between its modes. There are no gradients and no trajectories, and so no
divergences.
"""

from typing import Any

import numpy as np

WALKERS = 64  # in each chain
STEPS = 50  # of a tempered run, at each temperature
SUBSETS = 256  # how many sets of coordinates a tempered run chooses among


def subsets(rng: np.random.Generator, dim: int) -> np.ndarray:
    """Random sets of coordinates to move, of every size: shape (SUBSETS, dim).

    A row holds 0 or 2 / sqrt(size): a step in more coordinates must be shorter.
    """
    size = rng.integers(1, dim + 1, (SUBSETS, 1))
    return (rng.random((SUBSETS, dim)).argsort(axis=1) < size) * 2 / np.sqrt(size)


def step_scale(uniform: Any) -> Any:
    """The factor gamma on a difference, from a uniform draw on (0, 1).

    It is mostly 0.1 to 1 and now and then far less, so that no one scale need be tuned.
    """
    return 0.003 + uniform**2


def rescued(rng: np.random.Generator, logp: np.ndarray) -> np.ndarray:
    """Which walker each should go on from: itself, unless it lies far below the rest.

    One walker trapped in a worthless mode would spoil the means, yet be too few for
    R-hat to notice. This biases the walkers, so it is for warm-up alone.

    Args:
        rng: The source of randomness.
        logp: Of shape (walker, block), where each block has a posterior of its own.
    """
    low, middle, high = np.quantile(logp, [0.25, 0.5, 0.75], axis=0)
    lost, walkers = logp < middle - 10 - 2 * (high - low), np.arange(len(logp))[:, None]
    return np.where(lost, rng.permutation(walkers), walkers)
