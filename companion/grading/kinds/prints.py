"""Slips in a few bytes each, and numbers in fewer, for a key that must be very small."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from companion.models.explain.changes import Name

BITS = (
    28  # of a number that is compared. With its sign and exponent, that is five bytes
)
SHARP = 1e-3  # a print is matched only if its error is at most this share of it


def coarse(
    x: np.ndarray, bits: int = BITS, size: np.ndarray | None = None
) -> np.ndarray:
    """`x` with an error of at most 2^-bits of `size`, which is by default its own.

    The bits that this frees are zeros, so they take no room once compressed.
    """
    size = np.nan_to_num(x if size is None else size, posinf=0, neginf=0)
    step = np.ldexp(1.0, np.maximum(np.frexp(size)[1] - bits, -1000))
    short = np.round(x / step) * step + 0.0
    return np.where(
        np.isfinite(short) & (size != 0), short, np.where(x == x, x, np.nan)
    )


def coarse_parameter(x: np.ndarray) -> np.ndarray:
    """As `coarse`, but a chance that is close to 1 keeps the digits of 1 - x."""
    return coarse(x, size=np.minimum(abs(x), abs(1 - x)))


@dataclass(frozen=True)
class Prints:
    """The slips of one term, each known by two weighted sums of what it adds.

    Attributes:
        points: Those that are summed over.
        names: Each slip's.
        made: For each print, the places in `names` of its two slips, or of one twice.
        sums: In shape (print, 2).
    """

    points: np.ndarray
    names: tuple[Name, ...]
    made: np.ndarray
    sums: np.ndarray

    @classmethod
    def of(
        cls, points: np.ndarray, slips: Iterable[tuple[np.ndarray, Iterable[Name]]]
    ) -> Self:
        """From each column and its names. One that is seldom finite there is left out."""
        places: dict[Name, int] = {}
        made, sums = [], []
        for column, names in slips:
            if (abs(own := _print(column[points])) < 1e30).all():
                found = [places.setdefault(name, len(places)) for name in names]
                made.append([found[0], found[-1]])
                sums.append(own)
        return cls(
            points,
            (*places,),
            np.array(made, np.min_scalar_type(len(places))).reshape(-1, 2),
            np.array(sums, np.float32).reshape(-1, 2),
        )

    def of_column(self, column: np.ndarray) -> np.ndarray:
        """The print of a column."""
        return _print(column[self.points])

    def singles(self) -> Iterator[tuple[Name, np.ndarray]]:
        """The name and the print of each slip alone."""
        for (one, other), own in zip(self.made, self.sums, strict=True):
            if one == other:
                yield self.names[one], own.astype(float)

    def find(
        self, gap: np.ndarray, tolerance: np.ndarray, less: np.ndarray | float = 0.0
    ) -> list[Name]:
        """The first slip, or two, with the gap's print once `less` is taken from that."""
        sums, whole = self.sums.astype(float), self.of_column(gap)
        finite = self.points[np.isfinite(gap[self.points])]
        error = abs(_weights(len(finite))) @ tolerance[finite]
        error = error + 2e-7 * (abs(sums) + np.abs(less))
        same = (abs(whole - less - sums) <= error).all(axis=1)
        same &= (error <= SHARP * abs(sums)).any(axis=1)
        first = self.made[same][:1].ravel()
        return [self.names[place] for place in dict.fromkeys(first)]


def _print(values: np.ndarray) -> np.ndarray:
    """Of those that are finite, as a slip may take the log of what can be negative."""
    finite = values[np.isfinite(values)]
    return _weights(len(finite)) @ finite if len(finite) > 2 else np.full(2, np.nan)


def _weights(count: int) -> np.ndarray:
    """Two rows with no pattern, each of which sums to 0, so that a constant cancels."""
    weights = np.sin(np.outer([1, 2], np.arange(1, count + 1) ** 2))
    return weights - weights.sum(axis=1, keepdims=True) / max(count, 1)
