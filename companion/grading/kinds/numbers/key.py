"""Hold reported numbers against the posterior's, and against the usual wrong ones."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from companion.grading.feedback.show import show_inputs
from companion.grading.judging.marks import part_marks
from companion.grading.mistakes import Named
from companion.grading.probes import Answer, BadAnswer, Inputs, NoAnswer, Outputs, each
from companion.grading.verdict import Claim, Difference, Verdict


@dataclass(frozen=True)
class Reported:
    """The probe: one call, which returns a dict of these numbers."""

    keys: tuple[str, ...]

    def __call__(self, answer: Answer, cases: list[Inputs]) -> list[dict[str, Any]]:
        return each(self._run)(answer, cases)

    def _run(self, answer: Answer, /, **data: Any) -> dict[str, Any]:
        result = answer(*data.values())
        is_dict = hasattr(result, "keys")  # as a pandas Series will do too
        given = {k: result[k] for k in self.keys if is_dict and k in result}
        filled = {k: x for k, x in given.items() if x is not None and x is not ...}
        if result is ... or (given and not filled):
            raise NoAnswer("Put a number in place of each `...` or `None`.")
        if not given:
            keys = ", ".join(f'`"{key}"`' for key in self.keys)
            raise BadAnswer(f"Your function should return a dict with the keys {keys}.")
        return {key: _number(x) for key, x in filled.items()}


def _number(value: Any) -> np.ndarray:
    """Text, or two values, stand for what is not one number, and spoil no other part."""
    try:
        array = np.asarray(value, dtype=float)
    except (TypeError, ValueError, OverflowError):
        return np.array(value[-20:]) if isinstance(value, str) else np.zeros(2)
    return array.reshape(()) if array.size == 1 else np.zeros(2)


def usable(outputs: Outputs, keys: Collection[str]) -> dict[str, float]:
    """Those of the probe's outputs that are one finite number."""
    return {
        key: float(x)
        for key, x in outputs.items()
        if key in keys and x.shape == () and x.dtype.kind == "f" and np.isfinite(x)
    }


def half_unit(x: float, figures: int) -> float:
    """The most by which rounding to so many significant figures moves `x`."""
    return 10.0 ** (math.floor(math.log10(abs(x))) + 1 - figures) / 2 if x else 0.0


class Band(NamedTuple):
    """A number, and how far from it Monte Carlo error may take an estimate."""

    value: float
    margin: float

    def holds(self, x: float) -> bool:
        return abs(x - self.value) <= self.margin

    def is_apart_from(self, other: "Band") -> bool:
        """Whether some 19 in 20 of this one's estimates fall outside the other."""
        return abs(self.value - other.value) > self.margin / 2 + other.margin

    def rounded(self, figures: int) -> "Band":
        """Wide enough for estimates that are then rounded to these significant figures."""
        if not math.isfinite(self.value + self.margin):
            return self
        slack = half_unit(abs(self.value) + self.margin, figures)
        return Band(float(f"{self.value:.6g}"), float(f"{self.margin + slack:.4g}"))


class Rival(NamedTuple):
    """A wrong way to get the numbers, and what it gives for those that it defines.

    Attributes:
        of_the_fit: Whether it moves every number at once, or can be made in one alone.
        is_own: Whether the exercise's author wrote it. Those words are preferred.
    """

    named: Named
    bands: dict[str, Band]
    of_the_fit: bool = True
    is_own: bool = False


