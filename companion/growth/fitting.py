"""`growth.fit`: a table in, posterior draws out."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal, get_args

import numpy as np
import pandas as pd
import xarray as xr

from companion.growth import animals, exact
from companion.growth.data import Fossils, clean, shift_ages
from companion.growth.priors import PUBLISHED, Curve, Pooling, Priors
from companion.growth.scaling import scaled
from companion.growth.solvers import libraries, walkers
from companion.growth.solvers.results import assemble
from companion.growth.spec import Sampling, Spec
from companion.growth.validation.predictive import predictive_check
from companion.growth.validation.propriety import require_proper
from companion.inference import diagnostics
from companion.inference.arguments import require_choice, require_whole

type Engine = Literal["exact", "numpy", "pymc", "blackjax"]
type PriorChoice = Literal["scaled", "published"] | Priors

FASTEST: dict[Curve, Engine] = {"loglinear": "exact", "logistic": "numpy"}
ENOUGH = 1000  # draws a chain: fewer cannot show that the chains have converged
MAX_VALUES = 20_000_000  # chains times draws times rows


def fit(
    data: pd.DataFrame | None = None,
    *,
    names: Mapping[str, str] | None = None,
    age_offset: float = 0.0,
    curve: Curve = "loglinear",
    pooling: Pooling = "unpooled",
    priors: PriorChoice = "scaled",
    engine: Engine | None = None,
    draws: int = 1000,
    chains: int = 4,
    seed: int = 0,
    ref_age: float | None = None,
    ref_mass: float | None = None,
    plain: bool = False,
    target_accept: float | None = None,
) -> xr.DataTree:
    """Fit a growth model to `taxon`, `age` and `mass`: by default, the tyrannosaurids'.

    If your columns are called otherwise, say so, as in `names={"mass": "weight"}`. Both
    curves are in log age, so a table with age 0 needs an `age_offset`, such as the time
    from conception to birth. The coefficients then describe age + age_offset, while
    predictions and figures keep to the table's own ages. Every row is taken for another
    animal, and the verdict says so if a column seems to show otherwise.

    The posterior holds `a` and `b` (logistic: `a`, `b`, `c`, `d`) by taxon, in the
    table's own units, and `sigma`. A pooled one adds `mu_*` and `tau_*`, which describe
    mass / ref_mass against age / ref_age, as the priors do. Taxa far apart in size or
    life span have reference animals of their own: see `scaled`.

    The default engine is "exact" for the log-linear curve and "numpy" for the logistic.
    "pymc" and "blackjax" fit all four models. A fit whose diagnostics fall short tries
    harder, and in the end raises UntrustworthyFit. The verdict is in
    `fit.attrs["diagnostics"]`. It includes a predictive check: a fit whose curves miss
    their fossils is returned all the same, with a MisfitWarning that says where.

    `plain=True` is for studying failures. It runs NUTS once, at `target_accept`, on the
    model just as `pymc_model` or `logdensity` states it, and returns the draws whatever
    the verdict.
    """
    table = shift_ages(clean(data, names=names, age_offset=age_offset), age_offset)
    spec = specify(table, curve, pooling, priors, ref_age, ref_mass)
    engines = ("blackjax", "pymc") if plain else (FASTEST[curve], "pymc", "blackjax")
    engine = engine or ("blackjax" if plain else FASTEST[curve])
    require_choice("engine", engine, engines)
    sampling = settings(len(table), draws, chains, seed)
    if target_accept is not None and not (plain and 0 < target_accept < 1):
        raise ValueError("target_accept needs plain=True, and lies between 0 and 1.")
    require_proper(table, spec)

    def finish(raw: xr.DataTree) -> xr.DataTree:
        raw.attrs.update(engine=engine, seed=seed, plain=int(plain))
        diagnostics.attach(
            raw, replace(diagnostics.read(raw), note=animals.caveat(table))
        )
        found = assemble(raw, table, spec, age_offset)
        return diagnostics.attach_check(found, predictive_check(found))

    if plain:
        if engine == "pymc":
            from companion.growth.model import sample as with_nuts
        else:
            from companion.growth.density import sample as with_nuts

        raw = with_nuts(
            table,
            *spec,
            draws=sampling.draws,
            chains=sampling.chains,
            seed=sampling.seed,
            target_accept=target_accept or 0.8,
        )
        return finish(diagnostics.attach(raw, diagnostics.read(raw)))
    fossils = spec.arrays(table)
    try:
        return finish(sample(fossils, table["taxon"].nunique(), spec, sampling, engine))
    except diagnostics.UntrustworthyFit as failure:
        failure.fit = finish(failure.fit)
        raise


def specify(
    table: pd.DataFrame,
    curve: Curve,
    pooling: Pooling,
    priors: PriorChoice,
    ref_age: float | None = None,
    ref_mass: float | None = None,
) -> Spec:
    """The model that `fit`'s arguments name, or a ValueError that says what is wrong.

    Scaled priors are worked out here, once. Refits and simulations reuse the result, so
    their reference animal stays that of the whole table.
    """
    require_choice("curve", curve, get_args(Curve.__value__))
    require_choice("pooling", pooling, get_args(Pooling.__value__))
    if not isinstance(priors, Priors):
        require_choice("priors", priors, ("scaled", "published"))
        if priors == "scaled":
            return Spec(curve, pooling, scaled(table, ref_age, ref_mass))
        priors = PUBLISHED
    if ref_age is not None or ref_mass is not None:
        raise ValueError('ref_age and ref_mass go with priors="scaled" only.')
    spec = Spec(curve, pooling, priors)
    references = priors.references(table["taxon"].unique())
    for name in spec.names:
        mean, *sds = priors.coefficients.get(name, (np.nan,))
        positive = np.array([*sds, priors.sigma_sd, *references.flat])
        if not (np.isfinite([mean, *positive]).all() and (positive > 0).all()):
            raise ValueError(
                f"The priors need a finite mean for {name!r}, and positive scales, "
                "ref_age and ref_mass."
            )
    return spec


def settings(rows: int, draws: int, chains: int, seed: int) -> Sampling:
    """A sampler's settings, or a ValueError if they are not whole numbers or too large.

    A fit keeps a log likelihood for every draw and row, so `rows` limits the draws.
    """
    require_whole("draws", draws, 1)
    require_whole("chains", chains, 2)
    require_whole("seed", seed, 0)
    if chains * max(draws, ENOUGH) * max(rows, 20) > MAX_VALUES:
        raise ValueError(
            f"For {rows:,} rows, the limit is {MAX_VALUES // max(rows, 20):,} draws "
            "over all chains."
        )
    return Sampling(int(draws), int(chains), int(seed))


def sample(
    fossils: Fossils,
    num_taxa: int,
    spec: Spec,
    sampling: Sampling,
    engine: str | None = None,
) -> xr.DataTree:
    """Draws that pass their diagnostics, relative to the reference animal.

    Args:
        fossils: From `priors.arrays(data)`.
        num_taxa: How many taxa there are. One may have no fossils, as in leave-one-out.
        spec: The model and its priors.
        sampling: Fewer than 1,000 draws are thinned from a run of 1,000.
        engine: By default, the fastest for the curve.

    It raises UntrustworthyFit if three attempts, each trying harder, all fall short.
    """
    engine = engine or FASTEST[spec.curve]
    if engine == "exact":
        return exact.sample(fossils, num_taxa, spec, sampling)

    def attempt(effort: int) -> xr.DataTree:
        full = sampling._replace(draws=max(sampling.draws, ENOUGH), effort=effort)
        if engine == "numpy":
            return walkers.sample(fossils, num_taxa, spec, full)
        return libraries.sample(fossils, num_taxa, spec, full, engine)

    tree = diagnostics.insist(attempt)
    return tree if sampling.draws >= ENOUGH else _thin(tree, sampling.draws)


def _thin(tree: xr.DataTree, draws: int) -> xr.DataTree:
    """Evenly spaced draws. Their mean's variance grows by 1 / kept - 1 / all."""
    report = diagnostics.read(tree)
    kept = report.draws * draws // ENOUGH
    extra = 1 / kept - 1 / report.draws
    report = replace(
        report,
        draws=kept,
        ess_bulk=1 / (1 / report.ess_bulk + extra),
        ess_tail=1 / (1 / report.ess_tail + extra),
    )
    chosen = tree.isel(draw=np.arange(draws) * ENOUGH // draws)
    for group in chosen.children.values():
        group.dataset = group.to_dataset().assign_coords(draw=range(draws))
    return diagnostics.attach(chosen, report)
