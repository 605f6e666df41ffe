"""Model-written projects reach their markers with their figures and output."""

import csv
import re
import shutil
from pathlib import Path

import nbformat
import pytest
from axe_playwright_python.sync_playwright import Axe
from nbformat import v4

from companion.course.authoring import variants
from companion.notebooks import cannot_confine
from tests.course.authoring import students
from tests.course.classroom import Classroom
from tests.course.conftest import ATTACK
from tests.course.markers import tiny_project
from tests.course.markers.marking import merge, split
from tests.course.markers.test_page import SHEET, opened, png, saved

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(bool(cannot_confine()), reason="cannot confine here"),
]

CLASS = ("aash", "bbirk", "ccruz", "ddahl")
AREAS = "site,area\nA,1.25\nB,2.5\nC,4.75\n"
SAVED = [
    v4.new_output("stream", text=f"/home/bob/fit.py: 12 divergences {ATTACK}\n"),
    v4.new_output("display_data", {"image/png": png()}),
    v4.new_output("display_data", {"image/svg+xml": f"<svg>{ATTACK}</svg>"}),
    v4.new_output(
        "display_data",
        {
            "text/html": '<img src="https://x.invalid/x.png"><table class="dataframe">'
            f"<tr><th>r_hat</th></tr><tr><td>1.07{ATTACK}</td></tr></table>"
        },
    ),
]


def cell(notebook, id):
    return next(cell for cell in notebook.cells if cell.id == id)


def day(room, student):
    file = room.root / "variants/quiz" / variants.file_name(student)
    return re.search(r"day \d+\b", variants.load(file).seen.story)[0]


@pytest.fixture(scope="module")
def _projects_once(tmp_path_factory):
    """Ann saved no output and Bo did. Cy's working fails, and Di's crashes Python."""
    room = Classroom(tmp_path_factory.mktemp("projects"))
    room.roster(SHEET.replace("2.5", "3"))
    room.folder({"source/quiz/sites/areas.csv": AREAS}, "course")
    students.release(room, project=Path(tiny_project.__file__).read_text())
    room.work = {
        who: students.copy(
            room,
            my_paper=f"from companion import my_paper\npaper = my_paper(' {who}')\nk = 1",
            working_draw=tiny_project.WORKING,
            draw=tiny_project.DRAW,
            why=f"The densest, says {who}.",
        )
        for who in CLASS
    }
    cell(room.work["bbirk"], "draw").outputs = SAVED
    cell(room.work["bbirk"], "my_paper").outputs = [
        v4.new_output("stream", text="This is the paper of B. B. If those are not")
    ]
    cell(room.work["ccruz"], "working_draw").source = "open('sites/areas.csv', 'w')"
    cell(room.work["ddahl"], "draw").source += "\nimport os\nos._exit(1)"
    students.hand_in(room, **room.work)
    assert "run for their figures and output: 3." in room.run(
        "course", "rerun", "quiz", "--unsaved"
    )
    return room


@pytest.fixture
def projects(_projects_once, room):
    shutil.copytree(_projects_once.root, room.root)
    room.work = _projects_once.work
    return room


def test_projects_are_split_in_two_marked_and_uploaded(projects, browser):
    room, totals = projects, {}
    pages = split(room, "first", "second", options=["--anonymous"], problem_set="quiz")
    files = []
    for page in pages:
        for telltale in (*CLASS, "B. B.", "/bob", "load_practice", "<svg", "x.invalid"):
            assert telltale not in page.html
        with browser.new_context(offline=True) as desk, opened(desk, page.path) as tab:
            for _ in range(4):
                asked = tab.inner_text(".question:visible")
                [who] = [w for w in CLASS if re.search(rf"{day(room, w)}\b", asked)]
                assert day(room, who) in tab.text_content(".story:visible")
                assert day(room, who) in tab.inner_text("#marking")
                if "Draw the" in asked:
                    look_at_the_figure(tab, who)
                tab.keyboard.type("1n")
                totals[who] = 2 + (int(day(room, who)[4:]) % 3 + 1) / 4
            files.append(saved(tab, room.home))
    assert merge(room, *files, problem_set="quiz").count("4 taken") == 2

    sheet = room.folder({"sheet.csv": SHEET.replace("2.5", "3")}) / "sheet.csv"
    room.run("course", "export", "quiz", sheet, "--out", upload := room.home / "up.csv")
    _, _, *rows = csv.reader(upload.read_text("utf-8-sig").splitlines())
    assert {row[2]: float(row[3]) for row in rows} == totals


def look_at_the_figure(tab, who):
    answer = tab.locator("article:visible")
    ours, theirs = answer.locator(".ours"), answer.locator(".saved")
    if who == "bbirk":
        assert ours.count() == 0
        assert "Saved by the student" in theirs.inner_text()
        assert f"12 divergences {ATTACK}" in theirs.inner_text()
        assert theirs.locator("td").inner_text().startswith("1.07")
        assert theirs.locator("img").evaluate("img => img.naturalWidth") == 600
    elif who == "ccruz":
        assert "PermissionError" in ours.inner_text()
        assert "name 'table' is not defined" in ours.inner_text()
    else:
        assert "From our run" in ours.inner_text()
        assert "Sites: 3" in ours.inner_text()
        assert ours.locator("img").evaluate("img => img.naturalWidth") > 400
        assert ("crashed Python" in ours.inner_text()) == (who == "ddahl")
    if who == "aash":
        assert "4.75" in ours.locator("table").inner_text()
        assert "areas.csv" not in tab.inner_text("#desk")
        tab.click(".working:visible summary")
        assert "areas.csv" in tab.inner_text("#desk")
        assert Axe().run(tab).violations_count == 0


def test_a_run_is_kept_until_what_it_rests_on_changes(projects):
    room = projects
    said = room.run("course", "rerun", "quiz")
    assert "output: 1. Run before: 3." in said
    [page] = split(room, "first", options=["--question", "draw"], problem_set="quiz")
    [bo] = [answer for answer in page.answers if "Birk" in answer.h2.text]
    assert [len(bo.select(f".{whose} img")) for whose in ("ours", "saved")] == [1, 1]
    marks = page.file(*(page.entry(who, 1) for who in page.codes))

    # New working makes the figure another, though the answer's own cell is the same.
    ann = nbformat.from_dict(room.work["aash"])
    cell(ann, "working_draw").source += "\ntable['area'] = 77.125"
    students.hand_in(room, aash=ann)
    said = merge(room, marks, problem_set="quiz")
    assert "3 taken, 1 stale" in said
    assert "the code, data or variant behind it changed" in said
    [page] = split(room, "first", options=["--no-run"], problem_set="quiz")
    assert "From our run" not in str(page.answers[0])
    [page] = split(room, "first", options=["--again"], problem_set="quiz")
    assert "output: 1." in room.said
    assert "77.125" in page.answers[0].select_one(".ours table").text

    # New data do too, and marks that were given for the old ones are not final.
    (room.root / "source/quiz/sites/areas.csv").write_text(AREAS.replace("4.75", "5"))
    room.grade()
    options = ["--question", "draw", "--no-run"]
    [page] = split(room, "first", options=options, problem_set="quiz")
    assert len(page.answers) == 4
    assert "From our run" not in page.html
