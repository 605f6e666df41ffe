"""Which growth model predicts a new fossil best?

Every figure is a log density of log mass, so it is the same in any units. Refits keep
the priors and reference animal of the fit, and use the default engine.
"""

from collections.abc import Iterable, Mapping
from functools import cache, partial
from typing import Literal

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import logsumexp

from companion import tables
from companion.growth import exact
from companion.growth.data import Fossils, noun
from companion.growth.fitting import sample
from companion.growth.solvers import results
from companion.growth.spec import Sampling
from companion.growth.validation.propriety import require_proper
from companion.inference import cross_validation, diagnostics, own_fits
from companion.inference.arguments import require_choice
from companion.inference.cross_validation import Elpd, Refit
from companion.inference.results.draws import posterior_arrays

MAX_EXACT_ROWS = 100  # beyond it, only fossils with a high Pareto k get a grid


def loo(
    fit: xr.DataTree,
    *,
    refit: Literal["needed", "all", "none"] = "needed",
    seed: int = 0,
) -> Elpd:
    """Leave-one-out cross-validation.

    By default it is PSIS, with a refit wherever Pareto k is high. For a log-linear model
    on up to 100 rows, every fossil is refitted by quadrature, so the answer is exact.
    With refit="none", it is PSIS alone, and the fossils with a high k are flagged.
    """
    require_choice("refit", refit, ("needed", "all", "none"))
    log_lik = _log_lik(fit)
    if refit == "none":
        return cross_validation.loo(log_lik)
    without, rows = _refitter(fit, seed), log_lik.shape[-1]
    is_cheap = fit.attrs["curve"] == "loglinear" and rows <= MAX_EXACT_ROWS
    if refit == "needed" and not is_cheap:
        return cross_validation.loo(log_lik, without)
    pointwise, mcse = np.transpose([without(i) for i in range(rows)])
    pareto_k = cross_validation.loo(log_lik).pareto_k
    error = float(np.linalg.norm(mcse))
    return Elpd(pointwise, mcse, pareto_k, np.ones(rows, bool), total_mcse=error)


def waic(fit: xr.DataTree) -> Elpd:
    """The widely applicable information criterion, on the same scale as `loo`.

        elpd_i = log mean p(y_i | draw) - var log p(y_i | draw)

    Higher is better. It needs no refits, but flatters a model when one fossil sways the
    fit: fossils whose variance is above 0.4 are flagged. `fit` comes from `growth.fit`.
    """
    return cross_validation.waic(_log_lik(fit))


def compare(
    fits: Iterable[xr.DataTree] | Mapping[str, xr.DataTree],
    *,
    method: Literal["loo", "psis", "waic"] = "loo",
    seed: int = 0,
) -> pd.DataFrame:
    """Fits of one table, best first: elpd, differences with errors, stacking weights.

    "psis" is `loo` without its refits.

    Beside the book's fits there may be your own, from PyMC or anything that ArviZ reads,
    with a `log_likelihood` and its `observed_data`. Such a model may observe mass or log
    mass, in any units or standardised: its score gets the Jacobian that makes it a
    density of log mass. It cannot be refitted, so see the column `unreliable`.
    """
    require_choice("method", method, ("loo", "psis", "waic"))
    fits = own_fits.named(
        fits, lambda fit: results.spec_of(fit).title if results.is_fit(fit) else "Yours"
    )
    ours = [results.table_of(fit) for fit in fits.values() if results.is_fit(fit)]
    if not ours:
        raise ValueError(
            "None of these is from growth.fit: compare them with cross_validation.compare."
        )
    if not all(_same_fossils(ours[0], other) for other in ours):
        raise ValueError("To compare models, fit each to the same table, row for row.")

    def score(name: str, fit: xr.DataTree) -> Elpd:
        if not results.is_fit(fit):
            wanted = f"each row's {tables.called(ours[0], 'mass')} or its log"
            to_log_mass = partial(_log_jacobian, ours[0])
            log_lik = own_fits.log_likelihood(name, fit, to_log_mass, wanted)
        elif method == "loo":
            return loo(fit, seed=seed)
        else:
            log_lik = _log_lik(fit)
        return (cross_validation.waic if method == "waic" else cross_validation.loo)(
            log_lik
        )

    return cross_validation.compare({k: score(k, fit) for k, fit in fits.items()})


