"""A sweep of the walkers must leave the posterior unchanged: Geweke's kind of test.

Draw the unknowns from the prior, and a table from them. They are then an exact draw from
that table's posterior. After any number of sound sweeps they still are, so over many
tables no function of them changes on average. There is no warm-up to wait for, and the
walkers are independent, so the Monte Carlo error is known.
"""

import numpy as np
import pytest
from scipy import stats

from companion.growth.curves import log_logistic_curve
from companion.growth.data import Fossils
from companion.growth.priors import Prior, Priors
from companion.growth.solvers import logistic, walkers
from companion.growth.solvers.moves import proposals, target
from companion.growth.spec import Spec

TAXA, WALKERS, SWEEPS = 4, 8000, 15
FALSE_ALARM = 0.001  # for all of a test's comparisons together
PRIOR = Prior(mean=0.0, sd=1.0, tau_sd=0.5)
PRIORS = Priors(dict.fromkeys(["log_a", "log_b", "c", "log_d"], PRIOR), 1.0, 1.0, 1.0)
FOSSILS = Fossils(  # the last taxon has none
    np.array([-1.0, 0.0, 1.0, -0.5, 0.5, 0.0]),
    np.zeros(6),
    np.array([0, 0, 0, 1, 1, 2]),
)


def exact_draws(rng, spec):
    """A walker at each of many draws from the prior, and the table that each made."""
    design, (x, _, idx) = logistic.arrange(FOSSILS, TAXA, spec), FOSSILS
    scales = abs(rng.normal(0, design.scale_sds, (len(design.scale_sds), WALKERS)))
    if spec.pooled:
        mu = rng.normal(PRIOR.mean, PRIOR.sd, (4, 1, WALKERS))
        drawn, sigma = rng.normal(mu, scales[:4, None], (4, TAXA, WALKERS)), scales[4]
        draws = {"sigma": sigma}
        for k, name in enumerate(spec.names):
            draws |= {f"mu_{name}": mu[k, 0], f"tau_{name}": scales[k]}
    else:
        drawn, sigma = rng.normal(PRIOR.mean, PRIOR.sd, (4, TAXA, WALKERS)), scales[idx]
        draws = {"sigma": scales}
    draws |= dict(zip(spec.names, drawn, strict=True))
    curve = log_logistic_curve(x[:, None], *drawn[:, idx])
    table = target.tabulate(design, spec.pooled)
    masses = rng.normal(curve - sigma**2 / 2, sigma).T
    tables = [table._replace(fossils=np.column_stack([x, y])) for y in masses]
    return walkers.walkers_at(draws, design), tables


def swept(rng, state, tables, archive, times):
    """Move each walker on its own table. Returns summaries, of shape (summary, walker).

    They are each coordinate, how far the taxa lie apart, and the log posterior.
    """
    (curves, populations), run = state, walkers.compiled_sweep()
    logp = [
        run(rng, table, (curves[w : w + 1], populations[w : w + 1]), archive, times)
        for w, table in enumerate(tables)
    ]
    shape = [curves[name] for name in ("r", "c", "log_d")]
    apart = np.log(np.var(shape, axis=2)).sum(axis=0)[:, None]
    scales = np.log(curves["sigma"]), np.log(populations["var"])
    return np.hstack([*shape, apart, *scales, populations["mean"], np.vstack(logp)]).T


@pytest.mark.slow
@pytest.mark.parametrize("pooling", ["pooled", "unpooled"])
def test_sweeps_leave_the_joint_posterior_unchanged(pooling):
    rng, spec = np.random.default_rng(0), Spec("logistic", pooling, PRIORS)
    state, tables = exact_draws(rng, spec)
    # Any archive must do. In one whose taxa are alike, a step that ties them will show.
    past = exact_draws(rng, spec)[0].curves
    archive = proposals.archive_of(past, tables[0].taxa)
    archive[:] = archive[:, :1] / 8

    before = swept(rng, state, tables, archive, 0)
    change = swept(rng, state, tables, archive, SWEEPS) - before
    assert (change[: 3 * TAXA] != 0).mean() > 0.9
    error = stats.sem(change, axis=1)
    limit = stats.norm.isf(FALSE_ALARM / 2 / len(change))  # Bonferroni
    rounding = 1e-12  # unpooled, the population never moves
    np.testing.assert_array_less(abs(change.mean(axis=1)), limit * error + rounding)


def test_the_step_along_the_ridge_reports_its_own_jacobian():
    rng, spec = np.random.default_rng(0), Spec("logistic", "unpooled", PRIORS)
    taxa = target.tabulate(logistic.arrange(FOSSILS, TAXA, spec), pooled=False).taxa
    shape = rng.normal([[[-4]], [[0.3]], [[-1]]], 0.3, (3, 20, TAXA))
    step = rng.normal(0, 0.3, shape.shape)

    def propose(shape):
        curves = np.rec.fromarrays(shape, names=["r", "c", "log_d"])
        moved, log_det = proposals.along_ridge(curves, taxa.view(np.recarray), step)
        return np.array(moved), log_det

    nudges = 1e-6 * np.eye(3)[..., None, None]
    columns = [(propose(shape + h)[0] - propose(shape - h)[0]) / 2e-6 for h in nudges]
    numerical = np.linalg.slogdet(np.transpose(columns, (2, 3, 0, 1)))[1]
    np.testing.assert_allclose(propose(shape)[1], numerical, atol=1e-5)
