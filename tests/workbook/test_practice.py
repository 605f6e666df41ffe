"""`companion practice`, on a tiny paper that stands in for the first of ours."""

import sys

import nbformat
import pytest

from companion.workbook import checking
from tests.course.authoring import tiny_paper
from tests.course.authoring.students import run
from tests.course.classroom import companion


@pytest.fixture(autouse=True)
def _tiny(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "companion.papers.paper1", tiny_paper)
    monkeypatch.setattr(checking, "_pack", None)
    monkeypatch.chdir(tmp_path)
    yield
    checking.PRACTICE.clear()


def test_each_is_fresh_and_nothing_is_overwritten(tmp_path):
    for options in ([], ["--seed", 10**6], ["--seed", 10**6, "--out", "same.ipynb"]):
        companion("practice", "paper1", *options)
    assert len({path.read_bytes() for path in tmp_path.glob("*.ipynb")}) == 2
    assert "exists already" in companion(
        "practice", "paper1", "--seed", 10**6, fails=True
    )
    assert "paper1, paper2, paper3" in companion("practice", "ps1", fails=True)


def test_it_needs_no_id_and_its_solution_passes_its_checks():
    companion("practice", "paper1", "--out", "mine.ipynb")
    nbformat.validate(blank := nbformat.read("mine.ipynb", 4))
    assert "curve: 0 of 2" in run(blank)
    companion("practice", "--solution", "mine.ipynb")
    nbformat.validate(solved := nbformat.read("mine_solution.ipynb", 4))
    assert "mend: 3 of 3" in run(solved)
    assert "5 of 5" in companion("check", "mine_solution.ipynb")
