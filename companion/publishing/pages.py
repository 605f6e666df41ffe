"""A page's source and its run, joined into the notebook that myst-nb renders."""

import re
from pathlib import Path

import nbformat
from nbformat import NotebookNode, v4

from companion.notebooks import chapters
from companion.publishing.execute import ChapterRun

PROBLEM_SET = re.compile(r"\]\(\.\./\.\./exercises/\w+/(\w+)\.ipynb\)")
WIDGET = "application/vnd.jupyter.widget-view+json"


def is_worth_showing(output: dict) -> bool:
    """False for a progress bar, the blank that it leaves, and a library's log."""
    data = output.get("data", {})
    is_blank = "text/plain" in data and not data["text/plain"].strip()
    return output.get("name") != "stderr" and WIDGET not in data and not is_blank


def describe_figure(cell: NotebookNode, numbers: dict[str, str], name: str) -> None:
    """Hand `alt` and `caption` to myst-nb, and insist on both for a figure."""
    shown = [output.data for output in cell.outputs if "data" in output]
    is_image = any(kind.startswith("image/") for data in shown for kind in data)
    where = f"{name}: the cell that starts `{cell.source.partition(chr(10))[0]}`"
    if is_image and not (cell.metadata.get("alt") and cell.metadata.get("caption")):
        raise ValueError(f"{where} draws a figure, so it needs `alt` and `caption`.")
    if "caption" in cell.metadata:
        if len(shown) != 1:
            raise ValueError(
                f"{where} has one caption for {len(shown)} outputs. "
                "Draw one figure, and end the cell with plt.show()."
            )
        cell.metadata.mystnb = {
            "image": {"alt": cell.metadata.get("alt", "")},
            "figure": {"caption": chapters.fill(cell.metadata.caption, numbers)},
        }


def with_outputs(path: Path, run: ChapterRun) -> NotebookNode:
    """The page with its outputs and numbers in place, and without its hidden cells."""
    page = chapters.read(path)
    page.cells = [cell for cell in page.cells if not chapters.is_hidden(cell)]
    outputs = iter(run.outputs)
    for cell in page.cells:
        if cell.cell_type == "code":
            cell.outputs = nbformat.from_dict(
                [*filter(is_worth_showing, next(outputs))]
            )
            describe_figure(cell, run.numbers, path.name)
        else:
            text = chapters.fill(cell.source, run.numbers)
            cell.source = PROBLEM_SET.sub(r"](../sets/\1.md)", text)  # its page
    page.metadata.language_info = {"name": "python", "pygments_lexer": "ipython3"}
    return page


def as_text(text: str) -> NotebookNode:
    """A page that has no code to run."""
    return v4.new_notebook(cells=[v4.new_markdown_cell(text)])


def outline(path: Path) -> NotebookNode:
    """Only a page's headings and labels: enough for links to it to resolve."""
    cells = [cell for cell in chapters.read(path).cells if cell.cell_type == "markdown"]
    text = re.sub(r"(?ms)^```.*?^```", "", "\n".join(cell.source for cell in cells))
    lines = re.findall(r"(?m)^#{1,3} .+$|^\(\S+\)=$", text)
    return as_text("\n\n".join([*lines, "This page is left out of the preview."]))
