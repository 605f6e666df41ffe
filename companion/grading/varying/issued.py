"""One student's paper as plain data. The names of these fields are a stored format."""

from dataclasses import dataclass
from typing import Any

from companion.grading.practice.pack import Practice


@dataclass(frozen=True)
class Slot:
    """A question's place in the notebook, which is the same for every student.

    Attributes:
        kind: "code" if a check marks it, and else "prose" or "plot".
        arguments: Those of its `def` line.
    """

    name: str
    title: str
    points: float
    kind: str
    arguments: str
    imports: str
    has_working: bool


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
    """

    slots: tuple[Slot, ...]
    seen: Seen
    marking: tuple[Practice, ...]
    worked: dict[str, Worked]
    oral: dict[str, str]
    structure: dict[str, str]
