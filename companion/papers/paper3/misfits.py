"""The obvious model of a story, the ways in which it can be wrong, and their repairs."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from companion.models.formulas.lines import Line
from companion.papers.paper3.decisions import ZEROS, Decision
from companion.papers.paper3.models import Model
from companion.papers.priors import about, unknown
from companion.papers.stories import Story

LINE = "alpha + beta * x"
# Chapter 15's first choices. A size is modelled by its logarithm.
FIRST_CHOICES = {
    "successes": ("p", "sigmoid({})", "Binomial", {"n": "n", "p": "p"}),
    "counts": ("rate", "exp({})", "Poisson", {"mu": "t * rate"}),
    "waits": ("rate", "exp({})", "Exponential", {"lam": "rate"}),
    "sizes": ("mu", "{}", "Normal", {"mu": "mu", "sigma": "sigma"}),
    "measurements": ("mu", "{}", "Normal", {"mu": "mu", "sigma": "sigma"}),
}


def linked(story: Story, quantity: float) -> float:
    """On the scale to which effects are added."""
    if story.outcome == "measurements":
        return quantity
    return float((special.logit if story.outcome == "successes" else np.log)(quantity))


def obvious(story: Story) -> Model:
    """A straight line on the link's scale, which ignores the groups."""
    symbol, inverse, family, slots = FIRST_CHOICES[story.outcome]
    middle = linked(story, sum(story.typical) / 2)
    middle = round(middle, 0 if story.outcome == "measurements" else 1)
    wide = about(2 * story.spread, 1)
    priors = [
        unknown(
            "alpha", "Normal", mu=about(middle, 3), sigma=about(3 * story.spread, 1)
        ),
        unknown("beta", "Normal", mu=0, sigma=wide),
        *[unknown("sigma", "HalfNormal", sigma=wide)] * (family == "Normal"),
    ]
    return Model(
        priors=tuple(priors),
        symbol=symbol,
        inverse=inverse,
        effects=LINE,
        family=family,
        slots=slots,
    )


@dataclass(frozen=True)
class Setting:
    """What a misfit is planted in.

    Attributes:
        groups: How many there are.
        noise: The sd of one row's luck, on the link's scale.
        side: That of the decision: 1 if the harm lies in a high outcome.
    """

    story: Story
    model: Model
    groups: int
    noise: float
    side: int

    @property
    def scale(self) -> float:
        """That of a weak prior for an effect."""
        return float(about(self.story.spread, 1))

    def each(self, name: str, mu: object, sigma: object) -> Line:
        """A normal unknown for each group."""
        return replace(
            unknown(name, "Normal", mu=mu, sigma=sigma), shape=(self.groups,)
        )


@dataclass(frozen=True, kw_only=True)
class Misfit:
    """One way in which the obvious model is wrong. The words may name a story's nouns.

    Attributes:
        statistic: The one in `checks` that shows it.
        fault: What is true of the table. `plainly` says it for a lay reader.
        remedy: The repair, in words.
        repair: The model that the table is simulated from.
        added: The unknown that it adds, and `meaning` what that stands for.
        belief: Why its prior is reasonable.
        truth: The values for that simulation, where they are not the obvious model's.
        others: Other sound repairs, by their words.
        near_miss: A tempting repair that does not work, and why not.
    """

    statistic: str
    fault: str
    plainly: str
    remedy: str
    repair: Model
    added: str
    meaning: str
    belief: str
    truth: dict[str, float]
    others: dict[str, Model]
    near_miss: str


def scatter(rng: np.random.Generator, at: Setting) -> Misfit:
    """Too much scatter throughout."""
    model, s = at.model, unknown("s", "HalfNormal", sigma="scale")
    if model.family == "Exponential":
        return _gamma(at, rng.uniform(1.45, 1.65), "far more", "came in bursts")
    if model.family == "Poisson":
        remedy, family = "a negative binomial likelihood", "NegativeBinomial"
        slots = {"mu": "t * rate", "alpha": "1 / s**2"}
        truth, meaning = (
            rng.uniform(0.45, 0.7),
            "the sd of one {row}'s own rate, over its mean",
        )
    else:
        remedy, family = "a beta-binomial likelihood", "BetaBinomial"
        slots = {"n": "n", "alpha": "p / s**2", "beta": "(1 - p) / s**2"}
        truth = rng.uniform(0.28, 0.4)
        meaning = (
            "how far the chance differs between {rows} (the concentration is 1 / s²)"
        )
    by_row = {"family": f"{model.family}ByRow", "slots": {"s": "s", **model.slots}}
    return Misfit(
        statistic="Dispersion",
        fault="the counts scatter more than the model allows (overdispersion), because "
        "each {row} has its own {quantity}",
        plainly="the counts vary from one {row} to the next by far more than luck explains",
        belief="allows anything from no difference, at s = 0, to a very large one, at 1",
        remedy=remedy,
        repair=model.but(s, family=family, slots=slots, scale=0.5),
        added="s",
        meaning=meaning,
        truth={"s": truth},
        others={"a normal effect for each {row}": model.but(s, **by_row)},
        near_miss="A parameter for each {group} is not enough, since the {rows} of one "
        "{group} differ as much as any others.",
    )


