"""A hierarchical model for a story, put together from blocks."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from companion.models.formulas.expressions import evaluate, substitute
from companion.models.formulas.lines import VALUE, Line
from companion.papers import priors
from companion.papers.outcomes import IDENTITY, OUTCOMES, Outcome
from companion.papers.priors import pick, unknown
from companion.papers.stories import STORIES, Story

type Effect = Literal["absent", "shared", "varying"]


@dataclass(frozen=True)
class Population:
    """The distribution that the groups' own values are drawn from.

    Attributes:
        name: That of the groups' values.
        family: The distribution, and `slots` its parameters.
        hyperpriors: The lines of the two unknowns that those are made from.
    """

    name: str
    family: str
    slots: Mapping[str, str]
    hyperpriors: tuple[Line, Line]

    @property
    def line(self) -> Line:
        return unknown(self.name, self.family, **self.slots)


@dataclass(frozen=True, kw_only=True)
class Design:
    """link(quantity) = intercept + slope * x, where each may be a group's own.

    Attributes:
        typical: The quantity in a typical group at x = 0, as the tables are simulated.
        intercept: A population, or else the prior of one value that all groups share.
        slope: Likewise, or None if the model has no predictor.
        extra: The prior of the outcome's further unknown, if it has one.
        centred: If not, a normal population is written as mu + tau * z.
    """

    story: Story
    outcome: Outcome
    typical: float
    intercept: Population | Line
    slope: Population | Line | None
    extra: Line | None
    centred: bool = True

    @property
    def populations(self) -> list[Population]:
        return [x for x in (self.intercept, self.slope) if isinstance(x, Population)]

    @property
    def is_conjugate(self) -> bool:
        """Whether the intercepts are the quantity itself, and not its link."""
        return any(population.family != "Normal" for population in self.populations)

    @property
    def quantity(self) -> str:
        """In words, such as "median mass"."""
        return self.outcome.summary + self.story.quantity

    @property
    def effort(self) -> int:
        """The steps in writing it: its terms, a predictor, a change of parameters."""
        terms = sum(x.role != "derived" for x in replace(self, centred=True).lines)
        return terms + bool(self.slope) + self.is_conjugate

    @property
    def structure(self) -> dict[str, str]:
        """Its choices, apart from its story and its constants."""
        varying = {"intercepts": self.intercept, "slopes": self.slope}
        hyperpriors = [x for x in self.lines if x.role == "unknown" and not x.dims]
        return {
            "outcome": f"{self.outcome.kind}, {self.outcome.family}",
            "population": self.populations[0].family,
            "varying": " and ".join(
                k for k, x in varying.items() if isinstance(x, Population)
            ),
            "predictor": "yes" if self.slope else "no",
            "hyperpriors": ", ".join(line.family for line in hyperpriors),
        }

    def formula(self, x: str = "x", *, linked: bool = False, **effects: str) -> str:
        """The quantity, or its link. `effects` has expressions to stand for some names."""
        link, a = self.outcome.link, self.intercept.name
        b = self.slope.name if self.slope else ""
        change = b and {"0": "", "1": b, "-1": f"-{b}"}.get(x, f"{b} * {x}")
        if self.is_conjugate and not linked:  # whose link is the log if it has a slope
            text = f"{a} * exp({change})" if change else a
        else:
            start = link.forward.format(a) if self.is_conjugate else a
            text = f"{start} + {change}".replace("+ -", "- ") if change else start
            text = text if linked else link.inverse.format(text)
        return substitute(text, effects)

    @cached_property
    def lines(self) -> tuple[Line, ...]:
        """The model, each line after those that it needs."""
        story, outcome = self.story, self.outcome
        effects = [x for x in (self.intercept, self.slope) if x]
        lines = [
            line
            for x in effects
            for line in (x.hyperpriors if isinstance(x, Population) else [x])
        ]
        lines += filter(None, [self.extra])
        for population in self.populations:
            lines += (replace(x, dims=(story.group,)) for x in self._own(population))
        if self.slope:
            x = story.x
            lines.append(derived("x", f"({x.column} - {x.centre:g}) / {x.step:g}"))
        own = {x.name: f"{x.name}[{story.group}]" for x in self.populations}
        linked = outcome.symbol.startswith("log_")
        lines.append(derived(outcome.symbol, self.formula(linked=linked, **own)))
        size = story.size.column if story.size else ""
        slots = {k: text.format(size=size) for k, text in outcome.slots.items()}
        observed = Line(story.y, "observed", outcome.family, {VALUE: story.y, **slots})
        return (*lines, observed)

    def _own(self, population: Population) -> Iterator[Line]:
        if self.centred or population.family != "Normal":
            yield population.line
            return
        z = "z" if len(self.populations) == 1 else f"z_{population.name}"
        mu, sigma = population.slots.values()
        yield unknown(z, "Normal", mu=0, sigma=1)
        yield derived(population.name, f"{mu} + {sigma} * {z}")

    def linked(self, quantity: float) -> float:
        """A value of the quantity, on the scale of the link."""
        text = self.outcome.link.forward.format("q")
        return float(evaluate(text, {"q": np.array(quantity)}))

    def with_effects(
        self, rng: np.random.Generator, intercept: Effect | None, slope: Effect | None
    ) -> Self:
        """With new normal populations or shared values. None leaves one as it is."""
        spread, changes = self.story.spread, dict[str, Population | Line | None]()
        for field, effect, name, shared, centre, scale in [
            ("intercept", intercept, "a", "alpha", self.linked(self.typical), 2.5),
            ("slope", slope, "b", "beta", 0, 1.5),
        ]:
            if effect == "varying":
                suffix = f"_{name}" if slope == "varying" else ""
                mu, tau = f"mu{suffix}", f"tau{suffix}"
                tops = (
                    priors.real(rng, mu, centre, scale * spread),
                    priors.positive(rng, tau, spread),
                )
                slots = {"mu": mu, "sigma": tau}
                changes[field] = Population(name, "Normal", slots, tops)
            elif effect == "shared":
                changes[field] = priors.real(rng, shared, centre, scale * spread)
            elif effect:
                changes[field] = None
        return replace(self, **changes)  # type: ignore[arg-type]

    @property
    def concentration(self) -> float:
        """That of the conjugate population whose spread on the link is the story's."""
        p = self.typical
        variance = p * (1 - p) if self.outcome.conjugate == "Beta" else 1
        return 1 / (variance * self.story.spread**2)

    def with_conjugate(self, rng: np.random.Generator) -> Self:
        """With a beta or gamma population, by its mean m and its concentration kappa."""
        kappa = priors.positive(rng, "kappa", self.concentration)
        if (family := self.outcome.conjugate) == "Beta":
            slots = {"alpha": "m * kappa", "beta": "(1 - m) * kappa"}
            m = priors.share(rng, "m", self.typical)
        else:
            slots = {"alpha": "kappa", "beta": "kappa / m"}
            m = priors.positive(rng, "m", self.typical)
        return replace(self, intercept=Population("theta", family, slots, (m, kappa)))


