"""A workbook that a release made runs, and is marked, under today's package."""

import re
import shutil
import subprocess
from pathlib import PurePosixPath

import nbformat
import pytest

from companion.notebooks import planning, read_notebook
from companion.notebooks.problem_sets import bundled
from companion.workbook.drawing import FAILED
from tests.released.releases import RELEASES, REPOSITORY, TODAY

PLACES = {"book": "chapters", "solutions": "solutions", "exercises": "."}


def notebooks(commit):
    """Those that the release's workbook will hold, with the slow ones first."""
    command = ["git", "-C", REPOSITORY, "ls-tree", "-r", "--name-only", commit]
    listing = (
        subprocess.run(command, capture_output=True, text=True).stdout
        if shutil.which("git")
        else ""
    )
    sources = re.findall(
        r"(?m)^(book|solutions|exercises)/\w+/(\d\d_\w+|ps\w+)\.(?:md|ipynb)$", listing
    )
    return [
        str(PurePosixPath(place, f"{stem}.ipynb"))
        for top, place in PLACES.items()
        for source, stem in sources
        if source == top
    ] + ["start_here.ipynb"]


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in folder.rglob("*.ipynb")
    }


@pytest.fixture
def execute(monkeypatch, tmp_path):
    """As on a student's machine: figures are drawn, and progress is shown."""
    for name in ("MPLBACKEND", "COMPANION_PROGRESS", "COMPANION_SEED"):
        monkeypatch.delenv(name, raising=False)

    def execute(notebook):
        path = tmp_path / "notebook.ipynb"
        where = nbformat.v4.new_code_cell("print(__import__('companion').__file__)")
        notebook.cells.append(where)
        nbformat.write(notebook, path)
        TODAY.python("-m", "nbconvert", "--execute", "--inplace", path)
        *cells, where = nbformat.read(path, 4).cells
        assert where.outputs[0].text.startswith(str(TODAY.root))
        return cells

    return execute


@pytest.mark.slow
@pytest.mark.parametrize(
    ("version", "name"),
    [
        (version, name)
        for version, commit in RELEASES.items()
        for name in notebooks(commit)
    ],
)
def test_the_notebook_runs(workbook_of, execute, version, name):
    cells = execute(nbformat.read(workbook_of(version) / name, 4))
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    assert not [output for output in outputs if output.output_type == "error"]
    assert not any(FAILED in output.get("text", "") for output in outputs)
    if name.startswith(("chapters/", "solutions/")):
        assert any("image/png" in output.get("data", {}) for output in outputs)
    checks = [cell for cell in cells if cell.id.startswith("check_")]
    assert bool(checks) == PurePosixPath(name).name.startswith("ps")
    earned = {cell.id: float(cell.outputs[-1].data["text/plain"]) for cell in checks}
    solved = name.startswith("solutions/")
    assert earned == {
        cell.id: cell.metadata.nbgrader.points * solved for cell in checks
    }


@pytest.mark.parametrize("name", bundled())
def test_no_cell_of_a_blank_set_is_taken_for_the_students(workbook, name):
    """If this fails for a `demo` cell, add its digest to `released_demos.FORMER`."""
    notebook = read_notebook((workbook / f"{name}.ipynb").read_bytes())
    plan = planning.plan(notebook, bundled()[name])
    assert [cell.source for cell in plan.cells if cell.role == "scratch"] == []
    assert plan.notes == []


@pytest.mark.slow
def test_start_overwrites_nothing(version, workbook, tmp_path):
    mine = shutil.copytree(workbook, tmp_path / "workbook")
    before = contents(mine)
    assert before.keys() == set(notebooks(RELEASES[version]))  # so each of them is run
    TODAY.companion("start", mine, "--solutions", "--no-open")
    assert before.items() <= contents(mine).items()


@pytest.mark.slow
@pytest.mark.parametrize(("place", "share"), [(".", 0), ("solutions", 1)])
def test_check_marks_every_set(workbook, place, share):
    sets = [nbformat.read(path, 4) for path in (workbook / place).glob("ps*.ipynb")]
    checks = [
        cell for one in sets for cell in one.cells if cell.id.startswith("check_")
    ]
    points = sum(cell.metadata.nbgrader.points for cell in checks)
    shown = TODAY.companion("check", workbook / place)
    assert re.search(rf"Total +{share * points:g} of {points:g}\b", shown), shown
