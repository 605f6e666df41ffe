"""The problem sets and a sample of each paper, as notebooks and as pages to read."""

import re
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from companion import content, home
from companion.notebooks import packs
from companion.publishing import execute

SAMPLE = 1  # which variant of each paper the site shows
DRAW = """from pathlib import Path
from companion.workbook.practice import fresh
print(fresh({name!r}, {number}, Path("paper.ipynb")).read_text(encoding="utf-8"))"""

# By its folder in book/, what a page says under its title.
NOTES = {
    "sets": "A new workbook already has this set.",
    "papers": "This page is one variant of many, and `companion practice {name}` makes "
    "you another. In a course, every student has their own.",
}
INVITATION = """:::{{admonition}} To solve it
:class: tip

<a href="{name}.ipynb" download>Download the notebook</a> into \
[your workbook](../guides/student.md#set-up){or_colab}. {note}
:::"""
CHAPTER_LINK = re.compile(r"\]\(chapters/(\w+)\.ipynb#?([^)]*)\)")
DISPLAYED = re.compile(r"\$\$(.+?)\$\$", re.DOTALL)


def is_one(docname: str) -> bool:
    """Whether this is such a page, as "sets/ps5_jacobians" and "papers/paper1" are."""
    return docname.partition("/")[0] in NOTES


def notebook(docname: str, store: Path) -> bytes:
    """The file that a student is given. A paper's is cached in the folder `store`."""
    folder, name = docname.split("/")
    if folder == "sets":
        [path] = [path for path in content.problem_sets() if path.stem == name]
        return path.read_bytes()
    plan = [("shown", DRAW.format(name=name, number=SAMPLE)), execute.LAST_STEP]
    [outputs] = execute.run_steps(plan, name, store).outputs
    return "".join(o["text"] for o in outputs if o.get("name") == "stdout").encode()


def page(docname: str, file: bytes) -> str:
    """That notebook as MyST, with a link to it under the title."""
    folder, name = docname.split("/")
    cells = nbformat.reads(file.decode(), as_version=4).cells
    text = "\n\n".join(as_myst(cell) for cell in cells if cell.id != packs.ID)
    title, _, rest = text.partition("\n")
    opening, mark, questions = rest.partition("\n## ")
    opening = re.sub(r"(?m)^#{3,} ", "## ", opening)  # a page may skip no level
    colab = (found := home.find()) and found.colab(docname)
    invitation = INVITATION.format(
        name=name,
        or_colab=f", or [open it in Colab]({colab})" if colab else "",
        note=NOTES[folder].format(name=name),
    )
    return "\n\n".join([title, invitation, opening + mark + questions])


def as_myst(cell: NotebookNode) -> str:
    """Prose, the statement that a cell shows, or code. A demonstration is folded."""
    shown = [output.data["text/markdown"] for output in cell.get("outputs", [])]
    if cell.cell_type == "markdown" or shown:
        text = CHAPTER_LINK.sub(to_page, "\n\n".join(shown) or cell.source)
        text = DISPLAYED.sub(one_a_line, text)
        return text.replace("YOUR ANSWER HERE", "*Your answer goes here.*")
    code = f"````python\n{cell.source}\n````"
    if "demo" in cell.metadata.get("tags", []) and "\n" in cell.source:
        return f":::{{admonition}} Show the code\n:class: dropdown\n\n{code}\n:::"
    return code


def to_page(link: re.Match[str]) -> str:
    """A link to a chapter's notebook, as one to its page."""
    anchor = re.sub(r"%\w\w|[^\w-]", "", link[2].lower())
    return f"](../chapters/{link[1]}.md{'#' * bool(anchor)}{anchor})"


def one_a_line(maths: re.Match[str]) -> str:
    """Formulas that stand side by side, set one below another to suit a phone."""
    formulas = maths[1].strip()
    if "\\qquad" in formulas and "\\begin" not in formulas:
        lines = " \\\\\n".join(part.strip() for part in formulas.split("\\qquad"))
        formulas = f"\\begin{{gathered}}\n{lines}\n\\end{{gathered}}"
    return f"\n\n$$\n{formulas}\n$$\n\n"
