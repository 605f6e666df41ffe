"""Whose variant of a paper each submission is to be marked by."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from companion import files
from companion.course import names
from companion.course.authoring import variants
from companion.course.intake.latest import Submission
from companion.course.layout import Course


class Settlement(NamedTuple):
    """A person's word on whose variant marks one hand-in."""

    variant: str
    marker: str
    time: str
    reason: str


def how_to_settle(submission: Submission, whose: str = "ID") -> str:
    return (
        f"`companion course settle {submission.problem_set} {submission.student} "
        f"--variant {whose}`"
    )


class Papers:
    """A variant is known by the id under which it was issued.

    `keys(student)` gives all of a student's ids, so a new roster loses nobody's.
    """

    def __init__(
        self,
        course: Course,
        submissions: Iterable[Submission],
        students: Iterable[str],
        keys: Callable[[str], set[str]],
    ) -> None:
        self.course, self.students, self.keys = course, [*students], keys
        self.teams: dict[int, list[str]] = defaultdict(list)
        for submission in submissions:
            self.teams[submission.hand_in.id].append(submission.student)
        rows = course.db.execute(
            "SELECT hand_in, variant, marker, time, reason FROM companion_settlement "
            "ORDER BY id"
        )
        last = {row[0]: Settlement(*row[1:]) for row in rows}
        self.settled = {id: word for id, word in last.items() if word.variant}
        self._issued = cache(self._list)
        self._digest = cache(self._hash)

    def is_paper(self, problem_set: str) -> bool:
        return bool(problem_set) and variants.folder(self.course, problem_set).is_dir()

    def whose(self, problem_set: str, id: str) -> str:
        """The variant of the student with this id, or "" if there is not just one."""
        return self._issued(problem_set).get(names.key(id), "")

    def own(self, submission: Submission) -> list[str]:
        """The variants of those who handed it in: one, unless they are a team."""
        team = self.teams[submission.hand_in.id]
        return sorted({self.whose(submission.problem_set, s) for s in team} - {""})

    def allowed(self, submission: Submission) -> list[str]:
        """Those that it may be marked by."""
        word = self.settled.get(submission.hand_in.id)
        if word and self.whose(submission.problem_set, word.variant):
            return [self.whose(submission.problem_set, word.variant)]
        return self.own(submission)

    def hold(self, submission: Submission) -> str:
        name = submission.problem_set
        if not self.is_paper(name) or self.allowed(submission):
            return ""
        return (
            f"They have no variant of {name}. If they are new, put them on the roster, "
            f"run `companion course release {name}`, and give them the new notebook. If "
            "they worked under another id, say whose variant marks it: "
            f"{how_to_settle(submission)}."
        )

    def fingerprint(self, submission: Submission) -> list[object]:
        """What its marks rest on. No classmate's variant is a part of that."""
        name = submission.problem_set
        if not self.is_paper(name):
            return []
        return [
            [self._digest(name, id) for id in self.allowed(submission)],
            self.settled.get(submission.hand_in.id),
        ]

    def _list(self, problem_set: str) -> dict[str, str]:
        """Each variant, by the key of each id of its student."""
        issued = {
            names.key(id): id for id in variants.students(self.course, problem_set)
        }
        others = defaultdict[str, set[str]](set)
        for student in self.students if issued else ():
            keys = self.keys(student)
            exact = {names.key(student)} & issued.keys()
            for key in keys:
                others[key] |= {issued[k] for k in exact or keys & issued.keys()}
        return {k: min(ids) for k, ids in others.items() if len(ids) == 1} | issued

    def _hash(self, problem_set: str, id: str) -> str:
        return files.digest(
            id, variants.path(self.course, problem_set, id).read_bytes()
        )
