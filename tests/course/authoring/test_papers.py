"""A paper, from release to the student's notebook and back to a worked solution."""

import shutil
import zlib
from base64 import b64decode
from pathlib import Path, PureWindowsPath

import nbformat
import pytest

from companion.course.authoring import papers, variants, varied
from companion.course.authoring.catalogue import Sets
from companion.course.layout import open_course
from companion.grading.practice.pack import Pack
from companion.notebooks import packs
from companion.workbook import checking
from companion.workbook.papers import NoPaper
from tests.course import guide
from tests.course.authoring.students import copy, release, run, save
from tests.course.classroom import PS1, Classroom, companion

TINY = Path(__file__).with_name("tiny_paper.py").read_text()
EDITED = TINY.replace("Birds were", "Bats were")
CLASS = 'id,name,student number\nannlee,Ann Lee,00417\nBo.King,"King, Bo",5290\n'
PLAIN = '"""Why?"""\nfrom companion.grading import *\n'
PLAIN += 'EXERCISE = written("plain", {"A.": 1})'
PLOT = """
from companion.grading import Question, written
def variant(rng):
    asked = written("picture", {"Axes.": 1}, plot=True, answer="plt.plot([1])")
    return Question(asked, f"Draw {rng.integers(99)} points.")
"""


def opened(room, id, name="quiz", **answers):
    opening = f"from companion import my_paper\npaper = my_paper({id!r})"
    return copy(room, name, my_paper=opening, **answers)


def variant(room, student):
    return variants.load(room.root / "variants" / "quiz" / variants.file_name(student))


def stored(room):
    return {p.name: p.read_bytes() for p in room.root.glob("variants/quiz/*.variant")}


def data(notebook):
    [cell] = [cell for cell in notebook.cells if cell.id == packs.ID]
    return packs.lift(cell.source)[1]


def again(room, *options, fails=False):
    return room.run("course", "release", "quiz", *options, fails=fails)


@pytest.fixture(autouse=True)
def _as_a_new_kernel(monkeypatch):
    monkeypatch.setattr(checking, "_pack", None)
    yield
    checking.PRACTICE.clear()


@pytest.fixture(scope="module")
def _released(tmp_path_factory):
    room = Classroom(tmp_path_factory.mktemp("paper"))
    room.roster(CLASS)
    release(room, tiny=TINY)
    return room


@pytest.fixture
def paper(_released, room):
    shutil.copytree(_released.root, room.root)
    return room


@pytest.mark.parametrize(
    "typed", ["annlee", " Ann LEE\u200b", "00417", "417", 417, "0417"]
)
def test_any_id_of_a_students_opens_their_own_paper(paper, typed):
    shown = run(opened(paper, typed))
    assert "paper of A. L." in shown
    assert all(x in shown for x in variant(paper, "annlee").seen.statements.values())
    assert variant(paper, "Bo.King").seen.statements["curve"] not in shown


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("", "Type your id"),
        (None, "Type your id"),
        ("anlee", "No paper"),
        (41, "No paper"),
    ],
)
def test_any_other_is_refused_with_advice(paper, typed, words):
    with pytest.raises(NoPaper, match=f"{words}.*student number"):
        run(opened(paper, typed))


def test_the_notebook_names_nobody_and_holds_no_solution(paper):
    notebook = copy(paper)
    unpacked = zlib.decompress(b64decode(data(notebook).partition(":")[2]))
    everything = (nbformat.writes(notebook) + unpacked.decode("latin-1")).lower()
    for secret in ("annlee", "ann lee", "bo.king", "a. l.", "it names", "planted"):
        assert secret not in everything
    assert "def curve" not in repr(Pack.read(data(notebook)).open("annlee"))
    assert "holds no solution" in companion(
        "practice", "--solution", save(paper, notebook), fails=True
    )


def test_a_table_can_be_saved_and_the_check_does_not_name_a_planted_fault(paper):
    ann, file = variant(paper, "annlee"), paper.home / "data.csv"
    given = ann.worked["mend"].solution.replace("+", "-")
    notebook = opened(paper, "annlee", mend=given)
    shown = run(notebook, then=f"paper.data.to_csv({str(file)!r}, index=False)")
    assert (
        file.read_text().split() == ann.seen.tables["data"].to_csv(index=False).split()
    )
    assert given in shown
    assert "mend: 0 of 3" in shown
    assert "sign is wrong" not in shown


def test_a_late_joiner_changes_nothing_else_and_a_leavers_variant_is_kept(paper):
    def fingerprint():
        with open_course(paper.root) as course:
            return Sets(course).fingerprint("quiz")

    before, marked_by = stored(paper), fingerprint()
    paper.roster("id,name\nANNLEE,Ann Lee\n../con,Cy Roe\n")
    assert "to draw: 1. Kept: 1." in again(paper)
    assert before.items() < stored(paper).items()
    assert fingerprint() == marked_by
    assert "paper of C. R." in run(opened(paper, "../con"))
    with pytest.raises(NoPaper):
        run(opened(paper, "Bo.King"))


def test_a_student_keeps_their_paper_when_the_roster_calls_them_by_another_id(paper):
    before = variant(paper, "annlee").seen.statements
    paper.roster("id,name\n00417,Ann Lee\n")
    assert "to draw: 0" in again(paper)
    assert variant(paper, "00417").seen.statements == before


