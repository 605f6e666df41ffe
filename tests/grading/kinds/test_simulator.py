"""`simulator`, on models that are not in the book."""

import inspect

import numpy as np
import pandas as pd
import pymc as pm
import pytest
from scipy import stats

from companion.grading import Verdict, prove, simulator
from companion.grading.judging.assessment import judge
from companion.grading.judging.observation import observe
from companion.grading.kinds.simulation.evidence import features, findings, worst
from companion.grading.kinds.simulation.laws import SCIPY, Law, run_forwards
from companion.grading.kinds.slip import Slip
from companion.grading.practice.codec import decode, encode


def pumps_model(y, t):
    with pm.Model() as model:
        beta = pm.Gamma("beta", 6, 3)
        rate = pm.Gamma("rate", 3, beta, shape=len(y))
        pm.Poisson("y", rate * t, observed=y)
    return model


def pumps_data(rng):
    count = rng.integers(4, 8)
    return {"y": rng.poisson(5, count), "t": rng.uniform(1, 20, count).round(1)}


def pumps(rng, t, *, scale=1 / 3, rates=None, counts=None):
    beta = rng.gamma(6, scale)
    rate = rates(rng, beta, t) if rates else rng.gamma(3, 1 / beta, len(t))
    y = counts(rng, beta, rate, t) if counts else rng.poisson(rate * t)
    return {"beta": beta, "rate": rate, "y": y}


def clinics_model(cured, n, dose, clinic):
    with pm.Model() as model:
        mu, slope = pm.Normal("mu", -1, 0.5), pm.Normal("slope", 0, 0.3)
        tau = pm.HalfNormal("tau", 0.7)
        z = pm.Normal("z", shape=int(clinic.max()) + 1)
        level = pm.Deterministic("level", mu + tau * z)
        p = pm.math.sigmoid(level[clinic] + slope * np.log(dose))
        pm.Binomial("cured", n, p, observed=cured)
    return model


def clinics_data(rng):
    n, clinic = rng.integers(10, 60, 7), rng.permutation(np.arange(7) % 3)
    dose = rng.uniform(1, 9, 7).round(1)
    return {"cured": rng.binomial(n, 0.3), "n": n, "dose": dose, "clinic": clinic}


def clinics(rng, n, dose, clinic, *, power=1, log=np.log, sign=1, own_z=False):
    mu, slope = rng.normal([-1, 0], [0.5**power, 0.3])
    tau, z = abs(0.7 * rng.normal()), rng.normal(size=3)
    used = rng.normal(size=3) if own_z else z
    odds = np.exp(sign * (mu + tau * used[clinic] + slope * log(dose)))
    cured = rng.binomial(n, odds / (1 + odds))
    return {"cured": cured, "mu": mu, "slope": slope, "tau": tau, "z": z}


PUMPS = simulator("pumps", pumps_model, pumps_data, points=4)
CLINICS = simulator("clinics", clinics_model, clinics_data, points=4)


def changed(answer, **changes):
    return lambda *arguments: answer(*arguments, **changes)


@pytest.mark.slow
@pytest.mark.parametrize(("exercise", "answer"), [(PUMPS, pumps), (CLINICS, clinics)])
def test_it_is_sound(exercise, answer):
    prove(exercise, answer, seeds=[1])


def rate_as_scale(rng, beta, t):
    return rng.gamma(3, beta, len(t))


def no_exposure(rng, beta, rate, t):
    return rng.poisson(rate)


@pytest.mark.parametrize(
    ("changes", "named", "right"),
    [
        ({"scale": 3}, ["beta_rate_for_scale"], 2),
        ({"counts": no_exposure}, ["y_factor_left_out"], 2),
        (
            {"scale": 3, "rates": rate_as_scale, "counts": no_exposure},
            ["beta_rate_for_scale", "rate_rate_for_scale", "y_factor_left_out"],
            0,
        ),
        ({"rates": lambda rng, b, t: rng.gamma(3, 1 / b)}, ["rate_shared"], 2),
        (
            {"rates": lambda rng, b, t: rng.gamma(3, b) + 0 * t},
            ["rate_shared", "rate_rate_for_scale"],
            2,
        ),
        ({"rates": lambda rng, b, t: 3 / b + 0 * t}, ["rate_not_drawn"], 2),
        ({"counts": lambda rng, b, rate, t: (rate * t).round()}, ["y_not_drawn"], 2),
        (
            {
                "counts": lambda rng, b, _, t: rng.poisson(
                    rng.gamma(3, 1 / b, len(t)) * t
                )
            },
            ["y_independent_of_parent"],
            2,
        ),
        (
            {"rates": lambda rng, b, t: rng.gamma(3, 1 / rng.gamma(6, 1 / 3), len(t))},
            ["rate_independent_of_parent"],
            2,
        ),
        (
            {"counts": lambda rng, b, _, t: rng.poisson(3 / b * t)},
            ["y_mean_for_parent"],
            2,
        ),
        # These are wrong in ways that have no name, and must get none.
        ({"scale": 0.37}, [], 2),
        ({"counts": lambda rng, b, rate, t: rng.poisson(1.05 * rate * t)}, [], 2),
        ({"rates": lambda rng, b, t: np.sort(rng.gamma(3, 1 / b, len(t)))}, [], 2),
    ],
)
def test_mistakes_are_named_and_cost_their_own_variable(changes, named, right):
    verdict = judge(PUMPS, changed(pumps, **changes))
    assert [m.id for m in verdict.mistakes] == named, verdict.message
    assert verdict.score == pytest.approx(0.75 * right / 3)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"power": 2}, ["mu_variance_for_sd"]),
        ({"log": np.asarray}, ["cured_log_left_out"]),
        ({"sign": -1, "log": np.asarray}, ["cured_swapped", "cured_log_left_out"]),
        ({"own_z": True}, ["cured_independent_of_parent"]),
    ],
)
def test_slips_within_a_formula_are_named(changes, named):
    verdict = judge(CLINICS, changed(clinics, **changes))
    assert [m.id for m in verdict.mistakes] == named, verdict.message


