import numpy as np
import pytest
import xarray as xr
from scipy import stats

from companion import growth
from companion.growth import scaling
from companion.growth.priors import Priors
from companion.growth.validation import predictive
from companion.inference import diagnostics
from companion.inference.predictive import LEVEL, MisfitWarning
from tests.growth.generated import simulate
from tests.growth.test_scaling import SHREWS_AND_A_WHALE


def misfit(table, **options):
    """The complaint about a fit, whose draws must be sound and not recommended."""
    with pytest.warns(MisfitWarning, match="The model misses the data") as caught:
        fit = growth.fit(table, **options)
    assert caught.pop(MisfitWarning).filename == __file__
    report = diagnostics.read(fit)
    assert report.converged
    assert not report.trusted
    assert "use these" not in fit.attrs["diagnostics"].lower()
    assert report.misfit in fit.attrs["diagnostics"]
    assert "The model misses the data" in repr(fit)
    return report.misfit


def made(curve="loglinear", **options):
    return simulate(np.random.default_rng(0), curve, **{"rows": 12} | options)


@pytest.mark.parametrize(("terms", "spare"), [(1, 5), (3, 20), (2, 1800)])
def test_under_a_flat_prior_surprise_is_an_f_test(terms, spare):
    """A prior flat in sigma, and not in its log, costs one degree of freedom."""
    rest, squares = spare * 0.01, terms * 0.05
    expected = stats.f.sf(squares / terms / (rest / (spare - 1)), terms, spare - 1)
    found = predictive.surprise(squares, terms, rest, spare, sigma_sd=20)
    assert found == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("spare", [0, 1, 4])
def test_surprise_is_uniform_when_sigma_comes_from_its_prior(spare):
    rng = np.random.default_rng(0)
    noise = rng.normal(0, 0.5, (500, 1)) * rng.standard_normal((500, 2 + spare))
    p = [
        predictive.surprise(e[:2] @ e[:2], 2, e[2:] @ e[2:], spare, 0.5) for e in noise
    ]
    assert stats.kstest(p, "uniform").pvalue > 0.001


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::companion.inference.predictive.MisfitWarning")
@pytest.mark.parametrize("pooling", ["unpooled", "pooled"])
def test_false_alarms_are_no_commoner_than_stated(pooling):
    rng, runs = np.random.default_rng(1), 60
    fits = (
        growth.fit(simulate(rng, "loglinear", sizes=1e4), pooling=pooling, draws=50)
        for _ in range(runs)
    )
    alarms = sum(not diagnostics.read(fit).trusted for fit in fits)
    assert alarms <= stats.binom.ppf(0.999, runs, LEVEL)


@pytest.mark.parametrize("curve", ["loglinear", "logistic"])
def test_the_tyrannosaurids_pass(fitted, curve):
    verdict = fitted(curve, "unpooled", "scaled").attrs["diagnostics"]
    assert verdict.startswith("Use these 4,000 draws")
    assert verdict.endswith("The predictive check finds no misfit.")


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["exact", "blackjax"])
def test_a_miss_that_sigma_absorbs_is_named(engine):
    narrow = Priors(scaling.NARROWEST, 0.5, ref_age=0.6, ref_mass=0.1)
    complaint = misfit(SHREWS_AND_A_WHALE, priors=narrow, engine=engine)
    assert "'whale'" in complaint
    assert "'pygmy'" not in complaint
    assert 'priors="scaled"' in complaint


@pytest.mark.parametrize("pooling", ["unpooled", "pooled"])
def test_growth_that_stops_is_not_a_line(pooling):
    complaint = misfit(made("logistic", slopes=(2, 3)), pooling=pooling)
    assert "bend away" in complaint
    assert 'curve="logistic"' in complaint


def test_a_slight_bend_shows_in_many_small_taxa():
    table = made(taxa=30, rows=4)
    table["mass"] *= np.exp(-0.1 * np.log(table["age"]) ** 2)
    assert "bend away from their curves" in misfit(table)


def test_a_falling_mass_is_not_logistic():
    table = made("logistic", taxa=2)
    table.loc[table["taxon"] == "t01", "mass"] **= -1
    complaint = misfit(table, curve="logistic")
    assert "'t01'" in complaint
    assert "can only rise" in complaint


@pytest.mark.parametrize("pooling", ["unpooled", "pooled"])
@pytest.mark.parametrize("slip", [0.1, 10, 1000])
def test_a_wild_row_is_named(pooling, slip):
    table = made(sizes=1e3)
    table.loc[17, "mass"] *= slip
    age, mass = table.loc[17, ["age", "mass"]]
    assert f"'t01' with age {age:g} and mass {mass:g}" in misfit(table, pooling=pooling)


def test_a_noisy_taxon_cannot_share_sigma():
    table = made(rows=30, sigma=0.05)
    table.loc[:29, "mass"] *= np.exp(np.resize([0.4, -0.4], 30))
    assert "'t00' scatter too widely" in misfit(table, pooling="pooled")
    assert diagnostics.read(growth.fit(table)).trusted


def test_a_misfit_is_saved_and_can_still_be_compared(tmp_path):
    with pytest.warns(MisfitWarning):
        fit = growth.fit(made("logistic", slopes=(2, 3)))
    fit.to_netcdf(tmp_path / "fit.nc")
    with xr.open_datatree(tmp_path / "fit.nc") as back:
        assert diagnostics.read(back) == diagnostics.read(fit)
        assert np.isfinite(growth.loo(back, refit="none").total)


def test_a_fit_saved_without_a_check_opens_and_can_be_checked(tmp_path):
    fit = growth.fit()
    checked = fit.attrs.pop("diagnostics_predictive_p")
    fit.to_netcdf(tmp_path / "fit.nc")
    with xr.open_datatree(tmp_path / "fit.nc") as back:
        assert diagnostics.read(back).trusted
        assert "predictive" not in str(diagnostics.read(back))
        assert growth.predictive_check(back) == (checked, None)
