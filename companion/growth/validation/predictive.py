"""The posterior predictive check of a growth fit: do the curves follow their fossils?

If the model is right, a draw's residuals are independent Normal(0, sigma). Counting how
many lie within 2 sigma proves little, since a curve that misses just inflates sigma. So
we split a taxon's residuals into a pattern (an offset, a bend, one row) and the rest,
learn sigma from the rest alone, and ask whether the pattern is too large for it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import chdtrc, fdtrc, ndtr, ndtri

from companion import tables
from companion.growth import animals
from companion.growth.data import noun
from companion.growth.solvers import results
from companion.growth.spec import Draws, Spec
from companion.growth.validation.regression import deletions, polynomials
from companion.inference import predictive
from companion.inference.predictive import PredictiveCheck, Test
from companion.inference.quadrature import grid_weights
from companion.inference.results.draws import posterior_arrays

# Each kind of test's share of the false alarms. An offset is just what the coefficients
# are fitted to remove, so that test uses hardly any of its share, and gets a large one.
SHARES = {
    "row": 0.5,
    "bend": 0.2,
    "together": 0.2,
    "scatter": 0.05,
    "prior": 0.05,
    "offset": 4.0,
    "animal": 0.1,
}
MAX_MISSING = 0.3  # of the draws may pass wide: a posterior can have two regimes

OTHER_CURVE = {
    "loglinear": 'If growth levels off, try curve="logistic".',
    "logistic": 'A logistic curve can only rise, and only once: try curve="loglinear".',
}
OTHER_PRIORS = 'Use priors="scaled" with no reference of your own, or widen the priors.'
UNPOOL = 'If a taxon is unlike the others, try pooling="unpooled".'
PROOFREAD = "Check the table for a slip in a number, a unit or a name."


class Taxon(NamedTuple):
    """One taxon's residuals at each draw, split along orthonormal polynomials in x."""

    name: str
    rows: np.ndarray  # age and mass, as the table has them: (row, 2)
    terms: np.ndarray  # their sizes along the level, tilt and bends: (draw, term)
    rss: np.ndarray  # the sum of squares left by the level and tilt: (draw,)
    spare: int  # its degrees of freedom
    deletions: np.ndarray  # the part of rss that each row accounts for: (draw, row)


def predictive_check(fit: xr.DataTree) -> PredictiveCheck:
    """Whether a fit's curves follow its fossils. `fit` runs this for its verdict.

    It looks for a curve that lies off a taxon's fossils or bends away from them, a wild
    row, a taxon too scattered for a shared sigma, a prior that the data contradict, and
    repeated weighings of an animal that err together.
    """
    spec, table = results.spec_of(fit), results.table_of(fit)
    if "posterior" not in fit:
        raise ValueError("This needs the result of growth.fit, not of sample_prior.")
    names = fit["posterior"]["taxon"].to_numpy()
    draws = {k: predictive.some(x) for k, x in posterior_arrays(fit).items()}
    draws |= results.on_samplers_scale(draws, spec, names)
    x, y, idx = spec.arrays(table)
    sigma = results.sigma_of(draws, idx, spec)
    residuals = y - results.log_curve(draws, x, idx) + sigma**2 / 2
    rows = results.table_as_given(fit)[["age", "mass"]].to_numpy()
    taxa = [
        _split(str(name), rows[idx == j], x[idx == j], residuals[:, idx == j])
        for j, name in enumerate(names)
    ]
    return predictive.conclude(
        [
            *_residual_tests(taxa, spec, table),
            *_prior_tests(draws, names, spec),
            *_animal_tests(residuals / sigma, idx, table),
        ]
    )


def surprise(
    squares: float, terms: int, rest: float, spare: int, sigma_sd: float
) -> float:
    """The chance that `terms` new residuals have a sum of squares above `squares`.

    It is a chi-squared tail, averaged over what is known of sigma from its half-normal
    prior and from `spare` other residuals, whose sum of squares is `rest`. With many of
    those it is much like an F test.
    """
    rest = max(rest, 1e-12) if spare else 0.0
    least = np.sqrt(rest / spare) / 8 if spare else sigma_sd / 1000
    most = 6 * sigma_sd + np.sqrt(rest / max(spare, 1))
    log_sigma = np.linspace(np.log(min(least, sigma_sd / 8)), np.log(most), 400)
    var = np.exp(2 * log_sigma)
    log_density = (1 - spare) * log_sigma - (rest / var + var / sigma_sd**2) / 2
    p = grid_weights(log_density, 1.0) @ chdtrc(terms, squares / var)
    return float(np.clip(p, 1e-300, 1))