def test_a_half_normal_that_is_not_folded():
    def answer(rng, *data):
        draw = clinics(rng, *data)
        sign = rng.choice([-1, 1])
        return draw | {"tau": sign * draw["tau"], "z": sign * draw["z"]}

    assert judge(CLINICS, answer).mistake == "tau_wrong_family"


def test_variables_must_not_share_a_random_number():
    def answer(rng, *data):
        draw = clinics(rng, *data)
        return draw | {"slope": 0.6 * (draw["mu"] + 1)}

    held = [claim.held for claim in judge(CLINICS, answer).claims]
    assert held[:4] == [True, False, True, True]


def test_draws_that_round_to_their_bounds_pass():
    def model(n):
        with pm.Model() as built:
            kappa = pm.Exponential("kappa", 5)
            pm.Binomial("y", n, pm.Beta("p", 0.3 * kappa, 0.7 * kappa, shape=len(n)))
        return built

    def answer(rng, n):
        kappa = rng.exponential(0.2)
        p = rng.beta(0.3 * kappa, 0.7 * kappa, len(n))
        return {"kappa": kappa, "p": p, "y": rng.binomial(n, p)}

    exercise = simulator("rare", model, {"n": np.arange(5, 15)}, points=1)
    assert (verdict := judge(exercise, answer)).passed, verdict.message


def test_the_draws_must_come_from_rng():
    elsewhere = np.random.default_rng(1)
    verdict = judge(PUMPS, lambda rng, t: pumps(elsewhere, t))
    assert (verdict.mistake, verdict.score) == ("rng_ignored", 0.75)
    verdict = judge(PUMPS, lambda rng, t: pumps(np.random.default_rng(1), t))
    assert (verdict.mistake, verdict.score) == ("same_every_time", 0)


def test_nothing_is_said_of_a_variable_whose_parent_is_missing():
    def answer(rng, t):
        return {k: x for k, x in pumps(rng, t).items() if k != "beta"}

    verdict = judge(PUMPS, answer)
    assert verdict.mistake == "beta_missing"
    assert [claim.held for claim in verdict.claims[:3]] == [False, None, True]
    assert "a dict with the keys" in judge(PUMPS, lambda rng, t: (1, t, t)).message


def test_the_package_cannot_draw_for_a_student():
    table = PUMPS.key(0).tables[0]
    verdict = judge(
        PUMPS, lambda rng, t: run_forwards(table.lines.values(), table.values, rng, 1)
    )
    assert verdict.title == "This answer calls the reference"


def test_an_author_can_add_a_slip_and_reword_one():
    own = [
        Slip(
            "hours",
            "t is in hours",
            "Use thousands.",
            of="y",
            instead={"t": "1000 * t"},
        ),
        Slip("scale", "NumPy wants a scale", "Invert it.", fault="rate for scale"),
    ]
    exercise = simulator("pumps", pumps_model, pumps_data, points=1, mistakes=own)
    verdict = judge(exercise, lambda rng, t: pumps(rng, 1000 * t, scale=3))
    assert verdict.mistake == "scale_and_hours"


def test_the_statement_gives_only_what_the_student_gets():
    assert [*inspect.signature(PUMPS.reference).parameters] == ["rng", "t"]
    text = PUMPS.statement
    assert "`pumps(rng, t)`" in text
    assert '| `"rate"` | (len(t),) |' in text
    assert "len(y)" not in text
    assert "y = np.array" not in text
    assert "1 / rate" in PUMPS.hints[2]


