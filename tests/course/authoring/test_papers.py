"""A paper, from release to the student's notebook and back to a worked solution."""

from pathlib import Path

import nbformat
import pytest

from companion.course.authoring import variants
from tests.course.authoring.students import copy, release, run

TINY = Path(__file__).with_name("tiny_paper.py").read_text()
CLASS = 'id,name,student number\nann,Ann Lee,00417\nBo.K,"King, Bo",5290\n'


def opened(room, id, **answers):
    opening = f"from companion import my_paper\npaper = my_paper({id!r})"
    return copy(room, my_paper=opening, **answers)


def variant(room, student, name="quiz"):
    return variants.load(room.root / "variants" / name / variants.file_name(student))


@pytest.fixture
def paper(room):
    room.roster(CLASS)
    release(room, tiny=TINY)
    return room


def test_a_student_sees_their_own_paper_and_its_solution_passes_their_checks(paper):
    ann, bo = variant(paper, "ann"), variant(paper, "Bo.K")
    shown = run(opened(paper, "ann"))
    assert "paper of A. L." in shown
    assert all(text in shown for text in ann.seen.statements.values())
    assert bo.seen.statements["curve"] not in shown

    out = paper.home / "ann.ipynb"
    paper.run("course", "solution", "quiz", "Ann Lee", "--out", out)
    shown = run(nbformat.read(out, 4))
    assert "curve: 2 of 2" in shown
    assert "mend: 3 of 3" in shown
