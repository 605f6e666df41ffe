"""Each page and button of formgrader, in Chromium."""

import sys

import pytest
from playwright.sync_api import expect

from companion.course.layout import open_course
from tests.course.classroom import PS1, companion, notebook, state
from tests.course.formgrader.conftest import DOUBT
from tests.course.formgrader.using import CONFIG_0_2, Student, formgrader, open_exchange

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="Buttons confine code."),
]
expect.set_options(timeout=60_000)


def test_marking_by_hand(browser, term):
    with formgrader(browser, term) as tab:
        page, total = tab.page, tab.page.locator("#total")
        written = tab.question("written")

        tab.mark("Lee, Ann")
        expect(total).to_have_text("7.6 / 12")  # two days late
        expect(written.locator(".panel-body strong")).to_have_text("median")
        assert written.locator(".panel-body math msub").bounding_box()["width"] > 0
        assert "$" not in "".join(page.locator(".prose").all_inner_texts())
        assert "Rubric" in written.inner_text()
        for typed in ("abc", "15", "-1", "1/2"):
            tab.type("written", typed)
            expect(written.get_by_role("alert")).to_contain_text(typed)
        here = page.url.partition("?")[0]
        page.get_by_role("link", name="Next").click()
        assert term.rows()["ann"]["written"] == ""
        tab.type("written", "1,5")
        expect(total).to_have_text("9.1 / 12")
        expect(written.get_by_role("alert")).to_be_hidden()
        assert page.url.startswith(here)
        assert page.input_value("#written") == "1.5"
        assert [term.rows()["ann"][x] for x in ("total", "final")] == ["9.1", "yes"]

        tab.type("written-comment", "Say *why*.")
        tab.type("written_extra_credit", ",25")
        expect(total).to_have_text("9.35 / 12")
        assert "<em>why</em>" in term.feedback("ann").read_text("utf-8")
        written.get_by_text("No credit").click()
        expect(total).to_have_text("7.6 / 12")
        with open_course(term.root):  # marking goes on during another command
            written.get_by_text("Full credit").click()
            expect(page.locator("#about")).to_contain_text("Another command")
        page.get_by_role("button", name="Flag").click()
        expect(page.locator("#flag")).to_have_text("Unflag")
        expect(total).to_have_text("9.6 / 12")
        with page.context.expect_page() as opened:
            page.get_by_role("link", name="Submission #").click()
        expect(
            opened.value.get_by_role("heading", name="Problem set 1")
        ).to_be_visible()
        assert f"autograded/ann/{PS1}" in opened.value.url
        opened.value.close()

        tab.mark("Chen, Bo")
        assert written.locator("img").evaluate("img => img.naturalWidth") == 1
        written.get_by_text("Full credit").click()
        expect(total).to_have_text("11 / 12")
        doubted = tab.question("check_log_power_curve")
        expect(doubted.locator(".doubt")).to_have_text(DOUBT)
        doubted.locator(".score").focus()
        with page.expect_navigation():
            page.keyboard.press("Control+.")  # passing through it settles nothing
        tab.mark("Chen, Bo")
        expect(page.locator("#about")).to_contain_text("Not final")
        doubted.get_by_text("Resolve").click()
        expect(page.locator("#about")).not_to_contain_text("Not final")
        assert [term.rows()["bo"][x] for x in ("total", "final")] == ["11", "yes"]

        tab.mark("Cy")
        assert "<script>window.attacked" in page.inner_text("#notebook")
        assert not page.locator("img[onerror], a[href^='javascript:alert']").count()
        assert page.evaluate("window.attacked") is None

        tab.open(f"gradebook/{PS1}/{PS1}")
        assert tab.row("Lee, Ann").locator(".glyphicon-flag").count() == 1
        page.get_by_role("link", name="Submission #1").click()
        for way, place in [("Next", 2), ("Next", 3), ("Prev", 2), ("Prev", 1)]:
            page.locator("#written:enabled").wait_for()
            page.get_by_role("link", name=way).click()
            expect(page.locator("#standing")).to_contain_text(
                f"Submission {place} of 4"
            )
        page.locator("#written:enabled").wait_for()
        page.get_by_role("link", name="Prev").click()
        page.get_by_text("Show All Names").wait_for()


