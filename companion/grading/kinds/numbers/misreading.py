"""What both fitters are asked for, and what they give."""

from collections.abc import Collection, Mapping
from typing import NamedTuple, Protocol

import numpy as np

from companion.models.formulas.lines import Line

# Each of shape (draw, ...). Draws that depend on each other are next to each other.
type Draws = dict[str, np.ndarray]
type Term = tuple[str, str]  # a variable, and "prior", "likelihood" or "jacobian"


class PoorFit(ValueError):
    """No sampler gave draws that pass the diagnostics."""


class Misreading(NamedTuple):
    """A change to a model's density.

    Attributes:
        weights: For a term, a factor of its log density.
        tied: Arrays whose elements are all one value.
        pinned: Variables that are held at these values, in place of their priors.
        adds: An expression in the model's variables, whose sum is added to it.
        lines: Those that stand in place of the model's own.
    """

    weights: Mapping[Term, float] = {}
    tied: Collection[str] = ()
    pinned: Mapping[str, np.ndarray] = {}
    adds: str = ""
    lines: Mapping[str, Line] = {}


class Fitter(Protocol):
    """Draws from one model on one table. `terms` are those that it can weigh."""

    terms: list[Term]

    def draws(self, rng: np.random.Generator, count: int, ess: float) -> Draws:
        """`count` draws with at least this effective size. Or it raises `PoorFit`."""

    def misread(
        self, rng: np.random.Generator, misreading: Misreading, count: int
    ) -> Draws | None:
        """None if the fit is poor, as that of an improper posterior is."""

    def prior(self, rng: np.random.Generator, count: int) -> Draws | None:
        """None if it is improper, or cannot be drawn from."""

    def log_likelihood(self, draws: Draws) -> Draws:
        """Of each element of each observed variable, at what `draws` last gave."""
