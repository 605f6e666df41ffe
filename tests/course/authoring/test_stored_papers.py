"""What a course stored must go on opening: the files in `stored/` are never remade.

They are a variant of the tiny paper for the student `ann`, and the released notebook.
"""

from pathlib import Path

import nbformat
import pytest

from companion.course.authoring import variants
from companion.grading import judge
from companion.workbook import checking
from tests.course.authoring.students import run
from tests.course.authoring.tiny_paper import function

STORED = Path(__file__).with_name("stored")


@pytest.fixture(autouse=True)
def _as_a_new_kernel(monkeypatch):
    monkeypatch.setattr(checking, "_pack", None)
    yield
    checking.PRACTICE.clear()


def test_a_stored_variant_still_marks():
    issued = variants.load(STORED / "ann.variant")
    verdicts = []
    for exercise in issued.marking:
        right = issued.worked[exercise.name].solution
        verdicts += [
            judge(exercise, function(x)) for x in (right, right.replace("+", "-"))
        ]
    found = [(verdict.earned, verdict.mistake) for verdict in verdicts]
    assert found == [(2, None), (0, "sign"), (3, None), (0, "sign")]
    assert sum(issued.worked["why"].rubric.values()) == 1.5


def test_a_released_notebook_still_opens():
    issued = variants.load(STORED / "ann.variant")
    notebook = nbformat.read(STORED / "notebook.json", 4)
    for cell in notebook.cells:
        cell.source = cell.source.replace('my_paper("")', 'my_paper("Ann")')
        if cell.id in ("curve", "mend"):
            cell.source = issued.worked[cell.id].solution
    shown = run(notebook)
    for text in (
        "A. L.",
        "curve: 2 of 2",
        "mend: 3 of 3",
        *issued.seen.statements.values(),
    ):
        assert text in shown
