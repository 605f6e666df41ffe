"""Take a class's projects from release to the upload sheet, through Chromium.

    python -m tests.benchmarks.project_marking FOLDER [STUDENTS]

Each hands in their worked solution, which has no saved output, so `split` runs them all.
It prints the seconds that each step takes, and leaves the pages in FOLDER.
"""

import csv
import shutil
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.course.classroom import Classroom
from tests.course.markers.marking import merge, split
from tests.course.markers.test_page import opened, saved


@contextmanager
def timed(step):
    start = time.monotonic()
    yield
    print(f"{step}: {time.monotonic() - start:.0f} s", flush=True)


def mark(browser, page):
    """Tick every item, once the page has shown that all the code ran."""
    with browser.new_context(offline=True) as desk, opened(desk, page.path) as tab:
        assert tab.locator(".trouble").all_text_contents() == []
        for _ in page.answers:
            answer = tab.locator("article:visible")
            if answer.locator(".saved").count():
                assert answer.locator(".ours :is(img, table, pre)").count()
            for box in tab.locator("fieldset:visible input").all():
                box.check()
            tab.keyboard.press("Control+Enter")
        return saved(tab, page.room.home)


def main(home, size):
    room, ids = Classroom(home), [f"s{1000 + i}" for i in range(size)]
    rows = [f'"Student, {id}",{i + 1},{id},' for i, id in enumerate(ids)]
    heading = "Student,ID,SIS Login ID,paper3 (9)"
    room.roster("\n".join([heading, *rows]))
    with timed("release"):
        room.run("course", "release", "paper3")
    for id in ids:
        room.run("course", "solution", "paper3", id, "--out", home / f"in/{id}.ipynb")
    with timed("grade"):
        room.grade(home / "in")
    with timed("split"):
        pages = split(room, "a", "b", options=["--anonymous"], problem_set="paper3")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        files = [mark(browser, page) for page in pages]
    merge(room, *files, problem_set="paper3")

    [full] = {*room.column("total_max", "paper3").values()}
    sheet = "\n".join([heading, f"    Points Possible,,,{full}", *rows])
    given = room.folder({"sheet.csv": sheet}) / "sheet.csv"
    room.run("course", "export", "paper3", given, "--out", home / "upload.csv")
    _, *rows = csv.reader((home / "upload.csv").read_text("utf-8-sig").splitlines())
    assert {row[2]: row[3] for row in rows if row[2]} == dict.fromkeys(ids, full)
    print(f"All {size} reached the sheet with full marks.")
    print("Pages, in MB:", [round(len(page.html) / 2**20, 1) for page in pages])


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if sys.argv[2:] else 4)
