"""The rat density with its Jacobians wrong, in each way that chapter 11 shows.

    draws = sample("hyper_missing")  # what NUTS makes of it, diagnostics included
    grid = posterior("hyper_missing")  # what it converges to

"hyper" is the Jacobian of log_a and log_b, and "logit" that of logit_theta.
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
import pandas as pd
import xarray as xr
from jax import Array
from jax.scipy.special import logit

from companion.inference import diagnostics, nuts
from companion.inference.quadrature import Grid
from companion.inference.results.draws import posterior_arrays
from companion.rats import density, exact
from companion.rats.data import clean
from companion.rats.density import Position, constrain, starts
from companion.rats.fitting import to_fit


class Fault(NamedTuple):
    """How many times each log-Jacobian is added, and any prior that does not belong."""

    hyper: int = 1
    logit: int = 1
    half_normal: float = np.inf  # the scale of a further HalfNormal prior on a and b

    def counts(self, y: np.ndarray, n: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each spare theta (1 - theta) acts as two more rats, one with a tumour."""
        return y + (self.logit - 1), n + 2 * (self.logit - 1)

    def extra(self, log_a: np.ndarray, log_b: np.ndarray) -> np.ndarray:
        """What else the fault adds to the right log density."""
        ratios = np.exp([log_a, log_b]) / self.half_normal
        return (self.hyper - 1) * (log_a + log_b) - (ratios**2).sum(axis=0) / 2


FAULTS = {
    "right": Fault(),
    "hyper_missing": Fault(hyper=0),
    "hyper_negated": Fault(hyper=-1),
    "hyper_doubled": Fault(hyper=2),
    "logit_missing": Fault(logit=0),
    "logit_doubled": Fault(logit=2),
    "extra_prior": Fault(half_normal=10.0),
    "no_transform": Fault(),  # the right posterior, in coordinates that have edges
}
TITLES = {
    "right": "Both Jacobians right",
    "hyper_missing": "No Jacobian for log a, log b",
    "hyper_negated": "Jacobian for log a, log b negated",
    "hyper_doubled": "Jacobian for log a, log b doubled",
    "logit_missing": "No Jacobian for the logits",
    "logit_doubled": "Jacobian for the logits doubled",
    "extra_prior": "An extra HalfNormal(10) on a and b",
    "no_transform": "No transform at all",
}


def logdensity(position: Position, y: Array, n: Array, fault: Fault) -> Array:
    """`density.logdensity`, with the fault in it."""
    owed = density.log_jacobians(position)
    squares = jnp.exp(2 * position["log_a"]) + jnp.exp(2 * position["log_b"])
    return (
        density.log_joint(position, y, n)
        + fault.hyper * (owed["log_a"] + owed["log_b"])
        + fault.logit * owed["logit_theta"]
        - squares / (2 * fault.half_normal**2)
    )


def untransformed(position: Position, y: Array, n: Array) -> Array:
    """The right density over `a`, `b` and `theta`, whose edges NUTS then runs into."""
    a, b, theta = position["a"], position["b"], position["theta"]
    logs = {"log_a": jnp.log(a), "log_b": jnp.log(b), "logit_theta": logit(theta)}
    return density.log_joint(logs, y, n)  # NaN beyond an edge


def sample(
    name: str, data: pd.DataFrame | None = None, *, draws: int = 2500, seed: int = 0
) -> xr.DataTree:
    """BlackJAX's NUTS on one of FAULTS, in the plain formulation, as `fit` lays it out.

    Unlike `fit`, this tries once and returns the draws whatever their diagnostics.
    """
    fault, table = look_up(name), clean(data)
    y, n = table["y"].to_numpy(), table["n"].to_numpy()
    dispersed = starts(len(y), seed)
    options: dict = {"draws": draws, "seed": seed, "target_accept": 0.95}
    if name == "no_transform":
        inside: list = [constrain(start) for start in dispersed]
        run = nuts.sample(untransformed, inside, (y, n), **options)
    else:
        run = nuts.sample(logdensity, dispersed, (y, n, fault), **options)

    run_stats = {str(k): x.to_numpy() for k, x in run["sample_stats"].data_vars.items()}
    found = posterior_arrays(run)
    found = found if name == "no_transform" else constrain(found)
    tree = to_fit(table, found, run_stats)
    tree.attrs["title"] = TITLES[name]
    return diagnostics.attach(tree, diagnostics.of_chains(found, run_stats))


def posterior(name: str, data: pd.DataFrame | None = None) -> Grid:
    """The exact distribution of (u, v) under one of FAULTS, if it is proper.

    This is what a sampler converges to, given that wrong density. If it is improper, a
    ValueError says why. `data` defaults to the rats.
    """
    fault, (y, n) = look_up(name), _counts(name, data)
    if fault.hyper > 1:
        raise ValueError(f"{TITLES[name]}: improper, as it rises with a + b for ever.")
    if (y < 0).any() or (y > n).any():
        raise ValueError(
            f"{TITLES[name]}: improper, as a group with y = 0 has no normaliser when "
            "a <= 1, nor one with y = n when b <= 1."
        )
    # As a + b falls, the density over v goes like (a + b) to this power.
    if np.count_nonzero((y > 0) & (y < n)) + 2 * fault.hyper - 2.5 <= 0:
        raise ValueError(f"{TITLES[name]}: improper, as too few groups hold a + b up.")

    return exact.posterior(y, n, fault.extra)


def rate_means(name: str, data: pd.DataFrame | None = None) -> np.ndarray:
    """The exact mean of each theta under one of FAULTS: shape (group,)."""
    grid = posterior(name, data)
    a, b = exact.hyperparameters(grid.points)
    return exact.posterior_rate_means(a, b, grid.weights, *_counts(name, data))


def look_up(name: str) -> Fault:
    """FAULTS[name], or an error that lists the names."""
    if name not in FAULTS:
        raise ValueError(
            f"There is no fault {str(name)!r}. Choose from {list(FAULTS)}."
        )
    return FAULTS[name]


def _counts(name: str, data: pd.DataFrame | None) -> tuple[np.ndarray, np.ndarray]:
    table = clean(data)
    return look_up(name).counts(table["y"].to_numpy(), table["n"].to_numpy())
