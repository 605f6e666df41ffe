"""Silent faults to plant in a colleague's model: each runs, and gives plausible numbers."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from companion.models.formulas.lines import Line
from companion.papers.design import Design
from companion.papers.priors import pick


class Fault[T](NamedTuple):
    """Its kind, a sentence for the worked solution, and the model that has it."""

    kind: str
    words: str
    faulty: T


def one_of[T](rng: np.random.Generator, faults: Sequence[Fault[T]]) -> Fault[T]:
    """Each kind is as likely as another, however many places it could be in."""
    kind = pick(rng, sorted({fault.kind for fault in faults}))
    return pick(rng, [fault for fault in faults if fault.kind == kind])


def in_lines(design: Design) -> list[Fault[tuple[Line, ...]]]:
    """Those that can be made in any library."""
    return [
        Fault(
            kind, words, tuple(x.but(change) if x is line else x for x in design.lines)
        )
        for line in design.lines
        for kind, words, change in _changes(design, line)
    ]


def _changes(design: Design, line: Line) -> Iterator[tuple[str, str, dict[str, str]]]:
    story, name = design.story, f"`{line.name}`"
    normal = [x for x in design.populations if x.family == "Normal"]
    spreads = [x.slots["sigma"] for x in normal]
    for sd in sorted(line.names & {*spreads, "sigma"} - {line.name}):
        words = f"{name} is given the variance `{sd} ** 2` where it needs the sd."
        yield "variance for sd", words, {sd: f"{sd} ** 2"}
    if len(normal) == 2 and line.name == normal[1].name:
        words = "The slopes are given the intercepts' spread, and not their own."
        yield "wrong spread", words, {spreads[1]: spreads[0]}
    if rate := {"Exponential": "lam", "Gamma": "beta"}.get(line.family):
        words = f"The distribution of {name} has its rate and its scale mixed up."
        yield "scale for rate", words, {f"{rate}=": _reciprocal(line.slots[rate])}
    if line.family == "Beta" and line.slots["alpha"] != line.slots["beta"]:
        words = f"The two parameters of the beta distribution of {name} are swapped."
        yield "swapped", words, {"alpha=": "_beta", "beta=": "_alpha"}
    if line.role == "observed":
        yield from _in_the_likelihood(design, line)
    if line.name == "x":
        column, centre, step = story.x.column, story.x.centre, story.x.step
        words = f"`{column}` is not centred, so the intercepts are those at 0."
        yield "not centred", words, {"value=": f"{column} / {step:g}"}
        if step <= 5:
            words = (
                f"`{column}` is not divided by {step:g}, so the slope has other units."
            )
            yield "not scaled", words, {"value=": f"{column} - {centre:g}"}


def _in_the_likelihood(
    design: Design, line: Line
) -> Iterator[tuple[str, str, dict[str, str]]]:
    if design.story.outcome == "counts" and design.story.size:
        words = (
            f"The expected count leaves out the exposure, `{design.story.size.column}`."
        )
        yield "no exposure", words, {"mu=": "rate"}
    if line.family == "LogNormal":
        words = "The log-normal is given the median, where it needs the median's log."
        yield "wrong scale", words, {"mu=": "exp(_)"}
    if line.family == "StudentT":
        words = "The degrees of freedom and the scale of Student's t are swapped."
        yield "swapped", words, {"nu=": "_sigma", "sigma=": "_nu"}
    if line.family == "NegativeBinomial":
        words = "The negative binomial is given 1 / `phi` in place of `phi`."
        yield "reciprocal", words, {"alpha=": "1 / _"}


def _reciprocal(text: str) -> str:
    top, slash, bottom = text.partition(" / ")
    return f"({bottom}) / ({top})" if slash else f"1 / ({text})"
