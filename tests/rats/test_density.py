import jax
import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import special, stats

from companion import rats
from companion.rats.model import pymc_model
from companion.rats.solvers import collapsed, marginal

GROUP = st.integers(1, 50_000).flatmap(
    lambda n: st.tuples(st.integers(0, n), st.just(n))
)
value_and_grad = jax.jit(jax.value_and_grad(rats.logdensity))


def agrees_with_pymc(table, positions):
    model = pymc_model(table)
    in_pymc = model.compile_fn([model.logp(), model.dlogp()], mode="FAST_COMPILE")
    for x in positions:
        logp, dlogp = in_pymc(
            {"a_log__": x[0], "b_log__": x[1], "theta_logodds__": x[2:]}
        )
        position = {"log_a": x[0], "log_b": x[1], "logit_theta": x[2:]}
        value, grad = value_and_grad(position, table.y.to_numpy(), table.n.to_numpy())
        assert value == pytest.approx(logp, rel=1e-8, abs=1e-6)
        assert np.hstack([grad[k] for k in position]) == pytest.approx(
            dlogp, 1e-6, 1e-5
        )


def positions(groups):
    """At a = 1 or b = 1 exactly, PyMC's Beta drops a term, and its gradient with it."""
    values = st.floats(-6, 6).map(lambda x: x if abs(x) > 1e-9 else 0.1)
    return arrays(float, (5, groups + 2), elements=values, fill=st.nothing())


@pytest.mark.slow
@settings(max_examples=2, phases=[Phase.generate])
@given(positions(71))
def test_jax_agrees_with_pymc_on_the_rats(x):
    agrees_with_pymc(rats.load(), x)


@pytest.mark.slow
@settings(max_examples=6, phases=[Phase.generate])
@given(st.lists(GROUP, min_size=4, max_size=4), positions(4))
def test_jax_agrees_with_pymc_on_generated_tables(groups, x):
    agrees_with_pymc(pd.DataFrame(groups, columns=["y", "n"]).assign(group=range(4)), x)


@given(st.lists(GROUP, min_size=4, max_size=4), st.floats(-4, 4), st.floats(-4, 8))
def test_the_marginal_is_the_joint_over_the_conditional(groups, u, v):
    """p(a, b | y) = p(a, b, theta | y) / p(theta | a, b, y), at any theta."""
    y, n = np.array(groups).T
    log_a, log_b = marginal.log_hyper(u, v)
    position = {"log_a": log_a, "log_b": log_b, "logit_theta": np.zeros(4)}
    shapes = np.exp(log_a) + y, np.exp(log_b) + n - y
    conditional = stats.beta.logpdf(0.5, *shapes) + np.log(0.25)
    log_choose = -np.log(n + 1) - special.betaln(y + 1, n - y + 1)
    expected = value_and_grad(position, y, n)[0] - np.sum(conditional + log_choose)
    found = marginal.logdensity(np.array(u), np.array(v), marginal.tally(y, n))
    assert found == pytest.approx(float(expected), abs=1e-5)


def test_the_collapsed_gradient_is_right_far_into_the_tail():
    table = rats.load()
    counts = marginal.tally(table.y.to_numpy(), table.n.to_numpy())
    grad = jax.jit(jax.grad(collapsed.logdensity))
    for v in (30.0, 60.0, 200.0):
        assert grad({"z": 0.5, "v": v}, counts)["v"] == pytest.approx(-0.5, abs=1e-6)