def evenness(rng: np.random.Generator, at: Setting) -> Misfit:
    """Too little scatter in waits."""
    return _gamma(at, rng.uniform(0.42, 0.55), "far less", "were evenly spaced")


def _gamma(at: Setting, truth: float, how: str, why: str) -> Misfit:
    s = unknown("s", "LogNormal", mu=0, sigma="scale")
    gamma = {"alpha": "1 / s**2", "beta": "rate / s**2"}
    weibull = {"alpha": "1 / s", "beta": "1 / rate"}
    return Misfit(
        statistic="Dispersion",
        fault=f"the waits scatter {how} than exponential ones do, as if events {why}",
        plainly=f"the waits vary {how} than they would if events came purely at random",
        belief="is centred on the exponential, and allows from about 0.4 to 2.7",
        remedy="a gamma likelihood",
        repair=at.model.but(s, family="Gamma", slots=gamma, scale=0.5),
        added="s",
        meaning="a wait's sd over its mean, which is 1 for an exponential",
        truth={"s": truth},
        others={
            "a Weibull likelihood": at.model.but(s, family="Weibull", slots=weibull)
        },
        near_miss="No change to the line can help, since an exponential's sd equals its "
        "mean wherever the line goes.",
    )


def zeros(rng: np.random.Generator, at: Setting) -> Misfit:
    """A second way to get zero."""
    repair = at.model.but(
        unknown("blank", "Beta", alpha=1, beta="1 / scale"),
        family=f"ZeroInflated{at.model.family}",
        slots={"psi": "1 - blank", **at.model.slots},
        scale=0.25,
    )
    sloping = repair.but(
        unknown("gamma", "Normal", mu=0, sigma=0.5),
        slots={**repair.slots, "psi": "1 - sigmoid(logit(blank) + gamma * x)"},
    )
    return Misfit(
        statistic="Zeros",
        fault="too many {rows} have a count of zero, because there is a second way to "
        f"get one (perhaps {ZEROS[at.story.title]})",
        plainly="some {rows} give nothing at all, far more often than luck explains",
        belief="favours a small share, but allows as much as a half",
        remedy=f"a second way to get zero, as in `pm.{repair.family}`",
        repair=repair,
        added="blank",
        meaning="the share of {rows} that are zero in that second way",
        truth={"blank": rng.uniform(0.12, 0.25)},
        others={"a share of zeros that follows the predictor": sloping},
        near_miss="More scatter throughout is the wrong cure, since the {rows} that are "
        "not zero have no more than they should.",
    )


def wild(rng: np.random.Generator, at: Setting) -> Misfit:
    """A few values that are far out."""
    model = at.model
    mixture = model.but(
        unknown("wild", "Beta", alpha=2, beta=10),
        unknown("times", "LogNormal", mu=1.4, sigma=0.4),
        family="TwoNormals",
        slots={**model.slots, "wild": "wild", "times": "times"},
    )
    fixed = model.but(family="StudentT", slots={**model.slots, "nu": "3"})
    return Misfit(
        statistic="Largest miss",
        fault="a few values are wild, and they inflate the normal's sd for all the rest",
        plainly="most values are close to what is expected, while a few are far out",
        belief="allows anything from very heavy tails, at 2, to nearly normal ones, at 25",
        remedy="Student's t in place of the normal",
        repair=fixed.but(
            unknown("nu", "Gamma", alpha=2, beta="1 / scale"),
            slots={**model.slots, "nu": "nu"},
            scale=5,
        ),
        added="nu",
        meaning="the degrees of freedom, which are few if the tails are heavy",
        truth={"nu": 2, "sigma": 0.6 * at.noise},
        others={"Student's t with nu = 3": fixed, "a mix of two normals": mixture},
        near_miss="Dropping the wild values is no repair: nothing says that they are "
        "slips, and the new {row} may give another.",
    )


