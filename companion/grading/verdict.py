"""The result of a check, as plain data."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

from companion.grading.mistakes import Named, Section

type FailureKind = Literal["blank", "error", "stopped"]


class CheckerFault(RuntimeError):
    """The check itself went wrong. It says nothing about the answer."""


@dataclass(frozen=True)
class Failure:
    """Why an answer gave no outputs.

    Attributes:
        title: The finding, in a few words.
        explanation: What to do about it.
        code: The student's line, and the error that it raised.
        inputs: The input on which it did so, as feedback shows it.
        kind: "blank" is an answer not yet written, "error" one that raised or that the
            probe could not use, and "stopped" one that crashed or passed a limit.
    """

    title: str
    explanation: str
    code: str = ""
    inputs: str = ""
    kind: FailureKind = "error"

    @classmethod
    def blank(cls, advice: str = "") -> Self:
        """The failure of an answer that is not yet written."""
        return cls("Not attempted yet", advice, kind="blank")


class Difference(NamedTuple):
    """An output on the failing input, as text: its name and both of its values."""

    output: str
    expected: str
    received: str


class Claim(NamedTuple):
    """A line of the checklist. `held` is None if nothing shows whether it is true."""

    text: str
    held: bool | None


class Curves(NamedTuple):
    """An output against an input, as expected and as received."""

    x_label: str
    y_label: str
    x: list[float]
    expected: list[float]
    received: list[float]


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """How an answer did.

    Attributes:
        exercise: The exercise's name.
        points: Full marks.
        score: The share of them earned, from 0 to 1.
        title: The finding, in a few words.
        explanation: What went wrong and why.
        mistakes: Those that the answer was found to make.
        code: The line that raised an error, and that error.
        failure: Why the answer gave no outputs, if it gave none.
        inputs: An input on which it fails.
        shrunk: Whether Hypothesis shrank that input.
        difference: What differs on that input, as expected and as received.
        claims: Each claim that was tested, and whether it held.
        section: Where the book teaches what went wrong or was left blank.
        curves: A plot of the difference.
        printed: The start of what the answer printed.
        unmarked: If this check gives no mark, the words that stand in place of one.
    """

    exercise: str
    points: float
    score: float = 0.0
    title: str
    explanation: str = ""
    mistakes: tuple[Named, ...] = ()
    code: str = ""
    failure: FailureKind | None = None
    inputs: str = ""
    shrunk: bool = False
    difference: Difference | None = None
    claims: tuple[Claim, ...] = ()
    section: Section | None = None
    curves: Curves | None = None
    printed: str = ""
    unmarked: str = ""

    def after(self, failure: Failure) -> Self:
        """This verdict, for an answer that gave no outputs."""
        return replace(
            self,
            title=failure.title,
            explanation=failure.explanation,
            code=failure.code,
            failure=failure.kind,
            inputs=failure.inputs,
        )

    def naming(self, mistakes: Sequence[Named]) -> Self:
        """This verdict, with these mistakes as its finding, if there are any."""
        if not mistakes:
            return self
        named = [m._replace(section=m.section or self.section) for m in mistakes]
        return replace(
            self,
            mistakes=tuple(named),
            title=". ".join(m.title for m in named),
            explanation=" ".join(m.explanation for m in named),
            section=named[0].section,
        )

    @property
    def mistake(self) -> str | None:
        """The id of its mistake, or those of several joined by "_and_"."""
        return "_and_".join(m.id for m in self.mistakes) or None

    @property
    def sections(self) -> list[Section]:
        """Where the book teaches each thing that went wrong."""
        found = [m.section for m in self.mistakes] or [self.section]
        return [*dict.fromkeys(filter(None, found))]

    @property
    def passed(self) -> bool:
        """Whether it earns full marks."""
        return self.score == 1

    @property
    def faultless(self) -> bool:
        """Whether it passes or, if this check gives no mark, shows nothing wrong."""
        return self.passed or bool(
            self.unmarked and not (self.mistakes or self.failure)
        )

    @property
    def attempted(self) -> bool:
        """False for an answer that is missing, or is still the stub."""
        return self.failure != "blank"

    @property
    def earned(self) -> float:
        """Points earned: a built-in float, to two decimals and never above `points`."""
        if self.passed:
            return float(self.points)
        return math.floor(round(100 * self.score * self.points, 6)) / 100

    @property
    def heading(self) -> str:
        """The first line of feedback, such as "waic: 1.5 of 2 points"."""
        if self.unmarked:
            return f"{self.exercise}: {self.unmarked}"
        return f"{self.exercise}: {self.earned:g} of {self.points:g} " + (
            "point" if self.points == 1 else "points"
        )

    @property
    def message(self) -> str:
        """All the feedback, as text."""
        from companion.grading.feedback.render import (
            as_text,  # which imports this module
        )

        return as_text(self)
