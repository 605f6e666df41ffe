"""A population's two hyperparameters, and the map to them from two free numbers u and v."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from companion.models.formulas.expressions import substitute
from companion.models.formulas.lines import Line
from companion.papers import priors
from companion.papers.design import Design, Population
from companion.papers.outcomes import IDENTITY, LOGIT
from companion.papers.priors import about, pick, unknown

WIDER = 2  # a prior centred on the truth would give the posterior's numbers by itself


class Move(NamedTuple):
    """name = value(z), for one free number z.

    Attributes:
        log_slope: The terms of log |d value / dz|.
        prior: One whose range is just what the move reaches.
    """

    kind: str
    z: str
    value: str
    log_slope: tuple[str, ...]
    prior: Line

    @property
    def name(self) -> str:
        return self.prior.name


@dataclass(frozen=True)
class Coordinates:
    """Two moves, and perhaps a further map of both their values at once.

    Attributes:
        joint: That map's formulas, and `joint_log_det` the terms of its log-Jacobian.
        spread: The formula of the hyperparameter that says how far groups differ, and
            `usual_spread` about what it is in the tables.
    """

    moves: tuple[Move, Move]
    joint: dict[str, str]
    joint_log_det: tuple[str, ...]
    spread: str
    usual_spread: float

    @property
    def steps(self) -> dict[str, str]:
        """Each quantity's formula, in order."""
        return {move.name: move.value for move in self.moves} | self.joint

    @property
    def names(self) -> list[str]:
        """The two hyperparameters."""
        return [*self.steps][-2:]

    @property
    def log_det(self) -> dict[str, tuple[str, ...]]:
        """The terms of the log-Jacobian: those of u, of v and of any joint map."""
        terms = {move.z: move.log_slope for move in self.moves}
        return terms | ({"joint": self.joint_log_det} if self.joint else {})

    @property
    def kind(self) -> str:
        kinds = [move.kind for move in self.moves]
        return ", ".join(kinds + ["mean and concentration"] * bool(self.joint))

    def spelt_out(self, formula: str) -> str:
        """In u and v alone."""
        for name, step in reversed(self.steps.items()):
            formula = substitute(formula, {name: step})
        return formula


def added(terms: tuple[str, ...] | list[str]) -> str:
    """The formula for their sum."""
    return " + ".join(terms).replace("+ -", "- ") or "0"


def draw(rng: np.random.Generator, design: Design) -> tuple[Design, Coordinates]:
    """The design with new hyperparameters, and a map to them that is not in the book."""
    while True:
        population, found = _population(rng, design)
        if found.moves[1].kind != "log" or found.moves[0].kind not in ("log", "logit"):
            return replace(design, intercept=population), found


def _population(
    rng: np.random.Generator, design: Design
) -> tuple[Population, Coordinates]:
    link, spread, family = design.outcome.link, design.story.spread, "Normal"
    forms = ["free", "free", "dependent"] if link is IDENTITY else ["free"]
    if design.is_conjugate:
        family = design.outcome.conjugate
        forms = ["free", "joint", "joint"] + ["dependent"] * 2 * (family == "Gamma")
    form = pick(rng, forms)
    m = _centre(rng, design, bounded=form != "joint")

    if family == "Normal":
        name, value = "tau", spread
        slots = {"mu": link.forward.format("m"), "sigma": "tau"}
    elif form == "dependent":
        name, value = "s", spread * design.typical
        slots = {"alpha": "(m / s) ** 2", "beta": "m / s ** 2"}
    else:
        name, value = "kappa", design.concentration
        slots = {"alpha": "m * kappa", "beta": "(1 - m) * kappa"}
        slots = slots if family == "Beta" else {"alpha": "kappa", "beta": "kappa / m"}
    if form == "dependent":
        second = _below(name, about(rng.uniform(6, 9) * value / design.typical, 1))
    elif form == "free" and rng.random() < 0.35:
        reach = rng.uniform(14, 20) if name == "kappa" else rng.uniform(6, 9)
        second = _between(name, "v", "0", about(reach * value, 1))
    else:
        second = _positive(rng, name, "v", WIDER * value)

    own, tops = "a" if family == "Normal" else "theta", (m.prior, second.prior)
    found = Coordinates((m, second), {}, (), name, value)
    if form != "joint":
        return Population(own, family, slots, tops), found

    # The priors are stated for the family's own two parameters, as in chapter 9.
    p = design.typical
    sizes = (p * value, (1 - p) * value) if family == "Beta" else (value, value / p)
    a, b = (
        priors.positive(rng, k, WIDER * size)
        for k, size in zip("ab", sizes, strict=True)
    )
    log_det = ("log(kappa)",) if family == "Beta" else ("log(kappa)", "-2 * log(m)")
    found = replace(
        found,
        joint=dict(zip("ab", slots.values(), strict=True)),
        joint_log_det=log_det,
        spread="a + b" if family == "Beta" else "a",
    )
    return Population(own, family, {"alpha": "a", "beta": "b"}, (a, b)), found


