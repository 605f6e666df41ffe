"""Why a mark short of full may not be the one that a student earned at home.

Nothing here changes a mark. A doubt only keeps it from being final until a person has
looked, so what a notebook says of itself can be listened to without being believed.

A course keeps doubts in its `Record`, and sets nbgrader's `needs_manual_grade` on each
check concerned. While that is set, the `Result` is not `final`.
"""

import re
from contextlib import suppress
from pathlib import Path

from companion.notebooks.planning import Plan
from companion.notebooks.problem_sets import ProblemSet
from companion.notebooks.reading import Node, defines
from companion.notebooks.running import NotebookRun, Version

# An answer may raise these only because it is not on its author's computer.
AWAY = re.compile(
    r"(?m)^(ModuleNotFound|Import|EOF|OS|FileNotFound|Permission|URL|Memory)Error\b.*"
)
# How `check` and `check_example` begin what they show.
HEADING = re.compile(r"(?m)^(\w+): (\d+\.?\d*) of [\d.]+ points?\.")
PASSED = "Right on the worked input."
EXAMPLE = re.compile(r"check_example\(\s*(\w+)")
SAVED = (
    "Its saved check shows more than it earns when the notebook is run from the top."
)


def of_the_run(name: str, run: NotebookRun, counted: Version | None) -> str:
    """Something that the answer could depend on did not run as it may have at home."""
    failure = counted.seen.failure if counted else None
    if failure and failure.kind == "stopped":
        return failure.explanation.partition(". ")[0] + ", and was stopped."
    if failure and (away := AWAY.search(failure.code)):
        return f"It raised {away[0].rstrip('.')}, which it may not do for its author."

    raised = counted is None or bool(failure and failure.code)
    names, _ = run.graph.behind([name])
    for at, mishap in run.mishaps.items():
        statement = run.graph.statements[at]
        affected = set(statement.binds)
        # An error of the student's own left at home what it leaves here.
        if mishap.kind != "error" or "NameError" in mishap.what:
            affected = run.graph.could_change(at)
        if not counted:
            affected.update(run.cells[at[0]].answers)
        if affected & names or (statement.opaque and raised):
            return f"{run.where(at)} {mishap.what.rstrip('.')}, and it may need that."

    if failure and counted and counted.bound_at:
        statement = run.graph.statements[counted.bound_at]
        if statement.kind != "def" and len(run.graph.binders[name]) > 1:
            return f"{run.where(counted.bound_at)} gave its name to something else."
    if name in run.passed_over:
        return "Of its several versions, only the first and the last were marked."
    return ""


def of_a_blank(name: str, notebook: Node, plan: Plan) -> str:
    """An answer that looks blank may stand in a text cell, a comment or another file."""
    for number, cell in enumerate(notebook.cells, start=1):
        found = len(re.findall(rf"(?m)^[ \t#`]*def +{name}\b", cell.source))
        if found > (cell.source == plan.answers[name]):
            return f"It looks blank, but cell {number} holds a definition of it."
    for file, path in notebook.metadata.files.items():
        with suppress(OSError):
            if file.endswith(".py") and defines(_text(path), name):
                return f"It looks blank, but {file} holds a definition of it."
    return ""


def saved_marks(
    notebook: Node, plan: Plan, problem_set: ProblemSet
) -> dict[str, float]:
    """The most that a check's saved output shows for each exercise."""
    saved, shown = notebook.metadata.saved, dict.fromkeys(problem_set.worth, 0.0)
    if problem_set.home is None:  # they may be the checks of another variant
        return shown
    for name, mark in HEADING.findall("\n".join(saved)):
        if name in shown:
            shown[name] = max(min(float(mark), problem_set.worth[name]), shown[name])
    for name in passed_examples(notebook, plan) & shown.keys():
        shown[name] = problem_set.worth[name]
    return shown


def passed_examples(notebook: Node, plan: Plan) -> set[str]:
    """The exercises whose saved check is `check_example`, and shows a pass."""
    return {
        name
        for cell in plan.cells
        if cell.number and PASSED in notebook.metadata.saved[cell.number - 1]
        for name in [cell.checks, *EXAMPLE.findall(cell.source)]
    }


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")
