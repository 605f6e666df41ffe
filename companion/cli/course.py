"""`companion course ...`"""

from pathlib import Path
from typing import Annotated

import typer

from companion.cli import markers
from companion.cli.formgrader import formgrader
from companion.cli.grade import CourseDir, SetName, show

app = typer.Typer(help="Set up a course, and get its marks out.", no_args_is_help=True)


@app.command()
def new(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    sets: Annotated[
        list[str] | None,
        typer.Option("--set", help="A set that the course uses. By default, any."),
    ] = None,
    timezone: Annotated[str, typer.Option(help="Such as Europe/London.")] = "",
    title: Annotated[str, typer.Option(help="Shown on feedback pages.")] = "",
) -> None:
    """Make a course, with its own secret seed."""
    from companion.course.layout import SETTINGS, create

    create(folder, title=title, sets=sets or (), timezone=timezone)
    typer.echo(
        f"Made the course. Due dates and the late policy go in {folder / SETTINGS}."
    )


@app.command()
def roster(
    table: Annotated[
        Path,
        typer.Argument(metavar="FILE", help="A CSV or xlsx file, or an LMS's sheet."),
    ],
    course: CourseDir,
    problem_set: Annotated[
        str,
        typer.Option(
            "--set",
            help="Keep the class list, and take this set's teams, ids and times.",
        ),
    ] = "",
) -> None:
    """Set the class list. Work from anyone who is not on it is held."""
    from companion.course.layout import open_course
    from companion.course.lms import enrolment

    with open_course(course) as opened:
        name = problem_set and opened.set_name(problem_set)
        typer.echo("\n".join(enrolment.give(opened, table, name)))


@app.command()
def exercise(
    kind: Annotated[
        str,
        typer.Argument(
            help="log_density, pymc_model, simulator, posterior_numbers, "
            "reported_numbers, prior_beliefs, function, written, plot, or varied for "
            "one that differs by student."
        ),
    ],
    name: Annotated[str, typer.Argument(help="Of the function, and of its file.")],
    problem_set: Annotated[
        str, typer.Option("--set", help="A set of your own, such as quiz, or ps4.")
    ],
    course: CourseDir,
) -> None:
    """Write an exercise of your own to start from, and add it to a set."""
    from companion.course.authoring.starting import start
    from companion.course.layout import open_course

    with open_course(course) as opened:
        path, to_do = start(opened, kind, name, problem_set)
    typer.echo(f"Wrote {course / path.name}. {to_do or f'It is in {problem_set}.'}")
    typer.echo(f"Edit it, and then try it: companion course prove {course / path.name}")


@app.command()
def prove(
    module: Annotated[Path, typer.Argument(metavar="FILE", help="An exercise's file.")],
    answers: Annotated[
        list[Path] | None,
        typer.Option("--answer", help="A Python file with an answer of yours to mark."),
    ] = None,
    variants: Annotated[
        int, typer.Option(min=1, help="How many to prove, if it differs by student.")
    ] = 3,
) -> None:
    """Prove an exercise of your own, and show its statement, hints and mistakes."""
    from companion.course.authoring import previewing, private, proving

    if not private.varies(module.resolve()):
        report = proving.report(module, answers or ())
    elif answers:
        raise ValueError("No one answer fits every variant. Give it as `solution`.")
    else:
        report = previewing.report(module.resolve(), variants)
    for paragraph in report:
        typer.echo(f"{paragraph}\n")


@app.command()
def release(
    problem_set: SetName,
    course: CourseDir,
    redraw: Annotated[
        bool,
        typer.Option(
            "--redraw", help="Replace every student's variant, as after an edit."
        ),
    ] = False,
    wheel: Annotated[
        bool,
        typer.Option(
            "--wheel",
            help="Put the package beside the notebook, for Colab and the like.",
        ),
    ] = False,
) -> None:
    """Make the students' copy of a set or a paper, with any private exercises."""
    from companion.course.authoring.release import release
    from companion.course.layout import open_course

    with open_course(course) as opened:
        name = opened.set_name(problem_set)
        path, notices = release(
            opened, name, typer.echo, redraw=redraw, with_wheel=wheel
        )
    for notice in notices:
        typer.echo(notice)
    typer.echo(f"Give students {course / path.relative_to(opened.root)}.")


