"""With stand-ins for the engines. for_real.py does the same in Podman or Docker."""

import threading
from contextlib import closing
from importlib.metadata import version

import pytest

from companion.sandbox import (
    ContainerError,
    ContainerLauncher,
    Died,
    Image,
    Limits,
    SandboxFault,
    Stopped,
    cannot_confine,
    image_if_needed,
)
from companion.sandbox.containers import engine, recipe
from tests.course.classroom import AGE_NOT_LOGGED, notebook, state
from tests.sandbox.guards import run

confined = pytest.mark.skipif(bool(cannot_confine()), reason="cannot confine here")


def launcher(engines, *, confines, **limits):
    image = Image(str(engines.home / "podman"), "tag", confines)
    return closing(ContainerLauncher(image, Limits(**limits)))


@confined
def test_a_kernel_that_can_confine_needs_no_engine_unless_asked(engines, monkeypatch):
    assert image_if_needed() is None
    monkeypatch.setenv("COMPANION_CONTAINER", "podman")
    image = image_if_needed()
    assert (image.program, image.confines) == (str(engines.home / "podman"), True)


def test_the_first_engine_that_runs_is_taken(engines, monkeypatch):
    assert engine.name(engine.find()) == "Docker"
    engines.fail("docker", "info", "No daemon")
    assert engine.name(engine.find()) == "Podman"
    engines.fail("podman", "info", "No machine")
    with pytest.raises(ContainerError, match=r"No daemon.*No machine.*Start Docker"):
        engine.find()
    monkeypatch.setenv("COMPANION_CONTAINER", "1")
    with pytest.raises(ContainerError, match="no such program"):
        engine.find()


@pytest.mark.slow
def test_the_image_is_built_once_and_again_when_it_would_differ(
    engines, on_a_mac, monkeypatch
):
    assert image_if_needed().tag == image_if_needed().tag
    assert len(engines.commands("build")) == 1
    monkeypatch.setenv("COMPANION_LIBRARIES", "pytest")
    image_if_needed()
    assert len(engines.commands("build")) == 2
    monkeypatch.setattr(recipe, "PYTHON", "3.99")
    with pytest.raises(ContainerError, match=r"must have 3\.99"):
        image_if_needed()


def test_the_image_has_our_versions_and_no_notebook(engines, monkeypatch, tmp_path):
    files = recipe.files()
    pins = files["versions.txt"].decode().lower().split()
    for name in ("jaxlib", "pytensor", "numpy", "cloudpickle", "h5py"):
        assert f"{name}=={version(name)}" in pins
    assert b"landlock" in files["requirements.txt"]
    assert b"jupyter-book" not in files["requirements.txt"]
    assert "companion/growth/tyrannosaurids.csv" in files

    for name in ("a.py", "_content/solutions/ps1.ipynb", "__pycache__/a.pyc", ".swap"):
        (path := tmp_path / "wheel" / name).parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    monkeypatch.setattr(recipe, "PACKAGE", tmp_path / "wheel")
    before = recipe.files()
    assert [name for name in before if "/" in name] == ["companion/a.py"]
    (tmp_path / "wheel/a.py").write_text("changed", "utf-8")
    assert recipe.tag(recipe.files()) != recipe.tag(before)


def test_a_vendored_library_does_not_cause_a_new_build(monkeypatch, tmp_path):
    (info := tmp_path / "_vendor/numpy-1.0.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: numpy\nVersion: 1.0\n", "utf-8")
    ours = version("numpy")
    monkeypatch.syspath_prepend(info.parent)
    assert recipe.versions(["numpy"]) == [f"numpy=={ours}"]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("COMPANION_BASE_IMAGE", "python\nRUN true"),
        ("COMPANION_LIBRARIES", "--pre"),
        ("COMPANION_LIBRARIES", "numpy, not-installed"),
    ],
)
def test_a_bad_setting_is_named(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(ContainerError, match=name):
        recipe.files()


def test_a_container_is_given_no_network_folder_variable_or_privilege():
    command = Image("docker", "tag").command("serve", Limits())
    options = {word.partition("=")[0] for word in command[2 : command.index("tag")]}
    assert {"--network=none", "--read-only", "--cap-drop=all", "--rm"} <= {*command}
    assert "--user=65534:65534" in command
    assert options.isdisjoint(
        {"-v", "--volume", "--mount", "-e", "--env", "--env-file"}
    )


def test_workers_fit_the_engines_machine():
    gigabytes = [Image("", "", cores=4, memory=n * 2**30) for n in (1, 7, 64)]
    assert [image.workers(Limits()) for image in gigabytes] == [1, 3, 4]


@confined
def test_files_results_and_limits_pass_through(engines, tmp_path):
    (mine := tmp_path / "mine").write_bytes(b"a\r\n\x1a")
    (ours := tmp_path / "ours").write_bytes(b"b")
    with launcher(engines, confines=True, seconds=0.5) as made:
        with made.session({"mine": mine}, {"in/ours": ours}) as session:
            assert not run(session, r"assert open('mine', 'rb').read() == b'a\r\n\x1a'")
            assert not run(session, "assert open('in/ours').read() == 'b'")
            assert "PermissionError" in run(session, "open('in/ours', 'w')")
            with pytest.raises(Stopped, match=r"more than 0\.5 seconds"):
                run(session, "while True: pass")
            assert session.seconds > 0.5
        with made.session() as session:
            assert session.seconds == 0
            assert "FileNotFoundError" in run(session, "open('mine')")
            with pytest.raises(Died):
                run(session, "import os; os._exit(1)")
    assert len(engines.commands("run")) == 1


def test_without_landlock_no_container_serves_two_notebooks(engines):
    with launcher(engines, confines=False) as made:
        for _ in range(2):
            with made.session() as session:
                assert not run(session, "pass")
            assert session.process.poll() is not None
    assert len(engines.commands("run")) == 2


@confined
def test_a_container_that_ends_is_our_fault_and_is_replaced(engines):
    with launcher(engines, confines=True) as made:
        with made.session() as session:
            session.process.kill()
            with pytest.raises(SandboxFault, match="container ended"):
                run(session, "pass")
        with made.session() as session:
            assert not run(session, "pass")
        session.process.kill()  # while it is idle
        with made.session() as session:
            threading.Timer(0.2, made.close).start()
            with pytest.raises(SandboxFault):
                run(session, "import time; time.sleep(20)")


@pytest.mark.slow
@confined
def test_a_class_gets_the_same_marks_and_a_failure_loses_none(
    engines, on_a_mac, room, monkeypatch
):
    work = notebook("Bo's.", solved=True, log_power_curve=AGE_NOT_LOGGED)
    room.grade({"bo.ipynb": work}, "--unconfined")
    room.mark_by_hand("bo", 1)
    room.grade(None, "--unconfined")
    before, rows = state(room.root), room.rows()

    for command, words in [("build", "No space left"), ("run", "No such runtime")]:
        engines.fail("docker", command, words)
        said = room.grade(None, "--again", fails=True)
        assert words in said
        assert "--unconfined" in said
        assert state(room.root) == before
        engines.mend()

    engines.fail("docker", "serve", "The engine has stopped")
    assert "The engine has stopped" in room.grade(None, "--again")
    assert room.column("status") == {"bo": "held"}
    engines.mend()
    assert "runs in Docker, with no network." in room.grade()
    assert room.rows() == rows
