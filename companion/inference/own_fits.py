"""Score a fit from PyMC, or any other that ArviZ can read, beside the book's.

Scores can be compared only if they are densities of the same numbers. A model of mass
and one of log mass differ by a Jacobian, which would otherwise decide the contest.
"""

import warnings
from collections.abc import Callable, Iterable, Mapping

import numpy as np
import xarray as xr

from companion.inference import diagnostics

# From the values that a model observed to log |d observed / d target| for each, where the
# target is what the scores are to be densities of. None if they are other data.
type LogJacobian = Callable[[np.ndarray], np.ndarray | None]


def named(
    fits: Iterable[xr.DataTree] | Mapping[str, xr.DataTree],
    title: Callable[[xr.DataTree], str],
) -> dict[str, xr.DataTree]:
    """Fits by name: a dict's own names, or else the title of each."""
    if isinstance(fits, xr.DataTree):  # which is a Mapping too
        fits = [fits]
    listed = list(fits.values() if isinstance(fits, Mapping) else fits)
    if not listed or not all(isinstance(fit, xr.DataTree) for fit in listed):
        raise ValueError(
            "To compare models, pass a list or a dict of fits. Each is a DataTree, as "
            "`fit`, `pm.sample` and `az.from_dict` return."
        )
    names = list(fits if isinstance(fits, Mapping) else map(title, listed))
    if len(set(names)) < len(names):
        raise ValueError("Two fits are of one model: pass a dict that names them.")
    return dict(zip(names, listed, strict=True))


def observations(name: str, fit: xr.DataTree) -> dict[str, np.ndarray]:
    """The observed values of each variable that has a log likelihood, flattened."""
    if "log_likelihood" not in fit:
        raise ValueError(
            f"The fit {name!r} has no log_likelihood. In PyMC, call "
            "pm.compute_log_likelihood(fit) inside the model's `with` block."
        )
    seen = fit["observed_data"].data_vars if "observed_data" in fit else {}
    found = {
        str(variable): np.asarray(seen[variable], float).ravel()
        for variable in fit["log_likelihood"].data_vars
        if variable in seen
    }
    if not found:
        raise ValueError(
            f"The fit {name!r} has no observed_data under the name of its log_likelihood, "
            "so there is no telling which data it describes, or on what scale."
        )
    return found


def log_likelihood(
    name: str, fit: xr.DataTree, log_jacobian: LogJacobian, wanted: str
) -> np.ndarray:
    """A fit's log p(target_i | draw), of shape (chain, draw, observation).

    It warns if the fit's chains have not converged.

    Args:
        name: What messages call the fit.
        fit: With the groups `log_likelihood` and `observed_data`.
        log_jacobian: Recognises the data, and carries their density over to the target.
        wanted: The data that it recognises, in words.
    """
    log_dets = {k: log_jacobian(x) for k, x in observations(name, fit).items()}
    matches = {k: log_det for k, log_det in log_dets.items() if log_det is not None}
    if len(matches) != 1:
        raise ValueError(
            "To compare models, fit each to the same table, row for row. Just one of "
            f"the variables that {name!r} observes ({', '.join(log_dets)}) must hold "
            f"{wanted}."
        )
    ((variable, log_det),) = matches.items()
    values = fit["log_likelihood"][variable].transpose("chain", "draw", ...).to_numpy()
    values = values.reshape(*values.shape[:2], -1)
    if values.shape[-1] != len(log_det) or not np.isfinite(values).all():
        raise ValueError(
            f"The log_likelihood of {name!r} must hold a finite value for each of the "
            f"{len(log_det):,} rows in each draw."
        )
    if "posterior" in fit and (shortfalls := diagnostics.read(fit).shortfalls):
        warnings.warn(
            " ".join([f"The score of {name!r} rests on poor draws.", *shortfalls]),
            skip_file_prefixes=(diagnostics.PACKAGE,),
        )
    return values + log_det


def unchanged(*forms: np.ndarray) -> LogJacobian:
    """For data that must be observed in one of these forms, which owe no Jacobian."""

    def log_jacobian(observed: np.ndarray) -> np.ndarray | None:
        same = any(
            observed.shape == form.shape and np.allclose(observed, form, 1e-6, 0)
            for form in forms
        )
        return np.zeros(len(observed)) if same else None

    return log_jacobian
