"""Run All reaches the last check, whatever the answers are."""

import ast
import builtins

import pytest

from companion import content
from companion.problems.registry import SET_OF
from companion.sandbox.statements import split
from companion.workbook.drawing import FAILED, WAITING
from tests.problems import solved
from tests.workbook.kernel import kernel_of
from tests.workbook.run_all import code_cells, is_drawing, with_mistakes

pytestmark = pytest.mark.slow

SETS = {path.stem: path for path in content.problem_sets()}
PS1 = "ps1_growth_curves"


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    with kernel_of(tmp_path_factory.mktemp("run_all") / "work.ipynb") as kernel:
        ran = kernel.run(
            f"import sys; sys.path.append({str(content.ROOT)!r})\n"
            "from tests.workbook.run_all import allow_mistakes; allow_mistakes()"
        )
        assert not ran.error
        yield kernel


@pytest.mark.parametrize("name", SETS)
def test_no_named_mistake_stops_it(kernel, name):
    reached = set()
    for exercise, mistake, check, drawing in with_mistakes(kernel, SETS[name]):
        assert check.error == drawing.error == [], (exercise, mistake)
        assert drawing.text.startswith(WAITING), (exercise, mistake)
        reached.add(exercise)
    assert reached == {exercise for exercise in SET_OF if SET_OF[exercise] == name}


@pytest.mark.parametrize("name", SETS)
def test_a_drawing_needs_only_the_set_up_and_its_own_answer(name):
    """It is one guarded function: no line is outside the guard, and no name leaks."""
    given = set(dir(builtins))
    for cell in code_cells(SETS[name]):
        statements = [statement for statement, _ in split(cell.source)]
        if is_drawing(cell):
            [function] = ast.parse(cell.source).body
            exercise = function.name.removeprefix("show_")
            assert ast.unparse(*function.decorator_list) == f"once_solved({exercise!r})"
            assert {*statements[0].reads} - given == {exercise}
        elif not cell.metadata.nbgrader.solution:
            given.update(*(statement.binds for statement in statements))


@pytest.fixture
def first_drawing(kernel):
    """The first one of set 1, after a right answer and its check."""
    kernel.run("%reset -f")
    for key in ("setup", "encode_taxa", "check_encode_taxa"):
        assert not kernel.run(solved.cells(PS1)[key].source).error
    return next(filter(is_drawing, code_cells(SETS[PS1]))).source


def test_only_an_answer_whose_latest_check_passed_is_drawn(kernel, first_drawing):
    assert kernel.run(first_drawing).figures == 1
    kernel.run("def encode_taxa(names): return 0 * np.arange(len(names)), ['one']")
    kernel.run(solved.cells(PS1)["check_encode_taxa"].source)
    skipped = kernel.run(first_drawing)
    assert (skipped.figures, "show_encode_taxa()" in skipped.text) == (0, True)
    assert kernel.run("show_encode_taxa()").figures == 1


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("return np.unique(names, return_inverse=True)", "np.equal(idx, j)"),
        ("plt.figure(); 1 / 0", "In encode_taxa, line 1:"),
        ("raise SystemExit", "SystemExit"),
    ],
)
@pytest.mark.parametrize("stored", [False, True])
def test_an_error_is_shown_in_short_with_no_half_drawn_figure(
    kernel, first_drawing, body, words, stored
):
    if stored:  # as the workbooks of 0.3.0 and earlier have it
        first_drawing = "with once_solved():\n" + first_drawing.split("\n", 2)[2]
    kernel.run(f"def encode_taxa(names): {body}")
    shown = kernel.run(first_drawing)
    assert (shown.error, shown.figures) == ([], 0)
    assert shown.text.startswith(FAILED)
    assert words in shown.text


@pytest.mark.parametrize("path", content.solutions(), ids=lambda path: path.stem)
def test_every_solution_is_drawn(kernel, path):
    kernel.run("%reset -f")
    for cell in code_cells(path):
        shown = kernel.run(cell.source)
        assert not shown.error
        if is_drawing(cell):
            assert FAILED not in shown.text
            assert WAITING not in shown.text
            assert shown.figures == ("plt." in cell.source)