@dataclass(frozen=True)
class NumbersKey:
    """A `Key`, which is plain data. It has one case.

    Attributes:
        right: Each number's band.
        ess: The effective sample size that the statement asks for.
        objections: Why this table makes a poor exercise, if it does.
        table: What feedback calls the table, if the answer is not given it.
    """

    cases: list[Inputs]
    right: dict[str, Band]
    rivals: tuple[Rival, ...]
    ess: int
    objections: tuple[str, ...] = ()
    table: str = ""

    def assess(self, verdict: Verdict, received: list[Outputs]) -> Verdict:
        got = usable(received[0], self.right)
        wrong = [k for k, x in self.right.items() if not x.holds(got.get(k, math.nan))]
        claims = tuple(
            Claim(
                f"`{key}` is the posterior's, to within Monte Carlo error",
                key not in wrong,
            )
            for key in self.right
        )
        if not wrong:
            return replace(verdict, score=1.0, claims=claims, section=None)
        named, doubts = self._explain(got, [key for key in wrong if key in got])
        named += [
            unusable(key, received[0].get(key)) for key in wrong if key not in got
        ]
        band, shown = self.right[wrong[0]], got.get(wrong[0])
        advice = (
            "Check the model against the statement, and that your draws have an "
            f"effective sample size of at least {self.ess:,}."
        )
        return replace(
            verdict,
            score=round(part_marks(claims), 9),
            claims=claims,
            title="A number differs from the posterior's",
            explanation=" ".join([*doubts, advice]),
            inputs=self.table or show_inputs(self.cases[0]),
            difference=Difference(
                wrong[0],
                f"{band.value:.4g}, to within {float(f'{band.margin:.2g}'):g}",
                "no number" if shown is None else f"{shown:.4g}",
            ),
        ).naming(named)

    def _explain(
        self, got: dict[str, float], wrong: list[str]
    ) -> tuple[list[Named], list[str]]:
        """The mistakes that are sure, and a sentence where several would do as well."""

        def gives(rival: Rival, key: str) -> bool:
            band = rival.bands.get(key)
            return bool(
                band and band.holds(got[key]) and band.is_apart_from(self.right[key])
            )

        alone = [rival for rival in self.rivals if not rival.of_the_fit]
        odd = {key for key in wrong if any(gives(rival, key) for rival in alone)}

        def misses(rival: Rival) -> set[str]:
            return {
                k for k in got.keys() & rival.bands if not rival.bands[k].holds(got[k])
            }

        # A wrong fit must account for every number that no slip of its own does.
        fits = [x for x in self.rivals if x.of_the_fit and misses(x) <= odd]
        # One that is near the right numbers cannot be named, but is still a rival.
        fits = fits if any(gives(x, key) for x in fits for key in wrong) else []
        fits = [x for x in fits if not misses(x)] or fits
        named, doubts = {}, {}
        for key in wrong:
            found = [x for x in fits if key in x.bands and x.bands[key].holds(got[key])]
            if not any(gives(x, other) for x in found for other in {*wrong} - odd):
                found += [x for x in alone if gives(x, key)]
            found = [x for x in found if x.is_own] or found
            if len({x.named.id for x in found}) == 1:
                named[found[0].named.id] = found[0].named
            elif found:
                titles = "; ".join(dict.fromkeys(x.named.title for x in found))
                doubts[titles] = f"Any of these would give your `{key}`: {titles}."
            elif rounded := _rounded(key, got[key], self.right[key]):
                named[rounded.id] = rounded
        return [*named.values()], [*doubts.values()]


def _rounded(key: str, x: float, band: Band) -> Named | None:
    """If it has two figures, and may have been right before it was rounded."""
    if not x or float(f"{x:.2g}") != x or abs(x) == 1:
        return None
    if abs(x - band.value) > band.margin / 2 + half_unit(x, 2):
        return None
    text = "Give at least three significant figures. `az.summary` may show fewer."
    return Named(f"{key}_rounded", f"`{key}` is rounded too far", text)


def percentage(key: str) -> Named:
    text = "Give it as a plain number: 0.25 for 25%."
    return Named(f"{key}_percentage", f"`{key}` is given as a percentage", text)


def unusable(key: str, x: np.ndarray | None) -> Named:
    """What is wrong with an output that is not `usable`, or is not there."""
    if x is None:
        text = "Return a number under that key."
        return Named(f"{key}_missing", f"`{key}` is missing", text)
    if x.dtype.kind == "U" and str(x).rstrip().endswith("%"):
        return percentage(key)
    if x.dtype.kind == "U":
        text = (
            "It is text. Give the number alone, as in 0.412, with no quotes or units."
        )
    elif x.shape == ():
        text = f"It is {x}. Look for draws that are not finite, or a division by 0."
    else:
        text = "Sum up the draws of all chains together, and return a float."
    return Named(f"{key}_not_a_number", f"`{key}` is not one number", text)
