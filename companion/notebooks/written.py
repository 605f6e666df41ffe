"""Find a written or plotted answer, wherever under its question the student put it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from companion.notebooks import outputs
from companion.notebooks.problem_sets import ProblemSet
from companion.notebooks.reading import Node, defines, gist, grade_id

DRAWS = re.compile(r"(?m)^[^#\n]*(\b(plt|sns)\.|plot\w*[.(]|\.hist\()")
STUB = re.compile(r"(?: *(?:#.*|raise NotImplementedError.*)(?:\n|\Z))*+")
ONLY_THE_ID = re.compile(
    r"(?:(?:#.*|from companion import .*|paper|paper *= *my_paper\(.*)(?:\n|\Z))++"
)


class Placed(NamedTuple):
    """A student's cell, lined up with the release.

    Attributes:
        number: Its number in the notebook, from 1.
        key: The id of the released cell that it is, or else its own.
        place: The index in the release of that cell, or of the last one above it.
        changed: Whether its text is none that was released.
    """

    number: int
    cell: Node
    key: str
    place: int
    changed: bool


def line_up(notebook: Node, problem_set: ProblemSet) -> Iterator[Placed]:
    """Blank answers all read the same, so an unlabelled one is the next that is due."""
    released = problem_set.release.cells
    order = {grade_id(cell): place for place, cell in enumerate(released)}
    texts: dict[str, list[int]] = {}
    for place, cell in enumerate(released):
        texts.setdefault(gist(cell.source), []).append(place)
    place = -1
    for number, cell in enumerate(notebook.cells, start=1):
        key = grade_id(cell)
        alike = texts.get(gist(cell.source), []) if cell.source else []
        if alike and key not in problem_set.by_hand:
            due = next((at for at in alike if at >= place), alike[-1])
            key = grade_id(released[due])
        place = order.get(key, place)
        yield Placed(number, cell, key, place, not alike)


def beside(notebook: Node, problem_set: ProblemSet, key: str) -> list[Placed]:
    """The answer's own cell, its question, and the cells that were added by them."""
    order = {grade_id(c): at for at, c in enumerate(problem_set.release.cells)}
    return [
        one
        for one in line_up(notebook, problem_set)
        if one.place in (order[key] - 1, order[key])
        if one.key in order
        or one.cell.cell_type != "code"
        or not any(defines(one.cell.source, name) for name in problem_set.worth)
    ]


def plots(notebook: Node, problem_set: ProblemSet) -> dict[str, list[Placed]]:
    """The cells in the place of each answer that is code."""
    return {
        key: beside(notebook, problem_set, key)
        for key, cell in problem_set.by_hand.items()
        if cell.cell_type == "code"
    }


def own_code(notebook: Node, problem_set: ProblemSet) -> list[Placed]:
    """The code cells that the student wrote or changed, but for the one with their id."""
    return [
        one
        for one in line_up(notebook, problem_set)
        if one.cell.cell_type == "code" and one.changed and one.cell.source.strip()
        if not ONLY_THE_ID.fullmatch(gist(one.cell.source))
    ]


def code_by_hand(notebook: Node, problem_set: ProblemSet) -> dict[str, list[Placed]]:
    """The code in each answer that a person marks: its own cell, and any added by it."""
    own = {one.number for one in own_code(notebook, problem_set)}
    released = {grade_id(cell) for cell in problem_set.release.cells}

    def belongs(one: Placed, key: str) -> bool:
        if one.number in own:
            return one.key == key or one.key not in released
        is_code = one.key == key and one.cell.cell_type == "code"
        return is_code and not STUB.fullmatch(
            gist(one.cell.source)
        )  # it came with some

    return {
        key: [one for one in beside(notebook, problem_set, key) if belongs(one, key)]
        for key in problem_set.by_hand
    }


def unsaved(notebook: Node, problem_set: ProblemSet) -> list[str]:
    """The answers in code that lack their output: all of it, or the figure of a plot."""
    found = []
    for key, cells in code_by_hand(notebook, problem_set).items():
        saved = [notebook.metadata.outputs[one.number - 1] for one in cells]
        kinds = {one.kind for cell in saved for one in outputs.read(cell)}
        draws = "note" in kinds or any(DRAWS.search(one.cell.source) for one in cells)
        lacks = not kinds or (draws and "figure" not in kinds)
        if cells and lacks and problem_set.by_hand[key].cell_type == "code":
            found.append(key)
    return found


def figures(notebook: Node, problem_set: ProblemSet) -> dict[str, list[str]]:
    """The figures that were saved there, as `data:` URIs."""
    saved = notebook.metadata.figures
    return {
        key: [figure for one in cells for figure in saved[one.number - 1]]
        for key, cells in plots(notebook, problem_set).items()
    }


def find(notebook: Node, problem_set: ProblemSet, key: str, notes: list[str]) -> str:
    """All that is new in the answer's place: its question, its cell, and cells by them.

    If that place is untouched the result is the released text, and only then.
    """
    released = problem_set.release.cells
    ids = [grade_id(cell) for cell in released]
    given, question = problem_set.by_hand[key], released[ids.index(key) - 1]
    labelled, present, parts = False, False, []
    for one in beside(notebook, problem_set, key):
        cell = one.cell
        labelled |= grade_id(cell) == key
        if not one.changed:
            present |= one.key == key and gist(cell.source) == gist(given.source)
        elif one.key == grade_id(question):
            if question.cell_type != "code":
                rest = cell.source.replace(question.source.strip(), "").strip()
                parts.append(_as(given, rest, "markdown"))
        elif one.key == key and given.cell_type != "code":
            parts.append(cell.source)
        else:
            parts.append(_as(given, cell.source, cell.cell_type))
    if not (parts or labelled or present) and given.cell_type != "code":
        parts = [  # the question is gone too
            one.cell.source
            for one in line_up(notebook, problem_set)
            if one.cell.cell_type != "code" and one.changed
            if one.key not in problem_set.by_hand
        ]
    parts = list(dict.fromkeys(filter(str.strip, parts)))
    if len(parts) > 1 or (parts and (present or not labelled)):
        which = f" to {key}" * (len(problem_set.by_hand) > 1)
        notes.append(
            f"The written answer{which} was gathered from outside its own cell."
        )
    return "\n\n".join(parts) or (given.source if present else "")


def _as(answer: Node, text: str, kind: str) -> str:
    """Text from a cell of some kind, made fit to stand in the answer's cell."""
    if not text.strip() or (kind == "code") == (answer.cell_type == "code"):
        return text
    if kind == "code":
        return f"~~~~python\n{text}\n~~~~"
    return "\n".join(f"# {line}" for line in text.splitlines())