def _centre(rng: np.random.Generator, design: Design, *, bounded: bool) -> Move:
    """That of m, the quantity in a typical group."""
    link, typical, spread = design.outcome.link, design.typical, design.story.spread
    if bounded and rng.random() < (0.6 if link is IDENTITY else 0.35):
        if link is LOGIT:
            ends = (
                pick(rng, ["0.01", "0.02", "0.03"]),
                pick(rng, ["0.97", "0.98", "0.99"]),
            )
        elif link is IDENTITY:
            low, high = typical + spread * rng.uniform(6, 9, 2) * [-1, 1]
            ends = f"{5 * round(low / 5)}", f"{5 * round(high / 5)}"
        else:
            low, high = typical * np.exp(spread * rng.uniform(3.5, 5, 2) * [-1, 1])
            ends = about(low, 1), about(high, 1)
        return _between("m", "u", *ends)
    if link is LOGIT:
        slope = "log_sigmoid(u)", "log_sigmoid(-u)"
        return Move("logit", "u", "sigmoid(u)", slope, priors.share(rng, "m", typical))
    move = _positive(rng, "m", "u", typical)
    if link is IDENTITY:  # a measurement is known to within a small share of its size
        log_sd = about(rng.uniform(3, 5) * spread / typical, 1)
        prior = unknown("m", "LogNormal", mu=about(np.log(typical), 3), sigma=log_sd)
        return move._replace(prior=prior)
    return move


def _positive(rng: np.random.Generator, name: str, z: str, value: float) -> Move:
    prior = priors.positive(rng, name, value)
    if rng.random() < 0.4:
        return Move("log", z, f"exp({z})", (z,), prior)
    slope = f"log_sigmoid({z})"
    if (scale := about(value * rng.uniform(0.8, 2), 1)) == "1":
        return Move("softplus", z, f"softplus({z})", (slope,), prior)
    return Move(
        "softplus", z, f"{scale} * softplus({z})", (f"log({scale})", slope), prior
    )


def _between(name: str, z: str, low: str, high: str) -> Move:
    width = about(float(high) - float(low), 6)
    value = f"{low} + {width} * sigmoid({z})".removeprefix("0 + ")
    slope = f"log({width})", f"log_sigmoid({z})", f"log_sigmoid(-{z})"
    prior = unknown(name, "Uniform", lower=low, upper=high)
    return Move("interval", z, value, slope, prior)


def _below(name: str, factor: str) -> Move:
    bound = f"{factor} * m"
    slope = f"log({bound})", "log_sigmoid(v)", "log_sigmoid(-v)"
    prior = unknown(name, "Uniform", lower=0, upper=bound)
    return Move("dependent bound", "v", f"{bound} * sigmoid(v)", slope, prior)