@app.command()
def solution(
    paper: Annotated[str, typer.Argument(help="A set that differs by student.")],
    student: Annotated[str, typer.Argument(help="An id of theirs, or their name.")],
    course: CourseDir,
    out: Annotated[Path, typer.Option(help="The notebook to write.")],
) -> None:
    """Write one student's worked solution, with rubrics and questions for an oral."""
    from companion.course.authoring.solution import write
    from companion.course.layout import open_course

    with open_course(course) as opened:
        typer.echo("\n".join(write(opened, opened.set_name(paper), student, out)))


app.command(
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True}
)(formgrader)
app.command()(markers.rerun)
app.command()(markers.split)
app.command()(markers.merge)
app.command()(markers.history)


@app.command()
def report(course: CourseDir) -> None:
    """Bring grades.csv, the feedback and the class report up to date. Marks nothing."""
    from companion.course import run
    from companion.course.layout import open_course

    with open_course(course) as opened:
        show(run.refresh(opened), course)


@app.command()
def withdraw(
    student: str,
    course: CourseDir,
    problem_set: Annotated[
        str, typer.Argument(metavar="[SET]", help="Leave it out for a file in no set.")
    ] = "",
    undo: Annotated[
        bool, typer.Option("--undo", help="Bring back what was last set aside.")
    ] = False,
) -> None:
    """Set aside a student's latest hand-in, so that the one before it counts."""
    from companion.course import run, withdrawal
    from companion.course.layout import open_course

    with open_course(course) as opened:
        act = withdrawal.restore if undo else withdrawal.withdraw
        act(opened, student, problem_set and opened.set_name(problem_set))
        summary = run.refresh(opened)
    typer.echo("Brought back." if undo else "Set aside. Its file stays in originals/.")
    show(summary, course)


@app.command()
def settle(
    problem_set: SetName,
    student: str,
    course: CourseDir,
    variant: Annotated[
        str,
        typer.Option(
            metavar="ID", help="Whose variant marks it: theirs, or another's."
        ),
    ] = "",
    reason: Annotated[str, typer.Option(help="Kept with the decision.")] = "",
    marker: Annotated[str, typer.Option(help="Who decided. By default, you.")] = "",
    undo: Annotated[
        bool, typer.Option("--undo", help="Take back what was settled.")
    ] = False,
) -> None:
    """Say whose variant of a paper marks a student's hand-in."""
    from companion.course import run, settling
    from companion.course.layout import open_course

    if undo == bool(variant):
        raise ValueError("Give either --variant ID or --undo.")
    with open_course(course) as opened:
        name = opened.set_name(problem_set)
        whose = None if undo else variant
        settling.settle(opened, name, student, whose, reason=reason, marker=marker)
        run.refresh(opened)
    typer.echo(f"Recorded. To mark it, run: companion grade --course {course}")


@app.command()
def export(
    problem_set: SetName,
    sheet: Annotated[
        Path, typer.Argument(help="From Canvas, Moodle, Blackboard or Brightspace.")
    ],
    course: CourseDir,
    out: Annotated[Path, typer.Option(help="The CSV file to write, and then upload.")],
    column: Annotated[
        str, typer.Option(help="The assignment's name in the sheet.")
    ] = "",
    partial: Annotated[
        bool, typer.Option("--partial", help="Count unmarked written answers as 0.")
    ] = False,
    feedback: Annotated[
        Path | None,
        typer.Option(help="A zip file to write, of pages to return in bulk."),
    ] = None,
) -> None:
    """Fill a set's final marks into your learning management system's sheet."""
    from companion.course.export import export
    from companion.course.layout import open_course

    with open_course(course) as opened:
        name = opened.set_name(problem_set)
        lines = export(
            opened, name, sheet, out, column=column, partial=partial, feedback=feedback
        )
    typer.echo("\n".join(lines))


@app.command()
def gradescope(
    problem_set: SetName,
    course: CourseDir,
    out: Annotated[Path, typer.Option(help="The zip file to write.")],
    unconfined: Annotated[
        bool,
        typer.Option(
            "--unconfined", help="Mark even if code cannot be confined there."
        ),
    ] = False,
    minutes: Annotated[
        int, typer.Option(min=2, help="The assignment's timeout on Gradescope.")
    ] = 10,
) -> None:
    """Make a Gradescope autograder for one set."""
    from companion.course.gradescope import build
    from companion.course.layout import open_course

    with open_course(course) as opened:
        name = opened.set_name(problem_set)
        build(opened, name, out, confined=not unconfined, minutes=minutes)
    typer.echo(
        f"Upload {out} to Gradescope. It holds the secret seed: keep it private."
    )
