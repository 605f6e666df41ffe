"""What an author draws for one student."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np

from companion.grading.exercise import BaseExercise
from companion.grading.kinds.written import Written


class Unfit(Exception):
    """Raise it from `draw` to throw this variant away, and have another drawn."""


@dataclass(frozen=True)
class Question:
    """An exercise, as one student is asked it.

    All students share one notebook. So the exercise's name, its points and its `def`
    line are the same in every variant, and so are `title` and whether there is `working`.

    Attributes:
        exercise: Of any kind.
        statement: All that the student reads, in Markdown.
        title: Its heading.
        solution: Code that defines a right answer, given the exercise's `imports`. A
            written answer has its own in `exercise`.
        working: Code that leads to the answer but is not marked, such as a fit. If there
            is any, the student gets a cell for theirs. It may use `paper`'s tables, the
            solutions above it and the working above it.
        remarks: For the worked solution: what was planted, and why the answer is right.
        given: A wrong answer that the statement asks the student to mend. It earns
            nothing as it stands, and the check at home does not say what is wrong with it.
        structure: As a `Variant`'s, to which it adds.
    """

    exercise: BaseExercise | Written
    statement: str
    _: KW_ONLY
    title: str = ""
    solution: str = ""
    working: str = ""
    remarks: str = ""
    given: str = ""
    structure: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Variant:
    """One student's paper.

    Attributes:
        story: Markdown that stands above the questions.
        questions: In order.
        tables: pandas tables, by name. The student has `"data"` as `paper.data`.
        oral: Questions for a short talk with the student, each with what to listen for.
        structure: The choices, other than constants, that set it apart from the others.
    """

    story: str
    questions: Sequence[Question]
    _: KW_ONLY
    tables: Mapping[str, Any] = field(default_factory=dict)
    oral: Mapping[str, str] = field(default_factory=dict)
    structure: Mapping[str, str] = field(default_factory=dict)

    @property
    def choices(self) -> dict[str, str]:
        """Its `structure`, with that of each question."""
        each = [*(question.structure for question in self.questions), self.structure]
        return {str(k): str(v) for structure in each for k, v in structure.items()}


type Draw = Callable[[np.random.Generator], Variant | Question]
