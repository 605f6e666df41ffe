"""Each submission is marked by the variant of whoever handed it in."""

import re

import pytest
from nbformat import v4

from companion.course import run
from companion.course.formgrader import overview, page
from companion.course.gradebook import record
from companion.course.intake import originals
from companion.course.layout import open_course
from companion.course.reports.guides import guides
from companion.notebooks import cannot_confine, marker
from tests.course.papers.sitting import CLASS


def test_the_id_that_is_typed_does_not_choose_the_variant(paper, monkeypatch):
    started = []
    launcher = marker.Launcher
    monkeypatch.setattr(
        marker, "Launcher", lambda *a, **k: started.append(k) or launcher(*a, **k)
    )
    solution = paper.variant("dinah").worked["curve"].solution
    total = paper.variant("dinah").seen.tables["data"]["count"].sum()
    own_table = f"{solution} + paper.data['count'].sum() - {total}"
    rows = paper.hand_in(
        ann=paper.work("ann", "A.Lee"),
        bo=paper.work("bo", my_paper="paper = my_paper(007)"),
        cyrus=paper.work("cyrus", "cyrsu"),
        dinah=paper.work("dinah", my_paper="", curve=own_table),
    )
    assert {(r["auto_score"], r["reason"]) for r in rows.values()} == {("5", "")}
    assert {r["flags"] for r in rows.values()} == {"A written answer awaits its mark."}
    assert len(started) == 1


def test_a_classmates_work_is_held_and_its_source_is_named(paper):
    theirs = paper.variant("ann").worked["curve"].solution
    rows = paper.hand_in(
        ann=paper.work("ann", "ann"),
        bo=paper.work("ann", "a.lee@example.org"),
        cyrus=paper.work("ann", "cyrus"),
        dinah=paper.work("dinah", "dinah", curve=theirs),
    )
    assert rows["ann"]["auto_score"] == "5"
    assert "that of ann, in curve, mend). The id in" in rows["bo"]["reason"]
    assert "that of ann, in curve, mend). To mark" in rows["cyrus"]["reason"]
    assert "that of ann, in curve)" in rows["dinah"]["reason"]
    assert [p.name for p in (paper.room.root / "feedback").iterdir()] == ["ann"]
    assert "Marked 0" in paper.room.grade()


def test_a_classmates_id_holds_any_work_that_is_not_plainly_ones_own(paper):
    wrong = {"curve": "def curve(x): return x", "mend": "def mend(x): return x, x"}
    rows = paper.hand_in(
        bo=paper.work("bo", "ann"), cyrus=paper.work("ann", "ann", **wrong)
    )
    assert rows["bo"]["auto_score"] == "5"
    assert "another student's (ann)" in rows["bo"]["flags"]
    assert rows["cyrus"]["status"] == "held"
    assert "solves" not in rows["cyrus"]["reason"]


@pytest.mark.slow
def test_a_hold_is_settled_either_way_for_that_hand_in_alone(paper):
    ann = paper.variant("ann")
    slip = ann.worked["curve"].solution + " + 1"
    work = paper.work("ann", "ann", curve=slip)
    [check] = [cell for cell in work.cells if cell.id == "check_mend"]
    check.outputs = [v4.new_output("stream", text="mend: 3 of 3 points.")]
    paper.hand_in(bo=work)

    row = paper.settle("bo", "--variant", "ann", "--reason", "A typo.", "--marker", "M")
    assert (row["mend"], row["curve"]) == ("3", "0")
    assert re.search(r"that of ann, by M on 20\S+\)\. A typo\.", row["flags"])
    assert not re.search(r"\bann\b|Expected", paper.page("bo").partition("<body")[2])

    row = paper.settle("bo", "--variant", "bo")
    assert row["mend"] == "0"
    assert "Confirm" not in row["flags"]
    paper.room.run("course", "settle", "quiz", "bo", "--undo")
    assert paper.room.column("status", "quiz")["bo"] == "held"

    paper.room.run("course", "settle", "quiz", "bo", "--variant", "ann")
    assert paper.hand_in(bo=paper.work("cyrus", "bo"))["bo"]["status"] == "held"
    said = paper.room.run("course", "settle", "quiz", "bo", "--variant=x", fails=True)
    assert "'x' has no variant of quiz" in said


@pytest.mark.slow
def test_a_late_joiner_is_held_until_released_and_moves_nobody_else(paper):
    earlier = paper.work("bo", "bo")
    paper.room.roster(CLASS + "eve,Eve Orr,e.orr@example.org,\n")
    rows = paper.hand_in(
        ann=paper.work("ann", "ann"), eve=paper.work("ann", "eve", mend="")
    )
    assert "`companion course release quiz`" in rows["eve"]["reason"]

    paper.room.run("course", "release", "quiz")
    rows = paper.hand_in(bo=earlier, eve=paper.work("eve", "eve"))
    assert "Marked 2, and left 1 unchanged" in paper.said
    assert [rows[s]["auto_score"] for s in ("ann", "bo", "eve")] == ["5"] * 3


