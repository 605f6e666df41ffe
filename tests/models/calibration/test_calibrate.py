"""Whole calibrations. Each compiles NUTS, so one model stands for several kinds."""

from functools import partial

import numpy as np
import pymc as pm
import pytest

from companion import calibrate
from tests.models.calibration.examples import schools, schools_density

RARELY = 1e-4  # the chance that a test of right code fails, whatever the seed


@pytest.fixture(scope="module")
def mixed():
    """Scales from 1e-4 to 1e6, a simplex, a cut prior, counts, pm.Data and labels."""
    with pm.Model(coords={"kind": ["a", "b", "<c>"]}) as model:
        year = pm.Data("year", np.arange(2000.0, 2006))
        line = pm.Normal("level", 0, 1e6) + pm.Normal("slope", 0, 100) * year
        pm.Normal("y", line, 1, observed=pm.Data("seen", np.zeros(6)))
        ordered = pm.distributions.transforms.ordered
        tiny = pm.Normal("tiny", 0, 1e-4, shape=2, transform=ordered, initval=[0, 1e-4])
        pm.Normal("w", tiny, 1e-4, observed=np.zeros(2))
        shares = pm.Dirichlet("shares", [2, 2, 2], dims="kind")
        pm.Multinomial("counts", 9, shares, observed=[3, 3, 3])
        pm.Potential("constant", pm.math.constant(3.0))
    before = snapshot(model)
    return model, before, calibrate(model, runs=100, false_alarm=RARELY)


def snapshot(model):
    generators = [rv.owner.inputs[0].get_value() for rv in model.basic_RVs]
    states = [generator.bit_generator.state for generator in generators]
    return [*model.named_vars], model["seen"].get_value().tolist(), states


def test_a_right_model_passes(mixed):
    report = mixed[2]
    assert report.passed
    assert str(report).startswith("Calibration passes.")
    assert {"tiny[1]", "shares[b]", "log likelihood", "log likelihood of w"} < {
        *report.ranks.values
    }
    assert all(len(ranks) == 100 for ranks in report.ranks.values.values())
    assert report.fits["ess"].median() >= 99


def test_the_model_is_left_as_it_was(mixed):
    model, before, _ = mixed
    assert snapshot(model) == before


def test_the_plot_has_the_likelihood_and_the_least_uniform(mixed):
    report = mixed[2]
    titles = [ax.get_title() for ax in report.plot().axes]
    assert len(titles) == 8
    assert {"log likelihood", min(report.p_values, key=report.p_values.get)} <= {
        *titles
    }
    with pytest.raises(ValueError, match="'sigma' is not among level, slope"):
        report.plot(["sigma"])


@pytest.mark.slow
def test_eight_schools_fails_without_its_jacobian():
    report = calibrate(schools(), partial(schools_density, jacobian=0), runs=60)
    assert (report.verdict, report.passed) == ("wrong", False)
    assert "tau" in report.failures


@pytest.mark.slow
def test_a_sampler_in_trouble_is_not_a_wrong_density():
    """The sign of x cannot be known, and no chain crosses between the two modes."""
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("x", 0, 10) ** 2, 0.1, observed=0.0)
    report = calibrate(model, runs=100, false_alarm=RARELY)
    assert (report.verdict, report.passed, report.failures) == (
        "inconclusive",
        False,
        [],
    )
    assert f"{len(report.failed_runs)} of the 100 fits" in str(report)
    assert report.fits["problems"][report.failed_runs].str.contains("R-hat").any()
    assert report.fits["attempts"].max() > 1
    assert len(report.ranks.values["x"]) == 100


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"runs": 0}, "runs must be"),
        ({"draws": 20.5}, "draws must be"),
        ({"false_alarm": 5}, "between 0 and 1"),
        ({"logdensity": 200}, "`runs=` by name"),
        ({"position": {"mu": 0.0}}, "describe a `logdensity`"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        calibrate(schools(), **options)
