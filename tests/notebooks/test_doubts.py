"""The net: lost marks wait for a person when the run here may not be the one at home."""

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from companion import content, judge
from companion.grading.judging.assessment import cases_for
from companion.notebooks import Marker, bundled, cannot_confine, read_notebook
from companion.notebooks.dependencies import Dependencies
from companion.notebooks.marks import Job
from companion.problems.registry import find
from companion.sandbox.statements import split
from tests.course.classroom import PS1, notebook
from tests.notebooks.toy import RIGHT, WRONG, Submission

SLOW = "__import__('time').sleep(30)"
USES_K = "def double(x):\n    return k * x"


def shows(submission, text, key="check_double"):
    output = {"output_type": "display_data", "data": {"text/plain": [text]}}
    return submission.edit(key, outputs=[output])


IN_DOUBT = {
    "a value from a slow line": (
        Submission(double=USES_K).add(f"k = {SLOW} or 2"),
        "ran for more than 0.6 seconds",
    ),
    "a list filled by a slow line": (
        Submission(double="def double(x): return len(k) * x").add(
            f"k = []\nk.extend([{SLOW}, 0])"
        ),
        "line 2",
    ),
    "a global set by a slow function": (
        Submission(double=USES_K).add(
            f"k = 1\ndef learn():\n    global k\n    k = {SLOW} or 2\nlearn()"
        ),
        "`learn()`",
    ),
    "a list filled under another name": (
        Submission(double="def double(x): return len(k) * x").add(
            f"k = []\nalias = k\nalias.extend([{SLOW}, 0])"
        ),
        "line 3",
    ),
    "a definition inside a slow block": (
        Submission().edit(
            "double", source=f"if True:\n    {SLOW}\n    double = lambda x: 2 * x"
        ),
        "ran for more",
    ),
    "a helper left at home": (
        Submission(double=f"from helpers import k\n{USES_K}"),
        "ModuleNotFoundError",
    ),
    "all of a helper left at home": (
        Submission(double=USES_K).add("from helpers import *"),
        "ModuleNotFoundError",
    ),
    "a script left at home": (Submission(double=USES_K).add("%run mine.py"), "%run"),
    "a library that is not here": (
        Submission(double="def double(x):\n    import no_such_library"),
        "no_such_library",
    ),
    "a file read by the answer": (
        Submission(double="def double(x): return int(open('k.txt').read()) * x"),
        "FileNotFoundError",
    ),
    "a shell command's result": (
        Submission(double="k = !ls\ndef double(x): return len(k) * x"),
        "was not run",
    ),
    "an upgraded library": (
        Submission(double="def double(x): return np.twice(x)").add("%pip install -U numpy"),
        "was not run",
    ),
    "a value typed in": (
        Submission(double=f"k = 1\nk = int(input())\n{USES_K}"),
        "EOFError",
    ),
    "a rebinding after an error": (
        Submission(double=f"k = 1\n1 / 0\nk = 2\n{USES_K}"),
        "was skipped",
    ),
    "a slow answer": (Submission(double=f"def double(x): return {SLOW}"), "was stopped"),
    "a cell that does not compile": (
        Submission(double=USES_K).add("k = 2\nnote to self: try 3"),
        "SyntaxError",
    ),
    "its name reused above the check": (
        Submission(double=f"{RIGHT['double']}\ndouble = double(3)"),
        "gave its name",
    ),
    "the answer in a text cell": (
        Submission(RIGHT, double="def double(x):\n    raise NotImplementedError()").add(
            f"```\n{RIGHT['double']}\n```", kind="markdown"
        ),
        "cell 3 holds a definition",
    ),
    "cells run out of order": (
        shows(Submission(double=USES_K).add("k = 3"), "double: 3 of 3 points. Right."),
        "saved check",
    ),
    "a helper since deleted": (
        shows(Submission(double=USES_K), "Right on the worked input."),
        "saved check",
    ),
}  # fmt: skip


@pytest.mark.parametrize("case", IN_DOUBT)
def test_only_the_answer_that_may_have_suffered_is_in_doubt(mark, case):
    submission, words = IN_DOUBT[case]
    marked = mark(submission)
    assert (marked.earned, [*marked.doubts]) == (6, ["double"])
    assert words in marked.doubts["double"]


PLAINLY_WRONG = {
    "wrong": Submission(WRONG),
    "blank": Submission({}).add("1 + 1"),
    "with an unrelated slow line": Submission(WRONG).add(f"t = np.ones(3), {SLOW}"),
    "with a slow line that calls it": Submission(WRONG).add(f"double(1), {SLOW}", "double"),
    "with a test of its own that fails": Submission(
        WRONG, double=f"k = 3\n{USES_K}\nassert double(1) == 2"
    ),
    "with an installation": Submission(WRONG).add("%pip install nothing"),
    "with an unused library": Submission(WRONG).add("import no_such_library"),
    "raising an error": Submission(WRONG, double="def double(x): return x.nope"),
    "with a check that says so": shows(Submission(WRONG), "double: 0 of 3 points. No."),
    "right only on the inputs shown": shows(
        Submission(WRONG, double="def double(x): return np.array([2.0, 6.0])"),
        "Right on the worked input.",
    ),
}  # fmt: skip


@pytest.mark.parametrize("case", PLAINLY_WRONG)
def test_a_mark_that_nothing_of_ours_lowered_is_not_in_doubt(mark, case):
    marked = mark(PLAINLY_WRONG[case])
    assert marked.earned <= 1
    assert marked.doubts == {}


def test_saved_output_raises_a_flag_and_never_a_mark(mark):
    marked = mark(shows(Submission({}), "double: 3 of 3 points. Right."))
    assert (marked.earned, [*marked.doubts]) == (0, ["double"])


