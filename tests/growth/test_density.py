"""The hand-written JAX densities against PyMC's, which finds its own Jacobians."""

import jax
import numpy as np
import pandas as pd
import pytensor
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from companion import growth
from companion.growth.density import constrain, zeros
from companion.growth.spec import Spec

MODELS = [(c, p) for c in ("loglinear", "logistic") for p in ("unpooled", "pooled")]
value_and_grad = jax.jit(jax.value_and_grad(growth.logdensity), static_argnums=(2, 3))


@st.composite
def tables(draw):
    """Seven fossils of three taxa, in any order. One shape spares JAX compilations."""
    extra = draw(st.lists(st.sampled_from("xyz"), min_size=4, max_size=4))
    return pd.DataFrame(
        {
            "taxon": draw(st.permutations([*"xyz", *extra])),
            "age": draw(arrays(float, 7, elements=st.floats(0.1, 100))),
            "mass": draw(arrays(float, 7, elements=st.floats(0.01, 1e5))),
        }
    )


def pymc_name(name):
    scale = name == "log_sigma" or name.startswith("log_tau")
    return f"{name.removeprefix('log_')}_log__" if scale else name


def assert_densities_agree(data, spec, rng):
    model = growth.pymc_model(data, *spec)
    template = zeros(spec.curve, spec.pooling, data["taxon"].nunique())
    by_name = {variable.name: variable for variable in model.value_vars}
    assert set(by_name) == set(map(pymc_name, template))
    inputs = [by_name[pymc_name(name)] for name in template]
    logp = model.logp()
    outputs = [logp, *pytensor.grad(logp, inputs)]
    pymc = model.compile_fn(outputs, inputs=inputs, mode="FAST_COMPILE")

    fossils = spec.priors.arrays(data)
    for _ in range(10):
        position = {k: rng.uniform(-1.5, 1.5, v.shape) for k, v in template.items()}
        expected, *gradients = pymc({pymc_name(k): v for k, v in position.items()})
        value, gradient = value_and_grad(position, fossils, *spec)
        np.testing.assert_allclose(value, expected, rtol=1e-7)
        for name, wanted in zip(template, gradients, strict=True):
            np.testing.assert_allclose(gradient[name], wanted, rtol=1e-7, atol=1e-8)


@pytest.mark.slow
@pytest.mark.parametrize(("curve", "pooling"), MODELS)
def test_densities_and_gradients_agree_on_the_fossils(curve, pooling):
    spec = Spec(curve, pooling, growth.PUBLISHED)
    assert_densities_agree(growth.load(), spec, np.random.default_rng(0))


@pytest.mark.slow
@pytest.mark.parametrize(("curve", "pooling"), MODELS)
@settings(max_examples=3)  # each builds and compiles a PyMC model
@given(data=tables(), seed=st.integers(0, 2**32))
def test_densities_and_gradients_agree_on_any_table(curve, pooling, data, seed):
    spec = Spec(curve, pooling, growth.scaled(data))
    assert_densities_agree(data, spec, np.random.default_rng(seed))


def test_positions_become_the_variables_of_the_pymc_model():
    model = growth.pymc_model(growth.load(), "logistic", "pooled", growth.PUBLISHED)
    rng = np.random.default_rng(0)
    shapes = {k: x.shape for k, x in zeros("logistic", "pooled", 4).items()}
    position = {name: rng.normal(size=shape) for name, shape in shapes.items()}
    found = constrain({name: x[None, None] for name, x in position.items()})
    values = model.replace_rvs_by_values(model.unobserved_RVs)
    pymc = model.compile_fn(values, inputs=model.value_vars, mode="FAST_COMPILE")
    expected = pymc({pymc_name(name): x for name, x in position.items()})
    assert set(found) == {variable.name for variable in model.unobserved_RVs}
    for variable, value in zip(model.unobserved_RVs, expected, strict=True):
        np.testing.assert_allclose(found[variable.name][0, 0], value)
