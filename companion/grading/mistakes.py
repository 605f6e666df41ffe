"""Mistakes, and the places in the book that explain them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any, NamedTuple

from companion.grading.compare import Comparison
from companion.grading.probes import Answer, Inputs


@dataclass(frozen=True)
class Section:
    """A heading in the book. `chapter` is its file's stem: "09_change_of_variables"."""

    chapter: str
    heading: str

    def __str__(self) -> str:
        return f'chapter {int(self.chapter[:2])}, "{self.heading}"'


class Named(NamedTuple):
    """A mistake as feedback gives it: the words of a `Mistake`, without its code."""

    id: str
    title: str
    explanation: str
    section: Section | None = None


@dataclass(frozen=True)
class Mistake:
    """A wrong answer that runs. It is named when an answer matches it on every input.

    Attributes:
        id: Its name in a verdict.
        title: What is wrong, in a few words.
        explanation: Why, and how to mend it. Backticks set code.
        answer: A function that makes this mistake and no other.
        section: Where to read more, if not in the exercise's own section.
        comparison: When an answer matches it. By default, the exercise's comparison.
        variants: Other ways to make the same mistake that give other arrays.
        only_on: For a formula that is right on paper, `only_on(inputs)` picks the
            extreme inputs on which it overflows. Just where that sets in depends on how
            it is written, so any NaN or infinity there, and only there, is named so.
    """

    id: str
    title: str
    explanation: str
    answer: Answer
    section: Section | None = None
    comparison: Comparison | None = None
    variants: Sequence[Answer] = ()
    only_on: Callable[[Inputs], bool] | None = None

    @property
    def answers(self) -> tuple[Answer, ...]:
        """Every way to make it."""
        return (self.answer, *self.variants)

    @property
    def named(self) -> Named:
        """Its words."""
        return Named(self.id, self.title, self.explanation, self.section)


class Slipped(partial):
    """A formula with some of its steps changed. With none changed, it is an answer."""


def slips(formula: Answer) -> Callable[..., Mistake]:
    """Write each mistake as a change to one step of a formula, so that they combine.

    The steps are the keyword arguments of `formula`, and their defaults are right. An
    answer that makes two slips, in different steps, has both named.

    >>> def variance(x, *, centre=np.mean, ddof=1):
    ...     return ((x - centre(x)) ** 2).sum() / (len(x) - ddof)
    >>> slip = slips(variance)
    >>> biased = slip("biased", "It is divided by n", "Divide by n - 1.", ddof=0)

    A list, as in `ddof=[0, -1]`, gives several ways to make one slip. The keywords
    `section`, `comparison` and `only_on` are those of `Mistake`.
    """

    def slip(id: str, title: str, explanation: str, **steps: Any) -> Mistake:
        options = {k: steps.pop(k, None) for k in ("section", "comparison", "only_on")}
        ways = [way if isinstance(way, list) else [way] for way in steps.values()]
        first, *rest = (
            Slipped(formula, **dict(zip(steps, way, strict=True)))
            for way in product(*ways)
        )
        return Mistake(id, title, explanation, first, variants=rest, **options)

    return slip


def steps_of(answer: Answer) -> frozenset[str] | None:
    """The steps that a wrong answer changes, or None if it is not made by `slips`."""
    return frozenset(answer.keywords) if isinstance(answer, partial) else None


def combined(one: Answer, other: Answer) -> Answer | None:
    """The answer that makes both slips, if they are in different steps of one formula."""
    if not (isinstance(one, partial) and isinstance(other, partial)):
        return None
    if one.func is not other.func or one.keywords.keys() & other.keywords.keys():
        return None
    return partial(one, **other.keywords)
