"""Write out all that people read, from the gradebook. An unchanged file is left alone."""

from dataclasses import replace
from itertools import product

from companion import files
from companion.course import database
from companion.course.copying.flags import Comparison
from companion.course.gradebook import record, results
from companion.course.gradebook.results import Result
from companion.course.gradebook.state import State
from companion.course.intake import mirror
from companion.course.layout import TEMPLATES
from companion.course.reports import autograded, grades_csv
from companion.course.reports.class_report import Tally, by_kind
from companion.course.reports.feedback import Feedback
from companion.course.reports.questions import marks
from companion.grading.feedback.render import with_code
from companion.notebooks import cells

GRADES, REPORT = "grades.csv", "report.html"
TEMPLATES.filters |= {"number": results.number, "with_code": with_code}


def write_all(state: State) -> list[Result]:
    """Formgrader's notebooks, the feedback pages, the report and grades.csv."""
    course = state.course
    with database.transaction(course.db):
        found = results.results(state)
        for result in filter(lambda r: r.notebook, found):
            keys, penalty = {"id": result.notebook}, result.late_penalty or None
            database.ensure(
                course.db, "submitted_notebook", keys, late_submission_penalty=penalty
            )
    _remove_stale(state, found)

    releases = {name: state.sets.release(name) for name in state.problem_sets}
    feedback = {n: Feedback(course.settings, n, r) for n, r in releases.items()}
    tallies = {name: Tally(name, feedback[name].heading) for name in releases}
    points = {
        name: cells.points(release, manual=False) | cells.points(release, manual=True)
        for name, release in releases.items()
    }
    comparisons = {name: Comparison(state, name) for name in releases}
    notes = []
    for result in found:
        name, marking, given = result.problem_set, None, []
        if result.notebook:
            assignment = state.assignments[name]
            marking = record.load(assignment, result.notebook)
        if marking:
            given = marks(assignment, points[name], result, marking)
            rows = assignment.comments(result.notebook)
            comments = {cell: row["manual_comment"] for cell, row in rows.items()}
            path = course.folder("feedback", result.student, name) / f"{name}.html"
            old = path.read_bytes() if path.is_file() else b""
            page = feedback[name].page(result, marking, given, comments, old)
            _write_pages(state, result, marking, page)
            if marking.variant:
                tallies[name].structures[result.student] = marking.structure
            if marking.compared:
                comparisons[name].add(result, marking)
        if name in tallies:
            tallies[name].add(result, given)
        left_out = result.submission.hand_in.notes if result.submission else ""
        notes.append(" ".join([*(marking.notes if marking else ()), left_out]).strip())

    # Only now, so that no student's page can show it.
    copied = {name: comparison.flags() for name, comparison in comparisons.items()}
    for i, result in enumerate(found):
        if flag := copied.get(result.problem_set, {}).get(result.student):
            found[i] = replace(result, copying=flag.text)

    report = TEMPLATES.get_template(REPORT).render(
        title=course.settings.title,
        tallies=tallies.values(),
        by_kind=by_kind,
        copied=copied,
        strays=[result for result in found if result.problem_set not in tallies],
    )
    files.write(course.root / REPORT, report)
    files.write(course.root / GRADES, grades_csv.as_csv(state, found, notes))
    return found


def _write_pages(
    state: State, result: Result, marking: record.Record, page: bytes
) -> None:
    assert result.submission
    course, name = state.course, result.problem_set
    release = state.sets.release(name)
    stamps = mirror.stamps(result.submission)
    for step, file, content in [
        ("autograded", f"{name}.ipynb", autograded.notebook(release, marking).encode()),
        ("feedback", f"{name}.html", page),
    ]:
        folder = course.folder(step, result.student, name)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / mirror.SEAL).touch()
        for stamp in mirror.STAMPS - stamps.keys():
            (folder / stamp).unlink(missing_ok=True)
        for stamp, data in stamps.items():
            files.write(folder / stamp, data)
        files.write(folder / file, content)


def _remove_stale(state: State, found: list[Result]) -> None:
    """Pages of work that is now held, withdrawn or under another student's name."""
    course = state.course
    for step, name in product(("autograded", "feedback"), state.assignments):
        ours = [result for result in found if result.problem_set == name]
        status = {course.folder(step, r.student, name): r.status for r in ours}
        for folder in [*course.root.glob(f"{step}/*/{name}")]:
            ours_once = (folder / mirror.SEAL).exists()
            if status.get(folder) == "held" or (
                ours_once and status.get(folder) != "graded"
            ):
                files.remove(folder)
