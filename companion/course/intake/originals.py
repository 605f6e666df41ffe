"""Keep a file that was handed in, and find out what it is."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from companion import files
from companion.course import names
from companion.course.authoring.catalogue import Sets
from companion.course.hand_in import Sender
from companion.course.layout import Course
from companion.course.lms.parts import Entry
from companion.notebooks import cells, read_notebook, recognise, written

SHARED = Path("originals", ".shared")  # no student's folder begins with a dot
DATA = re.compile(rb'load_practice\((?:\\n|[\s",])*\\"')  # as it stands in the JSON
LARGE = 50_000  # bytes of data, from which a paper's are kept once for the class


@dataclass(frozen=True)
class File:
    """A file, once read. Its `kind` is "notebook", "broken" or "other"."""

    sender: Sender
    path: str
    modified: str
    kind: str
    named: str  # the set that its name mentions
    problem_set: str = ""
    problem: str = ""
    kept: str = ""
    digest: str = ""
    code: str = ""  # a hash of its cells, and of the figures of any plotted answer


def keep(course: Course, sets: Sets, entry: Entry, sender: Sender) -> File:
    """Copy a file into the course's originals/, whatever it holds."""
    kind = "broken" if ".ipynb" in entry.parts[-1].lower() else "other"
    named = next((name for name in sets.paths if name in entry.parts[-1]), "")
    file = File(sender, entry.path, entry.modified, kind, named)
    candidates, data = [sets.load(name) for name in sets.paths], b""
    try:
        data = entry.read()
        digest = files.digest(data)
        kept = Path("originals", names.folder(sender.student), digest[:12])
        kept /= names.folder(Path(entry.parts[-1]).stem) + _suffix(entry.parts[-1])
        data = _without_class_data(course, sets, data)
        files.write(course.root / kept, data)
        file = replace(file, kept=kept.as_posix(), digest=digest)
        notebook = read_notebook(data)
        file = replace(file, kind="other")  # a chapter, say, unless it is recognised
        found = recognise(notebook, candidates)
    except ValueError as reason:
        guess = _guess(sets, data) if file.kind == "broken" else ""
        return replace(file, problem=str(reason), problem_set=guess)
    code = _code(notebook)
    if any((figures := written.figures(notebook, found)).values()):
        code = files.digest(code, figures)
    return replace(file, kind="notebook", problem_set=found.name, code=code)


def _without_class_data(course: Course, sets: Sets, data: bytes) -> bytes:
    """Each copy of a paper carries the papers of all. Those are put in a file of their own.

    The notebook has that file's path in their place, and is otherwise as it came.
    """
    start = found.end() if (found := DATA.search(data)) else len(data)
    if (end := data.find(b'"', start) - 1) - start < LARGE:
        return data
    shared = SHARED / f"{files.digest(text := data[start:end])[:24]}.txt"
    rest = b"".join([data[:start], shared.as_posix().encode(), data[end:]])
    try:
        papers = [sets.load(name) for name in sets.paths if sets.is_paper(name)]
        recognise(read_notebook(rest), papers)
    except ValueError:
        return data
    files.write(course.root / shared, text)
    return rest


def essence(data: bytes) -> str:
    """A hash that running or saving a notebook leaves as it is."""
    try:
        return _code(read_notebook(data))
    except ValueError:
        return files.digest(data)


def _code(notebook: cells.Notebook) -> str:
    """Running the last cell adds an empty one, so those are left out."""
    texts = [(cell["cell_type"], cell["source"].strip()) for cell in notebook["cells"]]
    pictures = sorted(notebook["metadata"]["pictures"].values())
    return files.digest([text for text in texts if text[1]], pictures)


def _suffix(name: str) -> str:
    suffix = Path(name).suffix[:10]
    return suffix if suffix[1:].isalnum() else ""


def _guess(sets: Sets, data: bytes) -> str:
    """The set of a notebook that cannot be read, from the cells' ids left in it."""
    for name in sets.paths:
        checks = cells.points(sets.release(name), manual=False)
        if any(f'"{check}"'.encode() in data for check in checks):
            return name
    return ""
