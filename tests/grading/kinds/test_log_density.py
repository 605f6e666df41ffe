"""`log_density`: any right answer passes, and each wrong term is named."""

import inspect

import jax
import jax.numpy as jnp
import numpy as np
import pymc as pm
import pytest
from jax.scipy import stats as jax_stats
from scipy import special, stats

from companion.grading import Mistake, Slip, log_density, prove
from companion.grading.judging.assessment import judge
from tests.grading.kinds.examples import doses, doses_data, pumps, pumps_data

PUMPS = log_density("pumps", pumps, pumps_data, points=4)
STRICT = log_density("pumps", pumps, pumps_data, points=4, gradient=True, stable=True)
DOSES = log_density("doses", doses, doses_data, points=1)


def in_scipy(jacobians=(1, 1), scale=np.reciprocal, mean=np.multiply, total=np.sum):
    def answer(position, y, t):
        z, zs = position["log_beta"], position["log_rate"]
        beta, rate = np.exp(z), np.exp(zs)
        prior = stats.gamma.logpdf(rate, 2, scale=scale(beta)).sum() - beta
        likelihood = total(stats.poisson.logpmf(y, mean(rate, t)))
        return prior + likelihood + jacobians[0] * z + jacobians[1] * zs.sum()

    return answer


def by_hand(position, y, t):
    z, zs = position["log_beta"], position["log_rate"]
    return (
        z - jnp.exp(z) + jnp.sum(2 * z + (2 + y) * zs - (jnp.exp(z) + t) * jnp.exp(zs))
    )


@pytest.mark.slow
def test_right_answers_pass_in_any_library_and_with_any_constant():
    def indexed(position, y, t):
        zero = jax.vmap(lambda j: 0 * t[j])(jnp.arange(len(y))).sum()
        return by_hand(position, y, t) + zero + 1e6

    def concrete(position, y, t):
        return by_hand(position, y, t) - special.gammaln(y + 1).sum()

    prove(PUMPS, in_scipy(), by_hand, indexed, concrete, seeds=[3])


@pytest.mark.parametrize(
    ("options", "ids", "score"),
    [
        ({"jacobians": (0, 1)}, ["beta_jacobian_missing"], 0.625),
        ({"jacobians": (0, 0)}, ["beta_rate_jacobian_missing"], 0.5),
        ({"total": np.mean}, ["y_likelihood_averaged"], 0.5),
        (
            {"scale": float, "mean": lambda rate, t: rate},
            ["rate_prior_rate_for_scale", "y_likelihood_factor_left_out"],
            0.375,
        ),
        (
            {"total": lambda x: 2 * x.sum(), "mean": lambda rate, t: rate},
            ["y_likelihood_factor_left_out", "y_likelihood_doubled"],
            0.5,
        ),
    ],
)
def test_each_wrong_term_is_named_and_the_others_earn_their_share(options, ids, score):
    verdict = judge(PUMPS, in_scipy(**options))
    assert ([m.id for m in verdict.mistakes], verdict.score) == (ids, score)


def test_a_fault_with_no_name_is_placed_and_nothing_false_is_said():
    verdict = judge(PUMPS, lambda p, *data: by_hand(p, *data) + jnp.sin(p["log_beta"]))
    assert verdict.mistake is None
    assert "`beta`" in verdict.title
    assert dict(verdict.claims)["The likelihood of `y` is right"] is True
    assert dict(verdict.claims)["The prior of `beta` is right"] is None


def test_the_negative_is_named_beside_another_mistake():
    verdict = judge(PUMPS, lambda *given: -in_scipy(jacobians=(1, 0))(*given))
    assert verdict.mistake == "negative_log_density_and_rate_jacobian_missing"


@pytest.mark.parametrize(
    "answer",
    [
        lambda p, y, t: 1e300,
        lambda p, y, t: 1e20 + p["log_beta"],
        lambda p, y, t: 1e9 * jnp.sin(1e9 * p["log_beta"]),
        lambda p, y, t: jnp.nan * p["log_beta"],
        lambda p, y, t: p["log_rate"],
    ],
)
def test_noise_and_nonsense_earn_nothing(answer):
    assert judge(PUMPS, answer).score == 0


def test_a_formula_that_underflows_fails_only_if_stability_is_asked_for():
    def naive(position, y, t):
        mean = jnp.exp(position["log_rate"]) * t
        law = jax_stats.poisson
        return by_hand(position, y, t) + jnp.sum(
            jnp.log(law.pmf(y, mean)) - law.logpmf(y, mean)
        )

    assert judge(PUMPS, naive).passed
    verdict = judge(STRICT, naive)
    assert (verdict.mistake, verdict.score) == ("overflow", 0.75)


def test_a_gradient_is_needed_only_if_it_is_asked_for():
    def stopped(position, y, t):
        return by_hand(jax.lax.stop_gradient(position), y, t)

    assert judge(STRICT, by_hand).passed
    assert judge(STRICT, stopped).mistake == "wrong_gradient"
    assert "Use `jnp`" in judge(STRICT, in_scipy()).explanation


