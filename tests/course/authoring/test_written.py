"""Written and plotted answers, from a rubric to the marker's page."""

import sqlite3
from contextlib import closing

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat import v4

from companion.course.formgrader import overview
from companion.course.formgrader.page import contents
from companion.grading import written
from tests.course.authoring.students import (
    PNG,
    copy,
    hand_in,
    page,
    release,
    save,
    stripped,
)
from tests.course.classroom import companion

MODULES = {
    name: f'"""{name.capitalize()}?"""\nfrom companion.grading import written\n'
    f'EXERCISE = written("{name}", {arguments})'
    for name, arguments in {
        "why": '{"Secret one.": 1, "Two.": 0.5}, answer="Secret reason."',
        "how": '{"Secret way.": 2}',
        "draw": '{"Secret axes.": 1}, plot=True',
    }.items()
}
PLOT = "plt.plot([1, 2])"


def with_figure(notebook, kind="image/png", data=PNG, at=-1):
    notebook.cells[at].outputs = [v4.new_output("display_data", {kind: data})]
    return notebook


def markers_page(room, student):
    seen = overview.take(room.root)
    [result] = seen.find("quiz", student)
    with closing(sqlite3.connect(room.root / "gradebook.db")) as db:
        db.row_factory = sqlite3.Row
        return {part.name: part for part in contents(seen, result, db)["parts"]}


@pytest.mark.slow
def test_the_marker_has_the_rubric_and_the_figure_and_students_have_neither(room):
    release(room, **MODULES)
    assert "Secret" not in nbformat.writes(copy(room))
    assert "import matplotlib.pyplot as plt" in copy(room).cells[1].source
    script = "<svg onload='alert(1)'/>"
    hand_in(
        room,
        ann=with_figure(copy(room, why="Because.", draw=PLOT)),
        bo=with_figure(copy(room, draw=PLOT), "image/svg+xml", script),
        cy=with_figure(copy(room, draw=PLOT), data=f'{PNG}">{script}'),
    )
    parts = markers_page(room, "ann")
    assert [parts[key].points for key in MODULES] == [1.5, 2, 1]
    assert "Secret reason." in parts["why"].rubric
    assert "0.5: Two." in parts["why"].rubric
    assert "1: Secret axes." in parts["draw"].rubric
    figure = BeautifulSoup(parts["draw"].html, "html.parser").select_one(".saved")
    assert figure.img["src"] == f"data:image/png;base64,{PNG}"
    assert "Saved by the student" in figure.text
    assert PNG in page(room, "ann")
    assert "Secret" not in page(room, "ann")
    for who in ("bo", "cy"):
        html = markers_page(room, who)["draw"].html
        assert "not a PNG or JPEG is not shown" in html
        assert "alert" not in html + page(room, who)


@pytest.mark.parametrize("editor", [lambda notebook: notebook, stripped])
def test_each_of_several_answers_is_found_or_known_to_be_blank(room, editor):
    release(room, **MODULES)
    below, extra, astray = copy(room), copy(room), copy(room)
    below.cells.insert(5, v4.new_markdown_cell("Under the first."))
    extra.cells.append(v4.new_code_cell(PLOT))
    astray.cells.insert(1, v4.new_code_cell(PLOT))
    work = {
        "none": copy(room),
        "first": copy(room, why="One."),
        "second": copy(room, how="Two."),
        "third": with_figure(copy(room, draw=PLOT)),
        "below": below,
        "extra": with_figure(extra),
        "astray": with_figure(astray, at=1),
    }
    hand_in(room, **{who: editor(notebook) for who, notebook in work.items()})
    rows = room.rows("quiz")
    assert {who: [key for key in MODULES if rows[who][key] != "0"] for who in work} == {
        "none": [],
        "first": ["why"],
        "second": ["how"],
        "third": ["draw"],
        "below": ["why"],
        "extra": ["draw"],
        "astray": ["draw"],
    }
    assert "Under the first." in markers_page(room, "below")["why"].html
    assert "Under the first." not in markers_page(room, "below")["how"].html
    assert all(PNG in markers_page(room, s)["draw"].html for s in ("third", "extra"))


@pytest.mark.slow
def test_a_new_figure_reopens_a_mark(room):
    release(room, **MODULES)
    hand_in(room, ann=with_figure(copy(room, draw=PLOT)))
    with room.gradebook() as book:
        grade = book.find_grade("draw", "quiz", "quiz", "ann")
        grade.manual_score, grade.needs_manual_grade = 1, False
        book.db.commit()
    room.grade(None, "--again")
    assert [room.rows("quiz")["ann"][key] for key in ("total", "final")] == ["1", "yes"]
    hand_in(room, ann=with_figure(copy(room, draw=PLOT), data=PNG[:20]))
    assert "The answer to draw has changed" in room.rows("quiz")["ann"]["flags"]


def test_companion_check_says_what_is_missing(room):
    release(room, **MODULES)
    said = companion("check", save(room, copy(room, why="Because.", draw=PLOT)))
    assert "The question how has no answer yet" in said
    assert "No figure is saved with draw" in said
    assert "why" not in said


def test_a_name_that_the_books_set_has_is_refused(room):
    module = MODULES["how"].replace('"how"', '"written"')
    assert "Choose another name" in release(room, "ps1", fails=True, mine=module)


@pytest.mark.parametrize(
    "rubric",
    [{}, ["Why."], {"Why.": 0}, {"Why.": "2"}, {2: "Why."}, {"### END SOLUTION": 1}],
)
def test_a_faulty_rubric_is_refused(rubric):
    with pytest.raises(ValueError, match="why"):
        written("why", rubric)
