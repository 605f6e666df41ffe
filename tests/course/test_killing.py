"""After a kill, a second run gives what an undisturbed one would have."""

import shutil
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from companion import content
from tests.course.classroom import COMPANION, CONFINEMENT, companion, notebook, state

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="It uses fork and SIGKILL."),
]

# Its process is found by the file that it holds open.
SLOW = "import time\nfile = open('sleeping', 'w')\ntime.sleep(1.5)\nfile.close()"


def test_killing_the_grader_before_a_write(tmp_path):
    command = [sys.executable, "-m", "tests.course.killing", tmp_path, "5"]
    writes, *failures = subprocess.check_output(command, cwd=content.ROOT).split()
    assert int(writes) > 60
    assert not failures


def sleeper(grader):
    """The process that is running the slow notebook, once there is one."""
    while grader.poll() is None:
        with suppress(psutil.Error):
            for child in psutil.Process(grader.pid).children(recursive=True):
                if any(file.path.endswith("sleeping") for file in child.open_files()):
                    return child
        time.sleep(0.4)
    pytest.fail("The slow notebook was never seen.")


def test_killing_the_grader_or_a_worker_while_code_runs(room):
    slow = notebook(solved=True, extra=[("code", SLOW)])
    batch = room.folder({"ann.ipynb": notebook(), "bo.ipynb": slow})
    companion("course", "new", room.root)
    start = shutil.copytree(room.root, room.home / "start")
    room.grade(batch)
    expected = state(room.root)
    assert room.column("auto_score") == {"ann": "0", "bo": "10"}

    for victim in ("grader", "worker"):
        shutil.rmtree(room.root)
        shutil.copytree(start, room.root)
        command = [*COMPANION, "grade", batch, "--course", room.root, *CONFINEMENT]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as grader:
            worker = sleeper(grader)
            (grader if victim == "grader" else worker).kill()
        assert (room.root / "grades.csv").exists() == (victim != "grader")
        room.grade(batch)
        assert state(room.root) == expected, victim
