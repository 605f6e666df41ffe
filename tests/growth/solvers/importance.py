"""The pooled logistic posterior by importance sampling: an answer with no Markov chain.

The proposal is a mixture of Student t distributions, fitted by EM to a pilot run of the
walkers. A poor pilot would spread the weights, but could not change their target.

Half of the components lie in the libraries' coordinates, which suit a small tau. The
others lie in those that straighten the likelihood's ridge, which suit a large one: see
`proposals.to_ridge`. Either half alone leaves the weights a heavy tail.
"""

from typing import NamedTuple

import numpy as np
from scipy.cluster.vq import vq
from scipy.special import expit, logit

from companion.growth.data import Fossils
from companion.growth.solvers import logistic, walkers
from companion.growth.spec import Sampling

COMPONENTS = 48  # in each set of coordinates
DF = 6
BATCH = 1024


class Mixture(NamedTuple):
    """Multivariate t components. A point is a column."""

    share: np.ndarray  # (component,)
    centre: np.ndarray  # (component, dim)
    root: np.ndarray  # of each scale matrix: (component, dim, dim)
    whiten: np.ndarray  # the roots' inverses, stacked: (component * dim, dim)
    offset: np.ndarray  # each centre, whitened: (component * dim, 1)

    @classmethod
    def fit(cls, x, belongs, weight):
        """The M step, with a slight prior that keeps a sparse component wide."""
        count, weight, eye = belongs.sum(axis=1) + 1, belongs * weight, np.eye(len(x))
        centre = weight @ x.T / weight.sum(axis=1, keepdims=True)
        scales = []
        for w, middle, n in zip(weight, centre, count, strict=True):
            near = w > 1e-4
            gap = x[:, near] - middle[:, None]
            scales.append((gap * w[near] @ gap.T + 0.2 * eye) / n + 5e-5 * eye)
        root = np.linalg.cholesky(scales)
        whiten = np.linalg.inv(root)
        offset = (whiten @ centre[..., None]).reshape(-1, 1)
        return cls(count / x.shape[1], centre, root, np.vstack(whiten), offset)

    def terms(self, x):
        """Each component's log density, up to one constant, and squared distance."""
        white = (self.whiten @ x - self.offset).reshape(COMPONENTS, *x.shape)
        distance = np.einsum("kin,kin->kn", white, white)
        log_det = np.log(np.diagonal(self.root, axis1=1, axis2=2)).sum(axis=1)
        tails = (DF + len(x)) / 2 * np.log1p(distance / DF)
        return (np.log(self.share) - log_det)[:, None] - tails, distance

    def flattened(self):
        """With more draws for the rare components, and half of all draws in total."""
        return self._replace(share=self.share**0.6 / (self.share**0.6).sum() / 2)

    def draw(self, rng):
        """Shape (dim, BATCH)."""
        k = rng.choice(COMPONENTS, BATCH, p=self.share / self.share.sum())
        t = rng.standard_normal(self.centre[k].shape)
        t /= np.sqrt(rng.chisquare(DF, (BATCH, 1)) / DF)
        return (self.centre[k] + np.einsum("nij,nj->ni", self.root[k], t)).T


def split(state):
    """The log scales and z."""
    return state[:5], state[5:].reshape(3, -1, state.shape[-1])


def logdensity(design, state):
    """The log posterior over z and the log scales, whose log-Jacobian is themselves."""
    log_scales, z = split(state)
    scales = np.exp(log_scales)
    of_scales = (log_scales - (scales / design.scale_sds) ** 2 / 2).sum(axis=0)
    of_z = -(z**2).sum(axis=(0, 1)) / 2
    return of_scales + of_z + logistic.pooled_log_likelihood(scales, z, design)


def state_of(log_scales, shape, design):
    """The inverse of `pooled_shape`, beneath the log scales."""
    r, c, log_d = shape
    floor = r + logistic.adult_height(*design.adult, c, log_d, np)
    position = np.array([floor, c, log_d])
    mean, var = (part[[0, 2, 3]] for part in design.prior)
    average = position.mean(axis=1, keepdims=True)
    centre = (average - mean) / (design.num_taxa * var) ** 0.5
    z = centre + (position - average) / logistic.spread_of(np.exp(log_scales), np)
    return np.vstack([log_scales, *z])


