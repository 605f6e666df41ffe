import json
import os
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

import psutil
import pytest

from companion import content
from companion.notebooks import Marker
from companion.sandbox import Launcher, Limits, cannot_confine
from tests.sandbox import guards

pytestmark = pytest.mark.skipif(bool(cannot_confine()), reason="cannot confine here")

# Root becomes a user with no privileges who still owns the files, as an instructor does.
DEMOTE = ["unshare", "--user", "--map-user=1000", "--map-group=1000"]


@pytest.mark.slow
@pytest.mark.parametrize("user", ["root", "ordinary"])
def test_the_guards_hold(tmp_path, user):
    is_root = os.getuid() == 0
    prefix = DEMOTE if is_root and user == "ordinary" else []
    if (user == "root" and not is_root) or subprocess.call([*prefix, "true"]):
        pytest.skip(f"cannot become {user} here")
    command = [*prefix, sys.executable, "-m", guards.__name__, tmp_path / "course"]
    report = json.loads(subprocess.check_output(command, cwd=content.ROOT))

    assert (report["uid"] == 0) == (user == "root")
    refusals = dict.fromkeys(guards.FORBIDDEN, "PermissionError")
    refusals["own limits"] = "ValueError"  # Python's word for the same refusal
    assert report["errors"] == refusals | dict.fromkeys(guards.ALLOWED, "")
    files = {p.name: p.read_text(encoding="utf-8") for p in tmp_path.glob("course/*")}
    assert files == dict.fromkeys(["secret", "spare", "other"], "marks")


def test_unconfined_every_attempt_succeeds(tmp_path):
    """So it is the guards that stop them."""
    assert set(guards.attempt(tmp_path / "course", confined=False).values()) == {""}


GRADER = """
import sys
from companion.sandbox import Launcher, Limits, launching
launching.CAN_FORK = forks = sys.argv[1] == "forked"
launcher = Launcher(Limits(), confined=forks)
with launcher.session() as session:
    print(session.folder, flush=True)
    session.call("read", ["open('running', 'w'), __import__('time').sleep(20)"])
    session.call("run", 0, 0, [])
"""


@pytest.mark.slow
@pytest.mark.parametrize("how", ["forked", "fresh"])
def test_no_process_outlives_a_grader_that_is_killed(tmp_path, how):
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    command = [sys.executable, "-c", GRADER, how]
    with psutil.Popen(command, stdout=subprocess.PIPE, env=environment) as grader:
        folder = Path(grader.stdout.readline().decode().strip())
        while not (folder / "running").exists() and grader.poll() is None:
            time.sleep(0.01)
        descendants = grader.children(recursive=True)
        grader.kill()
    assert len(descendants) == (2 if how == "forked" else 1)
    _, alive = psutil.wait_procs(descendants, timeout=10)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)
    assert not list(tmp_path.iterdir())


def test_a_warm_up_that_starts_a_thread_is_left_out():
    thread = (
        "import threading, time; threading.Thread(target=time.sleep, args=[9]).start()"
    )
    launcher = Launcher(Limits(), confined=True, warm_up=[thread, "import wave"])
    with launcher.session() as session:
        session.call("read", ["__import__('sys').modules['wave']"])
        reply = session.call("run", 0, 0, [])
    launcher.close()
    assert reply["error"] == ""


def test_a_course_among_the_libraries_is_refused():
    with pytest.raises(ValueError, match="code can read"):
        Marker(hidden=[Path(sysconfig.get_path("purelib"), "course")])


def test_a_file_that_landlock_cannot_open_is_linked_from_a_copy(tmp_path):
    """As on a bind mount of Docker Desktop's, where its rules have no effect."""
    (table := tmp_path / "table.csv").write_text("1", encoding="utf-8")
    no_rule = (
        "from companion.sandbox import confinement as c\n"
        "c._restrict_files = lambda folder, linked, real=c._restrict_files: "
        "real(folder, [path for path in linked if path.name != 'table.csv'])"
    )
    launcher = Launcher(Limits(), confined=True, warm_up=[no_rule])
    with launcher.session({}, {"table.csv": table}) as session:
        assert guards.run(session, "assert open('table.csv').read() == '1'") == ""
        for attempt in ("open('table.csv', 'w')", "import os; os.remove('table.csv')"):
            assert "PermissionError" in guards.run(session, attempt)
    assert not session.copies.exists()
    launcher.close()
