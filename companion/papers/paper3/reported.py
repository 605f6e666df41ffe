"""The numbers that are marked automatically. All are of the obvious model."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from companion.grading import Mistake, Section, reported_numbers
from companion.grading.kinds.posterior import Numbers
from companion.grading.kinds.reported import ReportedNumbers
from companion.models.formulas.lines import VALUE, Line
from companion.papers import code
from companion.papers.design import derived
from companion.papers.paper3 import study
from companion.papers.paper3.models import Model, fit
from companion.papers.paper3.study import Fit, Project
from companion.papers.stories import Story

ESS = 2000
FOUR_QUESTIONS = Section("15_story_to_model", "Four questions for any story")
DECIDING = Section("16_check_and_decide", "From a forecast to a decision")
VARIANCE = Mistake(
    "variance_for_sd",
    "`beta_sd` is the variance",
    "The standard deviation is its square root.",
    lambda d: d["beta"].var(),
)
HINTS = (
    "Fit the model just as it is stated, although you may already doubt it. Every number "
    "comes from that one fit.",
    "Work out x from its column before you build the model. For the loss, simulate the "
    "new row from each draw, work out the loss of each simulated row, and average last.",
    "Wrap the columns in `pm.Data`, as chapter 16 does. After sampling, put in the new "
    "row with `pm.set_data`, with its predictor turned into x in the same way, and call "
    "`pm.sample_posterior_predictive`.",
)


def stated(story: Story, model: Model) -> list[Line]:
    """The obvious model, in terms of the table's own columns."""
    x, size = story.x, story.size.column if story.size else "n"
    family = "LogNormal" if story.outcome == "sizes" else model.family
    observed = Line(story.y, "observed", family, {VALUE: story.y, **model.slots})
    return [
        *model.priors,
        derived("x", f"({x.column} - {x.centre:g}) / {x.step:g}"),
        model.quantity,
        observed.but({"n": size, "t": size}),
    ]


def asked(project: Project) -> int:
    """The action whose loss is asked for: one whose penalty is neither rare nor sure."""
    return int(abs(project.risks[0] - study.DOUBTFUL).argmin())


def practice_table(rng: np.random.Generator, project: Project) -> pd.DataFrame:
    """A smaller table, of which the obvious model is true."""
    obvious = project.study.obvious
    truth = {name: x.mean(keepdims=True) for name, x in obvious.draws.items()}
    truth["alpha"] += rng.choice([-2, 2]) * obvious.draws["alpha"].std()
    return study.simulate(rng, obvious.story, obvious.model, truth, np.full(8, 5))


def exercise(
    project: Project, practice: pd.DataFrame, points: float
) -> ReportedNumbers:
    """`report()`, with the usual slips in the predictor, the exposure and the loss."""
    story, model, case = project.study.story, project.study.obvious.model, project.case
    action, names = asked(project), [line.name for line in model.priors]

    def loss_of(outcomes: np.ndarray) -> float:
        return float(case.losses(case.harm(outcomes).mean(axis=1))[action])

    def loss(draws: Mapping[str, np.ndarray], rng: np.random.Generator) -> float:
        posterior = Fit(story, model, {name: draws[name] for name in names})
        return loss_of(posterior.forecast(rng, case))

    numbers: Numbers = {
        "alpha_mean": ("The posterior mean of $\\alpha$", lambda d: d["alpha"].mean()),
        "beta_mean": ("The posterior mean of $\\beta$", lambda d: d["beta"].mean()),
        "beta_sd": (
            "The posterior standard deviation of $\\beta$",
            lambda d: d["beta"].std(),
            VARIANCE,
        ),
        "loss": (
            f"The expected loss, in {'pence' if case.decision.pence else 'pounds'}, if "
            f"they {case.action(action)}",
            loss,
        ),
    }

    def fitted(data: pd.DataFrame, **changes: Any) -> tuple[Fit, dict[str, float]]:
        rng, wrong = np.random.default_rng(0), replace(model, **changes)
        draws = fit(rng, wrong, study.columns(story, data), {}, 1500)
        found = {k: float(x[1](draws)) for k, x in numbers.items() if k != "loss"}
        return Fit(story, wrong, draws), found

    def at_the_mean(data: pd.DataFrame) -> dict[str, float]:
        posterior, found = fitted(data)
        forecast = posterior.forecast(np.random.default_rng(0), case, 5)
        return found | {"loss": loss_of(forecast.mean(axis=1, keepdims=True))}

    def with_x(x: str) -> Callable[[pd.DataFrame], dict[str, float]]:
        return lambda data: fitted(data, effects=f"alpha + beta * ({x})")[1]

    step, centre = story.x.step, story.x.centre
    mistakes = [
        Mistake(
            "loss_at_the_mean",
            "The loss is worked out at the average forecast",
            "Average the loss over the forecast. Simulate the new row from each draw, "
            "work out the loss of each, and only then take the mean.",
            at_the_mean,
            DECIDING,
        ),
        Mistake(
            "predictor_not_scaled",
            "The predictor is not centred and scaled as stated",
            f"The model's x is (`{story.x.column}` - {centre:g}) / {step:g}. With any "
            "other, alpha and beta mean something else, and so do their priors.",
            with_x(f"{step:g} * x"),
            FOUR_QUESTIONS,
            variants=[with_x(f"x + {centre / step:g}")],
        ),
    ]
    if story.outcome == "counts":
        assert story.size
        mistakes.append(
            Mistake(
                "exposure_left_out",
                "The exposure is left out",
                f"The mean of a count is its rate times `{story.size.column}`.",
                lambda data: fitted(data, slots={"mu": "rate"})[1],
                FOUR_QUESTIONS,
            )
        )
    source = code.in_pymc("obvious_model", stated(story, model))
    return reported_numbers(
        "report",
        code.define(source, code.PYMC)["obvious_model"],
        {"data": project.study.table},
        practice={"data": practice},
        numbers=numbers,
        points=points,
        ess=ESS,
        mistakes=mistakes,
        apart=["loss_at_the_mean"],
        hints=HINTS,
        section=DECIDING,
    )