def bend(rng: np.random.Generator, at: Setting) -> Misfit:
    """A curve, where a line is assumed."""
    gamma, model = unknown("gamma", "Normal", mu=0, sigma="scale"), at.model
    curve = model.but(gamma, effects=f"{LINE} + gamma * x**2", scale=at.scale)
    cubic = curve.but(
        unknown("delta", "Normal", mu=0, sigma=at.scale / 2),
        effects=f"{curve.effects} + delta * x**3",
    )
    # What is wanted levels off towards a peak, and what does harm grows ever faster.
    sign = -1 if model.family == "Exponential" else at.side
    return Misfit(
        statistic="Bend",
        fault="the effect of {predictor} is a curve, so the straight line misses one "
        "way at both ends and the other way in the middle",
        plainly="the effect of {predictor} is a curve, and not a straight line",
        belief="is centred on a straight line, and is about half as wide as the slope's",
        remedy="a term in x², which lets the line bend",
        repair=curve,
        added="gamma",
        meaning="the coefficient of x²",
        truth={"gamma": sign * at.noise * rng.uniform(0.45, 0.65)},
        others={
            "a cubic": cubic,
            "two lines that meet": replace(
                curve, effects=f"{LINE} + 2 * gamma * abs(x)"
            ),
        },
        near_miss="A likelihood with more scatter would hide the misses, but its "
        "forecast would still be centred in the wrong place.",
    )


def fan(rng: np.random.Generator, at: Setting) -> Misfit:
    """Scatter that changes along the predictor."""
    gamma = unknown("gamma", "Normal", mu=0, sigma="scale")

    def with_sd(sd: str) -> Model:
        return at.model.but(gamma, slots={"mu": "mu", "sigma": sd}, scale=0.5)

    way = "grows" if at.story.x.sign > 0 else "shrinks"
    return Misfit(
        statistic="Fan",
        fault=f"the scatter about the line {way} as {{predictor}} rises",
        plainly=f"the variation between {{rows}} {way} as {{predictor}} rises",
        belief="is centred on no change, and allows a factor of up to about 2.7",
        remedy="an sd whose logarithm follows the predictor",
        repair=with_sd("sigma * exp(gamma * x)"),
        added="gamma",
        meaning="the change in the log of the sd for each unit of x",
        truth={
            "gamma": at.story.x.sign * rng.uniform(0.4, 0.55),
            "sigma": 0.8 * at.noise,
        },
        others={
            "an sd that is linear in x": with_sd("sigma * (1 + tanh(gamma) * x / 2)")
        },
        near_miss="Student's t allows for large misses, but puts them everywhere, and "
        "not at the end where they are.",
    )


def groups(rng: np.random.Generator, at: Setting) -> Misfit:
    """Groups that miss together."""
    model, effects = at.model, "a[group] + beta * x"
    tau, alpha = unknown("tau", "HalfNormal", sigma="scale"), model.priors[0].slots
    alone = (at.each("a", alpha["mu"], alpha["sigma"]), *model.priors[1:])
    return Misfit(
        statistic="Groups",
        fault="the {groups} differ, so the {rows} of one {group} miss together",
        plainly="the {groups} differ from one another",
        belief="allows anything from no difference to one as large as the slope could be",
        remedy="an intercept for each {group}, drawn from a population",
        repair=model.but(
            tau, at.each("a", "alpha", "tau"), effects=effects, scale=at.scale
        ),
        added="tau",
        meaning="the sd between the {groups}' intercepts",
        truth={"tau": at.noise * rng.uniform(0.75, 1.05)},
        others={
            "intercepts with no pooling": replace(model, priors=alone, effects=effects)
        },
        near_miss="A likelihood with more scatter would hide the misses, but would "
        "forecast for any {group}, and not for the one in question.",
    )


def with_groups(at: Setting, model: Model) -> Model:
    """With an intercept for each group besides, as chapter 15 would suggest.

    Their sd |tau| is half-normal. Written so, its posterior is round about tau = 0.
    """
    return model.but(
        unknown("tau", "Normal", mu=0, sigma=at.noise),
        at.each("z", 0, 1),
        effects=f"{model.effects} + abs(tau) * z[group]",
    )


type Plant = Callable[[np.random.Generator, Setting], Misfit]

PLANTS: dict[str, tuple[Plant, ...]] = {
    "successes": (scatter, zeros, bend, groups),
    "counts": (scatter, zeros, bend, groups),
    "waits": (scatter, evenness, bend, groups),
    "sizes": (wild, fan, bend, groups),
    "measurements": (wild, fan, bend, groups),
}


def suits(plant: Plant, decision: Decision) -> bool:
    """Whether this misfit is plausible in the story, and leaves every loss a mean."""
    return (
        plant in PLANTS[decision.story.outcome]
        and (plant is not zeros or decision.story.title in ZEROS)
        and (plant is not wild or decision.is_bounded)
    )
