"""A number from posterior draws, and how far Monte Carlo error can move it."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from companion.grading.kinds.numbers.key import Band
from companion.grading.probes import Inputs

type Value = Callable[[Mapping[str, np.ndarray]], float]  # a number, from the draws

RESAMPLES = 500
BATCHES = 60
ROUGH = 30, 16  # resamples and batches, for a wrong fit
RESAMPLED = 250  # draws at most, as an error's sd and skewness go as 1 / sqrt(draws)
MAX_SKEW = 0.6  # beyond which an estimate is too far from normal for a margin to hold


class Rows(Mapping[str, np.ndarray]):
    """Some rows of the draws. It notes which variables are asked for."""

    def __init__(
        self, draws: Mapping[str, np.ndarray], rows: Any = slice(None)
    ) -> None:
        self._draws, self._rows, self.asked = draws, rows, set[str]()

    def __getitem__(self, name: str) -> np.ndarray:
        self.asked.add(name)
        rows = self._draws[name][self._rows]
        return rows.copy("K") if isinstance(self._rows, slice) else rows

    def __iter__(self) -> Iterator[str]:
        return iter(self._draws)

    def __len__(self) -> int:
        return len(self._draws)


class Estimate(NamedTuple):
    """A number, with the sd and the skewness of its error at the size that is asked for.

    Attributes:
        sd: That of the student's error less ours, since our draws are finite too.
        uses: The variables that it is made from.
        step: The least that it can move by, if it takes only a few values.
        freedom: The degrees of freedom of `sd`, which is itself an estimate.
    """

    value: float
    sd: float
    skew: float
    uses: frozenset[str]
    step: float = 0.0
    freedom: float = np.inf

    @property
    def is_reliable(self) -> bool:
        return bool(np.isfinite([self.value, self.sd]).all() and self.skew <= MAX_SKEW)

    def band(self, rate: float) -> Band:
        """An estimate falls outside it at this rate: by Cornish and Fisher's expansion."""
        z = -stdtrit(self.freedom, rate / 2)
        margin = float(self.sd * (z + (z**2 - 1) * self.skew / 6))
        return Band(self.value, max(margin, 1.001 * self.step))


def value_of(
    function: Callable[..., Any], data: Inputs, rng: np.random.Generator
) -> Value:
    """`function` of the draws alone. It gets `rng` and any of the data that it names."""
    named = [*inspect.signature(function).parameters][1:]
    extra = {name: x for name, x in (data | {"rng": rng}).items() if name in named}

    def value(draws: Mapping[str, np.ndarray]) -> float:
        if (found := np.asarray(function(draws, **extra), float)).size != 1:
            raise ValueError(
                f"it gives an array of shape {found.shape}, not one number"
            )
        return found.item()

    return value


def estimate(
    value: Value,
    draws: Mapping[str, np.ndarray],
    ess: int,
    rng: np.random.Generator,
    rough: bool = False,
) -> Estimate:
    """The student's error is that of `ess` independent draws, found by resampling.

    Ours comes from the spread between batches of successive draws. A `rough` estimate
    uses few of either, and takes two standard errors from the skewness, which would
    otherwise be mostly noise.
    """
    count, whole = len(next(iter(draws.values()))), Rows(draws)
    resamples, batches = ROUGH if rough else (RESAMPLES, BATCHES)

    def resampled(times: int, size: int) -> np.ndarray:
        rows = rng.integers(count, size=(times, size))
        return np.array([value(Rows(draws, at)) for at in rows])

    theirs, step = resampled(resamples, size := min(ess, RESAMPLED)), 0.0
    levels, counts = np.unique(theirs, return_counts=True)
    # A quantile of counts moves in whole steps, which do not shrink with more draws.
    if not rough and counts.max() > resamples / 4:
        common = levels[counts > 1]
        step = float(np.diff(common).min()) if common.size > 1 else 0.0
        theirs = resampled(2 * resamples, size := ess)
    ends = np.linspace(0, count, batches + 1, dtype=int)
    parts = [value(Rows(draws, slice(*at))) for at in pairwise(ends)]

    shrink, gaps = np.sqrt(size / ess), theirs - theirs.mean()
    varies = gaps.std() > 1e-12 * abs(theirs[0])
    skew = abs(np.mean(gaps**3)) / gaps.std() ** 3 if varies else 0
    skew = shrink * max(skew - rough * 2 * np.sqrt(6 / resamples), 0)
    variances = shrink**2 * theirs.var(ddof=1), np.var(parts, ddof=1) / batches
    doubt = variances[0] ** 2 / (len(theirs) - 1) + variances[1] ** 2 / (batches - 1)
    freedom = sum(variances) ** 2 / doubt if doubt > 0 else np.inf  # by Satterthwaite
    found, sd = value(whole), float(np.sqrt(sum(variances)))
    return Estimate(found, sd, float(skew), frozenset(whole.asked), step, freedom)
