"""Models that PyMC lets one write in other ways than the statement's."""

import pytest

from companion import judge
from tests.problems import solved

NAME = "unpooled_loglinear"


def verdict_with(half_normal):
    source = solved.source(NAME)
    assert "pm.HalfNormal(" in source
    code = f"half = lambda name, sd, dims: {half_normal}\n"
    code += source.replace("pm.HalfNormal(", "half(").replace("sigma=2.5", "2.5")
    return judge(NAME, solved.define(NAME, f"import pymc.dims\n{code}"))


@pytest.mark.parametrize(
    ("lower", "upper", "right"), [(0, None, True), (0, 0.5, False), (0.1, None, False)]
)
def test_a_prior_that_its_transform_cuts_is_another_prior(lower, upper, right):
    interval = f"pm.distributions.transforms.Interval({lower}, {upper})"
    prior = f"pm.HalfNormal(name, sd, dims=dims, default_transform={interval})"
    assert verdict_with(prior).passed == right


def test_named_tensors_are_refused_in_plain_words():
    answer = """
def unpooled_loglinear(data):
    import pymc.dims as named

    with pm.Model(coords={"taxon": sorted(set(data["taxon"]))}) as model:
        a, b = (named.Normal(name, 0, 2.5, dims="taxon") for name in "ab")
        sigma = named.HalfNormal("sigma", 2.5, dims="taxon")
        pm.Normal("log_mass", 0, 1, observed=np.log(data["mass"]))
    return model
"""
    assert "pymc.dims" in judge(NAME, solved.define(NAME, answer)).explanation
