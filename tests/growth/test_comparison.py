import numpy as np
import pandas as pd
import pytest
from scipy import stats

from companion import growth
from companion.inference import cross_validation
from tests.inference.own_fits import own_fit

DATA = growth.load()


@pytest.mark.parametrize(
    ("pooling", "known"), [("unpooled", -5.2602), ("pooled", 0.9823)]
)
def test_leave_one_out_is_exact_for_the_log_linear_models(fitted, pooling, known):
    elpd = growth.loo(fitted("loglinear", pooling))
    assert elpd.total == pytest.approx(known, abs=2e-4)
    assert elpd.total_mcse == 0


def test_psis_agrees_with_the_grids_where_pareto_k_is_low(fitted):
    fit = fitted("loglinear", "pooled", "scaled")
    exact, psis = growth.loo(fit), growth.loo(fit, refit="none")
    low = psis.pareto_k < 0.5
    assert low.sum() > 10
    assert psis.unreliable.any()
    np.testing.assert_array_less(
        abs(psis.pointwise - exact.pointwise)[low], 4 * psis.mcse[low]
    )


def test_a_taxon_left_with_no_fossils_is_predicted_from_the_prior():
    fit = growth.fit(DATA[5:6], curve="logistic")
    elpd = growth.loo(fit, refit="all")
    prior = growth.sample_prior(DATA[5:6], curve="logistic", draws=200_000)
    log_curve = np.log(growth.mass_draws(prior, 10)["curve"][..., 0].to_numpy())
    sigma = prior["prior"]["sigma"].to_numpy()
    density = np.exp(growth.curves.growth_loglik(np.log(496), log_curve, sigma))
    error = np.hypot(elpd.total_mcse, density.std() / density.mean() / 200_000**0.5)
    assert elpd.total == pytest.approx(np.log(density.mean()), abs=4 * error)


def test_compare_ranks_the_four_models(fitted):
    fits = [
        fitted(c, p) for c in ("loglinear", "logistic") for p in ("unpooled", "pooled")
    ]
    table = growth.compare(fits, method="waic")
    assert list(table.index) == [
        "Pooled logistic",
        "Pooled log-linear",
        "Unpooled log-linear",
        "Unpooled logistic",
    ]
    assert table["weight"].sum() == pytest.approx(1)


def test_compare_refuses_fits_of_different_tables():
    fits = {"forwards": growth.fit(DATA), "backwards": growth.fit(DATA[::-1])}
    with pytest.raises(ValueError, match="same table"):
        growth.compare(fits)


def test_a_fossil_that_alone_keeps_the_posterior_proper_is_named():
    data = pd.DataFrame({"taxon": "x", "age": [1, 2, 4, 5], "mass": [2, 8, 32, 40]})
    with pytest.raises(
        ValueError, match=r"age 5 and mass 40 cannot be left out.*improper"
    ):
        growth.loo(growth.fit(data))


MASS = DATA["mass"].to_numpy()
LOGS = np.log(MASS)


def restated(fit, observed, logpdf):
    """The pooled log-linear fit as someone's own, who observes mass on another scale."""
    draws = fit["posterior"].to_dataset().sel(taxon=DATA["taxon"].to_numpy())
    sigma = draws["sigma"].to_numpy()[..., None]
    line = draws["a"].to_numpy() + draws["b"].to_numpy() * np.log(
        DATA["age"].to_numpy()
    )
    log_lik = logpdf(observed, line - sigma**2 / 2, sigma)
    return own_fit({"sigma": sigma[..., 0]}, log_lik, observed)


def affine(shift, scale):
    return shift + scale * LOGS, lambda x, m, s: stats.norm.logpdf(
        x, shift + scale * m, abs(scale) * s
    )


@pytest.mark.parametrize(
    ("observed", "logpdf"),
    [
        affine(0, 1),
        affine(3, 1 / np.log(10)),
        affine(-LOGS.mean() / LOGS.std(), 1 / LOGS.std()),
        affine(-DATA["taxon"].factorize()[0], 1),
        (MASS, lambda x, m, s: stats.lognorm.logpdf(x, s, scale=np.exp(m))),
        (MASS / 1e3, lambda x, m, s: stats.lognorm.logpdf(x, s, scale=np.exp(m) / 1e3)),
    ],
    ids=["log", "log10 grams", "standardised", "by taxon", "kg", "tonnes"],
)
@pytest.mark.parametrize("method", ["psis", "waic"])
def test_one_model_scores_the_same_on_any_scale(fitted, observed, logpdf, method):
    fit = fitted("loglinear", "pooled")
    table = growth.compare([fit, restated(fit, observed, logpdf)], method=method)
    assert set(table.index) == {"Pooled log-linear", "Yours"}
    np.testing.assert_allclose(table[["difference", "difference_se"]], 0, atol=1e-6)


def test_an_own_fit_is_flagged_where_ours_is_refitted(fitted):
    fit = fitted("loglinear", "pooled")
    table = growth.compare({"book": fit, "own": restated(fit, *affine(0, 1))})
    assert table.loc["book", "elpd"] == pytest.approx(0.9823, abs=2e-4)
    assert table.loc["book", "unreliable"] == 0 < table.loc["own", "unreliable"]
    assert "The score of own is unreliable" in cross_validation.verdict(table)
    assert "lead is in doubt" in cross_validation.verdict(table)


def test_an_own_fit_that_cannot_be_compared_is_told_why(fitted):
    fit = fitted("loglinear", "pooled")
    own = restated(fit, *affine(0, 1))
    for wrong, message in [
        (own.drop_nodes("log_likelihood"), "pm.compute_log_likelihood"),
        (own.drop_nodes("observed_data"), "no observed_data"),
        (restated(fit, LOGS[::-1], stats.norm.logpdf), "row for row"),
        (restated(fit, MASS**0.5, stats.norm.logpdf), "mass or its log"),
        (own.isel(seen_dim_0=slice(19)), "row for row"),
        (DATA, "DataTree"),
    ]:
        with pytest.raises(ValueError, match=message):
            growth.compare({"book": fit, "own": wrong}, method="waic")
    own["posterior"]["sigma"] = own["posterior"]["sigma"] + own["posterior"]["chain"]
    with pytest.warns(UserWarning, match="'own' rests on poor draws. R-hat"):
        growth.compare({"book": fit, "own": own}, method="waic")
