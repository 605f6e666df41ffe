"""The student fits a model to a table of their own, and reports numbers from it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from companion.grading.kinds import statements
from companion.grading.kinds.common import Options
from companion.grading.kinds.numbers.at_home import FIGURES, PRACTICE, FormKey
from companion.grading.kinds.numbers.key import Band, NumbersKey, Rival
from companion.grading.kinds.numbers.misreading import PoorFit
from companion.grading.kinds.numbers.rivals import USUAL
from companion.grading.kinds.numbers.separation import too_near, unseparated, ways_of
from companion.grading.kinds.posterior import Numbers, NumbersExercise
from companion.grading.mistakes import Named
from companion.grading.probes import Answer, Inputs

if TYPE_CHECKING:  # it imports PyMC
    from companion.grading.kinds.numbers.study import Study


def reported_numbers(
    name: str,
    model: Callable[..., Any],
    data: Inputs,
    *,
    practice: Inputs,
    numbers: Numbers,
    points: float,
    ess: int = 1000,
    apart: Sequence[str] = (),
    nuts: bool = False,
    **options: Unpack[Options],
) -> "ReportedNumbers":
    """The student writes `name()`, which returns a dict of numbers, typed in or computed.

    Each number is a part. It is right if it is within the Monte Carlo error of `ess`
    independent draws from the posterior, and of rounding to three significant figures.
    The check at home looks only at their form, so they cannot be found by guessing.

    >>> EXERCISE = reported_numbers(
    ...     "report", model, {"data": own}, practice={"data": other},
    ...     numbers=numbers, points=3, apart=["no_pooling"],
    ... )

    Args:
        name: The function's name.
        model: From the data, by name, to a PyMC model.
        data: The student's table, as a dict of the model's arguments.
        practice: Another, on which they can try out their method.
        numbers: As for `posterior_numbers`.
        points: Full marks.
        ess: The effective sample size that the statement asks for.
        apart: Mistakes that must reliably fail on `data`, and be named: "no_pooling",
            "complete_pooling", "means_plugged_in", "jacobian_missing" (all of them),
            "data_used_twice", "prior", or the id of one of `mistakes`. Others are named
            where the numbers show them.
        nuts: Whether to go on to NUTS when importance sampling fails its diagnostics.
            Otherwise that is an objection, as students may struggle with such a table.
        options: As for `posterior_numbers`.
    """
    return ReportedNumbers(
        name, model, data, points, options, numbers, ess, practice, apart, nuts
    )


class ReportedNumbers(NumbersExercise):
    """What `reported_numbers` makes. Its tables are fixed, so no seed changes its key."""

    can_be_looked_up = False

    def __init__(
        self,
        name: str,
        model: Callable[..., Any],
        data: Inputs,
        points: float,
        options: Options,
        numbers: Numbers,
        ess: int,
        practice: Inputs,
        apart: Sequence[str],
        nuts: bool,
    ) -> None:
        super().__init__(name, model, data, points, options, numbers, ess)
        self.apart = (apart,) if isinstance(apart, str) else tuple(apart)
        known = [*USUAL, *(named.id for named in self.explained)]
        if odd := [id for id in self.apart if id not in known]:
            raise ValueError(
                f"`apart` of {name} lists {odd[0]}, which is none of {', '.join(known)}."
            )
        self.mistakes = []  # `flaws` tries those that must be named
        self._own, self._practice = (
            _Table(self, self._in_order(table), words, seed, nuts)
            for table, words, seed in [
                (data, "your own table", 1),
                (practice, "the practice table", 0),
            ]
        )

    @property
    def right(self) -> dict[str, Band]:
        """Each number for `data`, and how far from it an answer may be."""
        return self._own.right

    @property
    def explained(self) -> list[Named]:
        return [*{m.id: m.named for m in (*self.slips, *self._wrong)}.values()]  # type: ignore[attr-defined]

    @cached_property
    def reference(self) -> Answer:  # type: ignore[override]
        def reference() -> dict[str, float]:
            return {key: band.value for key, band in self.right.items()}

        return reference

    def key(self, seed: int) -> NumbersKey:
        return self._marking

    def recorded(self, seed: int) -> NumbersKey:
        return self._marking

    def practice(self) -> FormKey:
        return self.brief()

    def brief(self, naming: bool = True) -> FormKey:
        """The check at home. Without `naming`, `try_out` names no wrong fit."""
        key = self._practice.key
        ways = [way for id in self.apart for way in ways_of(id, key.rivals)]
        ways += [x for x in key.rivals if x.is_own and not x.of_the_fit]
        unseen = {way.named.title: 0 for way in ways if too_near(way, key.right)}
        if not naming:
            key, unseen = replace(key, rivals=()), {}
        chances = self._practice.study.chances()
        return FormKey(self.name, self.section, key, chances, tuple(unseen))

    def objections(self) -> list[str]:
        """The first of `flaws`, if there is any, for no more fitting than that needs."""
        return [*islice(self._objections(), 1)]

    def flaws(self, seed: int) -> list[str]:
        return [*dict.fromkeys(self._objections())]

    def default_statement(self) -> str:
        blanks = ", ".join(f'"{key}": ...' for key in self.numbers)
        parts = [
            statements.formulas(self),
            "Fit this model to your own table in any way that you like, and report these "
            "numbers.",
            self._listed(),
            f"Write `{self.name}()`, which returns them as `{{{blanks}}}`. Type them in, "
            "to at least three significant figures, or compute them. Give a probability "
            "as a number from 0 to 1.",
            f"Take at least {self.ess:,} draws, with an effective sample size of at "
            f"least {self.ess:,} in the bulk and the tails, and no divergences. A number "
            "is marked right if Monte Carlo error could explain its gap from ours.",
            "The numbers are marked after you hand in. The check looks only at their "
            "form.",
        ]
        return "\n\n".join(parts)

    @cached_property
    def _marking(self) -> NumbersKey:
        key, usual = self._own.key, self._practice.study.usual
        copied = Rival(PRACTICE, _rounded(usual), is_own=True)
        return replace(key, rivals=(*key.rivals, copied))

    def _objections(self) -> Iterator[str]:
        """The cheapest to find come first."""
        try:
            yield from self._own.study.objections
            for id, rivals in self._own.as_fitted():
                for way in ways_of(id, rivals) if id in self.apart else ():
                    yield from filter(None, [too_near(way, self.right)])
            yield from unseparated(self._own.key, self.apart)
            yield from (
                f"on the practice table, {objection}"
                for objection in self._practice.study.unreliable
            )
            yield from unseparated(self._marking, [PRACTICE.id, *self.apart])
            # Or else the check at home would warn a student off a right answer.
            if all(
                abs(band.value - other.value) <= band.margin / 2 + other.margin
                for band, other in zip(
                    self.right.values(), self._practice.right.values(), strict=True
                )
            ):
                yield "right numbers may be taken for the practice table's."
        except PoorFit as error:
            yield str(error)


class _Table:
    """One table's key. It is fitted bit by bit, always in one order, and only once."""

    def __init__(
        self,
        exercise: ReportedNumbers,
        table: Inputs,
        words: str,
        seed: int,
        nuts: bool,
    ) -> None:
        self._exercise, self._table, self._words = exercise, table, words
        self._seed, self._nuts, self._rivals = seed, nuts, list[Rival]()

    @property
    def study(self) -> "Study":
        """Raises `PoorFit`."""
        if isinstance(self._outcome, PoorFit):
            which = "its table" if self._seed else self._words
            name = self._exercise.name
            raise PoorFit(f"{name} has no reference on {which}. {self._outcome}")
        return self._outcome

    @cached_property
    def right(self) -> dict[str, Band]:
        return _rounded(self.study.right)

    @cached_property
    def key(self) -> NumbersKey:
        for _ in self.as_fitted():
            pass
        rivals, ess = tuple(self._rivals), self._exercise.ess
        return NumbersKey([{}], self.right, rivals, ess, table=self._words)

    def as_fitted(self) -> Iterator[tuple[str, list[Rival]]]:
        """The id of each rival that was still to be fitted, and all that now are."""
        while self._jobs:
            with np.errstate(all="ignore"):
                rival = self._jobs[0]()
            del self._jobs[0]
            self._rivals.append(rival._replace(bands=_rounded(rival.bands)))
            yield rival.named.id, self._rivals

    @cached_property
    def _jobs(self) -> list[Callable[[], Rival]]:
        with np.errstate(all="ignore"):
            return self.study.rivals(first=self._exercise.apart)

    @cached_property
    def _outcome(self) -> "Study | PoorFit":
        rng = np.random.default_rng([self._seed, 2])
        try:
            with np.errstate(all="ignore"):
                return self._exercise._study(self._table, rng, self._nuts)
        except PoorFit as error:
            return error


def _rounded(bands: dict[str, Band]) -> dict[str, Band]:
    return {key: band.rounded(FIGURES) for key, band in bands.items()}
