import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

from companion.inference import cross_validation as cv

Y = np.random.default_rng(0).normal(size=12)


def log_lik(y, seed=0):
    """y ~ Normal(mu, 1) with a flat prior on mu."""
    mu = np.random.default_rng(seed).normal(y.mean(), len(y) ** -0.5, (4, 1000, 1))
    return stats.norm.logpdf(y, mu)


def left_out(y):
    others = len(y) - 1
    return stats.norm.logpdf(y, (y.sum() - y) / others, np.sqrt(1 + 1 / others))


def test_psis_is_within_its_stated_error_of_the_exact_answer():
    results = [cv.loo(log_lik(Y, seed)) for seed in range(40)]
    assert not any(result.unreliable.any() for result in results)
    z = np.array([(r.pointwise - left_out(Y)) / r.mcse for r in results])
    assert z.std() == pytest.approx(1, abs=3 / np.sqrt(2 * 40))
    assert abs(z).max() < 4.5


def test_an_outlier_is_flagged_or_refitted():
    y = np.append(Y, 25.0)
    assert list(np.flatnonzero(cv.loo(log_lik(y)).unreliable)) == [12]
    result = cv.loo(log_lik(y), refit=lambda i: (left_out(y)[i], 0.0))
    assert list(np.flatnonzero(result.refitted)) == [12]
    assert (abs(result.pointwise - left_out(y)) <= 4 * result.mcse).all()


def test_weights_with_no_finite_variance_are_refitted_before_they_are_flagged():
    uniform = np.random.default_rng(0).permutation(np.arange(0.5, 4000) / 4000)
    pareto = np.log(uniform).reshape(4, 1000, 1) * [0.4, 0.6, 0.8]  # each one's k
    assert list(cv.loo(pareto).unreliable) == [False, False, True]
    assert list(cv.loo(pareto, lambda i: (0.0, 0.0)).refitted) == [False, True, True]


def test_waic_equals_its_closed_form():
    var = 1 / len(Y)
    fit = stats.norm.logpdf(Y, Y.mean(), np.sqrt(1 + var))
    expected = fit - (var * (Y - Y.mean()) ** 2 + var**2 / 2)
    totals = [cv.waic(log_lik(Y, seed)).total for seed in range(20)]
    assert np.mean(totals) == pytest.approx(expected.sum(), abs=4 * stats.sem(totals))


def test_no_mixture_beats_the_stacking_weights():
    rng = np.random.default_rng(1)
    pointwise = rng.normal(size=(3, 20)) - 1000
    weights = cv.stacking_weights(pointwise)
    rivals = np.vstack([weights, rng.dirichlet(np.ones(3), 5000)])
    scores = logsumexp(pointwise, axis=1, b=rivals[..., None]).sum(axis=1)
    assert weights.sum() == pytest.approx(1)
    assert scores.argmax() == 0


def test_compare_pairs_the_observations():
    table = cv.compare({"worse": cv.Elpd(Y - 1), "better": cv.Elpd(Y)})
    assert list(table.index) == ["better", "worse"]
    worse = table.loc["worse", ["difference", "difference_se", "weight"]]
    assert list(worse) == pytest.approx([-12, 0, 0], abs=1e-6)
    with pytest.raises(ValueError, match="same observations"):
        cv.compare({"all": cv.Elpd(Y), "some": cv.Elpd(Y[1:])})


def test_a_bridge_states_its_error_truly_for_a_surprising_observation():
    """The others leave mu ~ Normal(0, 1), and y ~ Normal(mu, 0.5) is 4."""
    rng, y = np.random.default_rng(0), 4.0
    exact, gaps = stats.norm.logpdf(y, 0, np.sqrt(1.25)), []
    for _ in range(100):
        with_it = rng.normal(0.8 * y, np.sqrt(0.2), (4, 1000))
        without_it = rng.normal(0, 1, (4, 1000))
        log_liks = (stats.norm.logpdf(y, mu, 0.5) for mu in (with_it, without_it))
        value, error = cv.bridge(*log_liks)
        gaps.append((value - exact) / error)
    assert abs(np.mean(gaps)) < 4 / np.sqrt(100)
    assert abs(np.std(gaps) - 1) < 4 / np.sqrt(2 * 100)


def test_the_totals_error_allows_for_errors_that_go_together():
    twice = np.concatenate([log_lik(Y)] * 2, axis=-1)
    once = cv.loo(log_lik(Y)).total_mcse
    assert cv.loo(twice).total_mcse == pytest.approx(2 * once)
    totals = [cv.loo(log_lik(Y, seed)).total for seed in range(30)]
    assert np.std(totals, ddof=1) == pytest.approx(once, rel=4 / np.sqrt(2 * 29))


def test_a_tail_that_cannot_be_fitted_is_flagged_unless_there_is_none():
    constant = cv.loo(np.concatenate([log_lik(Y), np.full((4, 1000, 1), -2.0)], axis=2))
    assert constant.pointwise[-1] == pytest.approx(-2)
    assert not constant.unreliable.any()
    assert cv.loo(log_lik(Y)[:, :4]).unreliable.all()


@pytest.mark.parametrize(
    ("lead", "words"), [(0.5, "leads b by no more than two"), (1.5, "by more than two")]
)
def test_the_verdict_weighs_a_lead_against_its_error(lead, words):
    gaps = lead + np.array([-1.0, 1, -1, 1])  # their sum has a standard error of 2.3
    scores = {"b": cv.Elpd(0 * gaps), "a": cv.Elpd(gaps)}
    verdict = cv.verdict(cv.compare(scores))
    assert verdict.startswith("a has the best score")
    assert words in verdict
