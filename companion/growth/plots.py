"""Figures of the growth models. Each is one call, which returns its Figure.

A notebook shows a figure that ends a cell; elsewhere, call its `savefig`. The axes say
years and kilograms only for the tyrannosaurids. Other tables lend their columns' names.
"""

from typing import Any, Literal

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter
from numpy.typing import ArrayLike

from companion import style, tables
from companion.growth import prediction
from companion.growth.curves import age_at_mass, logistic_curve
from companion.growth.data import clean, is_ours
from companion.growth.priors import PUBLISHED
from companion.growth.scaling import scaled
from companion.growth.solvers.results import (
    age_offset_of,
    spec_of,
    table_as_given,
    table_of,
)
from companion.inference import plots

type Scale = Literal["linear", "log"]

MAX_PANELS = 12  # taxa in one figure
OVERLAID = [(style.GREY, "--"), (style.PURPLE, ":"), (style.SKY, "-.")]


def fossils(data: pd.DataFrame | None = None, *, scale: Scale = "log") -> Figure:
    """Mass against age, one colour and marker a taxon.

    Args:
        data: A table with `taxon`, `age` and `mass`. By default, the tyrannosaurids'.
        scale: Of both axes. On "log", a power law is a straight line. It has no age 0,
            so a table with one is drawn on "linear".
    """
    return _scatter(clean(data, age_offset=1), scale)  # any offset lets age 0 through


def _scatter(table: pd.DataFrame, scale: Scale) -> Figure:
    fig, (ax,) = _figure(1, 1, (7, 4.2))
    for k, (taxon, colour) in enumerate(style.colours(table["taxon"]).items()):
        rows, marker = table[table["taxon"] == taxon], "os^Dv"[k % 5]
        label = " " + plots.literal(taxon)  # a legend would skip "_name"
        ax.plot(rows["age"], rows["mass"], marker, color=colour, label=label)
    _axes(ax, scale if table["age"].min() > 0 else "linear")
    ax.set_xlabel(_labels(table)[0])
    ax.set_ylabel(_labels(table)[1])
    if table["taxon"].nunique() <= MAX_PANELS:
        theirs = tables.called(table, "taxon")
        title = None if theirs == "taxon" else plots.literal(theirs)
        ax.legend(loc="upper left", title=title)
    return fig


def logistic(
    a: float = 1,
    b: float = 5,
    c: float = 10,
    d: float = 3,
    log_age: ArrayLike | None = None,
) -> Figure:
    """The logistic curve, with the part that each coefficient plays, and its inverse.

    The arguments are those of `curves.logistic_curve`. `log_age` defaults to c ± 6 d.
    """
    if not min(a, b, d) > 0:
        raise ValueError("The logistic curve needs a, b and d above zero.")
    fig, (curve, inverse) = _figure(1, 2, (8, 3.4))
    x = c + d * np.linspace(-6, 6, 200) if log_age is None else np.asarray(log_age)
    curve.plot(x, logistic_curve(x, a, b, c, d))
    mass = logistic_curve(c + d * np.linspace(-6, 6, 200), a, b, c, d)
    inverse.plot(mass, np.log(age_at_mass(mass, a, b, c, d)))
    curve.set(title="The curve", xlabel="Log age", ylabel="Mean mass")
    inverse.set(title="Its inverse", xlabel="Mean mass", ylabel="Log age")
    levels = {"$a$": a, "$a + b/2$": a + b / 2, "$a + b$": a + b}
    for name, level in levels.items():
        curve.axhline(level, color=style.GREY, linewidth=0.7, linestyle=":")
        inverse.axvline(level, color=style.GREY, linewidth=0.7, linestyle=":")
        at = curve.get_yaxis_transform()
        curve.text(1.01, level, name, transform=at, va="center", color=style.GREY)
    curve.plot(c, a + b / 2, "o", color=style.RED)
    curve.annotate("$c$", (c, a + b / 2), (7, -13), textcoords="offset points")
    fig.suptitle(f"a = {a:g}, b = {b:g}, c = {c:g}, d = {d:g}")
    return fig


