"""The class report: who needs a person, how marks are spread, and what to reteach."""

import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from companion.course.gradebook.results import Result
from companion.course.reports.fairness import Kind, by_structure
from companion.course.reports.questions import Mark

BINS = 10
MAX_MISTAKES = 10
MARKED_DOWN = "Marked down by hand"
# What differs between two messages of one kind: a file, a number, a name in code.
PARTICULARS = re.compile(r"^[^:]*\.\w+: |\(.*?\)|`.*?`|\S*(?:[\d_/]|\.\w)\S*")
# What differs between two variants' words for one mistake.
OWN_WORDS = re.compile(r"`[^`]*`|\$[^$]*\$|(?<!\w)\d+(?:\.\d+)?")

type Cases = dict[str, list[Result]]  # the students that each message is about


class Trouble(NamedTuple):
    """How many students lost marks on a section. One can be both wrong and blank."""

    section: str
    students: int
    wrong: int
    blank: int


@dataclass
class Tally:
    """One set's results, counted after any overrule and before extra credit."""

    name: str
    heading: str
    results: list[Result] = field(default_factory=list)
    marks: dict[str, dict[str, Mark]] = field(default_factory=dict)  # question, student
    structures: dict[str, Mapping[str, str]] = field(default_factory=dict)  # in a paper

    def add(self, result: Result, marks: Iterable[Mark]) -> None:
        self.results.append(result)
        for mark in marks:
            self.marks.setdefault(mark.name, {})[result.student] = mark

    def having(self, status: str) -> list[Result]:
        return [result for result in self.results if result.status == status]

    def flagged(self, *, blocking: bool) -> list[Result]:
        """Those whose flags keep a mark from being final, or those whose flags do not."""
        return [
            r
            for r in self.having("graded")
            if r.flags and blocking == bool(r.total is None or r.needs_person)
        ]

    @property
    def exercises(self) -> dict[str, dict[str, Mark]]:
        return {
            name: marks
            for name, marks in self.marks.items()
            if next(iter(marks.values())).check
        }

    @property
    def scores(self) -> list[float]:
        """Each graded student's sum over the exercises."""
        exercises = self.exercises.values()
        return [
            sum(marks[result.student].earned for marks in exercises)
            for result in self.having("graded")
        ]

    @property
    def mean(self) -> float:
        return statistics.fmean(self.scores)

    @property
    def median(self) -> float:
        return statistics.median(self.scores)

    @property
    def histogram(self) -> list[tuple[float, int]]:
        """The lower edge and count of each bin. Full marks have a bin to themselves."""
        most = self.results[0].auto_max or 1
        shares = (min(max(score / most, 0), 1) for score in self.scores)
        counts = Counter(int(BINS * share + 1e-9) for share in shares)
        return [(most * k / BINS, counts[k]) for k in range(BINS + 1)]

    def kinds(self, *, written: bool) -> list[Kind]:
        """Marks by structure: for the exercises, or for written answers once marked."""
        asked = [m for k, m in self.marks.items() if written != (k in self.exercises)]
        totals = {
            student: sum(marks[student].earned for marks in asked)
            for student in self.structures
            if asked and all(marks[student].score is not None for marks in asked)
        }
        return by_structure(totals, self.structures)

    def outcomes(self, name: str) -> Counter[str]:
        return Counter(map(_outcome, self.marks[name].values()))

    @property
    def mistakes(self) -> list[tuple[tuple[str, str, str], int]]:
        """Exercise, finding and section, commonest first. A tie is never cut in two."""
        students, titles = defaultdict(set), defaultdict(set)
        for name, marks in self.exercises.items():
            for student, mark in marks.items():
                for title, section in _findings(mark) * (_outcome(mark) == "wrong"):
                    kind = OWN_WORDS.sub("…", title) if self.structures else title
                    students[name, kind, section].add(student)
                    titles[name, kind, section].add(title)
        counts = {
            (name, kind if len(found) > 1 else min(found), section): len(
                students[name, kind, section]
            )
            for (name, kind, section), found in titles.items()
        }
        ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
        if len(ranked) <= MAX_MISTAKES:
            return ranked
        last = ranked[MAX_MISTAKES - 1][1]
        return [item for item in ranked if item[1] >= last]

    @property
    def troubles(self) -> list[Trouble]:
        """The sections behind lost marks, worst first. A mark in doubt shows nothing."""
        lost: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for name, marks in self.exercises.items():
            # Where a check names no section, as if marked down, take the others'.
            checks = [mark.check for mark in marks.values() if mark.check]
            named = sorted((bool(c.mistake), c.section) for c in checks if c.section)
            usual = named[0][1] if named else f"the exercise `{name}`"
            for student, mark in marks.items():
                if (outcome := _outcome(mark)) in ("wrong", "blank"):
                    for _, section in _findings(mark):
                        lost[section or usual][outcome].add(student)
        found = [
            Trouble(
                s, len(by["wrong"] | by["blank"]), len(by["wrong"]), len(by["blank"])
            )
            for s, by in lost.items()
        ]
        return sorted(found, key=lambda trouble: -trouble.students)


def _outcome(mark: Mark) -> str:
    if mark.awaited or mark.score is None:
        return "waiting"
    if mark.earned >= mark.points:
        return "right"
    attempted = mark.check.attempted if mark.check else mark.by_hand
    return "wrong" if attempted or mark.earned > 0 else "blank"


def _findings(mark: Mark) -> list[tuple[str, str]]:
    """What was wrong, and the section on it: one for each mistake that was named."""
    check = mark.check
    assert check
    if not (check.attempted and check.earned < check.points):
        return [(MARKED_DOWN, check.section)]
    named = [(title, section) for title, section in check.mistakes]
    return named or [(check.title, check.section)]


def by_kind(results: Iterable[Result]) -> list[tuple[int, Cases]]:
    """Reasons and flags, grouped by how they begin, with each group's head count."""
    kinds: dict[str, Cases] = defaultdict(lambda: defaultdict(list))
    for result in results:
        for message in [result.reason] if result.reason else result.flags:
            kind = PARTICULARS.sub("", message.partition(". ")[0])
            for name in filter(None, (result.name, result.student)):
                if name in kind:
                    kind = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", "", kind)
            kinds[" ".join(kind.split())][message].append(result)
    counted = [
        (len({r.student for some in cases.values() for r in some}), dict(cases))
        for cases in kinds.values()
    ]
    return sorted(counted, key=lambda pair: -pair[0])
