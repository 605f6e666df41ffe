"""Each group's effects, given the shared unknowns h.

Given h the groups are independent. So each is fitted afresh at every h, by Newton's
method, and its proposal narrows with tau all the way down a funnel. Several candidates
are then drawn for each group, and one is kept in proportion to its weight. The mean of
their weights is an unbiased estimate of the group's marginal likelihood, however poor
the fit: this is nested importance sampling.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from companion.grading.kinds.numbers.importance.density import Density

LEAST_CURVATURE = 0.04  # so a step widens the fit at most fivefold
NEAR = 1.5  # sds from the mode, within which one more step is enough
WIDTH = 0.5  # of Tukey's lambda distribution, to match a standard normal's middle
# By the number of effects: the size and generator of a lattice, and of a finer one.
LATTICES = {1: [(4, 1), (12, 1)], 2: [(8, 3), (21, 8)], 3: [(19, 7), (43, 12)]}


class Laplace(NamedTuple):
    """Normal approximations: z = mode + sum_i e_i axes[i], for standard normal e.

    Attributes:
        mode: In shape (effect, group, point).
        axes: In shape (axis, effect, group, point). Axis i is 0 in effects after the ith.
    """

    mode: np.ndarray
    axes: np.ndarray

    def at(self, points: np.ndarray) -> "Laplace":
        return Laplace(self.mode.take(points, -1), self.axes.take(points, -1))


def fitted(
    density: Density, h: np.ndarray, start: Laplace, steps: int
) -> tuple[Laplace, np.ndarray]:
    """The fit at each h, and whether it settled there within so many steps."""
    found, active = (
        Laplace(start.mode.copy(), start.axes.copy()),
        np.arange(h.shape[-1]),
    )
    now, before, best = start, start, np.full(start.mode.shape[1:], -np.inf)
    for _ in range(steps):
        height, new, settled = _step(density, h[:, active], now)
        # Where the last step went well downhill, go a quarter as far.
        worse = (height < best - 0.5) | (np.isinf(height) & np.isfinite(best))
        if worse.any():
            back = before.mode + (now.mode - before.mode) / 4
            new = _either(worse, Laplace(back, now.axes), new)
            now, height = _either(worse, before, now), np.where(worse, best, height)
        found.mode[..., active], found.axes[..., active] = new
        left = np.flatnonzero((worse | ~settled).any(axis=0))
        active, before, now = active[left], now.at(left), new.at(left)
        best = height[:, left]
        if not active.size:
            break
    return found, ~np.isin(np.arange(h.shape[-1]), active)


def drawn(
    density: Density, h: np.ndarray, fit: Laplace, rng: np.random.Generator, effort: int
) -> tuple[np.ndarray, np.ndarray]:
    """Effects for each h, and the log of an unbiased estimate of their integral.

    The candidates are a randomly shifted lattice, put through the quantile function
    (1 - u)^(-1/4) - u^(-1/4), whose tails are as heavy as a t's with 4 degrees of freedom.
    """
    effects = len(fit.mode)
    count, generator = LATTICES[effects][effort]
    lattice = (
        np.outer(generator ** np.arange(effects), np.arange(count)) % count / count
    )
    u = lattice[:, None, :, None] + rng.random(fit.mode.shape)[:, :, None]
    u -= u >= 1
    low, high = 1 / np.sqrt(np.sqrt(u)), 1 / np.sqrt(np.sqrt(1 - u))
    slopes = WIDTH * (low / u + high / (1 - u))
    z = fit.mode[:, :, None].copy()
    for e, axis in zip(4 * WIDTH * (high - low), fit.axes, strict=True):
        z = z + e * axis[:, :, None]

    log_p = _heights(density, h, z)
    top = np.nan_to_num(log_p[:-1].max(axis=1), neginf=0)
    weights = np.exp(log_p[:-1] - top[:, None]) * slopes.prod(axis=0)
    sums = weights.cumsum(axis=1)
    kept = (sums < rng.random(top.shape)[:, None] * sums[:, -1:]).sum(axis=1)
    volume = np.prod([fit.axes[i, i] for i in range(effects)], axis=0)
    integrals = top + np.log(sums[:, -1] / count * volume)
    z = np.take_along_axis(z, kept[None, :, None], axis=2)[:, :, 0]
    return z, integrals.sum(axis=0) + log_p[-1, 0]


def _step(
    density: Density, h: np.ndarray, now: Laplace
) -> tuple[np.ndarray, Laplace, np.ndarray]:
    """The height at the mode, the next fit, and whether that is near this one.

    Derivatives are differences over one sd, so they suit a density of any scale.
    """
    count = len(now.mode)
    pairs = [*combinations(range(count), 2)]
    corners = (now.axes[i] + now.axes[j] for i, j in pairs)
    moves = np.stack([0 * now.mode, *now.axes, *-now.axes, *corners], axis=2)
    log_p = _heights(density, h, now.mode[:, :, None] + moves)[:-1].swapaxes(0, 1)
    height, rise = log_p[0], log_p[1:] - log_p[0]
    up, down = rise[:count], rise[count : 2 * count]
    slope, curvature = (up - down) / 2, {(i, i): -up[i] - down[i] for i in range(count)}
    for (i, j), corner in zip(pairs, rise[2 * count :], strict=True):
        curvature[i, j] = up[i] + up[j] - corner

    # Gram and Schmidt's process makes the curvature the identity in the new axes.
    axes, mode, settled = now.axes.copy(), now.mode.copy(), np.isfinite(height)
    for i in range(count):
        pivot = np.sqrt(np.maximum(abs(curvature[i, i]), LEAST_CURVATURE))
        axes[i] /= pivot
        slope[i] /= pivot
        mode += slope[i] * axes[i]
        settled &= (abs(slope[i]) < NEAR) & (pivot > 0.5) & (pivot < 2)
        for j in range(i + 1, count):
            curvature[i, j] /= pivot
            axes[j] -= curvature[i, j] * axes[i]
            slope[j] -= curvature[i, j] * slope[i]
            for m in range(i + 1, j + 1):
                curvature[m, j] -= curvature[i, m] * curvature[i, j]
    # Differences that overflow, or nearly, were taken over too wide a span.
    if (wild := ~(abs(rise).max(axis=0) < 1e12)).any():
        narrower = Laplace(now.mode, now.axes / 30)
        return height, _either(wild, narrower, Laplace(mode, axes)), settled & ~wild
    return height, Laplace(mode, axes), settled


def _heights(density: Density, h: np.ndarray, z: np.ndarray) -> np.ndarray:
    """`by_group` at several z for each h. Those are along the last axis but one."""
    *shape, count, points = z.shape
    log_p = density.by_group(np.tile(h, count), z.reshape(*shape, -1))
    return log_p.reshape(-1, count, points)


def _either(where: np.ndarray, one: Laplace, other: Laplace) -> Laplace:
    return Laplace(*(np.where(where, a, b) for a, b in zip(one, other, strict=True)))