def bands(
    *fits: xr.DataTree,
    labels: list[str] | None = None,
    ages: ArrayLike | None = None,
    level: float = 0.95,
    centre: Literal["median", "mean", "geometric_mean"] = "median",
    scale: Scale | None = None,
    taxa: list[str] | None = None,
) -> Figure:
    """One panel a taxon: its fossils, and what each fit or `sample_prior` predicts.

    One fit shows its curve band inside its predictive band. Up to four overlay their
    predictive bands, the last in the taxon's colour. Priors default to a log scale.
    Taxa that are far apart in size or life span get axes of their own.
    """
    if not 1 <= len(fits) <= len(OVERLAID) + 1:
        raise ValueError(f"bands takes from one to {len(OVERLAID) + 1} fits.")
    names = [plots.literal(x, 48) for x in labels or (_title(f, fits) for f in fits)]
    table, offset = table_as_given(fits[-1]), age_offset_of(fits[-1])
    colours = style.colours(table["taxon"])
    taxa = taxa or list(colours)
    if len(taxa) > MAX_PANELS or not set(taxa) <= set(colours):
        raise ValueError(f"Pass taxa=[...] with up to {MAX_PANELS} of the fit's taxa.")
    priors = scaled(table_of(fits[-1]))
    shared = not any(isinstance(x, dict) for x in (priors.ref_age, priors.ref_mass))
    scale = scale or ("log" if any("prior" in fit for fit in fits) else "linear")
    fig, axes = _panels(table, len(taxa), shared)

    def predict(some: list[str], at: ArrayLike | None) -> list[xr.Dataset]:
        return [prediction.predict(f.sel(taxon=some), at, level=level) for f in fits]

    common = predict(taxa, ages) if shared else None
    keys: list[Any] = []  # (band, line) pairs for the legend
    for taxon, ax in zip(taxa, axes, strict=True):
        looks = [*OVERLAID[: len(fits) - 1], (colours[taxon], "-")]
        own = table[table["taxon"] == taxon]
        at = prediction.ages_around(own["age"], offset) if ages is None else ages
        for each, (colour, dashes) in zip(
            common or predict([taxon], at), looks, strict=True
        ):
            one = each.sel(taxon=taxon)
            (line,) = ax.plot(one["age"], one[centre], dashes, color=colour)
            keys.append((_band(ax, one, "predictive", colour, 0.18), line))
        if len(fits) == 1:
            keys.append((_band(ax, one, "curve", colour, 0.3), line))
        ax.plot(own["age"], own["mass"], "o", color="black", markersize=3.5)
        ax.set_title(_taxon_label(table, taxon))
    for ax, shown in (
        [(axes[0], taxa)] if shared else zip(axes, ([t] for t in taxa), strict=True)
    ):
        _axes(ax, scale, log_age=table["age"].min() > 0)
        if scale == "linear":  # a wide band must not flatten the fossils
            ax.set_ylim(0, 1.4 * table["mass"][table["taxon"].isin(shown)].max())
            ax.set_xlim(left=0)

    mass = plots.literal(tables.called(table, "mass"))
    middle, share = (
        f"{centre.replace('_', ' ').capitalize()} {mass}",
        f"{100 * level:g}%",
    )
    if len(fits) == 1:
        (outer, line), (inner, _) = keys[:2]
        texts = [
            middle,
            f"{share} credible band for the curve",
            f"{share} predictive band",
        ]
        fig.legend([line, inner, outer], texts, loc="outside lower center", ncols=3)
        fig.suptitle(names[0])
    else:
        fig.legend(keys[: len(fits)], names, loc="outside lower center", ncols=2)
        fig.suptitle(f"{middle} and {share} predictive band")
    return fig


def peak_growth(fit: xr.DataTree) -> Figure:
    """For each taxon, the median and central 50% and 95% of three derived quantities.

    They are the peak growth rate, the age at it, and the asymptotic mass of a logistic
    fit. An interval that reaches zero or infinity runs to the frame.
    """
    table, peak = table_of(fit), prediction.peak_growth(fit)
    age, mass = (plots.literal(tables.called(table, k), 14) for k in ("age", "mass"))
    at_peak = "Age" if age == "age" else age
    labels = [
        f"Peak growth ({mass} / {age})",
        f"{at_peak} at the peak",
        f"Asymptotic {mass}",
    ]
    if is_ours(table):
        labels = [
            "Peak growth (kg a year)",
            "Age at the peak (years)",
            "Asymptotic mass (kg)",
        ]
    values = peak["rate"], peak["age"], prediction.asymptotic_mass(fit)
    quantities = dict(zip(labels, values, strict=True))
    colours = style.colours(table["taxon"])
    fig, axes = _figure(1, 3, (8.5, 1.2 + 0.35 * len(colours)), sharey=True)
    probs, y = [0.025, 0.25, 0.5, 0.75, 0.975], np.arange(len(colours))
    for ax, (label, draws) in zip(axes, quantities.items(), strict=True):
        q = np.quantile(np.concatenate(draws), probs, axis=0, method="inverted_cdf")
        held = q[np.isfinite(q) & (q > 0)]
        limits = (held.min() / 1.5, held.max() * 1.5) if held.size else (0.1, 10)
        q = q.clip(*limits)  # an interval that reaches 0 or infinity meets the frame
        ax.hlines(y, q[0], q[4], list(colours.values()), linewidth=1.2)
        ax.hlines(y, q[1], q[3], list(colours.values()), linewidth=4)
        ax.plot(q[2], y, "o", color="white", markeredgecolor="black", markersize=5)
        ax.set(xscale="log", xlabel=label, xlim=limits)
        _plain_ticks(ax.xaxis, limits[1] / limits[0], (1, 3))
    axes[0].set_yticks(y, [_taxon_label(table, taxon) for taxon in colours])
    axes[0].set_ylim(len(y) - 0.5, -0.5)
    fig.suptitle("Medians, with central 50% and 95% intervals", fontsize="medium")
    return fig


