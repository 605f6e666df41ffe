"""The logistic models with each curve's height marginalised (a collapsed model).

    log f = log_b + log(exp(r) + sigmoid((x - c) / d)),  where r = log_a - log_b.

Given its shape (r, c, log_d), a curve can only move up and down. That is linear and
Gaussian, so its height log_b integrates out, and so do the population means. The book's
page "The solvers" has the derivation. What is left is

    scales:  (tau_log_a, tau_log_b, tau_c, tau_log_d, sigma) if pooled, and one sigma a
             taxon if not, each with its half-normal prior;
    z:       the standardised shapes, of shape (3, taxon), each with a Normal(0, 1).

As in `linear.py`, a last axis runs over points, and `xp` is any array library.
"""

from typing import Any, NamedTuple

import numpy as np

from companion.growth.curves import log_rise
from companion.growth.data import Fossils
from companion.growth.spec import Draws, Spec
from companion.inference.tensors import Tensor

CACHE_SIZE = 100_000  # fossils times points: larger arrays are worked on in pieces


class Normals(NamedTuple):
    """The means and variances of (log_a, log_b, c, log_d), along the first axis."""

    mean: Tensor
    var: Tensor


def of_shape(normals: Normals) -> tuple[tuple[Tensor, ...], tuple[Tensor, ...]]:
    """The means and variances of (r, c, log_d)."""
    mean, var = normals.mean, normals.var
    return (mean[0] - mean[1], mean[2], mean[3]), (var[0] + var[1], var[2], var[3])


def of_height(normals: Normals, r: Tensor) -> tuple[Tensor, Tensor]:
    """The mean and variance of log_b, given r = log_a - log_b."""
    mean, var = normals.mean, normals.var
    share = var[1] / (var[0] + var[1])
    return mean[1] - share * (r - mean[0] + mean[1]), share * var[0]


class Design(NamedTuple):
    """The fossils, arranged for sums by taxon, and the priors."""

    x: np.ndarray  # log_age: (fossil, 1)
    y: np.ndarray  # log_mass: (fossil, 1)
    idx: np.ndarray  # (fossil,)
    member: np.ndarray  # 1 where a fossil belongs to a taxon: (taxon, fossil)
    n: np.ndarray  # (taxon, 1)
    young: np.ndarray  # each taxon's least x, well below its adults': (taxon, 1)
    adult: np.ndarray  # the mean x and y of each taxon's older half: (2, taxon, 1)
    prior: Normals  # of the coefficients or, if pooled, of their means: (4, 1, 1)
    scale_sds: np.ndarray  # (scale, 1)

    @property
    def num_taxa(self) -> int:
        """How many taxa there are, with or without fossils."""
        return len(self.young)


def arrange(fossils: Fossils, num_taxa: int, spec: Spec) -> Design:
    """The arrays that the likelihoods read, worked out once for a table.

    The landmarks `young` and `adult` steer the coordinates and the proposals. They change
    how fast a sampler mixes, and never its target.

    Args:
        fossils: The table, relative to the reference animal.
        num_taxa: How many taxa there are. One may have no fossils, as in leave-one-out.
        spec: The pooling and the priors.
    """
    x, y, idx = fossils
    member = np.arange(num_taxa)[:, None] == idx
    young, adult = np.full((num_taxa, 1), -1.0), np.zeros((2, num_taxa, 1))
    for j in np.unique(idx):
        older = member[j] & (x >= np.median(x[member[j]]))
        adult[:, j, 0] = x[older].mean(), y[older].mean()
        young[j] = min(x[member[j]].min(), x[older].mean() - 0.5)
    priors = np.array([spec.priors.coefficients[name] for name in spec.names])
    return Design(
        x[:, None],
        y[:, None],
        idx,
        member.astype(float),
        member.sum(axis=1, keepdims=True).astype(float),
        young,
        adult,
        Normals(priors[:, 0, None, None], priors[:, 1, None, None] ** 2),
        spec.scale_sds(num_taxa)[:, None],
    )


