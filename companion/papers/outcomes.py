"""The likelihoods that a story can have, and the scales on which effects are added."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple


class Link(NamedTuple):
    """A scale on which any number is legal.

    Attributes:
        forward: The expression that takes `{}` there, and `inverse` the one back.
        words: For a quantity `{}` on that scale.
    """

    name: str
    forward: str
    inverse: str
    words: str


LOGIT = Link("logit", "logit({})", "sigmoid({})", "the logit of the {}")
LOG = Link("log", "log({})", "exp({})", "the log of the {}")
IDENTITY = Link("identity", "{}", "{}", "the {}")


@dataclass(frozen=True)
class Outcome:
    """How a row's outcome scatters about its quantity.

    Attributes:
        kind: That of the stories which it suits.
        family: The distribution, and `slots` its parameters, as PyMC names them. They
            are made from `symbol`, `extra`, and the row's `{size}`.
        symbol: The row's quantity. If it begins with "log_", it is on the link's scale.
        words: How the outcome comes about, for a statement that gives no formula.
        extra: The name of a further unknown, if it has one.
        conjugate: The family of its conjugate population, if the book has one.
        summary: What the quantity is of the outcome, such as "median ".
        nth: For a waiting time, which event is waited for.
        rows: How many rows a group needs, to be told from the others.
    """

    kind: str
    family: str
    slots: Mapping[str, str]
    link: Link
    symbol: str
    words: str
    extra: str = ""
    conjugate: str = ""
    summary: str = ""
    nth: str = ""
    rows: int = 6


def _wait(count: int, nth: str, rows: int) -> Outcome:
    steady = "{event} at random moments, independently and at a steady rate. "
    if count == 1:
        law = (
            "So the wait for the first has an exponential distribution with that rate."
        )
        family, slots = "Exponential", {"lam": "rate"}
    else:
        law = (
            f"So the wait for the {nth} is the sum of {count} exponential waits: it has "
            f"a gamma distribution with shape {count} and that rate."
        )
        family, slots = "Gamma", {"alpha": str(count), "beta": "rate"}
    return Outcome(
        "waits", family, slots, LOG, "rate", steady + law, "", "Gamma", "", nth, rows
    )


def _wild(nu: int) -> Outcome:
    words = (
        "For each {row}, `{y}` scatters about the expected {quantity}. It has heavy "
        f"tails: those of Student's $t$, with {nu} degrees of freedom and an unknown "
        "scale `sigma`."
    )
    slots = {"nu": str(nu), "mu": "expected", "sigma": "sigma"}
    return Outcome(
        "measurements", "StudentT", slots, IDENTITY, "expected", words, "sigma",
        summary="expected ", rows=7,
    )  # fmt: skip


OUTCOMES = (
    Outcome(
        "successes",
        "Binomial",
        {"n": "{size}", "p": "p"},
        LOGIT,
        "p",
        "{event} independently of the others, and with the same {quantity} as they have.",
        conjugate="Beta",
    ),
    Outcome(
        "counts",
        "Poisson",
        {"mu": "{size} * rate"},
        LOG,
        "rate",
        "{event} one at a time, independently and at a steady rate, counted in {unit}. "
        "So the count to be expected is in proportion to `{size}`.",
        conjugate="Gamma",
    ),
    Outcome(
        "counts",
        "NegativeBinomial",
        {"mu": "{size} * rate", "alpha": "phi"},
        LOG,
        "rate",
        "{event} at some rate, counted in {unit}, so the count to be expected is in "
        "proportion to `{size}`. But they come in clumps. So the count is negative "
        "binomial, with a variance of mean + mean² / `phi`, where `phi` is unknown. "
        "(PyMC calls it `alpha`.)",
        extra="phi",
        rows=8,
    ),
    Outcome(
        "sizes",
        "LogNormal",
        {"mu": "log_median", "sigma": "sigma"},
        LOG,
        "log_median",
        "For each {row}, `{y}` is log-normal: its logarithm scatters normally about the "
        "log of the median {quantity}, with an unknown standard deviation `sigma`.",
        extra="sigma",
        summary="median ",
    ),
    Outcome(
        "sizes",
        "Gamma",
        {"alpha": "k", "beta": "k / mean"},
        LOG,
        "mean",
        "For each {row}, `{y}` scatters about the mean {quantity}. It has a gamma "
        "distribution, with an unknown shape `k`. (A gamma's mean is its shape divided "
        "by its rate.)",
        extra="k",
        summary="mean ",
    ),
    _wait(1, "first", 12),
    _wait(2, "second", 8),
    _wait(3, "third", 6),
    _wild(3),
    _wild(4),
    _wild(5),
)
