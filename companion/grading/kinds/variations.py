"""What each slip in a model's formulas would add to its term, alone and in pairs."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np

from companion.grading.kinds.prints import Prints
from companion.grading.kinds.slip import Slip
from companion.models.explain.candidates import Known
from companion.models.explain.changes import Name
from companion.models.explain.formulas import is_formula_of
from companion.models.formulas import edits
from companion.models.formulas.edits import Edit
from companion.models.formulas.expressions import Values, evaluate, names
from companion.models.formulas.lines import Line
from companion.models.reference.terms import Term

MAX_PAIRS = 3_000  # for one term
PAIRS_IN_PRACTICE = 200  # each takes a few kilobytes of a released notebook
PAIRS_IN_BRIEF = 100  # in all, as each takes ten bytes of every student's paper


class Pair(NamedTuple):
    """Two slips in one term, and what they add to it at each point."""

    term: Term
    column: np.ndarray
    names: tuple[Name, Name]


class Later[T]:
    """Items that are worked out only if an answer is wrong, and then just once."""

    def __init__(self, make: Callable[[], Iterable[T]]) -> None:
        self._make = make

    @cached_property
    def _items(self) -> tuple[T, ...]:
        return tuple(self._make())

    def __iter__(self) -> Iterator[T]:
        return iter(self._items)


class Variations:
    """The slips of one term.

    Args:
        term: Which it is.
        value: Its value at each point.
        line: Its formula.
        values: What that formula names, at each point.
        lines: The whole model's, and `mislabelled` its wrong indices: see `edits`.
        slips: The author's.
    """

    def __init__(
        self,
        term: Term,
        value: np.ndarray,
        line: Line,
        values: Values,
        lines: Mapping[str, Line],
        mislabelled: Mapping[str, Sequence[str]],
        slips: Sequence[Slip],
    ) -> None:
        self.term, self.value, self.line, self.values = term, value, line, values
        self.slips = [s for s in slips if s.is_about(term.variable, term.kind)]
        self._general = lambda: edits.of_expressions(line, lines, mislabelled)

    def singles(self) -> Iterator[Known]:
        """The author's come first, and are taken to be the likelier."""
        for slip in (slip for slip in self.slips if slip.adds):
            column = evaluate(slip.adds, self.values).reshape(-1, len(self.value))
            term = replace(
                self.term, uses=self.term.uses | names(slip.adds) & self._all
            )
            yield Known(term, column.sum(axis=0), Name(slip.id, "", -1))
        for _, name, column in self._edits:
            yield Known(self.term, column, name)

    def pairs(self) -> Iterator[Pair]:
        """Two edits, or an edit and a wrong count of the whole term."""
        listed = [(edit, name) for edit, name, _ in self._edits]
        own = sum(name.oddness < 0 for _, name in listed)
        if listed:
            listed[own:own] = [
                (edit, Name(edit.fault, edit.sentence))
                for edit in edits.of_parameters(self.line)
            ]
        places = sorted(combinations(range(len(listed)), 2), key=max)[:MAX_PAIRS]
        for (one, first), (other, second) in (
            (listed[i], listed[j]) for i, j in places if listed[i][1] != listed[j][1]
        ):
            if (column := self._column(one, other)) is not None:
                yield Pair(self.term, column, (first, second))
        size = int(np.prod(self.line.shape))
        counts = {"doubled": 2.0, "negated": -1.0, "averaged": 1 / size}
        for edit, name in listed:
            if (column := self._column(edit)) is None:
                continue
            for fault, times in counts.items():
                count = Name(fault, f"is {fault}. Sum it over its elements, just once.")
                both = times * (self.value + column) - self.value
                if times != 1:
                    yield Pair(self.term, both, (name, count))

    @property
    def _all(self) -> set[str]:
        return {name for name, array in self.values.items() if array.shape[-1] > 1}

    @cached_property
    def _right(self) -> np.ndarray | None:
        """Our own formula's values, unless they are not PyMC's."""
        if self.term.kind == "jacobian" or not (
            self.line.known_family or self.line.role == "potential"
        ):
            return None
        ours = np.broadcast_to(self.line.log_density(self.values), self.value.shape)
        return ours if is_formula_of(ours, self.value) else None

    @cached_property
    def _edits(self) -> list[tuple[Edit, Name, np.ndarray]]:
        """Of several that do the same, only the first."""
        if self._right is None:
            return []
        listed = [(Edit(s.id, "", way), -1) for s in self.slips for way in s.ways]
        listed += [(edit, 0) for edit in self._general()]
        found, seen = [], [0 * self._right]
        for edit, oddness in listed:
            if (column := self._column(edit)) is None:
                continue
            change = column - column[np.isfinite(column).argmax()]
            if (
                not np.isclose(change, seen, 1e-9, 1e-9, equal_nan=True)
                .all(axis=1)
                .any()
            ):
                found.append((edit, Name(edit.fault, edit.sentence, oddness), column))
                seen.append(change)
        return found

    def _column(self, *made: Edit) -> np.ndarray | None:
        try:
            line = edits.apply(self.line, *made)
            column = line.log_density(self.values) - self._right if line else None
        except (ValueError, IndexError):  # as it would for a student
            return None
        if column is None or (finite := np.isfinite(column + self.value)).sum() < 8:
            return None
        # Two slips may undo each other, and a huge constant leaves no digits to compare.
        shows = np.ptp(column[finite]) > 1e-6 and abs(column[finite]).min() < 1e9
        return column if shows else None