def marginalise_height(
    fit: tuple[Tensor, Tensor],
    n: Tensor,
    height: tuple[Tensor, Tensor],
    var: Tensor,
    xp: Any,
) -> tuple[Tensor, Tensor, Tensor]:
    """Each taxon's marginal likelihood, with log_b ~ Normal(m, s) integrated out.

    This is the random-intercept model. With `best` the least-squares log_b, which leaves
    the residual sum of squares rss, and gap = best + sigma^2 / 2 - m:

        -2 log L = (n - 1) log sigma^2 + log(sigma^2 + n s^2)
                   + rss / sigma^2 + gap^2 n / (sigma^2 + n s^2) + constant

    Args:
        fit: (best, rss), from `least_squares`.
        n: How many fossils the taxon has.
        height: (m, s^2).
        var: sigma^2.
        xp: The array library.

    Returns log L, the gap, and its precision n / (sigma^2 + n s^2).
    """
    best, rss = fit
    gap, spread = best + var / 2 - height[0], var + n * height[1]
    log_det = (n - 1) * xp.log(var) + xp.log(spread)
    precision = n / spread
    return -(log_det + rss / var + precision * gap**2) / 2, gap, precision


def sigmoid(t: Tensor, xp: Any) -> Tensor:
    """1 / (1 + exp(-t)), in any array library. It is far cheaper than `log_rise`."""
    return 1 / (1 + xp.exp(-t))


def log_shape(x: Tensor, ratio: Tensor, c: Tensor, rate: Tensor, xp: Any) -> Tensor:
    """log f - log_b at the log age x, where ratio = exp(r) and rate = 1 / d."""
    return xp.log(ratio + sigmoid((x - c) * rate, xp))


def least_squares(shape: Tensor, design: Design, xp: Any = np) -> tuple[Tensor, Tensor]:
    """Each taxon's best log_b, and the sum of squared residuals that it leaves.

    `shape` is (r, c, log_d), of shape (3, taxon, point).
    """
    x, y, idx, member, n, *_ = design
    if xp is np and len(x) * shape.shape[-1] > CACHE_SIZE and shape.shape[-1] > 1:
        halves = np.array_split(shape, 2, axis=-1)
        return tuple(np.dstack([least_squares(half, design) for half in halves]))
    ratio, c, rate = xp.exp(shape[0]), shape[1], xp.exp(-shape[2])
    residual = y - log_shape(x, ratio[idx], c[idx], rate[idx], xp)
    best = member @ residual / xp.maximum(n, 1)
    return best, member @ (residual - best[idx]) ** 2


def unpooled_log_likelihood(
    scales: Tensor, z: Tensor, design: Design, xp: Any = np
) -> Tensor:
    """log p(log_mass | sigma, shape), up to a constant: shape (taxon, point).

    Args:
        scales: Each taxon's sigma, of shape (taxon, point).
        z: Of shape (3, taxon, point): see `unpooled_shape`.
        design: From `arrange`.
        xp: The array library.
    """
    shape = unpooled_shape(z, design, xp)
    fit, height = least_squares(shape, design, xp), of_height(design.prior, shape[0])
    return marginalise_height(fit, design.n, height, scales**2, xp)[0]


def unpooled_shape(z: Tensor, design: Design, xp: Any = np) -> Tensor:
    """The non-centred parameterisation: shape = prior mean + prior sd * z."""
    mean, var = map(xp.stack, of_shape(design.prior))
    return mean + var**0.5 * z


