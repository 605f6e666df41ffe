"""Fit the rat model to the rats, or to any table of counts."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from typing import Literal, get_args

import numpy as np
import pandas as pd
import xarray as xr

from companion.inference import diagnostics
from companion.inference.arguments import require_choice, require_whole, shown
from companion.inference.quadrature import Grid
from companion.inference.results.draws import keep_headers, posterior_arrays, to_tree
from companion.rats import exact, hyperprior
from companion.rats.data import clean
from companion.rats.solvers import collapsed, marginal
from companion.rats.validation.predictive import predictive_check

Engine = Literal["exact", "pymc", "blackjax"]

CHAINS = 4
MIN_DRAWS = 50
MAX_VALUES = 100_000_000  # of theta, over all chains: 800 MB
EFFORTS = ((2, 0.95), (6, 0.99), (15, 0.999))  # (transitions a draw, target_accept)
SCALED = (
    "The book's flat prior on a/(a+b) would overrule counts with such extreme "
    "rates, so a Beta({:.4g}, {:.4g}) took its place."
)


def fit(
    data: pd.DataFrame | None = None,
    *,
    names: Mapping[str, str] | None = None,
    engine: Engine | None = None,
    draws: int = 1000,
    seed: int = 0,
    plain: bool = False,
) -> xr.DataTree:
    """Draws of `a`, `b` and `theta` (dim "group"): four chains of `draws` each.

    `data` has the columns `y`, `n` and optionally `group`, and defaults to the rats.
    If yours are called otherwise, say so, as in `names={"y": "deaths"}`.

    The default engine, "exact", draws independently from a grid. "pymc" and "blackjax"
    run NUTS with theta integrated out; if their diagnostics fall short they try harder,
    and in the end raise UntrustworthyFit. The verdict is in `fit.attrs["diagnostics"]`.
    It includes a predictive check: if the groups do not suit one Beta population, the
    fit is returned all the same, with a MisfitWarning that says why.

    The hyperprior is the book's, except for a table of few and very rare events, where
    that would overrule the data (see `hyperprior.py`). The verdict then says so.

    a and b have no finite mean: report log(a + b) and a / (a + b), as `summary` does.

    `plain=True` runs NUTS once on the model just as `logdensity` or `pymc_model` states
    it, always under the book's hyperprior, and returns the draws whatever the verdict.
    """
    table = clean(data, names=names)
    engines = ("blackjax", "pymc") if plain else get_args(Engine)
    if engine is None:
        engine = "blackjax" if plain else "exact"
    require_choice("engine", engine, engines)
    most = MAX_VALUES // (CHAINS * max(len(table), 100))
    if not isinstance(draws, Integral) or not MIN_DRAWS <= draws <= most:
        raise ValueError(
            f"draws must be a whole number from {MIN_DRAWS} to {most:,} for a table of "
            f"this size, not {shown(draws)}."
        )
    require_whole("seed", seed, 0)

    rng = np.random.default_rng(seed)
    y, n = table["y"].to_numpy(), table["n"].to_numpy()
    prior = marginal.FLAT if plain else hyperprior.choose(y, n)

    def finish(tree: xr.DataTree) -> xr.DataTree:
        tree.attrs.update(engine=engine, seed=seed, mean_prior=list(prior))
        if prior != marginal.FLAT:
            note = SCALED.format(*prior)
            diagnostics.attach(tree, replace(diagnostics.read(tree), note=note))
        return diagnostics.attach_check(tree, predictive_check(tree))

    if plain:
        return finish(_from_plain(table, engine, int(draws), int(seed)))
    grid = exact.posterior(y, n, mean_prior=prior)

    def attempt(effort: int) -> xr.DataTree:
        return _from_nuts(rng, table, prior, grid, draws, engine, *EFFORTS[effort])

    if engine == "exact":
        return finish(_from_grid(rng, table, grid, draws))
    return diagnostics.insist(attempt, len(EFFORTS), finish)


def to_fit(
    table: pd.DataFrame,
    posterior: dict[str, np.ndarray],
    stats: dict[str, np.ndarray] | None = None,
) -> xr.DataTree:
    """Draws and their table as one tree, from which every figure can be made.

    Args:
        table: `group`, `y` and `n`, one row a group.
        posterior: `a` and `b` of shape (chain, draw), and `theta` (chain, draw, group).
        stats: The sampler's statistics, such as `diverging`, of shape (chain, draw).
    """
    coords = {"group": np.array(table["group"].tolist())}
    tree = to_tree(posterior, stats, dims={"theta": ["group"]}, coords=coords)
    for node, name in [("observed_data", "y"), ("constant_data", "n")]:
        tree[node] = xr.Dataset({name: ("group", table[name].to_numpy())}, coords)
    return keep_headers(tree, table)


def _from_plain(
    table: pd.DataFrame, engine: Engine, draws: int, seed: int
) -> xr.DataTree:
    if engine == "pymc":
        from companion.rats.model import sample
    else:
        from companion.rats.density import sample

    raw = sample(table, draws=draws, seed=seed)
    stats = {str(k): x.to_numpy() for k, x in raw["sample_stats"].data_vars.items()}
    tree = to_fit(table, posterior_arrays(raw), stats)
    return diagnostics.attach(tree, diagnostics.read(tree))


def _from_grid(
    rng: np.random.Generator, table: pd.DataFrame, grid: Grid, draws: int
) -> xr.DataTree:
    y, n = table["y"].to_numpy(), table["n"].to_numpy()
    points = grid.sample(rng, CHAINS * draws).reshape(CHAINS, draws, 2)
    report = diagnostics.of_exact(CHAINS * draws, grid.errors.max())
    return diagnostics.attach(
        to_fit(table, exact.with_rates(rng, points, y, n)), report
    )


def _from_nuts(
    rng: np.random.Generator,
    table: pd.DataFrame,
    prior: marginal.MeanPrior,
    grid: Grid,
    draws: int,
    engine: Engine,
    thin: int,
    target_accept: float,
) -> xr.DataTree:
    y, n = table["y"].to_numpy(), table["n"].to_numpy()
    counts = marginal.tally(y, n, prior)
    thin *= -(-1000 // draws)  # short chains cannot show that they have converged
    # A chain cannot know of a peak that it never visits, but the grid does.
    marks = grid.quantile(1, np.linspace(0.001, 0.999, 999))
    run = collapsed.sample(
        counts,
        engine,
        low=marks[0],
        high=marks[-1],
        draws=thin * draws,
        target_accept=target_accept,
        seed=int(rng.integers(2**31)),
    )
    z, v = (run["posterior"][name].to_numpy() for name in "zv")
    stats = {str(k): x.to_numpy() for k, x in run["sample_stats"].data_vars.items()}
    whole_run = diagnostics.of_chains({"z": z, "v": v}, stats)

    points = collapsed.to_points(z[:, ::thin], v[:, ::thin], counts)
    posterior = exact.with_rates(rng, points, y, n)
    # Each theta is a fresh draw given a and b, so a few groups can speak for the rest.
    some_theta = posterior["theta"][..., :: -(-len(y) // 100)]
    kept = diagnostics.of_chains(
        posterior | {"theta": some_theta, "u": points[..., 0], "v": points[..., 1]}
    )
    report = replace(
        whole_run,
        draws=kept.draws,
        ess_bulk=kept.ess_bulk,
        ess_tail=kept.ess_tail,
        worst=kept.worst,
        unvisited=float(np.mean((marks < v.min()) | (marks > v.max()))),
        rhat=kept.rhat if draws >= 1000 else whole_run.rhat,
    )
    kept_stats = {name: x[:, ::thin] for name, x in stats.items()}
    kept_stats["diverging"] = (
        stats["diverging"].reshape(CHAINS, draws, thin).any(axis=2)
    )
    return diagnostics.attach(to_fit(table, posterior, kept_stats), report)
