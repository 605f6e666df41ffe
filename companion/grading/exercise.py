"""What an exercise is made of."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Protocol

from hypothesis.strategies import SearchStrategy

from companion.grading.compare import Comparison, close
from companion.grading.mistakes import Mistake, Named, Section, Slipped
from companion.grading.probes import Answer, Inputs, Outputs, Probe
from companion.grading.verdict import Verdict


@dataclass(frozen=True)
class Part:
    """One part of an exercise's idea: a line of the checklist, and a share of the marks.

    It plays no part in whether an answer passes, and is judged on ordinary inputs
    alone. If nothing shows whether it is right, feedback says so, and it earns nothing.

    Attributes:
        claim: What is true of an answer that has this part right.
        outputs: It is right if these outputs agree with the reference's.
        holds: Or if `holds(inputs, outputs)`, which must test the claim and no more.
        steps: Or if the answer's mistakes are all named, and none is a slip in these
            steps. So a part that only carries on from an earlier slip keeps its share.
    """

    claim: str
    _: KW_ONLY
    outputs: Sequence[str] = ()
    holds: Callable[[Inputs, Outputs], bool] | None = None
    steps: Sequence[str] = ()


@dataclass(frozen=True)
class Property:
    """A claim that a right answer must meet, and that earns `weight` of the marks.

    Attributes:
        claim: What feedback says was tested, as in "The weights add up to 1".
        weight: Its share of the exercise's points.
        holds: `holds(inputs, outputs)` tests it on one input. It is None only in a
            student's notebook, which cannot tell.
        false_failure_rate: For a statistical test, the chance that a right answer
            fails it on one input.
    """

    claim: str
    weight: float
    holds: Callable[[Inputs, Outputs], bool] | None
    false_failure_rate: float = 0.0


class Key(Protocol):
    """An answer key: the inputs of one seed, and the means to mark what they give."""

    @property
    def cases(self) -> list[Inputs]: ...

    def assess(self, verdict: Verdict, received: list[Outputs]) -> Verdict:
        """Fill in a blank verdict, from the outputs for each of `cases`."""


@dataclass(frozen=True)
class Terse:
    """A `Key` that says only whether an answer passes another key."""

    key: Key

    @property
    def cases(self) -> list[Inputs]:
        return self.key.cases

    def assess(self, verdict: Verdict, received: list[Outputs]) -> Verdict:
        if (full := self.key.assess(verdict, received)).passed:
            return replace(full, claims=())
        advice = "Finding the fault is the exercise, so this check does not say where."
        return replace(verdict, title="Not right yet", explanation=advice, section=None)


class BaseExercise(ABC):
    """What every kind of exercise has. `Exercise` describes these attributes."""

    name: str
    points: float
    reference: Answer
    probe: Probe
    hints: tuple[str, str, str]
    mistakes: Sequence[Mistake]
    section: Section | None
    off_limits: Sequence[Answer | str]
    imports: str = "import numpy as np"
    can_be_looked_up = True  # its practice key holds the right outputs for its inputs

    @abstractmethod
    def key(self, seed: int) -> Key:
        """The key under a seed. Callers remember it, so it may be slow to make."""

    def recorded(self, seed: int) -> Key:
        """`key(seed)` as plain data, which marks alike. It is for the course alone.

        `practice/codec.py` says what it may be made of. Raises `NotPlain`, with the
        cause, if data cannot stand for the check.
        """
        return self.key(seed)

    def practice(self) -> Key:
        """The key in a set's notebook: plain data from a public seed, with no formula."""
        return self.recorded(0)

    def brief(self, naming: bool = True) -> Key:
        """As `practice`, but so small that a notebook can carry one for every student.

        Without `naming` it says only whether an answer is right yet.
        """
        key = self.abridged(naming)
        return key if naming else Terse(key)

    def abridged(self, naming: bool) -> Key:
        """`practice` on fewer inputs. Without `naming` it need only pass or fail."""
        return self.practice()

    @property
    def false_failure_rate(self) -> float:
        """A bound on the chance that a right answer fails."""
        return 0.0

    @property
    def statement(self) -> str:
        """Markdown to follow the author's own words: formulas, names, a worked input."""
        return ""

    @property
    def explained(self) -> list[Named]:
        """The mistakes for which the author has given words."""
        return [mistake.named for mistake in self.mistakes]

    def flaws(self, seed: int) -> list[str]:
        """What `prove` should object to, besides what it tries on every exercise."""
        return []


