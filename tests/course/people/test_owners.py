"""Namesakes, strangers and teams."""

from dataclasses import replace

import pytest

from companion.course.lms.systems import SYSTEMS
from tests.course.classroom import PS4, notebook, state
from tests.course.handing_in import OTHER, A, B, C
from tests.course.lms.downloads import (
    ANN,
    BO,
    CLASS,
    CY,
    DI,
    Pupil,
    export,
    exported,
    file_name,
    receipt,
    sheet,
    translated,
)

SAM, NAMESAKE = Pupil("Sam", "Lee", "slee", 5), Pupil("Sam", "Lee", "slee7", 6)
GROUPS = "username,name,group\n" + "".join(
    f"{p.user},{p.name},{p.team}\n" for p in CLASS
)


def team_work(room, system):
    """The groups' ids are those of Ann and of Bo, who is not in the second."""
    return room.zip({file_name(system, ANN, 31): A, file_name(system, CY, 32): B})


def for_set(room, text, name="ps1"):
    path = room.folder({"teams.csv": text}) / "teams.csv"
    return room.run("course", "roster", path, "--set", name)


@pytest.mark.parametrize(
    "roster",
    [
        "id,name,email\nslee,Sam Lee,slee@example.edu\naash,Ann Ash,aash@example.edu",
        "id,name\nslee,Sam Lee\naash,Ann Ash",
    ],
)
def test_a_namesakes_row_is_left_alone(room, roster):
    room.roster(roster)
    room.grade({"slee.ipynb": notebook(), "aash.ipynb": notebook()})
    text = sheet("Moodle", [NAMESAKE, ANN])
    assert "No mark for slee: No row of the sheet is theirs" in export(room, text)
    assert exported(room) == ["", "0"]
    room.settings('aliases = {"slee7@example.edu" = "slee"}')
    export(room, text)
    assert exported(room) == ["0", "0"]


@pytest.mark.parametrize("column", ["username", "id"])
def test_a_stranger_is_not_taken_for_a_namesake(room, column):
    room.roster(f"{column},name\nslee,Sam Lee")
    room.grade(room.zip({file_name("Blackboard", NAMESAKE): A} | receipt(NAMESAKE)))
    assert room.column("status") == {"slee": "missing", "slee7": "held"}
    assert "the ids differ" in room.rows()["slee7"]["reason"]


def test_another_assignments_worksheet_is_refused_and_changes_nothing(room):
    room.roster(GROUPS)
    room.grade(room.zip({file_name("Moodle", ANN): A, "bbirk.ipynb": B}))
    before = state(room.root)
    other = sheet("Moodle", [replace(p, id=p.id + 50) for p in CLASS])
    assert "sheet of this assignment" in export(room, other, "--partial", fails=True)
    room.run("course", "report")
    assert state(room.root) == before


def test_a_students_number_is_not_taken_for_a_groups(room):
    room.roster("id,name,group\n1,Ann Ash,1\n2,Bo Birk,1")
    room.grade({"1.ipynb": A})
    assert room.column("status") == {"1": "graded", "2": "missing"}


@pytest.mark.slow
def test_a_strangers_canvas_id_may_be_a_namesakes_untyped_number(room):
    room.roster("id,name,other ids\nslee,Sam Lee,6")
    work = {file_name("Canvas", SAM): A, file_name("Canvas", NAMESAKE): B}
    room.grade(room.zip(work))
    for_set(room, sheet("Canvas", [SAM, NAMESAKE]))
    room.grade()
    assert room.column("status") == {"6": "held", "slee": "graded"}
    assert room.written("slee") == "A"


def test_a_canvas_id_is_no_student_number(room):
    room.roster("student number,name\n31,Cy Cruz\n33,Ann Ash\n32,Di Dahl")
    work = {ANN: A, CY: B, BO: C}
    room.grade(room.zip({file_name("Canvas", p): data for p, data in work.items()}))
    assert (room.written("33"), room.written("31")) == ("A", "B")
    assert room.rows()["32"]["status"] == "missing"
    assert room.rows()["birkbo_32"]["status"] == "held"


