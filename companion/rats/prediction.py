"""What a fit says about further trials, in its own groups or in a new one."""

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from companion.inference.arguments import require_share, require_whole
from companion.inference.results.summary import quantiles
from companion.rats.data import MAX_TRIALS
from companion.rats.results import population, table_of

NEW = "new"  # the label of a group that is not in the table
BLOCK = 2_000_000  # draws times groups at a time, so as to spare memory


def count_draws(
    fit: xr.DataTree, n: ArrayLike | None = None, *, new: bool = False, seed: int = 0
) -> xr.Dataset:
    """Draws of a group's rate `theta`, and of `y`, its events in n further trials.

        theta ~ its posterior or, in a new group, Beta(a, b)
        y ~ Binomial(n, theta)

    Both have shape (chain, draw, group). The arguments are those of `predict`.
    """
    require_whole("seed", seed, 0)
    rng = np.random.default_rng([seed, 1])  # not the stream that made the draws
    trials = _trials(fit, n, new)
    theta = _rates(rng, fit, new)
    y = _counts(rng, trials, theta.to_numpy())
    return xr.Dataset({"theta": theta, "y": (theta.dims, y), "n": ("group", trials)})


def predict(
    fit: xr.DataTree,
    n: ArrayLike | None = None,
    *,
    new: bool = False,
    level: float = 0.95,
    seed: int = 0,
) -> xr.Dataset:
    """Each group's rate, and its events in n further trials. Intervals are central.

        n                                 the trials
        median, mean                      of the events
        mean_error                        its Monte Carlo error, for independent draws
        predictive_low, predictive_high   the interval for the events
        rate_mean, rate_median            of the group's rate theta
        rate_low, rate_high               the credible interval for it

    Counts are whole, so their interval holds at least `level`, and as a rule more.

    Args:
        fit: The result of `rats.fit`.
        n: The trials: one number, or one for each group. `None` takes each group's own
            size or, for a new group, the median size.
        new: Whether to predict for one group, labelled "new", that is not in the table
            but comes from the same population.
        level: The share of probability in each interval.
        seed: The same seed gives the same random numbers.
    """
    require_share("level", level)
    require_whole("seed", seed, 0)
    rng = np.random.default_rng([seed, 1])
    trials = _trials(fit, n, new)
    rates = _rates(rng, fit, new)
    probs = [0.5, (1 - level) / 2, (1 + level) / 2]

    def summarise(groups: np.ndarray) -> xr.Dataset:
        theta, size = rates.to_numpy()[..., groups], trials[groups]
        y = np.sort(np.concatenate(_counts(rng, size, theta)), axis=0)
        median, low, high = y[np.ceil(np.multiply(probs, len(y))).astype(int) - 1]
        theta = np.concatenate(theta)
        # A new group's mean rate is that of a / (a + b), whose draws are less noisy.
        centre = population(fit)["a/(a+b)"].to_numpy().reshape(-1, 1) if new else theta
        rate_median, rate_low, rate_high = quantiles(theta, probs)
        columns = {
            "n": size,
            "mean": size * centre.mean(axis=0),
            "mean_error": size * centre.std(axis=0) / np.sqrt(len(theta)),
            "median": median,
            "predictive_low": low,
            "predictive_high": high,
            "rate_mean": centre.mean(axis=0),
            "rate_median": rate_median,
            "rate_low": rate_low,
            "rate_high": rate_high,
        }
        return xr.Dataset({name: ("group", x) for name, x in columns.items()})

    blocks = min(-(-rates.size // BLOCK), len(trials))
    parts = map(summarise, np.array_split(np.arange(len(trials)), blocks))
    found = xr.concat(list(parts), "group")
    return found.assign_coords(group=rates["group"]).assign_attrs(level=level)


def _rates(rng: np.random.Generator, fit: xr.DataTree, new: bool) -> xr.DataArray:
    posterior = fit["posterior"]
    if not new:
        return posterior["theta"].transpose("chain", "draw", "group")
    theta = xr.apply_ufunc(rng.beta, posterior["a"], posterior["b"])
    return theta.expand_dims(group=[NEW], axis=-1)


def _counts(rng: np.random.Generator, n: np.ndarray, theta: np.ndarray) -> np.ndarray:
    """Binomial draws, made group by group, so that blocks of any size give the same."""
    return rng.binomial(n[:, None, None], theta.T).T


def _trials(fit: xr.DataTree, n: ArrayLike | None, new: bool) -> np.ndarray:
    sizes = table_of(fit)["n"].to_numpy()
    if new:
        sizes = np.ceil(np.median(sizes, keepdims=True))
    found = np.asarray(sizes if n is None else n)
    if not (
        found.dtype.kind in "iuf"
        and found.shape in ((), (1,), sizes.shape)
        and ((found >= 1) & (found <= MAX_TRIALS) & (found == found.round())).all()
    ):
        each = f", or {len(sizes):,} of them, one a group" * (len(sizes) > 1)
        raise ValueError(f"n must be a whole number from 1 to {MAX_TRIALS:,}{each}.")
    return np.broadcast_to(found, sizes.shape).astype(np.int64)