def pooled_log_likelihood(
    scales: Tensor, z: Tensor, design: Design, xp: Any = np
) -> Tensor:
    """What turns the priors of scales and z into the log posterior: shape (point,).

        log p(log_mass | shape, scales)
        + log p(shape | scales) + log |d shape / d z| - log Normal(z | 0, 1)

    With mu integrated out, the taxa's heights share one random effect. That adds a
    rank-one term to their covariance, whose effect on the quadratic form is `explained`
    (the Sherman-Morrison formula) and on the determinant `det_ratio` (the matrix
    determinant lemma).

    Args:
        scales: The four taus and sigma, of shape (5, point).
        z: Of shape (3, taxon, point): see `pooled_shape`.
        design: From `arrange`.
        xp: The array library.
    """
    shape = pooled_shape(scales, z, design, xp)
    within, averages = _levels(scales, design)
    num_taxa, average = design.num_taxa, shape.mean(axis=1, keepdims=True)
    mean, var = map(xp.stack, of_shape(averages))
    tau2 = xp.stack(of_shape(within)[1])
    squares = ((shape - average) ** 2).sum(axis=1, keepdims=True)
    misfit = (average - mean) ** 2 / var + xp.log(var) + squares / tau2
    log_det = (num_taxa - 1) * xp.log(spread_of(scales, xp) ** 2 / tau2)
    # The shapes' own prior, carried over to z, takes the place of z's Normal(0, 1).
    log_prior_ratio = (log_det - misfit + (z**2).sum(axis=1, keepdims=True)).sum(
        axis=(0, 1)
    ) / 2

    height, shared_var = _heights(within, averages, shape[0])
    fit = least_squares(shape, design, xp)
    each, gap, precision = marginalise_height(fit, design.n, height, scales[4] ** 2, xp)
    det_ratio = 1 + shared_var[0] * precision.sum(axis=0)
    explained = shared_var[0] * (precision * gap).sum(axis=0) ** 2 / det_ratio
    return log_prior_ratio + each.sum(axis=0) + (explained - xp.log(det_ratio)) / 2


def pooled_shape(scales: Tensor, z: Tensor, design: Design, xp: Any = np) -> Tensor:
    """(r, c, log_d), from a partly non-centred parameterisation of (floor, c, log_d).

        prior mean + sqrt(taxa * prior var) mean(z) + spread (z - mean(z))

    floor is nearly log_a: see `adult_height`. The taxa's average comes from the average
    of z, and only their differences grow with tau. So the two can move without dragging
    each other along. The log-Jacobian is (taxa - 1) log spread, and a constant.
    """
    mean, var = (part[np.array([0, 2, 3])] for part in design.prior)
    average = z.mean(axis=1, keepdims=True)
    centre = mean + (design.num_taxa * var) ** 0.5 * average
    position = centre + spread_of(scales, xp) * (z - average)
    floor, c, log_d = position[0], position[1], position[2]
    x, y = design.adult
    return xp.stack([floor - adult_height(x, y, c, log_d, xp), c, log_d])


def adult_height(x: Tensor, y: Tensor, c: Tensor, log_d: Tensor, xp: Any) -> Tensor:
    """The log_b that would fit a taxon's adults, at (x, y), if its curve had no floor.

        floor = r + adult_height

    When tau_log_a is small, r must follow every move of c and d, but floor can stay
    where it is. This map is a shear, so it owes no Jacobian.
    """
    return y - log_rise(x, c, log_d, xp)


def floor_spread(tau_log_a: Tensor, sigma: Tensor) -> Tensor:
    """How far the taxa's floors lie apart. Noise blurs them a little."""
    return (tau_log_a**2 + sigma**2 / 4) ** 0.5


def normal_update(
    prior: tuple[Tensor, Tensor], n: Tensor, average: Tensor, noise_var: Tensor
) -> tuple[Tensor, Tensor]:
    """The conjugate posterior of a normal's mean, given the average of n draws of it.

    The prior and the result are each (mean, variance).
    """
    mean, var = prior
    share = var / (noise_var + n * var)
    return mean + n * share * (average - mean), share * noise_var