def derived(name: str, formula: str) -> Line:
    """The line `name = formula`."""
    return Line(name, "derived", "", {VALUE: formula})


def scatter(story: Story, outcome: Outcome) -> float:
    """The value of an outcome's further unknown with which tables are simulated."""
    sd = story.spread * (0.7 if outcome.link is IDENTITY else 0.8)
    return {"sigma": sd, "k": 1 / sd**2, "phi": 6.0}[outcome.extra]


# Intercept, slope, and whether the population is conjugate.
FORMS: list[tuple[Effect, Effect, bool]] = [
    ("varying", "absent", False),
    ("varying", "shared", False),
    ("shared", "varying", False),
    ("varying", "varying", False),
    ("varying", "absent", True),
    ("varying", "shared", True),
]


def draw(rng: np.random.Generator, efforts: range, *, unlike: str = "") -> Design:
    """A design whose `effort` is one of these, and whose outcome is not `unlike`."""
    story = pick(rng, [story for story in STORIES if story.outcome != unlike])
    while True:
        outcome = pick(rng, [x for x in OUTCOMES if x.kind == story.outcome])
        intercept, slope, conjugate = pick(rng, FORMS)
        allowed = ["Gamma", "Beta"] if slope == "absent" else ["Gamma"]
        if conjugate and outcome.conjugate not in allowed:
            continue
        extra = outcome.extra and priors.positive(
            rng, outcome.extra, scatter(story, outcome)
        )
        design = Design(
            story=story,
            outcome=outcome,
            typical=rng.uniform(*story.typical),
            intercept=derived("a", "0"),
            slope=None,
            extra=extra or None,
        ).with_effects(rng, intercept, slope)
        design = design.with_conjugate(rng) if conjugate else design
        if design.effort in efforts:
            return design
