"""The question on priors: three beliefs about what a second study will see."""

from typing import NamedTuple

import numpy as np
from scipy import stats

from companion.grading import Belief, Question, prior_beliefs
from companion.grading.mistakes import Named
from companion.papers import code, numbers, telling
from companion.papers.design import Design
from companion.papers.outcomes import IDENTITY, LOG, LOGIT
from companion.papers.priors import about, pick

GAP = "tau * (z1 - z2)"  # between two groups, on the scale of the link


class Stated(NamedTuple):
    """A belief, its sentence, and statements that give a prior which meets it."""

    belief: Belief
    words: str
    prior: list[str]


def question(rng: np.random.Generator, design: Design) -> Question:
    story, x = design.story, design.story.x
    stated = [f(rng, design) for f in (_typical, _effect, _spread)]
    body = [f"    {line}" for one in stated for line in one.prior]
    solution = code.function(
        "choose_priors",
        "",
        ["rng = np.random.default_rng(0)", "quantile = special.ndtri  # of N(0, 1)"],
        ["with pm.Model() as model:", *body, "return model"],
    )
    imports = f"{code.PYMC}\nfrom scipy import special"
    exercise = prior_beliefs(
        "choose_priors",
        code.define(solution, imports)["choose_priors"],
        [one.belief for one in stated],
        points=4,
        positive=["tau"],
    )
    exercise.imports = imports
    scale = design.outcome.link.words.format(design.quantity)
    statement = telling.paragraphs(
        f"Another team plans a study of the same kind, with other {story.groups}, and has "
        f"no data yet. In their model, {scale} is $a + \\beta x$, where $x$ is "
        f"`({x.column} - {x.centre:g}) / {x.step:g}`. Each {story.group} has its own $a$, "
        "drawn from a normal population with mean $\\mu$ and standard deviation $\\tau$. "
        f"A *typical* {story.group} has $a = \\mu$. This is what they believe.",
        "\n".join(f"{n}. {one.words}" for n, one in enumerate(stated, start=1)),
        "Write `choose_priors()`, which returns a `pm.Model` with priors for `mu`, `beta` "
        "and `tau`, and no data. Any families will do. You need not match each chance "
        "exactly: from half to twice of it is near enough.",
    )
    return Question(
        exercise,
        statement,
        title="Choose the priors",
        solution=solution,
        remarks="Two values on the scale of the link fix a normal prior's mean and sd. The "
        "gap between two groups grows in proportion to the scale of `tau`'s prior, so one "
        "simulation finds that. Many other priors meet the same beliefs.",
    )


def _normal(name: str, low: str, high: str, below: float, above: float) -> list[str]:
    """With these chances of a value below `low`, and of one above `high`."""
    z_low, z_high = f"quantile({below:g})", f"quantile({1 - above:g})"
    return [
        f"low, high = {code.spelt(low, 'numpy')}, {code.spelt(high, 'numpy')}",
        f"sd = (high - low) / ({z_high} - {z_low})",
        f'pm.Normal("{name}", mu=low - sd * {z_low}, sigma=sd)',
        "",
    ]


def _typical(rng: np.random.Generator, design: Design) -> Stated:
    story, link, chance = design.story, design.outcome.link, pick(rng, [0.025, 0.05])
    centre = design.linked(design.typical) + story.spread * rng.uniform(-1.5, 1.5)
    ends = centre + story.spread * rng.uniform(1.8, 3) * np.array([-1, 1])
    low, high = (numbers.threshold(design, q) for q in numbers.natural(design, ends))
    scale = Named(
        "mu_on_the_wrong_scale",
        "The prior of `mu` is on the wrong scale",
        f"It would suit the {story.quantity} itself, but `mu` is its {link.name}.",
    )
    belief = Belief(
        f"A typical {story.group}'s {design.quantity}",
        link.inverse.format("mu"),
        below=(float(low), chance),
        above=(float(high), chance),
        mistaken={} if link is IDENTITY else {"mu": scale},
    )
    words = (
        f"{telling.capital(story.x.at(0))}, a typical {story.group}'s {design.quantity} "
        f"is between {low} and {f'{high} {story.unit}'.strip()}. There is a "
        f"{100 * chance:g}% chance that it is lower, and the same that it is higher."
    )
    low, high = map(link.forward.format, (low, high))
    return Stated(belief, words, _normal("mu", low, high, chance, chance))


