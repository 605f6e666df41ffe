"""A set's data files are released with it, and are there whenever it is marked."""

import json
import sqlite3
import zipfile
from contextlib import closing

import nbformat
import pytest

from companion.course.authoring import data_files
from companion.course.gradescope.__main__ import autograde
from companion.sandbox import Launcher, Limits, cannot_confine
from tests.course.authoring import students
from tests.course.classroom import PS1, companion, notebook

confined = pytest.mark.skipif(bool(cannot_confine()), reason="cannot confine here")

SCALE = '''"""Multiply x by the number in the file."""
from hypothesis import strategies as st
from companion.grading import Exercise, call

def scale(x):
    return 3.0 * x

EXERCISE = Exercise(name="scale", points=1, reference=scale, probe=call("y"),
    examples=[{"x": 2.0}],
    inputs=st.fixed_dictionaries({"x": st.floats(1, 9)}), hints=("a", "b", "c"))
'''
READS = """from pathlib import Path
factor = float((Path("tables") / "factor.txt").read_text())
def scale(x):
    return factor * x"""


def on_gradescope(room, work, email=""):
    room.run("course", "gradescope", "quiz", "--out", room.home / "grader.zip")
    sent = json.dumps({"users": [{"email": email}]})
    home = room.folder(
        {"submission/quiz.ipynb": work, "submission_metadata.json": sent}
    )
    with zipfile.ZipFile(room.home / "grader.zip") as archive:
        inner = [name for name in archive.namelist() if name.startswith("course/")]
        archive.extractall(home / "source", inner)
    return autograde(home, confined=not cannot_confine())


@pytest.mark.slow
def test_the_courses_copy_is_used_wherever_work_is_marked(room):
    room.settings("")
    room.folder({"source/quiz/tables/factor.txt": "3"}, "course")
    assert "Students also need tables/factor.txt" in students.release(room, scale=SCALE)
    released = room.root / "release/quiz"
    assert (released / "tables/factor.txt").read_text() == "3"
    work = nbformat.writes(students.copy(room, scale=READS))

    home = room.folder({"quiz.ipynb": work, "tables/factor.txt": "3"})
    said = companion("check", home / "quiz.ipynb")
    assert "1 of 1" in said
    assert "Hand in with" not in said
    (home / "tables/factor.txt").write_text("4")
    assert "Changed since" in companion("check", home / "quiz.ipynb")

    room.grade(
        {
            "ann/quiz.ipynb": work,
            "bo/quiz.ipynb": work,
            "bo/tables/factor.txt": "4",
            "cy/quiz.ipynb": work,
            "cy/tables": "A file in the folder's way.",
        }
    )
    assert room.column("total", "quiz") == {"ann": "1", "bo": "1", "cy": "1"}
    notes = room.column("notes", "quiz")
    assert "course's own tables/factor.txt was used" in notes["bo"]
    assert "course's own" not in notes["ann"]

    assert on_gradescope(room, work)["score"] == 1

    (room.root / "source/quiz/tables/factor.txt").write_text("5")
    said = room.grade()
    assert "ann, quiz: 1 to 0" in said
    assert "Release the set again" in said


def test_a_student_without_their_own_files_is_held(room):
    room.roster("id,name\nann,Ann\nbo,Bo\ncy,Cy\ndi,Di")
    own = {f"individual/{PS1}/{who}/mine.csv": f"of {who}" for who in ("ANN", "bo")}
    room.folder(own | {f"individual/{PS1}/cy/other.csv": "1"}, "course")
    room.run("course", "release", "ps1")
    assert [path.name for path in (room.root / "release" / PS1).iterdir()] == [
        f"{PS1}.ipynb"
    ]
    work = {f"{who}.ipynb": notebook(who) for who in ("ann", "bo", "cy", "di")}
    said = room.grade(work)
    assert [*room.column("status").values()] == ["graded", "graded", "held", "held"]
    assert f"individual/{PS1}/cy/ lacks mine.csv" in said
    assert f"Put them in individual/{PS1}/di/" in said

    room.folder({f"individual/{PS1}/{w}/mine.csv": "" for w in ("bo", "di")}, "course")
    assert "Marked 2, and left 1 unchanged" in room.grade()


def test_marks_from_before_data_files_were_used_stand(room):
    room.grade({"ann.ipynb": notebook("Ann's.")})
    with closing(sqlite3.connect(room.root / "gradebook.db")) as db, db:
        db.execute("UPDATE companion_marking SET checker = 'of an earlier version'")
    room.folder({f"source/{PS1}/table.csv": "1"}, "course")
    room.run("course", "report")
    assert room.column("status") == {"ann": "graded"}


def test_too_much_data_is_refused(room):
    room.settings("")
    room.folder({"source/quiz/big.bin": ""}, "course")
    with (room.root / "source/quiz/big.bin").open("wb") as file:
        file.truncate(data_files.MAX_BYTES + 1)
    ask = '"""Why?"""\nfrom companion.grading import written\n'
    ask += 'EXERCISE = written("why", {"So.": 1})'
    assert "95 MB in all" in students.release(room, why=ask, fails=True)
    assert not (room.root / "release").exists()


@confined
def test_code_cannot_change_a_data_file(tmp_path):
    (data := tmp_path / "a.csv").write_text("ours")
    (tmp_path / "b.csv").write_text("a classmate's")
    refused = [
        "open('data/a.csv', 'w')",
        "open('data/a.csv', 'a')",
        "os.remove('data/a.csv')",
        "os.replace('data/mine.csv', 'data/a.csv')",
        "os.rename('data', 'old')",
        f"open({str(tmp_path / 'b.csv')!r})",
    ]
    allowed = [
        "import os, tempfile",
        "open('data/mine.csv', 'w').close()",
        "os.remove(tempfile.mkstemp()[1])",
        "assert os.path.islink('data/a.csv') and open('data/a.csv').read() == 'ours'",
    ]
    cells = [*allowed, *refused, allowed[-1]]
    launcher = Launcher(Limits(), confined=True)
    try:
        with launcher.session({}, {"data/a.csv": data}) as session:
            session.call("read", cells)
            errors = [session.call("run", i, 0, [])["error"] for i in range(len(cells))]
    finally:
        launcher.close()
    kinds = [error.partition(":")[0] for error in errors]
    assert kinds == [""] * len(allowed) + ["PermissionError"] * len(refused) + [""]
    assert data.read_text() == "ours"


def test_gradescope_gives_a_student_their_own_files(room):
    room.roster("id,name,email\nann,Ann,ann@uni.invalid\nbo,Bo,bo@uni.invalid")
    room.folder({"individual/quiz/ann/tables/factor.txt": "3"}, "course")
    students.release(room, scale=SCALE)
    work = nbformat.writes(students.copy(room, scale=READS))
    assert on_gradescope(room, work, "ann@uni.invalid")["score"] == 1
    assert "individual/quiz/bo/" in json.dumps(
        on_gradescope(room, work, "bo@uni.invalid")
    )
