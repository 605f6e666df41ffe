"""nbgrader's own commands, in a course of ours."""

import csv

import pytest

from companion import content
from companion.course.layout import is_plugged, open_course
from tests.course.classroom import PS1, companion, notebook, state
from tests.course.formgrader.using import (
    CONFIG_0_1,
    CONFIG_0_2,
    Student,
    nbgrader,
    open_exchange,
)

pytestmark = pytest.mark.slow


def test_export_gives_held_work_no_score_and_leaves_our_sheet_alone(term):
    term.mark_by_hand("ann", 1.5)
    nbgrader(term.root, "export", f"--assignment=['{PS1}']")
    lines = (term.root / "nbgrader_grades.csv").read_text("utf-8").splitlines()
    rows = {row["student_id"]: row for row in csv.DictReader(lines)}
    scores = {student: rows[student]["score"] for student in ("ann", "ed", "flo")}
    assert scores == {"ann": "9.1", "ed": "", "flo": "0"}
    assert "course's own" in nbgrader(
        term.root, "export", "--to=grades.csv", fails=True
    )
    assert term.rows()["ann"]["total"] == "9.1"


def test_the_converters_change_nothing_that_is_up_to_date(confined, term):
    term.mark_by_hand("ann", 1.5)
    term.run("course", "report")
    before = state(term.root)
    nbgrader(term.root, "generate_assignment", PS1, "--force")
    assert "ed is held" in nbgrader(term.root, "autograde", PS1, fails=True)
    said = nbgrader(term.root, "autograde", "ps*", "--student=ann", "--force")
    assert "ann: the checks give 10 of 10" in said
    assert "ed is held" in nbgrader(term.root, "generate_feedback", PS1, "--force")
    assert "Nothing was sent" in nbgrader(
        term.root, "release_feedback", PS1, fails=True
    )
    with open_course(term.root):
        said = nbgrader(term.root, "autograde", PS1, "--force", fails=True)
    assert "Another command" in said
    assert state(term.root) == before


def test_a_renamed_notebook_gets_feedback_and_a_huge_folder_stops_nobody(
    confined, room
):
    companion("course", "new", room.root, "--set", "ps1")
    room.run("course", "release", "ps1")
    open_exchange(room)
    nbgrader(room.root, "release_assignment", PS1)
    al, bo = Student(room, "al"), Student(room, "bo")
    al.submit(notebook("A long one. " * 20_000))
    bo.submit(notebook("Mine."), name="my answers")
    limit = "--CourseDirectory.max_dir_size=100"
    assert "Not collected: al" in nbgrader(room.root, "collect", PS1, limit, fails=True)
    assert room.column("status") == {"bo": "held"}
    nbgrader(room.root, "autograde", PS1)
    room.mark_by_hand("bo", 2, comment="Just now.")
    assert "Sent to 1" in nbgrader(room.root, "release_feedback", PS1)
    [page] = bo.feedback()
    assert "Just now." in page


@pytest.mark.parametrize("old", [CONFIG_0_1, CONFIG_0_2, "c = get_config()"], ids=len)
def test_an_old_config_needs_no_hand_work(term, old):
    config = term.root / "nbgrader_config.py"
    config.write_text(theirs := f"{old}\nc.Exchange.root = '/srv/exchange'")
    if old != CONFIG_0_2:  # these name nothing of ours that this command would import
        term.run("course", "report")
    term.mark_by_hand("ann", 1.5)
    nbgrader(term.root, "generate_feedback", PS1, "--force")
    assert "9.1 of 12" in term.feedback("ann").read_text("utf-8")
    assert (new := config.read_text()).startswith(f"{theirs}\n")
    term.run("course", "report")
    assert config.read_text() == new


def test_the_oldest_config_marks_confined_from_its_first_command(confined, term):
    term.run("course", "report")
    (term.root / "nbgrader_config.py").write_text(CONFIG_0_1)
    before = state(term.root)
    nbgrader(term.root, "autograde", PS1, "--student=di", "--force")
    assert state(term.root)["marks"] == before["marks"]
    assert is_plugged(term.root)


def test_an_assignment_that_is_not_ours_is_generated_but_never_run(term):
    solved = content.solutions()[0].read_bytes()
    paths = ["source/essay/essay.ipynb", "submitted/ann/essay/essay.ipynb"]
    term.folder(dict.fromkeys(paths, solved), "course")
    nbgrader(term.root, "generate_assignment", "essay")
    assert (term.root / "release/essay/essay.ipynb").exists()
    assert "not one of" in nbgrader(term.root, "autograde", "essay", fails=True)


def test_a_config_that_nbgrader_would_ignore_is_named(room):
    room.folder({"nbgrader_config.py": "c = get_config(\n"}, "course")
    assert "Mend line 1" in room.grade({"ann.ipynb": notebook()})
    assert "unconfined" in room.run("course", "formgrader", fails=True)
