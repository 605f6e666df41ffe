"""Figures of the rat model. Each is one call, which returns its Figure.

A notebook shows a figure that ends a cell; elsewhere, call its `savefig`.
"""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from scipy.special import expit

from companion import style, tables
from companion.inference import diagnostics, plots
from companion.inference.quadrature import Grid, grid_weights
from companion.inference.results.summary import hdi
from companion.rats import exact, hyperprior
from companion.rats.data import clean, pooled_rate
from companion.rats.results import mean_prior_of, population, table_of
from companion.rats.solvers.marginal import MeanPrior

MAX_LABELS = 100  # beyond this, groups are told apart by position only
MASSES = (0.99, 0.9, 0.5)
REGIONS = "Exact 50, 90 and 99% regions"


def counts(data: pd.DataFrame | None = None) -> Figure:
    """Each group's count, above its size.

    `data` has `y`, `n` and optionally `group`, and defaults to the rats.
    """
    return _panels(clean(data), [_counts, _sizes])


def raw_rates(data: pd.DataFrame | None = None) -> Figure:
    """y / n in each group, and the pooled rate.

    These are the estimates under no pooling and under complete pooling. `data` has `y`,
    `n` and optionally `group`, and defaults to the rats.
    """
    return _panels(clean(data), [_raw_rates])


def posterior_means(fit: xr.DataTree) -> Figure:
    """The posterior mean of each theta, and of the population's rate a / (a + b)."""
    return _panels(_with_means(fit), [_posterior_means])


def four_panels(fit: xr.DataTree) -> Figure:
    """Counts, sizes, raw rates and posterior means, group by group."""
    fig = _panels(_with_means(fit), [_counts, _sizes, _raw_rates, _posterior_means])
    fig.axes[3].sharey(fig.axes[2])
    return fig


def forest(fit: xr.DataTree, prob: float = 0.95) -> Figure:
    """The posterior mean and highest-density interval of each theta.

    Each interval is the shortest that holds the share `prob` of that theta's draws.
    """
    table = _with_means(fit)
    low, high = hdi(fit["posterior"].to_dataset()[["theta"]], prob).T
    rows, few = np.arange(1, len(table) + 1), len(table) <= MAX_LABELS
    fig, (ax,) = _figure(
        1, 1, (6, np.clip(1.2 + 0.3 * len(table), 2, 10 if few else 7))
    )
    ax.hlines(
        rows, low, high, color=style.BLUE if few else style.SKY, rasterized=not few
    )
    ax.plot(
        table["mean"], rows, "o", markersize=3.5 if few else 0.5, rasterized=not few
    )
    ax.axvline(table["population"][0], color=style.RED, label="Population mean")
    if few:
        size = "medium" if len(table) <= 30 else 7
        ax.set_yticks(rows, map(plots.literal, table["group"]), fontsize=size)
    ax.set_xlabel(f"theta: mean and {prob:.0%} highest-density interval")
    ax.locator_params(axis="x", nbins=6)
    ax.set(
        ylabel=_label(table, "group", "Group") if few else "Row",
        ylim=(len(table) + 0.7, 0.3),
    )
    fig.legend(loc="outside upper right")
    return fig


def trace(fit: xr.DataTree) -> Figure:
    """The chains of a / (a + b), log(a + b), and the first and last theta."""
    theta = fit["posterior"]["theta"]
    style.use()
    ends = theta.isel(group=sorted({0, theta.sizes["group"] - 1}))
    return plots.trace(population(fit).assign(theta=ends))


