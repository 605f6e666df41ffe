"""What opening a course adds to it, and what it refuses to open."""

import sqlite3
import subprocess
from contextlib import closing

import pytest
from alembic.script import ScriptDirectory
from nbgrader.dbutil import ALEMBIC_DIR

from companion.course import database
from tests.course.classroom import companion, notebook
from tests.course.formgrader.using import nbgrader


@pytest.mark.slow
@pytest.mark.parametrize("old", ["", "*.pdf", "/grades.csv\r\n/secret_seed.txt\r\n"])
def test_nothing_that_names_a_student_is_offered_to_git(room, old):
    room.grade({"ann.ipynb": notebook()})
    (ignore := room.root / ".gitignore").write_bytes(old.encode())
    nbgrader(room.root, "export")
    assert ignore.read_bytes().startswith(old.encode())
    listing = "git init -q && git ls-files --others --exclude-standard --directory"
    offered = subprocess.check_output(listing, shell=True, cwd=room.root, text=True)
    assert {*offered.split()} == {
        *(".gitignore", "course.toml", "nbgrader_config.py", "release/", "source/")
    }


def test_a_file_that_the_instructor_keeps_in_git_stays_there(room):
    room.folder({".gitignore": "!/grades.csv\n"}, "course")
    companion("course", "new", room.root)
    lines = (room.root / ".gitignore").read_text().splitlines()
    assert "/secret_seed.txt" in lines
    assert "/grades.csv" not in lines


def test_the_revisions_are_nbgraders():
    theirs = [step.revision for step in ScriptDirectory(ALEMBIC_DIR).walk_revisions()]
    assert theirs[::-1] == [*database.REVISIONS]


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        (
            "UPDATE alembic_version SET version_num = '282d30a0218e'",
            "nbgrader db upgrade",
        ),
        ("DROP TABLE alembic_version", "nbgrader db upgrade"),
        ("UPDATE alembic_version SET version_num = 'abc123'", "Upgrade the companion"),
    ],
)
def test_a_gradebook_of_another_revision_is_left_alone(room, change, advice):
    room.grade({"ann.ipynb": notebook()})
    with closing(sqlite3.connect(path := room.root / "gradebook.db")) as db, db:
        db.execute(change)
    before = path.read_bytes()
    assert advice in room.run("course", "report", fails=True)
    assert path.read_bytes() == before
