"""An instructor's own exercises: one module each, whose docstring is the statement."""

import inspect
import keyword
import re
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path
from types import ModuleType

from companion import files
from companion.course.layout import Course
from companion.grading.exercise import BaseExercise
from companion.grading.kinds.written import Written
from companion.grading.verdict import CheckerFault
from companion.notebooks import packs
from companion.problems.registry import SET_OF

# Names of cells and of functions that a released notebook has already.
TAKEN = {"title", "setup", "own_setup", packs.ID, "check", "hint", "load_practice"}
TAKEN_IN_A_PAPER = ("paper", "my_paper", "my_story", "worked_solution")


@dataclass(frozen=True)
class Private:
    """An exercise, the author's words for it, and the module that has both."""

    exercise: BaseExercise | Written
    words: str
    path: Path

    @property
    def statement(self) -> str:
        """The author's words, and then those that are made from the exercise."""
        made = "" if isinstance(self.exercise, Written) else self.exercise.statement
        return f"{self.words}\n\n{made}".strip()

    @property
    def graded_cell(self) -> str:
        """The id of the cell that carries its points."""
        return "check_" * (not isinstance(self.exercise, Written)) + self.exercise.name


def checked(entries: Iterable[Private]) -> list[BaseExercise]:
    """The exercises that a check marks, and not a person."""
    return [e.exercise for e in entries if not isinstance(e.exercise, Written)]


def load(course: Course, problem_set: str) -> list[Private]:
    """The exercises that course.toml adds to a set, less those that vary by student."""
    paths = [
        course.root / name for name in course.settings.private.get(problem_set, [])
    ]
    for path, step in product(paths, ["source", "release"]):
        if path.resolve().is_relative_to(course.root / step):
            raise ValueError(
                f"{path.name} is in {step}/, whose files students are given. Move it to "
                "the course's own folder."
            )
    found = [read(path) for path in paths if not varies(path)]
    if len({entry.exercise.name for entry in found}) < len(found):
        raise ValueError(f"Two private exercises of {problem_set} have the same name.")
    return found


def read(path: Path) -> Private:
    """The exercise in a module. Raises `ValueError`, with the cause and the line."""
    return _read(path, path.read_bytes())


def module(path: Path) -> ModuleType:
    """The module as its file stands now. It is run once."""
    return _module(path, path.read_bytes())


def varies(path: Path) -> bool:
    """Whether a module defines `variant(rng)`, in place of an `EXERCISE`."""
    names = vars(module(path))
    return "EXERCISE" not in names and callable(names.get("variant"))


def check_name(name: str, *, varied: bool = False) -> None:
    """It will name a function, a cell and a column."""
    if not re.fullmatch(r"[A-Za-z]\w{0,49}", str(name), re.ASCII) or keyword.iskeyword(
        name
    ):
        raise ValueError(
            f"{name!r} must be a function's name: up to 50 letters, digits and _."
        )
    if name in SET_OF:
        raise ValueError(f"{name!r} is the name of an exercise of the book.")
    in_paper = name in TAKEN_IN_A_PAPER or name.startswith(("heading_", "working_"))
    if name in TAKEN or name.startswith(("check_", "about_")) or (varied and in_paper):
        raise ValueError(f"{name!r} is a name that the notebook itself uses.")


def run(path: Path, source: bytes) -> ModuleType:
    """Run a module, without putting its folder where students' code could import from."""
    module = ModuleType(f"private_{files.digest(path, source)[:12]}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    with located(path):
        exec(compile(source, path, "exec"), vars(module))
    return module


@contextmanager
def located(path: Path) -> Iterator[None]:
    """Turn an error into a `ValueError` that gives the last line of the author's file."""
    try:
        yield
    except Exception as error:
        lines: list[int | None] = []
        cause: BaseException | None = error
        while cause:  # the first cause comes last, and is the nearest to the fault
            frames = traceback.extract_tb(cause.__traceback__)
            lines = [f.lineno for f in frames if f.filename == str(path)] or lines
            cause = cause.__cause__
        what = f"{type(error).__name__}: {error}"
        if isinstance(error, SyntaxError) and error.filename == str(path):
            lines, what = [error.lineno], f"SyntaxError: {error.msg}"
        elif isinstance(error, AssertionError | CheckerFault) and not lines:
            what = str(error)
        where = f", line {lines[-1]}" if lines else ""
        raise ValueError(f"In {path.name}{where}: {what}") from error


_module = cache(run)


@cache
def _read(path: Path, source: bytes) -> Private:
    module = _module(path, source)
    exercise = getattr(module, "EXERCISE", None)
    if not isinstance(exercise, BaseExercise | Written):
        raise ValueError(
            f"{path.name} should define EXERCISE, as in EXERCISE = log_density(...), "
            "or else `variant(rng)`. "
            "`companion course exercise` writes a file to start from."
        )
    try:
        check_name(exercise.name)
    except ValueError as error:
        raise ValueError(f"In {path.name}: {error}") from None
    if not isinstance(exercise.points, int | float) or not 0 <= exercise.points < 1e6:
        raise ValueError(
            f"In {path.name}, `points` should be a number from 0 up, not "
            f"{exercise.points!r}."
        )
    if not (words := inspect.getdoc(module)):
        raise ValueError(
            f"{path.name} needs a docstring: the statement that students read."
        )
    return Private(exercise, words, path)
