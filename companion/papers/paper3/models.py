"""A regression on one predictor, and its posterior by importance sampling.

A variant needs a dozen small fits, and compiling even one of them for NUTS would take
longer than all of these do.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import optimize, special, stats

from companion.grading.kinds.numbers.misreading import PoorFit
from companion.models.formulas.expressions import evaluate
from companion.models.formulas.lines import Line
from companion.papers.design import derived
from companion.papers.paper3.laws import LAWS

type Values = dict[
    str, np.ndarray
]  # with the draws on the last axis, as for `evaluate`

POSITIVE = ("HalfNormal", "Gamma", "LogNormal")
DRAWS = 4000
PROPOSALS = 2000  # in each round
ROUNDS = 8
TAILS = 10  # the proposal's degrees of freedom


@dataclass(frozen=True, kw_only=True)
class Model:
    """y ~ family(slots), where `symbol` = inverse(effects).

    The data are `x`, `group`, and the trials `n` or the exposure `t`.

    Attributes:
        priors: That of the unknown which a repair adds is written in terms of `scale`.
        inverse: The inverse of the link, with `{}` for the effects.
    """

    priors: tuple[Line, ...]
    symbol: str
    inverse: str
    effects: str
    family: str
    slots: Mapping[str, str]
    scale: float = 1

    @property
    def quantity(self) -> Line:
        return derived(self.symbol, self.inverse.format(self.effects))

    def but(self, *priors: Line, **changes: object) -> Self:
        """With these further unknowns, and other changes."""
        return replace(self, priors=(*self.priors, *priors), **changes)  # type: ignore[arg-type]

    def simulate(self, rng: np.random.Generator, values: Values) -> np.ndarray:
        """An outcome for each row and draw."""
        return LAWS[self.family].draw(rng, *np.broadcast_arrays(*self._slots(values)))

    def log_density(self, values: Values) -> np.ndarray:
        """That of the priors and the likelihood at each draw, up to a constant."""
        values = values | {"scale": np.array([self.scale])}
        rows = LAWS[self.family].logpdf(values["y"], *self._slots(values))
        return rows.sum(axis=0) + sum(x.log_density(values) for x in self.priors)

    def _slots(self, values: Values) -> list[np.ndarray]:
        [quantity] = self.quantity.arrays(values).values()
        values = values | {self.symbol: quantity}
        return [evaluate(text, values) for text in self.slots.values()]


def fit(
    rng: np.random.Generator, model: Model, data: Values, start: Values, ess: int
) -> Values:
    """`DRAWS` from the posterior, resampled from an effective `ess` or more.

    The proposal is Student's t, at first with the mode and the curvature of the
    unconstrained density, and then with the moments of the last round's weighted draws.
    The search for the mode begins at `start`, where that has the unknown. Raises `PoorFit`.
    """
    sizes = [int(np.prod(x.shape)) for x in model.priors]

    def constrain(z: np.ndarray) -> tuple[Values, np.ndarray]:
        values, log_jacobian = {}, np.zeros(z.shape[1])
        for line, u in zip(model.priors, np.split(z, np.cumsum(sizes)), strict=False):
            if line.family in POSITIVE:
                u, log_jacobian = np.exp(u), log_jacobian + u[0]
            elif line.family == "Beta":
                u = special.expit(u)
                log_jacobian = log_jacobian + np.log(u * (1 - u))[0]
            values[line.name] = u if line.shape else u[0]
        return values, log_jacobian

    def log_density(z: np.ndarray) -> np.ndarray:
        values, log_jacobian = constrain(z)
        found = model.log_density(data | values) + log_jacobian
        return np.where(np.isfinite(found), found, -1e12)

    with np.errstate(all="ignore"):
        first = np.concatenate([_unconstrained(x, start) for x in model.priors])
        centre, spread = _laplace(log_density, first)
        points, weights = [], []
        for _ in range(ROUNDS):
            if not np.linalg.eigvalsh(spread)[0] > 0:
                break
            root = np.linalg.cholesky(spread)
            standard = stats.multivariate_t(np.zeros(len(root)), df=TAILS)
            u = standard.rvs(PROPOSALS, random_state=rng)
            z = centre[:, None] + root @ u.T
            w = special.softmax(log_density(z) - standard.logpdf(u))
            worth = 1 / (w @ w)
            # Each round counts for its own effective size, so a poor one does no harm.
            points.append(z)
            weights.append(worth * w)
            if (every := np.concatenate(weights)).sum() >= ess:
                steps = (np.arange(DRAWS) + rng.random()) / DRAWS * every.sum()
                chosen = rng.permutation(np.searchsorted(every.cumsum(), steps))
                return constrain(np.hstack(points)[:, chosen])[0]
            trust = worth / (worth + 3 * len(root))
            centre = centre + trust * (z @ w - centre)
            spread = spread + trust * (np.cov(z, aweights=w, ddof=0) - spread)
    raise PoorFit(f"Importance sampling gave fewer than {ess} effective draws.")


def _unconstrained(line: Line, start: Values) -> np.ndarray:
    if line.name not in start:
        return np.full(line.shape or 1, 0.0 if line.family == "Normal" else -1.0)
    value = start[line.name].ravel()
    if line.family == "Beta":
        return special.logit(value)
    return np.log(value) if line.family in POSITIVE else value


def _laplace(
    log_density: Callable[[np.ndarray], np.ndarray], start: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The mode, and minus the inverse of the Hessian there, by central differences."""
    h = 1e-4
    steps = h * np.eye(len(start))

    def downhill(z: np.ndarray) -> tuple[float, np.ndarray]:
        found = -log_density(z[:, None] + np.hstack([steps, -steps, 0 * steps[:, :1]]))
        ahead, behind = found[:-1].reshape(2, -1)
        return found[-1], (ahead - behind) / (2 * h)

    mode = optimize.minimize(downhill, start, jac=True, tol=0.01).x
    hessian = np.array([downhill(mode + d)[1] - downhill(mode - d)[1] for d in steps])
    return mode, np.linalg.pinv((hessian + hessian.T) / (4 * h))
