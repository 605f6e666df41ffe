"""A course's problem sets: the book's, as the course released them, and its own."""

from functools import cache, partial

from companion import content, files
from companion.course.authoring import private, variants
from companion.course.authoring.data_files import DataFiles
from companion.course.layout import Course
from companion.notebooks import ProblemSet, cells
from companion.problems import fingerprint
from companion.problems.registry import SET_OF


class Sets:
    """Every set that a notebook could belong to, whether or not the course takes it."""

    def __init__(self, course: Course) -> None:
        self.course = course
        self.paths = {path.stem: path for path in content.problem_sets()}
        for name in course.settings.known_sets:
            if (released := course.notebook("release", name)).is_file():
                self.paths[name] = released
        self.load = cache(self._load)
        self.release = cache(self._release)
        self.obstacle = cache(self._obstacle)
        self.data = cache(partial(DataFiles, course))
        self.fingerprint = cache(self._fingerprint)

    def is_paper(self, name: str) -> bool:
        """Whether it differs by student."""
        return variants.folder(self.course, name).is_dir()

    def _load(self, name: str) -> ProblemSet:
        own = private.load(self.course, name)
        return ProblemSet.load(self.paths[name], private.checked(own))

    def _release(self, name: str) -> cells.Notebook:
        """The students' copy, with each cell's source as one string."""
        return ProblemSet.load(self.paths[name]).release

    def _obstacle(self, name: str) -> str:
        """Why this set's submissions cannot be marked, or "" once it is in the course."""
        settings = self.course.settings
        if name not in settings.known_sets or name not in (settings.sets or [name]):
            return f"{name} is not among the `sets` in course.toml."
        unreleased = f"Run `companion course release {name}` first."
        if not self.course.notebook("release", name).exists():
            own = name in settings.private or name in content.PAPERS
            if own or not copy_source(self.course, name):
                return unreleased
            files.write(
                self.course.notebook("release", name), self.paths[name].read_bytes()
            )
        points = cells.points(self.release(name), manual=False)
        graded = points | cells.points(self.release(name), manual=True)
        for entry in private.load(self.course, name):
            if graded.get(entry.graded_cell) != entry.exercise.points:
                return unreleased
        known = [*SET_OF, *(exercise.name for exercise in self.load(name).private)]
        known += self.load(name).asked if self.is_paper(name) else []
        if self.load(name).asked and not self.is_paper(name):
            return (
                f"{name} differs by student, but {variants.FOLDER}/{name} is missing. Put "
                "back a copy of it."
            )
        if odd := sorted(points.keys() - {f"check_{exercise}" for exercise in known}):
            return (
                f"In {name}, the test cell {odd[0]} is not the check of any exercise."
            )
        if fault := self.data(name).obstacle:
            return fault
        if added := self._added_tests(name):
            return (
                f"In source/{name}, {added[0]} holds tests that marking would not run. "
                "Take them out, and write a private exercise instead."
            )
        return ""

    def _added_tests(self, name: str) -> list[str]:
        """Marks come from the exercises, and never from running a test cell."""
        if not (path := self.course.notebook("source", name)).exists():
            return []
        tests = ProblemSet.load(path).cells("code", grade=True, solution=False)
        return [
            id
            for id, cell in tests.items()
            if "HIDDEN TESTS" in cell.source
            or (id.removeprefix("check_") in SET_OF and "assert " in cell.source)
        ]

    def _fingerprint(self, name: str) -> str:
        """A hash of all in the course that a set's marks depend on, but for variants."""
        modules = self.course.settings.private.get(name, [])
        paths = [self.course.root / module for module in modules]
        return files.digest(
            self.course.seed,
            self.course.settings.limits,
            self.release(name),
            *(path.read_bytes() for path in paths if not private.varies(path)),
        )


def copy_source(course: Course, name: str) -> bool:
    """Give the course the book's solved notebook. False if it has another already."""
    solved = (content.ROOT / "solutions" / name / f"{name}.ipynb").read_bytes()
    if not (path := course.notebook("source", name)).exists():
        files.write(path, solved)
    return path.read_bytes() == solved


@cache
def checker() -> str:
    """A hash of the checks' code and of the libraries' versions: see `fingerprint`."""
    code = (path.read_bytes() for path in fingerprint.sources())
    return files.digest(fingerprint.versions(), *code)