@pytest.mark.slow
@pytest.mark.parametrize("roster", [False, True])
def test_moodles_worksheet_tells_namesakes_apart(room, roster):
    text = sheet("Moodle", [SAM, NAMESAKE])
    if roster:
        room.roster("email,name\nslee@example.edu,Sam Lee\nslee7@example.edu,Sam Lee")
    room.grade(
        room.zip({file_name("Moodle", SAM): A, file_name("Moodle", NAMESAKE): B})
    )
    assert set(room.column("status").values()) >= {"held"}
    for_set(room, text)
    room.grade()
    ids = [SAM.email, NAMESAKE.email] if roster else ["Sam Lee_5", "Sam Lee_6"]
    assert [room.written(id) for id in ids] == ["A", "B"]


@pytest.mark.slow
@pytest.mark.parametrize("system", SYSTEMS)
def test_a_team_is_marked_once_and_each_member_gets_its_mark(room, system):
    room.roster(GROUPS)
    room.grade(team_work(room, system))
    assert set(room.column("status").values()) == {"graded"}
    room.mark_by_hand("bbirk", 2, comment="Well put.")
    room.mark_by_hand("ccruz", 1)
    text = sheet(system, CLASS, teams=True)
    export(room, text)
    assert exported(room) == ["2", "2", "1", "1"]
    assert "Well put." in room.feedback("aash").read_text(encoding="utf-8")

    room.mark_by_hand("bbirk", 1.5)
    room.mark_by_hand("ddahl", 0.5)
    export(room, text)
    assert exported(room) == ["1.5", "1.5", "1", "0.5"]
    assert "different marks" in room.rows()["ccruz"]["flags"]


@pytest.mark.slow
@pytest.mark.parametrize("language", [str, translated])
@pytest.mark.parametrize("blind", [False, True])
@pytest.mark.parametrize("roster", [False, True])
def test_moodles_worksheet_gives_the_teams(room, roster, blind, language):
    text = language(sheet("Moodle", CLASS, teams=True, blind=blind))
    if roster:
        room.roster(text)
    room.grade(team_work(room, "Moodle"))
    first, *_, last = room.rows()
    room.mark_by_hand(first, 2)
    room.mark_by_hand(last, 1)
    export(room, text)
    assert exported(room) == ["2", "2", "1", "1"]
    export(room, language(sheet("Moodle", CLASS, teams=True)))  # names are revealed
    assert exported(room) == ["2", "2", "1", "1"]
    assert len(room.rows()) == 4


def test_a_groups_id_is_never_taken_for_a_participants(room):
    room.grade(team_work(room, "Moodle"))
    for blind in (False, True):
        export(room, sheet("Moodle", CLASS, blind=blind), "--partial", fails=True)


def test_canvass_other_members_wait_for_the_teams_and_are_not_missing(room):
    room.roster(sheet("Canvas", CLASS))
    room.grade(team_work(room, "Canvas"))
    assert list(room.column("status").values()) == ["graded", "held", "graded", "held"]
    assert "--set" in room.rows()["bbirk"]["reason"]
    room.mark_by_hand("aash", 2)
    rows = "".join(f"{p.name},{p.id},{p.user},{p.team}\n" for p in CLASS)
    for_set(room, f"name,canvas_user_id,login_id,group_name\n{rows}")
    room.grade()
    assert [room.written(p.user) for p in CLASS] == ["A", "A", "B", "B"]
    assert room.rows()["bbirk"]["total"] == "2"


def test_canvass_id_checks_the_list_of_teams(room):
    room.roster(GROUPS)
    for_set(room, sheet("Canvas", CLASS))
    room.grade(room.zip({file_name("Canvas", replace(DI, team="Team A"), 1): A}))
    assert "graded" not in room.column("status").values()


@pytest.mark.slow
def test_next_weeks_teams_do_not_move_this_weeks_marks(room):
    room.roster(GROUPS)
    room.grade(team_work(room, "Blackboard"))
    swapped = GROUPS.replace("Birk,Team A", "Birk,Team B")
    room.roster(swapped)
    room.grade(room.zip({file_name("Blackboard", CY, 1): OTHER}))
    assert (room.written("bbirk"), room.written("bbirk", PS4)) == ("A", "Other")
    for_set(room, swapped)
    room.grade()
    assert room.written("bbirk") == "B"
