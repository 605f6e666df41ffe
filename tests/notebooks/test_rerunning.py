"""Our run shows what Jupyter would have, and says what it could not run."""

import nbformat
import pytest
from nbformat import v4

from companion.notebooks import Limits, ProblemSet, cannot_confine, read_notebook
from companion.notebooks.rerunning import Rerunner

pytestmark = pytest.mark.slow

FLAGS = {"grade_id": "draw", "grade": True, "solution": True, "points": 1}
CELLS = {
    "import logging, time, matplotlib.pyplot as plt\n1 + 1\n2 + 2": ["4"],
    "2 + 2;  # quietly": [],
    "print('a'); logging.getLogger('fit').warning('b'); display('c')": ["a\nb\n'c'"],
    "plt.plot([1]); plt.show(); print('between'); plt.plot([2, 1])": [
        "figure",
        "between",
        "figure",
    ],
    "figure, _ = plt.subplots()\nfigure": ["figure"],
    "def sample(): time.sleep(2.5)\nsample()\n'a fit has longer'": [
        "'a fit has longer'"
    ],
    "time.sleep(2.5)\nprint('it goes on')": ["it goes on"],
}


def test_each_cell_shows_its_own(tmp_path):
    above = v4.new_markdown_cell("Draw it.")
    answer = v4.new_code_cell("print('as given')", metadata={"nbgrader": FLAGS})
    nbformat.write(v4.new_notebook(cells=[above, answer]), path := tmp_path / "a.ipynb")
    cells = [*map(v4.new_code_cell, CELLS), above, answer]
    notebook = read_notebook(nbformat.writes(v4.new_notebook(cells=cells)).encode())

    with Rerunner(confined=not cannot_confine(), limits=Limits(seconds=2)) as runner:
        [(_, run)] = runner.rerun_many([(None, notebook, ProblemSet.load(path))])
    shown = [
        [one.text if one.kind == "text" else one.kind for one in outputs]
        for outputs in run.outputs.values()
    ]
    assert shown == [*CELLS.values(), ["as given"]]
    [(number, [trouble])] = run.troubles.items()
    assert number == len(CELLS)
    assert trouble.endswith("ran for more than 2 seconds, and was stopped.")
