"""Simulate a design's tables."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from companion.models.formulas.expressions import evaluate
from companion.papers import code
from companion.papers.design import Design, Population, scatter


class Cast(NamedTuple):
    """The groups that a paper asks about, by their numbers.

    Attributes:
        groups: How many there are in all.
        small: One with few rows and an unusual value, so that pooling matters.
        near: One that it is hard to tell from that.
        far: One on the other side of the population.
    """

    groups: int
    small: int
    near: int
    far: int

    @classmethod
    def draw(cls, rng: np.random.Generator) -> "Cast":
        count = int(rng.integers(7, 9))
        return cls(count, *map(int, rng.permutation(count)[:3]))


class Truth(NamedTuple):
    """What a table is simulated from, on the scale of the link.

    Attributes:
        centre: The typical intercept, and `spread` the sd between groups.
        slope: The typical slope.
    """

    centre: float
    spread: float
    slope: float

    @classmethod
    def draw(cls, rng: np.random.Generator, design: Design) -> "Truth":
        spread = design.story.spread * rng.uniform(0.9, 1.15)
        slope = design.story.x.sign * spread * rng.uniform(0.5, 0.8)
        return cls(design.linked(design.typical), spread, slope)

    @property
    def for_practice(self) -> "Truth":
        """Far enough away that a practice table's numbers are no use for this one.

        It is lower, as thresholds lie above the centre. A probability near a half would
        be the same whatever doubt a student left out.
        """
        return Truth(self.centre - 0.6 * self.spread, 1.4 * self.spread, self.slope)


def table(
    rng: np.random.Generator, design: Design, truth: Truth, cast: Cast
) -> pd.DataFrame:
    """A whole study."""
    usual = design.outcome.rows + 2 * isinstance(design.slope, Population)
    rows = usual + rng.integers(-1, 3, cast.groups)
    rows[cast.small] = max(usual // 5, 1)

    # The groups' values are scaled to have just the population's mean and sd.
    z, side = rng.normal(0, 0.8, (2, cast.groups)), rng.choice([-1, 1])
    z[:, [cast.small, cast.near, cast.far]] = side * np.array([1.3, 0.6, -1.0])
    z[1] = z[1] if len(design.populations) == 1 else rng.permutation(z[1])
    z = (z - z.mean(axis=1, keepdims=True)) / z.std(axis=1, ddof=1, keepdims=True)
    return _rows(rng, design, truth, np.repeat(np.arange(cast.groups), rows), z)


def few_rows(rng: np.random.Generator, design: Design) -> pd.DataFrame:
    """A small table, with the groups out of order, on which to try a student's model."""
    count = int(rng.integers(3, 5))
    group = rng.permutation([*range(count), *rng.integers(count, size=4)])
    z = rng.normal(0, 0.7, (2, count))
    return _rows(rng, design, Truth.draw(rng, design), group, z)


def outcomes(
    rng: np.random.Generator, design: Design, linked: np.ndarray, size: Any
) -> np.ndarray:
    """A draw for each row, given the link of its quantity, and its size if it has one."""
    story, outcome = design.story, design.outcome
    on_link = outcome.symbol.startswith("log_")
    inverse = outcome.link.inverse.format("eta")
    given = {
        "rng": rng,
        outcome.symbol: linked if on_link else evaluate(inverse, {"eta": linked}),
        **({story.size.column: size} if story.size else {}),
        **({outcome.extra: scatter(story, outcome)} if outcome.extra else {}),
    }
    return eval(code.drawn(design.lines[-1]), given)


def _rows(
    rng: np.random.Generator,
    design: Design,
    truth: Truth,
    group: np.ndarray,
    z: np.ndarray,
) -> pd.DataFrame:
    story, predictor = design.story, design.story.x
    columns: dict[str, np.ndarray] = {story.group: group}
    if size := story.size:
        drawn = rng.uniform(size.low, size.high, len(group))
        whole = isinstance(size.low, int)
        columns[size.column] = drawn.astype(int) if whole else drawn.round(1)
    raw = predictor.centre + predictor.step * rng.uniform(-1.7, 1.7, len(group))
    is_whole = predictor.step >= 10 or predictor.unit in ("days", "years", "pupils")
    columns[predictor.column] = raw = raw.round(0 if is_whole else 1)

    varies = [isinstance(x, Population) for x in (design.intercept, design.slope)]
    a = truth.centre + varies[0] * truth.spread * z[0]
    b = bool(design.slope) * truth.slope + varies[1] * 0.8 * truth.spread * z[1]
    linked = a[group] + b[group] * (raw - predictor.centre) / predictor.step
    y = outcomes(rng, design, linked, columns[size.column] if size else None)
    if y.dtype.kind == "f":
        digits = 2 if story.outcome == "waits" else 1
        y = np.maximum(y.round(digits), 10.0**-digits)
    return pd.DataFrame(columns | {story.y: y})
