"""The install cell, in a real kernel that lacks the package, and in marking."""

import json
import os
import subprocess
import sys
import sysconfig
import time
import venv

import nbformat
import pytest
from jupyter_client import KernelManager
from jupyter_client.kernelspec import KernelSpecManager

from companion import content, home
from companion.notebooks import ProblemSet, hosted, read_notebook
from companion.notebooks.planning import plan
from companion.notebooks.written import line_up
from tests.course.classroom import notebook

WHEEL = "bayes_companion-9-py3-none-any.whl"
# In pip's place, so that nothing is fetched: it upgrades a library, or adds the package.
PIP = """import pathlib, sys
here = pathlib.Path(__file__).parent
if (here / "offline").exists():
    sys.exit("No matching distribution")
with (here / "calls").open("a") as calls:
    print(*sys.argv[1:], file=calls)
name = "companion" if "--no-deps" in sys.argv else "library"
(here / f"{name}.py").write_text("VERSION = 'newer'")
"""


@pytest.fixture
def bare(tmp_path):
    """A kernel with our libraries and not our package, and a way to run code in it."""
    venv.create(tmp_path / "env", symlinks=os.name != "nt")
    [python] = tmp_path.glob("env/*/python" + ".exe" * (os.name == "nt"))
    (tmp_path / "pip.py").write_text(PIP)
    (tmp_path / "library.py").write_text("VERSION = 'old'")
    argv = [str(python), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    env = {"PYTHONPATH": sysconfig.get_path("purelib")}  # which reads no .pth file
    (tmp_path / "bare").mkdir()
    (tmp_path / "bare/kernel.json").write_text(json.dumps({"argv": argv, "env": env}))
    specs = KernelSpecManager(kernel_dirs=[str(tmp_path)])
    kernel = KernelManager(kernel_name="bare", kernel_spec_manager=specs)
    kernel.start_kernel(cwd=tmp_path)

    def run(code):
        said = []

        def note(message):
            told = message["content"]
            said.extend([told.get("text", ""), *told.get("traceback", [])])

        client = kernel.client()
        client.start_channels()
        client.wait_for_ready(timeout=120)
        client.execute_interactive(code, timeout=120, output_hook=note)
        client.stop_channels()
        return "".join(said)

    yield kernel, run
    kernel.shutdown_kernel(now=True)


def test_a_bare_kernel_installs_once_and_restarts(bare, tmp_path):
    kernel, run = bare
    cell, version = hosted.install_cell(WHEEL)["source"], "print(library.VERSION)"
    assert run(f"import library\n{version}") == "old\n"
    (tmp_path / "companion").mkdir()  # a folder of that name is not the package
    assert run(cell).startswith(f"Upload {WHEEL}")

    (tmp_path / WHEEL).touch()
    (tmp_path / "offline").touch()
    assert "No matching distribution" in run(cell)
    (tmp_path / "offline").unlink()
    assert "run the notebook again from the top" in run(cell)
    deadline = time.monotonic() + 60
    while kernel.is_alive() and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not kernel.is_alive()

    kernel.restart_kernel(now=True)  # as Jupyter's server does
    assert run(f"{cell}\nimport library\n{version}") == "newer\n"
    libraries, package = (tmp_path / "calls").read_text().splitlines()
    assert libraries.split() == ["install", *hosted.libraries()]
    assert package == f"install --no-deps {WHEEL}"


@pytest.mark.parametrize("under_nbgrader", [False, True])
def test_it_does_nothing_with_the_package_or_under_nbgrader(
    under_nbgrader, monkeypatch, capsys
):
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: pytest.fail("It installs."))
    if under_nbgrader:
        monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
        monkeypatch.setitem(sys.modules, "companion", None)
    exec(hosted.install_cell("git+https://example.org/name")["source"], {})
    assert capsys.readouterr() == ("", "")


def test_it_installs_what_students_import_and_leaves_jupyter_alone():
    assert len(hosted.libraries()) == len(hosted.LIBRARIES) + len(hosted.ANY_VERSION)
    assert not any(x.startswith(("jupy", "ipyt", "nbgr")) for x in hosted.libraries())
    others = (
        "dateparser jupyterlab jupytext landlock latex2mathml nbgrader nh3 pyseccomp"
    )
    code = f"""import sys
sys.modules.update(dict.fromkeys({others.split()!r}))
from companion import check, hint, load_practice, my_paper, once_solved
from companion.workbook import practice"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.fixture
def at_home(monkeypatch):
    monkeypatch.setenv(home.SETTING, "https://github.com/owner/name")


def test_with_no_home_and_no_wheel_a_notebook_is_left_as_it_is():
    assert hosted.prepare(file := notebook()) == file


@pytest.mark.parametrize("path", content.problem_sets(), ids=lambda path: path.stem)
def test_a_set_from_the_site_is_untouched_work_to_the_marker(path, at_home):
    file = hosted.prepare(path.read_bytes())
    assert hosted.prepare(file) == file
    nbformat.validate(ready := nbformat.reads(file.decode(), 4))
    assert "](https://owner.github.io/name/chapters/" in ready.cells[0].source
    assert '"git+https://github.com/owner/name"' in ready.cells[1].source

    for number, cell in enumerate(ready.cells):  # as Colab may save it
        cell.metadata, cell.id = {}, f"other-{number}"
    handed_in, given = read_notebook(json.dumps(ready).encode()), ProblemSet.load(path)
    assert handed_in.cells[1].source == ""
    assert plan(handed_in, given).untouched
    assert [one.number for one in line_up(handed_in, given) if one.changed] == [2]


def test_what_a_student_adds_to_the_cell_keeps_its_line():
    source = f"a = 1\n{hosted.install_cell(WHEEL)['source']}\nb = 2"
    lifted = hosted.lift(source)
    assert lifted.split() == ["a", "=", "1", "b", "=", "2"]
    assert lifted.count("\n") == source.count("\n")
