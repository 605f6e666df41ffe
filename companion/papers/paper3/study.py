"""Simulate a table whose misfit shows, and find a decision on which that misfit tells."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from companion.grading.kinds.numbers.misreading import PoorFit
from companion.grading.varying.variant import Unfit
from companion.papers.paper3 import misfits
from companion.papers.paper3.checks import Checks
from companion.papers.paper3.decisions import ACTIONS, Case, Decision
from companion.papers.paper3.misfits import Misfit, Plant, Setting
from companion.papers.paper3.models import DRAWS, Model, Values, fit
from companion.papers.priors import pick
from companion.papers.stories import Story

TABLES, CASES, FINALISTS = 30, 16, 3  # to try before giving up
REPLICATES = 2000
EXTREME = 0.002  # the obvious model's p-value is nearer than this to 0 or 1
ORDINARY = 0.05  # and none of the repair's is as near as this
PRIORS = (0.5, 4)  # other reasonable scales for the repair's prior, as multiples
# Under the obvious model, some action has about this chance of harm. If harm were sure
# or very rare, the loss at the average forecast would be as good as the expected loss.
DOUBTFUL, GIVE_OR_TAKE = 0.25, 0.17
# In units of the price of one step in caution:
LEAD = 0.1  # by which each model's best action beats its next, beyond Monte Carlo error
REGRET = 0.3  # that of the obvious model's advice, which is also a 20th of the loss


@dataclass(frozen=True)
class Fit:
    """A model of a story's table, with its posterior draws."""

    story: Story
    model: Model
    draws: Values

    def replicates(self, rng: np.random.Generator, data: Values) -> np.ndarray:
        """With a row for each draw."""
        some = {name: x[..., :REPLICATES] for name, x in self.draws.items()}
        return self.model.simulate(rng, data | some).T

    def forecast(
        self, rng: np.random.Generator, case: Case, times: int = 1
    ) -> np.ndarray:
        """The new row's outcome, at each of `case.predictors`, `times` for each draw."""
        size = np.array([[case.size]])
        row = {"x": case.predictors[:, None], "n": size, "t": size}
        row["group"] = np.array([[case.group]])
        draws = {name: np.tile(x, times) for name, x in self.draws.items()}
        y = self.model.simulate(rng, row | draws)
        return np.exp(y.clip(max=50)) if self.story.outcome == "sizes" else y


def columns(story: Story, table: pd.DataFrame) -> Values:
    """A table, under the names that a `Model` uses."""
    x, size = story.x, table[story.size.column] if story.size else table[story.group]
    found = {"x": (table[x.column] - x.centre) / x.step, "group": table[story.group]}
    found |= {"n": size, "t": size} if story.size else {}
    if story.y in table:
        y = table[story.y]
        found["y"] = np.log(y) if story.outcome == "sizes" else y
    return {name: column.to_numpy()[:, None] for name, column in found.items()}


def simulate(
    rng: np.random.Generator,
    story: Story,
    model: Model,
    truth: Values,
    rows: np.ndarray,
) -> pd.DataFrame:
    """A table with this many rows in each group, rounded as they would be recorded."""
    table = pd.DataFrame({story.group: np.repeat(np.arange(len(rows)), rows)})
    if size := story.size:
        drawn = rng.uniform(size.low, size.high, len(table))
        is_whole = isinstance(size.low, int)
        table[size.column] = drawn.astype(int) if is_whole else drawn.round(1)
    x = story.x
    raw = x.centre + x.step * rng.uniform(-1.7, 1.7, len(table))
    is_whole = x.step >= 10 or x.unit in ("days", "years", "pupils")
    table[x.column] = raw.round().astype(int) if is_whole else raw.round(1)
    y = model.simulate(rng, columns(story, table) | truth)[:, 0]
    if story.outcome == "waits":
        y = y.round(2).clip(min=0.01)
    elif story.outcome == "sizes":
        y = np.exp(y.clip(-2, 12)).round(1)
    table[story.y] = y.round(1) if story.outcome == "measurements" else y
    return table