def logistic(sd):
    def answer(position, dose, n, died):
        share = special.expit(position["logit_b"])
        p = special.expit(position["a"] + (41 * share - 1) * (dose - 50) / 10)
        prior = stats.norm.logpdf(position["a"], 0, sd) + np.log(share * (1 - share))
        return prior + stats.binom.logpmf(died, n, p).sum()

    return answer


def test_a_link_that_saturates_passes_and_a_wide_prior_still_counts():
    assert judge(DOSES, logistic(3000)).passed
    assert "300, where the model has 3,000" in judge(DOSES, logistic(300)).title


def test_the_statement_has_the_formulas_the_keys_and_a_true_example():
    statement = DOSES.statement
    assert r"\frac{b \cdot \left(\mathrm{dose} - 50\right)}{10}" in statement
    assert '`"logit_b"`' in statement
    assert "`lower = -1` and `upper = 40`" in statement
    assert [*inspect.signature(DOSES.reference).parameters] == [
        "position", "dose", "n", "died",
    ]  # fmt: skip

    given = {"np": np}
    exec(PUMPS.statement.split("```")[1].removeprefix("python"), given)
    first, second = (
        by_hand(given[k], given["y"], given["t"]) for k in ("first", "second")
    )
    assert f"`{second - first:.5g}` higher" in PUMPS.statement


@pytest.mark.slow
def test_an_author_adds_mistakes_and_other_coordinates():
    def softplus(z):
        """z, where beta = softplus(z)"""
        return jax.nn.softplus(z)

    def answer(position, y, t, unit=1, extra=0):
        z = position["beta_raw"]
        log_beta = jnp.log(softplus(z))
        inner = by_hand({"log_beta": log_beta, **position}, y, unit * t)
        return inner - log_beta + jax.nn.log_sigmoid(z) + extra * jnp.cos(z)

    exercise = log_density(
        "pumps",
        pumps,
        pumps_data,
        points=1,
        transforms={"beta": softplus},
        mistakes=[
            Slip("hours", "In hours", "", of="y", instead={"t": "1000 * t"}),
            Mistake("odd", "Odd", "", lambda *given: answer(*given, extra=1)),
        ],
    )
    prove(exercise, answer, seeds=[0])
    assert judge(exercise, lambda *given: answer(*given, unit=1000)).mistake == "hours"
    assert "z, where beta = softplus(z)" in exercise.statement


def test_a_constant_is_stated_exactly_and_the_data_may_be_in_pm_data():
    def model(y, t):
        with pm.Model() as robust:
            x, nu = pm.Data("x", t), pm.Exponential("nu", 1 / 29)
            mean = pm.Normal("b", np.log(100), 0.123456789) * (x - x.mean())
            pm.StudentT("obs", nu=nu, mu=mean, sigma=3, observed=y)
        return robust

    slip = Slip("uncentred", "", "", of="obs", instead={"t - t.mean()": "t"})
    exercise = log_density("robust", model, pumps_data, points=1, mistakes=[slip])
    assert "lam=1 / 29" in exercise.hints[1]
    assert "mu=log(100), sigma=0.123456789" in exercise.hints[1]
    assert "The likelihood of `y` is called `obs`." in exercise.statement
    assert exercise.flaws(0) == []


@pytest.mark.parametrize(("jacobian", "score"), [(1, 0.5), (0, 0.25)])
def test_a_likelihood_that_we_cannot_read_hides_no_other_term(jacobian, score):
    def model(y, t):
        with pm.Model() as censored:
            law = pm.Exponential.dist(pm.Gamma("rate", 2, 9))
            pm.Censored("t", law, None, np.where(y > 4, t, np.inf), observed=t)
        return censored

    def uncensored(position, y, t):
        z = position["log_rate"]
        return (1 + jacobian) * z - 9 * np.exp(z) + np.sum(z - np.exp(z) * t)

    def odd(position, y, t):
        return uncensored(position, y, t) + np.sin(position["log_rate"] * y).sum()

    verdict = judge(log_density("censored", model, pumps_data, points=1), odd)
    assert dict(verdict.claims)["The likelihood of `t` is right"] is False
    assert verdict.score == score


@pytest.mark.slow
def test_a_slip_that_matches_no_formula_is_a_flaw():
    slip = Slip("typo", "", "", of="y", instead={"time": "1"})
    with pytest.raises(AssertionError, match=r"typo changes nothing.*rate \* t"):
        prove(
            log_density("pumps", pumps, pumps_data, points=1, mistakes=[slip]),
            seeds=[0],
        )


def test_a_line_that_cannot_be_written_is_asked_for():
    def model(y, t):
        with pm.Model() as ranked:
            pm.Normal("y", pm.Normal("b") * np.argsort(t) ** 1.37, observed=y)
        return ranked

    with pytest.raises(ValueError, match="No formula can be written for `y`"):
        assert log_density("ranked", model, pumps_data, points=1).statement
    own = log_density("ranked", model, pumps_data, points=1, formulas={"y": "y &= ?"})
    assert "y &= ?" in own.statement
