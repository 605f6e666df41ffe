"""Faults planted in generated models, on scales from 1e-4 to 1e6."""

import numpy as np
import pymc as pm
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from companion import audit
from tests.models.planting import Planter, faults, score

pytestmark = pytest.mark.slow

SCALES = [
    lambda name, s: pm.HalfNormal(name, s),
    lambda name, s: pm.HalfCauchy(name, s),
    lambda name, s: pm.Exponential(name, 1 / s),
    lambda name, s: pm.Gamma(name, 3.0, 2 / s),
    lambda name, s: pm.LogNormal(name, np.log(s), 0.7),
    lambda name, s: pm.Uniform(name, 0, 20 * s),
]
LOCATIONS = [
    lambda name, m, s, **shape: pm.Normal(name, m, s, **shape),
    lambda name, m, s, **shape: pm.Cauchy(name, m, s, **shape),
    lambda name, m, s, **shape: pm.StudentT(name, 4.0, mu=m, sigma=s, **shape),
]
powers = st.integers(-4, 6).map(lambda k: 10.0**k)


@st.composite
def models(draw):
    """A regression in groups, whose outcome and predictor each have units of their own."""
    unit, x_unit = draw(powers), draw(powers)
    vague = draw(st.sampled_from([2, 10, 100])) * unit
    rng = np.random.default_rng(draw(st.integers(0, 9)))
    x, group = x_unit * rng.normal(size=12), np.arange(12) % 3
    location, scale = (
        lambda *a, _=s, **k: draw(st.sampled_from(_))(*a, **k)
        for s in (LOCATIONS, SCALES)
    )
    with pm.Model() as model:
        mean = location("mu", 0.0, vague)
        if draw(st.booleans()):
            mean = location("a", mean, scale("tau", unit), shape=3)[group]
        mean = mean + location("b", 0.0, vague / x_unit) * x
        match draw(st.sampled_from(["sizes", "counts", "trials"])):
            case "sizes":
                location(
                    "y",
                    mean,
                    scale("sigma", unit),
                    observed=unit * rng.normal(3, 1, 12),
                )
            case "counts":
                pm.Poisson("y", pm.math.exp(mean / unit), observed=rng.poisson(9, 12))
            case "trials":
                pm.Binomial(
                    "y", 9, logit_p=mean / unit, observed=rng.integers(10, size=12)
                )
    return model


@settings(max_examples=10)
@given(models(), st.randoms(use_true_random=False))
def test_the_right_density_passes_and_planted_faults_are_placed(model, random):
    by_term = {}
    for fault in faults(model):
        by_term.setdefault(fault[:2], []).append(fault)
    two = [random.choice(options) for options in random.sample([*by_term.values()], 2)]
    planter = Planter(model, two)
    assert audit(planter.density(), model).passed

    real = [i for i in (0, 1) if planter.changes_the_density(i)]
    for numbers in {tuple(real[:1]), tuple(real)} - {()}:
        if not planter.changes_the_density(*numbers):  # one may undo the other
            continue
        report = audit(planter.density(*numbers), model)
        placed, wrong_names = score(report, [two[i] for i in numbers])
        assert not report.passed
        # Two faults can add up to a third, and one with no name can hide another.
        assert not wrong_names or len(report.findings) < len(numbers), report
        assert placed or len(numbers) == 2, report
