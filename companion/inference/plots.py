"""Figures that suit any fit. Each function returns its Figure, in the current style.

A notebook shows a figure that ends a cell; elsewhere, call its `savefig`.
"""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from companion.inference import calibration
from companion.inference.results.summary import scalars

MAX_TRACES = 12


def figure(
    rows: int, columns: int, size: tuple[float, float], **options: object
) -> tuple[Figure, np.ndarray]:
    """A figure that pyplot does not keep or show unasked, and its axes in one row."""
    fig = plt.figure(figsize=size, layout="constrained")
    plt.close(fig)
    return fig, fig.subplots(rows, columns, squeeze=False, **options).ravel()  # type: ignore[call-overload]


def literal(name: object, width: int = 32) -> str:
    """A name from a user's table, fit for a label: dollar signs start no formula."""
    text = " ".join(str(name).split())
    return (text if len(text) <= width else text[: width - 1] + "…").replace("$", r"\$")


def trace(fit: xr.DataTree | xr.Dataset, names: Sequence[str] | None = None) -> Figure:
    """Each chain's distribution and path, for the first twelve scalars in `names`."""
    posterior = fit["posterior"].to_dataset() if isinstance(fit, xr.DataTree) else fit
    found = scalars(posterior if names is None else posterior[list(names)])
    rows = list(found.items())[:MAX_TRACES]
    fig, axes = figure(len(rows), 2, (8, 0.4 + 1.25 * len(rows)), width_ratios=[1, 2.2])
    for (name, chains), left, right in zip(rows, axes[::2], axes[1::2], strict=True):
        low, high = np.quantile(chains[np.isfinite(chains)], [0.001, 0.999])
        for chain in chains:
            left.stairs(*np.histogram(chain, 30, (low, high)), linewidth=1)
            right.plot(chain, linewidth=0.4, alpha=0.7, rasterized=True)
        left.set(title=literal(name), yticks=[])
        right.margins(x=0)
    axes[-1].set_xlabel("Draw (one colour a chain)")
    return fig


def energy(fit: xr.DataTree) -> Figure:
    """The energies that the chains must cover, and the steps in which they cover them."""
    values = fit["sample_stats"]["energy"].to_numpy()
    levels, steps = values - values.mean(), np.diff(values, axis=1)
    bfmi = ", ".join(
        f"{x:.2f}" for x in (steps**2).mean(axis=1) / values.var(1, ddof=1)
    )
    bins = np.linspace(-1, 1, 50) * np.quantile(abs(np.hstack([levels, steps])), 0.999)
    fig, (ax,) = figure(1, 1, (7, 3.2))
    for x, name in [(levels, "Energy, less its mean"), (steps, "Change between draws")]:
        ax.hist(x.ravel(), bins, density=True, alpha=0.55, label=name)
    ax.set(title=f"BFMI by chain: {bfmi}", xlabel="Energy", yticks=[])
    ax.legend()
    return fig


def ranks(
    results: Mapping[str, calibration.Calibration] | calibration.Calibration,
    names: Sequence[str] | None = None,
) -> Figure:
    """How far each quantity's ranks are from uniform; a right fit stays in the band.

    Give several results by name to see them together, over the band of the first.
    `names` picks the quantities.
    """
    results = results if isinstance(results, Mapping) else {"": results}
    first = next(iter(results.values()))
    names = [names] if isinstance(names, str) else list(names or first.p_values)
    if unknown := [name for name in names if name not in first.p_values]:
        raise ValueError(
            f"{str(unknown[0])!r} is not among {', '.join(first.p_values)}."
        )
    num_draws = first.ranks.num_draws
    even = np.arange(1, num_draws + 1) / (num_draws + 1)
    low, high = calibration.band(
        len(first.ranks.values[names[0]]), num_draws, first.level
    )
    rows = -(-len(names) // 2)
    fig, axes = figure(rows, 2, (7.5, 0.8 + 2 * rows), sharex=True, sharey=True)
    for name, ax in zip(names, axes, strict=False):
        ax.fill_between(even, low - even, high - even, color="0.88", linewidth=0)
        for i, (label, result) in enumerate(results.items()):
            ecdf = (result.ranks.values[name] <= np.arange(num_draws)[:, None]).mean(
                axis=1
            )
            ax.plot(even, ecdf - even, ["-", "--", ":", "-."][i % 4], label=label)
        ax.set_title(literal(name))
    for ax in axes[len(names) :]:
        ax.remove()
    fig.supxlabel("Rank of the true value, as a fraction", fontsize="medium")
    fig.supylabel("ECDF less the uniform's", fontsize="medium")
    if len(results) > 1:
        fig.legend(handles=list(axes[0].lines), loc="outside upper center", ncols=2)
    return fig


def comparison(table: pd.DataFrame) -> Figure:
    """The table from `cross_validation.compare`, with one standard error each way."""
    fig, axes = figure(
        1, 3, (8, 1.1 + 0.45 * len(table)), sharey=True, width_ratios=[3, 3, 2]
    )
    rows = np.arange(len(table))
    axes[0].errorbar(table["elpd"], rows, xerr=table["se"], fmt="o")
    axes[1].errorbar(table["difference"], rows, xerr=table["difference_se"], fmt="o")
    axes[1].axvline(0, color="0.6", linewidth=0.8, zorder=0)
    axes[2].barh(rows, table["weight"], height=0.5)
    axes[0].set_yticks(rows, [literal(name) for name in table.index])
    axes[0].set(xlabel="elpd ± 1 se", ylim=(len(table) - 0.5, -0.5))
    axes[1].set(xlabel="Difference from the best ± 1 se")
    axes[2].set(xlabel="Stacking weight", xlim=(0, 1))
    return fig
