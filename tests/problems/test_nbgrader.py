"""Stock nbgrader, run as an instructor runs it."""

import shutil
import subprocess
import sys

import nbformat
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook
from nbgrader.api import Gradebook

from companion import content
from companion.problems.demos import NOTE
from tests.problems import solved

pytestmark = pytest.mark.slow

SET = "ps5_jacobians"

NOISY = """
import logging, os, sys, warnings

logging.warning("from here on, logging holds the kernel's stderr")

def positive(z):
    warnings.warn("careful")
    logging.warning("logged")
    print("printed", file=sys.stderr)
    os.write(2, b"from compiled code")
    return jnp.exp(z), z
"""

ROUNDED = """
def unit_interval(z):
    theta = jax.nn.sigmoid(z)
    return theta, jnp.log(theta * (1 - theta))
"""

# Only a demo above this answer defines that name.
BORROWS = """
assert callable(show_pull_back)
"""

# As the workbooks of 0.3.0 and earlier have it.
STORED_DEMO = """
tumours, sizes = data["y"].to_numpy(), data["n"].to_numpy()

with once_solved():
    rate = pooled_rate(tumours, sizes)
    expected = stats.binom.pmf(0, sizes, rate).sum()
    print(f"The pooled rate is {rate:.4f}.")
    print(f"It predicts {expected:.1f} groups with no tumour.")
    print(f"There are {np.sum(tumours == 0)}.")
"""


def nbgrader(course, *arguments):
    command = [sys.executable, "-m", "nbgrader", *arguments]
    result = subprocess.run(command, cwd=course, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = tmp_path_factory.mktemp("course")
    shutil.copytree(content.ROOT / "solutions", course / "source")
    nbgrader(course, "generate_assignment", "ps*")
    return course


def hand_in(course, student, answers):
    """The student's copy with these answers."""
    notebook = nbformat.read(course / "release" / SET / f"{SET}.ipynb", as_version=4)
    for cell in notebook.cells:
        cell.source = answers.get(cell.id, cell.source)
    folder = course / "submitted" / student / SET
    folder.mkdir(parents=True)
    nbformat.write(notebook, folder / f"{SET}.ipynb")


def test_student_copies_are_not_stale(course):
    """If this fails, generate them again: CONTRIBUTING.md has the command."""
    fresh = sorted((course / "release").glob("*/*.ipynb"))
    assert [path.name for path in fresh] == [p.name for p in content.problem_sets()]
    for new, old in zip(fresh, content.problem_sets(), strict=True):
        assert nbformat.read(new, 4).cells == nbformat.read(old, 4).cells


def test_autograde_gives_each_submission_its_marks(course):
    right = {key: cell.source for key, cell in solved.cells(SET).items()}
    hand_in(course, "right", right)
    hand_in(course, "untouched", {})
    hand_in(
        course, "partly", {"pull_back": right["pull_back"], "unit_interval": ROUNDED}
    )
    hand_in(course, "noisy", right | {"positive": NOISY})
    hand_in(
        course,
        "borrower",
        right | {"rats_logdensity": BORROWS + right["rats_logdensity"]},
    )
    nbgrader(course, "autograde", SET)

    with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as gradebook:
        assert gradebook.find_assignment(SET).max_code_score == 10
        marks = {
            s.student_id: s.code_score for s in gradebook.assignment_submissions(SET)
        }
    assert marks == {
        "right": 10,
        "untouched": 0,
        "partly": 2.75,
        "noisy": 10,
        "borrower": 10,
    }

    untouched = nbformat.read(course / "autograded/untouched" / SET / f"{SET}.ipynb", 4)
    outputs = [output for cell in untouched.cells for output in cell.get("outputs", [])]
    assert "error" not in {output.output_type for output in outputs}

    graded = nbformat.read(course / "autograded/right" / SET / f"{SET}.ipynb", 4)
    demos = [cell for cell in graded.cells if cell.source in demos_of(SET)]
    assert len(demos) == 6
    assert all([o.text.strip() for o in cell.outputs] == [NOTE] for cell in demos)


def demos_of(problem_set):
    path = content.ROOT / "exercises" / problem_set / f"{problem_set}.ipynb"
    cells = nbformat.read(path, 4).cells
    return [cell.source for cell in cells if "demo" in cell.metadata.get("tags", [])]


@pytest.mark.parametrize("execution", ["", "autograde", "validate"])
def test_a_demo_runs_unless_nbgrader_is_running_it(execution, monkeypatch):
    monkeypatch.setenv("NBGRADER_EXECUTION", execution)
    cells = solved.cells(name := "ps4_rats_exact")
    first = demos_of(name)[0]
    sources = [
        cells["setup"].source,
        cells["pooled_rate"].source + "\n" + cells["check_pooled_rate"].source,
        f"# a comment changes nothing\n{first}",
        f"{first}\nprint('changed')",
        STORED_DEMO,
        "sizes = sizes[:2]\nprint(len(sizes))",
    ]
    notebook = new_notebook(cells=[*map(new_code_cell, sources)])
    NotebookClient(notebook).execute()
    shown = ["".join(o.get("text", "") for o in c.outputs) for c in notebook.cells]
    assert (NOTE in shown[2]) == (NOTE in shown[4]) == bool(execution)
    assert shown[3].startswith("The pooled rate is")
    assert shown[3].endswith("changed\n")
    assert shown[5] == "2\n"