type Diagnosis = Callable[
    [list[Inputs], list[Outputs], list[Outputs]], Mistake | list[Mistake] | None
]


@dataclass(frozen=True, eq=False, kw_only=True)
class Exercise(BaseExercise):
    """One function for a student to write, and all that is needed to mark it.

    Attributes:
        name: The function's name.
        points: Full marks.
        reference: A right answer.
        probe: Turns an answer and its inputs into plain arrays.
        examples: Inputs that are always tried: the worked one, then any corner cases.
        inputs: A strategy for further inputs.
        num_inputs: How many are drawn.
        max_shrinks: On how many more inputs a failing answer may be run in a notebook,
            to find a simpler one. Lower it if the probe is slow. No mark depends on it.
        hints: A nudge, the formula and an outline.
        comparison: When two sets of outputs agree.
        parts: A wrong answer earns an equal share of 3/4 for each that it has right.
        properties: Claims with weights of your own, which come out of that 3/4. They
            may weigh 1/2 in all.
        mistakes: The wrong answers that feedback can name: see `slips`.
        diagnose: Given inputs, received and expected outputs, names one of a family of
            mistakes too large to list, or returns a list of those that it sees.
        section: Where the book teaches this.
        plot: An input and an output, to draw one against the other in feedback.
        off_limits: Functions, besides the reference and the formula of its slips, that
            an answer may not call. One that is slow to import can be named, as
            "package.function".
        imports: Lines for the notebook's set-up cell, if the exercise is your own.
    """

    name: str
    points: float
    reference: Answer
    probe: Probe
    examples: Sequence[Inputs]
    inputs: SearchStrategy[Inputs]
    hints: tuple[str, str, str]
    num_inputs: int = 24
    max_shrinks: int = 40
    comparison: Comparison = close()  # noqa: RUF009 (it is frozen)
    parts: Sequence[Part] = ()
    properties: Sequence[Property] = ()
    mistakes: Sequence[Mistake] = ()
    diagnose: Diagnosis | None = None
    section: Section | None = None
    plot: tuple[str, str] | None = None
    off_limits: Sequence[Answer | str] = ()
    imports: str = "import numpy as np"

    def __post_init__(self) -> None:
        if round(sum(p.weight for p in self.properties), 9) > 0.5:
            raise ValueError(
                f"The properties of {self.name} weigh more than 0.5 in all. A wrong "
                "answer can have many right properties, so agreement with the "
                "reference must carry at least half of the marks."
            )
        if not self.examples:
            raise ValueError(f"{self.name} needs a worked input in `examples`.")
        slipped = (m.answer for m in self.mistakes if isinstance(m.answer, Slipped))
        limits = [*self.off_limits, *(answer.func for answer in slipped)]
        object.__setattr__(self, "off_limits", [*dict.fromkeys(limits)])

    def key(self, seed: int) -> Key:
        """The reference's outputs on the examples and on drawn inputs."""
        from companion.grading.judging.reference_key import (
            ReferenceKey,  # which imports this module
        )

        return ReferenceKey(self, seed)

    def recorded(self, seed: int) -> Key:
        """What the reference and each mistake give, if the rest of the check is data."""
        from companion.grading.practice import recording  # which imports this module

        return recording.exactly(self, seed)

    def practice(self) -> Key:
        """What the reference and each mistake give, without their code."""
        from companion.grading.practice import recording

        return recording.record(self)

    def abridged(self, naming: bool) -> Key:
        from companion.grading.practice import recording

        return recording.briefly(self, naming)

    @property
    def false_failure_rate(self) -> float:
        """A union bound on the chance that a right answer fails: inputs x summed rates."""
        rates = [p.false_failure_rate for p in self.properties]
        rate = self.comparison.false_failure_rate + sum(rates)
        return rate * (len(self.examples) + self.num_inputs)
