"""A paper for a self-learner: a fresh variant, and its worked solution on request."""

import secrets
from importlib import import_module
from pathlib import Path

import nbformat
from nbformat import NotebookNode, v4

from companion import content
from companion.grading.judging.silence import silenced
from companion.grading.practice import codec
from companion.grading.practice.pack import Pack
from companion.grading.varying.issued import Issued, Mending
from companion.grading.varying.issuing import issue, seed_for
from companion.grading.varying.sealing import OwnPack
from companion.notebooks import MAX_BYTES, packs, papers, read_notebook

HOW = (
    "This is practice variant {number}, so it needs no id, and its checks are those that "
    "a course would mark it by. Run the cells from the top. Replace each `raise "
    "NotImplementedError()` with your code, and run the check below it. For the worked "
    "solution, with rubrics for the written answers, run `companion practice --solution "
    "NOTEBOOK` in a terminal."
)


def fresh(paper: str, number: int | None, out: Path | None) -> Path:
    """Write a variant of one of our papers. The same `number` gives the same variant."""
    if paper not in content.PAPERS:
        raise ValueError(f"Name a paper: {', '.join(content.PAPERS)}.")
    number = secrets.randbelow(10**6) if number is None else number
    out = out or Path(f"{paper}_{number}.ipynb")
    papers.refuse_overwriting(out)
    with silenced():
        module = import_module(f"companion.papers.{paper}")
    # A course's seeds are hashes of other words, so no number gives one of its variants.
    issued = issue(module.variant, seed_for("practice", paper, number))
    how = HOW.format(number=number)
    notebook = _notebook(f"# {module.TITLE}\n\n{module.INTRODUCTION}\n\n{how}", issued)

    home = {exercise.name: exercise for exercise in issued.seen.exercises}
    checks = tuple(  # to name a planted fault would be to do the exercise
        home[one.name] if isinstance(one.recorded, Mending) else one
        for one in issued.marking
    )
    pack = OwnPack(paper, papers.described(notebook), checks, issued, number)
    _carry(notebook, pack)
    papers.show_statements(notebook, issued.seen)
    papers.save(notebook, out)
    return out


def solution(path: Path, out: Path | None) -> Path:
    """Write the worked solution of a notebook that `fresh` wrote."""
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    try:
        text = read_notebook(data).metadata.practice
        pack = text and Pack.read(text)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    if not isinstance(pack, OwnPack):
        raise ValueError(
            f"{path} was not made by `companion practice`, and so holds no solution. "
            "Those of a course's paper are with its instructor."
        )
    notebook = v4.new_notebook(metadata={"kernelspec": papers.KERNEL})
    unrun: dict[str, dict] = {"code": {"outputs": [], "execution_count": None}}
    notebook.cells = [
        nbformat.from_dict(cell | unrun.get(cell["cell_type"], {}))
        for cell in pack.cells
    ]
    _carry(notebook, pack)
    papers.solve(notebook, pack.issued, f"It is for practice variant {pack.number}.")
    out = out or path.with_name(f"{path.stem}_solution.ipynb")
    papers.save(notebook, out)
    return out


def _notebook(title: str, issued: Issued) -> NotebookNode:
    wanted = [*(slot.imports for slot in issued.slots), "from companion import hint"]
    cells = [
        v4.new_markdown_cell(title, id="title"),
        papers.new_cell("code", papers.imports(wanted), "setup"),
        papers.data_cell(),
        *papers.opening(by_id=False),
        *(cell for slot in issued.slots for cell in papers.question(slot)),
    ]
    return v4.new_notebook(cells=cells, metadata={"kernelspec": papers.KERNEL})


def _carry(notebook: NotebookNode, pack: OwnPack) -> None:
    [cell] = [cell for cell in notebook.cells if cell.id == packs.ID]
    cell.source = packs.holding(codec.encode(pack))
