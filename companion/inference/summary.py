"""A posterior as a table, one row a scalar."""

from itertools import product

import numpy as np
import pandas as pd
import xarray as xr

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
    """Each scalar's mean, sd, median and central 95% interval."""
    rows = {
        name: [x.mean(), x.std(ddof=1), *np.quantile(x, [*QUANTILES.values()])]
        for name, x in scalars(posterior).items()
    }
    table = pd.DataFrame.from_dict(rows, "index", columns=["mean", "sd", *QUANTILES])
    return table.rename_axis("quantity")
