"""`companion predict` and `companion compare`, which work from saved fits."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from companion.cli.fit import plain_notes

MAX_PRINTED = 60
FIT = "A folder that `companion fit` wrote, or a fit's NetCDF file."
Out = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Save every row and column here, as CSV."),
]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same table.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace FILE.")]


def predict(
    fit: Annotated[Path, typer.Argument(metavar="FIT", help=FIT)],
    age: Annotated[
        list[float] | None,
        typer.Option(
            help="For growth: an age to predict at. Repeat it for more. By default, "
            "five that span the table."
        ),
    ] = None,
    n: Annotated[
        int | None,
        typer.Option(
            min=1,
            help="For counts: how many further trials. By default, a group's size.",
        ),
    ] = None,
    new: Annotated[
        bool,
        typer.Option("--new", help="For a group or taxon that is not in the table."),
    ] = False,
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="Just this group or taxon. Repeat it for more."
        ),
    ] = None,
    level: Annotated[
        float, typer.Option(help="The probability in each interval.")
    ] = 0.95,
    seed: Seed = 0,
    out: Out = None,
    overwrite: Overwrite = False,
) -> None:
    """Predict from a saved fit: masses at given ages, or events in further trials."""
    from companion import growth, rats
    from companion.growth.solvers import results as of_growth
    from companion.inference.results import export
    from companion.rats import results as of_rats

    _require_free(out, overwrite)
    found = export.load(fit)
    if of_growth.is_fit(found):
        from companion.growth.prediction import beyond_the_data, typical_ages

        _refuse(n, "--n is for a fit of counts. For growth, give --age.")
        found = _select(found, "taxon", only)
        ages = age or typical_ages(found)
        result = growth.predict(found, ages, new=new, level=level, seed=seed)
        table, about = of_growth.table_of(found), _about_growth
        if note := beyond_the_data(found, ages, new):
            typer.echo(f"Note: {export.printable(note)}", err=True)
    elif of_rats.is_fit(found):
        _refuse(age, "--age is for a fit of growth. For counts, give --n.")
        found = _select(found, "group", only)
        result = rats.predict(found, n, new=new, level=level, seed=seed)
        table, about = of_rats.table_of(found), _about_counts
    else:
        raise ValueError(
            f"{fit} is not a fit of one of the book's models. For a PyMC model of your "
            "own, use pm.sample_posterior_predictive."
        )
    _pass_on_doubts({str(fit): found})

    from companion.tables import called

    rows = result.to_dataframe()
    rows.index.names = [called(table, name) for name in rows.index.names]
    columns, caption = about(table, f"{100 * level:g}%")
    _show(rows, columns, caption, out)


def compare(
    fits: Annotated[
        list[Path],
        typer.Argument(
            metavar="FIT FIT...",
            help=f"{FIT} A model of your own needs its log likelihood.",
        ),
    ],
    method: Annotated[
        Literal["loo", "psis", "waic"],
        typer.Option(help="For growth: psis is loo without its refits, and quicker."),
    ] = "loo",
    seed: Seed = 0,
    out: Out = None,
    overwrite: Overwrite = False,
) -> None:
    """Rank saved fits of one table by how well they predict rows left out."""
    from companion import growth, rats
    from companion.growth.solvers import results as of_growth
    from companion.inference import cross_validation
    from companion.inference.results import export
    from companion.rats import results as of_rats

    _require_free(out, overwrite)
    if len(set(fits)) < 2:
        raise ValueError("Give two or more different fits to compare.")
    found = {str(path): export.load(path) for path in fits}
    with plain_notes():
        if any(map(of_growth.is_fit, found.values())):
            _refuse(
                any(map(of_rats.is_fit, found.values())),
                "A fit of growth and a fit of counts cannot be compared.",
            )
            rows = growth.compare(found, method=method, seed=seed)
        else:
            _refuse(method != "loo", "--method is for fits of growth.")
            has_rats = any(map(of_rats.is_fit, found.values()))
            rows = (rats if has_rats else cross_validation).compare(found)
    _pass_on_doubts(found)
    _show(rows.round({"weight": 4}), list(rows), cross_validation.verdict(rows), out)


def _about_growth(table: Any, share: str) -> tuple[list[str], str]:
    from companion.tables import called

    mass = called(table, "mass")
    return ["median", "predictive_low", "predictive_high", "curve_low", "curve_high"], (
        f"The median and the {share} predictive interval are for the {mass!r} of one "
        f"more individual. The curve's {share} interval is for the mean {mass!r}."
    )


def _about_counts(table: Any, share: str) -> tuple[list[str], str]:
    from companion.tables import called

    events = ["n", "mean", "predictive_low", "predictive_high"]
    return [*events, "rate_mean", "rate_low", "rate_high"], (
        f"The mean and the {share} predictive interval are for {called(table, 'y')!r} "
        f"in n further trials. The rate's {share} interval is for the chance in each."
    )


def _refuse(wrong: object, message: str) -> None:
    if wrong:
        raise ValueError(message)


def _select(fit: Any, dim: str, names: list[str] | None) -> Any:
    """The fit of these groups or taxa alone. A group's label may be a number."""
    if not names:
        return fit
    draws = fit["posterior" if "posterior" in fit else "prior"]
    labels = {str(label): label for label in draws[dim].to_numpy()}
    for name in (name for name in names if name not in labels):
        some = ", ".join(map(repr, list(labels)[:20])) + ", ..." * (len(labels) > 20)
        raise ValueError(f"The fit has no {name!r}. It has {some}.")
    return fit.sel({dim: [labels[name] for name in dict.fromkeys(names)]})


