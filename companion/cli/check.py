"""`companion check`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from rich.console import Console
    from rich.table import Table

    from companion.workbook.progress import Work


def check(
    path: Annotated[
        Path,
        typer.Argument(
            metavar="NOTEBOOK", help="A problem set, or the folder of a whole workbook."
        ),
    ],
    seed: Annotated[
        int, typer.Option(min=0, help="Try other inputs, as your instructor will.")
    ] = 0,
) -> None:
    """Mark a saved notebook from top to bottom, as your instructor's run will.

    Given a workbook's folder, show your progress through all the problem sets.
    """
    from rich.console import Console

    if not path.exists():
        raise ValueError(f"There is no file or folder called {path}.")
    from companion.workbook.progress import check_notebook, check_workbook

    console = Console(markup=False, emoji=False, highlight=False)
    if path.is_dir():
        _show_progress(console, check_workbook(path, seed))
    else:
        _show_marks(console, work := check_notebook(path, seed))
        if seed and work.problem_set and work.problem_set.private:
            console.print("Your instructor's own exercises have no other inputs here.")


def _show_marks(console: "Console", work: "Work") -> None:
    assert work.problem_set
    marked = work.marked
    table = _table("Exercise", "Points", "Result")
    for name, verdict in marked.verdicts.items():
        colour = "green" if verdict.faultless else "red" if verdict.attempted else "dim"
        earned = "?" if verdict.unmarked else f"{verdict.earned:g}"
        points = f"{earned} of {verdict.points:g}"
        table.add_row(name, points, verdict.title, style=colour)
        untold = any(claim.held is None for claim in verdict.claims)
        if verdict.attempted and (untold or not verdict.passed):
            console.print(verdict.message, soft_wrap=True)
            console.rule(style="dim")
    table.add_row("Total", f"{marked.earned:g} of {marked.points:g}", style="bold")
    console.print(f"{work.path.name} is {work.problem_set.name}.", table, sep="\n")
    if later := sum(v.points for v in marked.verdicts.values() if v.unmarked):
        console.print(f"Up to {later:g} more come from marking, after you hand in.")
    by_hand = work.problem_set.by_hand.values()
    if worth := sum(cell.metadata.nbgrader.points for cell in by_hand):
        console.print(f"A person marks the rest, which is worth {worth:g}.")
    if work.whose:
        console.print(work.whose)
    for note in marked.notes:
        console.print(f"Note: {note}")
    for name, doubt in marked.doubts.items():
        console.print(f"About {name}: {doubt}")
    if work.needs:
        console.print(f"Hand in with the notebook: {', '.join(work.needs)}.")
    for key in work.unwritten:
        console.print(f"T{_question(key)[1:]} has no answer yet. A person marks it.")
    for key in work.undrawn:
        console.print(
            f"No figure is saved with {key}. Run its cell and save, so that the marker "
            "sees a PNG or JPEG."
        )


def _question(key: str) -> str:
    return "the written question" if key == "written" else f"the question {key}"


def _show_progress(console: "Console", works: list["Work"]) -> None:
    table = _table("Notebook", "Points", "Right", "Next")
    for work in works:
        marked = work.marked
        if marked.hold:
            table.add_row(work.path.name, "", "", marked.hold, style="red")
            continue
        left = [*work.to_do, *map(_question, [*work.unwritten, *work.undrawn])]
        table.add_row(
            work.path.name,
            f"{marked.earned:g} of {marked.points:g}",
            "".join("#" if v.faultless else "." for v in marked.verdicts.values()),
            left[0] if left else "Done",
            style="" if left else "green",
        )
    # Of two copies of one set, the better counts.
    best = {
        w.problem_set and (w.problem_set.base or w.problem_set): w.marked
        for w in sorted(works, key=lambda w: w.marked.earned)
    }
    earned = sum(marked.earned for marked in best.values())
    points = sum(one.points for one in best if one)
    table.add_row("Total", f"{earned:g} of {points:g}", style="bold")
    console.print(table)
    console.print("For the feedback on one of them: companion check NOTEBOOK")


def _table(*headings: str) -> "Table":
    from rich.box import SIMPLE
    from rich.table import Column, Table

    columns = [
        Column(text, justify="right", no_wrap=True)
        if text == "Points"
        else Column(text, overflow="fold")
        for text in headings
    ]
    return Table(*columns, box=SIMPLE)
