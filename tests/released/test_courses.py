"""A course that a release made has the same marks under today's package."""

import csv
import re
import shutil

import pytest

from companion.course.formgrader import overview
from tests.course import classroom
from tests.course.authoring import students
from tests.course.classroom import Classroom
from tests.released import term as terms
from tests.released.releases import TODAY
from tests.released.term import SHEETS, grade, gradebook

pytestmark = pytest.mark.slow


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(make, marks=pytest.mark.xdist_group(make.__name__))
        for make in (terms.whole_term, terms.without_a_roster)
    ],
)
def term(request, release, tmp_path_factory):
    return request.param(release, tmp_path_factory.mktemp("term"))


@pytest.fixture
def course(term, tmp_path):
    """A copy, without the grades.csv that today's package is to write."""
    copy = shutil.copytree(term.course, tmp_path / term.course.name, symlinks=True)
    (copy / "grades.csv").unlink()
    return copy


COPYING = re.compile(r" ?Possible copying: .*")


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return [*csv.DictReader(file)]


def cells(path):
    return {
        (number, column): text.strip()
        for number, row in enumerate(table(path))
        for column, text in row.items()
    }


def grades(course):
    """Each cell, by its row's number and owner and its column.

    A reason's first sentence is the cause. The advice that follows it may be improved.
    A flag of copying is new, and bears on no mark.
    """
    return {
        (number, row["student"], row["problem_set"], column): (
            text.partition(". ")[0] if column == "reason" else COPYING.sub("", text)
        )
        for number, row in enumerate(table(course / "grades.csv"))
        for column, text in row.items()
    }


def by_hand(course):
    """All that a person entered in the gradebook."""
    entered = {}
    with gradebook(course) as book:
        for student in book.students:
            for notebook in (n for work in student.submissions for n in work.notebooks):
                where = student.id, notebook.name
                for mark in notebook.grades:
                    if mark.manual_score is not None or mark.extra_credit:
                        given = mark.manual_score, mark.extra_credit
                        entered[*where, mark.name] = *given, mark.needs_manual_grade
                for note in notebook.comments:
                    if note.manual_comment:
                        entered[*where, note.name, "comment"] = note.manual_comment
    return entered


def automatic(course):
    """What each check gave."""
    with gradebook(course) as book:
        return {
            (student.id, done.name, mark.name.removeprefix("check_")): mark.auto_score
            for student in book.students
            for done in (n for work in student.submissions for n in work.notebooks)
            for mark in done.grades
            if mark.name.startswith("check_")
        }


def assert_unchanged(course, term, but=()):
    """A mark by hand may need confirming, if it overrules one that has moved."""
    entered = [by_hand(folder) for folder in (course, term.course)]
    open_rows = {cell[1:3] for cell in but if cell[-1] == "auto_score"}
    for marks in entered:
        for key in [
            k for k in marks if k[:2] in open_rows and k[-1].startswith("check_")
        ]:
            marks[key] = marks[key][:2]
    assert entered[0] == entered[1] != {}
    then, now = grades(term.course), grades(course)
    assert [
        f"{cell}: {then.get(cell)!r} is now {now.get(cell)!r}"
        for cell in then | now
        if then.get(cell) != now.get(cell) and cell not in but
    ] == []


def test_a_report_gives_the_same_grades(term, course):
    TODAY.companion("course", "report", "--course", course)
    assert_unchanged(course, term)


def test_bringing_it_up_to_date_changes_nothing(term, course):
    grade(TODAY, course)
    assert_unchanged(course, term)


def test_marking_afresh_lists_each_mark_that_moves(term, course):
    said = grade(TODAY, course, "--again")
    listed = {
        (student, name, *change.split()[::3], change.split()[1])
        for student, name, changes in re.findall(
            r"(?m)^  (.+), (\w+): .* \((.*)\)$", said
        )
        for change in changes.split(", ")
    }
    then, now = automatic(term.course), automatic(course)
    assert then.keys() == now.keys()
    moved = [key for key in then if then[key] != now[key]]
    assert listed == {(*key, f"{now[key]:g}", f"{then[key]:g}") for key in moved}

    # A crashed answer still gets 0, but today a person is asked to confirm that.
    cells = grades(term.course)
    crashed = [cell[:-1] for cell, text in cells.items() if "crashed" in text]
    asked = [(*row, column) for row in crashed for column in ("final", "flags")]
    asked += [cell for cell in cells if cell[1:3] in {key[:2] for key in moved}]
    assert_unchanged(course, term, but=asked)


