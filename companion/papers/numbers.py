"""The numbers that a paper asks for, and the question that asks for them.

Each is written once, as code. That code gives the reference its value, and is shown in
the worked solution. `d` holds the posterior's draws, each of shape (draw, ...).
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from companion.grading import Mistake, Question, Section, Slip, Unfit, reported_numbers
from companion.grading.kinds.statements import table
from companion.grading.mistakes import Named
from companion.models.formulas.expressions import evaluate, substitute
from companion.models.formulas.lines import Line
from companion.papers import code, simulating, telling
from companion.papers.design import Design, derived
from companion.papers.priors import about
from companion.papers.simulating import Cast, Truth

ESS = 4000  # fewer could not tell a prediction from one with means plugged in
TABLES = 6  # pairs to try for one design, before it is given up
NEW_GROUP = Section("15_story_to_model", "A type that has never sailed")
TYPICAL = Named(
    "new_group_is_typical",
    "A new group is taken to be a typical one",
    "You put it at the centre of the population. It may lie anywhere in it, so draw its "
    "own value from the population, anew for each posterior draw.",
    NEW_GROUP,
)
MEAN = Named(
    "mean_for_median",
    "A mean is given in place of the median",
    "The posterior is skewed, so the two differ. Use `np.median` on the draws.",
)


class Number(NamedTuple):
    """Its key, its words, the statements of `key(d, rng)`, and wrong ones for those."""

    key: str
    words: str
    body: Sequence[str]
    wrong: Mapping[Named, Sequence[str]] = {}

    @property
    def source(self) -> str:
        return code.function(self.key, "d, rng", self.body)

    def compiled(self) -> tuple[str, Callable[..., Any], *tuple[Mistake, ...]]:
        """As `reported_numbers` takes it."""

        def function(body: Sequence[str]) -> Callable[..., Any]:
            source = self._replace(body=body).source
            return code.define(source, code.NUMPY)[self.key]

        mistakes = (
            Mistake(x.id, x.title, x.explanation, function(body), x.section)
            for x, body in self.wrong.items()
        )
        return self.words, function(self.body), *mistakes


def of_draws(design: Design, text: str, group: int | None = None) -> str:
    """A formula in NumPy, over the draws. With no `group`, groups' values stay names."""
    own = {population.name for population in design.populations}
    drawn = {name: f"d['{name}']" for name in _shared(design)}
    if group is not None:
        drawn |= {name: f"d['{name}'][:, {group}]" for name in own}
    return code.spelt(substitute(text, drawn), "numpy")


def new_group(design: Design, count: int = 1) -> list[str]:
    """Statements that draw the values of new groups, anew for each posterior draw."""
    statements = []
    for population in design.populations:
        call = _over_draws(design, population.line)
        if count > 1:
            draws = f'len(d["{population.hyperpriors[0].name}"])'
            call = f"{call[:-1]}, size=({count}, {draws}))"
        statements.append(f"{population.name} = {call}")
    return statements


def typical_group(design: Design) -> list[str]:
    """Statements that put a new group at its population's mean, which is a mistake."""
    means = {"Normal": "{mu}", "Gamma": "{alpha} / {beta}"}
    means["Beta"] = "{alpha} / ({alpha} + {beta})"
    return [
        f"{x.name} = {of_draws(design, code.filled(means[x.family], x.line))}"
        for x in design.populations
    ]


def new_row(design: Design, x: float, size: float | None) -> list[str]:
    """Statements that draw `y` for one row, given its group's values."""
    story, outcome = design.story, design.outcome
    formula = design.formula(f"{x:g}", linked=outcome.symbol.startswith("log_"))
    line = design.lines[-1]
    line = line.but({story.size.column: f"{size:g}"}) if story.size else line
    return [
        f"{outcome.symbol} = {_over_draws(design, derived('', formula))}",
        f"y = {_over_draws(design, line)}",
    ]


def _over_draws(design: Design, line: Line) -> str:
    return code.drawn(line.but({name: f"d['{name}']" for name in _shared(design)}))


def _shared(design: Design) -> list[str]:
    return [x.name for x in design.lines if x.role == "unknown" and not x.dims]


