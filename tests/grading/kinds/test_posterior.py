"""`posterior_numbers`, against posteriors that are known without a sampler."""

from functools import partial

import numpy as np
import pymc as pm
import pytest
from scipy import stats

from companion.grading import Mistake, posterior_numbers, prove
from companion.grading.judging.assessment import assess, judge
from companion.grading.kinds.numbers.margins import estimate
from companion.grading.practice.codec import decode, encode
from companion.notebooks import probing
from companion.sandbox import Launcher, Limits, cannot_confine


def model(y, t, shape=2):
    with pm.Model() as pumps:
        beta = pm.Gamma("beta", 2, 1)
        rate = pm.Gamma("rate", shape, beta, shape=len(y))
        pm.Poisson("y", rate * t, observed=y)
    return pumps


def data(rng):
    t = rng.uniform([0.8, 1, 1, 2, 2], [1.3, 2, 3, 4, 5]).round(1)
    return {
        "y": (rng.uniform([9, 2, 1, 1, 2], [14, 6, 3, 3, 4]) * t).astype(int),
        "t": t,
    }


NUMBERS = {
    "first": ("The mean of the first rate", lambda d: d["rate"][:, 0].mean()),
    "high": ("The 90% quantile of beta", lambda d: np.quantile(d["beta"], 0.9)),
    "gap": (
        "The mean of the second rate less the first",
        lambda d: np.mean(d["rate"][:, 1] - d["rate"][:, 0]),
    ),
    "new": (
        "The chance that a new pump fails over 4 times in the first one's time",
        lambda d, t, rng: np.mean(rng.poisson(rng.gamma(2, 1 / d["beta"]) * t[0]) > 4),
    ),
}
OWN = Mistake("shape", "The shape is 9", "It is 2.", partial(model, shape=9))
PUMPS = posterior_numbers(
    "pumps", model, data, numbers=NUMBERS, points=4, mistakes=[OWN]
)


def exact(
    y, t, *, seed=0, count=1000, shape=2, jacobian=1, uses=1, rates=None, fix=False
):
    """Independent draws: of beta from a grid, and of the rates given it."""
    rng, grid = np.random.default_rng(seed), np.linspace(0.001, 15, 15_000)
    shapes = shape - 1 + jacobian + uses * y
    log_p = (jacobian + shape * len(y)) * np.log(grid) - grid
    log_p -= np.log(grid[:, None] + uses * t) @ shapes
    p = np.exp(log_p - log_p.max())
    beta = rng.choice(grid, count, p=p / p.sum())
    beta = np.full(count, beta.mean()) if fix else beta
    rate = (
        rates(rng, y, t) if rates else rng.gamma(shapes, 1 / (beta[:, None] + uses * t))
    )
    draws = {"beta": beta, "rate": rate}
    found = {key: NUMBERS[key][1](draws) for key in ("first", "high", "gap")}
    return found | {"new": NUMBERS["new"][1](draws, t, rng)}


def test_it_is_sound():
    prove(PUMPS, exact, seeds=[1])


def test_the_reference_is_the_exact_posterior():
    key = PUMPS.key(0)
    for name, value in exact(**key.cases[0], count=400_000).items():
        # The margin is over five errors of 1,000 draws, and the reference has 4,000.
        assert abs(value - key.right[name].value) < key.right[name].margin / 2


def test_answers_with_just_the_effective_size_pass():
    assert all(judge(PUMPS, partial(exact, seed=seed)).passed for seed in range(200))


def only(keys, answer):
    return lambda y, t: {k: x for k, x in answer(y, t).items() if k in keys}


@pytest.mark.parametrize(
    ("answer", "named"),
    [
        (partial(exact, uses=0), "prior"),
        (partial(exact, fix=True), "means_plugged_in"),
        (partial(exact, shape=9), "shape"),
        (
            partial(exact, rates=lambda rng, y, t: rng.gamma(y + 1, 1 / t, (1000, 5))),
            "no_pooling",
        ),
        (
            partial(
                exact,
                rates=lambda rng, y, t: (
                    rng.gamma(y.sum() + 1, 1 / t.sum(), (1000, 1)) + 0 * t
                ),
            ),
            "complete_pooling",
        ),
        (partial(exact, uses=2), "data_used_twice"),
        (lambda y, t: (x := exact(y, t)) | {"gap": -x["gap"]}, "gap_sign"),
        (lambda y, t: (x := exact(y, t)) | {"new": 1 - x["new"]}, "new_opposite"),
        (lambda y, t: exact(y, t) | {"first": np.ones(5)}, "first_not_a_number"),
        (only(["first", "high", "gap"], exact), "new_missing"),
        (lambda y, t: (x := exact(y, t)) | {"first": 2 * x["first"]}, None),
    ],
)
def test_wrong_numbers_are_named(answer, named):
    verdict = judge(PUMPS, answer)
    assert not verdict.passed
    assert verdict.mistake == named, verdict.message


def test_a_missing_jacobian_is_named_once_the_margin_is_well_inside_its_effect():
    """It moves `first` by 0.73. The margin is 0.52 at 1,000 draws, and half that here."""
    finer = posterior_numbers("pumps", model, data, numbers=NUMBERS, points=4, ess=4000)
    verdict = judge(finer, partial(exact, jacobian=0, count=4000))
    assert verdict.mistake == "jacobian_missing", verdict.message


