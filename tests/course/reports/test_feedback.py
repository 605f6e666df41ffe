"""A student's page says what grades.csv says, in every state."""

import json

import pytest
from bs4 import BeautifulSoup

from companion.course.reports.feedback import Feedback
from tests.course.classroom import PS1, notebook

PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJ"
    "RU5ErkJggg=="
)
LATE = """timezone = "UTC"
due.ps1 = 2020-01-01 12:00:00
late.percent_per_day = 10
"""


def page(room, student):
    return BeautifulSoup(room.feedback(student).read_bytes(), "html.parser")


def words(element):
    return " ".join(element.text.split())


def table(room, student):
    """The page's rows, once its marks are seen to be those of grades.csv."""
    room.run("course", "report")
    shown, row = page(room, student), room.rows()[student]
    rows = [[*map(words, tr("td"))] for tr in shown.select("#marks tr")[1:]]
    for name, mark, _ in rows:
        if name != "Late penalty":
            assert mark.split()[0] == (row[name] or "\N{EN DASH}")
    if row["total"]:
        assert words(shown.find(class_="score")).startswith(f"{row['total']} of 12")
    assert ("not your final mark" in shown.text) == (row["final"] == "no")
    return {name: f"{mark}: {finding}" for name, mark, finding in rows}


def test_an_overrule_replaces_the_finding(graded):
    graded.mark_by_hand("ann", 0, cell="check_log_power_curve")
    graded.mark_by_hand("bo", 1, cell="check_log_power_curve")
    changed = "of 1: Your instructor changed this mark from"
    assert table(graded, "ann")["log_power_curve"] == f"0 {changed} 1."
    assert table(graded, "bo")["log_power_curve"] == f"1 {changed} 0."
    about = page(graded, "ann").find(id="about-log_power_curve")
    assert "Right" in about.details.extract().text
    assert "Right" not in about.text


@pytest.mark.parametrize(
    ("cell", "extra", "row"),
    [
        (
            "check_log_power_curve",
            1,
            "2 of 1: Right. The mark includes 1 of extra credit.",
        ),
        (
            "check_log_power_curve",
            -1,
            "0 of 1: Your instructor changed this mark from 1.",
        ),
        ("written", 1, "of 2: Not marked yet. Your total has 1 of extra credit."),
    ],
)
def test_extra_credit_is_told_apart(graded, cell, extra, row):
    with graded.gradebook() as book:
        book.find_grade(cell, PS1, PS1, "ann").extra_credit = extra
        book.db.commit()
    assert table(graded, "ann")[cell.removeprefix("check_")].endswith(row)


@pytest.mark.slow
def test_a_mark_in_doubt_awaits_the_instructor_until_it_is_settled(room):
    needs_a_file = "k = open('/no/k').read()\ndef log_power_curve(*_):\n    return k"
    room.grade({"al.ipynb": notebook(log_power_curve=needs_a_file)})
    assert "awaits your instructor" in table(room, "al")["log_power_curve"]
    assert "Not final until you settle it: 1" in (room.root / "report.html").read_text()
    room.mark_by_hand("al", 1, cell="check_log_power_curve")
    assert "changed this mark from 0" in table(room, "al")["log_power_curve"]


def test_a_written_mark_whose_answer_has_changed_awaits_the_instructor(room):
    room.grade({"al.ipynb": notebook("One.")})
    room.mark_by_hand("al", 2)
    assert table(room, "al")["written"] == "2 of 2: Marked by your instructor."
    room.grade({"al.ipynb": notebook("Two.")})
    assert "awaits your instructor" in table(room, "al")["written"]


def test_lateness_known_and_unknown(room):
    room.settings(LATE + "handed_in.ps1.al = 2020-01-01 13:00:00")
    room.grade({"al.ipynb": notebook("Mine."), "bo.ipynb": notebook()})
    room.mark_by_hand("al", 2)
    assert table(room, "al")["Late penalty"] == (
        "\N{MINUS SIGN}1.2: 1 day late: it was due on 1 January 2020 at 12:00 UTC"
    )
    assert table(room, "bo")["written"] == "0 of 2: No answer was found."
    assert "0 of 12 before any late penalty" in page(room, "bo").text


