"""`companion fit rats` and `companion fit growth`"""

import atexit
import gc
import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

app = typer.Typer(
    help="Fit a model to its case study, or to a table of your own.",
    no_args_is_help=True,
)

File = Annotated[
    Path | None,
    typer.Argument(metavar="FILE", help="CSV or xlsx. Without it, the book's table."),
]
Out = Annotated[
    Path, typer.Option(metavar="DIR", help="Where the draws, summary and figures go.")
]
Column = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="What FILE calls this column.")
]
Sheet = Annotated[
    str | None, typer.Option(metavar="NAME", help="The workbook's sheet.")
]
Decimal = Annotated[
    Literal[".", ","] | None,
    typer.Option(help="The decimal mark, if the numbers leave it unclear."),
]
ENGINE = typer.Option(help="By default, the fastest that is right for the model.")
Draws = Annotated[int, typer.Option(help="How many draws in each of four chains.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same draws.")]
Figures = Annotated[bool, typer.Option(help="Drawing them takes most of the time.")]
Reference = Annotated[
    float | None,
    typer.Option(
        help="One centre for every taxon's scaled priors. By default, from FILE."
    ),
]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace earlier results in DIR.")
]


@app.callback()
def _without_windows() -> None:
    # Figures only go to files. On a desktop, Matplotlib would start Tk to draw them.
    os.environ["MPLBACKEND"] = "agg"


@contextmanager
def _seldom_collecting() -> Iterator[None]:
    """Libraries and figures are millions of objects that last until the command ends.

    Searching them for garbage, on the way and again at exit, takes a fifth of the time.
    """
    usual = gc.get_threshold()
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@app.command()
@_seldom_collecting()
def rats(
    out: Out,
    file: File = None,
    y: Column = None,
    n: Column = None,
    group: Column = None,
    sheet: Sheet = None,
    decimal: Decimal = None,
    engine: Annotated[Literal["exact", "pymc", "blackjax"], ENGINE] = "exact",
    draws: Draws = 1000,
    seed: Seed = 0,
    figures: Figures = True,
    overwrite: Overwrite = False,
) -> None:
    """Rates that vary between groups: y events in n trials, one row a group."""
    from companion.rats.data import clean

    frame, names = _read(file, sheet, y=y, n=n, group=group)
    with plain_notes():
        data = clean(frame, names=names, decimal=decimal)

    # After the checks, as these load slowly.
    from companion import rats as study
    from companion.inference.results import export

    export.require_folder(out, overwrite)
    result = _quietly(study.fit, data, engine=engine, draws=draws, seed=seed)
    drawn = study.plots.figures(result) if figures else {}
    typer.echo(export.save(out, result, study.summary(result), drawn, overwrite))


@app.command()
@_seldom_collecting()
def growth(
    out: Out,
    file: File = None,
    taxon: Column = None,
    age: Column = None,
    mass: Column = None,
    animal: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN", help="Who was weighed, if some were more than once."
        ),
    ] = None,
    age_offset: Annotated[
        float,
        typer.Option(
            min=0,
            help="Added to every age, so that age 0 has a log: the time from "
            "conception to birth, say.",
        ),
    ] = 0.0,
    curve: Annotated[
        Literal["loglinear", "logistic"],
        typer.Option(help="Logistic growth levels off."),
    ] = "loglinear",
    pooling: Annotated[
        Literal["unpooled", "pooled"],
        typer.Option(help="Pooled taxa share information."),
    ] = "unpooled",
    priors: Annotated[
        Literal["scaled", "published"],
        typer.Option(help="Scaled priors suit any units."),
    ] = "scaled",
    ref_age: Reference = None,
    ref_mass: Reference = None,
    sheet: Sheet = None,
    decimal: Decimal = None,
    engine: Annotated[
        Literal["exact", "numpy", "pymc", "blackjax"] | None, ENGINE
    ] = None,
    draws: Draws = 1000,
    seed: Seed = 0,
    figures: Figures = True,
    overwrite: Overwrite = False,
) -> None:
    """Growth curves: the taxon, age and mass of each animal, one row an animal."""
    from companion.growth.data import clean

    frame, names = _read(file, sheet, taxon=taxon, age=age, mass=mass, animal=animal)
    with plain_notes():
        data = clean(frame, names=names, decimal=decimal, age_offset=age_offset)

    from companion import growth as study
    from companion.inference.results import export
    from companion.inference.results.summary import summarise

    export.require_folder(out, overwrite)
    result = _quietly(
        study.fit,
        data,
        curve=curve,
        pooling=pooling,
        priors=priors,
        age_offset=age_offset,
        ref_age=ref_age,
        ref_mass=ref_mass,
        engine=engine,
        draws=draws,
        seed=seed,
    )
    summary = summarise(result["posterior"].to_dataset())
    drawn = study.plots.figures(result) if figures else {}
    typer.echo(export.save(out, result, summary, drawn, overwrite))


@contextmanager
def plain_notes() -> Iterator[None]:
    """Print each warning as one line on stderr."""
    with warnings.catch_warnings(action="always", category=UserWarning):
        warnings.showwarning = lambda note, *_: typer.echo(f"Note: {note}", err=True)
        yield


def _quietly(fit: Callable[..., Any], data: Any, **options: Any) -> Any:
    """Fit with no warning of a misfit, since the verdict is printed in any case."""
    from companion.inference.predictive import MisfitWarning

    with warnings.catch_warnings(action="ignore", category=MisfitWarning):
        return fit(data, **options)


def _read(
    file: Path | None, sheet: str | None, **columns: str | None
) -> tuple[Any, dict[str, str]]:
    """The table, if there is a file, and the columns that it calls by other names."""
    from companion import tables

    renamed = {ours: theirs for ours, theirs in columns.items() if theirs}
    if file is None:
        return None, renamed
    header = [theirs or ours for ours, theirs in columns.items()]
    frame = tables.read(file, header=header, sheet=sheet)
    for name in columns:
        try:
            if name not in renamed and name not in ("group", "taxon", "animal"):
                tables.require(frame, name)
        except tables.TableError as error:
            raise ValueError(f"{error} Say which it is with --{name}.") from None
    return frame, renamed