def _pass_on_doubts(fits: dict[str, Any]) -> None:
    """Repeat what each fit's verdict holds against it, and each note once."""
    from companion.inference import diagnostics
    from companion.inference.results.export import printable

    reports = {
        k: diagnostics.read(x) for k, x in fits.items() if "diagnostics" in x.attrs
    }
    lines = []
    for name, report in reports.items():
        if not report.converged:
            lines.append(f"Do not use the draws of {name}. {report.shortfalls[0]}")
        elif report.misfit:
            how = report.misfit if len(fits) == 1 else "Its verdict says where."
            lines.append(f"The model of {name} misses the data. {how}")
    for line in dict.fromkeys([*lines, *(r.note for r in reports.values() if r.note)]):
        typer.echo(f"Note: {printable(line)}", err=True)


def _require_free(out: Path | None, overwrite: bool) -> None:
    from companion.inference.results.export import require_folder

    if out is not None:
        _refuse(out.suffix.lower() != ".csv", "--out takes a name that ends in .csv.")
        _refuse(out.is_file() and not overwrite, f"{out} exists: add --overwrite.")
        require_folder(out.parent, overwrite, [out.name])


def _show(rows: Any, columns: list[str], caption: str, out: Path | None) -> None:
    """Print the top of a table, and save all of it if asked."""
    from companion import files
    from companion.course.names import as_cell
    from companion.inference.results.export import printable

    def cell(value: object) -> str:
        if not isinstance(value, float):
            return printable(value)
        return f"{value:,.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:.4g}"

    def flat(frame: Any) -> Any:
        return frame.reset_index(allow_duplicates=True)

    top = flat(rows[columns].head(MAX_PRINTED)).map(cell).rename(columns=printable)
    typer.echo(top.to_string(index=False))
    if len(rows) > len(top):
        where = f"in {out}" if out else "that --out would save"
        typer.echo(f"... and {len(rows) - len(top):,} more rows {where}")
    typer.echo(f"\n{printable(caption)}")
    if out is not None:
        cells = [list(flat(rows)), *flat(rows).itertuples(index=False)]
        safe = [[as_cell(x) if isinstance(x, str) else x for x in row] for row in cells]
        files.write(out, files.as_csv(safe).encode("utf-8-sig"))
        typer.echo(f"Wrote {out}.")
