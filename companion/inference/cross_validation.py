"""How well a model predicts new data: leave-one-out, WAIC, and comparisons.

Each estimates elpd, the expected log predictive density, where higher is better.
`log_lik` is always log p(y_i | draw), of shape (chain, draw, observation).
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import expit, log_softmax, logsumexp, softmax

from companion.inference import own_fits

# From i to (log p(y_i | the other observations), its Monte Carlo error).
type Refit = Callable[[int], tuple[float, float]]

REFIT_ABOVE = 0.5  # the Pareto k past which the weights have no finite variance


@dataclass(frozen=True)
class Elpd:
    """One estimate an observation. Each array has shape (observation,)."""

    pointwise: np.ndarray
    mcse: np.ndarray | None = None  # Monte Carlo errors, where they are known
    pareto_k: np.ndarray | None = None
    refitted: np.ndarray | None = None
    unreliable: np.ndarray | None = None  # the method's own warning, not yet acted on
    total_mcse: float = np.nan  # the total's Monte Carlo error, if it is known

    @property
    def total(self) -> float:
        """The elpd of the whole table."""
        return float(self.pointwise.sum())

    @property
    def se(self) -> float:
        """The total's standard error, which comes from having so few observations."""
        return _sum_and_error(self.pointwise)[1]

    def __str__(self) -> str:
        text = f"elpd {self.total:.2f}, with standard error {self.se:.2f}."
        if refits := _count(self.refitted):
            text += f" Refitted without {refits} of the observations, one at a time."
        if doubts := _count(self.unreliable):
            text += f" Unreliable for {doubts} of the observations: refit without each."
        return text


def loo(log_lik: ArrayLike, refit: Refit | None = None) -> Elpd:
    """Leave-one-out by Pareto-smoothed importance sampling (PSIS).

    Where Pareto k is above 0.7 (less, for under 2,200 draws), the weights cannot be
    trusted, and the result is flagged. If there is a `refit(i)`, it is used from 0.5 up:
    k is itself an estimate, and one that is truly 0.85 often comes out under 0.7.
    """
    from arviz_stats.base import array_stats

    by_chain = np.moveaxis(_checked(log_lik), -1, 0)
    flat = by_chain.reshape(len(by_chain), -1)
    size = flat.shape[1]
    lik = np.exp(by_chain - by_chain.max(axis=(1, 2), keepdims=True))
    with np.errstate(all="ignore"):  # it is NaN for a constant, or for very few draws
        r_eff = np.nan_to_num(array_stats.ess(lik, method="mean") / size, nan=1.0)
    smoothed = [_smoothed(x, r) for x, r in zip(flat, r_eff, strict=True)]
    log_weights, pareto_k = (np.array(part) for part in zip(*smoothed, strict=True))

    pointwise = logsumexp(log_weights + flat, axis=1)
    gaps = np.exp(log_weights + flat - pointwise[:, None]) - np.exp(log_weights)
    mcse = np.sqrt((gaps**2).sum(axis=1) / r_eff)
    high = ~(pareto_k <= min(0.7, 1 - 1 / np.log10(size)))

    def shared_error(rows: np.ndarray) -> float:
        """Estimates from the same draws err together, so add up each draw's sway first."""
        sway = size * gaps[rows].sum(axis=0).reshape(by_chain.shape[1:])
        return float(array_stats.mcse(sway, method="mean")) if sway.any() else 0.0

    if refit is None:
        error = shared_error(np.ones_like(high))
        return Elpd(pointwise, mcse, pareto_k, unreliable=high, total_mcse=error)
    high |= pareto_k > REFIT_ABOVE
    for i in np.flatnonzero(high):
        pointwise[i], mcse[i] = refit(int(i))
    error = float(np.linalg.norm([shared_error(~high), *mcse[high]]))
    return Elpd(pointwise, mcse, pareto_k, refitted=high, total_mcse=error)


def bridge(with_it: np.ndarray, without_it: np.ndarray) -> tuple[float, float]:
    """log p(y_i | the others) and its Monte Carlo error, from a fit and a refit.

    Each argument is log p(y_i | draw), of shape (chain, draw). For a surprising y_i, a
    few of the refit's draws make up its mean of p, whose error then cannot be judged.
    Bridge sampling needs only means of bounded terms: the answer is the r for which

        E without y_i [p / (p + r)]  =  E with y_i [r / (p + r)].
    """
    from arviz_stats.base import array_stats

    def terms(log_r: float) -> tuple[np.ndarray, np.ndarray]:
        return expit(without_it - log_r), expit(log_r - with_it)

    def imbalance(log_r: float) -> float:
        left, right = terms(log_r)
        return left.mean() - right.mean()

    log_r = brentq(imbalance, np.median(without_it) - 50, with_it.max() + 50)
    errors = [array_stats.mcse(x, method="mean") / x.mean() for x in terms(log_r)]
    return float(log_r), float(np.hypot(*errors))