def shrinkage(fit: xr.DataTree) -> Figure:
    """Posterior mean against raw rate: the smaller the group, the further it moves."""
    table = _with_means(fit)
    raw = table["y"] / table["n"]
    fig, (ax,) = _figure(1, 1, (6.5, 4.5))
    dots = ax.scatter(raw, table["mean"], c=table["n"], s=28, cmap="viridis_r")
    ends = [raw.min(), raw.max()]
    ax.plot(ends, ends, "--", color=style.GREY, zorder=0, label="No shrinkage")
    ax.axhline(
        table["population"][0], color=style.RED, zorder=0, label="Population mean"
    )
    ax.set(xlabel=_rate_label(table, " "), ylabel="Posterior mean of theta")
    ax.legend()
    fig.colorbar(dots, label=_label(table, "n", "Group size n"))
    return fig


def contours(data: pd.DataFrame | None = None) -> Figure:
    """The exact posterior of log(a / b) and log(a + b)."""
    fig, (ax,) = _figure(1, 1, (5.5, 4.5))
    draw_regions(ax, _exact(clean(data)))
    ax.set_title(REGIONS)
    return fig


def over_exact(fits: xr.DataTree | Mapping[str, xr.DataTree]) -> Figure:
    """Draws over the exact posterior of their table: one panel for each titled fit.

    `fits` is one fit, or a dict from titles to fits. A wrong density shows as draws that
    sit off the contours, however healthy its chains are.
    """
    if isinstance(fits, xr.DataTree):
        fits = {fits.attrs.get("title", ""): fits}
    columns = min(len(fits), 3 if len(fits) in (3, 5, 6) else 2)
    rows = -(-len(fits) // columns)
    size = (5.5, 4.7) if len(fits) == 1 else (3.4 * columns, 0.4 + 3.4 * rows)
    fig, axes = _figure(rows, columns, size)
    for (title, fit), ax in zip(fits.items(), axes, strict=False):
        a, b = (fit["posterior"][name].to_numpy().ravel() for name in "ab")
        with np.errstate(all="ignore"):
            u, v = np.log([a / b, a + b])[:, :: -(-len(a) // 4000)]
        ax.plot(u, v, ".", color=style.SKY, ms=2, alpha=0.5, rasterized=True, zorder=1)
        grid = _exact(table_of(fit), mean_prior_of(fit))
        draw_regions(ax, grid)
        ax.plot(
            *grid.weights @ grid.points, "+", color="black", ms=9, label="Exact mean"
        )
        ax.plot(
            u.mean(), v.mean(), "x", color=style.RED, mew=2, label="Mean of the draws"
        )
        report = diagnostics.read(fit)
        if report.divergences is not None:
            title += f"\nR-hat {report.rhat:.2f}, {report.divergences:,} divergences"
        ax.set_title(title.strip())
    for ax in axes[len(fits) :]:
        ax.remove()
    keys = [
        Line2D([], [], color="black", linewidth=1, label=REGIONS),
        *axes[0].lines[1:],
    ]
    fig.legend(handles=keys, loc="outside lower center", ncols=min(columns + 1, 3))
    return fig


def draw_regions(ax: Axes, grid: Grid, colour: str = "black") -> None:
    """Outline the smallest regions of (u, v) that hold 50, 90 and 99% of a posterior.

    These are highest-density regions. `grid` comes from `exact.posterior`.
    """
    u, v = (grid.quantile(k, expit(np.linspace(-9, 9, 100))) for k in (0, 1))
    points = np.stack(np.meshgrid(u, v), axis=-1).reshape(-1, 2)
    height = grid.logdensity(points)
    mass = grid_weights(height, np.outer(np.gradient(v), np.gradient(u)).ravel())
    order = np.argsort(-height)
    levels = np.interp(MASSES, mass[order].cumsum(), height[order])
    surface = height.reshape(len(v), len(u))
    ax.contour(u, v, surface, levels, colors=colour, linestyles="-", linewidths=1)
    ax.set(xlabel="log(a / b)", ylabel="log(a + b)")
    ax.use_sticky_edges = False


def figures(fit: xr.DataTree) -> dict[str, Figure]:
    """Every figure of one fit, by name."""
    drawn = [four_panels, forest, shrinkage, over_exact, trace]
    found = {draw.__name__: draw(fit) for draw in drawn}
    return found | ({"energy": plots.energy(fit)} if "sample_stats" in fit else {})


def _figure(
    rows: int, columns: int, size: tuple[float, float], **options: object
) -> tuple[Figure, np.ndarray]:
    style.use()
    return plots.figure(rows, columns, size, **options)


def _exact(table: pd.DataFrame, mean_prior: MeanPrior | None = None) -> Grid:
    y, n = table["y"].to_numpy(), table["n"].to_numpy()
    return exact.posterior(y, n, mean_prior=mean_prior or hyperprior.choose(y, n))


def _with_means(fit: xr.DataTree) -> pd.DataFrame:
    return table_of(fit).assign(
        mean=fit["posterior"]["theta"].to_numpy().mean(axis=(0, 1)),
        population=float(population(fit)["a/(a+b)"].mean()),
    )


def _panels(
    table: pd.DataFrame, panels: list[Callable[[Axes, pd.DataFrame], None]]
) -> Figure:
    fig, axes = _figure(len(panels), 1, (8, 1 + 1.6 * len(panels)), sharex=True)
    for panel, ax in zip(panels, axes, strict=True):
        panel(ax, table)
    rows = np.arange(1, len(table) + 1)
    names = [plots.literal(x) for x in table["group"]]
    numbered = names == [str(row) for row in rows]
    if len(table) <= (20 if numbered else 60):
        crowded = len(names) * max(map(len, names)) > 60
        ax.set_xticks(
            rows, names, rotation=90 * crowded, fontsize=8 if crowded else None
        )
    label = _label(table, "group", "Group") if numbered or len(table) <= 60 else "Row"
    ax.set(xlabel=label, xlim=(0.3, len(table) + 0.7))
    fig.align_ylabels()
    return fig


def _label(table: pd.DataFrame, column: str, otherwise: str) -> str:
    """The user's own name for a column, if it is not ours."""
    theirs = tables.called(table, column)
    return otherwise if theirs == column else plots.literal(theirs, 20)


def _rate_label(table: pd.DataFrame, gap: str) -> str:
    y, n = (_label(table, column, column) for column in "yn")
    return "Raw rate y / n" if (y, n) == ("y", "n") else f"{y} /{gap}{n}"


def _bars(ax: Axes, heights: pd.Series, label: str, colour: str) -> None:
    rows = np.arange(1, len(heights) + 1)
    if len(rows) <= MAX_LABELS:
        ax.bar(rows, heights, color=colour)
    else:
        ends = np.stack([np.c_[rows, 0 * rows], np.c_[rows, heights]], axis=1)
        ax.add_collection(
            LineCollection(list(ends), color=colour, linewidth=0.6, rasterized=True)
        )
    ax.set(ylabel=label, ylim=(0, 1.3 * heights.max()))


def _level(ax: Axes, height: float, label: str) -> None:
    ax.axhline(height, color=style.RED, linewidth=1.2, label=f"{label} {height:.3g}")
    ax.legend(loc="upper left", borderaxespad=0.1)


def _counts(ax: Axes, table: pd.DataFrame) -> None:
    _bars(ax, table["y"], _label(table, "y", "Count y"), style.GREY)


def _sizes(ax: Axes, table: pd.DataFrame) -> None:
    _bars(ax, table["n"], _label(table, "n", "Group size n"), style.GREY)


def _raw_rates(ax: Axes, table: pd.DataFrame) -> None:
    _bars(ax, table["y"] / table["n"], _rate_label(table, "\n"), style.SKY)
    _level(ax, pooled_rate(table["y"], table["n"]), "Pooled rate")


def _posterior_means(ax: Axes, table: pd.DataFrame) -> None:
    _bars(ax, table["mean"], "Posterior mean", style.BLUE)
    _level(ax, table["population"][0], "Population mean")