def test_the_tables_agree_with_grades_csv_and_each_button_answers(
    browser, confined, term
):
    term.mark_by_hand("ann", 1.5)
    with formgrader(browser, term) as tab:
        page = tab.page
        assert term.column("total") == {
            **{"ann": "9.1", "bo": "9", "cy": "0"},
            **{"di": "", "ed": "", "flo": ""},
        }
        reason = term.rows()["ed"]["reason"]
        assert tab.cell(PS1, "duedate") == "2026-10-09 17:00:00 BST"
        assert tab.cell(PS1, "num-submissions") == "5"
        validate = tab.url.replace("formgrader", "assignments/validate")
        assert page.request.get(validate).status == 404  # it would run code unconfined

        for address, column in [
            ("gradebook", "score"),
            (f"gradebook/{PS1}", "avg-score"),
        ]:
            tab.open(address)
            assert tab.cell(PS1, column).startswith("6.03 / 12 Mean of 3.")
            assert "1 held" in tab.cell(PS1, column)
        for address, ann, ed in [
            (f"gradebook/{PS1}/{PS1}", "Lee, Ann", "Ed Poe"),
            ("manage_students/{}", PS1, PS1),
            (f"manage_students/{{}}/{PS1}", PS1, PS1),
        ]:
            tab.open(address.format("ann"))
            assert tab.cell(ann, "score") == "9.1 / 12 11.5 less 2.4 for lateness."
            tab.open(address.format("ed"))
            assert tab.cell(ed, "score") == f"held {reason}"
            assert not tab.row(ed).locator("a").count()

        tab.open(f"manage_submissions/{PS1}")
        assert tab.cell("Ann Lee", "score").startswith("9.1 / 12")
        assert tab.cell("Ann Lee", "timestamp") == "2026-10-11 09:30:00 BST 2 days late"
        assert tab.cell("Di Roe", "score").startswith("no total")
        assert tab.cell("Ed Poe", "status") == f"held {reason}"
        assert page.evaluate("window.attacked") is None
        before = state(term.root)
        assert "10 of 10" in tab.press("Ann Lee", "autograde")
        assert "latest marks: 1" in tab.press("Ann Lee", "generate-feedback")
        assert "no nbgrader exchange" in tab.press(
            "Ann Lee", "release-feedback", "error"
        )
        assert reason in tab.press("Ed Poe", "autograde", "error")
        assert reason in tab.press("Ed Poe", "generate-feedback", "error")
        with open_course(term.root):
            assert "Another command" in tab.press("Ann Lee", "autograde", "error")

        tab.open("manage_assignments")
        said = tab.press(PS1, "generate-feedback")
        assert "latest marks: 4" in said
        assert reason in said
        assert "Nothing was sent" in tab.press(PS1, "release-feedback", "error")
        assert "Give students" in tab.press(PS1, "assign")
        assert state(term.root) == before
        with page.context.expect_page() as opened:
            tab.row(PS1).get_by_label("Preview").click()
        opened.value.get_by_text(f"{PS1}.ipynb").wait_for(timeout=90_000)
        opened.value.close()

        # The clocks go back on 25 October: the zone's name gives the right hour in both.
        for day, zone, cell in [("27", "GMT", "11.5"), ("10", "BST", "10.3")]:
            tab.row(PS1).get_by_label("Edit").click()
            page.fill(".modal.in .modal-duedate", f"2026-10-{day}T17:00")
            page.get_by_role("button", name="Save").click()
            expect(tab.row(PS1)).to_contain_text(f"2026-10-{day} 17:00:00 {zone}")
            assert term.rows()["ann"]["total"] == cell
            tab.open("manage_assignments")
        for name, why in [
            ("ps4", "not among"),
            ("essay", "[private]"),
            ("ps1", "already"),
        ]:
            page.get_by_text("Add new assignment").click()
            page.fill(".modal.in .name", name)
            page.get_by_role("button", name="Save").click()
            assert why in tab.said("error")
        assert page.locator("#main-table tr").count() == 2

        tab.open("manage_students")
        assert tab.cell("Lee, Ann", "score") == "10.3 / 24 1 missing."
        assert tab.cell("Poe, Ed", "score") == "0 / 12 1 missing. 1 held, and left out."
        page.get_by_text("Add new student").click()
        page.fill(".modal.in .id", "gus")
        page.get_by_role("button", name="Save").click()
        assert "roster" in tab.said("error")
        tab.row("Lee, Ann").get_by_label("Edit").click()
        page.fill(".modal.in .modal-first-name", "Anne")
        page.get_by_role("button", name="Save").click()
        assert "roster" in tab.said("error")
        tab.row("Lee, Ann").get_by_label("Edit").click()
        page.fill(".modal.in .modal-email", "ann@example.org")
        with page.expect_response(lambda response: response.request.method == "PUT"):
            page.get_by_role("button", name="Save").click()
        tab.open("manage_students")
        assert tab.cell("Lee, Ann", "email") == "ann@example.org"

        with term.gradebook() as book:
            id = book.find_submission_notebook(PS1, PS1, "ann").id
        term.grade({"ann.ipynb": b"{"})
        page.goto(f"{tab.url}/submissions/{id}/")
        assert "is held" in page.get_by_role("alert").inner_text()