def trace(fit: xr.DataTree, names: list[str] | None = None) -> Figure:
    """Each chain's draws, by default of sigma and b. Skewed variables are logged.

    `names` chooses among the posterior's variables. Healthy chains overlap in one band.
    """
    style.use()
    posterior = fit["posterior"].to_dataset()
    shown: dict[str, object] = {}
    for name in names or ["sigma", "b"]:
        skewed = spec_of(fit).curve == "logistic" and name in ("a", "b", "d")
        if skewed or name.startswith(("sigma", "tau")):
            shown[f"log {name}"] = np.log(posterior[name])
        else:
            shown[name] = posterior[name]
    return plots.trace(xr.Dataset(shown))


def energy(fit: xr.DataTree) -> Figure:
    """The energy plot and BFMI, of a fit made by NUTS.

    Two histograms of much the same width are healthy. A BFMI under 0.3 is not.
    """
    if "sample_stats" not in fit:
        raise ValueError("Only NUTS has an energy: try growth.fit(..., plain=True).")
    style.use()
    return plots.energy(fit)


def comparison(table: pd.DataFrame) -> Figure:
    """The table from `growth.compare`: elpd, differences and stacking weights."""
    style.use()
    return plots.comparison(table)


def figures(fit: xr.DataTree) -> dict[str, Figure]:
    """Every figure of one fit, by name."""
    table = table_as_given(fit)
    found = {"fossils" if is_ours(table) else "data": _scatter(table, "log")}
    found["trace"] = trace(fit)
    taxa = sorted(set(table["taxon"]))
    for page, start in enumerate(range(0, len(taxa), MAX_PANELS), start=1):
        name = "bands" if len(taxa) <= MAX_PANELS else f"bands_{page}"
        found[name] = bands(fit, taxa=taxa[start : start + MAX_PANELS])
    if spec_of(fit).curve == "logistic":
        found["peak_growth"] = peak_growth(fit)
    return found | ({"energy": energy(fit)} if "sample_stats" in fit else {})


def _figure(
    rows: int, columns: int, size: tuple[float, float], **options: object
) -> tuple[Figure, np.ndarray]:
    style.use()
    return plots.figure(rows, columns, size, **options)


def _panels(table: pd.DataFrame, count: int, shared: bool) -> tuple[Figure, np.ndarray]:
    columns = min(count, 2 if count <= 4 else 3)
    rows = -(-count // columns)
    fig, axes = _figure(
        rows, columns, (8, 1.2 + 2.3 * rows), sharex=shared, sharey=shared
    )
    age, mass = _labels(table)
    for ax in axes[count:]:
        ax.remove()
    for ax in axes[count - columns : count]:
        ax.set_xlabel(age)
        ax.xaxis.set_tick_params(labelbottom=True)
    for ax in axes[:count:columns]:
        ax.set_ylabel(mass)
    return fig, axes[:count]


def _band(ax: Axes, found: xr.Dataset, part: str, colour: str, alpha: float) -> Artist:
    age, low, high = (
        found[k].to_numpy() for k in ("age", f"{part}_low", f"{part}_high")
    )
    return ax.fill_between(age, low, high, color=colour, alpha=alpha, lw=0)


def _title(fit: xr.DataTree, among: tuple[xr.DataTree, ...]) -> str:
    """The model's name, and its priors too where the name does not tell it apart."""
    spec, kind = spec_of(fit), " prior" if "prior" in fit else ""
    rivals = {
        other.attrs["priors"] for other in among if spec_of(other).title == spec.title
    }
    which = "published" if spec.priors == PUBLISHED else "scaled"
    return spec.title + kind + (f" ({which})" if len(rivals) > 1 else "")


def _labels(table: pd.DataFrame) -> tuple[str, str]:
    if is_ours(table):
        return "Age (years)", "Mass (kg)"
    age, mass = (plots.literal(tables.called(table, k)) for k in ("age", "mass"))
    return "Age" if age == "age" else age, "Mass" if mass == "mass" else mass


def _taxon_label(table: pd.DataFrame, taxon: str) -> str:
    """A bare number says little, so it follows its column's name: "Diet 1"."""
    return plots.literal(
        f"{tables.called(table, 'taxon')} {taxon}" if taxon.isdigit() else taxon
    )


def _axes(ax: Axes, scale: Scale, log_age: bool = True) -> None:
    ax.set(xscale=scale if log_age else "linear", yscale=scale)
    for axis in (ax.xaxis, ax.yaxis):
        if axis.get_scale() == "log":
            low, high = axis.get_view_interval()
            _plain_ticks(axis, high / low)


def _plain_ticks(axis: Axis, span: float, steps: tuple[int, ...] = (1, 2, 5)) -> None:
    """On a short log axis, 20 and 50 read better than powers of ten."""
    if span < 1e5:
        low, high = axis.get_view_interval()
        rounded = np.outer(10.0 ** np.floor(np.log10([low, high])), [*steps, 10])
        too_few = len({x for x in rounded.flat if low <= x <= high}) < 2 and span < 10
        decades = LogLocator(subs=steps if span < 60 else (1,))
        axis.set_major_locator(MaxNLocator(3) if too_few else decades)
        axis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:,g}"))
        axis.set_minor_formatter(NullFormatter())