def test_each_number_is_a_part():
    verdict = judge(PUMPS, only(["first", "gap"], exact))
    assert verdict.score == 0.75 / 2
    assert [claim.held for claim in verdict.claims] == [True, False, True, False]


def test_the_practice_numbers_do_not_pass_in_marking():
    practice = {key: band.value for key, band in PUMPS.key(0).right.items()}
    assert judge(PUMPS, lambda y, t: practice).passed
    assert not judge(PUMPS, lambda y, t: practice, seed=1).passed


def test_the_statement_and_the_key():
    text = PUMPS.statement
    assert "`pumps(y, t)`" in text
    assert "at least 1,000" in text
    assert all(words in text for words, _ in NUMBERS.values())
    assert decode(encode(PUMPS.probe)) == PUMPS.probe
    key = decode(encode(PUMPS.key(0)))
    assert (key.right, key.rivals) == (PUMPS.key(0).right, PUMPS.key(0).rivals)


def labs(y, se):
    with pm.Model() as built:
        mu, tau = pm.Normal("mu", 0, 5), pm.LogNormal("tau", 0, 0.3)
        theta = pm.Deterministic("theta", mu + tau * pm.Normal("z", shape=len(y)))
        pm.Normal("y", theta, se, observed=y)
        pm.Normal("unrelated", 5, 1)
    return built


def test_a_model_that_is_not_centred_and_numbers_that_show_nothing():
    table = {"y": np.array([9.0, 3, 4, 2, 5]), "se": np.full(5, 1.5)}
    numbers = {
        "first": ("", lambda d: d["theta"][:, 0].mean()),
        "idle": ("", lambda d: d["unrelated"].mean()),
        "rare": ("", lambda d: np.mean(d["mu"] > 50)),
    }
    exercise = posterior_numbers("labs", labs, table, numbers=numbers, points=1)
    idle, rare = exercise.flaws(0)
    assert "`idle` cannot tell the posterior from the prior" in idle
    assert "`rare` rests on too few" in rare
    for first, named in [(9, "no_pooling"), (4.55, "complete_pooling")]:
        answer = {"first": first, "idle": 5, "rare": 0}
        assert judge(exercise, lambda y, se, x=answer: x).mistake == named


def test_a_discrete_unknown_is_sampled_by_pymc():
    def coin(heads):
        with pm.Model() as built:
            bent = pm.Bernoulli("bent", 0.2)
            pm.Binomial("heads", 10, 0.5 + 0.3 * bent, observed=heads)
        return built

    numbers = {"bent": ("The chance that it is bent", lambda d: d["bent"].mean())}
    exercise = posterior_numbers("coin", coin, {"heads": 8}, numbers=numbers, points=1)
    fair, bent = stats.binom.pmf(8, 10, [0.5, 0.8]) * [0.8, 0.2]
    assert judge(exercise, lambda heads: {"bent": bent / (fair + bent)}).passed
    assert judge(exercise, lambda heads: {"bent": 0.2}).mistake == "prior"


@pytest.mark.parametrize("chance", [0.02, 0.1, 0.5])
def test_the_margin_of_a_probability_keeps_its_rate(chance):
    rng = np.random.default_rng(0)
    draws = {"u": (np.arange(20_000) + 0.5)[rng.permutation(20_000)] / 20_000}
    band = estimate(lambda d: np.mean(d["u"] < chance), draws, 1000, rng).band(1e-7)
    counts = np.arange(1001)
    outside = abs(counts / 1000 - band.value) > band.margin
    assert stats.binom.pmf(counts[outside], 1000, chance).sum() < 1e-7


@pytest.mark.parametrize(
    "numbers", [{}, {"mu": np.mean}, {"mu": (np.mean, "words")}, []]
)
def test_numbers_of_the_wrong_form_are_refused(numbers):
    with pytest.raises(TypeError, match="should be a dict"):
        posterior_numbers("pumps", model, data, numbers=numbers, points=1)


IN_PYMC = """
from scipy import stats
import pymc as pm

def pumps(y, t):
    with pm.Model():
        beta = pm.Gamma("beta", 2, 1)
        rate = pm.Gamma("rate", 2, beta, shape=len(y))
        pm.Poisson("y", rate * t, observed=y)
        lone = pm.Gamma.dist(2, 1, shape=8000)
        draws = pm.sample(2000).posterior
    first, second = draws["rate"][..., 0], draws["rate"][..., 1]
    new = pm.draw(lone, random_seed=0) / draws["beta"].values.ravel()
    return {
        "first": first.mean(),
        "high": draws["beta"].quantile(0.9),
        "gap": (second - first).mean(),
        "new": (stats.poisson.sf(4, new * t[0])).mean(),
    }
"""


@pytest.mark.slow
@pytest.mark.skipif(bool(cannot_confine()), reason="cannot confine here")
def test_an_answer_in_pymc_is_marked_in_the_sandbox():
    launcher = Launcher(Limits(), confined=True, warm_up=[PUMPS.imports])
    try:
        with launcher.session() as session:
            for statement in range(len(session.call("read", [IN_PYMC])[0])):
                session.call("run", 0, statement, [])
            task = probing.pack(PUMPS, PUMPS.key(0).cases)
            assert session.call("load", {"pumps": task}) == ""
            seen = probing.read_reply(session.call("apply", "pumps"), 1)
    finally:
        launcher.close()
    assert (verdict := assess(PUMPS, seen, 0)).passed, verdict.message
