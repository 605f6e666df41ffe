"""What to report from a fit of the rat model."""

import warnings
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
import xarray as xr

from companion.inference import cross_validation, diagnostics, own_fits
from companion.inference.cross_validation import Elpd
from companion.inference.results.draws import with_headers
from companion.inference.results.summary import summarise
from companion.rats import exact, hyperprior
from companion.rats.data import clean
from companion.rats.solvers.marginal import FLAT, MeanPrior


def is_fit(fit: object) -> bool:
    """Whether this holds draws of the rat model, with their table."""
    parts = [
        "posterior/a",
        "posterior/b",
        "posterior/theta",
        "observed_data/y",
        "constant_data/n",
    ]
    return isinstance(fit, xr.DataTree) and set(parts) <= {
        f"{name}/{variable}"
        for name, group in fit.children.items()
        for variable in group
    }


def table_of(fit: xr.DataTree) -> pd.DataFrame:
    """The table behind a fit: `group`, `y` and `n`."""
    if not is_fit(fit):
        raise ValueError("This needs the result of rats.fit.")
    y, n = fit["observed_data"]["y"], fit["constant_data"]["n"]
    return with_headers(xr.Dataset({"y": y, "n": n}).to_dataframe().reset_index(), fit)


def mean_prior_of(fit: xr.DataTree) -> MeanPrior:
    """The (alpha, beta) of the Beta prior that a fit gave to a / (a + b)."""
    alpha, beta = fit.attrs.get("mean_prior", FLAT)
    return float(alpha), float(beta)


def population(fit: xr.DataTree) -> xr.Dataset:
    """Draws of the mean rate a/(a+b) and of log(a+b), which have finite moments."""
    a, b = fit["posterior"]["a"], fit["posterior"]["b"]
    return xr.Dataset({"a/(a+b)": a / (a + b), "log(a+b)": np.log(a + b)})


def summary(fit: xr.DataTree) -> pd.DataFrame:
    """Mean, sd, median and central 95% interval of each quantity.

    a, b and a+b have no mean and no sd: both are infinite, whatever the draws suggest.
    """
    a, b, theta = (fit["posterior"][name] for name in ("a", "b", "theta"))
    table = summarise(
        population(fit).assign({"a": a, "b": b, "a+b": a + b, "theta": theta})
    )
    table.loc[["a", "b", "a+b"], ["mean", "sd"]] = np.nan
    return table


def loo(data: pd.DataFrame | xr.DataTree | None = None) -> Elpd:
    """Exact leave-one-group-out cross-validation: how well a new group is predicted.

        elpd = sum over groups of log p(y_j | every other group)

    Each term integrates over the group's own theta, and over a and b on a grid. `data`
    is a fit, or a table with the columns `y` and `n`, and defaults to the rats.
    """
    table = table_of(data) if isinstance(data, xr.DataTree) else clean(data)
    y, n = table["y"].to_numpy(), table["n"].to_numpy()
    prior = (
        mean_prior_of(data)
        if isinstance(data, xr.DataTree)
        else hyperprior.choose(y, n)
    )
    return Elpd(exact.leave_one_out(y, n, prior), total_mcse=0.0)


def compare(fits: Iterable[xr.DataTree] | Mapping[str, xr.DataTree]) -> pd.DataFrame:
    """Models of one table of counts, best first, by how well each predicts a new group.

    `fits` holds a result of `rats.fit`, which `loo` scores exactly, and fits of your own
    with a `log_likelihood` for each group's count, which PSIS scores. PSIS flatters a
    model that gives each group a parameter: `unreliable` counts the groups where it may
    have. Integrate that parameter out of the log likelihood to mend it.
    """

    def is_ours(fit: xr.DataTree) -> bool:
        return is_fit(fit) and "engine" in fit.attrs

    fits = own_fits.named(
        fits, lambda fit: "Beta-binomial" if is_ours(fit) else "Yours"
    )
    tables = [
        table_of(fit)[["y", "n"]].to_numpy() for fit in fits.values() if is_ours(fit)
    ]
    if not tables:
        raise ValueError(
            "None of these is from rats.fit: compare them with cross_validation.compare."
        )
    if not all(np.array_equal(tables[0], other) for other in tables):
        raise ValueError("To compare models, fit each to the same table, row for row.")
    y, n = tables[0].T

    def score(name: str, fit: xr.DataTree) -> Elpd:
        if is_ours(fit):
            return loo(fit)
        same, wanted = own_fits.unchanged(y, n - y), "each group's count"
        elpd = cross_validation.loo(own_fits.log_likelihood(name, fit, same, wanted))
        if doubts := np.count_nonzero(np.asarray(elpd.unreliable)):
            warnings.warn(
                f"PSIS probably flatters {name!r} on {doubts:,} of the {len(y):,} groups. "
                "If its log likelihood still depends on parameters of each group's own, "
                "integrate those out.",
                skip_file_prefixes=(diagnostics.PACKAGE,),
            )
        return elpd

    return cross_validation.compare({k: score(k, fit) for k, fit in fits.items()})
