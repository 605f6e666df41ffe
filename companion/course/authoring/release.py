"""Make the students' copy of a set, with nbgrader, from the course's source/."""

import json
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

from companion import content, files
from companion.course.authoring import catalogue, composing, private, proving
from companion.course.authoring.data_files import DataFiles
from companion.course.layout import Course
from companion.grading.practice import codec
from companion.grading.practice.pack import Pack, Practice
from companion.notebooks import bundled, cells, packs


def release(
    course: Course, name: str, say: Callable[[str], object] = str
) -> tuple[Path, list[str]]:
    """Prove the set's private exercises, add them to its source, and release it.

    That takes some seconds an exercise, so `say` is told of each as it begins.
    Returns the students' copy, and where their checks fall short of the marking.
    """
    own = private.load(course, name)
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
    if name in (path.stem for path in content.solutions()):
        catalogue.copy_source(course, name)
    source = course.notebook("source", name)
    notebook = (
        nbformat.read(source, 4) if source.exists() else composing.new_notebook(name)
    )
    if (with_own := composing.with_private(notebook.cells, own)) != notebook.cells:
        notebook.cells = with_own
        files.write(source, nbformat.writes(notebook))

    if (data := DataFiles(course, name)).obstacle:
        raise ValueError(data.obstacle)
    with TemporaryDirectory(dir=course.root, prefix=".release") as scratch:
        _generate(course, name, Path(scratch))
        if own:
            _add_practice(Path(scratch, name, source.name), source, practices)
        for path in filter(Path.is_file, Path(scratch).rglob("*")):
            files.write(
                course.root / "release" / path.relative_to(scratch), path.read_bytes()
            )
    notices += data.release()
    released = catalogue.Sets(course)
    if obstacle := released.obstacle(name):
        raise ValueError(f"It is released, but cannot be marked yet. {obstacle}")
    # This raises if a cell's points are not its check's.
    if not (released.load(name).exercises or released.load(name).by_hand):
        raise ValueError(
            f"{name} has no exercise. Name one under [private] in course.toml."
        )
    return course.notebook("release", name), notices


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


def _add_practice(copy: Path, source: Path, practices: list[Practice]) -> None:
    """The data describes the students' copy, so it holds nothing that they lack.

    The source gets it too, so that its checks run, and nbgrader alone can release it.
    """
    described = [
        {
            key: cell[key]
            for key in ("id", "cell_type", "metadata", "source")
            if key in cell
        }
        for cell in nbformat.read(copy, 4).cells
    ]
    pack = Pack(copy.stem, json.loads(json.dumps(described)), tuple(practices))
    try:
        text = codec.encode(pack)
    except codec.TooLarge as error:
        raise ValueError(
            f"The practice data of {copy.stem} cannot go in one notebook, as {error}. "
            "Move some of its exercises to another set."
        ) from None
    for path in (copy, source):
        notebook: NotebookNode = nbformat.read(path, 4)
        cell = cells.named(notebook)[packs.ID]
        cell["source"] = packs.holding(text)
        if "checksum" in cells.meta(cell):
            cells.meta(cell)["checksum"] = compute_checksum(cell)
        files.write(path, nbformat.writes(notebook))