def _effect(rng: np.random.Generator, design: Design) -> Stated:
    story, x, link = design.story, design.story.x, design.outcome.link
    size = story.spread * rng.uniform(1.2, 2.2)
    limit = about(size if link is IDENTITY else np.exp(size))
    far, wrong_way = pick(rng, [0.025, 0.05]), pick(rng, [0, 0.1, 0.2])
    up = "raises" if x.sign > 0 else "lowers"
    subject = "the odds" if link is LOGIT else f"the {design.quantity}"
    amount = f"{limit} {story.unit}" if link is IDENTITY else f"a factor of {limit}"
    step = f"a rise of {x.step:g} {x.unit} in {x.meaning}"
    reach = limit if link is IDENTITY else f"log({limit})"
    if wrong_way:
        words = (
            f"{telling.capital(step)} probably {up} {subject}: there is only a "
            f"{wrong_way:.0%} chance that it does the opposite. The chance that it {up} "
            f"{subject} by more than {amount} is {100 * far:g}%."
        )
        tails = [("0", wrong_way), (reach if x.sign > 0 else f"-{reach}", far)][
            :: x.sign
        ]
    else:
        words = (
            f"{telling.capital(step)} could act either way. There is a {100 * far:g}% "
            f"chance that it raises {subject} by more than {amount}, and the same that "
            f"it lowers {subject} by more than that."
        )
        tails = [(f"-{reach}", far), (reach, far)]
    (low, below), (high, above) = tails
    of = "beta" if link is IDENTITY else "exp(beta)"
    ends = [float(eval(code.spelt(end, "numpy"), {"np": np})) for end in (low, high)]
    ends = ends if link is IDENTITY else [*map(float, np.exp(ends))]
    units = Named(
        "beta_in_other_units",
        "The prior of `beta` is in other units",
        f"It would suit a change of 1 in `{x.column}`, but `beta` is for {x.step:g}.",
    )
    factor = Named(
        "beta_on_the_wrong_scale",
        "The prior of `beta` is on the wrong scale",
        "It would suit the factor itself, but `beta` is its log.",
    )
    mistaken = {of.replace("beta", f"{x.step:g} * beta"): units}
    belief = Belief(
        f"The {'effect of' if link is IDENTITY else 'factor for'} a step in `{x.column}`",
        of,
        below=(ends[0], below),
        above=(ends[1], above),
        mistaken=mistaken | ({} if link is IDENTITY else {"beta": factor}),
    )
    return Stated(belief, words, _normal("beta", low, high, below, above))


def _spread(rng: np.random.Generator, design: Design) -> Stated:
    story, link, chance = (
        design.story,
        design.outcome.link,
        pick(rng, [0.025, 0.05, 0.1]),
    )
    gap, who = pick(
        rng,
        [
            (GAP, f"Two {story.groups} picked at random differ"),
            (
                "tau * z1",
                f"A {story.group} picked at random differs from a typical one",
            ),
        ],
    )
    size = story.spread * stats.norm.isf(chance / 2) * rng.uniform(1.1, 1.7)
    limit = about(size if link is IDENTITY else np.exp(size))
    subject = "odds" if link is LOGIT else design.quantity
    amount = f"{limit} {story.unit}" if link is IDENTITY else f"a factor of {limit}"
    inverse = "{}" if link is IDENTITY else LOG.inverse
    itself = Named(
        "tau_for_the_gap",
        "`tau` is taken for the gap itself",
        "The belief is about groups that are drawn from the population, so it depends on "
        "the luck of that draw as well as on `tau`.",
    )
    unlogged = Named(
        "tau_on_the_wrong_scale",
        "The prior of `tau` is on the wrong scale",
        "A factor is a difference of logs, so take its log first.",
    )
    belief = Belief(
        f"The gap between {story.groups}",
        inverse.format(f"abs({gap})"),
        above=(float(limit), chance),
        mistaken={inverse.format("tau"): itself}
        | ({} if link is IDENTITY else {f"abs({gap})": unlogged}),
    )
    words = (
        f"{who} in {subject} by more than {amount}, in either direction, with a chance of "
        f"{100 * chance:g}%."
    )
    reach = limit if link is IDENTITY else f"np.log({limit})"
    other = " - rng.normal(0, trial)" * (gap == GAP)
    prior = [
        "trial = np.abs(rng.normal(size=40_000))  # tau, if its prior had a scale of 1",
        f"gap = np.abs(rng.normal(0, trial){other})",
        f'pm.HalfNormal("tau", sigma={reach} / np.quantile(gap, {1 - chance:g}))',
    ]
    return Stated(belief, words, prior)
