"""Fit a notebook for a hosted Jupyter, such as Colab, which has no workbook.

It gets a cell that installs the package, and its links go to the site. Whoever reads a
notebook for marking lifts that cell's code out, so it is never run, stored or compared.
"""

import inspect
import json
import re
import textwrap
from importlib import metadata
from urllib.parse import unquote

from companion import content, home
from companion.notebooks import cells
from companion.notebooks.installer import install_companion

ID = "install_companion"
TITLE = "# @title Install the companion, if it is missing"  # Colab folds it under this
CODE = re.compile(
    rf"(?m)^(?:{TITLE}|def {ID}\(.*(?:\n(?:[ \t)].*|$))*+|{ID}\([^()]*+\))"
)
LINK = re.compile(r"\]\((?:\.\./)?(?:chapters/)?(\w+)\.ipynb#?([^\s()]*)\)")

# What the notebooks need. The rest of the package's dependencies are for grading, or are
# Jupyter itself, and to upgrade that would break its host.
LIBRARIES = {
    "arviz", "beautifulsoup4", "blackjax", "cloudpickle", "h5netcdf", "hypothesis",
    "jax", "jinja2", "lazy-loader", "matplotlib", "nbformat", "numba", "numpy", "nutpie",
    "openpyxl", "pandas", "pymc", "rich", "scipy", "typer", "xarray",
}  # fmt: skip
ANY_VERSION = ["ipywidgets"]  # it must match the host's front end


def libraries() -> list[str]:
    """Those requirements, with the versions that the package asks for."""
    asked = metadata.requires(home.DISTRIBUTION) or []
    return [r for r in asked if re.split(r"[^\w-]", r)[0] in LIBRARIES] + ANY_VERSION


def install_cell(package: str) -> cells.Cell:
    """`package` is what pip takes: a git+ address, or a wheel beside the notebook."""
    listed = textwrap.fill(" ".join(libraries()), 80, break_on_hyphens=False)
    listed = textwrap.indent(f'"""\n{listed}\n"""', "    ")
    call = f"{ID}(\n    {json.dumps(package)},\n{listed},\n)"
    return {
        "cell_type": "code",
        "execution_count": None,
        "id": ID,
        "metadata": {"cellView": "form", "jupyter": {"source_hidden": True}},
        "outputs": [],
        "source": f"{TITLE}\n{inspect.getsource(install_companion)}\n\n{call}",
    }


def prepare(file: bytes, wheel: str = "") -> bytes:
    """A notebook's file, made to install from this wheel, or else from the project's home.

    With neither, it is returned as it is.
    """
    found = home.find()
    if not (package := wheel or (found and found.package)):
        return file
    notebook = json.loads(file)
    kept = [cell for cell in notebook["cells"] if not is_install_cell(cell)]
    for cell in kept:
        if cell["cell_type"] == "markdown" and not cells.meta(cell):  # no checksum
            cell["source"] = LINK.sub(_to_site, "".join(cell["source"]))
    under_title = sum(cell["cell_type"] == "markdown" for cell in kept[:1])
    kept.insert(under_title, cell := install_cell(package))
    if notebook["nbformat_minor"] < 5:  # before cells had ids
        del cell["id"]
    text = json.dumps(notebook | {"cells": kept}, indent=1, ensure_ascii=False)
    return f"{text}\n".encode()


def lift(source: str) -> str:
    """A cell's source without the install code. Whatever a student added stays."""
    if f"\ndef {ID}(" not in f"\n{source}":
        return source
    return CODE.sub(lambda code: "\n" * code[0].count("\n"), source).rstrip()


def is_install_cell(cell: cells.Cell) -> bool:
    source = "".join(cell["source"])
    return bool(source) and not lift(source)


def _to_site(link: re.Match[str]) -> str:
    pages = {path.stem: "chapters" for path in content.chapters()}
    pages |= {path.stem: "sets" for path in content.problem_sets()}
    if link[1] not in pages:
        return link[0]
    address = home.page(f"{pages[link[1]]}/{link[1]}", unquote(link[2]))
    return f"]({address})" if address else link[0]
