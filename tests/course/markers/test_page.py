"""The markers' pages in Chromium, with the guide's commands. Answers are model-written."""

import base64
import csv
import io
import shlex
from contextlib import contextmanager
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from matplotlib import style
from matplotlib.figure import Figure

from tests.course import guide
from tests.course.authoring import students
from tests.course.authoring.test_written import PLOT, with_figure
from tests.course.classroom import companion
from tests.course.conftest import ATTACK
from tests.course.markers.marking import merge, split

DRAW = '''"""Plot the rates."""
from companion.grading import written
EXERCISE = written("draw", {"It has a line.": 1}, plot=True, answer="secret_plot()")'''
SHEET = """\
Student,ID,SIS Login ID,quiz (9)
    Points Possible,,,2.5
"Ash, Ann",1,aash,
"Birk, Bo",2,bbirk,
"Cruz, Cy",3,ccruz,
"Dahl, Di",4,ddahl,
"""
# Each student's answer, and the keys that a marker presses on reading it.
ANSWERS = {
    "aash": (r"Pooled: $\frac{a + 0}{a + b + 12}$ is above 0.", "12"),
    "bbirk": ("Twelve is few.", "121"),
    "ccruz": (
        f"Hostile </article></script>{ATTACK} ![](https://x.invalid/x.png)",
        "10",
    ),
    "ddahl": ("Nearly right.", "1m1,25"),
}


@contextmanager
def opened(context, path):
    """A tab in which nothing may go wrong, and which may ask for nothing else."""
    tab, faults = context.new_page(), []
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("console", lambda message: faults.append(message.text))
    tab.on("request", lambda r: r.url.startswith("http") and faults.append(r.url))
    tab.goto(path.resolve().as_uri())
    yield tab
    assert tab.evaluate("window.attacked") is None
    assert faults == []
    tab.close()


def saved(tab, path):
    with tab.expect_download() as download:
        tab.keyboard.press("Control+s")
    download.value.save_as(path := path / download.value.suggested_filename)
    return path


def png():
    with style.context("default"):  # another test may have set the book's
        figure = Figure(figsize=(6, 3))
        figure.subplots().plot([1, 2])
        figure.savefig(data := io.BytesIO(), format="png")
    return base64.b64encode(data.getvalue()).decode()


def mark_all(tab):
    for _ in range(4):
        answer = tab.locator("article:visible")
        if answer.get_attribute("data-question") == "draw":
            assert answer.locator("img").evaluate("img => img.naturalWidth") == 600
            tab.keyboard.type("1n")
            continue
        assert "hardly tell" in tab.inner_text("#desk")
        shown = answer.inner_text()
        [(text, keys)] = [(t, k) for t, k in ANSWERS.values() if t[:6] in shown]
        assert answer.locator("mfrac").count() == ("frac" in text)
        assert (ATTACK in shown) == (ATTACK in text)
        tab.keyboard.type(keys)
        tab.keyboard.press("Escape")
        tab.keyboard.type(f"cOn {text[:6]}, 1 point.")
        tab.keyboard.press("Control+Enter")


@pytest.mark.slow
def test_a_class_is_split_in_two_marked_and_uploaded(room, browser, monkeypatch):
    monkeypatch.chdir(room.home)
    room.root = Path("stats").resolve()
    students.release(room, why_pool=guide.SAVED["stats/why_pool.py"], draw=DRAW)
    room.folder({"gradebook.csv": SHEET}, ".")
    room.roster(SHEET)
    work = {
        who: with_figure(students.copy(room, why_pool=text, draw=PLOT), data=png())
        for who, (text, _) in ANSWERS.items()
    }
    students.hand_in(room, **work)
    deal, *rest = [
        shlex.split(line)[1:]
        for language, code in guide.blocks("markers.md")
        for line in code.splitlines() * (language == "sh")
    ]

    companion(*deal)
    for path in (room.root / "markers").iterdir():
        assert not any(who in path.read_text("utf-8") for who in ANSWERS)
        with browser.new_context(offline=True) as context:
            with opened(context, path) as tab:
                mark_all(tab)
            with opened(
                context, path
            ) as tab:  # the first was closed with nothing saved
                assert tab.inner_text("#progress") == "4 of 4 marked, not yet in a file"
                saved(tab, room.home)
                assert tab.inner_text("#progress") == "4 of 4 marked"
    said = "".join(companion(*command) for command in rest)

    _, _, *rows = csv.reader(Path("upload.csv").read_text("utf-8-sig").splitlines())
    totals = {"aash": "2.5", "bbirk": "1.5", "ccruz": "1", "ddahl": "2.25"}
    assert {row[2]: row[3] for row in rows} == totals == room.column("total", "quiz")
    assert "(split 1, items 1+2): mark 1.5, was none" in said
    for who, (text, _) in ANSWERS.items():
        feedback = students.page(room, who)
        assert f"On {text[:6]}, 1 point." in feedback
        assert not any(
            x in feedback for x in ("hardly", "drawn towards", "secret_plot")
        )


def test_a_marker_slips_and_moves_to_a_phone(course, browser):
    [page] = split(course, "first")
    with browser.new_context(offline=True) as desk, opened(desk, page.path) as tab:
        tab.fill("#other", "3")
        assert tab.inner_text("#mark") == "Give a number from 0 to 2"
        tab.click("#next")
        tab.locator(".item").nth(2).click()
        file = saved(tab, course.home)
        assert "These have no mark yet: 1, 3." in tab.inner_text("#notice")
        assert Axe().run(tab).violations_count == 0
    assert "1 taken, 2 not marked yet" in merge(course, file)

    small = {"width": 390, "height": 800}
    with (
        browser.new_context(offline=True, viewport=small) as phone,
        opened(phone, page.path) as tab,
    ):
        tab.set_input_files("#load", page.file(split="another"))
        tab.get_by_text("was not saved from this page").wait_for()
        tab.set_input_files("#load", file)
        tab.get_by_text("1 of 3 marked").wait_for()
        assert tab.evaluate("document.documentElement.scrollWidth") == 390
        tab.click("#none")
        file = saved(tab, course.home)
    assert "1 taken, 1 settled before, 1 not marked yet" in merge(course, file)


def test_a_browser_that_stores_nothing_says_so_and_still_saves(course, browser):
    [page] = split(course, "first")
    with browser.new_context(offline=True) as context:
        context.add_init_script("Storage.prototype.setItem = () => { throw Error() }")
        with opened(context, page.path) as tab:
            assert "not keeping your work" in tab.inner_text("#notice")
            tab.keyboard.type("1n2")
            assert "2 taken" in merge(course, saved(tab, course.home))
