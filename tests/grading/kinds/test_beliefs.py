"""Priors are judged by what they believe, whatever their families."""

import numpy as np
import pymc as pm
import pytest
from scipy import stats

from companion.grading import Belief, judge, prior_beliefs, prove
from companion.grading.mistakes import Named
from companion.grading.practice import choosing, codec

UNLOGGED = Named("unlogged", "It is on the wrong scale", "`mu` is a log.")
BELIEFS = [
    Belief(
        "A typical rate",
        "exp(mu)",
        below=(0.5, 0.025),
        above=(50, 0.025),
        mistaken={"mu": UNLOGGED},
    ),
    Belief("The gap", "exp(abs(tau * (z1 - z2)))", above=(5, 0.05)),
]
MEAN, SD = np.log(5), np.log(100) / (2 * 1.96)  # chapter 15's, as is tau's 0.52


def priors(mu=None, tau=None):
    def answer():
        with pm.Model() as model:
            mu("mu") if mu else pm.Normal("mu", MEAN, SD)
            tau("tau") if tau else pm.HalfNormal("tau", 0.52)
        return model

    return answer


def reference():
    return priors()()


EXERCISE = prior_beliefs("choose", reference, BELIEFS, points=4, positive=["tau"])


def test_any_family_that_meets_the_beliefs_passes():
    def from_the_rate(name):
        return pm.Deterministic(name, pm.math.log(pm.LogNormal("rate", MEAN, SD)))

    def with_a_parent(name):
        return pm.Normal(name, pm.Normal("top", MEAN, SD * 0.6), SD * 0.8)

    def whole_model():
        with priors()() as model:
            a = pm.Normal("a", model["mu"], model["tau"], shape=3)
            pm.Poisson("y", pm.math.exp(a), observed=[1, 2, 3])
        return model

    prove(
        EXERCISE,
        priors(lambda x: pm.StudentT(x, nu=4, mu=MEAN, sigma=np.log(10) / 2.776)),
        priors(from_the_rate, lambda x: pm.Exponential(x, 2.6)),
        priors(with_a_parent, lambda x: pm.TruncatedNormal(x, 0.4, 0.3, lower=0)),
        whole_model,
        seeds=[0],
    )


@pytest.mark.parametrize(
    ("tail", "passes"), [(0.008, False), (0.0125, True), (0.05, True), (0.06, False)]
)
def test_a_tail_may_hold_from_half_to_twice_its_chance(tail, passes):
    sd = np.log(10) / stats.norm.isf(tail)
    assert judge(EXERCISE, priors(lambda x: pm.Normal(x, MEAN, sd))).passed == passes


@pytest.mark.parametrize(
    ("answer", "mistake"),
    [
        (priors(lambda x: pm.Normal(x, 0, 10)), "mu_too_vague"),
        (priors(lambda x: pm.Normal(x, MEAN, 0.2)), "mu_too_sure"),
        (priors(lambda x: pm.Normal(x, MEAN + 1, SD)), "mu_too_high"),
        (priors(lambda x: pm.Normal(x, MEAN - 1, SD)), "mu_too_low"),
        (priors(lambda x: pm.LogNormal(x, MEAN, SD)), "unlogged"),
        (priors(tau=lambda x: pm.Normal(x, 0, 0.52)), "tau_negative"),
        (priors(tau=lambda x: pm.HalfNormal(x, 5)), "tau_too_vague"),
        (
            priors(tau=lambda x: pm.Deterministic(x, pm.math.constant(0.58))),
            "tau_fixed",
        ),
    ],
)
def test_a_mistake_is_named_and_the_other_belief_keeps_its_share(answer, mistake):
    verdict = judge(EXERCISE, answer)
    assert (verdict.mistake, verdict.earned) == (mistake, 1.5)


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (priors(pm.Flat), "flat"),
        (priors(lambda x: pm.Normal("other")), "called `mu`"),
        (priors(lambda x: pm.Normal(x, shape=3)), "one number"),
        (lambda: {"mu": 1}, "pm.Model"),
    ],
)
def test_what_cannot_be_judged_is_explained(answer, words):
    verdict = judge(EXERCISE, answer)
    assert verdict.earned == 0
    assert words in verdict.explanation


def test_it_has_its_check_at_home_outside_a_paper_too():
    practice, notice = choosing.choose(EXERCISE, seed=7)
    assert (notice, judge(practice, priors()).passed) == ("", True)


def test_its_key_is_plain_data():
    assert codec.copied(EXERCISE.recorded(1)) == EXERCISE.key(0)
