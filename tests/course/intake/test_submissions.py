"""Which of several hand-ins counts, and who is who."""

import os
import unicodedata

import pytest

from tests.course.classroom import PS1
from tests.course.handing_in import A, B, C, attempt, moodle, stamped

OLD_AND_NEW = {
    "nbgrader": (
        "ann",
        stamped("2026-10-01 10:00:00.5 UTC", A),
        stamped("2026-10-01 09:00:00 America/New_York", B),
    ),
    "Canvas": ("71", {"ann_71_99_x.ipynb": A}, {"ann_71_100_x-1.ipynb": B}),
    "Blackboard": (
        "ann",
        attempt("ann", "01-10-00-00", A),
        attempt("ann", "02-09-00-00", B),
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("order", [(1, 2), (2, 1)])
@pytest.mark.parametrize("case", OLD_AND_NEW.values(), ids=OLD_AND_NEW)
def test_the_later_one_counts_in_whichever_order_they_come(room, case, order):
    for i in order:
        room.grade(room.zip(case[i]))
    assert room.written(case[0]) == "B"


def test_blackboards_last_attempt_counts_even_if_it_is_empty(room):
    files = attempt("ann", "02-10-00-00", B) | attempt("ann", "01-10-00-00", A)
    room.grade(
        room.zip(
            files | attempt("bo", "01-10-00-00", A) | attempt("bo", "03-10-00-00", None)
        )
    )
    assert (room.written("ann"), room.rows()["bo"]["status"]) == ("B", "held")


@pytest.mark.slow
def test_without_times_the_last_given_counts_but_an_old_archive_is_not_new(room):
    first, second = (room.zip({moodle("Ann", 5): data}) for data in (A, B))
    for archive in (first, second, first):
        room.grade(archive)
    assert (room.written("Ann"), room.column("flags")["Ann"].count("came in")) == (
        "B",
        0,
    )
    assert "same as an earlier version" in room.grade(room.zip({moodle("Ann", 5): A}))
    assert room.written("Ann") == "A"


def test_a_replacement_that_looks_older_or_like_anothers_is_flagged(room):
    room.grade({"ann.ipynb": A, "bo.ipynb": A})
    folder = room.folder({"ann.ipynb": B, "Bo.ipynb": B})
    os.utime(folder / "ann.ipynb", (1e9, 1e9))
    room.grade(folder)
    assert "dated before" in room.rows()["ann"]["flags"]
    assert "came from Bo, and replaces work from bo" in room.rows()["bo"]["flags"]


@pytest.mark.slow
def test_one_name_in_two_unicode_forms_is_one_student(room):
    for form, data in (("NFD", A), ("NFC", B)):
        room.grade({unicodedata.normalize(form, "José.ipynb"): data})
    assert (list(room.rows()), room.written("José")) == (["José"], "B")


@pytest.mark.slow
def test_work_put_into_the_courses_own_folder_is_taken_in_and_never_lost(room):
    room.grade({"ann.ipynb": A})
    own = room.root / "submitted"
    (own / "ann" / PS1 / f"{PS1}.ipynb").write_bytes(B)
    files = stamped("2026-10-01 10:00:00 UTC", A, "bo") | {
        f"bo/{PS1}/submission_secret.txt": "s3"
    }
    room.folder(files, "course/submitted")
    room.grade(own)
    assert (room.written("ann"), room.written("bo")) == ("B", "A")
    assert (room.feedback("bo").parent / "submission_secret.txt").read_text() == "s3"

    room.grade({"bo.ipynb": C})
    assert "Marked 0" in room.grade(own)
    assert room.written("bo") == "C"
    assert (own / "bo" / PS1 / f"{PS1}.ipynb").read_bytes() == C
    assert [
        path.read_bytes() for path in room.root.glob("originals/bo/repl*/*/x.ipynb")
    ] == [A]


@pytest.mark.slow
def test_the_course_may_lie_among_the_submissions(room):
    room.folder({"ann.ipynb": A}, ".")
    room.grade(room.home)
    room.grade(room.home)
    assert list(room.rows()) == ["ann"]


NAMESAKES = {moodle("Sam Lee", 5): A, moodle("Sam Lee", 6): B, moodle("Jo Roe", 7): C}


@pytest.mark.slow
@pytest.mark.parametrize(
    "roster", ["", 'id,name\ns1,Sam Lee\ns2,Sam Lee\njo,"Roe, Jo"']
)
def test_namesakes_are_held_until_someone_says_who_is_who(room, roster):
    if roster:
        room.roster(roster)
    room.grade(room.zip(NAMESAKES))
    held = [
        student for student, status in room.column("status").items() if status == "held"
    ]
    assert held == ["Sam Lee_5", "Sam Lee_6"]
    room.settings('[aliases]\n"Sam Lee_5" = "s2"\n"Sam Lee_6" = "s1"')
    room.grade()
    assert set(room.column("status").values()) == {"graded"}
    assert (room.written("s1"), room.written("s2")) == ("B", "A")
    assert len(list(room.root.glob("submitted/*"))) == 3


def test_a_namesake_who_comes_later_replaces_nobodys_work(room):
    room.grade(room.zip({moodle("Sam Lee", 5): A}))
    room.mark_by_hand("Sam Lee", 2)
    room.grade(room.zip({moodle("Sam Lee", 6): B}))
    assert room.column("status") == {"Sam Lee_5": "held", "Sam Lee_6": "held"}
    room.settings('[aliases]\n"Sam Lee_5" = "s1"\n"Sam Lee_6" = "s2"')
    room.grade()
    assert room.column("written") == {"s1": "2", "s2": ""}


@pytest.mark.slow
def test_a_late_roster_renames_students_and_their_marks_follow(room):
    room.grade(room.zip({"leeann_71_901_x.ipynb": A, "stranger_72_902_x.ipynb": B}))
    room.mark_by_hand("71", 2)
    room.roster(
        'Student,ID,SIS Login ID\n    Points Possible,,\n"Lee, Ann",71,al\n"Roe, Jo",73,jr'
    )
    assert "Marked 0" in room.grade()
    assert room.column("status") == {"72": "held", "al": "graded", "jr": "missing"}
    assert room.column("total") == {"72": "", "al": "2", "jr": ""}
    assert [path.name for path in room.root.glob("feedback/*")] == ["al"]
    with room.gradebook() as book:
        assert {student.id for student in book.students} == {"72", "al", "jr"}


def test_a_canvas_id_that_is_anothers_student_number_is_held(room):
    room.roster("id,name\n71,Jo Roe\n500,Ann Lee")
    room.grade(room.zip({"leeann_71_901_x.ipynb": A}))
    assert room.column("status") == {
        "500": "missing",
        "71": "missing",
        "leeann_71": "held",
    }


def test_two_ids_of_one_student_in_one_batch_are_held(room):
    room.roster("id,email\nann,a@example.edu")
    room.grade({"ann.ipynb": A, "a@example.edu.ipynb": B})
    assert "came in together" in room.rows()["ann"]["reason"]
    room.grade({"ann.ipynb": C})
    assert room.written("ann") == "C"
