"""Sheets written from the systems' documentation. None came from a live system."""

import csv

import pytest

from tests.course.classroom import notebook
from tests.course.lms.downloads import export

WORK = notebook("Mine.")
CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Essay (8),Problem Set 1 (9),Current Score
    Points Possible,,,,,10.00,12.00,(read only)
"Lee, Ann",1,007,ann,A,7.50,,75
"Chen, Bo",2,008,bo,A,-1,11,
"Roe, Cy",3,009,cy,A,,,
=1+1,4,010,di,A,,EX,
"""
MOODLE = """\
\ufeffID,Vollständiger Name,E-Mail,Status,Bewertung,Bestwertung,Geändert,Kommentar
Teilnehmer/in1,Ann Lee,ann@x.edu,Abgegeben,,"100,00",-,- gut
Teilnehmer/in2,Bo Chen,bo@x.edu,Abgegeben,"90,00","100,00",-,
Teilnehmer/in3,Cy Roe,cy@x.edu,Abgegeben,,"100,00",-,
Teilnehmer/in4,Ann Lee,di@x.edu,Keine Abgabe,,"100,00",-,
"""
BLACKBOARD = """\
"Last Name","First Name","Username","Student ID","Week 3 [Total Pts: 24 Score] |77"
"Lee","Ann","ann","007","Needs Grading"
"Chen","Bo","bo","008","Needs Grading"
"Roe","Cy","cy","009","Needs Grading"
"Poe","Di","di","010",""
"""
SYSTEMS = {
    "Canvas": (CANVAS, "{0}_{1}_90{1}_x.ipynb", 6, ["12.00", "1.5", "", "", "EX"]),
    "Moodle": (
        MOODLE,
        "{0}_{1}_assignsubmission_file/x.ipynb",
        4,
        ["12,5", "", "", ""],
    ),
    "Blackboard": (
        BLACKBOARD,
        "W_{0}_attempt_2026-10-01-10-00-00_x.ipynb",
        4,
        ["3", "", "", ""],
    ),
}


def table(text):
    return [[cell.strip() for cell in row] for row in csv.reader(text.splitlines())]


def marks(room, column):
    return [row[column] for row in table(room.out.read_text(encoding="utf-8"))[1:]]


@pytest.mark.slow
@pytest.mark.parametrize("system", SYSTEMS)
def test_only_final_marks_go_in_and_the_rest_of_the_sheet_stays(room, system):
    sheet, pattern, column, expected = SYSTEMS[system]
    work = [("ann", 1, WORK), ("bo", 2, b"%PDF"), ("cy", 3, WORK)]
    room.grade(room.zip({pattern.format(name, id): data for name, id, data in work}))
    room.mark_by_hand(next(iter(room.rows())), 1.5)
    output = export(room, sheet)
    assert f"1 of 3 marks in {system}'s column" in output
    assert "PDF" in output
    assert "awaits its mark" in output
    assert marks(room, column) == expected

    before = table(sheet)
    after = table(room.out.read_text(encoding="utf-8"))
    assert after[0] == before[0]
    for row in before + after:
        del row[column]
    assert after == before


def test_work_from_a_folder_is_matched_by_any_id(room):
    room.grade({"ANN.ipynb": WORK, "009.ipynb": notebook(), "zed.ipynb": notebook()})
    assert "No mark for zed" in export(room, CANVAS, "--partial")
    assert marks(room, 6) == ["12.00", "0", "11", "0", "EX"]


def test_a_name_that_two_rows_share_gets_no_mark(room):
    room.grade({"Ann Lee.ipynb": notebook(), "Cy Roe.ipynb": notebook()})
    assert "No mark for Ann Lee" in export(room, MOODLE)
    assert marks(room, 4) == ["", "90,00", "0", ""]


def test_a_mark_on_an_answer_that_has_changed_is_not_exported(room):
    room.grade({"ann.ipynb": WORK})
    room.mark_by_hand("ann", 2)
    room.grade({"ann.ipynb": notebook("Another.")})
    assert "has changed" in export(room, CANVAS, "--partial")
    assert marks(room, 6)[1] == ""


def test_no_column_and_no_sheet_is_guessed_at(room):
    room.grade(room.zip({"Ann Lee_55_assignsubmission_file/x.ipynb": notebook()}))
    assert "sheet of this assignment" in export(room, MOODLE, fails=True)
    assert "is not Canvas's" in export(room, "name,mark\nann,1\n", fails=True)
    room.grade({"ann.ipynb": notebook()})
    assert "possible points" in export(room, CANVAS.replace("12.00", ""), fails=True)
    unnamed = CANVAS.replace("Problem Set 1", "Problem Set 11")
    assert "--column" in export(room, unnamed, fails=True)
    assert not room.out.exists()
    export(room, unnamed, "--column", "essay")
    assert marks(room, 5)[1] == "0"