def test_a_version_between_the_first_and_the_last_is_a_doubt(mark):
    submission = Submission(double=WRONG["double"])
    for version in (WRONG["double"], RIGHT["double"]):
        submission.add('check("double", double)', "check_double")
        submission.add(version, "check_double")
    assert "several versions" in mark(submission).doubts["double"]


def test_files_that_came_with_a_notebook_are_beside_it(marker, toy_set, tmp_path):
    (tmp_path / "a").write_text(
        "from pathlib import Path\nk = int(Path('in/k').read_text())"
    )
    (tmp_path / "b").write_text("2")
    files = {
        "helpers.py": tmp_path / "a",
        "in/k": tmp_path / "b",
        "../out": tmp_path / "b",
    }
    notebook = Submission(double=f"from helpers import k\n{USES_K}").read(files)
    marked = marker.mark(notebook, toy_set)
    assert (marked.earned, marked.doubts) == (9, {})
    assert not (marker._launcher(toy_set).home / "out").exists()


def test_a_blank_whose_answers_came_in_a_script_is_in_doubt(marker, toy_set, tmp_path):
    (tmp_path / "a").write_text(RIGHT["double"])
    marked = marker.mark(Submission({}).read({"mine.py": tmp_path / "a"}), toy_set)
    assert "mine.py holds a definition" in marked.doubts["double"]


@pytest.mark.slow
def test_unseen_inputs_are_told_from_other_reasons_in_a_real_set():
    """Both show the same saved check. One earns it on the public inputs."""
    exercise = find("log_location")
    seen = sorted({float(case["sigma"]) for case in cases_for(exercise, 0)})
    right = "np.log(mean_mass) - sigma**2 / 2"
    saved = judge(exercise.name, lambda m, s: np.log(m) - s**2 / 2).message
    doubts = []
    with Marker(2**70, confined=not cannot_confine()) as marker:
        for body in (f"{right} + (sigma not in {seen})", f"{right} + 1"):
            source = f"def log_location(mean_mass, sigma):\n    return {body}"
            read = read_notebook(notebook(solved=True, log_location=source))
            read.metadata.saved[0] = saved
            marked = marker.mark(read, bundled()[PS1])
            assert marked.earned < 10
            doubts.append([*marked.doubts])
    assert doubts == [[], ["log_location"]]


@pytest.mark.parametrize("name", bundled())
def test_the_solutions_need_no_demo_cell(name):
    """Or a class would be marked at the speed of its figures."""
    data = (content.ROOT / "solutions" / name / f"{name}.ipynb").read_bytes()
    cells = Job(None, read_notebook(data), bundled()[name]).plan.cells
    graph = Dependencies([[s for s, _ in split(cell.source)] for cell in cells])
    assert graph.demos_needed(cells, bundled()[name].worth) == set()


# Model-written scratch work. None of it keeps a right answer from passing at home.
QUICK = [
    "1 / 0",
    "undefined_name",
    "exit()",
    "raise SystemExit",
    "import os; os._exit(0)",
    SLOW,
    "import unittest; unittest.main(argv=[''])",
    "%pip install nothing",
    "!ls",
    "%matplotlib inline",
    "%load_ext autoreload",
    "import no_such_library",
    "open('notes.txt')",
    "name = input()",
    "one = one + 1",
    "x = np.arange(3); print(x)",
    "for k2 in range(3): pass",
    "assert False, 'to do'",
    "%time y = 2",
    "from multiprocessing import Pool; Pool(2)",
]
SUPPORT = [  # ways to give `double` the k that it needs, and whether they work here too
    ("k = 2", True),
    ("from math import sqrt\nk = sqrt(4)", True),
    ("k = 1\nk += 1", False),  # the second line is a rebinding, if an error is above it
    ("def get(): return 2\nk = get()", True),
    (f"k = {SLOW} or 2", False),
    ("from helpers import k", False),
    ("k = int(open('k.txt').read())", False),
]
AFTERWARDS = [
    "",
    "double = double(3)",
    "from functools import partial\ndouble = partial(double, 1.0)",
    "k = 5",
    "del double",
    WRONG["double"],
]
PLACES = ["setup", "negate", "check_negate", "check_double", "square", "check_square"]
lines = st.lists(st.sampled_from(QUICK), max_size=2).map("\n".join)


@pytest.mark.slow
@settings(
    max_examples=40,
    # The marker draws its inputs with Hypothesis too, the first time that it runs.
    suppress_health_check=[
        HealthCheck.function_scoped_fixture,
        HealthCheck.nested_given,
    ],
)
@given(
    cells=st.lists(st.tuples(lines, st.sampled_from(PLACES)), max_size=3),
    around=st.tuples(lines, lines, lines),
    support=st.sampled_from(SUPPORT),
    afterwards=st.sampled_from(AFTERWARDS),
    stripped=st.booleans(),
)
def test_right_work_with_scratch_gets_full_marks_or_waits_for_a_person(
    mark, cells, around, support, afterwards, stripped
):
    (needed, works_here), (above, below, beside) = support, around
    submission = Submission(double=f"{USES_K}\n{beside}")
    submission.add(f"{above}\n{needed}\n{below}", "check_negate")
    submission.add(afterwards, "check_double")
    for source, place in cells:
        submission.add(source, place)
    marked = mark(submission.every(metadata={}) if stripped else submission)
    lost = {name for name, verdict in marked.verdicts.items() if not verdict.passed}
    assert marked.hold is None
    assert lost == {*marked.doubts}
    assert lost <= (set() if works_here else {"double"})
