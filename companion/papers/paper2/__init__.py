"""Paper 2, in BlackJAX: a transform, a log density, a silent fault, and numbers."""

from dataclasses import replace

import numpy as np

from companion.grading import Question, Variant
from companion.papers import design, simulating, telling
from companion.papers.design import Population
from companion.papers.faults import Fault
from companion.papers.paper2 import coordinates, posterior, transform
from companion.papers.paper2.density import Density
from companion.papers.simulating import Cast, Truth

TITLE = "Paper 2: a log density and its Jacobians, in BlackJAX"
INTRODUCTION = (
    "This paper follows chapters 7 to 12. You will write a transform and its Jacobian, "
    "write a log density, find a silent fault in a colleague's, and report from a "
    "posterior that you sample yourself. Allow about four hours."
)
EFFORT = 12  # of the student's model and the colleague's together, give or take 1
DATA = (
    "`data` is a dict of NumPy arrays, with the columns of {} as its keys. The check "
    "tries other tables, with fewer rows and {}."
)


def variant(rng: np.random.Generator) -> Variant:
    own, cast = _draw(rng, range(5, 8)), Cast.draw(rng)
    rest, story = EFFORT - own.design.effort, own.design.story
    theirs = _draw(rng, range(rest - 1, rest + 2), unlike=story.outcome)
    fault, other = theirs.fault(rng), Cast.draw(rng)
    report, asked = posterior.question(rng, own, cast)
    truth = Truth.draw(rng, theirs.design)
    return Variant(
        f"### {story.title}\n\n{telling.setting(own.design, cast.groups, 'paper.data')}",
        [
            transform.question(own.design, own.coordinates),
            _write(own),
            _mend(theirs, other, fault),
            report,
        ],
        tables={
            "data": asked.data,
            "practice": asked.practice,
            "colleague": simulating.table(rng, theirs.design, truth, other),
        },
        oral=_oral(own, fault),
        structure=own.design.structure
        | {
            "coordinates": own.coordinates.kind,
            "centred": "yes" if own.design.centred else "no",
            "fault": fault.kind,
        },
    )


def _draw(rng: np.random.Generator, efforts: range, unlike: str = "") -> Density:
    """Only the intercepts vary, as the work here is in the coordinates."""
    model = design.draw(rng, efforts, unlike=unlike)
    while isinstance(model.slope, Population):
        model = design.draw(rng, efforts, unlike=unlike)
    model = replace(model, centred=model.is_conjugate or bool(rng.integers(2)))
    return Density.of(*coordinates.draw(rng, model))


def _write(density: Density) -> Question:
    model = density.design
    hints = (
        "Go through the position's entries. For each, is the prior stated for that very "
        "quantity, or for a function of it?",
        "Add up a log prior for each unknown, the log likelihood, and a log-Jacobian for "
        "each entry that you transform. That of u and v is `to_parameters`'s `log_det`.",
        "Transform each entry first. Sum each term over its own elements before you add "
        "it to the others. `jax.scipy.stats` has SciPy's names, as in `stats.t.logpdf(x, "
        "df, loc, scale)`. None of them takes a rate, so pass `scale=1 / rate`.",
    )
    statement = telling.paragraphs(
        "This is the study's whole model.",
        telling.in_formulas(model),
        "Write `logdensity(position, data)` in JAX. It returns the log posterior **as a "
        "density over the position**, less any constant that you care to drop. Its "
        "gradient is checked too. `position` is a dict of these, where $u$ and $v$ are "
        "as above.",
        density.position(),
        DATA.format("`paper.data`", model.story.groups),
    )
    return Question(
        density.exercise("logdensity", points=6, hints=hints),
        statement,
        title="The log density",
        solution=density.source("logdensity"),
        remarks="Each prior is stated for a parameter, and not for the position's entry "
        "behind it. So each entry that is transformed adds a log-Jacobian.",
    )


def _mend(density: Density, cast: Cast, fault: Fault[Density]) -> Question:
    model = density.design
    hints = (
        "Write down every term that the density should have, before you read the code.",
        "There is one for each line of the model, and a log-Jacobian for each entry that "
        "is transformed. Hold each against the code, one symbol at a time.",
        "Test the parts. `jax.grad` gives the slope of each map, and SciPy each density.",
    )
    given = fault.faulty.source("mended_logdensity")
    statement = telling.paragraphs(
        "A colleague is working on another study.",
        telling.setting(model, cast.groups, "paper.colleague"),
        "This is the model that their report describes.",
        telling.in_formulas(model),
        "Their sampler moves a position with these entries.",
        density.position(),
        transform.formulas(density.coordinates),
        "Their code runs without complaint, but one mistake makes it a different density.",
        telling.code(given),
        "Copy it into the cell below and mend it. The check says only whether it is "
        "right yet, and there are no part marks.",
    )
    return Question(
        density.exercise("mended_logdensity", points=4, hints=hints),
        statement,
        title="Mend a colleague's log density",
        solution=density.source("mended_logdensity"),
        given=given,
        remarks=f"Planted: {fault.words}",
    )


def _oral(density: Density, fault: Fault[Density]) -> dict[str, str]:
    found = density.coordinates
    terms = [term for terms in found.log_det.values() for term in terms]
    return {
        "Derive your `log_det` for me, on paper. Why is it added to the log density?": (
            f"It is `{coordinates.added(terms)}`. The priors are densities over the "
            "model's parameters, and the Jacobian turns them into one over u and v."
        ),
        "Suppose that you had left it out. Which of your numbers would move, and how "
        "would you have found out?": f"Those about `{found.spread}`, most of all, as so "
        "few groups say little about it. R-hat and divergences need not show it. A "
        "comparison with PyMC, with a grid, or a calibration would.",
        "Show me the line that you changed in your colleague's code. How did you find "
        "it?": f"{fault.words} They should be able to say what the right term is, and why.",
    }
