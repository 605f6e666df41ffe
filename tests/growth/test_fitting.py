import numpy as np
import pandas as pd
import pytest
import xarray as xr

from companion import growth
from companion.growth.solvers import results, walkers
from companion.inference import diagnostics

DATA = growth.load()


def table(*rows):
    return pd.DataFrame(rows, columns=["taxon", "age", "mass"])


@pytest.mark.parametrize("pooling", ["unpooled", "pooled"])
def test_grams_and_days_give_the_same_curves(pooling):
    other = DATA.assign(age=DATA["age"] * 365.25, mass=DATA["mass"] * 1000)
    ages = np.array([1.0, 10, 30])
    ours = growth.predict(growth.fit(DATA, pooling=pooling), ages)
    theirs = growth.predict(growth.fit(other, pooling=pooling), ages * 365.25)
    for name in ours:
        np.testing.assert_allclose(theirs[name], 1000 * ours[name], rtol=1e-6)


@pytest.mark.parametrize("curve", ["loglinear", "logistic"])
def test_coefficients_are_in_the_tables_own_units(fitted, curve):
    fit = fitted(curve, "unpooled", "scaled")
    p = fit["posterior"].to_dataset().sel(taxon=DATA["taxon"].to_numpy())
    age = DATA["age"].to_numpy()
    if curve == "loglinear":
        log_curve = growth.curves.log_power_curve(age, p["a"].values, p["b"].values)
    else:
        coefficients = [p[name].values for name in "abcd"]
        log_curve = np.log(growth.curves.logistic_curve(np.log(age), *coefficients))
    expected = growth.curves.growth_loglik(
        np.log(DATA["mass"].to_numpy()), log_curve, p["sigma"].values
    )
    np.testing.assert_allclose(fit["log_likelihood"]["log_mass"], expected, atol=1e-8)


def test_a_seed_fixes_the_draws():
    first, again, other = (
        growth.fit(seed=seed)["posterior"]["a"] for seed in (1, 1, 2)
    )
    assert first.equals(again)
    assert not first.equals(other)


def test_a_fit_survives_netcdf(fitted, tmp_path):
    fit = fitted("loglinear", "pooled", "scaled")
    fit.to_netcdf(tmp_path / "fit.nc")
    with xr.open_datatree(tmp_path / "fit.nc") as back:
        assert results.spec_of(back) == results.spec_of(fit)
        assert (
            growth.loo(back, refit="none").total == growth.loo(fit, refit="none").total
        )
        np.testing.assert_array_equal(
            growth.predict(back)["mean"], growth.predict(fit)["mean"]
        )


@pytest.mark.slow
def test_the_plain_formulation_comes_back_with_its_warning(assert_mean):
    fit = growth.fit(priors="published", plain=True)
    assert diagnostics.read(fit).divergences > 0
    assert fit.attrs["diagnostics"].startswith("Do not use these draws.")
    assert_mean(fit["posterior"]["b"].sel(taxon="Tyrannosaurus"), 2.0806)


def test_a_fit_that_falls_short_tries_harder_and_then_refuses(monkeypatch):
    efforts = []

    def stuck(fossils, num_taxa, spec, run):
        efforts.append(run.effort)
        apart = run.rng().normal(np.arange(4)[:, None, None], 0.1, (4, 1000, num_taxa))
        return dict.fromkeys([*spec.names, "sigma"], np.exp(apart / 9))

    monkeypatch.setattr(walkers, "walk", stuck)
    with pytest.raises(diagnostics.UntrustworthyFit, match="R-hat") as failure:
        growth.fit(curve="logistic")
    assert efforts == [0, 1, 2]
    assert "d" in failure.value.fit["posterior"]


def test_few_draws_are_thinned_from_a_run_long_enough_to_judge():
    fit = growth.fit(DATA[:5], curve="logistic", draws=30)
    report = diagnostics.read(fit)
    assert dict(fit["posterior"].sizes) == {"chain": 4, "draw": 30, "taxon": 1}
    assert report.trusted
    assert report.ess_bulk <= report.draws == 120


@pytest.mark.parametrize("pooling", ["unpooled", "pooled"])
@pytest.mark.parametrize(
    "data", [DATA[:1], DATA[:5], DATA[:6], table(("x", 3, 10), ("x", 3, 12))], ids=len
)
def test_one_taxon_one_row_and_one_age_all_fit(data, pooling):
    assert np.isfinite(
        growth.predict(growth.fit(data, pooling=pooling))["median"]
    ).all()


LINE = table(("x", 1, 2), ("x", 2, 8), ("x", 4, 32))
TWICE = table(("x", 1, 2), ("x", 2, 7), ("x", 2, 7))
ON_CURVE = table(
    *[
        ("x", t, growth.curves.logistic_curve(np.log(t), 1, 50, 1, 0.5))
        for t in range(1, 8)
    ]
)
PARALLEL = table(
    *[(k, t, h * t**2) for k, h in zip("xyz", (1, 2, 5), strict=True) for t in (1, 3)]
)


@pytest.mark.parametrize(
    ("data", "curve", "pooling"),
    [
        (LINE, "loglinear", "unpooled"),
        (LINE, "loglinear", "pooled"),
        (pd.concat([DATA, TWICE]), "loglinear", "unpooled"),
        (TWICE[1:], "loglinear", "unpooled"),
        (PARALLEL, "loglinear", "pooled"),
        (TWICE, "logistic", "unpooled"),
        (ON_CURVE, "logistic", "unpooled"),
        (LINE.assign(mass=5), "logistic", "pooled"),
    ],
)
def test_improper_posteriors_are_refused(data, curve, pooling):
    with pytest.raises(ValueError, match=r"(?i)rows.*'mass'.*exactly.*improper"):
        growth.fit(data, curve=curve, pooling=pooling)


def test_pooling_lends_sigma_to_a_taxon_on_a_line():
    fit = growth.fit(pd.concat([DATA, LINE]), pooling="pooled")
    assert fit["posterior"]["sigma"].min() > 0.05


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (DATA.drop(columns="mass"), {}, "no column 'mass'"),
        (DATA.assign(age=DATA["age"] - 2), {}, "Row 0, column 'age'.*above zero"),
        (
            DATA.assign(mass=DATA["mass"].where(DATA.index != 3)),
            {},
            "Row 3, column 'mass'",
        ),
        (pd.concat([DATA] * 101), {}, "limit is 2,000"),
        (table(*[(f"t{j}", 1, 1) for j in range(101)]), {}, "limit is 100"),
        (None, {"curve": "gompertz"}, "curve must be 'loglinear' or 'logistic'"),
        (None, {"curve": "logistic", "engine": "exact"}, "engine must be 'numpy'"),
        (None, {"priors": "flat"}, "priors must be"),
        (None, {"priors": growth.PUBLISHED._replace(sigma_sd=0)}, "positive scales"),
        (None, {"priors": "published", "ref_age": 10}, "scaled"),
        (None, {"ref_mass": -1}, "above zero"),
        (None, {"draws": 0}, "draws must be"),
        (None, {"draws": 10**9}, "limit"),
        (None, {"seed": -1}, "seed must be"),
        (None, {"target_accept": 0.9}, "plain=True"),
    ],
)
def test_bad_input_is_named(data, options, message):
    with pytest.raises(ValueError, match=message):
        growth.fit(data, **options)


def test_the_released_name_for_cleaning_a_table_still_works():
    pd.testing.assert_frame_equal(growth.check(DATA), growth.clean(DATA))
