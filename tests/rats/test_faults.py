import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy.special import expit

from companion import rats
from companion.inference import diagnostics
from companion.rats import faults

# E log(a+b), E a/(a+b) and E theta_1, from a separate quadrature.
KNOWN = {
    "right": (2.7556, 0.1443, 0.0636),
    "hyper_missing": (2.540, 0.1449, 0.0564),
    "hyper_negated": (2.349, 0.1460, 0.0504),
    "logit_doubled": (3.819, 0.1759, 0.1318),
    "extra_prior": (2.577, 0.1457, 0.0579),
}


@pytest.mark.parametrize("name", KNOWN)
def test_exact_answers(name):
    grid = faults.posterior(name)
    u, v = grid.points.T
    assert grid.weights @ v == pytest.approx(KNOWN[name][0], abs=1e-3)
    rates = grid.weights @ expit(u), faults.rate_means(name)[0]
    assert rates == pytest.approx(KNOWN[name][1:], abs=5e-5)


@pytest.mark.parametrize("name", ["hyper_doubled", "logit_missing"])
def test_improper_densities_have_no_exact_answer(name):
    with pytest.raises(ValueError, match="improper"):
        faults.posterior(name)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["right", "hyper_missing"])
def test_nuts_finds_the_answer_of_the_density_it_is_given_without_complaint(name):
    fit = faults.sample(name)
    assert diagnostics.read(fit).trusted
    a, b, theta = (fit["posterior"][k].to_numpy() for k in ("a", "b", "theta"))
    quantities = np.log(a + b), a / (a + b), theta[..., 0]
    for draws, known in zip(quantities, KNOWN[name], strict=True):
        assert draws.mean() == pytest.approx(known, abs=4 * array_stats.mcse(draws))


@pytest.mark.slow
def test_no_transform_fails_loudly():
    report = diagnostics.read(
        faults.sample("no_transform", rats.load()[:20], draws=250)
    )
    assert report.divergences > 100
    assert not report.trusted


def test_calibration_passes_only_with_the_hyperparameter_jacobian():
    assert rats.calibrate("right").passed
    assert "log(a+b)" in rats.calibrate("hyper_missing", num_runs=100).failures
