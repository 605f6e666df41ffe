"""`companion practice`"""

from pathlib import Path
from typing import Annotated

import typer


def practice(
    paper: Annotated[str, typer.Argument(help="paper1, paper2 or paper3.")] = "",
    out: Annotated[Path | None, typer.Option(help="The notebook to write.")] = None,
    seed: Annotated[
        int | None,
        typer.Option(min=0, help="The variant's number. By default, a fresh one."),
    ] = None,
    solution: Annotated[
        Path | None,
        typer.Option(
            metavar="NOTEBOOK", help="Write the worked solution of this practice paper."
        ),
    ] = None,
) -> None:
    """Make a paper to practise on, with a model of its own each time."""
    if solution and (paper or seed is not None):
        raise ValueError("Give --solution alone: the notebook says which paper it is.")
    from companion.workbook import practice

    if solution:
        typer.echo(f"Wrote {practice.solution(solution, out)}.")
        return
    path = practice.fresh(paper, seed, out)
    typer.echo(f"Wrote {path}. Open it in JupyterLab, and run its cells from the top.")
    typer.echo(f"For its worked solution: companion practice --solution {path}")