def test_the_question_the_answer_and_the_comment_are_rendered(graded):
    graded.mark_by_hand("ann", 1, comment="**Nearly**: it is $e^{s^2/2}$.")
    graded.run("course", "report")
    about = page(graded, "ann").find(id="about-written")
    assert "In your own words" in about.h2.text
    assert "what has your colleague really estimated?" in about.text
    assert [m.text for m in about.select(".answer math")] == ["log", "a<b"]
    assert about.select_one(".comment p strong").text == "Nearly"
    assert about.select(".comment math msup")


@pytest.mark.slow
def test_an_answer_is_shown_wherever_it_was_put(room):
    comment = "# It is the median, and so the total is too low by about a fifth."
    pasted = json.loads(notebook("![working](attachment:image.png)"))
    [cell] = [cell for cell in pasted["cells"] if cell["id"] == "written"]
    cell["attachments"] = {"image.png": {"image/png": PIXEL}}
    room.grade(
        {
            "al.ipynb": notebook(extra=[("markdown", "It is the *median*.")]),
            "bo.ipynb": notebook(extra=[("code", comment)]),
            "cy.ipynb": json.dumps(pasted),
        }
    )
    al, bo, cy = (page(room, s).find(id="about-written") for s in ("al", "bo", "cy"))
    assert al.select_one("details[open] em").text == "median"
    assert "It is the median" in bo.select_one("details[open]").text
    assert cy.img["src"] == f"data:image/png;base64,{PIXEL}"
    assert "YOUR ANSWER HERE" not in al.text + bo.text


def test_a_page_is_made_again_only_if_it_or_its_facts_have_changed(graded, monkeypatch):
    made, render = [], Feedback._render

    def counted(self, result, *rest):
        made.append(result.student)
        return render(self, result, *rest)

    graded.run("course", "report")
    monkeypatch.setattr(Feedback, "_render", counted)
    before = graded.feedback("bo").read_bytes()
    graded.feedback("bo").write_bytes(before.replace(b"9 of 12", b"12 of 12"))
    graded.mark_by_hand("ann", None, comment="Only a comment.")
    graded.run("course", "report")
    assert made == ["ann", "bo"]
    assert graded.feedback("bo").read_bytes() == before


BROKEN_WORDS = """() => {
    const broken = [], range = document.createRange();
    for (const table of document.querySelectorAll("table")) {
        const texts = document.createTreeWalker(table, NodeFilter.SHOW_TEXT);
        while (texts.nextNode())
            for (const word of texts.currentNode.data.matchAll(/\\w{2,30}/g)) {
                range.setStart(texts.currentNode, word.index);
                range.setEnd(texts.currentNode, word.index + word[0].length);
                if (range.getClientRects().length > 1) broken.push(word[0]);
            }
    }
    return broken;
}"""


@pytest.mark.slow
@pytest.mark.parametrize("width", [390, 720])
def test_pages_fit_and_break_no_word(graded, browser, width):
    long = " + ".join(["x^2"] * 40)
    wide = "|estimate" * 9 + "|\n" + "|-" * 9 + "|"
    text = f"${long}$ and $${long}$$ {'w' * 200}\n\n{wide}"
    ps5 = "ps5_jacobians"  # which has the longest names
    graded.grade(
        {"flo.ipynb": notebook(text), "di.ipynb": notebook(text, problem_set=ps5)}
    )
    tab = browser.new_page(viewport={"width": width, "height": 800})
    for path in [graded.root / "report.html", *graded.root.glob("feedback/*/*/*.html")]:
        tab.goto(path.as_uri())
        assert tab.evaluate("document.documentElement.scrollWidth") <= width, path
        assert tab.evaluate(BROKEN_WORDS) == [], path
    tab.close()
