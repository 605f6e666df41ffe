"""The cells of a source notebook that are written from private exercises."""

from collections.abc import Iterator, Sequence

from nbformat import NotebookNode, v4

from companion.course.authoring.private import Private
from companion.grading.kinds.written import Written
from companion.grading.probes import parameters_of
from companion.grading.varying.issued import Slot
from companion.notebooks import cells, packs, papers
from companion.notebooks.papers import new_cell

type Entry = Private | Slot  # an exercise for all, or the place of one that varies

SOLUTION = "{0}### BEGIN SOLUTION\n{0}{1}\n{0}### END SOLUTION"
UNSOLVED = SOLUTION.format("    ", "...")
SET_UP = ("setup", "own_setup")  # the second is for a notebook that has the first
OPENING = (*SET_UP, papers.WHO, papers.STORY)
TAG = "private"  # a cell with this tag is written afresh at each release
ELSEWHERE = "For a student's model answer, run `companion course solution`."
HOW = (
    "Run the cells from the top. Replace each `raise NotImplementedError()` with your "
    "code, run its cell, and run the check below it. Your marks will come from other "
    "inputs than the check's."
)


def new_notebook(name: str, title: str = "", introduction: str = "") -> NotebookNode:
    parts = [f"# {title or name.replace('_', ' ').capitalize()}", introduction, HOW]
    first = v4.new_markdown_cell("\n\n".join(filter(None, parts)), id="title")
    return v4.new_notebook(cells=[first], metadata={"kernelspec": papers.KERNEL})


def with_private(old: list[NotebookNode], own: Sequence[Entry]) -> list[NotebookNode]:
    """A cell from which the instructor has taken our tag is theirs, and stays.

    The cell of practice data is always ours. It comes back empty.
    """
    taken = {_id(cell) for cell in old if not _is_ours(cell)}
    new = {c.id: _ours(c) for one in own for c in _cells(one) if c.id not in taken}
    kept: list[NotebookNode] = []
    places = []  # where the set-up stood, and where each exercise begins
    for cell in old:
        if _id(cell) == packs.ID or (_is_ours(cell) and _id(cell) in OPENING):
            places.append(len(kept))
        elif not _is_ours(cell):
            kept.append(cell)
        elif cell.get("id") in new:
            kept.append(new.pop(cell.id))
    closing = bool(kept) and kept[-1].source.startswith("## Before you hand in")
    end = len(kept) - closing
    kept[end:end] = new.values()
    if not own:
        return kept
    ids = {f"{start}{name_of(e)}" for e in own for start in ("", "about_", "heading_")}
    places += [at for at, cell in enumerate(kept) if _id(cell) in ids]
    first = min(places)
    while first < len(kept) and _id(kept[first]) in SET_UP:
        first += 1
    above, below = kept[:first], kept[first:]
    free = next((id for id in SET_UP if id not in taken), None)
    opening = [*_set_up(own, above, free)]
    if any(isinstance(entry, Slot) for entry in own):
        opening += [cell for cell in papers.opening() if cell.id not in taken]
    return [*above, *map(_ours, opening), *below]


def name_of(entry: Entry) -> str:
    return entry.name if isinstance(entry, Slot) else entry.exercise.name


def _set_up(
    own: Sequence[Entry], above: list[NotebookNode], id: str | None
) -> Iterator[NotebookNode]:
    """The imports that no locked cell above has, and then the cell for practice data."""
    locked = [c for c in above if c.cell_type == "code" and cells.meta(c).get("locked")]
    there = {line for cell in locked for line in cell.source.splitlines()}
    wanted = [(e if isinstance(e, Slot) else e.exercise).imports for e in own]
    wanted += ["from companion import hint"] * any(map(_is_checked, own))
    if (text := papers.imports(wanted, there)) and id:
        yield new_cell("code", text, id)
    yield papers.data_cell()


def _is_checked(entry: Entry) -> bool:
    if isinstance(entry, Slot):
        return entry.kind == "code"
    return not isinstance(entry.exercise, Written)


def _varied(slot: Slot) -> Iterator[NotebookNode]:
    """Each student has a solution of their own, so the source has none."""
    for cell in papers.question(slot):
        if cell.id == slot.name and slot.kind == "code":
            cell.source = cell.source.replace(papers.STUB, UNSOLVED)
        elif cell.id == slot.name:
            cell.source = SOLUTION.format("", "# " * (slot.kind == "plot") + ELSEWHERE)
        yield cell


def _cells(entry: Entry) -> Iterator[NotebookNode]:
    if isinstance(entry, Slot):
        yield from _varied(entry)
        return
    exercise, name, points = entry.exercise, entry.exercise.name, entry.exercise.points
    worth = f"{points:g} point" + "s" * (points != 1)
    about = f"about_{name}"
    if isinstance(exercise, Written):
        title = name.replace("_", " ").capitalize()
        text = f"## {title} ({worth}, marked by your instructor)\n\n{entry.statement}"
        if exercise.plot:
            text += (
                "\n\nRun the cell before you save: the marker sees its saved figure."
            )
        yield v4.new_markdown_cell(text, id=about)
        kind = "code" if exercise.plot else "markdown"
        solved = SOLUTION.format("", exercise.for_the_marker)
        yield new_cell(kind, solved, name, solution=True, points=points)
        return
    text = f"## `{name}` ({worth})\n\n{entry.statement}"
    text += f'\n\nFor a hint, run `hint("{name}")` in a new cell.'
    yield v4.new_markdown_cell(text, id=about)
    stub = f"def {name}({parameters_of(exercise.reference)}):\n{UNSOLVED}"
    yield new_cell("code", stub, name, solution=True)
    check = f'from companion import check\n\ncheck("{name}", {name})'
    yield new_cell("code", check, f"check_{name}", points=points)


def _ours(cell: NotebookNode) -> NotebookNode:
    cell.metadata.setdefault("tags", []).append(TAG)
    return cell


def _id(cell: NotebookNode) -> str:
    return cells.meta(cell).get("grade_id") or cell.get("id", "")


def _is_ours(cell: NotebookNode) -> bool:
    return TAG in cell.metadata.get("tags", [])
