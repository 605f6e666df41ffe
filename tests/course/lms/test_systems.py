"""From each system's download to its upload sheet."""

import zipfile
from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from companion.course import dates
from companion.course.lms.systems import SYSTEMS
from tests.course.classroom import AGE_NOT_LOGGED, PS1, notebook
from tests.course.handing_in import A, B
from tests.course.lms.downloads import (
    ANN,
    BO,
    CLASS,
    CY,
    POLICY,
    export,
    exported,
    file_name,
    sheet,
    translated,
)

SUNDAY = "Sunday, 11 October 2026, 9:00 AM"


def hand_in(room, system, work):
    return room.grade(
        room.zip({file_name(system, p): data for p, data in work.items()})
    )


@pytest.mark.slow
@pytest.mark.parametrize("system", SYSTEMS)
def test_a_download_is_run_marked_and_returned(room, system):
    room.roster(sheet(system, CLASS))
    wrong = notebook(solved=True, log_power_curve=AGE_NOT_LOGGED)
    hand_in(room, system, {ANN: notebook("Mine.", solved=True), CY: wrong})
    ann, _, cy, _ = room.rows()
    room.mark_by_hand(ann, 2)
    room.mark_by_hand(cy, 0)
    pages = room.home / "pages.zip"
    output = export(room, sheet(system, CLASS), "--feedback", pages)
    lower = room.rows()[cy]["total"]
    assert 0 < float(lower) < 10
    assert exported(room) == ["12", "", lower, ""]
    if system == "Blackboard":
        assert "takes no files in bulk" in output
        return
    start = {
        "Canvas": "feedback_31_931_",
        "Moodle": "Participant_31_assignsubmission_file_",
        "Brightspace": "31-77 - Ann Ash - Oct 9, 2026 400 PM - ",
    }[system]
    with zipfile.ZipFile(pages) as packed:
        assert len(packed.namelist()) == 2
        assert (
            packed.read(f"{start}{PS1}_feedback.html")
            == room.feedback(ann).read_bytes()
        )


def test_canvas_keeps_excuses_and_notes_and_may_split_names(room):
    text = (
        "LastName,FirstName,ID,SIS Login ID,Notes,Problem set 1 (9)\r\n"
        "    Points Possible,,,,,12.00\r\n"
        "Ash,Ann,31,aash,- extra time ,{}\r\nBirk,Bo,32,bbirk,+2 days,EX\r\n"
    )
    hand_in(room, "Canvas", {ANN: notebook(), BO: notebook()})
    assert "No mark for 32: The sheet says EX" in export(room, text.format(""))
    assert room.out.read_bytes().decode() == text.format(0)


@pytest.mark.slow
@pytest.mark.parametrize("roster", [False, True])
def test_canvass_anonymous_work_goes_by_aliases(room, roster):
    if roster:
        room.roster(sheet("Canvas", CLASS))
    room.grade(room.zip({"anon_aB3_9_x.ipynb": A, "anon_q7R_8_x.ipynb": B}))
    room.settings('aliases = {anon_aB3 = "ccruz", anon_q7R = "aash"}')
    room.grade()
    room.mark_by_hand("ccruz", 1)
    room.mark_by_hand("aash", 2)
    export(room, sheet("Canvas", CLASS))
    assert exported(room) == ["2", "", "1", ""]


@pytest.mark.slow
@pytest.mark.parametrize("roster", ["", "named", "blind"])
@pytest.mark.parametrize(
    ("word", "language"), [("Participant", str), ("Deelnemer", translated)]
)
def test_moodles_anonymous_work_goes_by_its_number(room, roster, word, language):
    blind = language(sheet("Moodle", CLASS, blind=True))
    if roster:
        room.roster(
            blind if roster == "blind" else "id,name\naash,Ann Ash\nccruz,Cy Cruz"
        )
    room.grade(
        room.zip({f"{word}_{n}_assignsubmission_file/x.ipynb": A for n in (31, 33)})
    )
    room.mark_by_hand(f"{word}_31", 2)
    room.mark_by_hand(f"{word}_33", 1)
    export(room, blind)
    assert exported(room) == ["2", "", "1", ""]
    export(room, language(sheet("Moodle", CLASS)))  # the names are revealed
    assert exported(room) == ["2", "", "1", ""]
    if roster == "named":
        assert room.column("total") == {"aash": "2", "ccruz": "1"}


@pytest.mark.slow
@pytest.mark.parametrize("roster", [False, True])
@pytest.mark.parametrize(
    ("language", "friday", "sunday"),
    [
        (str, ANN.time, SUNDAY),
        (
            translated,
            "Freitag, 9. Oktober 2026, 16:00",
            "Sonntag, 11. Oktober 2026, 09:00",
        ),
        (translated, "2026年10月9日 星期五 16:00", "2026年10月11日 星期日 09:00"),
    ],
)
def test_moodles_worksheet_gives_the_times_in_any_language(
    room, roster, language, friday, sunday
):
    text = language(
        sheet(
            "Moodle",
            [
                replace(ANN, time=friday),
                replace(BO, time="-"),
                replace(CY, time=sunday),
            ],
        )
    )
    room.settings(POLICY)
    if roster:
        room.roster(text)
    hand_in(room, "Moodle", {ANN: A, CY: B})
    for student, status in room.column("status").items():
        if status == "graded":
            room.mark_by_hand(student, 2)
    export(room, text)
    assert exported(room) == ["2", "", "0.8"]
    room.grade()
    assert [x for x in room.column("days_late").values() if x] == ["0", "2"]