def _split(name: str, rows: np.ndarray, x: np.ndarray, residuals: np.ndarray) -> Taxon:
    basis = polynomials(x, degree=int(np.clip(len(x) // 3 + 1, 2, 5)))
    terms, line = residuals @ basis, basis[:, :2]
    left = residuals - terms[:, :2] @ line.T
    spare = len(x) - line.shape[1]
    return Taxon(name, rows, terms, (left**2).sum(axis=1), spare, deletions(left, line))


def _residual_tests(
    taxa: list[Taxon], spec: Spec, table: pd.DataFrame
) -> Iterator[Test]:
    row = noun(table)
    age, mass = (tables.called(table, name) for name in ("age", "mass"))
    all_rss, all_spare = sum(t.rss for t in taxa), sum(t.spare for t in taxa)
    num_rows = sum(len(t.rows) for t in taxa)
    if_bent = OTHER_CURVE[spec.curve]
    if_off = " ".join(
        [OTHER_PRIORS, *[UNPOOL] * spec.pooled, *[if_bent] * (spec.curve == "logistic")]
    )

    def chance(taxon: Taxon, squares: np.ndarray, terms: int, in_rss: bool) -> float:
        """`surprise` at a typical draw. The rest is all else with the same sigma."""
        rss, spare = (all_rss, all_spare) if spec.pooled else (taxon.rss, taxon.spare)
        part, rest = np.median([squares, rss - in_rss * squares], axis=1)
        return surprise(part, terms, rest, spare - in_rss * terms, spec.priors.sigma_sd)

    bent = {}
    for taxon in taxa:
        name, line, bends = taxon.name, taxon.terms[:, :2], taxon.terms[:, 2:]
        offset = np.quantile((line**2).sum(axis=1), 1 - MAX_MISSING)
        p = chance(taxon, np.full_like(taxon.rss, offset), line.shape[1], in_rss=False)
        complaint = f"The curve of {name!r} passes wide of its {row}s."
        yield Test(p * len(taxa) / SHARES["offset"], name, complaint, if_off)
        if bends.size:
            p = bent[name] = chance(
                taxon, (bends**2).sum(axis=1), bends.shape[1], in_rss=True
            )
            complaint = f"The {row}s of {name!r} bend away from its curve."
            yield Test(p * len(taxa) / SHARES["bend"], name, complaint, if_bent)
        if taxon.spare:
            i = np.median(taxon.deletions, axis=0).argmax()
            p = chance(taxon, taxon.deletions[:, i], 1, in_rss=True)
            complaint = (
                f"The {row} of {name!r} with {age} {taxon.rows[i, 0]:g} and {mass} "
                f"{taxon.rows[i, 1]:g} lies far from the trend of the others."
            )
            yield Test(p * num_rows / SHARES["row"], name, complaint, PROOFREAD)
        if taxon.spare and spec.pooled:
            p = chance(taxon, taxon.rss, taxon.spare, in_rss=True)
            complaint = f"The {row}s of {name!r} scatter too widely to share a sigma."
            yield Test(p * len(taxa) / SHARES["scatter"], name, complaint, UNPOOL)

    # Too slight in any one taxon, a pattern may be plain in all. Bends of any shape are
    # summed if they share a sigma, and if not, combined by Fisher's method. Tilts or bends
    # that go the same way are combined by Stouffer's.
    def together(p: float, name: str, how: str, advice: str) -> Test:
        complaint = f"The {row}s {how} away from their curves, most of all {name!r}."
        return Test(float(p) * 3 / SHARES["together"], name, complaint, advice)

    if bent and spec.pooled:
        bends = np.hstack([taxon.terms[:, 2:] for taxon in taxa])
        p = chance(taxa[0], (bends**2).sum(axis=1), bends.shape[1], in_rss=True)
    elif bent:
        p = chdtrc(2 * len(bent), -2 * np.log([*bent.values()]).sum())
    if bent:
        yield together(p, min(bent, key=lambda name: bent[name]), "bend", if_bent)
    for k, how, advice in [(1, "tilt", if_off), (2, "bend", if_bent)]:
        scores = {
            t.name: -ndtri(chance(t, t.terms[:, k] ** 2, 1, in_rss=k > 1) / 2)
            * np.sign(t.terms[:, k]).mean()
            for t in taxa
            if t.terms.shape[1] > k
        }
        if scores:
            z = sum(scores.values()) / np.sqrt(len(scores))
            name = max(scores, key=lambda name: z * scores[name])
            yield together(2 * ndtr(-abs(z)), name, how, advice)


def _animal_tests(
    z: np.ndarray, idx: np.ndarray, table: pd.DataFrame
) -> Iterator[Test]:
    """An analysis of variance: do a taxon's animals differ more than an animal's rows?

    z holds the residuals over sigma, of shape (draw, row), and idx each row's taxon.
    """
    if not animals.are_repeated(table):
        return

    def squares_about(groups: np.ndarray) -> tuple[np.ndarray, int]:
        means = pd.DataFrame(z.T).groupby(groups).transform("mean").to_numpy().T
        return ((z - means) ** 2).sum(axis=1), len(groups) - len(set(groups))

    total, total_df = squares_about(idx)
    within, within_df = squares_about(table["animal"].to_numpy())
    between_df = total_df - within_df
    with np.errstate(divide="ignore"):  # an animal's rows may all be copies
        ratio = np.median((total - within) / between_df / (within / within_df))
    column = tables.called(table, "animal")
    yield Test(
        float(fdtrc(between_df, within_df, ratio)) / SHARES["animal"],
        f"the column {column}",
        f"Rows that share a value of {column!r} tend to lie on one side of their curve.",
        f"Give each {column!r} a curve of its own.",
    )


def _prior_tests(draws: Draws, taxa: np.ndarray, spec: Spec) -> Iterator[Test]:
    """A draw of each coefficient, or pooled of mu and tau, could be one from its prior."""
    z = {}
    for name in spec.names:
        mean, sd, tau_sd = spec.priors.coefficients[name]
        if spec.pooled:
            z[f"mu_{name}", ""] = (draws[f"mu_{name}"] - mean) / sd
            z[f"tau_{name}", ""] = draws[f"tau_{name}"] / tau_sd
        else:
            for taxon, x in zip(map(str, taxa), draws[name].T, strict=True):
                z[f"{name} of {taxon!r}", taxon] = (x - mean) / sd
    for (what, subject), values in z.items():
        out = float(np.median(abs(values)))
        complaint = (
            f"The data put {what} {out:.1f} standard deviations into its prior's tail."
        )
        p = float(2 * ndtr(-out)) * len(z) / SHARES["prior"]
        yield Test(p, subject, complaint, OTHER_PRIORS)
