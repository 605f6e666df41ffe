"""Which classmate's variant a wrong answer may have been written for.

That an answer fits another key proves little. A transform may be right for half the
class, priors for a tenth of it, and among 500 keys some wrong numbers will fit one. So
the answer must also hold clues: things that are in that variant and not in its author's.
Each has a chance of being there by accident.

- A constant of the solution: 10^-digits, or the share of the class that has it if that
  is more.
- The solution's variables, distributions and functions: the share that has them all.
- So too its columns, times `OUTSIDE`: nobody uses another story's by a slip.
- A reported number: 10^-digits, if those are the very digits that the classmate has.

In a class of n there are n^2 pairs for an accident to befall. So the product of the
chances must be below `ACCIDENTS` / n^2. Even then, it is the check that decides.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from companion.grading.varying.issued import Issued

ACCIDENTS = 0.05  # a bound for the class if every answer is wrong, and a loose one
SMALLEST_CLASS = 30  # a smaller one is held to the standard of this
OUTSIDE = 0.02  # the share of answers that may be pasted from a practice variant
RAREST_TERMS = 0.02
DIGITS = 4  # more are not counted
SHORTLIST, TRIED = 12, 3  # variants that are weighed, and that are then run
NUMBER = re.compile(r"(?<![\w.])(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?")
STRING = re.compile(r"""["'](\w+)["']""")
ATTRIBUTE = re.compile(r"\.([A-Za-z]\w*)")
COMMENT = re.compile(r"#.*")

type Numbers = Mapping[str, float]  # as an answer reported them


@dataclass(frozen=True, slots=True)
class Traits:
    """One variant's solution to one question.

    Attributes:
        columns: Those of its tables that it uses.
        terms: The other names in it: of variables, distributions and functions.
        bands: For each number to report, its value and margin.
    """

    constants: frozenset[float]
    columns: frozenset[str]
    terms: frozenset[str]
    bands: dict[str, tuple[float, float]]


@dataclass(frozen=True)
class Attempt:
    """A wrong answer, less all that its author's own paper could have suggested."""

    constants: frozenset[float]
    terms: frozenset[str]
    numbers: Numbers

    @classmethod
    def of(cls, own: Issued, name: str, code: str, numbers: Numbers) -> "Attempt":
        code = COMMENT.sub("", code)
        known = " ".join(
            [own.seen.story, own.seen.statements[name], own.worked[name].solution]
        )
        terms = _terms(code) - {*re.findall(r"\w+", known), *_columns(own)}
        return cls(constants(code) - constants(known), terms, numbers)


class Index:
    """An inverted index of a paper's variants, each of which is loaded once and dropped.

    `written(id)` is the text of the notebook that a variant's student handed in.
    """

    def __init__(
        self, issued: Iterable[tuple[str, Issued]], written: Callable[[str], str]
    ) -> None:
        self.written = written
        self.traits: dict[str, dict[str, Traits]] = {}
        self.holders: dict[tuple[str, object], set[str]] = defaultdict(set)
        bands = defaultdict(list)
        for id, variant in issued:
            self.traits[id] = _traits(variant)
            for name, traits in self.traits[id].items():
                for clue in (*traits.constants, *traits.columns, *traits.terms):
                    self.holders[name, clue].add(id)
                for key, band in traits.bands.items():
                    bands[name, key].append((id, *band))
        self.bands = {
            key: [*map(np.array, zip(*rows, strict=True))]
            for key, rows in bands.items()
        }

    def suspects(
        self, attempts: Mapping[str, Attempt], own: Collection[str]
    ) -> list[str]:
        """The few variants that are worth judging these answers by. Usually none."""
        votes = defaultdict[str, float](float)
        for name, attempt in attempts.items():
            clues = (*attempt.constants, *attempt.terms)
            groups: list[Collection[str]]
            groups = [self.holders.get((name, clue), ()) for clue in clues]
            groups += [self._fitting(name, *item) for item in attempt.numbers.items()]
            for group in filter(None, groups):
                weight = math.log(1 + len(self.traits) / len(group))
                for id in group:
                    votes[id] += weight
        ranked = sorted(votes.keys() - {*own}, key=lambda id: (-votes[id], id))
        chances = {id: self.chance(attempts, id) for id in ranked[:SHORTLIST]}
        telling = [id for id, chance in chances.items() if self.is_telling(chance)]
        return sorted(telling, key=chances.__getitem__)[:TRIED]

    def is_telling(self, chance: float) -> bool:
        return chance < ACCIDENTS / max(len(self.traits), SMALLEST_CLASS) ** 2

    def chance(self, attempts: Mapping[str, Attempt], id: str) -> float:
        """That of having so much of this variant by accident. No clue counts twice."""
        chances: dict[object, float] = {}
        choices = 1
        for name, attempt in attempts.items():
            if not (traits := self.traits[id].get(name)):
                continue
            if traits.bands:
                chances[name, "numbers"] = self._same_digits(name, attempt.numbers, id)
                continue
            shared = attempt.constants & traits.constants - chances.keys()
            for x in shared:
                chances[x] = max(10 ** -_digits(x), self._share(name, [x]))
            # An answer that is full of constants has many ways to share a few.
            choices *= math.comb(
                len(attempt.constants - chances.keys() | shared), len(shared)
            )
            for kind, factor in (("columns", OUTSIDE), ("terms", 1)):
                if terms := attempt.terms & getattr(traits, kind):
                    share = factor * max(RAREST_TERMS, self._share(name, terms))
                    chances[kind] = min(share, chances.get(kind, 1))
        return choices * math.prod(chances.values())

    def _share(self, name: str, clues: Iterable[object]) -> float:
        """The share of the other variants that have all of these."""
        holders = set.intersection(*(self.holders[name, clue] for clue in clues))
        return (len(holders) - 1) / len(self.traits)

    def _fitting(self, name: str, key: str, x: float) -> list[str]:
        if (name, key) not in self.bands:
            return []
        ids, values, margins = self.bands[name, key]
        return ids[abs(values - x) <= margins].tolist()

    def _same_digits(self, name: str, numbers: Numbers, id: str) -> float:
        traits, chance = self.traits[id][name], 1.0
        if not all(
            abs(numbers.get(key, math.nan) - value) <= margin
            for key, (value, margin) in traits.bands.items()
        ):
            return chance
        theirs = traits.constants | constants(self.written(id))
        for key, (value, margin) in traits.bands.items():
            x, digits = abs(numbers[key]), _digits(numbers[key])
            near = {f"{y:.{digits}g}" for y in theirs if abs(y - abs(value)) <= margin}
            if x and f"{x:.{digits}g}" in near:
                # Numbers may crowd together, as probabilities do below 1.
                crowd = (len(self._fitting(name, key, numbers[key])) - 1) / len(
                    self.traits
                )
                step = 10 ** (math.floor(math.log10(x)) + 1 - digits)
                crowd *= step / max(step, 2 * margin)
                chance *= min(1, len(near) * max(10**-digits, crowd))
        return chance


def constants(text: str) -> frozenset[float]:
    """Without their signs."""
    return frozenset(filter(math.isfinite, map(float, NUMBER.findall(text))))


def _digits(x: float) -> int:
    """Its significant digits: 1 for 300, and 3 for 0.412."""
    mantissa = f"{abs(x):.12e}".partition("e")[0].replace(".", "")
    return min(max(len(mantissa.rstrip("0")), 1), DIGITS)


def _terms(code: str) -> frozenset[str]:
    return frozenset([*STRING.findall(code), *ATTRIBUTE.findall(code)])


def _columns(issued: Issued) -> set[str]:
    return {str(column) for table in issued.seen.tables.values() for column in table}


def _traits(issued: Issued) -> dict[str, Traits]:
    found = {}
    for exercise in issued.marking:
        code = COMMENT.sub("", issued.worked[exercise.name].solution)
        right = getattr(exercise.key(0), "right", None)
        bands = right.items() if isinstance(right, dict) else ()
        found[exercise.name] = Traits(
            constants(code),
            _terms(code) & _columns(issued),
            _terms(code) - _columns(issued),
            {key: (band.value, band.margin) for key, band in bands},
        )
    return found
