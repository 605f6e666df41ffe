"""The project: its fits, its losses, its words, and a few whole variants."""

import ast
import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from pymc.model.transform.conditioning import remove_value_transforms
from scipy import stats

from companion.grading.judging.assessment import assess
from companion.grading.judging.observation import observe
from companion.grading.kinds.numbers.misreading import PoorFit
from companion.grading.varying.issuing import issue
from companion.papers import code, paper3
from companion.papers.paper3 import misfits, questions, study, worked
from companion.papers.paper3.decisions import ACTIONS, DECISIONS, Case
from companion.papers.paper3.laws import LAWS
from companion.papers.paper3.models import fit

KINDS = [(k, plant) for k, plants in misfits.PLANTS.items() for plant in plants]
IDS = [f"{outcome}-{plant.__name__}" for outcome, plant in KINDS]
TELLING = (
    r"(?i)dispers|outlier|\bwild\b|far out|\bzeros?\b|curve|\bbend|clump|burst|skew"
)
PARAMETERS = {
    "Binomial": (12, 0.3),
    "BetaBinomial": (12, 2, 5),
    "BinomialByRow": (0.7, 12, 0.3),
    "ZeroInflatedBinomial": (0.8, 12, 0.3),
    "Poisson": (4,),
    "NegativeBinomial": (4, 3),
    "PoissonByRow": (0.5, 4),
    "ZeroInflatedPoisson": (0.8, 4),
    "Exponential": (0.5,),
    "Gamma": (3, 0.8),
    "Weibull": (1.7, 3),
    "Normal": (4, 1.5),
    "StudentT": (4, 1.5, 3),
    "TwoNormals": (4, 1, 0.1, 3),
}


def decisions_for(outcome, plant):
    return [
        x for x in DECISIONS if x.story.outcome == outcome and misfits.suits(plant, x)
    ]


@cache
def project(outcome, plant):
    rng = np.random.default_rng(3)
    for decision in decisions_for(outcome, plant):
        try:
            return study.project(rng, decision, plant)
        except study.Unfit:
            continue
    pytest.fail(f"No decision suits {outcome} with {plant.__name__}.")


@cache
def issued(seed):
    return issue(paper3.variant, seed)


def verdict(paper, numbers):
    [exercise] = paper.marking
    seen = observe(exercise.probe, lambda: numbers, exercise.recorded.cases)
    return assess(exercise, seen, 0)


def own_numbers(paper):
    return code.define(paper.worked["report"].solution, "")["report"]()


def a_case(decision):
    story = decision.story
    return Case(
        decision=decision,
        options=decision.options or (4, 6, 8, 10, 12),
        group=3,
        size=story.size.high if story.size else 0,
        x=story.x.centre,
        limit=7,
        price=decision.prices[0],
        penalty=decision.penalties[-1],
    )


@pytest.mark.parametrize("family", LAWS)
def test_a_law_draws_from_its_density(family):
    law, parameters, count = LAWS[family], PARAMETERS[family], 40_000
    draws = law.draw(np.random.default_rng(0), *(np.full(count, x) for x in parameters))
    if draws.dtype.kind == "i":
        points = np.arange(13 if "Binomial" in family and "Neg" not in family else 200)
    else:
        points = np.arange(0.001 if draws.min() > 0 else -299.999, 300, 0.002)
    density = np.exp(law.logpdf(points, *parameters))
    if family == "BetaBinomial":  # whose constant depends on the outcome
        density *= stats.binom.pmf(points, 12, 0.5)
    for edge in (0.5, 2.5, 4.5, 7.5):
        share = density[points < edge].sum() / density.sum()
        error = np.sqrt(share * (1 - share) / count)
        assert abs(np.mean(draws < edge) - share) < 4.5 * error


