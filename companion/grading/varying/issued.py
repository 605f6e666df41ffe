"""One student's paper as plain data. The names of these fields are a stored format."""

from dataclasses import dataclass, field, replace
from typing import Any

from companion.grading.exercise import Key
from companion.grading.practice.pack import Practice
from companion.grading.probes import Inputs, Outputs
from companion.grading.verdict import Verdict


@dataclass(frozen=True)
class Slot:
    """A question's place in the notebook, which is the same for every student.

    Attributes:
        kind: "code" if a check marks it, and else "prose" or "plot".
        arguments: Those of its `def` line.
        module: The name of the one that drew it.
    """

    name: str
    title: str
    points: float
    kind: str
    arguments: str
    imports: str
    has_working: bool
    module: str = field(default="", compare=False)


@dataclass(frozen=True)
class Mending:
    """The `Key` of an answer to be mended. What was right already earns nothing."""

    key: Key

    @property
    def cases(self) -> list[Inputs]:
        return self.key.cases

    def assess(self, verdict: Verdict, received: list[Outputs]) -> Verdict:
        if (verdict := self.key.assess(verdict, received)).passed:
            return verdict
        rule = "The task was to mend it, so it earns nothing while a fault remains."
        return replace(
            verdict, score=0.0, explanation=f"{verdict.explanation} {rule}".strip()
        )


@dataclass(frozen=True)
class Seen:
    """All that the student may see.

    Attributes:
        statements: Markdown, by the question's name.
        exercises: Those that a check marks, each with its hints and its check at home.
    """

    story: str
    tables: dict[str, Any]
    statements: dict[str, str]
    exercises: tuple[Practice, ...]


@dataclass(frozen=True)
class Worked:
    """A question's solution: see `Question`. `rubric` is empty if a check marks it."""

    solution: str
    working: str
    remarks: str
    rubric: dict[str, float]


@dataclass(frozen=True)
class Issued:
    """A variant that has been proved. All but `slots` and `seen` stays with the course.

    Attributes:
        marking: The exercises that a check marks, each with its key on secret inputs.
        worked: By the question's name.
        origin: A hash of the code that drew it.
    """

    slots: tuple[Slot, ...]
    seen: Seen
    marking: tuple[Practice, ...]
    worked: dict[str, Worked]
    oral: dict[str, str]
    structure: dict[str, str]
    origin: str = ""
