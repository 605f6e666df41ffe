"""`companion course rerun`, `split`, `merge` and `history`"""

from pathlib import Path
from typing import Annotated

import typer

from companion.cli.grade import CourseDir, SetName, show


def rerun(
    problem_set: SetName,
    course: CourseDir,
    student: Annotated[str, typer.Option(help="Only this student's.")] = "",
    unsaved: Annotated[
        bool,
        typer.Option("--unsaved", help="Only where an answer has no saved output."),
    ] = False,
    again: Annotated[
        bool, typer.Option("--again", help="Also what has been run before.")
    ] = False,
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
    """Run the code that a person marks, so that they see its real figures and output."""
    from companion.course import run
    from companion.course.layout import open_course
    from companion.course.markers import rerunning

    with open_course(course) as opened:
        tally = rerunning.rerun_set(
            run.survey(opened),
            opened.set_name(problem_set),
            rerunning.How(not unconfined, workers, typer.echo),
            student=student,
            unsaved=unsaved,
            again=again,
        )
    typer.echo("\n".join(tally.lines))
    typer.echo(
        "Formgrader shows the output now, and so will any page that `split` writes."
    )


def split(
    problem_set: SetName,
    course: CourseDir,
    markers: Annotated[
        list[str], typer.Option("--marker", help="A marker's name. Give one for each.")
    ],
    questions: Annotated[
        list[str] | None,
        typer.Option("--question", help="One to share out. By default, all."),
    ] = None,
    anonymous: Annotated[
        bool, typer.Option("--anonymous", help="Leave out names, ids and file names.")
    ] = False,
    again: Annotated[
        bool, typer.Option("--again", help="Also deal what a marker has not returned.")
    ] = False,
    marked: Annotated[
        bool, typer.Option("--all", help="Also deal what has been marked already.")
    ] = False,
    no_run: Annotated[
        bool, typer.Option("--no-run", help="Do not run code that has no saved output.")
    ] = False,
) -> None:
    """Share out written and plotted answers, as a web page for each marker."""
    from companion.course.layout import open_course
    from companion.course.markers import rerunning, splitting

    with open_course(course) as opened:
        pages, notices = splitting.split(
            opened,
            opened.set_name(problem_set),
            markers,
            questions=questions or (),
            anonymous=anonymous,
            again=again,
            marked=marked,
            running=None if no_run else rerunning.How(say=typer.echo),
        )
    for path, count in pages.items():
        typer.echo(f"{course / path}: {count} answer{'s' * (count != 1)}.")
    typer.echo("Send each marker their page. It holds the model answers.")
    for notice in notices:
        typer.echo(notice)


def merge(
    problem_set: SetName,
    paths: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="What the markers saved.")
    ],
    course: CourseDir,
    accept: Annotated[
        list[str] | None,
        typer.Option(metavar="CODE", help="Take this mark, though it was reported."),
    ] = None,
    decline: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CODE", help="Leave this mark out, and stop reporting it."
        ),
    ] = None,
) -> None:
    """Take in markers' files. A conflict or a stale answer is reported, and not taken."""
    from companion.course import run
    from companion.course.layout import open_course
    from companion.course.markers import merging

    with open_course(course) as opened:
        name = opened.set_name(problem_set)
        report = merging.merge(
            opened, name, paths, accept=accept or (), decline=decline or ()
        )
        typer.echo("\n".join(report.files))
        show(run.refresh(opened), course)
    for line in report.unsettled:
        typer.echo(line)


def history(
    course: CourseDir,
    problem_set: Annotated[
        str, typer.Argument(metavar="[SET]", help="By default, every set.")
    ] = "",
    student: Annotated[str, typer.Option(help="Only this student's.")] = "",
    out: Annotated[Path | None, typer.Option(help="A CSV file to write it to.")] = None,
) -> None:
    """Show who gave each manual mark and comment, when, and what it replaced."""
    from companion import files
    from companion.course.layout import open_course
    from companion.course.markers import listing

    with open_course(course) as opened:
        name = problem_set and opened.set_name(problem_set)
        found, zone = listing.changes(opened, name, student), opened.settings.zone
    if out:
        files.write(out, listing.as_csv(found, zone))
    typer.echo(f"Wrote {out}." if out else "\n".join(listing.as_lines(found, zone)))
