import dataclasses
import os
import threading
import time

import psutil
import pytest

from companion import content, judge
from companion.grading import Property, each
from companion.notebooks import Marker, bundled, cannot_confine, probing, read_notebook
from companion.sandbox import launching
from tests.notebooks import toy
from tests.notebooks.conftest import SMALL
from tests.notebooks.toy import WRONG, Submission

linux = pytest.mark.skipif(not launching.CAN_FORK, reason="needs Linux")


def solved(name):
    path = content.ROOT / "solutions" / name / f"{name}.ipynb"
    return read_notebook(path.read_bytes())


def with_double(tmp_path, **changes):
    double = dataclasses.replace(toy.EXERCISES[1], **changes)
    return toy.problem_set(tmp_path, [*toy.EXERCISES, double])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["ps2_pymc_models", "ps5_jacobians"])
def test_pymc_and_jax_answers_get_full_marks(name):
    with Marker(2**70, confined=not cannot_confine()) as marker:
        marked = marker.mark(solved(name), bundled()[name])
    assert (marked.hold, marked.notes, marked.earned) == (None, (), 10)


def test_a_verdict_is_the_one_that_a_notebook_shows(mark, marker):
    expected = judge(toy.EXERCISES[2], lambda x: x**3, seed=marker.seed)
    assert mark(Submission(WRONG)).verdicts["square"] == expected


def test_a_stream_is_read_lazily_and_each_key_gets_its_own_marks(marker, toy_set):
    drawn = []

    def jobs():
        for key in range(12):
            drawn.append(key)
            yield key, Submission(WRONG if key % 3 else toy.RIGHT).read(), toy_set

    marks = {}
    for key, marked in marker.mark_many(jobs()):
        marks[key] = marked.earned
        assert len(drawn) - len(marks) <= 2 * marker.workers
    assert marks == {key: 1 if key % 3 else 9 for key in range(12)}


def test_one_notebook_leaves_nothing_for_the_next(mark):
    litter = "np.add = None\nopen('left', 'w')\nopen('.scratch/left', 'w')"
    assert mark(Submission().add(litter)).earned == 6
    look = "import os\nassert os.listdir() + os.listdir('.scratch') == ['.scratch']"
    marked = mark(Submission().add(look))
    assert (marked.earned, marked.notes) == (9, ())


def test_the_wrong_set_is_held(marker, toy_set):
    marked = marker.mark(solved("ps5_jacobians"), toy_set)
    assert marked.hold == "It is ps5_jacobians, not toy."
    assert (marked.verdicts, marked.retry) == ({}, False)


def test_a_fault_of_the_checker_is_a_hold(tmp_path, marker):
    broken = Property("It holds", 0.1, lambda inputs, outputs: outputs["no such key"])
    marked = marker.mark(
        Submission().read(), with_double(tmp_path, properties=[broken])
    )
    assert "check of double went wrong" in marked.hold
    assert (marked.verdicts, marked.retry) == ({}, True)


def test_a_set_up_cell_that_fails_is_a_hold(tmp_path, marker):
    problem_set = toy.problem_set(tmp_path)
    problem_set.release.cells[1]["source"] = "import no_such_library"
    marked = marker.mark(Submission().read(), problem_set)
    assert "The set-up cell failed. ModuleNotFoundError" in marked.hold


def test_memory_filled_by_many_cells_is_not_blamed_on_an_answer(mark):
    submission = Submission()
    for k in range(3):
        submission.add(f"big_{k} = np.ones(2**23)")
    assert "together took more than" in mark(submission).hold


def test_endless_trouble_is_a_hold(mark):
    submission = Submission()
    for _ in range(25):
        submission.add("__import__('os')._exit(0)")
    assert "Too many of its statements" in mark(submission).hold


def imports_a_private_module(answer, x):
    from tests.notebooks import conftest  # noqa: F401

    return {"y": answer(x)}


@pytest.mark.skipif(bool(cannot_confine()), reason="cannot confine here")
def test_a_probe_that_cannot_work_in_the_sandbox_is_a_hold(tmp_path, marker):
    problem_set = with_double(tmp_path, probe=each(imports_a_private_module))
    marked = marker.mark(Submission().read(), problem_set)
    assert "A probe needs what the sandbox lacks. ModuleNotFoundError" in marked.hold