class Study:
    """One table with a misfit planted in it. Each fit is made when it is first needed."""

    def __init__(
        self, rng: np.random.Generator, decision: Decision, plant: Plant
    ) -> None:
        self._rng, self.decision, story = rng, decision, decision.story
        typical, self.story = rng.uniform(*story.typical), story
        count, noise = int(rng.integers(8, 11)), _noise(story, typical)
        model = misfits.obvious(story)
        self._setting = Setting(story, model, count, noise, decision.side)
        self.misfit: Misfit = plant(rng, self._setting)

        alpha = misfits.linked(story, typical)
        beta = story.x.sign * story.spread * rng.uniform(0.55, 0.85)
        truth = {"alpha": alpha, "beta": beta, "sigma": noise} | self.misfit.truth
        self.truth = {name: np.array([value]) for name, value in truth.items()}
        z = rng.normal(size=(count, 1))
        self.truth["a"] = alpha + truth.get("tau", 0) * (z - z.mean()) / z.std(ddof=1)
        rows = 110 // count + rng.integers(-2, 3, count)
        self.table = simulate(rng, story, self.misfit.repair, self.truth, rows)
        self.data = columns(story, self.table)

    def fitted(self, model: Model, ess: int = 1500) -> Fit:
        return Fit(self.story, model, fit(self._rng, model, self.data, self.truth, ess))

    @cached_property
    def obvious(self) -> Fit:
        return self.fitted(self._setting.model)

    @cached_property
    def repaired(self) -> Fit:
        return self.fitted(self.misfit.repair)

    @cached_property
    def other_priors(self) -> list[Fit]:
        model = self.misfit.repair
        return [self.fitted(replace(model, scale=k * model.scale), 800) for k in PRIORS]

    @cached_property
    def other_repairs(self) -> dict[str, Fit]:
        models, repair = dict(self.misfit.others), self.misfit.repair
        if "group" not in repair.effects:
            words = "the same repair with an intercept for each {group} as well"
            models[words] = misfits.with_groups(self._setting, repair)
        return {words: self.fitted(model, 400) for words, model in models.items()}

    @cached_property
    def obvious_tables(self) -> np.ndarray:
        return self.obvious.replicates(self._rng, self.data)

    @cached_property
    def checks(self) -> Checks:
        given = {name: self.data[name][:, 0] for name in ("x", "y", "group")}
        return Checks(self.decision, obvious_tables=self.obvious_tables, **given)

    @cached_property
    def obvious_p_values(self) -> dict[str, float]:
        return self.checks.p_values(self.obvious_tables)

    @cached_property
    def repaired_p_values(self) -> dict[str, float]:
        return self.checks.p_values(self.repaired.replicates(self._rng, self.data))

    def is_sound(self) -> bool:
        """Whether the values could be real, the misfit shows, and the repair passes."""
        y, far = self.data["y"], 6 * self.story.spread
        bounds = {"measurements": far, "sizes": min(far, np.log(5.5))}
        if abs(y - np.median(y)).max() > bounds.get(self.story.outcome, np.inf):
            return False
        p = self.checks.p_value(self.misfit.statistic, self.obvious_tables)
        return min(p, 1 - p) < EXTREME and all(
            ORDINARY < p < 1 - ORDINARY for p in self.repaired_p_values.values()
        )


@dataclass(frozen=True)
class Project:
    """A study, a decision about it, and each model's expected loss for each action.

    Attributes:
        other_priors: In the order of `PRIORS`.
        other_repairs: By their words.
        risks: Each action's chance of harm, under the obvious model and the repaired.
    """

    study: Study
    case: Case
    obvious: np.ndarray
    repaired: np.ndarray
    other_priors: list[np.ndarray]
    other_repairs: dict[str, np.ndarray]
    risks: tuple[np.ndarray, np.ndarray]


def project(rng: np.random.Generator, decision: Decision, plant: Plant) -> Project:
    """One in which all sound models agree on an action, and the obvious one does not."""
    for _ in range(TABLES):
        study = Study(rng, decision, plant)
        try:
            if study.is_sound() and (found := _decided(rng, study)):
                return found
        except PoorFit:
            continue
    raise Unfit("No table was found on which this misfit changes this decision.")