def test_a_time_that_is_unclear_or_out_of_step_with_the_work_gives_no_mark(room):
    room.settings(POLICY)
    hand_in(room, "Moodle", {ANN: A})
    assert "is unclear" in export(
        room, sheet("Moodle", [replace(ANN, time="09/10/2026 16:00")]), "--partial"
    )
    assert exported(room) == [""]
    export(room, sheet("Moodle", [ANN]), "--partial")
    assert exported(room) == ["0"]
    hand_in(room, "Moodle", {ANN: B})
    assert "worksheet again" in export(room, sheet("Moodle", [ANN]), "--partial")

    now = datetime.now(ZoneInfo("Europe/London")).strftime("%Y-%m-%d %H:%M:%S.%f")
    later = sheet("Moodle", [replace(ANN, time=now)])
    assert "changed after you downloaded it" in export(room, later, "--partial")
    hand_in(room, "Moodle", {ANN: B})
    export(room, later, "--partial")
    assert exported(room) == ["0"]


@pytest.mark.parametrize(
    ("texts", "days"),
    [
        (["02/01/2027 21:00"], [None]),
        (["02/01/2027 21:00", "13/01/2027 21:00"], ["01-02", "01-13"]),
        (["2/1/2027 9:00 PM", "1/13/2027 9:00 PM"], ["02-01", "01-13"]),
        (["2027-02-01 21:00"], ["02-01"]),
        (["1 listopada 2027 21:00"], [None]),  # Polish, or Croatian
        (["poniedziałek, 1 listopada 2027, 21:00"], ["11-01"]),
        (["martes, 2 de marzo de 2027, 21:00"], ["03-02"]),
        (["yesterday", "1 January 2027", "Blursday 2027 21:00"], [None] * 3),
    ],
)
def test_a_date_is_never_guessed_at(texts, days):
    times = dates.read(texts)
    assert [times.get(x) for x in texts] == [x and f"2027-{x}T21:00:00" for x in days]


def test_the_instructor_is_told_what_moodle_will_not_take(room):
    hand_in(room, "Moodle", {ANN: A, BO: notebook(), CY: b"%PDF"})
    with room.gradebook() as book:
        grade = book.find_grade("written", PS1, PS1, "Ann Ash")
        grade.manual_score, grade.extra_credit, grade.needs_manual_grade = 2, 11, False
        book.db.commit()
    text = sheet("Moodle", [ANN, replace(BO, time="-"), replace(CY, cell="9.00")])
    output = export(room, text.replace("Yes,-", "No,-"))
    assert exported(room) == ["12", "0", ""]
    assert "Ann Ash: Moodle takes nothing above the maximum" in output
    assert "Bo Birk: Moodle takes no mark while the grade is locked" in output
    assert "Cy Cruz: Moodle ignores an empty cell" in output


def test_a_long_comment_and_a_row_of_totals_stay_as_they_are(room):
    hand_in(room, "Moodle", {ANN: notebook(), BO: notebook()})
    comment = f'"- {"very, " * 30_000}good"'
    text = sheet("Moodle", [replace(ANN, cell="{0}"), replace(BO, cell="{0}")])
    text = text.replace("-,\r\n", f"-,{comment}\r\n") + "Total,,,,,24,,,,\r\n"
    export(room, text.format(""))
    assert room.out.read_bytes().decode() == text.format(0)


def test_blackboard_is_read_in_any_language(room):
    stem = "Set 1_aash_poging_2026-10-09-{}-00-00"
    files = {f"{stem.format(hour)}.txt": "Naam: Ann Ash (aash)\n" for hour in (10, 11)}
    files |= {f"{stem.format(10)}_x.ipynb": A, f"{stem.format(11)}_x.ipynb": B}
    room.grade(room.zip(files))
    assert (room.column("name"), room.written("aash")) == ({"aash": "Ann Ash"}, "B")
    room.mark_by_hand("aash", 2)
    header = "Achternaam,Voornaam,Gebruikersnaam,Studentnr"
    header += ",Problem set 1 [Totaal ptn: 24 Score] |9"
    export(room, f"{header}\nAsh,Ann,aash,501,Beoordeling vereist\n")
    assert exported(room) == ["4"]


@pytest.mark.slow
@pytest.mark.parametrize("joint", [" - ", "/"])
@pytest.mark.parametrize(
    ("early", "late"),
    [
        ("Oct 9, 2026 900 AM", "Oct 9, 2026 1015 PM"),
        ("9 oktober 2026 0900", "9 oktober 2026 2215"),
    ],
)
def test_brightspaces_latest_upload_counts_and_has_its_time(room, joint, early, late):
    room.settings(POLICY)
    files = {
        f"31-77 - Ann Ash-Lee - {time}{joint}hw - 2026 1234.ipynb": data
        for time, data in [(early, A), (late, B)]
    }
    assert "left out" not in room.grade(room.zip(files | {"index.html": "<html>"}))
    assert room.column("handed_in") == {"Ann Ash-Lee": "2026-10-09 22:15:00+01:00"}
    assert room.written("Ann Ash-Lee") == "B"
