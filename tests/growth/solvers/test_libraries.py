"""The pooled logistic model in PyMC and in BlackJAX, against the walkers."""

import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy import stats

from companion import growth
from companion.growth.solvers import libraries, results
from companion.growth.spec import Sampling, Spec
from companion.inference import diagnostics
from companion.inference.results.draws import posterior_arrays

pytestmark = pytest.mark.slow

DATA = growth.load()
SPEC = Spec("logistic", "pooled", growth.PUBLISHED)
FALSE_ALARM = 0.01  # for all of an engine's comparisons together


def scalars(draws, names):
    """Shape (scalar, chain, draw)."""
    blocks = [draws[name].reshape(*draws[name].shape[:2], -1) for name in names]
    return np.moveaxis(np.concatenate(blocks, axis=2), 2, 0)


@pytest.mark.parametrize("engine", ["pymc", "blackjax"])
def test_tempering_finds_the_pooled_logistic_posterior(fitted, engine):
    """Ten runs of 100 particles, where `fit` takes twenty of 200. All else is as there."""
    sampling = Sampling(draws=500, chains=2)
    tree = libraries.sample(SPEC.arrays(DATA), 4, SPEC, sampling, engine)
    assert diagnostics.read(tree).method == "resampled"
    tempered = posterior_arrays(tree)

    walked = posterior_arrays(fitted("logistic", "pooled"))
    walked |= results.on_samplers_scale(walked, SPEC, np.unique(DATA["taxon"]))
    ours, theirs = scalars(tempered, tempered), scalars(walked, tempered)
    assert len(ours) == 25  # 16 coefficients, their 4 mu and 4 tau, and sigma

    runs = libraries.RUNS * sampling.chains
    means = ours.reshape(len(ours), runs, -1).mean(axis=2)
    error = np.hypot(stats.sem(means, axis=1), array_stats.mcse(theirs, method="mean"))
    limit = stats.t.isf(FALSE_ALARM / 2 / len(ours), runs - 1)  # Bonferroni
    gap = means.mean(axis=1) - theirs.mean(axis=(1, 2))
    np.testing.assert_array_less(abs(gap), limit * error)
    # Runs that disagree would widen the limit: each must be worth ten draws at least.
    np.testing.assert_array_less(error, theirs.std(axis=(1, 2)) / np.sqrt(10 * runs))