def test_late_work_waits_and_moves_no_mark(term, course, tmp_path):
    late = tmp_path / "late" / "ann.ipynb"
    late.parent.mkdir()
    late.write_bytes(classroom.notebook("At last.", solved=True, problem_set=terms.PS3))
    said = grade(TODAY, course, late)
    assert "Marked 0" in said
    assert f"ann ({terms.PS3}): The rest of {terms.PS3} was marked by another" in said

    def others(folder):
        marks = automatic(folder).items()
        return {key: mark for key, mark in marks if key[:2] != ("ann", terms.PS3)}

    assert others(course) == others(term.course)


def test_formgrader_shows_the_same_marks(term, course):
    overview.take(course)
    assert_unchanged(course, term)


def test_its_answers_can_be_split_and_its_marks_are_in_the_history(term, course):
    entered = by_hand(course)
    name = next(key[1] for key in entered if key[-1] == "written")
    options = ["--marker", "first", "--all", "--anonymous", "--course", course]
    assert ".html" in classroom.companion("course", "split", name, *options)
    out = course / "history.csv"
    classroom.companion("course", "history", "--out", out, "--course", course)
    assert {
        (row["student"], row["problem_set"], row["question"]): float(row["new"])
        for row in table(out)
        if row["field"] == "mark"
    } == {
        (*key[:2], key[2].removeprefix("check_")): given[0]
        for key, given in entered.items()
        if len(key) == 3 and given[0] is not None
    }
    TODAY.companion("course", "report", "--course", course)
    assert_unchanged(course, term)


def test_a_released_private_exercise_still_works(release, tmp_path):
    """Its notebook checks at home and is marked, before and after a new release."""
    room = Classroom(tmp_path)
    release.companion("course", "new", room.root)
    room.settings('private.quiz = ["shrink.py"]')
    (room.root / "shrink.py").write_text(
        terms.private_module(release), encoding="utf-8"
    )
    release.companion("course", "release", "quiz", "--course", room.root)
    right = "def shrink(y, n, a, b):\n    return (a + y) / (a + b + n)"
    learnt = "def shrink(y, n, a, b):\n    return np.resize([0.15, 0.2], len(y))"
    work = {
        who: students.copy(room, shrink=answer)
        for who, answer in {"right": right, "learnt": learnt, "stale": right}.items()
    }
    assert all("Right on the worked input" in students.run(w) for w in work.values())
    work["stale"].cells[-2].source = right.replace("a + y", "y")
    students.hand_in(room, **work)
    marks = room.column("auto_score", "quiz")
    assert marks == {"right": "2", "learnt": "0", "stale": "0"}
    assert room.column("final", "quiz") == {
        "right": "yes",
        "learnt": "yes",
        "stale": "no",
    }

    room.run("course", "release", "quiz")
    assert "2 of 2 points" in students.run(students.copy(room, shrink=right))
    room.grade()
    assert room.column("auto_score", "quiz") == marks
    assert room.rows("quiz")["stale"]["final"] == "no"


def test_the_same_downloads_change_nothing(term, course):
    for download in term.downloads:
        grade(TODAY, course, download)
        assert_unchanged(course, term)


def test_each_system_is_sent_the_same_marks(release, term, course, tmp_path):
    theirs = shutil.copytree(term.course, tmp_path / "theirs", symlinks=True)

    def exported(package, folder, name, system):
        sheet, out = tmp_path / "sheet.csv", folder / f"{name} for {system}.csv"
        sheet.write_text(SHEETS[system], encoding="utf-8")
        package.companion(
            "course", "export", name, sheet, "--course", folder, "--out", out
        )
        marks = dict(cells(out).items() - cells(sheet).items())
        assert marks
        return marks

    before = {job: exported(release, theirs, *job) for job in term.exports}
    assert {job: exported(TODAY, course, *job) for job in term.exports} == before