def _decided(rng: np.random.Generator, study: Study) -> Project | None:
    """Cases are screened on two models and few draws, and then tried on all."""
    pair = [study.obvious, study.repaired]
    cases = (_case(rng, study) for _ in range(CASES))
    promising = (
        case
        for case in cases
        if case and any(_clear(case, [_Harm(rng, case, x, 1) for x in pair], errors=0))
    )
    for _, case in zip(range(FINALISTS), promising, strict=False):
        fits = [*pair, *study.other_priors, *study.other_repairs.values()]
        harms = [_Harm(rng, case, x, 10) for x in fits]
        in_doubt = (abs(harms[0].chance - DOUBTFUL) < GIVE_OR_TAKE).any()
        if in_doubt and (priced := [*_clear(case, harms, errors=2)]):
            case = pick(rng, priced)
            obvious, repaired, *rest = (case.losses(x.mean) for x in harms)
            others = dict(zip(study.other_repairs, rest[len(PRIORS) :], strict=True))
            priors, risks = rest[: len(PRIORS)], (harms[0].chance, harms[1].chance)
            return Project(study, case, obvious, repaired, priors, others, risks)
    return None


class _Harm:
    """Each action's mean harm and its chance, and the error of each difference of means."""

    def __init__(
        self, rng: np.random.Generator, case: Case, fit: Fit, times: int
    ) -> None:
        harm = case.harm(fit.forecast(rng, case, times))
        self.mean, cov = harm.mean(axis=1), np.cov(harm) / (times * DRAWS)
        self.chance = (harm > 0).mean(axis=1)
        self.error = np.sqrt(abs(cov.diagonal() + cov.diagonal()[:, None] - 2 * cov))


def _clear(case: Case, harms: list[_Harm], errors: float) -> Iterator[Case]:
    """The case at each price and penalty at which the first model alone is wrong."""
    decision, caution = case.decision, case.caution
    for price, penalty in product(decision.prices, decision.penalties):
        step = price * abs(caution[1] - caution[0])
        losses = np.array([price * caution + penalty * harm.mean for harm in harms])
        wrong, right, *_ = best = losses.argmin(axis=1)
        regret = losses[1, wrong] - losses[1, right]
        if regret < max(REGRET * step, abs(losses[1, right]) / 20):
            continue
        leads = (
            np.delete(row - row[i] - errors * penalty * harm.error[i], i).min()
            for row, i, harm in zip(losses, best, harms, strict=True)
        )
        if (best[1:] == right).all() and min(leads) > LEAD * step:
            yield replace(case, price=price, penalty=penalty)


def _case(rng: np.random.Generator, study: Study) -> Case | None:
    """A new row, and round numbers for its limit or its options, unless they are absurd."""
    decision, story = study.decision, study.story
    size = 0.0
    if story.size:
        size = rng.uniform(story.size.low, story.size.high)
        size = 10 * round(size / 10) if story.size.low >= 20 else round(size)
    case = Case(
        decision=decision,
        options=decision.options,
        group=int(rng.choice(study.data["group"][:, 0])),
        size=size,
        x=story.x.centre + int(story.x.step * pick(rng, [-1.5, -1, 0, 1, 1.5])),
    )
    forecast = study.repaired.forecast(rng, case)
    forecast = forecast[len(forecast) // 2]
    sd = np.ptp(np.quantile(forecast, [0.16, 0.84])) / 2
    edge = np.quantile(forecast, 0.5 + decision.side * rng.uniform(0.15, 0.4))
    if decision.options:
        unit = _round(sd / 3)
        case = replace(case, limit=unit * round(edge / unit))
        bounds = [case.limit]
    else:
        unit = _round(sd * rng.uniform(0.5, 1))
        first = round(edge / unit) - int(rng.integers(1, ACTIONS - 1))
        bounds = [unit * (max(first, 1) + i) for i in range(ACTIONS)]
        case = replace(case, options=tuple(bounds))
    most = size * (0.7 if decision.side > 0 else 1)
    most = most if story.outcome == "successes" else np.inf
    return case if bounds[0] > 1 and bounds[-1] < most else None


def _round(step: float) -> int:
    """The nearest step that someone would count in."""
    steps = np.array([1, 2, 3, 4, 5, 10, 15, 20, 25, 50, 100, 200])
    return int(steps[abs(np.log(steps / max(step, 1))).argmin()])


def _noise(story: Story, typical: float) -> float:
    """The sd of one row's luck, on the link's scale."""
    if story.size:
        mean = typical * (story.size.low + story.size.high) / 2
        return (mean * (1 - typical if story.outcome == "successes" else 1)) ** -0.5
    return 1 if story.outcome == "waits" else 0.75 * story.spread