def test_a_fit_agrees_with_a_grid():
    [decision, *_] = decisions_for("counts", misfits.scatter)
    one = study.Study(np.random.default_rng(1), decision, misfits.scatter)
    data = {name: x[::6] for name, x in one.data.items()}  # so that the priors matter
    model, ess = one.misfit.repair, 4000
    draws = fit(np.random.default_rng(2), model, data, {}, ess)

    axes = {k: np.linspace(-7, 7, 31) * x.std() + x.mean() for k, x in draws.items()}
    axes["s"] = np.arange(0.02, 2, 0.04)
    alpha, beta, s = grid = [x.ravel() for x in np.meshgrid(*axes.values())]
    mean = data["t"] * np.exp(alpha + beta * data["x"])
    weights = stats.nbinom.pmf(data["y"], 1 / s**2, 1 / (1 + s**2 * mean)).prod(axis=0)
    weights *= stats.halfnorm.pdf(s, scale=model.scale)
    for value, prior in zip((alpha, beta), model.priors, strict=False):
        weights *= stats.norm.pdf(
            value, *(float(prior.slots[k]) for k in ("mu", "sigma"))
        )
    for x, value in zip(draws.values(), grid, strict=True):
        error = x.std() * np.sqrt(1 / ess + 1 / len(x))
        assert abs(x.mean() - np.average(value, weights=weights)) < 4.5 * error


def test_a_fit_that_falls_short_is_refused():
    [decision, *_] = decisions_for("waits", misfits.bend)
    one = study.Study(np.random.default_rng(1), decision, misfits.bend)
    with pytest.raises(PoorFit, match="effective draws"):
        one.fitted(one.misfit.repair, ess=10**6)


@pytest.mark.parametrize("decision", DECISIONS, ids=lambda x: x.story.title)
def test_the_loss_that_is_shown_is_the_one_that_is_used(decision):
    case, outcomes = a_case(decision), np.arange(15)
    assert len(case.options) == ACTIONS
    used = case.losses(case.harm(outcomes[None] + 0 * case.predictors[:, None]).mean(1))
    shown = [
        eval(case.formula("y"), {"np": np, "k": k, "y": outcomes}).mean()
        for k in case.options
    ]
    assert used == pytest.approx(shown)
    assert np.all(abs(case.predictors) <= 1.5)


@pytest.mark.parametrize("decision", DECISIONS, ids=lambda x: x.story.title)
def test_a_story_is_whole_and_hints_at_no_misfit(decision):
    case = a_case(decision)
    text = questions.story(case, 9)
    assert not re.search(TELLING, text)
    assert not re.search(r"[{}]|\bnan\b", text)
    assert "simulated" in text
    for number in (case.price, case.penalty):
        assert decision.money(number) in case.told
    assert f"{decision.story.group} 3" in case.told.lower()
    # All that a forecast needs is stated.
    needs = (
        {"limit" if decision.options else "x"} | {"size"}
        if decision.story.size
        else set()
    )
    assert all(f"{{{name}}}" in decision.text for name in needs)


@pytest.mark.parametrize(("outcome", "plant"), KINDS, ids=IDS)
def test_the_misfit_shows_and_changes_the_decision(outcome, plant):
    """Asked again with fresh fits, lest the search have picked a lucky simulation."""
    found, rng = project(outcome, plant), np.random.default_rng(4)
    one, case = found.study, found.case
    best, tails = [], []
    for model in (one.obvious.model, one.misfit.repair):
        again = study.Fit(one.story, model, fit(rng, model, one.data, one.truth, 2000))
        harm = case.harm(again.forecast(rng, case, 25)).mean(axis=1)
        best.append(case.losses(harm).argmin())
        p = one.checks.p_value(one.misfit.statistic, again.replicates(rng, one.data))
        tails.append(min(p, 1 - p))
    assert tails[0] < 0.01 < tails[1]
    assert best == [found.obvious.argmin(), found.repaired.argmin()]
    assert best[0] != best[1]
    for losses in (*found.other_priors, *found.other_repairs.values()):
        assert losses.argmin() == best[1]


@pytest.mark.parametrize(("outcome", "plant"), KINDS, ids=IDS)
def test_the_worked_independent_check_agrees_with_the_reference(outcome, plant):
    """SciPy's likelihood is written apart from ours, and its optimiser must not stray."""
    found = project(outcome, plant)
    statements = ast.parse(worked.computation(found)).body
    search = ast.unparse(ast.Module(statements[2:4], []))
    names = {name: x[:, 0] for name, x in found.study.data.items()}
    exec(
        f"import numpy as np\nfrom scipy import optimize, special, stats\n{search}",
        names,
    )
    draws = found.study.repaired.draws
    if "a" in draws:
        rows = [draws[k] for k in ("beta", "sigma") if k in draws] + [*draws["a"]]
    else:
        rows = [*draws.values()]
    for highest, x in zip(names["best"], rows, strict=True):
        assert abs(highest - np.median(x)) < 2 * x.std()