def _draw_pooled(
    rng: np.random.Generator, scales: np.ndarray, shape: np.ndarray, design: Design
) -> tuple[np.ndarray, np.ndarray]:
    """Draw the heights, and then the population means, from their normal conditionals.

    Returns the coefficients, of shape (4, taxon, point), and mu, of shape (4, 1, point).
    """
    within, averages = _levels(scales, design)
    height, shared_var = _heights(within, averages, shape[0])
    coefficients = _draw_heights(rng, shape, height, shared_var, scales[4], design)
    average = coefficients.mean(axis=1, keepdims=True)
    mu = normal_update(design.prior, design.num_taxa, average, within.var)
    return coefficients, _normal(rng, *mu)


def draw_conditionals(
    rng: np.random.Generator,
    scales: np.ndarray,
    shape: np.ndarray,
    design: Design,
    spec: Spec,
) -> Draws:
    """Every variable, by composition sampling: p(log_b, mu | scales, shape, log_mass).

    Args:
        rng: The source of randomness.
        scales: Draws from the collapsed posterior, of shape (scale, point).
        shape: The same draws' (r, c, log_d), of shape (3, taxon, point).
        design: From `arrange`.
        spec: The pooling and the priors.
    """
    if spec.pooled:
        coefficients, mu = _draw_pooled(rng, scales, shape, design)
        draws = {"sigma": scales[4]}
        for k, name in enumerate(spec.names):
            draws |= {f"mu_{name}": mu[k, 0], f"tau_{name}": scales[k]}
    else:
        draws, height = {"sigma": scales}, of_height(design.prior, shape[0])
        coefficients = _draw_heights(rng, shape, height, 0.0, scales, design)
    return dict(zip(spec.names, coefficients, strict=True)) | draws


def _draw_heights(
    rng: np.random.Generator,
    shape: np.ndarray,
    height: tuple[Tensor, Tensor],
    shared_var: Tensor,
    sigma: np.ndarray,
    design: Design,
) -> np.ndarray:
    """(log_a, log_b, c, log_d), with log_b drawn from its normal conditional."""
    mean, own_var = height
    with np.errstate(over="ignore"):
        fit = least_squares(shape, design)
    _, gap, precision = marginalise_height(fit, design.n, height, sigma**2, np)
    shift_var = shared_var / (1 + shared_var * precision.sum(axis=0))
    shift = _normal(rng, shift_var * (precision * gap).sum(axis=0), shift_var)
    prior = mean + shift, own_var
    log_b = _normal(rng, *normal_update(prior, design.n, mean + gap, sigma**2))
    return np.array([log_b + shape[0], log_b, shape[1], shape[2]])


def _normal(rng: np.random.Generator, mean: np.ndarray, var: Tensor) -> np.ndarray:
    return mean + np.sqrt(var) * rng.standard_normal(mean.shape)


def spread_of(scales: Tensor, xp: Any) -> Tensor:
    """How far the taxa's (floor, c, log_d) lie apart."""
    floor = floor_spread(scales[0], scales[4])
    return xp.stack([floor, scales[2], scales[3]])[:, None]


def _levels(scales: Tensor, design: Design) -> tuple[Normals, Normals]:
    """The priors of a taxon's departure from mu, and of the average over the taxa."""
    within = Normals(np.zeros((4, 1, 1)), scales[:4, None] ** 2)
    mean, var = design.prior
    return within, Normals(mean, var + within.var / design.num_taxa)


def _heights(
    within: Normals, averages: Normals, r: Tensor
) -> tuple[tuple[Tensor, Tensor], Tensor]:
    """Given r, log_b = mean + a normal of the taxon's own + a normal that all share.

    Returns ((mean, own variance), shared variance).
    """
    average_r = r.mean(axis=0)
    centre, average_var = of_height(averages, average_r)
    offset, own_var = of_height(within, r - average_r)
    return (centre + offset, own_var), average_var - own_var / r.shape[0]