def waic(log_lik: ArrayLike) -> Elpd:
    """The widely applicable information criterion, from log_lik (chain, draw, observation).

        elpd_i = log mean p(y_i | draw) - var log p(y_i | draw)

    An observation whose variance is over 0.4 is flagged as unreliable.
    """
    flat = np.concatenate(_checked(log_lik))
    penalty = flat.var(axis=0, ddof=1)
    fit = logsumexp(flat, axis=0) - np.log(len(flat))
    return Elpd(fit - penalty, unreliable=penalty > 0.4)


def difference(first: Elpd, second: Elpd) -> tuple[float, float]:
    """The difference in elpd, first - second, and its standard error.

        se = sqrt(n) sd(first_i - second_i)

    Both models find the same observations hard, so this paired error is usually far less
    than either's own.
    """
    return _sum_and_error(first.pointwise - second.pointwise)


def stacking_weights(pointwise: np.ndarray) -> np.ndarray:
    """Stacking: the mixture of models that best predicts left-out observations.

        maximise sum_i log sum_k w_k exp(pointwise[k, i]),  for w >= 0 that sum to 1

    `pointwise` holds leave-one-out elpds, of shape (model, observation).
    """
    density = softmax(pointwise, axis=0)
    weights = np.full(len(density), 1 / len(density))
    for _ in range(100_000):  # EM, which for this concave score finds the maximum
        slope = (density / (weights @ density)).mean(axis=1)
        if slope.max() < 1 + 1e-8:
            break
        weights *= slope
    return weights


def compare(models: Mapping[str, Elpd | xr.DataTree]) -> pd.DataFrame:
    """One row a model, best first, with its distance from the best and its weight.

    `models` holds, by name, scores from `loo` or `waic`, or fits with a log likelihood,
    which are scored by `loo`. They must describe the same observations on the same scale.
    """
    scores = _scored(models)
    if len({len(elpd.pointwise) for elpd in scores.values()}) != 1:
        raise ValueError("To compare models, fit each to the same observations.")
    ranked = dict(sorted(scores.items(), key=lambda item: -item[1].total))
    best = next(iter(ranked.values()))
    weights = stacking_weights(np.array([elpd.pointwise for elpd in ranked.values()]))
    rows = [
        (
            e.total,
            e.se,
            e.total_mcse,
            *difference(e, best),
            weight,
            _count(e.refitted),
            _count(e.unreliable),
        )
        for e, weight in zip(ranked.values(), weights, strict=True)
    ]
    names = ["elpd", "se", "mcse", "difference", "difference_se", "weight"]
    index = pd.Index(list(ranked), name="model")
    return pd.DataFrame(rows, index, [*names, "refitted", "unreliable"])


def verdict(table: pd.DataFrame) -> str:
    """What a table of two or more models from `compare` comes to, in words."""
    best, rest = str(table.index[0]), table.iloc[1:]
    behind = -rest["difference"] > 2 * rest["difference_se"]
    text = f"{best} has the best score."
    if table["unreliable"].iloc[0]:
        text += " But its lead is in doubt."
    elif behind.all():
        text += " It leads every other by more than two standard errors."
    else:
        close = ", ".join(map(str, rest.index[~behind]))
        text += f" But it leads {close} by no more than two standard errors."
    if doubtful := ", ".join(map(str, table.index[table["unreliable"] > 0])):
        text += (
            f" The score of {doubtful} is unreliable for some rows, and probably too "
            "high: refit without each of them to be sure."
        )
    return text


def _scored(models: Mapping[str, Elpd | xr.DataTree]) -> dict[str, Elpd]:
    """Each model's score. Every fit must have observed just what the first one did."""
    if not isinstance(models, Mapping) or isinstance(models, xr.DataTree):
        raise ValueError(
            'Pass the models in a dict, as in {"mine": ..., "yours": ...}.'
        )
    scores, same = {}, None
    for name, model in models.items():
        if isinstance(model, xr.DataTree):
            same = same or own_fits.unchanged(
                *own_fits.observations(name, model).values()
            )
            wanted = "the same numbers as in the other fits"
            model = loo(own_fits.log_likelihood(name, model, same, wanted))
        scores[name] = model
    return scores


def _smoothed(log_lik: np.ndarray, r_eff: float) -> tuple[np.ndarray, float]:
    """One observation's normalised log weights, and their Pareto k."""
    from arviz_stats.base import array_stats

    try:
        return array_stats.psislw(log_lik, r_eff)
    except ValueError:  # no tail can be fitted: the draws are too few, or all alike
        return log_softmax(-log_lik), np.inf if np.ptp(log_lik) else -np.inf


def _checked(log_lik: ArrayLike) -> np.ndarray:
    values = np.asarray(log_lik, float)
    if values.ndim != 3:
        raise ValueError(
            f"log_lik must have shape (chain, draw, observation), not {values.shape}."
        )
    if not np.isfinite(values).all():
        raise ValueError("log_lik holds values that are not finite.")
    return values


def _sum_and_error(x: np.ndarray) -> tuple[float, float]:
    error = np.sqrt(len(x)) * x.std(ddof=1) if len(x) > 1 else np.nan
    return float(x.sum()), float(error)


def _count(flags: np.ndarray | None) -> int:
    return 0 if flags is None else int(flags.sum())