@pytest.mark.parametrize(("outcome", "plant"), KINDS, ids=IDS)
def test_the_worked_repair_is_the_model_that_was_fitted(outcome, plant):
    one = project(outcome, plant).study
    source = worked.in_pymc("make_model", "scale", one.story, one.misfit.repair)
    names = code.define(source, code.PYMC)
    columns = ["x", "group", *{"successes": "n", "counts": "t"}.get(outcome, "")]
    names["rows"] = {name: one.data[name][:, 0] for name in columns}
    names["y"] = one.data["y"][:, 0]
    model = remove_value_transforms(names["make_model"](one.misfit.repair.scale))
    logp = model.compile_logp(mode="FAST_COMPILE")
    draws = {name: x[..., :4] for name, x in one.repaired.draws.items()}
    theirs = [logp({name: x[..., i] for name, x in draws.items()}) for i in range(4)]
    assert np.ptp(theirs - one.misfit.repair.log_density(one.data | draws)) < 1e-6


def test_there_are_many_structures():
    structures = {
        (outcome, plant, bool(x.options), x.per_unit, x.side)
        for outcome, plant in KINDS
        for x in decisions_for(outcome, plant)
    }
    assert len(structures) >= 60


@pytest.mark.slow
def test_the_statements_are_the_same_whatever_was_planted():
    first, second = issued(0), issued(1)
    assert first.structure["misfit"] != second.structure["misfit"]
    assert first.slots == second.slots
    assert sum(slot.points for slot in first.slots) == 20
    assert sum(slot.points for slot in first.slots if slot.kind == "code") == 4
    for name, text in first.seen.statements.items():
        assert not re.search(TELLING, text)
        assert name == "report" or text == second.seen.statements[name]


def test_a_variant_has_all_that_a_marker_needs():
    paper = issued(0)
    assert len(paper.oral) == 3
    assert "What was planted" in paper.worked["show_misfit"].remarks
    for slot in paper.slots:
        one = paper.worked[slot.name]
        compile(one.working, slot.name, "exec")
        if slot.kind == "prose":
            assert len(one.solution.split()) <= 200
        else:
            compile(one.solution, slot.name, "exec")
        assert not re.search(r"[{}]", " ".join([*one.rubric, one.remarks]))


def test_only_a_students_own_numbers_earn_marks():
    first, second = issued(0), issued(1)
    assert verdict(first, own_numbers(first)).passed
    assert verdict(first, own_numbers(second)).score == 0


@pytest.mark.parametrize("outcome", ["successes", "counts", "waits"])
def test_the_loss_at_the_average_forecast_is_named(outcome):
    found = project(outcome, misfits.scatter)
    rng = np.random.default_rng(5)
    practice = paper3.reported.practice_table(rng, found)
    exercise = paper3.reported.exercise(found, practice, 4)
    mean = found.study.obvious.forecast(rng, found.case, 10).mean(axis=1, keepdims=True)
    losses = found.case.losses(found.case.harm(mean)[:, 0])
    numbers = exercise.reference() | {"loss": losses[paper3.reported.asked(found)]}
    seen = observe(exercise.probe, lambda: numbers, [{}])
    result = assess(exercise, seen, 0)
    assert 0 < result.score < 1
    assert [mistake.id for mistake in result.mistakes] == ["loss_at_the_mean"]


def test_money_is_written_as_people_write_it():
    pounds = next(x for x in DECISIONS if not x.pence)
    written = [pounds.money(x) for x in (0.4, 1.5, 20, 1234.5, -3.456)]
    assert written == ["£0.40", "£1.50", "£20", "£1,230", "-£3.46"]
    assert replace(pounds, pence=True).money(0.25) == "0.25p"
