"""A posterior as a table, one row a scalar."""

from collections.abc import Iterable, Iterator
from itertools import batched, product

import numpy as np
import pandas as pd
import xarray as xr

from companion.inference.arguments import require_share

QUANTILES = {"2.5%": 0.025, "median": 0.5, "97.5%": 0.975}


def scalars(posterior: xr.Dataset | xr.DataTree) -> dict[str, np.ndarray]:
    """Each scalar's draws, of shape (chain, draw), under a name like `theta[71]`."""
    found = {}
    for name, variable in posterior.data_vars.items():
        variable = variable.transpose("chain", "draw", ...)
        columns = np.moveaxis(
            variable.to_numpy().reshape(*variable.shape[:2], -1), 2, 0
        )
        labels = product(*(variable[dim].to_numpy() for dim in variable.dims[2:]))
        for label, draws in zip(labels, columns, strict=True):
            index = f"[{', '.join(map(str, label))}]" if label else ""
            found[f"{name}{index}"] = draws
    return found


def summarise(posterior: xr.Dataset | xr.DataTree) -> pd.DataFrame:
    """Each scalar's mean, sd, median and central 95% interval.

    `posterior` holds variables with the axes `chain` and `draw`. The interval is
    equal-tailed, and a row is named like `theta[71]`.
    """
    found, blocks = scalars(posterior), []
    for x in _in_order(found.values()):
        points = quantiles(x.T, QUANTILES.values())
        blocks.append(np.transpose([x.mean(axis=1), x.std(axis=1, ddof=1), *points]))
    index = pd.Index(list(found), name="quantity")
    return pd.DataFrame(np.vstack(blocks), index, ["mean", "sd", *QUANTILES])


def hdi(posterior: xr.Dataset | xr.DataTree, prob: float) -> np.ndarray:
    """The shortest interval that holds this share of each scalar's draws: (scalar, 2).

    ArviZ gives the same, but takes longer to import than most fits take to run.
    """
    require_share("prob", prob)
    blocks = []
    for x in _in_order(scalars(posterior).values()):
        inside = int(prob * x.shape[1])
        first = (x[:, inside:] - x[:, : x.shape[1] - inside]).argmin(axis=1)
        blocks.append(np.take_along_axis(x, np.c_[first, first + inside], axis=1))
    return np.vstack(blocks)


def quantiles(draws: np.ndarray, probs: Iterable[float]) -> np.ndarray:
    """As `np.quantile` along the first axis, which is slower than sorting."""
    ordered = np.sort(np.ascontiguousarray(np.moveaxis(draws, 0, -1)))
    places = np.array([*probs]) * (len(draws) - 1)
    below, above = (ordered[..., f(places).astype(int)] for f in (np.floor, np.ceil))
    between = np.where(above == below, below, below + places % 1 * (above - below))
    return np.moveaxis(between, -1, 0)


def _in_order(draws: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """Sorted draws, one row a scalar, a few rows at a time so as to spare memory."""
    for batch in batched(draws, 64):
        yield np.sort(np.reshape(batch, (len(batch), -1)))
