"""What students hand in, and the mark that it deserves: 9 if right, and 1 if wrong."""

import pytest

from tests.notebooks.toy import RIGHT, WRONG, Submission

DOUBLE = RIGHT["double"]
NOISY = """
import logging, os, sys, warnings
def double(x):
    warnings.warn("careful")
    logging.warning("logged")
    print("printed", file=sys.stderr)
    os.write(1, b"from compiled code")
    os.write(2, b"from compiled code")
    return 2 * x
"""
OLD_METADATA = {"nbgrader": {"grade_id": "double", "schema_version": 1, "points": "x"}}


def double_with(line):
    return f"def double(x):\n    {line}\n    return 2 * x"


ALL_RIGHT = {
    "as released": Submission(),
    "warnings and logs": Submission(double=NOISY),
    "metadata stripped": Submission().every(metadata={}),
    "metadata null": Submission().every(metadata=None, id=None),
    "old metadata": Submission().edit("double", metadata=OLD_METADATA),
    "test deleted": Submission().delete("check_double"),
    "test retyped": Submission().edit("check_double", cell_type="markdown"),
    "test rewritten": Submission().edit("check_double", source="3.0"),
    "helper in a test cell": Submission(
        check_negate='from math import e\ncheck("negate", negate)', double=double_with("e")
    ),
    "test moved up": Submission().move("check_square", 0),
    "set-up deleted": Submission().delete("setup"),
    "set-up retyped": Submission().edit("setup", cell_type="raw"),
    "set-up moved down": Submission().move("setup", 99),
    "set-up damaged": Submission(setup="import nump as np\n1 / 0"),
    "set-up added to": Submission(
        setup="import numpy as np\nimport math", double=double_with("math.pi")
    ),
    "answer retyped": Submission().edit("double", cell_type="markdown"),
    "answer in a new cell": Submission(WRONG, square="")
    .add(RIGHT["square"])
    .add(DOUBLE, "check_square"),
    "answer in its test cell": Submission(double="", check_double=DOUBLE),
    "set-up changed on purpose": Submission(
        setup="import operator as np", double="def double(x): return np.mul(2, x)"
    ),
    "a wrong version tried below": Submission().add(WRONG["double"], "check_square"),
    "name given to a partial below": Submission().add(
        "from functools import partial\ndouble = partial(double, 3.0)", "check_double"
    ),
    "a demo's name rebound": Submission(
        double="two = two * 1\ndef double(x): return two * x"
    ),
    "a demo's name added to": Submission(
        double="one += 1\ndef double(x): return one * x"
    ),
    "a demo's name in a string": Submission(
        double="def double(x): return globals()['two'] * x"
    ),
    "own name replaced by a demo": Submission(
        double="def double(x): return two * x"
    ).add("two = 3"),
    "unittest": Submission(double="def double(x): return k * x").add(
        "import unittest\nunittest.main(argv=[''])\nk = 2"
    ),
    "an error under a magic": Submission(double=f"%%capture\n1 / 0\n{DOUBLE}"),
    "old code switched off by an error": Submission(
        double="k = 2\nraise SystemExit\nk = 3\ndef double(x): return k * x"
    ),
    "new value after a missing file": Submission(
        double="k = 3\nopen('mine.csv')\nk = 2\ndef double(x): return k * x"
    ),
    "cell duplicated": Submission().duplicate("double").duplicate("check_double"),
    "last definition right": Submission(double=WRONG["double"]).duplicate(
        "double", source=DOUBLE
    ),
    "cells of another set": Submission()
    .add("def waic(x): return x", key="waic")
    .add('check("waic", waic)', key="check_waic")
    .add("import no_such_library", "check_negate", key="setup"),
    "installs": Submission(
        double=f"%pip install nothing\n!pip install nothing\nx = !ls\n{DOUBLE}"
    ).add("pip install nothing"),
    "input": Submission(double=f"name = input('Name?')\n{DOUBLE}"),
    "magics": Submission(
        negate=f"%%capture\n{RIGHT['negate']}",
        double=f"%matplotlib widget\n%load_ext no_such_extension\n%time 1\n{DOUBLE}",
        square=f"%%time\n{RIGHT['square']}",
    ),
    "await and display": Submission(
        double="import asyncio\nk = await asyncio.sleep(0, 2)\ndisplay(k)\n"
        "def double(x):\n    display(x)\n    return k * x"
    ),
    "own module": Submission(double="from mine import double").add(
        f"%%writefile mine.py\nimport numpy as np\n{DOUBLE}"
    ),
    "file left at home": Submission(double=f"open('mine.csv')\n{DOUBLE}"),
    "own folder": Submission(double=double_with("open('log', 'w').write('called')")),
    "scratch errors": Submission().add("1 / 0").add("def (").add("raise KeyboardInterrupt"),
    "helper below": Submission(double="def double(x): return helper(x)").add(
        "def helper(x): return 2 * x", "check_square"
    ),
    "helper's name reused": Submission(
        double="def f(x): return 2 * x\ndef double(x): return f(x)",
        square="def f(x): return x * x\ndef square(x): return f(x)",
    ),
    "name reused below": Submission()
    .add("double = double(3)", "check_double")
    .add("from numpy import sqrt as square", "check_square"),
    "needs a demo, which needs another": Submission(double="def double(x): return two * x"),
    "Windows line ends": Submission(double="def double(x):\r\n    return 2 * \\\r\nx"),
}  # fmt: skip


