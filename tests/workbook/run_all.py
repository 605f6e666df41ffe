"""Run All in a real kernel, with wrong answers in the place of a set's stubs."""

from contextlib import nullcontext
from unittest.mock import patch

import nbformat

from companion.problems.registry import find
from tests.problems import solved

# Each of these mistakes takes seconds to compile. `test_exercises.py` sees that all of
# them fail their check, after which a drawing cell does not call the answer.
MOST = {"sample_nuts": 1}


def code_cells(path):
    return [c for c in nbformat.read(path, 4).cells if c.cell_type == "code"]


def is_drawing(cell):
    return "demo" in cell.metadata.get("tags", [])


def wrong_answers(name):
    """Each named mistake that is an answer, by its id. A model's are in the samples."""
    own = {mistake.id: mistake.answer for mistake in find(name).mistakes}
    return own or solved.samples(name).WRONG[name]


def allow_mistakes():
    """They share the reference's formula, which a student may not call."""
    watching = "companion.grading.judging.observation.watching"
    patch(watching, lambda _: nullcontext([])).start()


def with_mistakes(kernel, path):
    """Run a set. Yields an exercise, a mistake, and what its check and drawing showed."""
    kernel.run("%reset -f")
    cells = iter(code_cells(path))
    for cell in cells:
        assert not kernel.run(cell.source).error
        if not cell.metadata.nbgrader.solution:
            continue
        name, check, drawing = cell.id, next(cells), next(cells)
        assert is_drawing(drawing)
        bind = (
            "from tests.workbook.run_all import wrong_answers\n"
            f"{name} = wrong_answers({name!r})[{{!r}}]"
        )
        for mistake in [*wrong_answers(name)][: MOST.get(name)]:
            assert not kernel.run(bind.format(mistake)).error
            yield name, mistake, kernel.run(check.source), kernel.run(drawing.source)
