"""A mixture of t distributions, fitted to weighted points of shape (axis, point)."""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import softmax

NU = 5  # degrees of freedom
GUARD = 0.06  # the share of one broad component, which looks where the others do not
BROAD = 2.5  # its scale, in sds of the points


class Mixture(NamedTuple):
    """For each component its share, its centre, and its scale's Cholesky factor."""

    shares: np.ndarray
    centres: np.ndarray
    roots: np.ndarray

    @classmethod
    def of(cls, points: np.ndarray, weights: np.ndarray, components: int = 1) -> Self:
        """By a few steps of expectation-maximisation. The weights add up to 1."""
        centre, scatter = _moments(points, weights)
        root = np.linalg.cholesky(scatter)
        mixture = cls(np.ones(1), centre[None], root[None])
        if components > 1 and len(points):
            # To begin with, cut the points into slices across their most skewed axis.
            standard = (points - centre[:, None]) / np.sqrt(np.diag(scatter))[:, None]
            order = np.argsort(standard[abs((standard**3 * weights).sum(1)).argmax()])
            below = weights[order].cumsum()[order.argsort()]
            slices = np.minimum((components * below).astype(int), components - 1)
            belongs = slices == np.arange(components)[:, None]
            for _ in range(5):
                mixture = cls._step(points, weights * belongs, scatter)
                belongs = softmax(mixture._log_parts(points), axis=0)
        return cls(
            np.append((1 - GUARD) * mixture.shares, GUARD),
            np.vstack([mixture.centres, centre]),
            np.concatenate([0.9 * mixture.roots, BROAD * root[None]]),
        )

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        which = rng.choice(len(self.shares), count, p=self.shares / self.shares.sum())
        t = rng.normal(size=(self.centres.shape[1], count))
        t /= np.sqrt(rng.chisquare(NU, count) / NU)
        return self.centres[which].T + np.einsum("nij,jn->in", self.roots[which], t)

    def log_q(self, points: np.ndarray) -> np.ndarray:
        """Its log density, less a constant that depends only on the number of axes."""
        parts = self._log_parts(points)
        return (top := parts.max(axis=0)) + np.log(np.exp(parts - top).sum(axis=0))

    def _log_parts(self, points: np.ndarray) -> np.ndarray:
        gaps = points - self.centres[:, :, None]
        standard = np.einsum("cij,cjn->cin", np.linalg.inv(self.roots), gaps)
        falls = (NU + len(points)) / 2 * np.log1p((standard**2).sum(axis=1) / NU)
        volumes = np.log(np.diagonal(self.roots, axis1=1, axis2=2)).sum(axis=1)
        return (np.log(self.shares) - volumes)[:, None] - falls

    @classmethod
    def _step(cls, points: np.ndarray, weights: np.ndarray, whole: np.ndarray) -> Self:
        """A little of the whole scatter keeps any component from collapsing."""
        shares = weights.sum(axis=1) + 1e-9
        found = [_moments(points, w) for w in weights / shares[:, None]]
        centres, scatters = map(np.array, zip(*found, strict=True))
        return cls(shares, centres, np.linalg.cholesky(0.97 * scatters + 0.03 * whole))


def _moments(points: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    centre = (points * weights).sum(axis=1)
    gaps = points - centre[:, None]
    return centre, np.einsum("in,jn->ij", gaps * weights, gaps)
