"""Whose each file is, and which set it is for."""

import pytest

from tests.course.classroom import PS1, PS4, notebook
from tests.course.handing_in import OTHER, A, B, C, attempt, moodle, stamped

LAYOUTS = {
    "flat": (
        {"ann.ipynb": A, "b.o.IPYNB.txt": B, "notes.txt": "", ".DS_Store": ""},
        "ann b.o",
    ),
    "folders": (
        {
            "ann/hw (1).ipynb": A,
            "ann/.ipynb_checkpoints/hw.ipynb": C,
            "ann/copy.ipynb": A,
            "ann/plot.pdf": "%PDF",
            "bo/deep/er/x.ipynb": B,
            "bo/chapter.ipynb": '{"cells": []}',
            "__MACOSX/bo/x.ipynb": "",
        },
        "ann bo",
    ),
    "a zipped folder": ({"week 1/ann.ipynb": A, "week 1/bo/x.ipynb": B}, "ann bo"),
    "by set": ({f"{PS1}/ann.ipynb": A, f"{PS1}/bo.ipynb": B}, "ann bo"),
    "nbgrader": (
        {f"submitted/ann/{PS1}/a.ipynb": A, "submitted/bo/hw/b.ipynb": B},
        "ann bo",
    ),
    "Canvas": (
        {"leeann_71_901_hw_2_3_x.ipynb": A, "o_bo_LATE_72_902_hw-1.ipynb": B},
        "71 72",
    ),
    "anonymous": (
        {"anon_aB3_901_x.ipynb": A, "LATE_anon_77z_902_x.ipynb": B},
        "anon_aB3 anon_77z",
    ),
    "like Canvas": (
        {"a_2027_1_x.ipynb": A, "b_2027_1_x.ipynb": B},
        "a_2027_1_x b_2027_1_x",
    ),
    "Moodle": (
        {moodle("Zoë", 5, "_/hw.ipynb"): A, moodle("Bo_2", 6, "_hw.ipynb"): B},
        "Zoë Bo_2",
    ),
    "Blackboard": (
        attempt("s_a", "01-10-00-00", A) | attempt("s_b", "01-11-00-00", B),
        "s_a s_b",
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize(("files", "students"), LAYOUTS.values(), ids=LAYOUTS)
def test_each_layout_names_its_students(room, files, students):
    room.grade(room.zip(files))
    assert room.column("status") == dict.fromkeys(students.split(), "graded")
    assert [room.written(student) for student in students.split()] == ["A", "B"]


UNUSABLE = {
    "cut short": ({"bo.ipynb": A[:5000]}, "cut short"),
    "empty": ({"bo.ipynb": b""}, "empty"),
    "a PDF": ({"bo.pdf": "%PDF-1.7"}, "PDF"),
    "a PDF by another name": ({"bo/hw.ipynb": "%PDF-1.7"}, "PDF"),
    "no problem set": ({"bo.ipynb": '{"cells": []}'}, "too few of the exercises"),
    "named for another set": ({f"bo/{PS1}.ipynb": OTHER}, f"It is {PS4}, not {PS1}"),
    "filed under another set": (
        {f"bo/{PS1}/x.ipynb": OTHER},
        f"It is {PS4}, not {PS1}",
    ),
    "two notebooks": ({"bo/a.ipynb": B, "bo/b.ipynb": C}, "bo/a.ipynb, bo/b.ipynb"),
    "one of two is broken": (
        {"bo/a.ipynb": B, "bo/b.ipynb": b"{"},
        "bo/a.ipynb, bo/b.ipynb",
    ),
    "a second download": ({"bo/x.ipynb": B, "bo (1).ipynb": C}, "unclear"),
    "two spellings": ({"BO.ipynb": B, "bo.ipynb": B}, "BO.ipynb, bo.ipynb"),
    "a bad timestamp": (stamped("Tuesday", B, "bo"), "timestamp.txt"),
    "a bad time zone": (stamped("2026-10-01 10:00:00 Mars", B, "bo"), "timestamp.txt"),
}


@pytest.mark.slow
@pytest.mark.parametrize(("files", "words"), UNUSABLE.values(), ids=UNUSABLE)
def test_unusable_work_is_held_and_stops_nobody(room, files, words):
    output = room.grade(room.zip({"ann.ipynb": A} | files))
    ann, bo = room.rows().values()
    assert (ann["status"], bo["status"]) == ("graded", "held")
    assert (bo["auto_score"], bo["total"]) == ("", "")
    assert words in bo["reason"]
    assert words in output
    kept = {path.read_bytes() for path in room.root.glob("originals/*/*/*")}
    assert {x if isinstance(x, bytes) else x.encode() for x in files.values()} <= kept


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pattern", "students"),
    [
        ("{0}_{1}_90{1}_{2}", ["1", "2", "3"]),
        ("{0}_{1}_assignsubmission_file_{2}", ["ann", "bo", "cy"]),
        ("{0}/{2}", ["ann", "bo", "cy"]),
    ],
)
def test_a_students_own_file_name_cannot_make_it_anothers(room, pattern, students):
    work = [
        ("ann", 1, "bo_2_assignsubmission_file_2_9_x.ipynb"),
        ("bo", 2, "x.ipynb"),
        ("cy", 3, "x.ipynb"),
    ]
    room.grade(room.zip({pattern.format(*who): notebook(who[0]) for who in work}))
    assert list(room.rows()) == students
    assert [room.written(student) for student in students] == ["ann", "bo", "cy"]


def test_a_link_is_not_followed(room):
    folder = room.folder({"ann.ipynb": A})
    (folder / "bo.ipynb").symlink_to(folder / "ann.ipynb")
    room.grade(folder)
    assert "link" in room.rows()["bo"]["reason"]


def test_a_folder_may_mix_sets_but_an_archive_is_of_one(room):
    room.grade({"ann.ipynb": A, "bo.ipynb": B, "cy.ipynb": OTHER})
    assert room.column("status", PS4) == {
        "ann": "missing",
        "bo": "missing",
        "cy": "graded",
    }
    room.grade(
        room.zip({"a_1_7_x.ipynb": A, "b_2_8_x.ipynb": B, "c_3_9_x.ipynb": OTHER})
    )
    assert f"It is {PS4}, not {PS1}" in room.rows()["3"]["reason"]


def test_last_weeks_notebook_does_not_replace_last_weeks_mark(room):
    room.grade({"cy.ipynb": OTHER})
    week = room.folder(
        {"ann.ipynb": A, "bo.ipynb": B, "cy.ipynb": notebook("New", problem_set=PS4)}
    )
    room.grade(week)
    assert (room.rows()["cy"]["status"], room.written("cy", PS4)) == ("held", "Other")
    room.grade(week / "cy.ipynb", "--set", "ps4")
    assert (room.rows()["cy"]["status"], room.written("cy", PS4)) == ("missing", "New")


def test_a_wrong_set_option_is_undone_by_grading_again(room):
    room.grade({"ann.ipynb": OTHER})
    folder = room.folder({"ann.ipynb": A})
    room.grade(folder)
    room.grade(folder, "--set", "4")
    assert room.column("status", PS4) == {"ann": "held"}
    room.grade(folder)
    assert room.column("status", PS4) == room.column("status") == {"ann": "graded"}


def test_a_set_outside_the_course_is_held_until_it_is_added(room):
    room.settings('sets = ["ps1", "ps5"]')
    room.grade({"ann.ipynb": OTHER})
    assert "not among the `sets`" in room.rows(PS4)["ann"]["reason"]
    room.settings('sets = ["ps1", "ps4"]')
    room.grade()
    assert room.column("status", PS4) == {"ann": "graded"}


def test_a_file_for_no_known_set_waits_for_the_next(room):
    room.grade({"ann.pdf": "%PDF"})
    assert "add --set" in room.rows("")["ann"]["reason"]
    room.grade({"ann.ipynb": A})
    assert (room.rows(""), room.column("status")) == ({}, {"ann": "graded"})


@pytest.mark.slow
def test_removing_one_of_two_notebooks_settles_it(room):
    folder = room.folder({"ann/a.ipynb": A})
    room.grade(folder)
    (folder / "ann/b.ipynb").write_bytes(B)
    room.grade(folder)
    assert room.column("status") == {"ann": "held"}
    (folder / "ann/b.ipynb").unlink()
    room.grade(folder)
    assert room.written("ann") == "A"
