import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import strategies as st
from jax.scipy import special, stats

from companion import audit, judge
from companion.grading import Exercise, call, prove
from companion.inference.metropolis import tempering
from companion.retracing import Snapshot

X = np.array([1.0, 2.0])
CELL = """
import jax, jax.numpy as jnp, numpy as np
k, data, key = 2.0, np.arange(2000.0), jax.random.key(0)
def helper(x): return k * x
def step(x, _): return k * x, None
def turn(pair): return pair[0] + 1, k * pair[1]
def with_data(x): return (x[:, None] * data).sum(1)
jitted, jitted_data = jax.jit(lambda x: k * x), jax.jit(with_data)
@jax.custom_jvp
def ruled(x): return x
ruled.defjvp(lambda x, t: (x[0], k * t[0]))
"""


def value_and_slope(function, x):
    return jax.value_and_grad(function)(x)


@pytest.mark.parametrize(
    ("body", "edit"),
    [
        ("k * x", "k = 3.0"),
        ("k * x", "k = 2.0 + 1e-12"),
        ("helper(x)", "def helper(x): return k + x"),
        ("jitted(x)", "k = 3.0"),
        ("jax.lax.scan(step, x, length=2)[0]", "k = 3.0"),
        ("jax.lax.cond(x[0] > 0, helper, jnp.sin, x)", "k = 3.0"),
        ("jax.checkpoint(helper)(x)", "k = 3.0"),
        ("with_data(x)", "data = data + 1"),
        ("with_data(x)", "data[1000] = 0"),
        ("jitted_data(x)", "data[1000] = 0"),
        ("x * jax.random.normal(key)", "key = jax.random.key(1)"),
        ("ruled(x)", "k = 3.0"),
    ],
)
def test_an_edit_is_seen(body, edit):
    compiled = jax.jit(value_and_slope, static_argnums=0)
    source = f"{CELL}\ndef model(x): return ({body}).sum()\n"
    exec(source, notebook := {})
    before = jax.device_get(compiled(Snapshot(notebook["model"], X), X))
    exec(edit, notebook)
    after = jax.device_get(compiled(Snapshot(notebook["model"], X), X))
    assert not np.array_equal(np.hstack(after), np.hstack(before))

    for cells, found in ((source + edit, after), (source, before)):
        exec(cells, restarted := {})
        right = np.hstack(value_and_slope(restarted["model"], X))
        np.testing.assert_allclose(np.hstack(found), right, rtol=1e-14)
        again = compiled(Snapshot(restarted["model"], X), X)
        np.testing.assert_allclose(np.hstack(again), right, rtol=1e-14)


def test_an_edit_inside_a_while_loop_is_seen():
    loop = "jax.lax.while_loop(lambda pair: pair[0] < 2, turn, (0, x))[1]"
    exec(f"{CELL}\ndef model(x): return {loop}", notebook := {})
    assert list(Snapshot(notebook["model"], X)(X)) == [4, 8]
    notebook["k"] = 3.0
    assert list(Snapshot(notebook["model"], X)(X)) == [9, 18]


def test_the_same_program_is_equal_whichever_function_gave_it():
    def make(data):
        def model(x):
            walked = jax.lax.scan(lambda c, y: (c + y, c), x, data)[0]
            terms = (
                special.xlogy(data, x) + jax.nn.softplus(walked) + stats.t.logpdf(x, 3)
            )
            return special.logsumexp(jnp.where(x > 0, terms, x[np.array([1, 0])]))

        return Snapshot(model, X)

    assert len({make(np.ones(2)), make(np.ones(2))}) == 1
    assert make(np.ones(2)) != make(np.array([1.0, 2.0]))


EDITABLE = """
import jax, jax.numpy as jnp
sign = -1.0
@jax.jit
def positive(z): return jnp.exp(z), sign * z
def density(position):
    x, log_det = positive(position["log_x"])
    return -x + log_det
"""


def test_a_check_sees_an_edit_behind_a_compiled_answer():
    exec(EDITABLE, notebook := {})
    assert judge("positive", notebook["positive"]).mistake == "log_det_negated"
    notebook["sign"] = 1.0
    assert judge("positive", notebook["positive"]).passed


def test_an_audit_sees_it_too():
    exec(EDITABLE, notebook := {})
    for sign, verdict in ((-1.0, "negated"), (1.0, "right")):
        notebook["sign"] = sign
        found = audit(
            notebook["density"], lambda v: -v["x"], {"log_x": 0.0}, {"x": jnp.exp}
        )
        assert found.verdicts == {"x": verdict}


def test_an_authors_edited_reference_is_the_one_that_marks():
    factor = [2]
    exercise = Exercise(
        name="times",
        points=1,
        reference=lambda x: factor[0] * x,
        probe=call("y"),
        examples=[{"x": 3.0}],
        inputs=st.fixed_dictionaries({"x": st.floats(1, 9)}),
        hints=("", "", ""),
    )
    assert judge(exercise, lambda x: 2 * x).passed
    factor[0] = 3
    assert judge(exercise, lambda x: 3 * x).passed
    factor[0] = 4
    prove(exercise, lambda x: 4 * x)


@pytest.mark.slow
def test_tempering_sees_an_edit():
    centre = np.zeros(1)

    def log_prior(x):
        return -(x**2).sum() / 200

    def log_likelihood(x):
        return -((x - centre) ** 2).sum() / 2

    starts = np.random.default_rng(0).normal(0, 10, (1, 400, 1))
    for centre[0] in (0, 10):
        draws = tempering.sample(log_prior, log_likelihood, starts, rounds=2)
        assert abs(draws.mean() - centre[0] / 1.01) < 1  # a posterior sd
