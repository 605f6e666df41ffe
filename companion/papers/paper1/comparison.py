"""The written question: which of two models to trust."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from companion.grading import Question, Unfit, written
from companion.grading.kinds.numbers.misreading import PoorFit
from companion.grading.kinds.numbers.reference import posterior_draws
from companion.inference import cross_validation
from companion.papers import code, telling
from companion.papers.design import Design, Effect, Population
from companion.papers.priors import pick

DRAWS = 2000
SMALL = 2  # a lead in elpd, over some 60 rows, that nobody would act on
WORKING = """\
rival_fit, _ = sample(rival_model(paper.data), seed=2)
pm.compute_log_likelihood(fit, model=build_model(paper.data), progressbar=False)
pm.compute_log_likelihood(rival_fit, model=rival_model(paper.data), progressbar=False)

scores = [az.loo(one, pointwise=True) for one in (fit, rival_fit)]
by_row = (scores[0].elpd_i - scores[1].elpd_i).to_numpy()
print(f"lead {by_row.sum():.1f}, se {np.sqrt(len(by_row)) * by_row.std(ddof=1):.1f}")
print("largest Pareto k", [round(float(one.pareto_k.max()), 2) for one in scores])"""


class Rival(NamedTuple):
    """A colleague's other model, their case for it, and the design behind the data."""

    kind: str
    design: Design
    case: str
    simulated_from: Design


def rival(rng: np.random.Generator, own: Design) -> Rival:
    """It has one ingredient more or less. Either of the two may be the better."""
    story, x = own.story, own.story.x
    options: list[tuple[str, Effect | None, Effect | None, str]] = []
    if len(own.populations) == 1 and not isinstance(own.slope, Population):
        case = f"the {story.groups} do not really differ"
        options.append(("complete pooling", "shared", None, case))
    if not own.slope and own.populations[0].family != "Beta":
        options += [("a predictor", None, "shared", f"{x.meaning} matters")] * 3
    if own.slope and not isinstance(own.slope, Population):
        options += [
            ("no predictor", None, "absent", f"{x.meaning} does not matter")
        ] * 3
    if isinstance(own.slope, Population):
        case = f"{x.meaning} has the same effect in every {story.group}"
        options.append(("one slope", None, "shared", case))
    kind, intercept, slope, case = pick(rng, options)
    other = own.with_effects(rng, intercept, slope)
    is_right = "predictor" in kind and rng.random() < 0.5
    return Rival(kind, other, case, other if is_right else own)


def question(
    rng: np.random.Generator, own: Design, rival: Rival, data: pd.DataFrame
) -> Question:
    first, second = (_loo(rng, model, data) for model in (own, rival.design))
    lead, error = cross_validation.difference(first, second)
    verdict = _verdict(lead, error)
    doubtful = max(np.sum(np.asarray(one.pareto_k) > 0.7) for one in (first, second))
    pareto = (
        f"Pareto k is above 0.7 for about {doubtful} of the rows, which are too few to "
        "change that"
        if doubtful
        else "Pareto k is near or below 0.7 for every row, so the estimates can be used"
    )
    found = f"{lead:.1f}, with a standard error of {error:.1f}"
    exercise = written(
        "which_model",
        {
            f"It gives its own model's lead in elpd, paired by row: about {found}.": 1,
            "It judges the estimates by Pareto k and by the chains.": 0.5,
            f"It weighs the lead against its error, and concludes to match: {verdict}": 1,
            "It says that this scores new rows of these groups, and proves neither model "
            "true.": 0.5,
        },
        answer=f"My model's lead in elpd is {found}, from the differences row by row. The "
        f"chains of both fits agree, and {pareto}. So {verdict} Leaving one row out scores "
        f"predictions of a new {own.story.row} of a {own.story.group} that is in the "
        f"table. It does not test a new {own.story.group}, and the better of two models "
        "may still fit badly.",
    )
    changed = [x for x in rival.design.lines if x not in own.lines or x.name == "x"]
    logged = "log of the " * own.outcome.symbol.startswith("log_")
    statement = telling.paragraphs(
        f"A reviewer of the study thinks that {rival.case}. They would work out the "
        f"{logged}{own.quantity} for each {own.story.row} as follows, and drop any unknown "
        "of yours that is then unused. The rest of their model is the same as yours.",
        telling.formulas(changed),
        "Fit it to `paper.data`, and compare the two by leave-one-out cross-validation. "
        "Which would you trust, and how firmly? In about 150 words, give the difference "
        "in elpd with its standard error, say whether those estimates can be relied on, "
        "and say what such a comparison does not show.",
        "Chapter 6 explains the method. For a model of your own, call "
        "`pm.compute_log_likelihood(fit, model=model)`, and then `az.loo(fit, "
        "pointwise=True)`. Its `elpd_i` has each row's score, and `pareto_k` its "
        "diagnostic. Work from those, since `az.compare` rounds coarsely. If a few rows "
        "have a Pareto k above 0.7, say so: you need not refit.",
    )
    source = code.in_pymc("rival_model", rival.design.lines)
    return Question(
        exercise,
        statement,
        title="Which model to trust",
        working=f"{source}\n\n\n{WORKING}",
    )


def _verdict(lead: float, error: float) -> str:
    winner = "the first model" if (z := lead / error) > 0 else "the reviewer's model"
    if abs(lead) < SMALL:
        return "the lead is too small to matter, and the simpler model will serve."
    if abs(z) < 1.5:
        return "these data cannot tell the two apart, and the simpler will serve."
    if abs(z) < 2.5:
        return f"{winner} probably predicts better, but that is a hint and not a proof."
    return f"{winner} clearly predicts better, and is the one to trust."


def _loo(
    rng: np.random.Generator, design: Design, data: pd.DataFrame
) -> cross_validation.Elpd:
    build = code.define(code.in_pymc("model", design.lines), code.PYMC)["model"]
    try:
        _, log_likelihood = posterior_draws(build(data), rng, DRAWS, nuts=False)
    except PoorFit as error:
        raise Unfit(f"The two models cannot be compared. {error}") from error
    return cross_validation.loo(log_likelihood[design.story.y][None])
