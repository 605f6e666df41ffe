"""The question on the posterior: a contrast, a probability, and a new group."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from companion.grading import Question
from companion.grading.mistakes import Named
from companion.papers import numbers, simulating, telling
from companion.papers.design import Design, Population
from companion.papers.numbers import Asked, Number
from companion.papers.outcomes import LOG
from companion.papers.simulating import Cast, Truth

APART = ("no_pooling", "complete_pooling", "means_plugged_in")
NEW = 10  # groups in an average, whose doubt is then largely that of the population
UPSIDE_DOWN = Named(
    "ratio_upside_down", "The ratio is upside down", "Check which is divided by which."
)
ONE_GROUP = Named(
    "one_new_group",
    "`new_average` is of one new group",
    "Draw ten new groups for each posterior draw, each with a value of its own. Average "
    "over those ten, and only then take the quantile.",
    numbers.NEW_GROUP,
)
HINTS = (
    "Fit the whole model once. Work each quantity out for every draw, and summarise "
    "last: a probability is a share of the draws.",
    "A new group has no draws in the posterior. For each posterior draw, draw its value "
    "from the population that this draw describes. For one row of it, go on and draw the "
    "outcome too. Chapter 15 does this for a type of ship that has never sailed.",
    'Call `pm.sample(10_000, chains=4, target_accept=0.99, nuts_sampler="nutpie")`. If '
    "it still diverges, write the population as `mu + tau * z`. `az.extract` joins the "
    "chains, with the draws on the last axis. NumPy's `rng.gamma` and `rng.exponential` "
    "take a scale, which is 1 / rate.",
)
FIT = '''\
import arviz as az
from scipy import special


def sample(model, seed):
    """The fit, and its draws with the chains joined along the first axis."""
    with model:
        fit = pm.sample(
            draws=6000, chains=4, nuts_sampler="nutpie", target_accept=0.99,
            random_seed=seed, progressbar=False,
        )
    joined = az.extract(fit).transpose("sample", ...)
    return fit, {name: joined[name].to_numpy() for name in joined}'''
RUN = """\
fit, d = sample(build_model(paper.data), seed=1)
print(int(fit.sample_stats["diverging"].sum()), "divergences")
print(az.summary(fit, kind="diagnostics"))
summarise(d, seed=1)"""


def question(
    rng: np.random.Generator, design: Design, cast: Cast, simulated_from: Design
) -> tuple[Question, Asked]:
    x = int(rng.choice([-1, 1])) if design.slope else 0
    x = 1 if isinstance(design.slope, Population) else x

    def listed(truth: Truth) -> Sequence[Number]:
        return [*_two_groups(design, cast, x), *_new_group(rng, design, truth, x)]

    asked, wanted = numbers.ask(
        rng,
        design,
        cast,
        listed,
        points=5,
        apart=APART,
        hints=HINTS,
        simulated_from=simulated_from,
    )
    where = f" Each is for the case {design.story.x.at(x)}." if design.slope else ""
    made = numbers.question(
        asked.exercise,
        wanted,
        f"Fit your model to `paper.data`, and report these four numbers.{where}",
        FIT,
        f"{design.story.group.capitalize()} {cast.small} has few rows, so no pooling and "
        "complete pooling both move its numbers. Means plugged in make `new_average` "
        "too small.",
    )
    return replace(made, working=f"{made.working}\n\n\n{RUN}"), asked


def _two_groups(design: Design, cast: Cast, x: int) -> list[Number]:
    group, quantity = design.story.group, design.quantity

    def pair(other: int) -> list[str]:
        formula = design.formula(str(x))
        return [
            f"{name} = {numbers.of_draws(design, formula, number)}"
            for name, number in [("first", cast.small), ("second", other)]
        ]

    first, far, near = (f"{group} {j}'s" for j in (cast.small, cast.far, cast.near))
    words = f"The posterior mean of {first} {quantity} minus {far}"
    result, wrong = "np.mean(first - second)", {}
    if design.outcome.link is LOG:
        words = f"The posterior median of the ratio of {first} {quantity} to {far}"
        result = "np.median(first / second)"
        wrong = {
            numbers.MEAN: [*pair(cast.far), "return np.mean(first / second)"],
            UPSIDE_DOWN: [*pair(cast.far), "return np.median(second / first)"],
        }
    return [
        Number("contrast", words, [*pair(cast.far), f"return {result}"], wrong),
        Number(
            "higher",
            f"The posterior probability that {first} {quantity} is higher than {near}",
            [*pair(cast.near), "return np.mean(first > second)"],
        ),
    ]


def _new_group(
    rng: np.random.Generator, design: Design, truth: Truth, x: int
) -> list[Number]:
    story, size = design.story, design.story.size
    amount = round(rng.uniform(size.low, size.high)) if size else None
    linked = rng.normal(truth.centre + x * truth.slope, truth.spread, 2000)
    cut = np.quantile(simulating.outcomes(rng, design, linked, amount), 0.76)
    limit = f"{round(cut)}" if size else numbers.threshold(design, cut)
    having = f" with {size.words.format(amount)}," if size else ""
    formula = numbers.of_draws(design, design.formula(str(x)))
    new, typical = numbers.new_group(design), numbers.typical_group(design)
    above = [*numbers.new_row(design, x, amount), f"return np.mean(y > {limit})"]
    alone = f"return np.quantile({formula}, 0.95)"
    return [
        Number(
            "new_above",
            f"For one {story.row} of a new {story.group} that is not in the table,{having} "
            f"the posterior predictive probability that `{story.y}` is more than {limit}",
            [*new, *above],
            {numbers.TYPICAL: [*typical, *above]},
        ),
        Number(
            "new_average",
            f"Take {telling.COUNTS[NEW]} new {story.groups}, each with its own "
            f"{design.quantity}, and average those {telling.COUNTS[NEW]} values. Give the "
            "95% quantile of that average's posterior predictive distribution",
            [
                *numbers.new_group(design, NEW),
                f"each = {formula}",
                "return np.quantile(each.mean(axis=0), 0.95)",
            ],
            {numbers.TYPICAL: [*typical, alone], ONE_GROUP: [*new, alone]},
        ),
    ]
