"""`reported_numbers`, against a posterior that is known without a sampler."""

import numpy as np
import pandas as pd
import pymc as pm
import pytest
import xarray as xr

from companion.grading import Mistake, Slip, judge, prove, reported_numbers
from companion.grading.kinds.numbers import study
from companion.grading.kinds.numbers.importance import fitter
from companion.grading.kinds.numbers.key import Band
from companion.grading.practice.choosing import choose
from companion.grading.practice.codec import decode, encode
from companion.grading.practice.pack import Practice
from companion.notebooks.doubts import HEADING
from tests.grading.kinds.test_posterior import NUMBERS, data, exact, model

OWN, OTHER, PRACTICE = (data(np.random.default_rng(seed)) for seed in (1, 2, 0))
SLIPS = [
    Slip("no_log_det", "No Jacobian", "", adds="-log(beta) - sum(log(rate))"),
    Slip("nine", "The shape is 9", "", of="rate", instead={"alpha=": "9"}),
]


def report(table=OWN, **changes):
    options = {"practice": PRACTICE, "numbers": NUMBERS, "points": 4} | changes
    return reported_numbers("report", model, table, **options)


REPORT = report(ess=4000, mistakes=SLIPS, apart=["no_pooling", "no_log_det", "nine"])


def typed(table=OWN, **how):
    return {k: float(f"{x:.3g}") for k, x in exact(**table, count=4000, **how).items()}


def marked(numbers):
    return judge(REPORT, lambda: numbers)


def at_home(numbers):
    return judge(decode(encode(Practice.of(REPORT))), lambda: numbers)


def test_it_is_sound_and_its_key_is_plain():
    assert REPORT.objections() == []
    prove(REPORT, typed)
    assert decode(encode(REPORT.recorded(7))) == REPORT.key(0)
    assert "`report()`" in REPORT.statement
    assert "three significant figures" in REPORT.statement


def test_it_has_its_check_at_home_outside_a_paper_too():
    practice, notice = choose(REPORT, seed=7)
    assert (notice, judge(practice, typed).title) == ("", at_home(typed()).title)


def test_honest_numbers_pass_when_rounded():
    assert all(marked(typed(seed=seed)).passed for seed in range(100))


def test_rounding_may_be_coarser_than_monte_carlo_error():
    band = Band(1004.9, 0.3).rounded(3)
    assert band.holds(1000)
    assert band.holds(1010)
    assert not band.holds(1020)


@pytest.mark.parametrize(
    "form", [np.float32, str, xr.DataArray, lambda x: np.array([x]), pd.Series]
)
def test_a_number_may_take_any_form(form):
    assert marked({key: form(x) for key, x in typed().items()}).passed


@pytest.mark.parametrize(
    ("how", "named"),
    [
        ({"jacobian": 0}, "no_log_det"),
        ({"shape": 9}, "nine"),
        ({"uses": 2}, "data_used_twice"),
        ({"rates": lambda g, y, t: g.gamma(y + 1, 1 / t, (4000, 5))}, "no_pooling"),
        ({"table": PRACTICE}, "practice_numbers"),
    ],
)
def test_wrong_fits_are_named(how, named):
    assert marked(typed(**how)).mistake == named


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda x: 100 * x, "new_percentage"),
        (lambda x: f"{x:.1%}", "new_percentage"),
        (lambda x: "about a third", "new_not_a_number"),
        (lambda x: np.nan, "new_not_a_number"),
        (lambda x: (0, 345), "new_not_a_number"),
        (lambda x: ..., "new_missing"),
        (lambda x: None, "new_missing"),
    ],
)
def test_a_wrong_form_is_named_at_home_and_costs_one_part(change, named):
    numbers = (right := typed()) | {"new": change(right["new"])}
    assert at_home(numbers).mistake == marked(numbers).mistake == named
    assert marked(numbers).score == 0.75 * 3 / 4


def test_rounding_too_far_is_named():
    exercise = report(numbers={"x": ("", lambda d: 124.4 + d["beta"].mean())})
    assert judge(exercise, lambda: {"x": 125}).passed
    assert judge(exercise, lambda: {"x": 120}).mistake == "x_rounded"


@pytest.mark.parametrize("blank", [..., dict.fromkeys(NUMBERS, ...), {"gap": None}])
def test_blanks_left_in_are_no_attempt(blank):
    assert not marked(blank).attempted
    assert not at_home(blank).attempted


