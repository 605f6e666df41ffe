"""A course as it stood when grades.csv was last written, for pages to be made from."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from companion.course import names, run
from companion.course.formgrader import jobs
from companion.course.gradebook.assignment import Assignment
from companion.course.gradebook.results import Result
from companion.course.layout import Course, open_course
from companion.course.reports import writing
from companion.course.settings import Settings
from companion.notebooks import cells


@dataclass(frozen=True)
class Overview:
    """Read while the course was open, so that showing it keeps no other command waiting.

    Attributes:
        course: Its gradebook is closed.
        sets: The name of each set to list.
        releases: The students' copy of each set that has one.
        assignments: Their connection is closed: see `Assignment.using`.
        students: nbgrader's row for each, by their id there.
        flagged: The submitted notebooks that a marker has flagged.
        notices: What a person should know that belongs to no one set.
    """

    root: Path
    course: Course
    settings: Settings
    results: list[Result]
    sets: list[str]
    releases: dict[str, cells.Notebook]
    assignments: dict[str, Assignment]
    due: dict[str, datetime]
    students: dict[str, dict[str, Any]]
    flagged: set[str]
    notices: list[str]

    def find(self, problem_set: str = "", student: str = "") -> list[Result]:
        """The results for a set and for a student's id in nbgrader. "" stands for any."""
        return [
            result
            for result in self.results
            if result.problem_set and problem_set in ("", result.problem_set)
            if not student or student == names.folder(result.student)
        ]

    def to_mark(self, problem_set: str) -> list[Result]:
        """In the order of their random ids, so that a marker cannot tell whose is whose."""
        graded = [result for result in self.find(problem_set) if result.notebook]
        return sorted(graded, key=lambda result: result.notebook)

    def local(self, moment: datetime | None) -> str:
        """A time as the course's clocks show it."""
        zone = self.settings.zone
        return f"{moment.astimezone(zone):%Y-%m-%d %H:%M:%S %Z}" if moment else ""


def sources(root: Path, private: Iterable[list[str]]) -> dict[Path, tuple[int, int]]:
    """The size and date of each file that an overview rests on: far quicker than one."""
    patterns = ["[!.]*.*", "source/*/*", "release/*/*", "submitted/*/*/*"]
    patterns += ["variants/*/*"]
    patterns += ["source/*/*/**/*", "individual/*/*/**/*"]  # data files
    paths = [path for pattern in patterns for path in root.glob(pattern)]
    found = {}
    for path in [*paths, *(root / module for modules in private for module in modules)]:
        with suppress(OSError):
            facts = path.stat()
            found[path] = facts.st_size, facts.st_mtime_ns
    return found


def take(root: Path) -> Overview:
    """Bring all that is written from the gradebook up to date, and read it."""
    with open_course(root) as course:
        state, db = run.survey(course), course.db
        results = writing.write_all(state)
        used = {*course.settings.sets, *(result.problem_set for result in results)}
        sets = [
            name
            for name in course.settings.known_sets
            if name in used or course.notebook("source", name).exists()
        ]
        notices = [*state.warnings, course.unsafe_config]
        notices += [
            f"{result.student} is held, in no set. {result.reason}"
            for result in results
            if not result.problem_set
        ]
        notices += [
            f"{name} is not one of the course's sets. Plain `jupyter lab` shows it."
            for name in jobs.other_assignments(root)
        ]
        dates = db.execute(
            "SELECT name, duedate FROM assignment WHERE duedate NOT NULL"
        )
        flagged = db.execute("SELECT id FROM submitted_notebook WHERE flagged")
        known = {*map(names.folder, state.names)}
        return Overview(
            root=course.root,
            course=course,
            settings=course.settings,
            results=results,
            sets=sets,
            releases={
                name: state.sets.release(name)
                for name in sets
                if name in state.sets.paths
            },
            assignments=state.assignments,
            due={n: datetime.fromisoformat(d).replace(tzinfo=UTC) for n, d in dates},
            students={
                row["id"]: dict(row)
                for row in db.execute("SELECT * FROM student")
                if row["id"] in known
            },
            flagged={id for (id,) in flagged},
            notices=[*filter(None, notices)],
        )