def natural(design: Design, linked: Any) -> np.ndarray:
    """The quantity, from its link."""
    return evaluate(design.outcome.link.inverse.format("q"), {"q": np.asarray(linked)})


def threshold(design: Design, value: float) -> str:
    """A round value of the quantity or the outcome."""
    return about(value, 3 if design.story.outcome == "measurements" else 2)


class Asked(NamedTuple):
    """The exercise, and the tables that it is about."""

    exercise: Any
    data: pd.DataFrame
    practice: pd.DataFrame


def ask(
    rng: np.random.Generator,
    design: Design,
    cast: Cast,
    numbers: Callable[[Truth], Sequence[Number]],
    *,
    points: float,
    apart: Sequence[str],
    hints: tuple[str, str, str],
    mistakes: Sequence[Slip] = (),
    simulated_from: Design | None = None,
    as_given: Callable[[pd.DataFrame], Any] = pd.DataFrame,
) -> tuple[Asked, Sequence[Number]]:
    """Simulate tables until the margins tell the right numbers from those of `apart`."""
    centred, objection = replace(design, centred=True), ""
    source = code.in_pymc("model", centred.lines, of_a_table=as_given is pd.DataFrame)
    model = code.define(source, code.PYMC)["model"]
    for _ in range(TABLES):
        truth = Truth.draw(rng, design)
        data, practice = (
            simulating.table(rng, simulated_from or design, one, cast)
            for one in (truth, truth.for_practice)
        )
        asked = numbers(truth)
        exercise = reported_numbers(
            "report",
            model,
            {"data": as_given(data)},
            practice={"data": as_given(practice)},
            numbers={x.key: x.compiled() for x in asked},
            points=points,
            ess=ESS,
            apart=apart,
            mistakes=mistakes,
            hints=hints,
        )
        if not (objection := "".join(exercise.objections())):
            return Asked(exercise, data, practice), asked
    raise Unfit(objection)


def question(
    exercise: Any, numbers: Iterable[Number], task: str, fit: str, remarks: str
) -> Question:
    """`fit` is the start of the working: code that defines a sampler."""
    numbers = [*numbers]
    blanks = ", ".join(f'"{x.key}": ...' for x in numbers)
    statement = telling.paragraphs(
        task,
        table(["Key", "Number"], [(f'`"{x.key}"`', x.words) for x in numbers]),
        "See that the chains agree, with no divergences, and that `ess_bulk` and "
        f"`ess_tail` in `az.summary` are {ESS:,} or more for each of the model's unknowns. "
        "That may well take four chains of 10,000 draws, and a target acceptance rate of "
        "0.99. A number is marked right if the Monte Carlo error of such a run could "
        "explain its gap from ours. Keep your fit in the cell for working, and type the "
        "results into `report()`, to at least three significant figures, with "
        "probabilities from 0 to 1:",
        telling.code(f"def report():\n    return {{{blanks}}}"),
        "The check looks only at their form, and they are marked when you hand in. But "
        "you can try out your method. `paper.practice` is another table from a study "
        "like this. Work out the same numbers for that, put them in a dict, and call "
        "`paper.try_out(numbers)`.",
    )
    right = [f'    "{key}": {band.value:.4g},' for key, band in exercise.right.items()]
    calls = ", ".join(x.key for x in numbers)
    summary = code.function(
        "summarise",
        "d, seed",
        [
            "rng = np.random.default_rng(seed)",
            f"return {{f.__name__: float(f(d, rng)) for f in ({calls})}}",
        ],
    )
    parts = [fit, *(x.source for x in numbers), summary]
    margins = telling.listed(
        f"{band.margin:.2g} for `{key}`" for key, band in exercise.right.items()
    )
    return Question(
        exercise,
        statement,
        title="Report from the posterior",
        solution=code.function("report", "", ["return {", *right, "}"]),
        working="\n\n\n".join(parts),
        remarks=f"{remarks} The numbers that are typed in are from a much longer run, and "
        f"the working gives them to within Monte Carlo error. The margins are {margins}.",
    )
