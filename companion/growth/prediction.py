"""What a model says about masses, before or after it has seen them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from companion import tables
from companion.growth.data import clean, shift_ages
from companion.growth.fitting import PriorChoice, settings, specify
from companion.growth.priors import Curve, Pooling
from companion.growth.solvers import results
from companion.growth.spec import Draws, Spec
from companion.inference.arguments import require_share, require_whole
from companion.inference.results.summary import quantiles

MAX_VALUES = 50_000_000  # draws times taxa times ages, where all are kept
NEW = "new"  # the label of a taxon that is not in the table


def draw_prior(
    rng: np.random.Generator, spec: Spec, num_taxa: int, size: tuple[int, ...] = ()
) -> Draws:
    """Ancestral sampling from the prior: sigma, any mu and tau, then the coefficients.

    They are relative to the reference animal. Each has the shape `size`, followed by an
    axis for the taxa if it has one value a taxon.
    """
    by_taxon = (*size, num_taxa)
    sigma = rng.normal(0, spec.priors.sigma_sd, size if spec.pooled else by_taxon)
    draws = {"sigma": np.abs(sigma)}
    for name in spec.names:
        mean, sd, tau_sd = spec.priors.coefficients[name]
        if spec.pooled:
            mu = draws[f"mu_{name}"] = rng.normal(mean, sd, size)
            tau = draws[f"tau_{name}"] = np.abs(rng.normal(0, tau_sd, size))
            draws[name] = rng.normal(mu[..., None], tau[..., None], by_taxon)
        else:
            draws[name] = rng.normal(mean, sd, by_taxon)
    return draws


def sample_prior(
    data: pd.DataFrame | None = None,
    *,
    names: Mapping[str, str] | None = None,
    age_offset: float = 0.0,
    curve: Curve = "loglinear",
    pooling: Pooling = "unpooled",
    priors: PriorChoice = "scaled",
    draws: int = 4000,
    seed: int = 0,
) -> xr.DataTree:
    """Like `fit`, with a group `prior` in place of `posterior`.

    Whatever predicts or plots from a fit does so from this too. `names` and `age_offset`
    are as in `fit`.
    """
    table = shift_ages(clean(data, names=names, age_offset=age_offset), age_offset)
    spec = specify(table, curve, pooling, priors)
    rng = settings(1, draws, 2, seed).rng()
    found = draw_prior(rng, spec, table["taxon"].nunique(), (1, draws))
    prior = results.label(found, table, spec)
    return results.describe({"prior": prior}, table, spec, age_offset)


def mass_draws(
    fit: xr.DataTree, ages: ArrayLike | None = None, *, new: bool = False, seed: int = 0
) -> xr.Dataset:
    """`curve`, the mean mass f, and `mass`, a new animal's: (chain, draw, taxon, age).

    Each draw is one animal that keeps its own error at all ages, so summaries by age
    are smooth. `ages` defaults to 60 from half the least age to a little past the most.
    `new` is as in `predict`.
    """
    require_whole("seed", seed, 0)
    spec, variables, ages = results.spec_of(fit), _variables(fit), _ages(fit, ages)
    if len(ages) > (most := MAX_VALUES // _curves(variables, new)):
        raise ValueError(f"For a fit of this size, the limit is {most:,} ages at once.")
    arrays = {str(name): x.to_numpy() for name, x in variables.data_vars.items()}
    taxa = variables["taxon"].to_numpy()
    references = spec.priors.references(taxa)
    if new:
        rng = np.random.default_rng([seed, 0, 2])
        draws = _from_population(rng, arrays, spec, results.table_of(fit))
        references = references[:, rng.integers(len(taxa), size=draws["sigma"].shape)]
        references, taxa = references[..., None], np.array([NEW])
    else:
        draws = results.on_samplers_scale(arrays, spec, taxa)
    ref_age, ref_mass = references[..., None]
    log_age = np.log((ages + results.age_offset_of(fit)) / ref_age)
    log_curve = results.log_curve(draws, log_age, np.arange(len(taxa))[:, None])
    sigma = draws["sigma"].reshape(*log_curve.shape[:2], -1, 1)
    rng = np.random.default_rng([seed, 0, 1])  # not the stream that made the draws
    noise = rng.standard_normal((*log_curve.shape[:3], 1))
    with np.errstate(over="ignore"):  # a vague prior can imagine anything
        curve = ref_mass * np.exp(log_curve)
        mass = curve * np.exp(sigma * noise - sigma**2 / 2)
    dims = ("chain", "draw", "taxon", "age")
    coords = {**variables.coords, "taxon": taxa, "age": ages}
    return xr.Dataset({"curve": (dims, curve), "mass": (dims, mass)}, coords)


def predict(
    fit: xr.DataTree,
    ages: ArrayLike | None = None,
    *,
    new: bool = False,
    level: float = 0.95,
    seed: int = 0,
) -> xr.Dataset:
    """Masses by (taxon, age), from a fit or from `sample_prior`. Bands are central.

    mean                              of a new animal's mass, which is also the curve's
    mean_error                        its Monte Carlo error, were the draws independent
    median                            of a new animal's mass
    geometric_mean                    exp(mean log mass), which is below the mean
    curve_low, curve_high             the credible band for the curve f
    predictive_low, predictive_high   the band for a new animal, which adds its scatter

    Where sigma is poorly known, a few huge draws make the mean: prefer the median.

    With `new=True`, a pooled fit predicts for one taxon, labelled "new", that is not in
    the table: each of its coefficients is Normal(mu, tau). Its mean can be infinite, and
    is left out. Where taxa have reference animals of their own, it takes one of theirs
    at random, so `fit.sel(taxon=[...])` says which it is like in size and life span.
    """
    require_share("level", level)
    ages, variables = _ages(fit, ages), _variables(fit)
    tails = [(1 - level) / 2, (1 + level) / 2]
    half_var = (variables["sigma"].to_numpy() ** 2 / 2).mean(axis=(0, 1))[..., None]

    def summarise(some_ages: np.ndarray) -> xr.Dataset:
        draws = mass_draws(fit, some_ages, new=new, seed=seed)
        curve, mass = (np.concatenate(draws[k].to_numpy()) for k in ("curve", "mass"))
        curve_low, curve_high = quantiles(curve, tails)
        low, high, median = quantiles(mass, [*tails, 0.5])
        columns = {
            "mean": curve.mean(axis=0),
            "mean_error": curve.std(axis=0) / np.sqrt(len(curve)),
            "median": median,
            "geometric_mean": np.exp(np.log(curve).mean(axis=0) - half_var),
            "curve_low": curve_low,
            "curve_high": curve_high,
            "predictive_low": low,
            "predictive_high": high,
        }
        if new:
            del columns["mean"], columns["mean_error"]
        coords = {"taxon": draws["taxon"], "age": some_ages}
        return xr.Dataset({k: (list(coords), x) for k, x in columns.items()}, coords)

    batches = -(-_curves(variables, new) * len(ages) * 20 // MAX_VALUES)
    parts = map(summarise, np.array_split(ages, min(batches, len(ages))))
    return xr.concat(list(parts), "age").assign_attrs(level=level)


def predict_prior(
    data: pd.DataFrame | None = None,
    *,
    curve: Curve = "loglinear",
    pooling: Pooling = "unpooled",
    priors: PriorChoice = "scaled",
    ages: ArrayLike | None = None,
    level: float = 0.95,
    seed: int = 0,
) -> xr.Dataset:
    """The prior predictive distribution: `predict` on `sample_prior`.

    It shows what masses a model believes in before it has seen any. The arguments are
    those of the two functions. Under a vague prior a few draws make the mean, so read the
    median and the bands.
    """
    prior = sample_prior(data, curve=curve, pooling=pooling, priors=priors, seed=seed)
    return predict(prior, ages, level=level, seed=seed)


def asymptotic_mass(fit: xr.DataTree) -> xr.DataArray:
    """a + b, the mean mass that a logistic curve approaches: (chain, draw, taxon).

    `fit` is a logistic fit, or its prior. Where no fossil is near full size, this rests on
    the prior and has a long right tail: report quantiles.
    """
    draws = _logistic(fit, "stops growing")
    return (draws["a"] + draws["b"]).rename("asymptotic_mass")


def peak_growth(fit: xr.DataTree) -> xr.Dataset:
    """The greatest df / d age as `rate`, and the `age` at it: (chain, draw, taxon).

    With p = sigmoid((log age - c) / d), the rate is b p (1 - p) / (d age), greatest at
    p = (1 - d) / 2: before the halfway point. A curve with d >= 1 grows fastest at
    birth, and gets age 0 and an infinite rate. So report quantiles, and not means.
    With an `age_offset`, the peak can come before the table's age 0.
    """
    draws = _logistic(fit, "has a peak growth rate")
    b, c, d = draws["b"], draws["c"], draws["d"]
    p = ((1 - d) / 2).where(d < 1)
    age = np.e**c * (p / (1 - p)) ** d
    rate = b * p * (1 - p) / (d * age)
    age = age.fillna(0.0) - results.age_offset_of(fit)
    return xr.Dataset({"rate": rate.fillna(np.inf), "age": age})


def ages_around(seen: pd.Series, age_offset: float = 0.0) -> np.ndarray:
    """Sixty ages, from half the least of those seen to a little past the most."""
    ends = np.array([seen.min() / 2, seen.max() * 15 / 14]) + age_offset
    return np.geomspace(ends[0], ends[1], 60) - age_offset


def typical_ages(fit: xr.DataTree) -> list[float]:
    """Up to five of the ages seen: the least, the quartiles and the most."""
    ages = _rows(fit)["age"].quantile(np.linspace(0, 1, 5), interpolation="nearest")
    return sorted({float(f"{age:.12g}") for age in ages})


def beyond_the_data(fit: xr.DataTree, ages: ArrayLike, new: bool) -> str | None:
    """A warning, if any of these predictions lies outside the ages seen of its taxon."""
    rows, ages = _rows(fit), _ages(fit, ages)
    seen = rows["age"].groupby(np.full(len(rows), NEW) if new else rows["taxon"])
    slack = 1e-9 * ages.max()
    beyond = (ages.min() + slack < seen.min()) | (ages.max() - slack > seen.max())
    if not beyond.any():
        return None
    names = [repr(str(name)) for name in beyond.index[beyond]]
    listed = ", ".join(names[:5]) + f" and {len(names) - 5} more" * (len(names) > 5)
    where = "in the table" if new else f"for {listed}"
    return (
        f"Some of these ages lie outside those seen {where}. There a prediction "
        "rests on the curve's assumed shape."
    )


def _rows(fit: xr.DataTree) -> pd.DataFrame:
    """The rows of those taxa that a fit still holds, after any `sel`."""
    table = results.table_as_given(fit)
    return table[table["taxon"].isin(_variables(fit)["taxon"].to_numpy())]


def _from_population(
    rng: np.random.Generator, draws: Draws, spec: Spec, table: pd.DataFrame
) -> Draws:
    """A new taxon for each draw of mu and tau, on the samplers' scale."""
    if not spec.pooled:
        raise ValueError(
            f"An unpooled fit says nothing of a new {tables.called(table, 'taxon')}, as "
            'it learns no population. Fit with pooling="pooled" (--pooling pooled).'
        )
    return {"sigma": draws["sigma"]} | {
        name: rng.normal(draws[f"mu_{name}"], draws[f"tau_{name}"])[..., None]
        for name in spec.names
    }


def _curves(variables: xr.Dataset, new: bool) -> int:
    """How many curves a prediction draws: one for each draw and taxon."""
    return variables["a"].size // (variables.sizes["taxon"] if new else 1)


def _variables(fit: xr.DataTree) -> xr.Dataset:
    results.spec_of(fit)
    return fit["posterior" if "posterior" in fit else "prior"].to_dataset()


def _logistic(fit: xr.DataTree, property_: str) -> xr.Dataset:
    if results.spec_of(fit).curve != "logistic":
        raise ValueError(f'No log-linear curve {property_}: fit curve="logistic".')
    return _variables(fit)


def _ages(fit: xr.DataTree, ages: ArrayLike | None) -> np.ndarray:
    seen, offset = results.table_as_given(fit)["age"], results.age_offset_of(fit)
    if ages is None:
        return ages_around(seen, offset)
    found = np.atleast_1d(np.asarray(ages, float))
    usable = (found + offset > 0) & (found < np.inf)
    if found.ndim > 1 or not (found.size and usable.all()):
        least = (
            f"{-offset:g}" if offset else "zero (age 0 needs a fit with an age_offset)"
        )
        raise ValueError(f"ages must be one or more finite numbers above {least}.")
    return found