def test_an_edit_changes_issued_papers_only_on_request(paper):
    before = stored(paper)
    assert "has changed since 2 of its 2" in release(paper, tiny=EDITED)
    assert stored(paper) == before
    assert "needs the new notebook" in again(paper, "--redraw")
    assert "Bats were" in run(opened(paper, "annlee"))
    [old] = paper.root.glob("variants/quiz.until-*")
    assert {p.name: p.read_bytes() for p in old.glob("*.variant")} == before
    assert "has changed" not in again(paper)


def test_a_redraw_that_is_stopped_leaves_the_old_papers_and_goes_on_later(
    paper, monkeypatch
):
    before, store = stored(paper), varied._store

    def stopping(*job):
        if "Bo.King" in job:
            raise OSError("The disk is full.")
        store(*job)

    (paper.root / "tiny.py").write_text(EDITED)
    with monkeypatch.context() as patch:
        patch.setattr(varied, "_store", stopping)
        again(paper, "--redraw", fails=True)
    assert stored(paper) == before
    assert "to draw: 1. Kept: 1." in again(paper, "--redraw")


def test_lost_variants_are_never_replaced_in_silence(paper):
    before = stored(paper)
    (paper.root / "variants/quiz/annlee.variant").unlink()
    assert "annlee is missing" in again(paper)
    assert stored(paper) == before
    (paper.root / "variants/quiz/annlee.variant").write_text("1:abc")
    assert "annlee.variant is damaged" in again(paper, fails=True)
    shutil.rmtree(paper.root / "variants")
    assert "Put back a copy" in again(paper, fails=True)


def test_variants_must_fit_one_notebook(paper):
    paper.roster(f"{CLASS}cy,Cy Roe,1\n")
    said = release(paper, fails=True, tiny=TINY.replace('"curve", 2', '"curve", 5'))
    assert "curve has the points 2.0 in one, and 5.0 in another" in said


def test_a_release_that_failed_binds_the_author_to_nothing(room):
    room.roster(CLASS)
    uneven = TINY.replace('title="The curve"', 'title=f"Curve {a} {b} {c}"')
    assert "curve has the title" in release(room, fails=True, tiny=uneven)
    assert "has changed" not in release(room, tiny=TINY)


def test_it_needs_a_roster_of_a_size_that_fits(room, monkeypatch):
    assert "companion course roster" in release(room, fails=True, tiny=TINY)
    room.roster(CLASS)
    monkeypatch.setattr(papers, "MAX_STUDENTS", 1)
    assert "holds the papers of 1" in again(room, fails=True)
    assert not (room.root / "variants").exists()


def test_workers_draw_what_one_process_does(paper, monkeypatch):
    before = stored(paper)
    monkeypatch.setattr(varied, "FEW", 1)
    again(paper, "--redraw")
    assert stored(paper) == before


def test_a_solution_passes_and_holds_one_students_paper(paper):
    out, ann = paper.home / "ann.ipynb", variant(paper, "annlee")
    paper.run("course", "solution", "quiz", "Ann Lee", "--out", out)
    nbformat.validate(notebook := nbformat.read(out, 4))
    saved = [
        o.data["text/markdown"] for c in notebook.cells for o in c.get("outputs", [])
    ]
    assert {*ann.seen.statements.values()} < {*saved}
    text = "\n".join(cell.source for cell in notebook.cells)
    for part in ("The planted fault", "- 0.5: It says why.", *ann.oral, "total = "):
        assert part in text
    assert len(Pack.read(data(notebook)).envelopes) == 1

    said = companion("check", out)
    assert "5 of 5" in said
    assert "paper of A. L." in said
    for who, words in [("annlee", "exists already"), ("cy", "not on the roster")]:
        assert words in paper.run(
            "course", "solution", "quiz", who, "--out", out, fails=True
        )
    assert "Type your id" in companion("check", save(paper, copy(paper)), fails=True)


def test_varied_and_plain_modules_mix_even_in_a_set_of_the_books(room):
    room.roster("id,name\nann,Ann Lee\n")
    release(room, PS1, one=PLOT, two=PLAIN, three=TINY)
    notebook = opened(room, "ann", PS1)
    wanted = ["age_at_mass", "my_paper", "picture", "plain", "curve", "mend", "why"]
    assert [cell.id for cell in notebook.cells if cell.id in wanted] == wanted
    first = [cell.id for cell in notebook.cells].index("own_setup")
    del notebook.cells[:first]
    assert "Which site" in run(notebook)  # so no blank answer stops Run All

    room.run("course", "solution", PS1, "ann", "--out", out := room.home / "ann.ipynb")
    assert "NotImplementedError()" not in "".join(
        cell.source for cell in nbformat.read(out, 4).cells if cell.cell_type == "code"
    )


def test_prove_shows_variants_and_counts_their_structures(room):
    said = companion("course", "prove", room.folder({"tiny.py": TINY}) / "tiny.py")
    assert "Variant 3, mend (points: 3)" in said
    assert "Distinct structures in 100 draws: 3." in said


def test_file_names_are_safe_and_distinct():
    ids = ["Ann", "con", "COM1", "aux.b", "a/b", "a\\b", ".sample"]
    found = [*map(variants.file_name, ids)]
    assert len({name.casefold() for name in found}) == len(ids)
    assert not any(PureWindowsPath(x).is_reserved() or x[0] == "." for x in found)
    assert all(PureWindowsPath(name).name == name for name in found)


def test_the_guides_own_variant_is_sound(room):
    [code] = [code for kind, code in guide.blocks("papers.md") if kind == "python"]
    said = companion("course", "prove", room.folder({"birds.py": code}) / "birds.py")
    assert "Variants proved sound: 3." in said