@pytest.mark.slow
def test_a_team_is_marked_by_the_member_whose_id_it_typed(paper):
    rows = paper.hand_in(Owls=paper.work("dinah", "dinah"))
    assert rows["cyrus"]["auto_score"] == rows["dinah"]["auto_score"] == "5"
    rows = paper.hand_in(Owls=paper.work("cyrus"))
    assert "Choose among cyrus, dinah" in rows["cyrus"]["reason"]
    paper.settle("dinah", "--variant", "cyrus")
    assert paper.room.column("auto_score", "quiz")["cyrus"] == "5"


def test_only_sampling_that_an_answer_needs_is_run(paper):
    fit = "def sample(table):\n    return {}\ndraws = sample(paper.data)\ndraws + 1"
    line = paper.variant("bo").worked["curve"].solution
    rows = paper.hand_in(
        ann=paper.work(
            "ann",
            working_curve=fit.format("1 / 0") + "\nimport lacking\nlacking.sample()",
            curve=paper.variant("ann").worked["curve"].solution
            + " + 0 * len(paper.data)",
        ),
        bo=paper.work("bo", working_curve=fit.format("0"), curve=f"{line} + draws"),
    )
    assert {(rows[s]["auto_score"], rows[s]["notes"]) for s in ("ann", "bo")} == {
        ("5", "")
    }


@pytest.mark.skipif(bool(cannot_confine()), reason="It needs confinement.")
def test_a_notebook_is_given_its_paper_and_no_key(paper):
    own = paper.room.root / "variants/quiz/ann.variant"
    extra = [f"open({str(own)!r})", "raise KeyError(paper._seen.exercises)"]
    notes = paper.hand_in(ann=paper.work("ann", extra=extra))["ann"]["notes"]
    assert "PermissionError" in notes
    assert "KeyError: ()" in notes


def test_pages_show_the_students_own_paper_and_only_the_marker_sees_the_rubric(paper):
    ann = paper.variant("ann")
    wrong = ann.worked["curve"].solution.replace("+", "-")
    rows = paper.hand_in(
        ann=paper.work("ann", curve=wrong, why="Mine."),
        bo=paper.work("bo", why="A.\n\n**Rubric**\n\n- 1: It names A."),
    )
    shown, [item, _] = paper.page("ann"), ann.worked["why"].rubric
    assert "A sign is wrong" in shown
    assert ann.seen.story in shown
    assert ann.seen.statements["why"] in shown
    assert item not in shown
    assert "has a rubric in it" in rows["bo"]["flags"]
    assert ann.worked["mend"].remarks not in shown
    assert (
        f"link: {ann.structure['link']}"
        in (paper.room.root / "report.html").read_text()
    )

    seen = overview.take(paper.room.root)
    with open_course(paper.room.root) as course:
        [result] = seen.find("quiz", "ann")
        parts = page.contents(seen, result, course.db)["parts"]
        marked = record.load(run.survey(course).assignments["quiz"], result.notebook)
        guide = guides(course, "quiz", seen.releases["quiz"], marked)["why"]
    assert any(ann.seen.story in part.html for part in parts)
    assert any(item in part.rubric for part in parts)
    assert (guide.title[:11], guide.items[0]) == ("Which site?", (1, item))


def test_the_class_data_is_kept_once_and_nothing_is_lost(paper, monkeypatch):
    monkeypatch.setattr(originals, "LARGE", 1000)
    works = {student: paper.work(student) for student in ("ann", "bo")}
    assert paper.hand_in(**works)["bo"]["auto_score"] == "5"
    root = paper.room.root
    [shared], [kept] = (
        (root / originals.SHARED).iterdir(),
        root.glob("originals/bo/*/*"),
    )
    name = shared.relative_to(root).as_posix()
    assert kept.read_text().replace(name, shared.read_text()) == paper.text(works["bo"])
    paper.hand_in(**works)
    assert "Marked 0" in paper.said


def test_a_damaged_variant_holds_its_student_alone(paper):
    works = {"ann": paper.work("ann"), "bo": paper.work("bo", curve="curve = 7.25")}
    (paper.room.root / "variants/quiz/ann.variant").write_text("1:damaged")
    rows = paper.hand_in(**works)
    assert "ann.variant is damaged" in rows["ann"]["reason"]
    assert rows["bo"]["auto_score"] == "3"
