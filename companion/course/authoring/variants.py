"""Where a course keeps each student's variant of a paper, once it has been issued."""

import re
from pathlib import Path

from companion import files
from companion.course import names
from companion.course.layout import Course
from companion.course.lms import enrolment
from companion.grading.practice import codec
from companion.grading.varying.issued import Issued

FOLDER = "variants"
SAMPLE = ".sample"  # a variant that is nobody's. No student's file begins with a dot
DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)")  # no file's name on Windows


def folder(course: Course, paper: str) -> Path:
    """It exists only if the set differs by student."""
    return course.root / FOLDER / paper


def path(course: Course, paper: str, student: str) -> Path:
    """`student` is their id in the course, in any case."""
    return folder(course, paper) / file_name(student)


def file_name(student: str) -> str:
    """Safe on any disk, and the same on one that takes no notice of case."""
    key = names.key(student)
    return f"{'_' * bool(DEVICE.match(key))}{key}.variant"


def students(course: Course, paper: str) -> list[str]:
    """The ids of those who have a variant, as the roster spells them if it has them."""
    if not (found := [*folder(course, paper).glob("*.variant")]):
        return []
    spelt = {file_name(id): id for id in enrolment.load(course.root).students}
    return sorted(spelt.get(file.name, file.stem) for file in found)


def save(file: Path, issued: Issued) -> None:
    files.write(file, codec.encode(issued))


def load(file: Path) -> Issued:
    """Raises `ValueError`, in words for an instructor, if it cannot be read."""
    try:
        if isinstance(issued := codec.decode(file.read_text(encoding="ascii")), Issued):
            return issued
    except ValueError as error:
        if str(error) in (codec.NEWER, codec.OTHER):
            raise ValueError(
                f"{file} was written by another version of the companion. Install the "
                "one that released the paper."
            ) from error
    raise ValueError(f"{file} is damaged. Put back a copy of it.")
