"""The cells of a paper, which are the same for every student, and its worked solution."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import nbformat
from nbformat import NotebookNode, v4

from companion import files
from companion.grading.kinds.written import Written
from companion.grading.varying.issued import Issued, Seen, Slot
from companion.grading.varying.story import story
from companion.notebooks import cells, hosted, packs
from companion.notebooks.problem_sets import OPENER

KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}
IMPORT = re.compile(r"(import|from) [\w., ]+")
WHO, STORY = OPENER, "my_story"  # the ids of the two cells that open a paper
OPENING = "from companion import my_paper\n\npaper = my_paper({})"
STUB = "    # YOUR CODE HERE\n    raise NotImplementedError()"
BLANK = {"prose": "YOUR ANSWER HERE", "plot": "# YOUR CODE HERE"}


def new_cell(
    kind: str, source: str, id: str, *, solution: bool = False, **points: float
) -> NotebookNode:
    """A cell that nbgrader knows: an answer, a check if it has `points`, or locked."""
    flags = {"grade": bool(points), "solution": solution, "locked": not solution}
    meta = {"grade_id": id, "schema_version": 3, "task": False, **flags, **points}
    make = v4.new_code_cell if kind == "code" else v4.new_markdown_cell
    return make(source, id=id, metadata={"nbgrader": meta})


def data_cell(source: str = packs.EMPTY) -> NotebookNode:
    cell = new_cell("code", source, packs.ID)
    cell.metadata["jupyter"] = {"source_hidden": True}
    return cell


def imports(wanted: Iterable[str], there: Iterable[str] = ()) -> str:
    """Each line once, and none that is `there` already."""
    lines: list[str] = []
    for text in map(str.strip, wanted):
        if all(map(IMPORT.fullmatch, text.splitlines())):
            lines += [x for x in text.splitlines() if x not in {*there, *lines}]
        elif text not in lines:  # it is more than a list of imports, so it stays whole
            lines.append(text)
    return "\n".join(lines)


def opening(*, by_id: bool = True) -> Iterator[NotebookNode]:
    """The cells that open the paper, and show its story."""
    ask = '""' * by_id
    note = "  # type your id between the quotes" * by_id
    yield v4.new_code_cell(OPENING.format(ask) + note, id=WHO)
    yield _showing(STORY, "")


def question(slot: Slot) -> Iterator[NotebookNode]:
    """As the student gets it. No cell raises, so that Run All shows every statement."""
    name, points = slot.name, slot.points
    worth = f"{points:g} point" + "s" * (points != 1)
    if slot.kind == "code":
        text = f"## {slot.title or f'`{name}`'} ({worth})\n\n"
        text += f'For a hint, run `hint("{name}")` in a new cell.'
    else:
        title = slot.title or name.replace("_", " ").capitalize()
        text = f"## {title} ({worth}, marked by a person)"
    yield v4.new_markdown_cell(text, id=f"heading_{name}")
    yield _showing(f"about_{name}", f'"{name}"')
    if slot.has_working:
        note = "# Your working goes here, such as a fit. The answer goes below."
        metadata = {"tags": ["demo"]}
        yield v4.new_code_cell(note, id=f"working_{name}", metadata=metadata)
    if slot.kind == "code":
        stub = f"def {name}({slot.arguments}):\n{STUB}"
        yield new_cell("code", stub, name, solution=True)
        check = f'from companion import check\n\ncheck("{name}", {name})'
        yield new_cell("code", check, f"check_{name}", points=points)
    else:
        kind = "code" if slot.kind == "plot" else "markdown"
        yield new_cell(kind, BLANK[slot.kind], name, solution=True, points=points)


def show_statements(notebook: NotebookNode, seen: Seen) -> None:
    """Save with each `paper.show` what it shows, so that it can be read unrun."""
    texts = {f"about_{name}": text for name, text in seen.statements.items()}
    texts[STORY] = story(seen)
    for cell in notebook.cells:
        if cell.cell_type == "code" and (text := texts.get(cell.get("id"))):
            shown = {"text/markdown": text, "text/plain": text}
            cell.outputs = [v4.new_output("display_data", shown)]


def solve(notebook: NotebookNode, issued: Issued, preface: str) -> None:
    """Fill in a student's copy. The notes go where none is taken for a written answer."""
    sources, notes = {}, {}
    for slot in issued.slots:
        name, worked = slot.name, issued.worked[slot.name]
        sources[f"working_{name}"] = worked.working
        sources[name] = worked.solution
        if slot.kind != "code":
            plot = slot.kind == "plot"
            written = Written(name, worked.rubric, plot, worked.solution, "")
            sources[name] = written.for_the_marker
        if worked.remarks:
            notes[f"heading_{name}"] = f"**About this solution.** {worked.remarks}"
    for cell in notebook.cells:
        cell.source = sources.get(cell.get("id")) or cell.source
        if note := notes.get(cell.get("id")):
            cell.source = f"{cell.source.splitlines()[0]}\n\n{note}"
    show_statements(notebook, issued.seen)

    asked = [
        f"{number}. {words}\n\n    *A good answer:* {answer}"
        for number, (words, answer) in enumerate(issued.oral.items(), start=1)
    ]
    oral = ["### Questions for a short oral", *asked] * bool(asked)
    text = "\n\n".join(["## Worked solution", preface, *oral])
    notebook.cells.insert(1, v4.new_markdown_cell(text, id="worked_solution"))


def described(notebook: NotebookNode) -> list[cells.Cell]:
    """Its cells as plain data, for a pack."""
    keys = ("id", "cell_type", "metadata", "source")
    kept = [{key: cell[key] for key in keys if key in cell} for cell in notebook.cells]
    return json.loads(json.dumps(kept))


def _showing(id: str, argument: str) -> NotebookNode:
    return v4.new_code_cell(
        f"paper.show({argument})", id=id, metadata={"tags": ["demo"]}
    )


def refuse_overwriting(path: Path) -> None:
    if path.suffix != ".ipynb":
        raise ValueError(f"The name of a notebook ends in .ipynb, unlike {path}.")
    if path.exists():
        raise ValueError(f"{path} exists already. Give --out another name.")


def save(notebook: NotebookNode, path: Path) -> None:
    refuse_overwriting(path)
    files.write(path, hosted.prepare(nbformat.writes(notebook).encode()))
