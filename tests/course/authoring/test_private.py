"""The guide's private exercise, from its module to a mark."""

import json
import subprocess
import sys

import nbformat
import pytest
from nbformat import v4
from nbgrader.utils import compute_checksum

from companion import check_example
from companion.grading.practice import codec
from companion.notebooks import cannot_confine, packs
from tests.course.authoring import students
from tests.course.authoring.students import copy, hand_in, page, run, save, stripped
from tests.course.classroom import PS1, companion, notebook
from tests.course.guide import MODULE

DEF = "def shrink(y, n, a, b):\n    "
RIGHT = f"{DEF}return 1 - (b + n - y) / (a + b + n), (a + b + n - a - b) / (a + b + n)"
NO_PRIOR = f"{DEF}return y / n, n / (a + b + n)"
DOUBLE = f"{DEF}return y / n, (a + b) / (a + b + n)"


def release(room, name="quiz", module=MODULE, fails=False):
    return students.release(room, name, fails, shrink=module)


def data_cell(notebook):
    return next(cell for cell in notebook.cells if cell.id == packs.ID)


def lookup(room):
    """An answer that knows all that the notebook does."""
    [practice] = codec.decode(packs.lift(data_cell(copy(room)).source)[1]).exercises
    key = practice.recorded
    table = {
        str([*case.values()]): (right["mean"].tolist(), right["weight"].tolist())
        for case, right in zip(key.cases, key.expected, strict=True)
    }
    return f"{DEF}return {table}.get(str([y, n, a, b]), (0.5 + 0 * y, 0.5 + 0 * y))"


def test_students_get_hints_and_a_check_that_names_mistakes(room):
    release(room)
    for answer, words in {
        None: ["shrink: 0 of 2 points. Not attempted"],
        RIGHT: ["shrink: 2 of 2 points. Right."],
        NO_PRIOR: [
            "0.75 of 2 points. The prior is ignored.",
            "[no] The mean",
            "[ok] The w",
        ],
        DOUBLE: ["2 things to mend", "1. The prior is ignored", "2. It is the prior's"],
    }.items():
        shown = run(copy(room, **({"shrink": answer} if answer else {})))
        assert [text for text in words if text not in shown] == []
    shown = run(copy(room), then='hint("shrink"); hint("shrink")')
    assert [shown.count(f"Hint {k} of 3") for k in (1, 2, 3)] == [2, 1, 0]


def test_the_notebook_holds_no_code_of_the_authors(room):
    release(room)
    released = copy(room)
    cell = data_cell(released)
    text = nbformat.writes(released) + repr(codec.decode(packs.lift(cell.source)[1]))
    seed = (room.root / "secret_seed.txt").read_text().strip()
    assert [s for s in ("prior * a", "lambda", "<function", seed) if s in text] == []
    assert "def shrink(y, n, a, b):" in text
    assert cell.metadata.jupyter.source_hidden
    assert cell.metadata.nbgrader.locked
    assert cell.metadata.nbgrader.checksum == compute_checksum(cell)

    (room.root / "secret_seed.txt").write_text("7" * 30)
    room.run("course", "release", "quiz")
    assert copy(room) == released


def test_a_cell_that_was_not_run_or_is_damaged_is_named(room):
    release(room)
    with pytest.raises(ValueError, match="first run the folded cell"):
        run(copy(room), skip=[packs.ID])
    damaged = copy(room, shrink=RIGHT)
    data_cell(damaged).source = data_cell(damaged).source[:-300] + '")'
    with pytest.raises(ValueError, match="practice data is damaged"):
        run(damaged)
    path = save(room, damaged)
    assert "practice data is damaged" in companion("check", path, fails=True)
    assert "damaged" in companion("check", path.parent)


@pytest.mark.slow
def test_companion_check_needs_no_course(room):
    release(room)
    folder = save(room, stripped(copy(room, shrink=NO_PRIOR))).parent
    release(room, "ps1")
    longer = copy(room, PS1, shrink=RIGHT)
    (folder / f"{PS1}.ipynb").write_text(nbformat.writes(longer), encoding="utf-8")
    room.root.rename(room.home / "gone")
    one = companion("check", folder / "mine.ipynb")
    assert "shrink: 0.75 of 2 points. The prior is ignored." in one
    assert "mine.ipynb is quiz." in one
    every = companion("check", folder)
    assert all(text in every for text in ("0.75 of 2", " 2 of 12", "2.75 of 14"))


def test_marks_come_from_the_course_and_never_from_the_notebook(room, monkeypatch):
    release(room)
    module = str(room.root / "shrink.py")
    answers = {
        "right": RIGHT,
        "wrong": NO_PRIOR,
        "double": DOUBLE,
        "table": lookup(room),
    }
    if not cannot_confine():
        answers["thief"] = (
            f"{DEF}exec(open({module!r}).read(), s := {{}})\n"
            "    return s['shrink'](y, n, a, b)"
        )
    work = {who: copy(room, shrink=answer) for who, answer in answers.items()}
    assert "2 of 2 points" in run(work["table"])
    work["right"].cells.append(v4.new_code_cell('hint("shrink")'))
    work["damaged"] = stripped(copy(room, shrink=RIGHT))
    work["damaged"].cells[2].source = packs.holding("1:" + "A" * 3_000_000)
    work["without"] = copy(room, shrink=RIGHT, **{packs.ID: ""})
    work["stale"] = copy(room, shrink=RIGHT)
    run(work["stale"])
    work["stale"].cells[-2].source = NO_PRIOR

    decoded, decode = set(), codec.decode
    monkeypatch.setattr(codec, "decode", lambda t: decoded.add(t) or decode(t))
    hand_in(room, **work)
    assert decoded == {packs.lift(data_cell(copy(room)).source)[1]}
    assert {"thief": "0"} | room.column("auto_score", "quiz") == {
        **dict.fromkeys(["right", "damaged", "without"], "2"),
        **dict.fromkeys(["wrong", "stale"], "0.75"),
        **dict.fromkeys(["double", "table", "thief"], "0"),
    }
    rows = room.rows("quiz")
    assert "saved check shows more" in rows["stale"]["flags"]
    assert [rows[who]["final"] for who in ("table", "stale")] == ["yes", "no"]
    assert rows["right"]["notes"] == rows["without"]["notes"] == ""
    assert "The prior is ignored" in page(room, "wrong")
    report = " ".join((room.root / "report.html").read_text("utf-8").split())
    assert (
        'ignored<br><code class="quiet">shrink</code></td><td class="number">2'
        in report
    )

    (room.root / "shrink.py").write_text(MODULE.replace("points=2", "points=3"))
    assert "Run `companion course release quiz` first" in room.grade()


