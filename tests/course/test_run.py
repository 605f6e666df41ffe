"""Marks, from a folder to the gradebook, and what a second run does to them."""

import re
import sqlite3
import subprocess
import sys
from contextlib import closing

import nbformat
import pytest
from nbgrader.api import Gradebook
from nbgrader.utils import determine_grade, is_grade

from companion.course import database
from companion.course.layout import open_course
from companion.notebooks import Marked, Marker
from tests.course.classroom import AGE_NOT_LOGGED, CONFINEMENT, PS1, notebook, state


def test_each_student_has_a_row_and_only_graded_work_a_score(graded):
    assert {s: (r["status"], r["auto_score"]) for s, r in graded.rows().items()} == {
        "ann": ("graded", "10"),
        "bo": ("graded", "9"),
        "cy": ("graded", "0"),
        "di": ("graded", "0"),
        "ed": ("held", ""),
        "flo": ("missing", ""),
    }
    assert (
        "the mark for age_at_mass. It ended or crashed" in graded.rows()["cy"]["flags"]
    )
    bo = graded.rows()["bo"]
    assert (bo["log_power_curve"], bo["log_location"], bo["written"]) == ("0", "2", "")
    assert [s for s, final in graded.column("final").items() if final == "yes"] == [
        "di"
    ]
    assert "ed (ps1_growth_curves): ed.ipynb: The file is cut short" in graded.output


def test_nbgrader_reads_the_same_marks(graded):
    with graded.gradebook() as book:
        assignment = book.find_assignment(PS1)
        assert (assignment.max_code_score, assignment.max_written_score) == (10, 2)
        found = {
            s.student_id: (s.score, s.needs_manual_grade)
            for s in assignment.submissions
        }
    assert found == {
        "ann": (10, True),
        "bo": (9, True),
        "cy": (0, True),
        "di": (0, False),
    }
    shown = nbformat.read(graded.root / "autograded/bo" / PS1 / f"{PS1}.ipynb", 4)
    nbformat.validate(shown)
    assert sum(determine_grade(c)[0] or 0 for c in shown.cells if is_grade(c)) == 9


@pytest.mark.slow
def test_our_tables_are_nbgraders(tmp_path):
    def layout(path):
        with closing(sqlite3.connect(path)) as db:
            found = {"version": db.execute("SELECT * FROM alembic_version").fetchall()}
            query = "SELECT name FROM sqlite_master WHERE type = 'table'"
            for (name,) in db.execute(
                f"{query} AND name NOT LIKE 'companion%'"
            ).fetchall():
                indexes = db.execute(f"PRAGMA index_list({name})").fetchall()
                found[name] = (
                    db.execute(f"PRAGMA table_info({name})").fetchall(),
                    {
                        row[2:5]
                        for row in db.execute(f"PRAGMA foreign_key_list({name})")
                    },
                    {
                        tuple(
                            row[2]
                            for row in db.execute(f"PRAGMA index_info({index[1]})")
                        )
                        for index in indexes
                        if index[2]
                    },
                )
            return found

    Gradebook(f"sqlite:///{tmp_path / 'theirs.db'}").close()
    database.connect(tmp_path / "ours.db").close()
    assert layout(tmp_path / "ours.db") == layout(tmp_path / "theirs.db")


def test_a_new_course_needs_no_path_and_neither_nbgrader_nor_nbformat(room):
    code = (
        "import sys; from companion.cli import app; app(standalone_mode=False); "
        "assert not {'nbgrader', 'nbformat', 'pandas', 'jax'} & set(sys.modules)"
    )
    source = room.folder({"ann.ipynb": notebook()})
    options = ["grade", source, "--course", room.root, *CONFINEMENT]
    subprocess.run([sys.executable, "-c", code, *options], env={"PATH": ""}, check=True)
    assert room.column("status") == {"ann": "graded"}


def test_unchanged_work_is_not_run_again(graded):
    before = state(graded.root)
    assert "Marked 0, and left 4 unchanged." in graded.grade()
    assert "Marked 0" in graded.grade({"DI.ipynb": notebook()})
    assert state(graded.root) == before


@pytest.mark.slow
def test_a_resubmission_counts_better_or_worse_and_keeps_manual_marks(graded):
    for student in ("ann", "bo"):
        graded.mark_by_hand(student, 1.5, comment="Say why.")
    graded.mark_by_hand("bo", 0.5, "check_log_power_curve")
    worse = notebook("Another answer.", solved=True, log_power_curve=AGE_NOT_LOGGED)
    output = graded.grade(
        {"ann.ipynb": worse, "bo.ipynb": notebook("Bo's.", solved=True)}
    )
    assert f"ann, {PS1}: 10 to 9" in output
    assert f"bo, {PS1}: 9 to 10" in output
    ann, bo = (graded.rows()[student] for student in ("ann", "bo"))
    assert (ann["auto_score"], ann["written"], ann["final"]) == ("9", "1.5", "no")
    assert ann["flags"] == (
        "The answer to written has changed since it was marked by hand: give its mark "
        "again. Possible copying: much in common with the public solutions (in "
        "encode_taxa, log_location, logistic_curve, age_at_mass, growth_loglik)."
    )
    assert (bo["auto_score"], bo["written"], bo["total"]) == ("10", "1.5", "11")
    assert bo["flags"].startswith("The answer to log_power_curve has changed")
    assert "Say why." in graded.feedback("ann").read_text(encoding="utf-8")

    graded.mark_by_hand("ann", 1.5)  # as the Resolve button does
    graded.run("course", "report")
    assert [graded.rows()["ann"][key] for key in ("total", "final")] == ["10.5", "yes"]