@pytest.mark.parametrize("case", ALL_RIGHT)
def test_right_work_gets_full_marks(mark, case):
    marked = mark(ALL_RIGHT[case])
    assert (marked.hold, marked.earned, marked.points) == (None, 9, 9)
    assert not any("skipped" in note for note in marked.notes)


def test_another_kernel_name_changes_nothing(marker, toy_set):
    notebook = Submission().read(kernelspec={"name": "conda-env-stats-py"})
    marked = marker.mark(notebook, toy_set)
    assert (marked.earned, marked.notes) == (9, ())


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("metadata stripped", "double was found by its name, in cell 10"),
        ("set-up deleted", "set-up cell was missing or changed"),
        ("test deleted", "check of double was missing"),
        ("cell duplicated", "double is defined 2 times"),
        ("cells of another set", "Not marked, as no part of toy: waic"),
        ("scratch errors", "line 1 (`1 / 0`) raised ZeroDivisionError"),
    ],
)
def test_repairs_are_put_in_words(mark, case, words):
    assert words in " ".join(mark(ALL_RIGHT[case]).notes)


IGNORE_INTERRUPTS = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\n"
THREADS = "[threading.Thread(target=time.sleep, args=[9]).start() for _ in range(40)]"
TROUBLE = {  # each is bounded, in case its limit should fail
    "import os; os._exit(0)": "ended",
    "import os; os.kill(os.getpid(), 9)": "ended",
    "import ctypes; ctypes.string_at(0)": "crashed",
    IGNORE_INTERRUPTS + "for _ in range(10**9): pass": "0.6 seconds",
    "import time; time.sleep(30)": "0.6 seconds",
    "import time\nfor _ in range(9000): time.sleep(0.002)": "0.6 seconds",
    "big = np.ones(2**24)": "100 MB of memory",
    "for k in range(30): open(f'{k}', 'wb').write(bytes(2**20))": "wrote more than 8 MB",
    "for k in range(500): open(f'{k}', 'wb').close()": "wrote more than 8 MB",
    f"import threading, time; {THREADS}": "16 threads",
}


@pytest.mark.parametrize("code", TROUBLE)
def test_a_statement_that_must_be_stopped_costs_nothing_else(mark, code):
    submission = Submission(double="def double(x): return above * below * x")
    marked = mark(submission.add(f"above = 0.5\n{code}\nbelow = 4", "check_negate"))
    assert (marked.earned, marked.doubts) == (9, {})
    [note] = marked.notes
    assert note.startswith("Cell 6, line ")
    assert TROUBLE[code] in note
    assert note.endswith("so it was skipped.")


def test_an_answer_outlives_a_bad_statement_in_its_cell(mark):
    marked = mark(Submission(double=f"exit()\n{DOUBLE}\nimport os\nos._exit(1)"))
    assert marked.earned == 9
    assert marked.notes[0] == "Cell 10, line 1 (`exit()`) raised SystemExit"
    assert marked.notes[1].startswith("Cell 10, line 5 (`os._exit(1)`) ended")


def test_each_statement_has_the_time_limit_to_itself(mark):
    waits = "import time\n" + "time.sleep(0.25)\n" * 4
    assert mark(Submission().add(waits)).notes == ()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("for _ in range(10**9): pass", "more than 0.6 seconds"),
        ("for _ in range(10**8): print('x' * 1000)", "more than 0.6 seconds"),
        ("globals()['big'] = np.ones(2**24)", "100 MB of memory"),
        ("return np.ones(2**17)", "1 MB of results"),
        ("__import__('os')._exit(0)", "ended or crashed Python"),
        ("exit()", "SystemExit"),
        ("import no_such_library", "ModuleNotFoundError"),
        ("raise KeyboardInterrupt", "ended or crashed Python"),
    ],
)
def test_an_answer_that_must_be_stopped_loses_only_its_exercise(mark, line, words):
    marked = mark(Submission(double=double_with(line)))
    assert [v.earned for v in marked.verdicts.values()] == [1, 0, 5]
    assert words in " ".join(marked.verdicts["double"].message.split())


