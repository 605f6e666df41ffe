"""One table's right numbers, and the wrong ones that can be told from them."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pymc as pm

from companion.grading.kinds.numbers import rivals
from companion.grading.kinds.numbers.key import Band, Rival, percentage
from companion.grading.kinds.numbers.margins import Estimate, Rows, Value, estimate
from companion.grading.kinds.numbers.misreading import Draws, Misreading, PoorFit
from companion.grading.kinds.numbers.reference import fit
from companion.grading.kinds.slip import Slip
from companion.grading.mistakes import Mistake, Named
from companion.grading.probes import Inputs
from companion.models.formulas.reading import Reading

RIVAL_RATE = 1e-3  # at which one number of a wrong fit falls outside that fit's band
RIVAL_DRAWS = 2400  # for one that need not be told from the right answer


def answer_of(
    model: Callable[..., Any], table: Inputs, ess: int, rng: np.random.Generator
) -> tuple[dict[str, float], Draws]:
    """If `model` returns numbers, those. If it returns a model, its draws."""
    with pm.Model(model=None):
        if isinstance(built := model(**table), Mapping):
            return dict(built), {}
        reading = Reading(built, table)
    return {}, fit(reading, rng, 8 * ess, 2 * ess, nuts=True)[1]


class Study:
    """Fits the model. Raises `PoorFit` if that fails its diagnostics.

    Args:
        reading: The model, on its table.
        table: The model's arguments.
        values: For each number's key, its function of the draws.
        own: The author's mistakes in the fit.
        summaries: Those in one number: its key, their words, and a function of the draws.
        ess: The effective sample size that the statement asks for.
        rate: How often an answer that has it may fail, over all numbers.
        nuts: Whether to go on to NUTS if the quick fit fails its diagnostics.

    Attributes:
        right: Each number's band.
        usual: Narrower bands, which hold all but a few right answers.
        unreliable: Those of the objections that leave a band in doubt.
        objections: Why this table makes a poor exercise, if it does.
    """

    def __init__(
        self,
        reading: Reading,
        table: Inputs,
        values: Mapping[str, Value],
        own: Sequence[Slip | Mistake],
        summaries: Sequence[tuple[str, Named, Value]],
        ess: int,
        rate: float,
        rng: np.random.Generator,
        nuts: bool,
    ) -> None:
        self._reading, self._table, self._values = reading, table, values
        self._own, self._summaries, self._ess, self._rng = own, summaries, ess, rng
        effective = min(8 * ess, max(8000, 2 * ess))
        count = min(20 * ess, max(20_000, 3 * effective))
        self._fitter, self._draws = fit(reading, rng, count, effective, nuts)
        self._found = {key: self._estimate(key, self._draws) for key in values}
        self.right = {k: x.band(rate / len(values)) for k, x in self._found.items()}
        self.usual = {k: x.band(RIVAL_RATE) for k, x in self._found.items()}
        self._prior = self._estimates(self._fitter.prior(rng, 4000))
        self.unreliable = tuple(
            f"`{key}` rests on too few of the draws for its error to be known. "
            "Ask for a median, a less extreme probability, or a greater `ess`."
            for key in values
            if not self._is_reliable(key)
        )
        self.objections = (*self._guesses(), *self.unreliable)

    def rivals(self, first: Collection[str] = ()) -> list[Callable[[], Rival]]:
        """The author's wrong numbers, and those that follow from the model alone.

        Call each to fit it. Those with an id in `first` come first.
        """
        own, lines = {x.id for x in self._own}, self._reading.lines
        jobs: list[tuple[str, Callable[[], Rival]]] = []
        usual = rivals.misreadings(self._fitter.terms, lines, self._draws)
        for named, change, void in (x for x in usual if x[0].id not in own):
            matters = named.id in first and all(named.id != id for id, _ in jobs)
            jobs.append(
                (named.id, partial(self._misread, named, change, void, matters))
            )
        for x in self._own:
            if isinstance(x, Slip):
                ways = rivals.of_slip(x, lines)
                jobs += [(x.id, partial(self._slipped, x, way)) for way in ways]
            else:
                jobs += [(x.id, partial(self._authors, x.named, f)) for f in x.answers]
        known = [Rival(rivals.PRIOR, self._bands(self._prior)), *self._in_one_number()]
        jobs += [(x.named.id, partial(Rival, *x)) for x in known]
        return [job for _, job in sorted(jobs, key=lambda job: job[0] not in first)]

    def chances(self) -> tuple[str, ...]:
        """The numbers that are shares of the draws: any one draw gives 0 or 1."""
        rows = np.linspace(0, len(next(iter(self._draws.values()))) - 1, 200, dtype=int)
        return tuple(
            key
            for key, value in self._values.items()
            if 0 < self.right[key].value < 1
            and all(value(Rows(self._draws, [i, i])) in (0, 0.5, 1) for i in rows)
        )

    def _in_one_number(self) -> Iterator[Rival]:
        draws = self._draws
        uses = frozenset().union(*(found.uses for found in self._found.values()))
        means = {
            k: np.broadcast_to(draws[k].mean(axis=0), draws[k].shape) for k in uses
        }
        for key, named, summary in self._summaries:
            found = estimate(summary, draws, self._ess, self._rng, rough=True)
            yield Rival(named, self._bands({key: found}), of_the_fit=False, is_own=True)
        for key, band in self.usual.items():
            yield rivals.reversal(key, band, len(next(iter(draws.values()))))
            if 0 < abs(band.value) < 1:
                hundredfold = Band(100 * band.value, 100 * band.margin)
                yield Rival(percentage(key), {key: hundredfold}, of_the_fit=False)
            try:
                value = self._values[key](means)
            except (
                KeyError,
                TypeError,
                ValueError,
            ):  # a count's mean need not be a count
                continue
            is_a_guess = np.isclose(value, [0, 1]).any()  # that anyone might make
            if np.isfinite(value) and not is_a_guess:
                near = band._replace(value=value)
                yield Rival(rivals.PLUGGED_IN, {key: near}, of_the_fit=False)

    def _misread(
        self, named: Named, change: Misreading, void: Collection[str], matters: bool
    ) -> Rival:
        """With more draws if it `matters`, so that its own error hides no gap."""
        count = max(4000, 2 * self._ess) if matters else RIVAL_DRAWS
        if all(found.uses & {*void} for found in self._found.values()):
            return Rival(named, {})
        draws = self._fitter.misread(self._rng, change, count)
        return Rival(named, self._bands(self._estimates(draws, void)))

    def _slipped(self, slip: Slip, change: Misreading) -> Rival:
        try:
            return self._misread(slip.named, change, (), True)._replace(is_own=True)
        except ValueError as error:
            raise ValueError(f"The slip {slip.id} cannot be made. {error}") from error

    def _authors(self, named: Named, model: Callable[..., Any]) -> Rival:
        """The author's mistake, from the numbers or the draws that it gives."""
        try:
            numbers, draws = answer_of(model, self._table, self._ess, self._rng)
        except PoorFit:
            numbers, draws = {}, {}
        bands = {
            key: band._replace(value=float(numbers[key]))
            for key, band in self.usual.items()
            if key in numbers
        }
        return Rival(named, bands | self._bands(self._estimates(draws)), is_own=True)

    def _estimate(self, key: str, draws: Draws, rough: bool = False) -> Estimate:
        try:
            return estimate(self._values[key], draws, self._ess, self._rng, rough)
        except (LookupError, TypeError, ValueError) as error:
            raise ValueError(
                f"The number `{key}` could not be worked out from draws of "
                f"{', '.join(draws)}. {type(error).__name__}: {error}"
            ) from error

    def _estimates(
        self, draws: Draws | None, void: Collection[str] = ()
    ) -> dict[str, Estimate]:
        """Of those numbers that have a meaning under other draws."""
        found = {}
        for key, right in self._found.items():
            if draws and right.uses <= draws.keys() - void:
                with suppress(ValueError):  # as wild draws can make NumPy raise
                    found[key] = self._estimate(key, draws, rough=True)
        return found

    def _is_reliable(self, key: str) -> bool:
        return self._found[key].is_reliable and self.right[key].margin > 0

    def _guesses(self) -> Iterator[str]:
        for key in filter(self._is_reliable, self.right):
            band = self.right[key]
            if key in self._prior and band.holds(value := self._prior[key].value):
                yield (
                    f"`{key}` cannot tell the posterior from the prior: it is "
                    f"{band.value:.3g}, to within {band.margin:.2g}, and the prior gives "
                    f"{value:.3g}."
                )
            elif band.holds(0) or band.holds(1):
                yield f"`{key}` is so near 0 or 1 that a guess would be marked right."

    def _bands(self, estimates: Mapping[str, Estimate]) -> dict[str, Band]:
        """None is much narrower than the right one, as a mistake has many spellings."""
        bands = {k: x.band(RIVAL_RATE) for k, x in estimates.items() if x.is_reliable}
        return {
            key: Band(value, max(margin, self.right[key].margin / 2))
            for key, (value, margin) in bands.items()
        }
