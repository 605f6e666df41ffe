"""Plain arrays of draws, packed as the DataTree that ArviZ reads."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr


def to_dataset(
    arrays: Mapping[str, np.ndarray],
    dims: Mapping[str, Sequence[str]] | None = None,
    coords: Mapping[str, Any] | None = None,
) -> xr.Dataset:
    """Label arrays of shape (chain, draw, ...).

    Args:
        arrays: Each variable's draws, by name.
        dims: The names of a variable's later axes, as in `{"theta": ["group"]}`.
        coords: The labels along an axis, by its name. By default they count from 0.
    """

    def axes(name: str) -> list[str]:
        unnamed = [f"{name}_dim_{i}" for i in range(arrays[name].ndim - 2)]
        return ["chain", "draw", *(dims or {}).get(name, unnamed)]

    dataset = xr.Dataset({name: (axes(name), value) for name, value in arrays.items()})
    return dataset.assign_coords(
        {
            dim: (coords or {}).get(str(dim), range(n))
            for dim, n in dataset.sizes.items()
        }
    )


def to_tree(
    posterior: Mapping[str, np.ndarray],
    sample_stats: Mapping[str, np.ndarray] | None = None,
    *,
    dims: Mapping[str, Sequence[str]] | None = None,
    coords: Mapping[str, Any] | None = None,
) -> xr.DataTree:
    """The groups `posterior` and, if there are any, `sample_stats`.

    Both hold arrays of shape (chain, draw, ...). For `dims` and `coords`, see
    `to_dataset`.
    """
    groups = {"posterior": to_dataset(posterior, dims, coords)}
    if sample_stats:
        groups["sample_stats"] = to_dataset(sample_stats, dims, coords)
    return xr.DataTree.from_dict(groups)


def keep_headers(fit: xr.DataTree, table: pd.DataFrame) -> xr.DataTree:
    """Store what the user called the table's columns, in a form that NetCDF keeps."""
    headers = table.attrs.get("headers", {})
    if renamed := {ours: theirs for ours, theirs in headers.items() if ours != theirs}:
        fit.attrs["headers"] = json.dumps(renamed)
    return fit


def with_headers(table: pd.DataFrame, fit: xr.DataTree) -> pd.DataFrame:
    """Give a fit's table those names back, for `tables.called` to find."""
    table.attrs["headers"] = json.loads(fit.attrs.get("headers", "{}"))
    return table


def posterior_arrays(tree: xr.DataTree) -> dict[str, np.ndarray]:
    """The posterior group as plain arrays again."""
    variables = tree["posterior"].data_vars
    return {str(name): value.to_numpy() for name, value in variables.items()}