def _log_jacobian(table: pd.DataFrame, observed: np.ndarray) -> np.ndarray | None:
    """log |d observed / d log mass|, if `observed` is the masses on a scale that we know.

        observed = shift + scale log(mass)    gives    log |scale|
        observed = shift + scale mass         gives    log |scale| + log(mass)

    Logs may also be taken about a reference animal for each taxon, as `pymc_model` does.
    """
    mass = table["mass"].to_numpy()
    if observed.shape != mass.shape or not np.isfinite(observed).all():
        return None
    rounding = 1e-6 * abs(observed).max()  # allows for 32-bit numbers
    misses = []
    for x, log_det in [(np.log(mass), 0 * mass), (mass, np.log(mass))]:
        if len(set(mass)) > 2 and np.ptp(observed):  # a line joins any two points
            scale = np.cov(x, observed)[0, 1] / x.var(ddof=1)
            misses.append((np.ptp(observed - scale * x), log_det, scale))
    gaps = pd.Series(observed - np.log(mass)).groupby(table["taxon"])
    for miss, log_det, scale in sorted(misses, key=lambda found: found[0]):
        if miss <= rounding:
            return log_det + np.log(abs(scale))
    if gaps.size().max() > 1 and (gaps.max() - gaps.min()).max() <= rounding:
        return 0 * mass
    return None


def _log_lik(fit: xr.DataTree) -> np.ndarray:
    results.spec_of(fit)
    if "log_likelihood" not in fit:
        raise ValueError("This needs the result of growth.fit, not of sample_prior.")
    if not fit.attrs["plain"] and not diagnostics.read(fit).converged:
        raise diagnostics.UntrustworthyFit(fit)
    return fit["log_likelihood"]["log_mass"].to_numpy()


def _same_fossils(first: pd.DataFrame, second: pd.DataFrame) -> bool:
    """The same masses in the same order, in whatever units."""
    return (
        len(first) == len(second)
        and np.ptp(np.log(first["mass"] / second["mass"])) < 1e-9
    )


def _refitter(fit: xr.DataTree, seed: int) -> Refit:
    """From i to (log p(fossil i | the others), its Monte Carlo error)."""
    spec, table = results.spec_of(fit), results.table_of(fit)
    fossils = spec.arrays(table)
    # Unpooled, only a fossil's own taxon bears on it.
    num_taxa = table["taxon"].nunique() if spec.pooled else 1
    family = 0 * fossils.taxon_idx if spec.pooled else fossils.taxon_idx

    def part(rows: np.ndarray) -> Fossils:
        log_age, log_mass, idx = (column[rows] for column in fossils)
        return Fossils(log_age, log_mass, idx if spec.pooled else 0 * idx)

    @cache
    def log_evidence(name: int) -> float:
        return exact.log_evidence(part(family == name), num_taxa, spec)

    def without(i: int) -> tuple[float, float]:
        out = np.arange(len(table)) == i
        kept = (family == family[i]) & ~out
        try:
            if kept.any():
                require_proper(table[kept], spec)
        except tables.TableError:
            raise _indispensable(fit, i) from None
        if spec.curve == "loglinear":
            rest = exact.log_evidence(part(kept), num_taxa, spec)
            return log_evidence(family[i]) - rest, 0.0
        sampling = Sampling(seed=seed * len(table) + i)
        draws = posterior_arrays(sample(part(kept), num_taxa, spec, sampling))
        left_out = results.log_likelihood(draws, part(out), spec)[..., 0]
        if not diagnostics.read(fit).converged:  # a plain fit: rely on the refit alone
            return _log_mean(left_out)
        return cross_validation.bridge(_log_lik(fit)[..., i], left_out)

    return without


def _indispensable(fit: xr.DataTree, i: int) -> tables.TableError:
    table = results.table_as_given(fit)
    age, mass = (f"{tables.called(table, k)} {table[k][i]:g}" for k in ("age", "mass"))
    return tables.TableError(
        f"The {noun(table)} of {table['taxon'][i]!r} with {age} and {mass} cannot be left "
        "out: a curve passes exactly through the others, so their posterior is improper. "
        'Compare with method="psis" (--method psis), which makes no refits.'
    )


def _log_mean(log_lik: np.ndarray) -> tuple[float, float]:
    """log E p and its Monte Carlo error, from log p of shape (chain, draw)."""
    from arviz_stats.base import array_stats

    value = logsumexp(log_lik) - np.log(log_lik.size)
    return float(value), float(array_stats.mcse(np.exp(log_lik - value), method="mean"))