@dataclass(frozen=True)
class Formulas:
    """All that the slips of a model's terms are worked out from, as plain data.

    Attributes:
        terms: Each one's value at each point, and its line. For the rest see `Variations`.
    """

    terms: dict[Term, tuple[np.ndarray, Line]]
    values: dict[str, np.ndarray]
    lines: dict[str, Line]
    mislabelled: dict[str, list[str]]
    slips: tuple[Slip, ...]

    @cached_property
    def singles(self) -> tuple[Known, ...]:
        """Each slip alone."""
        return tuple(known for term in self._each for known in term.singles())

    @cached_property
    def pairs(self) -> dict[Term, Iterable[Pair]]:
        """Two at once, by their term."""
        return {term.term: Later(term.pairs) for term in self._each}

    def prints(self, points: Callable[[Term], np.ndarray]) -> dict[Term, Prints]:
        """Every slip alone, and the likeliest pairs: a term's share is as its slips'."""
        found = {}
        for term, pairs in ((each.term, each.pairs()) for each in self._each):
            own = [(s.column, [s.name]) for s in self.singles if s.term == term]
            count = PAIRS_IN_BRIEF * len(own) // max(len(self.singles), 1)
            both = [(pair.column, pair.names) for pair in islice(pairs, count)]
            if own:
                found[term] = Prints.of(points(term), [*own, *both])
        return found

    @cached_property
    def _each(self) -> list[Variations]:
        rest = self.values, self.lines, self.mislabelled, self.slips
        return [
            Variations(term, value, line, *rest)
            for term, (value, line) in self.terms.items()
        ]


def fits(column: np.ndarray, gap: np.ndarray, tolerance: np.ndarray) -> bool:
    """Whether a column is the gap, up to a constant, and not finite where that is not.

    A point whose tolerance is infinite is left out.
    """
    counted = np.isfinite(tolerance)
    column, gap, tolerance = column[counted], gap[counted], tolerance[counted]
    both = np.isfinite(column) & np.isfinite(gap)
    if both.sum() < 6 or (np.isfinite(column) != np.isfinite(gap)).mean() > 0.1:
        return False
    column, gap = column[both], gap[both]
    margin = tolerance[both] + 1e-12 * abs(gap)
    base = margin.argmin()
    left = (gap - gap[base]) - (column - column[base])
    is_sharp = margin[base] < 1e-3 * max(1, np.ptp(gap))  # or almost anything would fit
    return bool(is_sharp and (abs(left) <= margin + margin[base]).all())
