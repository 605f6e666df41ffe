"""Read a notebook as it was handed in, keeping only what marking needs."""

import filecmp
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from companion.notebooks import hosted, packs, pictures

MAX_BYTES = 50 * 2**20
MAX_CELLS = 2000
MAX_CHARACTERS = 2 * 2**20  # of source, leaving out pictures pasted into the text

OTHER_FILES = {
    rb"%PDF": "a PDF",
    rb"PK\x03\x04": "a zip archive or an Office document",
    rb"(?i)\s*<(!doctype|html)": "a web page",
    rb"\{\\rtf": "rich text",
    rb"\s*(#|import |from |def )": "a script or plain text",
}
LINK = re.compile(r"(?<=\]\()[^\s()]*+(?=\))")
SAVE = "Hand in the .ipynb file that Jupyter saves."


class Node(dict[str, Any]):
    """A part of a notebook, like nbformat's, which takes seconds to import."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


def read_notebook(data: bytes, files: Mapping[str, Path] = {}) -> Node:
    """A notebook's cells. Raises `ValueError`, with the reason, if it is none.

    `files` are those that came with it, by the names that it would call them. They
    are in the result's metadata, with its `pictures`, each cell's `saved` text,
    `figures` and raw `outputs`, the text of any `practice` data, and the hash of each
    data file that was `released` with it. `supply` adds the data files themselves.
    """
    if len(data) > MAX_BYTES:
        raise ValueError(
            f"The file is larger than {MAX_BYTES // 2**20} MB. Clear its outputs."
        )
    if not data.strip():
        raise ValueError("The file is empty.")
    for pattern, kind in OTHER_FILES.items():
        if re.match(pattern, data[:200]):
            raise ValueError(f"The file is {kind}, not a notebook. {SAVE}")
    try:
        content = json.loads(data)
    except UnicodeDecodeError:
        raise ValueError(
            f"The file is not UTF-8 text, as a notebook is. {SAVE}"
        ) from None
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"The file is cut short or damaged: it is not valid JSON ({error})."
        ) from None

    match content:
        case {"cells": list(cells)} | {"worksheets": [{"cells": list(cells)}]}:
            pass
        case _:
            raise ValueError(f"The file is JSON, but not a notebook. {SAVE}")
    if len(cells) > MAX_CELLS:
        raise ValueError(f"The notebook has more than {MAX_CELLS} cells.")
    album = pictures.Album(files)
    saved = [_printed(cell) for cell in cells]
    figures = [pictures.saved_with(cell) for cell in cells]
    outputs = [isinstance(cell, dict) and cell.get("outputs") for cell in cells]
    cells = [_cell(number, cell, album) for number, cell in enumerate(cells, start=1)]
    practice = lift_practice(cells)
    if sum(len(cell["source"]) for cell in cells) > MAX_CHARACTERS:
        raise ValueError(
            f"The notebook's cells hold over {MAX_CHARACTERS:,} characters."
        )
    metadata = Node(files=dict(files), pictures=album.pictures, saved=saved)
    metadata |= {"figures": figures, "practice": practice, "outputs": outputs}
    metadata |= {"released": _released(content), "supplied": {}, "notes": []}
    return Node(cells=cells, metadata=metadata, nbformat=4, nbformat_minor=5)


def supply(notebook: Node, data: Mapping[str, Path]) -> None:
    """Give a notebook its set's data files. They displace any that came with it."""
    own, differing = notebook.metadata.files, []
    folders = {parent.as_posix() for name in data for parent in Path(name).parents}
    for name in [*own]:
        above = (parent.as_posix() for parent in Path(name).parents)
        if name in data or name in folders or any(map(data.__contains__, above)):
            theirs = own.pop(name)
            if name not in data or not filecmp.cmp(theirs, data[name], shallow=False):
                differing.append(name)
    notebook.metadata["supplied"] = dict(data)
    if differing:
        notebook.metadata.notes.append(
            f"The course's own {', '.join(sorted(differing))[:200]} was used, and not the "
            "different one that was handed in."
        )


def _released(content: Any) -> dict[str, str]:
    """The notebook says this of itself, so it is only for `companion check`."""
    match content:
        case {"metadata": {"companion": {"files": {**named}}}}:
            return {str(name): str(digest) for name, digest in named.items()}
    return {}


def lift_practice(cells: list[Node]) -> str | None:
    """Take the practice data out of these cells, and return it undecoded."""
    found = None
    for cell in cells:
        cell["source"], text = packs.lift(cell.source)
        found = text if found is None else found
    return found


def _printed(cell: Any) -> str:
    """The text of the outputs that were saved with a cell."""
    texts = []
    match cell:
        case {"outputs": list(outputs)}:
            for output in outputs:
                match output:
                    case {"data": {"text/plain": text}} | {"text": text}:
                        lines = text if isinstance(text, list) else [text]
                        texts.append("".join(map(str, lines)))
    return "\n".join(texts)


def _cell(number: int, cell: Any, album: pictures.Album) -> Node:
    match cell:
        case {"source": source} | {"input": source} if isinstance(source, str | list):
            if not all(isinstance(line, str) for line in source):
                raise ValueError(f"Cell {number} is damaged: its source is not text.")
        case _:
            raise ValueError(f"Cell {number} is damaged: it has no source.")
    text = re.sub(r"\r\n?", "\n", "".join(source)).encode(errors="replace").decode()
    kind, name = cell.get("cell_type"), cell.get("id")
    if kind not in ("code", "markdown", "raw", "heading"):
        raise ValueError(f"Cell {number} is damaged: its type is {str(kind)[:20]!r}.")
    clean = Node(
        {
            "cell_type": kind if kind in ("code", "markdown") else "raw",
            "id": name if isinstance(name, str) else f"cell-{number}",
            "metadata": {},
            "source": hosted.lift(text),
        }
    )
    if kind == "code":
        clean |= {"outputs": [], "execution_count": None}
    else:
        clean["source"] = album.collect(clean.source, cell.get("attachments"))
    match cell:
        case {"metadata": {"nbgrader": {"grade_id": str(grade_id)}}}:
            clean["metadata"] = {"nbgrader": {"grade_id": grade_id}}
    return clean


def grade_id(cell: Node) -> str:
    """nbgrader's name for a cell or, if an editor has stripped that, the cell's id."""
    return cell["metadata"].get("nbgrader", {}).get("grade_id") or cell.get("id", "")


def gist(source: str) -> str:
    """A cell's text, less the spaces and blank lines that editors add and remove.

    A link to a page is the same whether it leads to the workbook or to the site.
    """
    source = LINK.sub(_page_of, source)
    return "\n".join(filter(None, map(str.rstrip, source.splitlines())))


def _page_of(link: re.Match[str]) -> str:
    page, _, suffix = link[0].partition("#")[0].rpartition("/")[2].rpartition(".")
    return page if "/" in link[0] and suffix in ("ipynb", "html") else link[0]


def defines(source: str, name: str) -> bool:
    """Whether code looks as if it defines this name at its top level."""
    pattern = rf"(?m)^(def +{re.escape(name)}\b|{re.escape(name)} *=(?!=))"
    return re.search(pattern, source) is not None
