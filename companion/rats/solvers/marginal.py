"""The rat model with every theta marginalised: y ~ BetaBinomial(n, a, b).

That leaves two unknowns, u = log(a/b) and v = log(a+b). The book's page "The solvers"
has the derivation. The formulas take their array library as `xp`, so that NumPy,
`jax.numpy` and `pytensor.tensor` all run the same lines.
"""

from types import ModuleType
from typing import NamedTuple

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander

from companion.inference.tensors import Tensor

type MeanPrior = tuple[float, float]  # a / (a + b) ~ Beta(alpha, beta)

FLAT = (1.0, 1.0)  # the book's: see `hyperprior.py` for when it will not do
MANY = 500  # distinct counts: any more are condensed
NODES = 20  # that stand for all the counts from k to 2 k


class Tally(NamedTuple):
    """Each distinct count, and how many groups have it: all that a and b depend on."""

    y: np.ndarray
    groups_with_y: np.ndarray
    rest: np.ndarray  # n - y
    groups_with_rest: np.ndarray
    n: np.ndarray
    groups_with_n: np.ndarray
    y_given_n: np.ndarray  # the total of y over the groups of each size
    mean_prior: MeanPrior


def tally(y: np.ndarray, n: np.ndarray, mean_prior: MeanPrior = FLAT) -> Tally:
    """The sufficient statistics: how many groups have each y, each n - y and each n.

    The marginal likelihood is a sum of terms in one of the three, so 10,000 small groups
    cost little more than 71. So do large ones, once `condense` has thinned out their
    counts. `mean_prior` is carried along for `logdensity`.
    """

    def totals(k: np.ndarray, *values: np.ndarray) -> list[np.ndarray]:
        distinct, idx = np.unique(k, return_inverse=True)
        sums = np.array([np.bincount(idx, x) for x in (np.ones(len(k)), *values)])
        found = distinct.astype(float), sums
        counts, weights = condense(*found) if len(distinct) > MANY else found
        return [counts, *weights]

    return Tally._make([*totals(y), *totals(n - y), *totals(n, y), mean_prior])


def condense(k: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A few counts, and weights for them, that give the same sums of a smooth f(k).

    From k to 2 k, a log rising factorial is a polynomial to within rounding: the error of
    Chebyshev interpolation falls by a factor of 5.8 with each node. So in each such range,
    find the weights at the nodes that give every polynomial the same sum as before.

    Args:
        k: The distinct counts: shape (count,).
        weights: One row for each sum to preserve: shape (sum, count).
    """
    octaves, nodes, parts = np.frexp(k)[1], chebpts1(NODES), []
    for octave in np.unique(octaves):
        some, theirs = k[octaves == octave], weights[:, octaves == octave]
        if len(some) > NODES:
            middle, half = (some.max() + some.min()) / 2, np.ptp(some) / 2
            moments = theirs @ chebvander((some - middle) / half, NODES - 1)
            theirs = np.linalg.solve(chebvander(nodes, NODES - 1).T, moments.T).T
            some = middle + half * nodes
        parts.append(np.vstack([some, theirs]))
    table = np.hstack(parts)
    return table[0], table[1:]


def log_rising(a: Tensor, k: Tensor, xp: ModuleType = np) -> Tensor:
    """log(a (a+1) ... (a+k-1)) = gammaln(a + k) - gammaln(a), accurate at any a.

    That difference has no correct digit left at a = 1e17, and the posterior's tail goes
    further. So subtract the two Stirling series on paper, six steps up from a, where
    four of their terms are right to 1e-10.
    """

    def series(x: Tensor) -> Tensor:
        r = (1 / x) ** 2
        return (1 / 12 - r * (1 / 360 - r * (1 / 1260 - r / 1680))) / x

    steps = 1 + k / a
    for i in range(1, 6):
        steps = steps * (1 + k / (a + i))
    c = a + 6
    leading = (c - 0.5) * xp.log1p(k / c) + k * (xp.log(c + k) - 1)
    return leading + series(c + k) - series(c) - xp.log(steps)


def log_marginal(a: Tensor, b: Tensor, counts: Tally, xp: ModuleType = np) -> Tensor:
    """The beta-binomial log likelihood of (a, b), less its binomial coefficients.

        sum over groups of log B(a + y, b + n - y) - log B(a, b)

    Each ratio of Beta functions is made of three rising factorials: see `log_rising`.
    a and b may be arrays, and the result has their shape.
    """

    def total(x: Tensor, k: np.ndarray, groups: np.ndarray) -> Tensor:
        return (log_rising(x[..., None], k, xp) * groups).sum(axis=-1)

    return (
        total(a, counts.y, counts.groups_with_y)
        + total(b, counts.rest, counts.groups_with_rest)
        - total(a + b, counts.n, counts.groups_with_n)
    )


def log_hyper(u: Tensor, v: Tensor, xp: ModuleType = np) -> tuple[Tensor, Tensor]:
    """(log a, log b) from u = log(a/b) and v = log(a+b)."""
    return v - xp.logaddexp(0.0, -u), v - xp.logaddexp(0.0, u)


def log_hyperprior(v: Tensor) -> Tensor:
    """log (a + b)^(-5/2), from v = log(a + b). It is a density over (a, b)."""
    return -2.5 * v


def logdensity(u: Tensor, v: Tensor, counts: Tally, xp: ModuleType = np) -> Tensor:
    """The marginal log posterior over (u, v), up to a constant.

        log p(a, b) + log a + log b + log p(y | a, b)

    log a + log b is the log-Jacobian. The prior is the book's, times the Beta density of
    a / (a + b) that `counts.mean_prior` names.
    """
    log_a, log_b = log_hyper(u, v, xp)
    alpha, beta = counts.mean_prior
    log_mu, log_rest = log_hyper(u, 0.0, xp)
    log_prior = log_hyperprior(v) + (alpha - 1) * log_mu + (beta - 1) * log_rest
    log_det = log_a + log_b
    return log_prior + log_det + log_marginal(xp.exp(log_a), xp.exp(log_b), counts, xp)


def conditional_u(
    v: Tensor, counts: Tally, xp: ModuleType = np
) -> tuple[Tensor, Tensor]:
    """A normal approximation to u given v: its mean and standard deviation.

    By the design effect of cluster sampling, a group of n says as much about the mean rate
    as n (a+b+1) / (a+b+n) independent rats. With the counts weighted so,

        mean = log(hits / misses),  sd = sqrt(1 / hits + 1 / misses),

    as for any log odds. With large groups, u narrows sharply as v grows: a funnel.
    """
    kappa = xp.exp(v)[..., None]
    weight = 1 / (1 + (counts.n - 1) / (kappa + 1))
    rest_given_n = counts.n * counts.groups_with_n - counts.y_given_n
    hits = counts.mean_prior[0] + (weight * counts.y_given_n).sum(axis=-1)
    misses = counts.mean_prior[1] + (weight * rest_given_n).sum(axis=-1)
    return xp.log(hits / misses), xp.sqrt(1 / hits + 1 / misses)


def grid_starts(counts: Tally) -> np.ndarray:
    """Points (u, v) from which quadrature looks for peaks: shape (point, 2).

    v covers every value at which a peak can lie, and u is its conditional mean there.
    """
    v = np.arange(-12, np.log(counts.n.max()) + 15, 0.5)
    return np.column_stack([conditional_u(v, counts)[0], v])