@pytest.mark.slow
def test_nbgrader_alone_gives_the_marks_of_the_practice_inputs(room):
    release(room)
    source = (room.root / "source/quiz/quiz.ipynb").read_bytes()
    work = nbformat.writes(copy(room, shrink=NO_PRIOR))
    files = {"source/quiz/quiz.ipynb": source, "submitted/ann/quiz/quiz.ipynb": work}
    plain = room.folder(files)
    for command in ("generate_assignment quiz", "autograde quiz", "export"):
        words = [sys.executable, "-m", "nbgrader", *command.split()]
        subprocess.run(words, cwd=plain, check=True, capture_output=True)
    assert (plain / "grades.csv").read_text().strip().endswith(",0.75,2.0")


@pytest.mark.slow
def test_it_can_join_one_of_the_books_sets(room):
    room.grade({"ann.ipynb": notebook("Mine.")})
    room.mark_by_hand("ann", 2)
    module = MODULE.replace(
        "points=2,", 'points=2, imports="import math\\nimport numpy as np",'
    )
    for _ in range(2):
        release(room, "ps1", module)
    added = {cell.id: cell.source for cell in copy(room, PS1).cells[-7:-1]}
    assert [*added] == [
        *("written", "own_setup", packs.ID, "about_shrink", "shrink", "check_shrink")
    ]
    assert added["own_setup"] == "import math\nfrom companion import hint"
    room.grade()
    ann = room.rows()["ann"]
    assert (ann["auto_max"], ann["shrink"], ann["written"]) == ("12", "0", "2")
    assert "shrink" in ann["notes"]


def test_an_untagged_cell_is_the_instructors_and_the_rest_are_kept_right(room):
    release(room)
    path = room.root / "source/quiz/quiz.ipynb"
    source = json.loads(path.read_bytes())
    [about] = [cell for cell in source["cells"] if cell["id"] == "about_shrink"]
    about["source"], about["metadata"] = "My own words.", {}
    path.write_text(json.dumps(source), encoding="utf-8")
    release(
        room, module=MODULE.replace("points=2,", 'points=2, imports="import math",')
    )
    now = {cell.id: cell.source for cell in copy(room).cells}
    assert [*now][:4] == ["title", "setup", packs.ID, "about_shrink"]
    assert now["setup"] == "import math\nfrom companion import hint"
    assert now["about_shrink"] == "My own words."


def line_of(text):
    return MODULE[: MODULE.index(text)].count("\n") + 1


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("prior=0", "prior=1", "the mistake no_prior passes"),
        ("import numpy", "import numpie", "line {}: ModuleNotFoundError"),
        ("points=2,", "points=2,,", "line {}: SyntaxError"),
        ("return mean,", "return maen,", "line {}:"),
        ("rng.integers(10, 50", "rng.intgers(10, 50", "line {}:"),
        ("points=2,", 'points=2, imports="import numpie",', "`imports` would fail"),
        ("points=2,", 'points="2",', "`points` should be a number"),
        ("EXERCISE =", "exercise =", "should define EXERCISE"),
        ('name="shrink"', 'name="positive"', "an exercise of the book"),
        ('name="shrink"', 'name="hint"', "the notebook itself uses"),
    ],
)
def test_a_faulty_exercise_is_not_released(room, old, new, words):
    said = release(room, module=MODULE.replace(old, new), fails=True)
    assert "shrink.py" in said
    assert words.format(line_of(old)) in said
    assert not (room.root / "release").exists()


def test_a_module_that_nbgrader_would_copy_to_students_is_refused(room):
    room.settings('private.quiz = ["source/quiz/shrink.py"]')
    room.folder({"source/quiz/shrink.py": MODULE}, "course")
    assert "Move it" in room.run("course", "release", "quiz", fails=True)
    assert not (room.root / "release").exists()


def test_tests_added_to_a_check_are_not_silently_ignored(room):
    room.grade({"ann.ipynb": notebook()})
    path = room.root / "source" / PS1 / f"{PS1}.ipynb"
    source = nbformat.read(path, 4)
    [cell] = [cell for cell in source.cells if cell.id == "check_age_at_mass"]
    cell.source += "\nassert age_at_mass.__doc__"
    nbformat.write(source, path)
    assert "check_age_at_mass holds tests" in room.grade()
    assert room.column("status") == {"ann": "held"}


@pytest.mark.parametrize(
    ("result", "mark"),
    [
        ((1.0, {"x": [2, 3]}), None),
        ((1.0, {"x": [[2, 3]]}), 0.0),
        ((1.0, {"y": [2, 3]}), 0.0),
        (1.0, 0.0),
        (None, 0.0),
    ],
)
def test_the_worked_check_compares_structure_too(result, mark):
    assert check_example(lambda: result, inputs=[], expected=(1, {"x": [2, 3]})) == mark
