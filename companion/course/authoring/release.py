"""Make the students' copy of a set, with nbgrader, from the course's source/."""

import logging
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from nbformat import NotebookNode
from nbgrader.converters import GenerateAssignment
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import SaveCells
from nbgrader.utils import capture_log, compute_checksum

from companion import content, files, home
from companion.course.authoring import (
    catalogue,
    composing,
    papers,
    private,
    proving,
    variants,
    wheel,
)
from companion.course.authoring.data_files import DataFiles
from companion.course.authoring.varied import Author
from companion.course.layout import Course
from companion.grading.practice import codec
from companion.grading.practice.pack import Pack, Practice
from companion.grading.varying.issued import Slot
from companion.notebooks import bundled, cells, hosted, packs
from companion.notebooks.papers import BLANK, described


def release(
    course: Course,
    name: str,
    say: Callable[[str], object] = str,
    *,
    redraw: bool = False,
    with_wheel: bool = False,
) -> tuple[Path, list[str]]:
    """Prove the set's private exercises, add them to its source, and release it.

    That takes some seconds an exercise, so `say` is told of each as it begins. If the set
    varies, each student without a variant gets one or, to `redraw`, every student.
    Returns the students' copy, and where their checks fall short of the marking.
    """
    home.find()  # a bad setting is refused now, and not after all the drawing
    own, author = private.load(course, name), Author.of(course, name)
    _check_wanted(course, name, author, redraw)
    given = cells.named(bundled()[name].release) if name in bundled() else {}
    practices, notices = [], []
    for entry in own:
        if entry.exercise.name in given:
            raise ValueError(
                f"In {entry.path.name}: {name} has a cell {entry.exercise.name!r} "
                "already. Choose another name."
            )
        say(f"Proving {entry.exercise.name}.")
        practice, notice = proving.prepare(entry, course.seed)
        practices += [practice] if practice else []
        notices += [f"{entry.exercise.name}: {notice}"] if notice else []
    drawn = None
    if author:
        taken = {*given, *(entry.exercise.name for entry in own)}
        drawn = papers.prepare(course, author, taken, say, redraw)
    notices += drawn.notices if drawn else papers.set_aside(course, name)
    entries = _in_order(course, name, own, drawn.sample.slots if drawn else ())
    if name in (path.stem for path in content.solutions()):
        catalogue.copy_source(course, name)
    source = course.notebook("source", name)
    if source.exists():
        notebook = nbformat.read(source, 4)
    else:
        notebook = composing.new_notebook(name, *(author.heading if author else ()))
    if (with_own := composing.with_private(notebook.cells, entries)) != notebook.cells:
        notebook.cells = with_own
        files.write(source, nbformat.writes(notebook))

    if (data := DataFiles(course, name)).obstacle:
        raise ValueError(data.obstacle)
    with TemporaryDirectory(dir=course.root, prefix=".release") as scratch:
        _generate(course, name, Path(scratch))
        if entries:
            _add_practice(Path(scratch, name, source.name), source, practices, drawn)
        for path in filter(Path.is_file, Path(scratch).rglob("*")):
            files.write(
                course.root / "release" / path.relative_to(scratch), path.read_bytes()
            )
    notices += data.release()
    notices += _for_hosts(course.notebook("release", name), with_wheel)
    released = catalogue.Sets(course)
    if obstacle := released.obstacle(name):
        raise ValueError(f"It is released, but cannot be marked yet. {obstacle}")
    # This raises if a cell's points are not its check's.
    if not (drawn or released.load(name).exercises or released.load(name).by_hand):
        raise ValueError(
            f"{name} has no exercise. Name one under [private] in course.toml."
        )
    return course.notebook("release", name), notices


def _for_hosts(copy: Path, with_wheel: bool) -> list[str]:
    """Let the students' copy install the package. A set that has had a wheel keeps one."""
    name = ""
    if with_wheel or any(copy.parent.glob(wheel.PATTERN)):
        name = wheel.write(copy.parent).name
    files.write(copy, hosted.prepare(copy.read_bytes(), name))
    if name:
        return [f"Students who lack the package also need {name}, beside the notebook."]
    if found := home.find():
        return [f"Where the package is missing, it is installed from {found.url}."]
    return []


def _check_wanted(
    course: Course, name: str, author: Author | None, redraw: bool
) -> None:
    """Refuse at once what would otherwise be found out after all the drawing."""
    if author and name not in (course.settings.sets or [name]):
        raise ValueError(f"First add {name} to the `sets` in course.toml.")
    has_variants = variants.folder(course, name).exists()
    if has_variants and not (author or redraw):
        raise ValueError(
            f"Students have variants of {name}, but none of its modules under [private] "
            "now defines `variant`. Put that back, or add --redraw to set them aside."
        )
    if redraw and not (author or has_variants):
        raise ValueError(f"{name} is the same for all, so there is nothing to redraw.")


def _in_order(
    course: Course, name: str, own: list[private.Private], slots: tuple[Slot, ...]
) -> list[composing.Entry]:
    """That of the modules in course.toml."""
    paths = [course.root / module for module in course.settings.private.get(name, [])]

    def place(entry: composing.Entry) -> int:
        path = course.root / entry.module if isinstance(entry, Slot) else entry.path
        return paths.index(path) if path in paths else len(paths)

    return sorted([*own, *slots], key=place)


def _generate(course: Course, name: str, into: Path) -> None:
    folder = CourseDirectory(
        root=str(course.root), assignment_id=name, release_directory=into.name
    )
    log = logging.Logger("release", logging.WARNING)
    converter = GenerateAssignment(folder, no_database=True, log=log)
    converter.preprocessors.remove(SaveCells)  # the gradebook has one writer
    outcome = capture_log(converter)
    if not outcome["success"]:
        source = course.notebook("source", name)
        raise ValueError(f"nbgrader cannot release {source}:\n{outcome.get('log', '')}")


def _add_practice(
    copy: Path, source: Path, practices: list[Practice], drawn: papers.Papers | None
) -> None:
    """The data describes the students' copy, so it holds nothing that they lack.

    The source gets it too, so that its checks run, and nbgrader alone can release it.
    """
    notebooks: dict[Path, NotebookNode] = {
        p: nbformat.read(p, 4) for p in (copy, source)
    }
    if drawn:
        named = cells.named(notebooks[copy])
        # The data grows with the class, and must not make the set seem to have changed.
        cells.meta(named[packs.ID]).pop("checksum", None)
        for cell in (named[s.name] for s in drawn.sample.slots if s.kind == "plot"):
            if composing.TAG in cell["metadata"].get("tags", []):
                _rewrite(cell, BLANK["plot"])  # nbgrader's stub would stop Run All
    pack = Pack(copy.stem, described(notebooks[copy]), tuple(practices))
    try:
        text = drawn.encode(pack) if drawn else codec.encode(pack)
    except codec.TooLarge as error:
        raise ValueError(
            f"The practice data of {copy.stem} cannot go in one notebook, as {error}. "
            "Move some of its exercises to another set."
        ) from None
    for path, notebook in notebooks.items():
        _rewrite(cells.named(notebook)[packs.ID], packs.holding(text))
        files.write(path, nbformat.writes(notebook))


def _rewrite(cell: cells.Cell, source: str) -> None:
    cell["source"] = source
    if "checksum" in cells.meta(cell):
        cells.meta(cell)["checksum"] = compute_checksum(cell)