def to_ridge(state, design):
    """The log scales and w = (log odds, late, log(gain - 1)), and log |dz / dw|."""
    log_scales, z = split(state)
    scales, young, adult = np.exp(log_scales), design.young, design.adult[0]
    r, c, log_d = logistic.pooled_shape(scales, z, design)
    d = np.exp(log_d)
    late = (adult - c) / d
    low, high = expit((young - c) / d), expit(late)
    odds, rise = np.exp(r) / low, (high - low) / (np.exp(r) + low)
    by_w = d**2 * rise * (1 + odds) * low / (high * (1 - low) * (adult - young))
    by_z = np.log(design.num_taxa * design.prior.var[[0, 2, 3]]).sum() / 2
    by_z += (design.num_taxa - 1) * np.log(logistic.spread_of(scales, np)).sum((0, 1))
    ridge = np.vstack([log_scales, np.log(odds), late, np.log(rise)])
    return ridge, np.log(by_w).sum(axis=0) - by_z


def from_ridge(ridge, design):
    """The inverse of `to_ridge`."""
    log_scales, (log_odds, late, log_rise) = split(ridge)
    young, adult = design.young, design.adult[0]
    low = expit(late) / (1 + np.exp(log_rise) * (1 + np.exp(log_odds)))
    d = (adult - young) / (late - logit(low))
    shape = np.array([log_odds + np.log(low), adult - late * d, np.log(d)])
    return state_of(log_scales, shape, design)


def evaluate(mixtures, state, design):
    """The log proposal density over z; each component's share of it, and distance."""
    ridge, log_det = to_ridge(state, design)
    (first, near), (second, far) = map(Mixture.terms, mixtures, (state, ridge))
    second = np.where(np.isfinite(second - log_det), second - log_det, -np.inf)
    terms = np.stack([first, second])
    top = terms.max(axis=(0, 1))
    density = np.exp(np.maximum(terms - top, -100))
    total = density.sum(axis=(0, 1))
    return top + np.log(total), density / total, np.stack([near, far])


def proposal(rng, design, spec):
    """The two halves of the mixture, from 100,000 draws of the walkers."""
    fossils = Fossils(design.x[:, 0], design.y[:, 0], design.idx)
    run = Sampling(draws=6400, chains=16, seed=int(rng.integers(2**31)))
    draws = walkers.walk(fossils, design.num_taxa, spec, run)
    x = {name: np.concatenate(by_chain).T for name, by_chain in draws.items()}
    scales = [*(x[f"tau_{name}"] for name in spec.names), x["sigma"]]
    pilot = state_of(
        np.log(scales), (x["log_a"] - x["log_b"], x["c"], x["log_d"]), design
    )
    ridge, log_det = to_ridge(pilot, design)
    usable = (abs(ridge) < 60).all(axis=0) & np.isfinite(log_det)  # not a cliff
    points, belongs = (pilot[:, usable], ridge[:, usable]), []
    for x in points:
        rows = x.T / x.std(axis=1)
        nearest, _ = vq(rows, rng.choice(rows, COMPONENTS, replace=False))
        belongs.append(np.eye(COMPONENTS)[:, nearest] / 2)
    mixtures = [*map(Mixture.fit, points, belongs, (1, 1))]
    for _ in range(25):
        batches = np.array_split(points[0], 100, axis=1)
        _, *found = zip(*(evaluate(mixtures, x, design) for x in batches), strict=True)
        belongs, distance = (np.concatenate(part, axis=-1) for part in found)
        weights = (DF + len(pilot)) / (DF + distance)
        mixtures = [*map(Mixture.fit, points, belongs, weights)]
    return [mixture.flattened() for mixture in mixtures]


def sample(rng, design, spec, proposals):
    """Draws of every variable, in shape (..., point), and weights that sum to 1.

    To save memory, light draws are thinned at random and the survivors made heavier in
    proportion (rejection control), which changes no expectation.
    """
    states, log_weights, least = [], [], None
    with np.errstate(all="ignore"):
        mixtures = proposal(rng, design, spec)
        for _ in range(proposals // (2 * BATCH)):
            direct, ridge = (mixture.draw(rng) for mixture in mixtures)
            state = np.hstack([direct, from_ridge(ridge, design)])
            log_q, _, _ = evaluate(mixtures, state, design)
            log_weight = logdensity(design, state) - log_q
            least = np.nanquantile(log_weight, 0.97) if least is None else least
            kept = log_weight - least > -rng.standard_exponential(2 * BATCH)
            states.append(state[:, kept])
            log_weights.append(np.maximum(log_weight[kept] - least, 0))
    log_scales, z = split(np.hstack(states))
    weights = np.exp(np.concatenate(log_weights))
    scales = np.exp(log_scales)
    shape = logistic.pooled_shape(scales, z, design)
    draws = logistic.draw_conditionals(rng, scales, shape, design, spec)
    return draws, weights / weights.sum()