def test_a_week_through_the_exchange(browser, confined, room):
    companion("course", "new", room.root, "--timezone", "Europe/London")
    open_exchange(room)
    room.grade({"Lee, Ann.ipynb": notebook("By email.")})
    with formgrader(browser, room) as tab:
        tab.page.get_by_text("Add new assignment").click()
        tab.page.fill(".modal.in .name", "ps4")
        with tab.page.expect_navigation():
            tab.page.get_by_role("button", name="Save").click()
        tab.loaded()
        assert tab.cell("ps4_rats_exact", "status") == "draft"

        tab.press(PS1, "release")
        assert tab.cell(PS1, "status") == "released"
        assert "Nothing was sent" in tab.press(PS1, "release-feedback", "error")
        bo = Student(room, "bo")
        bo.run("FetchAssignment")
        assert "BEGIN SOLUTION" not in (bo.folder / PS1 / f"{PS1}.ipynb").read_text(
            "utf-8"
        )
        bo.submit(notebook("Through the exchange."))
        assert "Collecting submission: bo" in tab.press(PS1, "collect")

        tab.open(f"manage_submissions/{PS1}")
        assert "not been marked" in tab.cell("bo", "status")
        tab.press("bo", "autograde")
        assert "Nothing was sent" in tab.press("Lee, Ann", "release-feedback", "error")
        assert "Not final" in tab.press("bo", "release-feedback")
        room.mark_by_hand("bo", 2, comment="Just now.")
        tab.open("manage_assignments")
        said = tab.press(PS1, "release-feedback")
        assert "Sent to 1: bo" in said
        assert "yourself: Lee, Ann" in said
        assert bo.feedback() == [room.feedback("bo").read_text("utf-8")]
        assert "Just now." in room.feedback("bo").read_text("utf-8")

        tab.press(PS1, "release")
        assert tab.cell(PS1, "status") == "draft"


def test_an_old_course_in_a_plain_jupyterlab_shows_the_same(browser, term):
    (term.root / "nbgrader_config.py").write_text(CONFIG_0_2)
    with formgrader(browser, term, plain=True) as tab:
        tab.open(f"manage_submissions/{PS1}")
        assert tab.cell("Ann Lee", "score").startswith("7.6 / 12")
