"""Adaptive importance sampling of the shared unknowns, with the groups nested within.

Each round moves the proposal q towards the posterior p. While the weights p / q are too
uneven to fit it to, they are raised to a power below 1. The draws of those rounds are
thrown away.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from companion.grading.kinds.numbers.importance import groups
from companion.grading.kinds.numbers.importance.density import Density, Positions
from companion.grading.kinds.numbers.importance.groups import Laplace
from companion.grading.kinds.numbers.importance.proposal import Mixture
from companion.grading.kinds.numbers.misreading import PoorFit

ROUND = 250  # points
EVEN = 0.2  # the effective share of a round's points that its weights must keep
MAX_ROUNDS = 25
MAX_SHARED = 20  # unknowns, beyond which importance sampling is hopeless
LEAST_YIELD = 0.15  # effective draws for each point, below which it gives up
BATCH = 1500  # points


class Weighted(NamedTuple):
    """Independent points, with their log weights.

    Attributes:
        settled: Whether the groups' fit had settled at each.
    """

    h: np.ndarray
    z: np.ndarray
    log_w: np.ndarray
    settled: np.ndarray


def normalised(log_w: np.ndarray) -> np.ndarray:
    """Weights that add up to 1."""
    if not np.isfinite(top := log_w.max()):
        raise PoorFit("no point with a density above 0")
    return (w := np.exp(log_w - top)) / w.sum()


def effective(log_w: np.ndarray) -> float:
    """The effective sample size, (sum w)^2 / sum w^2."""
    return float(1 / (normalised(log_w) ** 2).sum())


def resampled(log_w: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Indices by systematic resampling. They are in order, so that copies stay together."""
    sums = normalised(log_w).cumsum()
    return np.searchsorted(sums / sums[-1], (np.arange(count) + rng.random()) / count)


class Sampler:
    """Raises `PoorFit` if its proposal does not find the posterior.

    Args:
        density: What to draw from.
        start: Draws of a distribution that is like it, or broader.
        rng: The source of all its randomness.
    """

    def __init__(
        self, density: Density, start: Positions, rng: np.random.Generator
    ) -> None:
        self._density, self._rng, self._effort = density, rng, 0
        h, z = density.split(start)
        sound = np.isfinite(h).all(axis=0) & np.isfinite(z).all(axis=(0, 1))
        if sound.sum() < 2 * MAX_SHARED:
            raise PoorFit("no point to start from")
        h, z = h[:, sound], z[..., sound]
        h = np.clip(h, *np.quantile(h, [0.02, 0.98], axis=1, keepdims=True))
        self._adapt(h, np.zeros(h.shape[-1]))
        low, middle, high = np.quantile(z, [0.3, 0.5, 0.7], axis=-1, keepdims=True)
        axes = np.eye(len(z))[..., None, None] * (high - low) / 2
        self._remember(h[:, :1], Laplace(middle, axes))

    def sample(self, ess: float, rounds: int = MAX_ROUNDS) -> Weighted:
        """Points with this effective size, or as many as it is worth trying for that."""
        for _ in range(rounds):
            log_w = (pilot := self._batch(ROUND, steps=6)).log_w
            power, least = 1.0, EVEN * np.isfinite(log_w).sum()
            while effective(power * log_w) < least:
                power *= 0.7
            self._adapt(pilot.h, power * log_w)
            if power > 0.6:
                break
        else:
            raise PoorFit("a proposal that never came near the posterior")

        if ess > BATCH and len(
            pilot.h
        ):  # so that a better proposal will repay its cost
            pilot = self._batch(2 * ROUND, steps=6)
            self._adapt(pilot.h, pilot.log_w)
        found, count = self._batch(min(BATCH, int(ess))), 1
        while (size := effective(found.log_w)) < ess:
            if len(found.log_w) > ess / LEAST_YIELD:
                break
            if count & (count - 1) == 0:  # after 1, 2, 4, ... batches
                self._adapt(found.h, found.log_w)
            self._effort = max(self._effort, int(size < len(found.log_w) / 5))
            wanted = int((ess / size - 1) * len(found.log_w)) + 100
            both = zip(found, self._batch(min(BATCH, wanted)), strict=True)
            found, count = Weighted(*(np.concatenate(x, -1) for x in both)), count + 1
        return found

    def _batch(self, count: int, steps: int = 12) -> Weighted:
        density, h = self._density, self._proposal.draw(self._rng, count)
        z, settled = np.empty((0, 0, count)), np.ones(count, bool)
        log_w = -self._proposal.log_q(h)
        if density.groups:
            fit, settled = self._fitted(h, steps)
            z, log_integral = groups.drawn(density, h, fit, self._rng, self._effort)
            log_w += log_integral
            known = settled if settled.mean() > 0.1 else np.isfinite(log_w)
            if known.any():
                self._remember(h[:, known], fit.at(np.flatnonzero(known)))
        log_w += density.of_shared(h, z)
        return Weighted(h, z, np.where(np.isfinite(log_w), log_w, -np.inf), settled)

    def _fitted(self, h: np.ndarray, steps: int) -> tuple[Laplace, np.ndarray]:
        if len(h):
            start = self._fits.at(self._tree.query(self._placed(h), eps=1)[1])
            return groups.fitted(self._density, h, start, steps)
        same = np.zeros(h.shape[-1], int)  # nothing is shared, so one fit serves all
        start = self._fits.at(same[:1])
        fit, settled = groups.fitted(self._density, h[:, :1], start, 3 * steps)
        return fit.at(same), settled[same]

    def _adapt(self, h: np.ndarray, log_w: np.ndarray) -> None:
        """The proposal has as many components as there are points to fit."""
        size, each = effective(log_w), 40 * max(len(h), 1)
        while size < 5 * len(h) and size < np.isfinite(log_w).sum() / 2:
            size = effective(log_w := 0.7 * log_w)
        try:
            components = int(np.clip(size // each, 1, 3))
            self._proposal = Mixture.of(h, normalised(log_w), components)
        except np.linalg.LinAlgError:
            raise PoorFit("too few points with a density above 0") from None

    def _remember(self, h: np.ndarray, fits: Laplace) -> None:
        """Newton's method will start from the fit at the nearest of these."""
        self._unit = np.linalg.norm(self._proposal.roots[-1], axis=1, keepdims=True)
        self._tree, self._fits = KDTree(self._placed(h)), fits

    def _placed(self, h: np.ndarray) -> np.ndarray:
        return (h / self._unit).T if len(h) else np.zeros((h.shape[-1], 1))