def test_a_probe_that_crashes_by_itself_is_a_hold(tmp_path, marker):
    problem_set = with_double(tmp_path, probe=lambda answer, cases: os._exit(1))
    marked = marker.mark(Submission().read(), problem_set)
    assert "The probe of double crashes on any answer" in marked.hold


def uses_the_reference(answer, x):
    return {"y": answer(x) - toy.secret_double(x)}


def test_a_probe_that_would_carry_its_reference_is_refused(tmp_path, marker):
    problem_set = with_double(tmp_path, probe=each(uses_the_reference))
    with pytest.raises(ValueError, match="uses its reference"):
        marker.mark(Submission().read(), problem_set)


def test_a_private_exercise_among_the_libraries_is_refused(monkeypatch):
    monkeypatch.setattr(toy, "__file__", psutil.__file__)
    monkeypatch.setattr(toy, "EXERCISE", toy.EXERCISES[1], raising=False)
    with pytest.raises(ValueError, match="installed among"):
        probing.pack(toy.EXERCISE, [])


SEARCH = """
import gc, sys
def square(x):
    gc.unfreeze()
    for item in gc.get_objects():
        name = getattr(item, "__name__", "") if type(item) is type(square) else ""
        if name in ("secret_" + "double", "secret_" + "halve", "twice_" + "over"):
            print(name)
    print(*[name for name in sys.modules if name.startswith("tests")])
    sys.modules["__main__"].square = None
    raise ValueError
"""


def test_only_the_probe_of_a_private_exercise_reaches_the_process(mark):
    printed = mark(Submission(square=SEARCH)).verdicts["square"].printed
    assert printed.split() == ["twice_over"]


def when_running(marker, toy_set, act):
    """Call `act` with the warm parent and the notebook's process, once it is marked so."""
    launcher = marker._launcher(toy_set)

    def watch():
        for _ in range(3000):
            for session in list(launcher.sessions):
                if (session.folder / "running").exists():
                    return act(
                        psutil.Process(launcher.parent.pid), session.meter.process
                    )
            time.sleep(0.005)

    thread = threading.Thread(target=watch)
    thread.start()
    return thread


SLOW = """
import os, time
def double(x):
    if not os.path.exists("running"):
        open("running", "w").close()
        start = time.process_time()
        while time.process_time() < start + 0.15: pass
    return 2 * x
"""


@linux
@pytest.mark.parametrize("victim", [0, 1], ids=["warm parent", "worker"])
def test_a_process_killed_from_outside_costs_no_marks(mark, marker, toy_set, victim):
    killed = []
    watcher = when_running(
        marker, toy_set, lambda *both: killed.append(both[victim].kill())
    )
    marked = mark(Submission(double=SLOW))
    watcher.join()
    assert (len(killed), marked.earned, marked.notes) == (1, 9, ())


@linux
def test_waiting_for_a_busy_cpu_is_not_counted(mark, marker, toy_set):
    waited = []

    def starve(_, worker):
        core = min(os.sched_getaffinity(0))
        worker.cpu_affinity([core])
        worker.nice(19)
        spin = f"import time\nend = time.time() + {2 * SMALL.seconds}\n"
        rival = psutil.Popen(
            [psutil.Process().exe(), "-Sc", spin + "while time.time() < end: pass"]
        )
        rival.cpu_affinity([core])
        rival.wait()
        waited.append(True)

    watcher = when_running(marker, toy_set, starve)
    marked = mark(Submission(double=SLOW))
    watcher.join()
    assert (waited, marked.earned) == ([True], 9)


def test_without_fork_or_confinement_the_marks_are_the_same(monkeypatch, mark, toy_set):
    """As on macOS and Windows."""
    hangs = "def double(x):\n    __import__('time').sleep(30)"
    install = "import subprocess\nsubprocess.run(['true'])"
    submission = (
        Submission(WRONG, double=hangs).add(install).add("%pip install nothing")
    )
    expected = mark(submission)
    assert (expected.earned, len(expected.notes)) == (1, 1)

    monkeypatch.setattr(launching, "CAN_FORK", False)
    monkeypatch.setattr("companion.sandbox.limits.SEES_THREADS", False)
    before = set(psutil.Process().children())
    with Marker(7, confined=False, limits=SMALL) as portable:
        assert portable.mark(submission.read(), toy_set) == expected
    assert set(psutil.Process().children()) <= before
