"""A stored key marks as the key itself does, and a brief one nearly so in far less room."""

import zlib
from dataclasses import replace
from functools import cache

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pymc as pm
import pytest
from jax.scipy import special, stats

from companion.grading import Exercise, Part, Slip, call, log_density, pymc_model, slips
from companion.grading.inputs import arguments, reals
from companion.grading.judging.assessment import key_for
from companion.grading.judging.observation import observe
from companion.grading.practice import codec
from companion.grading.verdict import Verdict
from tests.grading.kinds.grouped import binomial, columns, linked, table

BLANK = Verdict(exercise="", points=1, title="")
MODEL = pymc_model("m", linked(binomial), table("successes", pd.DataFrame), points=1)


def rats(data):
    site, _, n, y = columns(data)
    with pm.Model() as model:
        a, b = pm.Gamma("a", 2, 0.5), pm.Exponential("b", 0.1)
        pm.Binomial("y", n, pm.Beta("p", a, b, shape=3)[site], observed=y)
    return model


def from_mean(u, v):
    return jax.nn.sigmoid(u) * jnp.exp(v), jax.nn.sigmoid(-u) * jnp.exp(v)


DENSITY = log_density(
    "d",
    rats,
    table("successes"),
    points=1,
    gradient=True,
    transforms={("a", "b"): from_mean},
    keys={"a": ("u", "the logit of the mean"), "b": "v", "p": "w"},
    mistakes=[Slip("short", "", "", of="y", instead={"n": "n + 1"})],
)


def density(jacobian=1, rate=0.1, more=0):
    def answer(position, data):
        (a, b), w = from_mean(position["u"], position["v"]), position["w"]
        log_p, log_q = jax.nn.log_sigmoid(w), jax.nn.log_sigmoid(-w)
        prior = stats.gamma.logpdf(a, 2, scale=2) - rate * b
        prior += jnp.sum(
            a * log_p + b * log_q - special.gammaln(a) - special.gammaln(b)
        )
        site, _, n, y = columns(data)
        likelihood = jnp.sum(y * log_p[site] + (n + more - y) * log_q[site])
        return (
            prior + 3 * special.gammaln(a + b) + likelihood + jacobian * jnp.log(a * b)
        )

    return answer


@cache
def keys(exercise):
    made = exercise.recorded(3), exercise.brief(), exercise.brief(naming=False)
    return codec.decode(codec.encode(made))


@np.errstate(all="ignore")
def verdicts(exercise, answer):
    """By the stored key, the brief one and the terse one."""
    stored, brief, terse = keys(exercise)
    secret, public = (observe(exercise.probe, answer, k.cases) for k in (stored, brief))
    assert secret.failure is public.failure is None
    full = stored.assess(BLANK, secret.outputs)
    assert full == key_for(exercise, 3).assess(BLANK, secret.outputs)
    return (
        full,
        brief.assess(BLANK, public.outputs),
        terse.assess(BLANK, public.outputs),
    )


def wrong_way(eta, n, y):
    binomial(-eta, n, y)


def cut():
    return pm.TruncatedNormal("tau", 0, 0.7, lower=0, upper=2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("exercise", "answer", "mistake"),
    [
        (MODEL, linked(binomial, centred=True), None),
        (MODEL, linked(binomial, tau=cut), "tau_prior_too_narrow"),
        (MODEL, linked(binomial, tau=lambda: pm.Normal("tau", 0, 0.7)), "too_wide"),
        (
            MODEL,
            linked(wrong_way, tau=lambda: pm.HalfNormal("tau", 0.75)),
            "tau_prior_constant_and_y_likelihood_swapped",
        ),
        (DENSITY, density(), None),
        (DENSITY, density(jacobian=0), "a_b_jacobian_missing"),
        (DENSITY, density(rate=10), "b_prior_rate_for_scale"),
        (DENSITY, density(jacobian=0, more=1), "a_b_jacobian_missing_and_short"),
    ],
)
def test_all_three_keys_agree(exercise, answer, mistake):
    full, brief, terse = verdicts(exercise, answer)
    assert full.passed == brief.passed == terse.passed == (mistake is None)
    assert brief.claims == full.claims
    if mistake:
        assert mistake in full.mistake
        assert mistake in brief.mistake
        assert terse == replace(
            BLANK, title="Not right yet", explanation=terse.explanation
        )


def test_a_jacobian_goes_by_its_keys_in_the_title_and_the_checklist():
    verdict, *_ = verdicts(DENSITY, density(jacobian=0))
    assert verdict.title == "The Jacobian of `u` and `v` is missing"
    assert dict(verdict.claims)["The Jacobian of `u` and `v` is right"] is False
    assert DENSITY.entries["a"][:2] == ("u", "the logit of the mean")


@pytest.mark.slow
def test_the_reference_has_the_joint_maps_jacobian():
    position, data = {"u": 0.3, "v": 1.2, "w": np.zeros(3)}, DENSITY.worked["data"]
    gaps = [
        DENSITY.reference(at, data) - density()(at, data)
        for at in (position, position | {"u": -1.0, "v": 0.4})
    ]
    assert abs(gaps[0] - gaps[1]) < 1e-6


@pytest.mark.parametrize("exercise", [MODEL, DENSITY])
def test_what_a_student_gets_is_small_and_has_no_formula(exercise):
    stored, brief, terse = map(codec.to_bytes, keys(exercise))
    assert b'"Line"' in stored
    assert b'"Line"' not in brief + terse
    assert b"n + 1" not in brief
    assert b'"Law"' not in terse
    sizes = [len(zlib.compress(x)) for x in (stored, brief, terse)]
    assert np.less(sizes, [100_000, 7_000, 2_500]).all(), sizes  # with no dictionary


def test_a_transform_or_a_key_for_no_unknown_is_refused():
    with pytest.raises(ValueError, match="`c` is given a transform or a key"):
        log_density("d", rats, table("counts"), points=1, keys={"c": "z"}).key(0)


def test_a_numpy_integer_as_a_shape_is_explained():
    def answer(data):
        with pm.Model():
            pm.Normal("z", shape=data["site"].max() + 1)

    failure = observe(MODEL.probe, answer, keys(MODEL)[1].cases).failure
    assert "`int(...)`" in failure.explanation


def square(x, *, power=lambda x: x**2):
    return power(x)


SQUARE = Exercise(
    name="square",
    points=1,
    reference=square,
    probe=call("y"),
    examples=[{"x": 3.0}],
    inputs=arguments(x=reals(3, 9)),
    hints=("", "", ""),
    mistakes=[slips(square)("doubled", "", "", power=lambda x: 2 * x)],
)


def test_a_formula_is_recorded_exactly_or_not_at_all():
    full, brief, terse = verdicts(SQUARE, lambda x: 2 * x)
    assert (full.mistake, brief.mistake, terse.mistake) == ("doubled", "doubled", None)
    assert all(verdict.passed for verdict in verdicts(SQUARE, lambda x: x * x))
    with pytest.raises(codec.NotPlain, match="`holds`"):
        replace(SQUARE, parts=[Part("Any", holds=lambda *_: True)]).recorded(0)
