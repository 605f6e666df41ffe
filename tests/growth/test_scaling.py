import numpy as np
import pandas as pd
import pytest
import xarray as xr

from companion import growth
from companion.growth import scaling
from companion.growth.solvers import results
from companion.inference import diagnostics
from tests.growth.generated import simulate

UNLIKE = {
    "a millionfold": {"sizes": 1e6},
    "weeks and decades": {"sizes": 1e3, "lives": 1e3},
    "two taxa": {"taxa": 2, "sizes": 1e6, "lives": 100},
    "thirty taxa": {"taxa": 30, "sizes": 1e6, "lives": 100},
    "slopes": {"sizes": 1e3, "slopes": (-1, 8)},
    "quiet": {"sizes": 1e3, "lives": 30, "sigma": 0.005},
    "noisy": {"sizes": 1e3, "sigma": 2.0, "rows": 40},
}
SHREWS_AND_A_WHALE = pd.DataFrame(
    {
        "taxon": ["pygmy"] * 4 + ["common"] * 4 + ["water"] * 4 + ["whale"] * 3,
        "age": [0.1, 0.2, 0.5, 1.0] * 3 + [2, 10, 40],
        "mass": np.r_[
            np.array([10, 16, 27, 43, 26, 37, 70, 101, 41, 66, 109, 170]) / 1e4,
            [9_000, 24_500, 55_000],
        ],
    }
)


def least_squares(table):
    """Each taxon's slope, its standard error, and the sd of the residuals."""
    found = []
    for _, rows in table.groupby("taxon"):
        x, y = np.log(rows[["age", "mass"]].to_numpy().T)
        line, cov = np.polyfit(x, y, 1, cov=True)
        found.append(
            [line[0], cov[0, 0] ** 0.5, np.std(y - np.polyval(line, x), ddof=2)]
        )
    return np.transpose(found)


def test_the_tyrannosaurids_need_no_widening():
    priors = growth.scaled(growth.load())
    assert priors[:2] == (scaling.NARROWEST, 0.5)
    assert priors[2:] == pytest.approx((12.548, 838.03), rel=1e-4)


@pytest.mark.parametrize("pooling", ["unpooled", "pooled"])
@pytest.mark.parametrize("case", UNLIKE)
def test_slopes_and_scatter_are_those_of_least_squares(case, pooling):
    table = simulate(np.random.default_rng(0), "loglinear", **UNLIKE[case])
    posterior = growth.fit(table, pooling=pooling)["posterior"].median(
        ("chain", "draw")
    )
    slope, error, scatter = least_squares(table)
    np.testing.assert_array_less(abs(posterior["b"] - slope), error.max())
    if pooling == "pooled":
        scatter = np.sqrt(np.mean(scatter**2))
    # Under a flat prior and 6 degrees of freedom, the median is 1.17 times that sd.
    np.testing.assert_allclose(posterior["sigma"], scatter, rtol=0.25)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("curve", "pooling", "engine"),
    [
        ("loglinear", "unpooled", "exact"),
        ("loglinear", "pooled", "exact"),
        ("loglinear", "unpooled", "blackjax"),
        ("loglinear", "pooled", "pymc"),
        ("logistic", "unpooled", "numpy"),
        ("logistic", "pooled", "numpy"),
    ],
)
def test_curves_pass_through_both_shrews_and_a_whale(curve, pooling, engine):
    fit = growth.fit(SHREWS_AND_A_WHALE, curve=curve, pooling=pooling, engine=engine)
    assert diagnostics.read(fit).trusted
    for taxon, rows in SHREWS_AND_A_WHALE.groupby("taxon"):
        found = growth.predict(fit, rows["age"]).sel(taxon=taxon)
        assert (found["predictive_low"] < rows["mass"].to_numpy()).all()
        assert (rows["mass"].to_numpy() < found["predictive_high"]).all()
        # Each taxon's masses span a factor of four or more.
        np.testing.assert_allclose(found["median"], rows["mass"], rtol=0.25)


def test_one_giant_is_not_shrunk_towards_many_dwarfs():
    table = simulate(np.random.default_rng(0), "loglinear", taxa=60, rows=4, sigma=0.2)
    giant = table["taxon"] == "t00"
    grown = table.assign(
        age=table["age"] * np.where(giant, 30, 1),
        mass=table["mass"] * np.where(giant, 1e6, 1),
    )
    before, after = (
        growth.fit(t, pooling="pooled")["posterior"]["b"][..., 0]
        for t in (table, grown)
    )
    assert abs(after.mean() - before.mean()) < before.std()


@pytest.mark.parametrize("pooling", ["unpooled", "pooled"])
def test_own_references_are_free_of_units_and_survive_netcdf(pooling, tmp_path):
    table, ages = SHREWS_AND_A_WHALE, np.array([0.5, 20])
    fit = growth.fit(table, pooling=pooling)
    other = table.assign(age=table["age"] * 52, mass=table["mass"] * 1000)
    growth.fit(other, pooling=pooling).to_netcdf(tmp_path / "fit.nc")
    with xr.open_datatree(tmp_path / "fit.nc") as back:
        assert results.spec_of(back).priors == growth.scaled(other)
        np.testing.assert_allclose(
            growth.predict(back, ages * 52)["median"],
            1000 * growth.predict(fit, ages)["median"],
            rtol=1e-6,
        )
        assert growth.loo(back, refit="none").total == pytest.approx(
            growth.loo(fit, refit="none").total
        )


def test_a_reference_of_ones_own_is_kept_and_the_priors_reach_the_data():
    priors = growth.scaled(SHREWS_AND_A_WHALE, ref_age=1, ref_mass=1)
    assert priors[2:] == (1, 1)
    fit = growth.fit(SHREWS_AND_A_WHALE, priors=priors)
    slope = fit["posterior"]["b"].median(("chain", "draw"))
    np.testing.assert_allclose(slope, least_squares(SHREWS_AND_A_WHALE)[0], atol=0.05)


def test_priors_made_for_other_taxa_are_refused():
    with pytest.raises(ValueError, match="no reference animal for 'Albertosaurus'"):
        growth.fit(priors=growth.scaled(SHREWS_AND_A_WHALE))
