"""A class is graded natively and in real containers. `bash .ci/container` runs this.

The notebooks are model-written.
"""

import json
import os
import shlex
import shutil
import socket
import subprocess
import time

import psutil
import pytest

from companion import content
from companion.sandbox import ContainerLauncher, Limits, image_if_needed
from tests.course.classroom import (
    AGE_NOT_LOGGED,
    COMPANION,
    Classroom,
    notebook,
)
from tests.sandbox import guards
from tests.sandbox.containers.classes import graded_again, projects, reruns

ENGINE = os.environ.get("ENGINE", "podman")
FOREVER = "def log_location(*_):\n    while True:\n        pass"
CRASH = "import os\ndef age_at_mass(*_):\n    os._exit(1)"
NO_LANDLOCK = {
    "defaultAction": "SCMP_ACT_ALLOW",
    "syscalls": [
        {
            "names": ["landlock_create_ruleset"],
            "action": "SCMP_ACT_ERRNO",
            "errnoRet": 38,  # ENOSYS, as from a kernel that lacks it
        }
    ],
}


@pytest.fixture(scope="module", params=["landlock", "no-landlock"])
def engine(request, tmp_path_factory):
    """The engine as it is, and with containers whose kernel seems to lack Landlock."""
    if request.param == "landlock":
        return ENGINE
    folder = tmp_path_factory.mktemp("engine")
    (profile := folder / "profile.json").write_text(json.dumps(NO_LANDLOCK))
    real, option = shutil.which(ENGINE), f"--security-opt=seccomp={profile}"
    (program := folder / ENGINE).write_text(
        f'#!/bin/sh\n[ "$1" = run ] && shift && set -- run {shlex.quote(option)} "$@"\n'
        f'exec {shlex.quote(real)} "$@"\n'
    )
    program.chmod(0o755)
    return str(program)


@pytest.fixture(scope="module")
def native(tmp_path_factory):
    room = Classroom(tmp_path_factory.mktemp("native"))
    room.settings("limits.seconds = 10")
    shutil.copytree(room.root, room.home / "empty")
    work = {
        "ann/1.ipynb": notebook("Ann's.", solved=True),
        "bo/1.ipynb": notebook(solved=True, log_power_curve=AGE_NOT_LOGGED),
        "cy/1.ipynb": notebook(solved=True, log_location=FOREVER, age_at_mass=CRASH),
        "di/1.ipynb": notebook(),
        "ed/1.ipynb": notebook(solved=True, extra=[("code", "import mine")]),
        "ed/mine.py": "x = 1",
        "bo/5.ipynb": notebook(
            solved=True,
            problem_set="ps5_jacobians",
            positive="def positive(z):\n    return jnp.exp(z), -z",
        ),
    }
    for path in content.solutions()[1:]:
        work[f"ann/{path.stem}.ipynb"] = path.read_bytes()
    room.source = room.folder(work)
    room.grade(room.source)
    return room


def running():
    command = [ENGINE, "ps", "--all", "--quiet", "--filter=label=bayes-companion"]
    return subprocess.check_output(command).split()


def test_a_class_gets_the_marks_that_it_gets_natively(
    native, engine, tmp_path, monkeypatch
):
    monkeypatch.setenv("COMPANION_CONTAINER", engine)
    shutil.copytree(native.home / "empty", (room := Classroom(tmp_path)).root)
    start = time.monotonic()
    said = room.grade(native.source)
    print(said, f"{time.monotonic() - start:.0f} s")
    print(table := (room.root / "grades.csv").read_text(encoding="utf-8"))

    assert f"runs in {ENGINE.capitalize()}" in said
    assert ("no Landlock" in said) == (engine != ENGINE)
    assert table == (native.root / "grades.csv").read_text(encoding="utf-8")
    for path in content.solutions():
        row = room.rows(path.stem)["ann"]
        assert row["auto_score"] == row["auto_max"]
    assert len({*room.column("auto_score").values()}) == 4
    assert not running()


def test_a_private_paper_is_marked_and_its_figures_drawn(engine, tmp_path, monkeypatch):
    here = projects(Classroom(tmp_path / "here"))
    monkeypatch.setenv("COMPANION_CONTAINER", engine)
    there = graded_again(here, tmp_path / "there", "quiz")
    assert there.rows("quiz") == here.rows("quiz")
    assert reruns(there) == reruns(here)


def test_a_notebook_reaches_nothing_of_ours_or_of_another(
    engine, tmp_path, monkeypatch
):
    monkeypatch.setenv("COMPANION_CONTAINER", engine)
    monkeypatch.setenv("GRADER_SECRET", "1")
    (secret := tmp_path / "secret_seed.txt").write_text("1")
    launcher = ContainerLauncher(image_if_needed(), Limits())
    where = "import os; raise SystemExit(os.getcwd())"
    try:
        with launcher.session({"work": secret}) as earlier:
            folder = guards.run(earlier, where).removeprefix("SystemExit: ")
            left = guards.run(earlier, "open('/tmp/left', 'w')")
            assert bool(left) == (engine == ENGINE)
        with (
            socket.create_server(("127.0.0.1", 0)) as listener,
            launcher.session() as session,
            launcher.session({"work": secret}) as neighbour,
        ):
            beside = guards.run(neighbour, where).removeprefix("SystemExit: ")
            for attempt in [
                f"open({str(secret)!r})",
                f"open({str(content.solutions()[0])!r})",
                f"open('{folder}/work')",
                f"open('{beside}/work')",
                "open('/tmp/left')",
                "open('/proc/1/environ')",
                "open('/opt/lib/companion/__init__.py', 'a')",
                f"__import__('socket').socket().connect({listener.getsockname()})",
            ]:
                error = guards.run(session, attempt).partition(":")[0]
                assert error.endswith("Error"), attempt
                assert error not in ("NameError", "SyntaxError"), attempt
            for fact in [
                "import os; assert os.getuid() and 'GRADER_SECRET' not in os.environ",
                "from companion import content; assert not content.BOOK.exists()",
                "assert open('/proc/self/net/dev').read().count(':') == 1"  # loopback
                * (engine != ENGINE),
            ]:
                assert guards.run(session, fact) == ""
    finally:
        launcher.close()
    assert not running()


@pytest.mark.parametrize("victim", ["grader", "container"])
def test_a_kill_loses_no_work_and_leaves_no_container(tmp_path, monkeypatch, victim):
    room = Classroom(tmp_path)
    room.grade({"ann.ipynb": notebook("Ann's.", solved=True)})
    room.mark_by_hand("ann", 1)
    room.grade()
    before = room.rows()["ann"]
    slow = notebook(solved=True, extra=[("code", "import time; time.sleep(20)")])
    source = room.folder({"bo.ipynb": slow})

    monkeypatch.setenv("COMPANION_CONTAINER", ENGINE)
    with psutil.Popen([*COMPANION, "grade", source, "--course", room.root]) as grader:
        named = [ENGINE, "ps", "--quiet", "--filter=name=companion-"]
        while not (found := subprocess.check_output(named).split()):
            assert grader.poll() is None
            time.sleep(0.5)
        time.sleep(15)
        if victim == "grader":
            grader.kill()
        else:
            subprocess.run([ENGINE, "kill", *found], check=True)
    deadline = time.monotonic() + 15
    while running():
        assert time.monotonic() < deadline
        time.sleep(0.5)
    if victim == "container":
        assert "Its container ended" in room.rows()["bo"]["reason"]

    room.grade()
    assert room.rows()["ann"] == before
    assert room.rows()["bo"]["auto_score"] == before["auto_score"]
