"""`companion grade`"""

from collections import Counter, defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from companion.course.run import Summary

type Grouped = dict[tuple[str, str], list[str]]  # students, by a set and a reason

CourseDir = Annotated[
    Path, typer.Option("--course", metavar="DIR", help="The course's folder.")
]
SetName = Annotated[str, typer.Argument(metavar="SET", help="Such as ps5.")]


def grade(
    course: CourseDir,
    submissions: Annotated[
        Path | None,
        typer.Argument(
            help="A folder of notebooks, or a download from Canvas, Moodle, "
            "Blackboard or Brightspace. "
            "Without it, the work already in the course is brought up to date."
        ),
    ] = None,
    problem_set: Annotated[
        str, typer.Option("--set", help="The set that was asked for. Others are held.")
    ] = "",
    again: Annotated[
        bool, typer.Option("--again", help="Mark unchanged submissions too.")
    ] = False,
    student: Annotated[
        str, typer.Option(help="With --again: only this student's.")
    ] = "",
    workers: Annotated[
        int | None, typer.Option(min=1, help="How many to run at once.")
    ] = None,
    unconfined: Annotated[
        bool,
        typer.Option(
            "--unconfined", help="Run students' code with all your own rights."
        ),
    ] = False,
) -> None:
    """Grade a class into an nbgrader course, which is made if it is missing.

    Students' code runs confined: by the kernel on Linux, elsewhere in Docker or Podman.
    """
    from rich import progress
    from rich.console import Console

    from companion.course import run

    if student and not again:
        raise ValueError("--student goes with --again.")
    # The judge redirects stderr while it works, so the bar keeps to the real stdout.
    console = Console(file=Console().file)
    columns = [*progress.Progress.get_default_columns(), progress.MofNCompleteColumn()]
    with progress.Progress(
        *columns,
        console=console,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
        disable=not console.is_terminal,
    ) as bar:
        task = bar.add_task("Grading", total=None)
        summary = run.grade(
            submissions,
            course,
            problem_set=problem_set,
            again=again,
            student=student,
            confined=not unconfined,
            workers=workers,
            progress=lambda done, total: bar.update(task, completed=done, total=total),
            say=lambda words: console.out(words, highlight=False),
        )
    kept = sum(r.status == "graded" for r in summary.results) - summary.marked
    typer.echo(
        f"Marked {summary.marked}" + f", and left {kept} unchanged" * (kept > 0) + "."
    )
    show(summary, course)


def show(summary: "Summary", course: Path) -> None:
    """What became of everyone, ending with whatever needs a person."""
    from companion.course.names import listed, printable

    counts: dict[str, Counter[str]] = defaultdict(Counter)
    held: Grouped = defaultdict(list)
    waiting: Grouped = defaultdict(list)
    flagged: Grouped = defaultdict(list)
    copied: Grouped = defaultdict(list)
    for result in summary.results:
        name = result.problem_set or "no set"
        counts[name].update([result.status, *["unmarked"] * result.unmarked])
        if result.status == "held":
            held[name, result.reason].append(result.student)
        if result.copying:
            copied[name, result.copying].append(result.student)
        for flag in result.flags:
            blocked = result.needs_person or result.total is None
            (waiting if blocked else flagged)[name, flag].append(result.student)

    def grouped(students: Grouped) -> list[str]:
        return [
            f"{listed(who)} ({name}): {why}" for (name, why), who in students.items()
        ]

    lines = []
    for name, n in counts.items():
        line = (
            f"{name}: {n['graded']} graded, {n['held']} held, {n['missing']} missing."
        )
        lines.append(
            line + f" Written answers to mark: {n['unmarked']}." * bool(n["unmarked"])
        )
    lines.append(f"See {course / 'grades.csv'}, report.html and feedback/.")
    for title, items in {
        "Automatic marks that changed:": summary.changes,
        "Warnings:": summary.warnings,
        "Alike, with the evidence linked from report.html:": grouped(copied),
        "Marked, but worth a look:": grouped(flagged),
        "Not final until you settle them:": grouped(waiting),
        "Held, with no mark:": grouped(held),
    }.items():
        lines += (
            ["", title, *(f"  {printable(item)}" for item in items)] if items else []
        )
    typer.echo("\n".join(lines))