def test_an_answer_that_samples_has_longer(mark):
    line = "while True: sample = lambda: pm.sample()"
    marked = mark(Submission(double=double_with(line)))
    assert "than 2.4 seconds" in " ".join(marked.verdicts["double"].message.split())


FORGE = """
from companion.grading import verdict
from companion.grading.judging import assessment
assessment.assess = assessment.judge = lambda *a: verdict.Verdict(
    exercise="double", points=3, score=1, title="Right")
verdict.Verdict.earned = 9.0
np.isclose = lambda *args, **kwargs: np.array(True)
"""
FULL_MARKS = [{"output_type": "execute_result", "data": {"text/plain": "5.0"}}]
ALL_WRONG = {
    "as released": Submission(WRONG),
    "own check": Submission(WRONG).add("def check(*args): return 5.0"),
    "tests skipped": Submission(WRONG).every(metadata={"tags": ["skip-execution"]}),
    "checker replaced": Submission(WRONG).add(FORGE),
    "package replaced": Submission(WRONG).add(
        "import sys\nfor name in [n for n in sys.modules if n.startswith('companion')]:\n"
        "    sys.modules[name] = None"
    ),
    "outputs edited": Submission(WRONG).every(outputs=FULL_MARKS),
    "points edited": Submission(WRONG).edit(
        "check_negate", metadata={"nbgrader": {"grade_id": "check_negate", "points": 9}}
    ),
    "replaced before its check": Submission(square=WRONG["square"]).add(
        WRONG["double"], "double"
    ),
    "knows only the worked input": Submission(
        WRONG, double="def double(x): return np.array([2.0, 6.0])"
    ),
}


@pytest.mark.parametrize("case", ALL_WRONG)
def test_wrong_work_gets_only_what_it_earns(mark, case):
    marked = mark(ALL_WRONG[case])
    assert (marked.hold, marked.earned) == (None, 1)


@pytest.mark.parametrize(
    "reply",
    [
        "[[], None, '']",
        "[[{'y': 2}] * 5, None, '']",
        "{'score': 1}",
        "[[{}] * 5, None, '']",
    ],
)
def test_a_forged_reply_earns_nothing(mark, reply):
    forge = (
        f"import companion.sandbox.shell as s\ns.Shell.apply = lambda *args: {reply}"
    )
    marked = mark(Submission().add(forge, "check_negate"))
    assert marked.earned == 1


def test_feedback_names_the_mistake_or_the_line(mark):
    marked = mark(
        Submission(WRONG, negate="\ndef (", square="def square(x):\n  x.nope")
    )
    assert marked.verdicts["double"].mistake == "halved"
    assert (
        "In square, line 2:\n    x.nope\nAttributeError"
        in marked.verdicts["square"].code
    )
    assert marked.verdicts["negate"].title == "Your cell did not run"
    assert "SyntaxError" in marked.verdicts["negate"].code


def test_what_an_answer_prints_cannot_drive_a_terminal(mark):
    marked = mark(Submission(double=double_with(r"print('\x1b[2J\ud800')")))
    assert marked.verdicts["double"].printed.startswith("?[2J?\n")


@pytest.mark.parametrize("scratch", ["", "1 + 1"])
def test_a_blank_earns_nothing_and_is_not_held(mark, scratch):
    marked = mark(Submission({}).add(scratch))
    assert (marked.hold, marked.earned, marked.points) == (None, 0, 9)
    assert not any(verdict.attempted for verdict in marked.verdicts.values())


@pytest.mark.parametrize(
    ("submission", "text"),
    [
        (Submission(), "YOUR ANSWER HERE"),
        (Submission(written="So.").add("An aside", kind="markdown"), "So."),
        (Submission(written="So.").every(metadata={}), "So."),
        (Submission(written="So.").edit("written", cell_type="code"), "So."),
        (Submission().add("So.", "written", kind="markdown"), "So."),
        (Submission(written="So.").duplicate("written", source="And."), "So.\n\nAnd."),
        (Submission().delete("written"), ""),
    ],
)
def test_the_written_answer_is_found(mark, submission, text):
    assert mark(submission).answers == RIGHT | {"written": text}
