"""Line a notebook up with its release: find the answers, and decide what to run.

Metadata is only ever a hint, since editors strip it and copied cells repeat it.
"""

import re
from dataclasses import dataclass, field
from typing import Literal

from companion.notebooks import packs, written
from companion.notebooks.problem_sets import OPENER, ProblemSet
from companion.notebooks.reading import Node, defines, gist, grade_id
from companion.problems.released_demos import is_released_demo

type Role = Literal["setup", "answer", "check", "demo", "scratch"]

type Homes = dict[str, int | None]  # the number of each answer's cell

ONLY_A_CHECK = re.compile(
    r"(?:from companion import check\n)?check\([\"'](\w+)[\"'], *\w+\)"
)


@dataclass(frozen=True)
class Cell:
    """Code to run, or the place of a check.

    `number` counts all the notebook's cells from 1, and is 0 for one that we put in.
    `checks` is the exercise that a check is for, and `answers` those at home here.
    """

    role: Role
    source: str
    number: int = 0
    checks: str = ""
    answers: tuple[str, ...] = ()


@dataclass
class Plan:
    """What to run, the text of each answer, the figures of each plot, and any repairs."""

    cells: list[Cell] = field(default_factory=list)
    answers: dict[str, str] = field(default_factory=dict)
    figures: dict[str, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    untouched: bool = True

    def place_of(self, number: int | None) -> int:
        return [cell.number for cell in self.cells].index(number or 0)


def plan(notebook: Node, problem_set: ProblemSet) -> Plan:
    result = Plan()
    homes = {
        name: _home(notebook, name, result)
        for name in problem_set.cells("code", solution=True) | problem_set.worth
        if name not in problem_set.by_hand
    }
    plots = written.plots(notebook, problem_set)
    # A person marks a plot by its saved figure, so it runs only if an answer needs it.
    plotting = {one.number for key in plots for one in plots[key] if one.key == key}
    setups = problem_set.setups
    tests = {f"check_{name}" for name in problem_set.worth}
    intact = set()

    for number, cell in enumerate(notebook.cells, start=1):
        text, key = gist(cell.source), grade_id(cell)
        if not text or (cell.cell_type != "code" and number not in homes.values()):
            continue
        original = problem_set.by_text.get(text)
        known = grade_id(original) if original else ""
        intact.add(known)
        checks = known.removeprefix("check_") if known in tests else ""
        if match := ONLY_A_CHECK.fullmatch(text):
            checks = match[1]
        role: Role = "scratch"
        plot = number in plotting and not any(defines(text, name) for name in homes)
        is_tagged = original and "demo" in original.metadata.get("tags", [])
        if answers := tuple(name for name in homes if homes[name] == number):
            role, checks = "answer", ""
        elif known in setups:
            role = "setup"
        elif checks:
            role = "check"
        elif plot or is_tagged or is_released_demo(text):
            role = "demo"
        result.cells.append(Cell(role, cell.source, number, checks, answers))
        if key in tests and role != "check":  # what was written into it runs first
            result.cells.append(Cell("check", "", checks=key.removeprefix("check_")))
        stub = role == "answer" and original and "raise NotImplementedError" in text
        result.untouched &= bool(stub) or role not in ("answer", "scratch")

    _restore_setup(result, problem_set, homes)
    _restore_checks(result, problem_set, homes)
    if setups.keys() - intact - {packs.ID, OPENER}:
        result.notes.append("The set-up cell was missing or changed, and was restored.")
    if lost := [name for name in problem_set.worth if f"check_{name}" not in intact]:
        result.notes.append(
            f"The check of {', '.join(lost)} was missing or changed, and was restored."
        )
    keys = {grade_id(cell) for cell in notebook.cells} - tests
    if foreign := sorted(key[6:] for key in keys if re.fullmatch(r"check_\w+", key)):
        result.notes.append(
            f"Not marked, as no part of {problem_set.name}: {', '.join(foreign)[:200]}."
        )
    result.notes += notebook.metadata.notes
    if files := sorted(notebook.metadata.files):
        result.notes.append(f"It was run with {', '.join(files)[:200]} beside it.")
    for key in problem_set.by_hand:
        result.answers[key] = written.find(notebook, problem_set, key, result.notes)
    result.figures = written.figures(notebook, problem_set)
    return result


def _home(notebook: Node, name: str, result: Plan) -> int | None:
    """The number of the cell that was meant for this answer."""
    cells = dict(enumerate(notebook.cells, start=1))
    labelled = [n for n, cell in cells.items() if grade_id(cell) == name]
    defining = [
        n
        for n, cell in cells.items()
        if (cell.cell_type == "code" or n in labelled) and defines(cell.source, name)
    ]
    functions = [n for n in defining if f"def {name}" in cells[n].source] or defining
    as_code = [n for n in functions if cells[n].cell_type == "code"] or functions
    result.answers[name] = ""
    if not (candidates := as_code or labelled):
        result.notes.append(f"No cell defines {name}.")
        return None

    home = candidates[-1]
    result.answers[name] = cells[home].source
    if len(as_code) == 1 and home not in labelled:
        result.notes.append(f"{name} was found by its name, in cell {home}.")
    if cells[home].cell_type != "code":
        result.notes.append(
            f"Cell {home} had been turned into text, and was run as code."
        )
    return home


def _restore_setup(result: Plan, problem_set: ProblemSet, homes: Homes) -> None:
    """Run each locked cell first or, if released further down, before its exercise."""
    setups = problem_set.setups
    waiting: list[str] = []
    first = True
    for original in problem_set.release.cells:
        key = grade_id(original)
        if key in setups:
            waiting.append(original.source)
        elif key in homes and (first or homes[key]):
            at = 0 if first else result.place_of(homes[key])
            present = {gist(cell.source) for cell in result.cells[: at + 1]}
            result.cells[at:at] = [
                Cell("setup", source)
                for source in waiting
                if gist(source) not in present
            ]
            waiting, first = [], False


def _restore_checks(result: Plan, problem_set: ProblemSet, homes: Homes) -> None:
    """An answer with no check below it gets one, before the next answer."""
    for name in filter(homes.get, problem_set.worth):
        home = result.place_of(homes[name])
        below = result.cells[home + 1 :]
        if not any(cell.checks == name for cell in below):
            ends = (
                i for i, cell in enumerate(below) if cell.role in ("answer", "check")
            )
            at = home + 1 + next(ends, len(below))
            result.cells.insert(at, Cell("check", "", checks=name))