def test_a_table_with_labels_and_a_logged_outcome():
    def model(table):
        codes, farms = pd.factorize(table["farm"], sort=True)
        with pm.Model() as built:
            level = pm.Normal("level", 3, 2, shape=len(farms))
            pm.Normal("log_crop", level[codes], 0.3, observed=np.log(table["crop"]))
        return built

    def data(rng):
        farm = rng.permutation([*"abcabcab"])
        return {"table": pd.DataFrame({"farm": farm, "crop": rng.lognormal(size=8)})}

    def answer(rng, table):
        assert [*table] == ["farm"]
        level = rng.normal(3, 2, 3)
        codes = np.unique(table["farm"], return_inverse=True)[1]
        return {"level": level, "log_crop": rng.normal(level[codes], 0.3)}

    exercise = simulator("crops", model, data, points=1)
    assert judge(exercise, answer).passed
    assert "sorted order" in exercise.statement


@pytest.mark.parametrize(
    ("prior", "words"),
    [
        (lambda y: pm.Flat("mu"), "improper prior"),
        (lambda y: pm.Normal("mu", y.mean()), "depends on the observed `y`"),
        (lambda y: pm.VonMises("mu"), "cannot be tested"),
        (lambda y: pm.math.exp(pm.Cauchy("mu", 0, 5)), "overflows"),
    ],
)
def test_a_model_that_cannot_be_simulated_is_refused(prior, words):
    def model(y):
        with pm.Model() as built:
            pm.Normal("y", prior(y), observed=y)
        return built

    exercise = simulator("x", model, lambda rng: {"y": rng.normal(size=4)}, points=1)
    with pytest.raises(ValueError, match=words):
        _ = exercise.statement


def test_a_size_that_only_the_outcome_shows_is_refused():
    def model(y):
        with pm.Model() as built:
            pm.Normal("y", pm.Normal("mu"), observed=y)
        return built

    exercise = simulator(
        "x", model, lambda rng: {"y": rng.normal(size=rng.integers(3, 30))}, points=1
    )
    with pytest.raises(ValueError, match="has its length"):
        _ = exercise.statement


def test_the_key_and_the_probe_work_from_plain_data():
    key, probe = decode(encode((PUMPS.key(0), PUMPS.probe)))
    seen = observe(probe, changed(pumps, scale=3), key.cases)
    blank = Verdict(exercise="pumps", points=1, title="")
    assert key.assess(blank, seen.outputs).mistake == "beta_rate_for_scale"


PARAMETERS = {
    **{k: {"mu": 1.5, "sigma": 0.7} for k in ("Normal", "LogNormal")},
    **{
        k: {"alpha": 2.5, "beta": 1.7}
        for k in ("Cauchy", "Gamma", "InverseGamma", "Weibull", "Beta")
    },
    **{k: {"p": 0.3} for k in ("Bernoulli", "Geometric")},
    "Laplace": {"mu": 1.5, "b": 0.7},
    "Logistic": {"mu": 1.5, "s": 0.7},
    "Gumbel": {"mu": 1.5, "beta": 0.7},
    "StudentT": {"nu": 4, "mu": 1.5, "sigma": 0.7},
    "TruncatedNormal": {"mu": 1.5, "sigma": 0.7, "lower": 1, "upper": 4},
    "HalfNormal": {"sigma": 0.7},
    "HalfCauchy": {"beta": 0.7},
    "HalfStudentT": {"nu": 4, "sigma": 0.7},
    "Exponential": {"lam": 2.5},
    "Pareto": {"alpha": 2.5, "m": 1.7},
    "Uniform": {"lower": 1, "upper": 4},
    "Poisson": {"mu": 2.5},
    "Binomial": {"n": 9, "p": 0.3},
    "NegativeBinomial": {"mu": 4.5, "alpha": 1.7},
}


@pytest.mark.parametrize("family", SCIPY)
def test_each_family_is_the_one_that_pymc_means(family):
    def model():
        with pm.Model() as built:
            getattr(pm, family)("x", **PARAMETERS[family])
        return built

    table = simulator("x", model, {}, points=1).key(0).tables[0]
    rng, law = np.random.default_rng(0), Law(table.lines["x"], table.values)
    theirs = getattr(pm, family).dist(**PARAMETERS[family], shape=5000)
    for x in (pm.draw(theirs, random_seed=0, mode="FAST_COMPILE"), law.draw(rng, 5000)):
        z = law.scores(x, rng.random(5000))[None]
        assert worst(findings("x", z, {})).p > 1e-7


def test_right_scores_fail_no_more_often_than_the_p_value_says():
    rng, runs = np.random.default_rng(0), 600
    p = [
        worst(findings("x", rng.normal(size=(3, 200)), earlier)).p
        for _ in range(runs)
        for earlier in [{"parent": features(rng.poisson(1, (3, 200)))}]
    ]
    for level in (0.01, 0.1):
        assert np.less(p, level).sum() <= stats.binom.isf(1e-6, runs, level)
