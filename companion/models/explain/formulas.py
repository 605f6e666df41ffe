"""The faults in a term whose family is known: its parameters, its parts, its kin."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from companion.models.explain.changes import Change, Name, fixed
from companion.models.explain.families import BY_NAME, FAMILIES, Family
from companion.models.reference.terms import Law, Reference, Term

FACTORS = tuple(np.log([0.001, 0.01, 0.1, 0.3, 0.8, 3, 10, 100, 1000]))
POWERS: dict[
    str, list[tuple[float, str, str, str]]
] = {  # of a parameter with each role
    "scale": [
        (2, "variance for sd", "squared", "a standard deviation, not a variance"),
        (0.5, "variance for sd", "taken for a variance", "a standard deviation"),
        (-2, "precision for sd", "turned into a precision", "a standard deviation"),
        (-0.5, "precision for sd", "taken for a precision", "a standard deviation"),
        (-1, "rate for scale", "inverted", "a scale, not a rate"),
    ],
    "dispersion": [
        (
            -1,
            "rate for scale",
            "inverted",
            "such that the variance is mu + mu^2 / alpha",
        )
    ],
    "rate": [(-1, "rate for scale", "inverted", "the reciprocal: a scale is 1 / rate")],
}


@dataclass(frozen=True)
class Formula:
    """A term whose family we know, so that it can be worked out in other ways."""

    term: Term
    family: Family
    x: np.ndarray
    given: tuple[np.ndarray, ...]
    value: np.ndarray

    @classmethod
    def of(cls, term: Term, law: Law, value: np.ndarray) -> "Formula | None":
        """None unless our formula gives what PyMC's does, up to a constant."""
        if not (family := (FAMILIES | BY_NAME).get(law.family)):
            return None

        def aligned(array: np.ndarray) -> np.ndarray:
            missing = (1,) * (law.value.ndim - array.ndim)
            array = array.reshape(len(array), *missing, *array.shape[1:])
            return array[:1] if (array == array[0]).all() else array

        given = tuple(map(aligned, law.parameters))
        given = family.from_graph(*given) if law.family in FAMILIES else given
        x = aligned(law.value)
        ours = _total(family.logpdf(x, *given), len(value))
        return cls(term, family, x, given, ours) if is_formula_of(ours, value) else None

    def using(self, family: Family, x: np.ndarray, *given: np.ndarray) -> np.ndarray:
        return _total(family.logpdf(x, *given), len(self.value)) - self.value

    def parameters(self) -> list[Change]:
        found, roles = [], self.family.parameters
        for place, (name, role) in enumerate(roles.items()):
            old, column = self.given[place], partial(self._replacing, place)
            for power, fault, how, advice in POWERS.get(role, []):
                numbers = _numbers(old**power, old)
                what = f"{numbers}, so it was {how}" if numbers else f" {how}"
                sentence = f"has {name}{what}. It should be {advice}."
                found.append(fixed(self.term, column(old**power), fault, sentence))
            if role == "chance":
                sentence = f"has 1 - {name} for {name}. Swap successes and failures."
                found.append(fixed(self.term, column(1 - old), "swapped", sentence))
            elif role != "fixed":
                found += self._constants(place, name, role == "location")
        if len(roles) > 1 and "fixed" not in [*roles.values()][:2]:
            first, second, *_ = roles
            a, b, *rest = self.given
            swapped = self.using(self.family, self.x, b, a, *rest)
            sentence = f"has {first} and {second} the wrong way round. Swap them."
            found.append(fixed(self.term, swapped, "swapped", sentence))
        return found

    def _replacing(self, place: int, new: np.ndarray) -> np.ndarray:
        given = [*self.given[:place], new, *self.given[place + 1 :]]
        return self.using(self.family, self.x, *given)

    def _constants(self, place: int, name: str, is_location: bool) -> Iterator[Change]:
        old = self.given[place]

        def scaled(log_factor: float) -> Name:
            factor = np.exp(log_factor)
            what = _numbers(factor * old, old) or f" multiplied by {factor:.4g}"
            return self._constant(name, what, factor * old, factor, 1 / factor)

        if not is_location or not _is_one_number(old):
            yield Change(
                self.term,
                lambda t: self._replacing(place, np.exp(t) * old),
                scaled,
                FACTORS,
            )
        if is_location:
            unit, middle = float(np.median(self.given[1])), float(np.median(old))

            def shifted(steps: float) -> Name:
                shift = steps * unit
                new = np.where(abs(old + shift) < 1e-6 * abs(shift), 0, old + shift)
                what = _numbers(new, old) or f" shifted by {shift:.4g}"
                return self._constant(name, what, new, shift, steps)

            starts = [
                -10,
                -1,
                1,
                10,
                *(k * middle / unit for k in (-2, -1, 9) if middle),
            ]
            yield Change(
                self.term,
                lambda t: self._replacing(place, old + t * unit),
                shifted,
                starts,
            )

    def _constant(self, name: str, what: str, new: np.ndarray, *numbers: float) -> Name:
        typed = [*numbers, *([new.flat[0]] if _is_one_number(new) else [])]
        odd = not any(map(_is_round, typed))
        return Name("constant", f"has {name}{what}. Change it to the model's.", odd)

    def parts(self) -> list[Change]:
        """The normaliser can be dropped only if it depends on no unknown."""
        shape = np.broadcast_shapes(self.x.shape, *map(np.shape, self.given))
        elements = np.broadcast_to(self.family.normaliser(*self.given), shape)
        column, size = _total(elements, len(self.value)), elements[0].size
        part = (
            f"the part of {self.family.name}'s log density that has only its parameters"
        )
        sentence = (
            f"lacks its normaliser, {part}. That depends on an unknown, so keep it."
        )
        found = [fixed(self.term, -column, "normaliser", sentence)]
        if size > 1:
            sentence = f"counts its normaliser, {part}, once, and not {size} times."
            found.append(
                fixed(self.term, (1 / size - 1) * column, "normaliser", sentence)
            )
        if self.family.name == "LogNormal":
            sentence = (
                "is a Normal's for log x, and lacks the -log x of a LogNormal. Add it."
            )
            logs = _total(np.broadcast_to(np.log(self.x), shape), len(self.value))
            found.append(fixed(self.term, logs, "incomplete", sentence))
        return found

    def kin(self) -> list[Change]:
        """Other families that could be taken for this one."""
        return [
            self._as_family(family)
            for family in FAMILIES.values()
            if family.kin
            and family.kin == self.family.kin
            and family is not self.family
            if "fixed" not in family.parameters.values()
        ]

    def _as_family(self, family: Family) -> Change:
        """With the same numbers, but any degrees of freedom or, in a prior, any scale."""
        *first, scale = self.given[: 1 if family.kin == "half" else 2]
        sentence = f"is a {family.name}, where the model has a {self.family.name}."
        has_nu = "nu" in family.parameters

        def column(t: float) -> np.ndarray:
            last = (scale, np.exp(t)) if has_nu else (scale * np.exp(t),)
            return self.using(family, self.x, *first, *last)

        def name(t: float) -> Name:
            new = np.exp(t) * (1 if has_nu else np.median(scale))
            odd = not (_is_round(new) or _is_round(np.exp(t)))
            what = f" Its {[*family.parameters][-1]} is {new:.4g}." * bool(
                abs(t) > 1e-5
            )
            return Name("family", f"{sentence}{what} Change it.", odd)

        if has_nu:
            return Change(self.term, column, name, [0.4, 1.4, 3.0])
        if all(len(parameter) == 1 for parameter in self.given):
            return Change(self.term, column, name, (0.0, *FACTORS))
        return fixed(self.term, column(0), "family", f"{sentence} Change it.")

    def at_z(self, reference: Reference, points: np.ndarray) -> list[Change]:
        block = reference.space.blocks.get(self.term.variable)
        if not block or len(block.columns) != self.x[0].size:
            return []
        z = points[:, block.columns].reshape(len(points), *self.x.shape[1:])
        sentence = "is taken at z, which is what you sample. Transform z first."
        return [
            fixed(
                self.term,
                self.using(self.family, z, *self.given),
                "taken at z",
                sentence,
            )
        ]


def is_formula_of(ours: np.ndarray, value: np.ndarray) -> bool:
    """Whether our formula gives a term up to a constant, except where one overflows."""
    agree = np.isclose(ours - ours[0], value - value[0], 1e-5, 1e-6 * abs(value[0]))
    return bool(agree[np.isfinite(value)].mean() > 0.5)


def _total(elements: np.ndarray, points: int) -> np.ndarray:
    return np.broadcast_to(elements.reshape(len(elements), -1).sum(axis=1), points)


def _is_one_number(array: np.ndarray) -> bool:
    return bool((array == array.flat[0]).all())


def _numbers(new: np.ndarray, old: np.ndarray) -> str:
    if not _is_one_number(old):
        return ""
    new_text, old_text = (f"{float(f'{x.flat[0]:.5g}'):,.12g}" for x in (new, old))
    return f" = {new_text}, where the model has {old_text}"


def _is_round(number: float) -> bool:
    """Whether it has at most three figures, as a number that someone typed would."""
    return bool(np.isclose(number, float(f"{number:.3g}"), 2e-6, 0))
