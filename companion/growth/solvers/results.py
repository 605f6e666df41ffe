"""A fit as the reader gets it: in the table's own units, with the table inside.

Samplers work on age / ref_age and mass / ref_mass, and on the logs of a, b and d.
A coefficient has shape (..., taxon), and so has sigma unless it is pooled.
"""

import json
from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr

from companion.growth.curves import growth_loglik, log_logistic_curve
from companion.growth.data import Fossils, encode_taxa, shift_ages
from companion.growth.priors import COEFFICIENTS, Prior, Priors
from companion.growth.spec import Draws, Spec
from companion.inference.results.draws import (
    keep_headers,
    posterior_arrays,
    to_dataset,
    with_headers,
)


def log_curve(draws: Draws, log_age: np.ndarray, idx: np.ndarray) -> np.ndarray:
    """log f at each log_age, for the taxa idx, on the samplers' scale: (..., age)."""
    if "log_d" not in draws:
        return draws["a"][..., idx] + draws["b"][..., idx] * log_age
    coefficients = (draws[name][..., idx] for name in COEFFICIENTS["logistic"])
    return log_logistic_curve(log_age, *coefficients)


def log_likelihood(draws: Draws, fossils: Fossils, spec: Spec) -> np.ndarray:
    """The log density of each fossil's log mass, in any unit: (..., fossil)."""
    log_age, log_mass, idx = fossils
    curve = log_curve(draws, log_age, idx)
    return growth_loglik(log_mass, curve, sigma_of(draws, idx, spec))


def in_table_units(draws: Draws, spec: Spec, taxa: np.ndarray) -> Draws:
    """a, b (and c, d) in the table's own units; sigma, mu and tau as they are.

        log-linear:  a + log ref_mass - b log ref_age,  b
        logistic:    ref_mass e^log_a,  ref_mass e^log_b,  c + log ref_age,  e^log_d

    Draws carry their probability with them, so this owes no Jacobian.
    """
    age, mass = spec.priors.references(taxa)
    if spec.curve == "loglinear":
        a = draws["a"] + np.log(mass) - draws["b"] * np.log(age)
        natural = {"a": a, "b": draws["b"]}
    else:
        natural = {
            "a": mass * np.exp(draws["log_a"]),
            "b": mass * np.exp(draws["log_b"]),
            "c": draws["c"] + np.log(age),
            "d": np.exp(draws["log_d"]),
        }
    shared = [f"{part}_{name}" for part in ("mu", "tau") for name in spec.names]
    others = ["sigma", *shared] if spec.pooled else ["sigma"]
    return natural | {name: draws[name] for name in others}


def on_samplers_scale(draws: Draws, spec: Spec, taxa: np.ndarray) -> Draws:
    """The coefficients and sigma, back from `in_table_units`."""
    log_age, log_mass = np.log(spec.priors.references(taxa))
    if spec.curve == "loglinear":
        a = draws["a"] - log_mass + draws["b"] * log_age
        return {"a": a, "b": draws["b"], "sigma": draws["sigma"]}
    return {
        "log_a": np.log(draws["a"]) - log_mass,
        "log_b": np.log(draws["b"]) - log_mass,
        "c": draws["c"] - log_age,
        "log_d": np.log(draws["d"]),
        "sigma": draws["sigma"],
    }


def sigma_of(draws: Draws, idx: np.ndarray, spec: Spec) -> np.ndarray:
    """sigma for the taxa idx, in a shape that broadcasts with `log_curve`."""
    return draws["sigma"][..., None] if spec.pooled else draws["sigma"][..., idx]


def label(draws: Draws, data: pd.DataFrame, spec: Spec) -> xr.Dataset:
    """Draws of shape (chain, draw, ...) in the table's units, with their axes named."""
    _, taxa = encode_taxa(data["taxon"].to_numpy())
    draws = in_table_units(draws, spec, taxa)
    dims = {name: ["taxon"] for name, value in draws.items() if value.ndim == 3}
    return to_dataset(draws, dims, {"taxon": taxa})


def describe(
    groups: Mapping[str, xr.Dataset],
    data: pd.DataFrame,
    spec: Spec,
    age_offset: float = 0.0,
) -> xr.DataTree:
    """Groups of draws, joined with the table and the model that they belong to.

    The table's ages are the model's: they include `age_offset`.
    """
    table = data.filter(["taxon", "age", "mass", "animal"])
    table = table.rename(columns={"taxon": "taxon_name"})
    table = table.reset_index(drop=True).rename_axis("fossil")
    tree = xr.DataTree.from_dict(
        {
            **groups,
            "observed_data": np.log(table["mass"]).to_frame("log_mass").to_xarray(),
            "constant_data": table.astype({"taxon_name": object}).to_xarray(),
        }
    )
    priors = json.dumps(spec.priors._asdict(), default=float)
    tree.attrs = {"curve": spec.curve, "pooling": spec.pooling, "priors": priors}
    if age_offset:
        tree.attrs["age_offset"] = float(age_offset)
    return keep_headers(tree, data)


def assemble(
    raw: xr.DataTree, data: pd.DataFrame, spec: Spec, age_offset: float = 0.0
) -> xr.DataTree:
    """The finished fit, from a sampler's posterior, statistics and attributes.

    It gains the table, the priors, and each fossil's log likelihood under each draw, so
    that prediction and cross-validation need nothing else.
    """
    draws = posterior_arrays(raw)
    pointwise = {"log_mass": log_likelihood(draws, spec.arrays(data), spec)}
    groups = {
        "posterior": label(draws, data, spec),
        "log_likelihood": to_dataset(pointwise, {"log_mass": ["fossil"]}),
    }
    if "sample_stats" in raw:
        groups["sample_stats"] = raw["sample_stats"].to_dataset()
    fit = describe(groups, data, spec, age_offset)
    fit.attrs.update(raw.attrs)
    return fit


def is_fit(fit: object) -> bool:
    """Whether this came from `growth.fit` or `growth.sample_prior`."""
    return isinstance(fit, xr.DataTree) and {"curve", "priors"} <= fit.attrs.keys()


def spec_of(fit: xr.DataTree) -> Spec:
    """The model and priors behind a fit, even one read back from NetCDF."""
    if not is_fit(fit):
        raise ValueError("This needs the result of growth.fit or growth.sample_prior.")
    stored = json.loads(fit.attrs["priors"])
    stored["coefficients"] = {k: Prior(*v) for k, v in stored["coefficients"].items()}
    return Spec(fit.attrs["curve"], fit.attrs["pooling"], Priors(**stored))


def table_of(fit: xr.DataTree) -> pd.DataFrame:
    """The table behind a fit: `taxon`, `age` and `mass`, as the model sees them."""
    spec_of(fit)
    table = fit["constant_data"].to_dataset().to_dataframe().reset_index(drop=True)
    return with_headers(table.rename(columns={"taxon_name": "taxon"}), fit)


def age_offset_of(fit: xr.DataTree) -> float:
    """What a fit added to the ages of its table."""
    return float(fit.attrs.get("age_offset", 0.0))


def table_as_given(fit: xr.DataTree) -> pd.DataFrame:
    """The table behind a fit, with the user's own ages."""
    return shift_ages(table_of(fit), -age_offset_of(fit))
