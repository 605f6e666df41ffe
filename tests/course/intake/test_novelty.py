"""A hold or a withdrawal ends only by a person's act, or by new work."""

import json
import os
import sqlite3
from contextlib import closing

import pytest

from companion.course.intake import archive, arrivals
from companion.course.lms.systems import SYSTEMS
from tests.course.classroom import PS1, state
from tests.course.handing_in import A, B, C, attempt, moodle, stamped
from tests.course.lms.downloads import ANN, BO, file_name


def ran(data):
    """As Jupyter saves a notebook after running it to the end."""
    notebook = json.loads(data)
    notebook["cells"].append({"cell_type": "code", "source": [], "metadata": {}})
    for cell in notebook["cells"]:
        cell["outputs"] = [{"output_type": "stream", "name": "stdout", "text": "1"}]
    return json.dumps(notebook, indent=1).encode()


def hand_ins(room):
    with closing(sqlite3.connect(room.root / "gradebook.db")) as db:
        db.row_factory = sqlite3.Row
        return arrivals.read(db)


def save(copy):
    copy.write_bytes(ran(copy.read_bytes()))


MEDDLING = {
    "saved": save,
    "touched": lambda copy: os.utime(copy, (2e9, 2e9)),
    "renamed": lambda copy: copy.rename(copy.with_name("mine.ipynb")),
    "dated": lambda copy: copy.with_name("timestamp.txt").write_text(
        "2026-10-01 10:00:00"
    ),
    "run": lambda copy: copy.with_name("figure.png").write_text("a plot"),
    "unsealed": lambda copy: copy.with_name(".companion").unlink(),
}


@pytest.mark.slow
@pytest.mark.parametrize("meddle", MEDDLING.values(), ids=MEDDLING)
def test_opening_the_copy_of_held_work_lifts_no_hold(room, meddle):
    namesakes = {moodle("Sam Lee", 5): A, moodle("Sam Lee", 6): B}
    rivals = {moodle("Jo", 7, "/draft.ipynb"): A, moodle("Jo", 7, "/final.ipynb"): B}
    room.grade(room.zip(namesakes | rivals))
    for copy in list(room.root.glob("submitted/*/*/*.ipynb")):
        meddle(copy)
    room.grade()
    assert list(room.column("status").values()) == ["held"] * 3
    (room.root / "submitted/Jo" / PS1 / f"{PS1}.ipynb").write_bytes(C)
    room.grade()
    assert room.written("Jo") == "C"


@pytest.mark.slow
def test_a_saved_copy_stays_with_its_owner_when_an_alias_changes(room):
    room.settings('aliases.x = "ann"')
    room.grade({"x.ipynb": A})
    save(room.root / "submitted/ann" / PS1 / f"{PS1}.ipynb")
    room.settings('aliases.x = "bo"')
    room.grade()
    assert list(room.rows()) == ["bo"]


def test_touching_one_of_two_rivals_does_not_choose_it_but_grading_it_alone_does(room):
    room.roster("id,email\nann,a@example.edu")
    folder = room.folder({"ann.ipynb": A, "a@example.edu.ipynb": B})
    room.grade(folder)
    os.utime(folder / "ann.ipynb", (2e9, 2e9))
    room.grade(folder)
    assert room.column("status") == {"ann": "held"}
    room.grade(folder / "ann.ipynb")
    assert room.written("ann") == "A"


def test_an_earlier_version_under_new_dates_lifts_no_hold(room):
    for data in (A, b"%PDF", A):
        room.grade(room.zip({moodle("Ann", 5): data}))
    assert room.column("status") == {"Ann": "held"}


AGAIN = {
    "new dates": {moodle("ann", 5): B},
    "a new name": {moodle("ann", 5, "/other.ipynb"): B},
    "new outputs": {moodle("ann", 5): ran(B)},
    "another route": {"ann.ipynb": B},
    "a time": stamped("2026-10-01 10:00:00", B),
}


@pytest.mark.slow
@pytest.mark.parametrize("again", AGAIN.values(), ids=AGAIN)
def test_withdrawn_work_stays_withdrawn(room, again):
    for data in (A, B):
        room.grade(room.zip({moodle("ann", 5): data}))
    room.run("course", "withdraw", "ann", "ps1")
    room.roster("id\nann")
    output = room.grade(room.zip(again), "--again")
    assert "work that you withdrew" in output or "assignsubmission" not in min(again)
    assert room.written("ann") == "A"
    room.run("course", "withdraw", "ann", "ps1", "--undo")
    room.grade()
    assert room.written("ann") == "B"


@pytest.mark.parametrize("system", SYSTEMS)
def test_files_beside_a_notebook_keep_their_names_and_a_change_is_new_work(
    room, system
):
    def grade(helper):
        files = {"hw.ipynb": A, "helpers.py": helper}
        named = {
            file_name(system, ANN, file=name): data for name, data in files.items()
        }
        output = room.grade(room.zip(named | {file_name(system, BO): B}))
        last = max((h for h in hand_ins(room) if h.beside), key=lambda h: h.id)
        return output, {k: (room.root / v).read_text() for k, v in last.beside.items()}

    assert grade("x = 1")[1] == {"helpers.py": "x = 1"}
    assert "Marked 0" in grade("x = 1")[0]
    output, beside = grade("x = 2")
    assert ("Marked 1," in output, beside) == (True, {"helpers.py": "x = 2"})


def test_subfolders_repeats_and_later_uploads_are_beside_it_too(room):
    room.grade({"ann/hw/x.ipynb": A, "ann/hw/data/a.csv": "1", "ann/b.csv": "2"})
    room.grade(room.zip({"bo_2_8_x-1.ipynb": A, "bo_2_9_helpers-1.py": ""}))
    upload = "3-7 - Cy - Oct 9, 2026 {} PM - {}".format
    room.grade(room.zip({upload(400, "x.ipynb"): A, upload(401, "helpers.py"): ""}))
    assert [sorted(h.beside) for h in hand_ins(room)] == [
        ["data/a.csv"],
        ["helpers-1.py", "helpers.py"],
        [],
        ["helpers.py"],
    ]
    assert "Left out: b.csv" in room.rows()["ann"]["notes"]
    assert room.rows()["Cy"]["status"] == "graded"


def test_a_file_that_cannot_be_kept_is_named(room, monkeypatch):
    monkeypatch.setattr(archive, "MAX_BYTES", len(A))
    room.grade({"ann/x.ipynb": A, "ann/big.csv": A + A})
    assert "Left out: big.csv (It has" in room.rows()["ann"]["notes"]


@pytest.mark.slow
def test_a_course_of_release_0_2_0_is_unchanged_by_its_archives(room):
    room.settings("")
    (room.root / "roster.csv").write_text(
        "id,name,other ids\nann,Ann,71\nbo,Bo,\ncy,Cy,\n"
    )
    batches = [
        {"x_71_9_x.ipynb": A},
        {moodle("Bo", 5): B},
        attempt("cy", "01-10-00-00", C),
    ]
    archives = [room.zip(files) for files in batches]
    for path in archives:
        room.grade(path)
    with closing(sqlite3.connect(room.root / "gradebook.db")) as db, db:
        added = "'$.work', '$.seen', '$.beside', '$.sender.file', '$.sender.prefix'"
        db.execute(f"UPDATE companion_hand_in SET facts = json_remove(facts, {added})")
    room.mark_by_hand("ann", 2)
    room.grade()
    before = state(room.root)
    for path in archives:
        room.grade(path)
    assert (state(room.root), len(hand_ins(room))) == (before, 3)
    assert set(room.column("status").values()) == {"graded"}
