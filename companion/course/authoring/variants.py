"""Where a course keeps each student's variant of a paper, once it has been issued."""

from pathlib import Path

from companion import files
from companion.course.layout import Course
from companion.grading.practice import codec
from companion.grading.varying.issued import Issued

FOLDER = "variants"


def folder(course: Course, paper: str) -> Path:
    """It exists only if the set differs by student."""
    return course.root / FOLDER / paper


def path(course: Course, paper: str, student: str) -> Path:
    """`student` is an id as the course spells it."""
    return folder(course, paper) / f"{student}.variant"


def students(course: Course, paper: str) -> list[str]:
    """The ids of those who have a variant."""
    return sorted(file.stem for file in folder(course, paper).glob("*.variant"))


def save(file: Path, issued: Issued) -> None:
    files.write(file, codec.encode(issued))


def load(file: Path) -> Issued:
    return codec.decode(file.read_text(encoding="ascii"))
