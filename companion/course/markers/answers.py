"""A set's answers that a person marks, as they now stand."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from sqlite3 import Row

from companion import files
from companion.course.gradebook import record, results
from companion.course.gradebook.results import Result
from companion.course.gradebook.state import State
from companion.notebooks import cells


@dataclass(frozen=True)
class Answer:
    """One question in one piece of work. A team's has several `owners`.

    Attributes:
        grounds: A hash of the answer and what it is out of, followed by one of the
            code, data and variant behind it. Then the first alone, as 0.3.0 kept it.
        blank: Whether its own cell holds nothing new, so that it may be elsewhere.
    """

    question: str
    points: float
    owners: list[Result]
    grounds: tuple[str, str]
    blank: bool

    @property
    def students(self) -> str:
        return ", ".join(owner.student for owner in self.owners)

    def rows(self, state: State) -> tuple[list[Row], list[Row]]:
        """Its owners' rows of `grade`, and of `comment`."""
        book = state.assignments[self.owners[0].problem_set]
        return (
            [book.grades(owner.notebook)[self.question] for owner in self.owners],
            [book.comments(owner.notebook)[self.question] for owner in self.owners],
        )


def by_work(state: State, problem_set: str) -> Iterator[list[Answer]]:
    """The answers in each piece of work that is graded. A team's comes once."""
    works = defaultdict(list)
    for result in results.results(state):
        if result.problem_set == problem_set and result.notebook and result.submission:
            works[result.submission.hand_in.id].append(result)
    for owners in works.values():
        release = state.sets.release(problem_set)
        marked = record.load(state.assignments[problem_set], owners[0].notebook)
        assert marked
        blank = record.blanks(marked, release)
        answers = []
        for name, points in cells.points(release, manual=True).items():
            own = files.digest(points, record.ground(marked, name, blank))
            grounds = f"{own} {files.digest(record.behind(marked, name))}", own
            is_blank = name in blank or name not in marked.answers
            answers.append(Answer(name, points, owners, grounds, is_blank))
        yield answers