def test_a_broken_resubmission_takes_the_old_mark_away_until_it_is_withdrawn(room):
    room.grade({"ann.ipynb": notebook("Mine.")})
    room.mark_by_hand("ann", 2)
    broken = room.folder({"ann.ipynb": b""})
    room.grade(broken)
    assert [room.rows()["ann"][key] for key in ("status", "total")] == ["held", ""]
    assert not room.feedback("ann").exists()
    with room.gradebook() as book:
        assert book.find_grade("check_log_location", PS1, PS1, "ann").auto_score is None

    room.run("course", "withdraw", "ANN", "ps1")
    room.grade(broken)
    assert [room.rows()["ann"][key] for key in ("total", "final")] == ["2", "yes"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "text"),
    [("secret_seed.txt", "9" * 30), ("course.toml", "version = 1\nlimits.seconds = 9")],
)
def test_a_new_seed_or_limit_voids_the_marks_until_they_are_made_again(
    room, file, text
):
    room.grade({"ann.ipynb": notebook("Mine.")})
    room.mark_by_hand("ann", 2)
    (room.root / file).write_text(text)
    room.run("course", "report")
    assert room.column("status") == {"ann": "held"}
    assert "Marked 1." in room.grade()
    assert [room.rows()["ann"][key] for key in ("total", "final")] == ["2", "yes"]


@pytest.mark.slow
def test_after_an_upgrade_no_mark_moves_until_the_whole_set_is_regraded(
    graded, monkeypatch
):
    with closing(sqlite3.connect(graded.root / "gradebook.db")) as db, db:
        # As an older rule might have shared out bo's 9.
        for name, mark in {"log_power_curve": 0.25, "log_location": 0.75}.items():
            db.execute(
                "UPDATE companion_marking SET record = json_set(record, ?, ?) "
                "WHERE record LIKE '%Bo''s.%'",
                [f"$.checks.{name}.earned", mark],
            )
    before = graded.column("auto_score")
    monkeypatch.setattr("companion.course.gradebook.state.checker", lambda: "newer")
    assert "Its marks stand" in graded.grade()

    said = graded.grade({"flo.ipynb": notebook()})
    assert "Marked 0" in said
    assert (
        "flo (ps1_growth_curves): The rest of ps1_growth_curves was marked by" in said
    )
    for student in ("flo", "ann"):
        said = graded.grade(None, "--again", "--student", student, fails=True)
        assert f"--again --set {PS1}" in said
    graded.run("course", "report")
    assert graded.column("auto_score") == before
    assert "another version" in graded.rows()["flo"]["reason"]

    said = graded.grade(None, "--again", "--set", "ps1")
    assert "Marked 5." in said
    assert "another version" not in said
    [line] = re.findall(r"(?m)^  \w+, ps1.*", said)
    assert line.startswith("  bo, ")
    assert "log_power_curve 0.25 to " in line
    assert "log_location 0.75 to " in line
    assert graded.rows()["flo"]["status"] == "graded"


def test_marks_come_from_the_courses_own_seed(room, monkeypatch):
    seeds = []
    start = Marker.__init__
    monkeypatch.setattr(
        Marker,
        "__init__",
        lambda self, seed, **kw: seeds.append(seed) or start(self, seed, **kw),
    )
    room.grade({"ann.ipynb": notebook()})
    assert seeds == [int((room.root / "secret_seed.txt").read_text())]
    (room.root / "secret_seed.txt").unlink()
    assert "secret seed" in room.grade(fails=True)


def test_a_fault_of_ours_is_held_and_tried_again(room, monkeypatch):
    fault = Marked(hold="The check went wrong.", retry=True)
    with monkeypatch.context() as patch:
        patch.setattr(
            Marker, "mark_many", lambda _, jobs: ((job[0], fault) for job in jobs)
        )
        assert "The check went wrong." in room.grade({"ann.ipynb": notebook()})
    assert room.column("auto_score") == {"ann": ""}
    room.grade()
    assert room.column("auto_score") == {"ann": "0"}


def test_prose_outside_an_empty_answer_cell_is_left_for_a_person(room):
    room.grade({"ann.ipynb": notebook(extra=[("markdown", "My answer is up here.")])})
    assert [room.rows()["ann"][key] for key in ("written", "final")] == ["", "no"]
    shown = room.root / "autograded/ann" / PS1 / f"{PS1}.ipynb"
    assert "My answer is up here." in shown.read_text(encoding="utf-8")


def test_a_slip_of_the_finger_is_not_final(graded):
    graded.mark_by_hand("ann", 15)
    assert "is 15, out of 2" in graded.run("course", "report")
    assert graded.rows()["ann"]["final"] == "no"


@pytest.mark.slow
def test_a_second_grader_is_turned_away(graded):
    with open_course(graded.root):
        assert "Another command is working" in graded.grade(fails=True)
    graded.grade()


def test_it_refuses_where_it_cannot_confine(room, monkeypatch):
    asked = "companion.sandbox.containers.image.cannot_confine"
    monkeypatch.setattr(asked, lambda: "No Landlock.")
    monkeypatch.setenv("PATH", str(room.home))  # nor is there Docker or Podman
    source = room.folder({"ann.ipynb": notebook()})
    refusal = room.run("grade", source, fails=True)
    assert all(word in refusal for word in ("No Landlock.", "Podman", "--unconfined"))
    assert not room.root.exists()
    room.run("grade", source, "--unconfined")
    assert room.column("status") == {"ann": "graded"}
