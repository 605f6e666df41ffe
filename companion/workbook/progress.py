"""A student's own marks, for one notebook or a whole workbook, as an instructor's are."""

import hashlib
import re
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from companion.grading.practice import codec
from companion.notebooks import (
    MAX_BYTES,
    Marked,
    Marker,
    ProblemSet,
    bundled,
    cannot_confine,
    read_notebook,
    recognise,
)
from companion.notebooks.reading import Node, gist, supply


@dataclass(frozen=True)
class Work:
    """A file and how it did. One that cannot be read has no problem set.

    `needs` names the files beside it that it uses. If it is a course's paper, `whose`
    says for whom it was checked.
    """

    path: Path
    problem_set: ProblemSet | None
    marked: Marked
    needs: tuple[str, ...] = ()
    whose: str = ""

    @property
    def unwritten(self) -> list[str]:
        """The written and plotted answers that are still missing."""
        cells = self.problem_set.by_hand if self.problem_set else {}
        return [
            key
            for key, cell in cells.items()
            if gist(self.marked.answers.get(key, "")) in ("", gist(cell.source))
        ]

    @property
    def undrawn(self) -> list[str]:
        """The plotted answers that have code, but no saved output for the marker."""
        return [key for key in self.marked.unsaved if key not in self.unwritten]

    @property
    def to_do(self) -> list[str]:
        """The exercises that are not yet right."""
        return [name for name, v in self.marked.verdicts.items() if not v.faultless]


def check_notebook(path: Path, seed: int = 0) -> Work:
    """Raises `ValueError`, with the reason, if the notebook can be given no mark."""
    with TemporaryDirectory() as scratch:
        try:
            notebook = _read(path)
            problem_set, whose = _opened(notebook, Path(scratch))
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
        with _marker(seed) as marker:
            marked = marker.mark(notebook, problem_set)
    if marked.hold:
        raise ValueError(f"{path}: {marked.hold}")
    return Work(
        path, problem_set, marked, tuple(sorted(notebook.metadata.files)), whose
    )


def check_workbook(folder: Path, seed: int = 0) -> list[Work]:
    """Each problem set at the top of a folder, and each notebook that cannot be read."""
    with TemporaryDirectory() as scratch:
        return _check_all(folder, seed, Path(scratch))


def _check_all(folder: Path, seed: int, scratch: Path) -> list[Work]:
    found, jobs = [], []
    for path in sorted(folder.glob("[!.]*.ipynb")):
        notebook = None
        try:
            notebook = _read(path)
            problem_set, _ = _opened(notebook, scratch)
            jobs.append(((path, problem_set), notebook, problem_set))
        except (ValueError, OSError) as error:
            is_ours = notebook is None or notebook.metadata.practice is not None
            if is_ours or path.stem in bundled():  # or it is only notes
                found.append(Work(path, None, Marked(hold=str(error))))
    if not (found or jobs):
        raise ValueError(
            f"There is no problem set in {folder}. `companion start` makes a workbook."
        )
    with _marker(seed) as marker:
        found += [Work(*key, marked) for key, marked in marker.mark_many(jobs)]
    return sorted(found, key=lambda work: work.path)


def _opened(notebook: Node, scratch: Path) -> tuple[ProblemSet, str]:
    """Its set or, of a paper, the variant for the id that is typed, and whose that is."""
    problem_set = _set_of(notebook)
    if not (problem_set.asked and problem_set.practice):
        return problem_set, ""
    from companion.workbook import papers  # a plain set can do without

    seen, whose = papers.typed_in(notebook, problem_set.practice)
    file = Path(mkdtemp(dir=scratch), papers.HANDED_IN)
    file.write_text(codec.encode(replace(seen, exercises=())), encoding="ascii")
    supply(notebook, {**notebook.metadata.supplied, papers.HANDED_IN: file})
    return problem_set.varied(seen.exercises, seen.exercises), whose


def _set_of(notebook: Node) -> ProblemSet:
    """One of the book's, unless it carries the practice data of an instructor's."""
    if (practice := notebook.metadata.practice) is not None:
        return recognise(notebook, [_carried(practice)])
    try:
        return recognise(notebook, bundled().values())
    except ValueError as error:
        raise ValueError(
            f"{error} If it is your instructor's own, it needs the folded cell of "
            "practice data that it came with."
        ) from None


@cache
def _carried(practice: str) -> ProblemSet:
    """So that two copies of a notebook are of one set."""
    return ProblemSet.carried(practice)


def _read(path: Path) -> Node:
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    notebook = read_notebook(data, _named_files(read_notebook(data), path.parent))
    _supply_released(notebook, path.parent)
    return notebook


def _supply_released(notebook: Node, folder: Path) -> None:
    """Give it the data files that came with it, and say where marking will differ."""
    found, missing, changed = {}, [], []
    for name, digest in notebook.metadata.released.items():
        if Path(name).anchor or ".." in Path(name).parts:
            continue
        if not (path := folder / name).is_file():
            missing.append(name)
            continue
        found[name] = path
        with path.open("rb") as file:
            if digest and digest != hashlib.file_digest(file, "sha256").hexdigest():
                changed.append(name)
    supply(notebook, found)
    for these, what in [
        (missing, "Missing from the notebook's folder"),
        (changed, "Changed since your instructor released it"),
    ]:
        if these:
            notebook.metadata.notes.append(
                f"{what}: {', '.join(these)[:150]}. Marking uses the course's own copy."
            )


def _named_files(notebook: Node, folder: Path) -> dict[str, Path]:
    """The files beside a notebook that its code imports or names, to be handed in too."""
    texts = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    found: dict[str, Path] = {}
    while texts:
        text = texts.pop()
        modules = re.findall(r"(?m)^ *(?:import|from|%run) +(\w+)", text)
        quoted = re.findall(r"""["'](\w[\w ./-]{0,99}\.\w{1,5})["']""", text)
        for name in {*(f"{module}.py" for module in modules), *quoted} - {*found}:
            if ".." not in name and (path := folder / name).is_file():
                found[name] = path
                if name.endswith(".py"):
                    texts.append(path.read_text(encoding="utf-8", errors="replace"))
    return found


def _marker(seed: int) -> Marker:
    """Confined where that is possible, so that nothing differs from a class's run."""
    return Marker(seed, confined=cannot_confine() is None)
