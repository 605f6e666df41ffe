"""Simulation-based calibration of the rat model, with its Jacobians right or wrong.

The book's hyperprior is improper, so nothing can be simulated from it. Calibration
uses this proper one instead, under which tables look much like the rats':

    a / (a + b) ~ Beta(4, 12),  log(a + b) ~ Normal(log 15, 0.6)

It enters as one term added to the book's densities, so it is those that are tested.
"""

from types import ModuleType
from typing import Literal

import jax.numpy as jnp
import numpy as np
from jax import Array
from scipy.special import xlog1py, xlogy

from companion.inference import calibration, nuts
from companion.inference.tensors import Tensor
from companion.rats import density, exact, faults
from companion.rats.data import load
from companion.rats.density import Position
from companion.rats.simulation import PRIOR, simulate
from companion.rats.solvers.marginal import log_hyperprior

GROUPS = 12  # few, so that the prior and its Jacobian have their say


def log_prior_ratio(log_a: Tensor, log_b: Tensor, xp: ModuleType = np) -> Tensor:
    """log(PRIOR / the book's hyperprior), up to a constant.

    Both are taken over mu = a/(a+b) and v = log(a+b), where the book's owes the
    Jacobian (a+b)^2.
    """
    v = xp.logaddexp(log_a, log_b)
    log_beta = (PRIOR.alpha - 1) * (log_a - v) + (PRIOR.beta - 1) * (log_b - v)
    return (
        log_beta - ((v - PRIOR.mean) / PRIOR.sd) ** 2 / 2 - (log_hyperprior(v) + 2 * v)
    )


def calibrate(
    fault: str = "right",
    *,
    engine: Literal["exact", "blackjax"] = "exact",
    num_runs: int = 300,
    seed: int = 0,
) -> calibration.Calibration:
    """Calibrate one of `faults.FAULTS` on tables of twelve groups of the rats' sizes.

    "exact" integrates the density. "blackjax" runs NUTS on `rats.logdensity` itself.
    """
    fits = {"exact": _from_grid, "blackjax": _from_nuts}
    if engine not in fits:
        raise ValueError(f"engine must be one of {tuple(fits)}, not {str(engine)!r}.")
    wrong, n = faults.look_up(fault), load()["n"].to_numpy()[-GROUPS:]
    if fault in ("logit_missing", "no_transform"):
        raise ValueError(f"{fault} fails loudly, so there is nothing to calibrate.")

    def truth_and_data(rng: np.random.Generator) -> tuple[dict, np.ndarray]:
        truth = simulate(rng, n)
        return _quantities(truth, truth["y"], n), truth["y"]

    def refit(rng: np.random.Generator, y: np.ndarray) -> dict:
        return _quantities(fits[engine](rng, y, n, wrong), y, n)

    rng = np.random.default_rng(seed)
    return calibration.check(calibration.ranks(rng, truth_and_data, refit, num_runs))


def _quantities(draws: dict, y: np.ndarray, n: np.ndarray) -> dict:
    """The log likelihood is among them, to catch a fit that ignores the data."""
    a, b, theta = draws["a"], draws["b"], draws["theta"]
    return {
        "a/(a+b)": a / (a + b),
        "log(a+b)": np.log(a + b),
        "theta[1]": theta[..., 0],
        "log likelihood": (xlogy(y, theta) + xlog1py(n - y, -theta)).sum(axis=-1),
    }


def _from_grid(
    rng: np.random.Generator, y: np.ndarray, n: np.ndarray, fault: faults.Fault
) -> dict:
    y, n = fault.counts(y, n)
    grid = exact.posterior(y, n, lambda *x: fault.extra(*x) + log_prior_ratio(*x))
    return exact.with_rates(rng, grid.sample(rng, 99), y, n)


def _logdensity(position: Position, y: Array, n: Array, fault: faults.Fault) -> Array:
    ratio = log_prior_ratio(position["log_a"], position["log_b"], jnp)
    return faults.logdensity(position, y, n, fault) + ratio


def _from_nuts(
    rng: np.random.Generator, y: np.ndarray, n: np.ndarray, fault: faults.Fault
) -> dict:
    seed = int(rng.integers(2**31))
    starts = density.starts(len(y), seed)[:1]
    run = nuts.sample(_logdensity, starts, (y, n, fault), tune=400, seed=seed)
    return density.constrain(run["posterior"])
