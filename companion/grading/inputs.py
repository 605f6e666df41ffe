"""Strategies for plain-data inputs, and a way to draw them before any answer runs."""

import math
from collections.abc import Callable
from typing import Any

import hypothesis
import numpy as np
from hypothesis import strategies as st
from hypothesis.internal.conjecture import providers

from companion.grading.probes import Inputs


def reals(low: float, high: float, shape: tuple[int, ...] = ()) -> st.SearchStrategy:
    """Float arrays spread evenly over a range, short enough to read in feedback."""
    return seeded(lambda rng: rounded(rng.uniform(low, high, shape)).clip(low, high))


def scales(low: float, high: float, shape: tuple[int, ...] = ()) -> st.SearchStrategy:
    """Like `reals`, but spread evenly on the log scale."""
    logs = reals(math.log(low), math.log(high), shape)
    return logs.map(lambda x: rounded(np.exp(x)).clip(low, high))


def seeded[T](make: Callable[[np.random.Generator], T]) -> st.SearchStrategy[T]:
    """Whatever `make` builds from a generator: the quick way to large arrays."""
    return st.integers(0, 2**32 - 1).map(lambda seed: make(np.random.default_rng(seed)))


def arguments(**strategies: st.SearchStrategy) -> st.SearchStrategy[Inputs]:
    """Inputs with these names, in this order."""
    values = st.tuples(*strategies.values())
    return values.map(lambda drawn: dict(zip(strategies, drawn, strict=True)))


def rounded(values: Any) -> np.ndarray:
    """To three significant figures."""
    return np.vectorize(lambda x: float(f"{x:.3g}"), otypes=[float])(values)


class EvenProvider(providers.HypothesisProvider):
    """Makes Hypothesis's choices even, and a function of the seed alone.

    Left to itself, Hypothesis favours zero, where right and wrong answers tend to
    agree, and mixes in constants from whichever local modules happen to be imported.
    """

    def _maybe_draw_constant(self, *args: Any, **kwargs: Any) -> None:
        return None

    def draw_integer(
        self, min_value: Any = None, max_value: Any = None, **rest: Any
    ) -> int:
        if self._random is None or min_value is None or max_value is None:
            return super().draw_integer(min_value, max_value, **rest)
        return self._random.randint(min_value, max_value)


# Hypothesis has no public way to do this, here or in `repeatable`. If the private one
# goes, stop: carrying on would change marks.
if not hasattr(providers.HypothesisProvider, "_maybe_draw_constant"):
    raise ImportError(
        "The checks need an earlier Hypothesis: see this package's uv.lock."
    )
providers.AVAILABLE_PROVIDERS["companion"] = EvenProvider


def draw(strategy: st.SearchStrategy[Inputs], count: int, seed: int) -> list[Inputs]:
    """`count` inputs, the same for the same seed."""
    drawn = []

    @hypothesis.seed(seed)
    @hypothesis.settings(
        hypothesis.settings.get_profile("default"),
        backend="companion",
        max_examples=count + 1,
        phases=[hypothesis.Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(strategy)
    def collect(inputs: Inputs) -> None:
        drawn.append(inputs)

    collect()
    return drawn[-count:] if count else []  # the first is the same for every seed