def test_the_check_at_home_gives_nothing_away():
    other = report(OTHER, ess=4000, mistakes=SLIPS, apart=REPORT.apart)
    assert encode(other.brief()) == encode(REPORT.brief())
    right, wrong = at_home(typed()), at_home(typed() | {"first": 12.3})
    assert right.claims == wrong.claims
    assert (right.title, right.earned) == (wrong.title, 0)
    assert "marked after you hand in" in right.heading
    assert not HEADING.search(right.message)
    assert at_home(typed(PRACTICE)).mistake == "practice_numbers"
    key = REPORT.brief().practice
    assert 16 * (len(key.right) + sum(len(x.bands) for x in key.rivals)) < 1024


def test_a_method_can_be_tried_on_the_practice_table():
    try_out = decode(encode(REPORT.brief())).try_out
    assert (verdict := try_out(typed(PRACTICE))).passed
    assert not HEADING.search(verdict.message)
    assert try_out(typed(PRACTICE, jacobian=0)).mistake == "no_log_det"
    assert not try_out(typed()).passed
    assert '"first": ...' in try_out([1, 2]).explanation


def test_objections_stop_at_the_first_and_fit_the_practice_table_last(monkeypatch):
    fits, fit = [], study.fit
    monkeypatch.setattr(study, "fit", lambda *given: fits.append(1) or fit(*given))
    slight = Slip("slight", "Slight", "", adds="0.01 * beta")
    exercise = report(practice=OWN, mistakes=[slight], apart=["slight"])
    [objection] = exercise.objections()
    assert "the rival slight may be marked right" in objection
    assert len(fits) == 1
    assert "practice_numbers may be marked right" in " ".join(exercise.flaws(0))
    with pytest.raises(AssertionError, match="slight"):
        prove(exercise)


def test_rivals_that_are_alike_cannot_be_named():
    twin = Mistake("twin", "Twin", "", lambda y, t: model(y, t, shape=9))
    [objection] = report(mistakes=[SLIPS[1], twin], apart=["nine"]).objections()
    assert "the rival nine is too like another" in objection


def test_a_poor_fit_is_an_objection(monkeypatch):
    monkeypatch.setattr(fitter, "pareto_k", lambda log_w: 0.9)
    [objection] = (exercise := report()).flaws(0)
    assert "Pareto k of 0.90" in objection
    with pytest.raises(ValueError, match="has no reference"):
        exercise.recorded(0)


def test_a_rival_that_is_improper_far_away_is_taken_by_its_bulk():
    y = np.array([-2.1, -1.2, -0.3, 0.4, 1.5, 2.2])

    def spread(y):
        with pm.Model() as built:
            theta = pm.Normal("theta", 0, pm.HalfNormal("tau", 5), shape=len(y))
            pm.Normal("y", theta, 0.5, observed=y)
        return built

    exercise = reported_numbers(
        "report",
        spread,
        {"y": y},
        practice={"y": 2 * y},
        numbers={"tau": ("", lambda d: d["tau"].mean())},
        points=1,
        ess=4000,
        mistakes=[Slip("lost", "Lost", "", adds="-log(tau)")],
        apart=["lost"],
    )
    assert exercise.objections() == []
    tau = np.linspace(0.05, 25, 5000)
    variance = tau**2 + 0.25
    p = np.exp(-(tau**2) / 50 - (y**2).sum() / (2 * variance)) / variance**3 / tau
    assert judge(exercise, lambda: {"tau": p @ tau / p.sum()}).mistake == "lost"


def test_an_authors_slips_of_the_pen_are_refused():
    with pytest.raises(ValueError, match="lists no_poling, which is none of"):
        report(apart=["no_poling"])
    with pytest.raises(TypeError, match="with `adds` or `instead`"):
        report(mistakes=[Slip("x", "", "", fault="missing")])
    with pytest.raises(ValueError, match=r"The slip x cannot be made\. `tau`"):
        report(mistakes=[Slip("x", "", "", adds="-log(tau)")]).objections()


def test_a_mistake_in_one_number_is_named_and_costs_that_part():
    [key, *_] = NUMBERS
    words, right = NUMBERS[key][:2]
    twice = Mistake("twice", "It is doubled", "", lambda d: 2 * right(d))
    exercise = report(numbers=NUMBERS | {key: (words, right, twice)})
    numbers = typed()
    numbers[key] *= 2
    verdict = judge(exercise, lambda: numbers)
    assert verdict.mistake == "twice"
    assert [claim.held for claim in verdict.claims] == [k != key for k in NUMBERS]
