"""Tables that are not the fossils: other names, one group, age 0, repeated weighings."""

import io

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from matplotlib.text import Text
from scipy import stats

from companion import growth
from companion.inference import diagnostics
from companion.inference.predictive import LEVEL, MisfitWarning

DATA = growth.load()
NAMES = {"taxon": "Feed", "age": "Day", "mass": "Weight"}


def hens(rng, between):
    """Two feeds, each of six hens weighed five times. The hens' numbers start again."""
    table = pd.MultiIndex.from_product(
        [[1, 2], range(6), [3.0, 5, 9, 14, 20]], names=["Feed", "Hen", "Day"]
    ).to_frame(index=False)
    noise = rng.normal(0, between, 12).repeat(5) + rng.normal(0, 0.1, 60)
    return table.assign(**{"Weight (g)": 20 * table["Day"] * np.exp(noise)})


def words(figure):
    figure.savefig(io.BytesIO(), dpi=20)
    return {text.get_text() for text in figure.findobj(Text)}


def test_a_saved_fit_speaks_in_the_tables_own_names(tmp_path):
    table = hens(np.random.default_rng(0), 0).drop(columns="Hen")
    table.loc[2, "Weight (g)"] = 18_000
    with pytest.warns(
        MisfitWarning, match=r"row of '1' with Day 9 and Weight \(g\) 18000"
    ):
        growth.fit(table, names=NAMES).to_netcdf(tmp_path / "fit.nc")
    fit = xr.load_datatree(tmp_path / "fit.nc")
    assert "fossil" not in fit.attrs["diagnostics"]
    figures = growth.plots.figures(fit)
    assert {"Day", "Weight (g)", "Feed"} <= words(figures["data"])
    assert {"Day", "Median Weight (g)", "Feed 2"} <= words(figures["bands"])


def test_names_outlast_cleaning_twice_and_are_checked():
    line = pd.DataFrame({"Feed": "x", "Day": [1, 2, 4], "Weight": [2, 8, 32]})
    with pytest.raises(ValueError, match="columns 'Day' and 'Weight': the rows of 'x'"):
        growth.fit(growth.clean(line, names=NAMES))
    with pytest.raises(ValueError, match="'Day' is none of them"):
        growth.fit(line, names={"Day": "age"})


def test_a_row_marked_as_data_can_be_drawn():
    table = DATA.assign(is_data="")
    table.loc[20] = ["Total", 10, 500, "yes"]
    assert "data" in growth.plots.figures(growth.fit(table, draws=50))


@pytest.mark.filterwarnings("error")
def test_a_table_of_one_group_needs_no_taxon():
    rex = DATA[DATA["taxon"] == "Tyrannosaurus"]
    bare, named = growth.fit(rex[["age", "mass"]]), growth.fit(rex)
    np.testing.assert_array_equal(bare["posterior"]["b"], named["posterior"]["b"])
    with pytest.warns(UserWarning, match="all rows share one curve.*'species'"):
        growth.clean(DATA.rename(columns={"taxon": "species"}))


def test_age_zero_is_refused_with_what_to_do():
    with pytest.raises(ValueError, match=r"'age'.*\(2 in all\).*age_offset"):
        growth.fit(DATA.assign(age=DATA["age"] - 2))
    with pytest.raises(ValueError, match="age_offset must"):
        growth.fit(age_offset=-1)


def test_an_offset_moves_the_model_and_leaves_the_tables_ages(fitted):
    younger = DATA.assign(age=DATA["age"] - 2)
    fit, usual = (
        growth.fit(younger, age_offset=2),
        fitted("loglinear", "unpooled", "scaled"),
    )
    found, expected = growth.predict(fit, [0, 10]), growth.predict(usual, [2, 12])
    xr.testing.assert_allclose(found, expected.assign_coords(age=[0.0, 10]))
    assert growth.loo(fit).total == pytest.approx(growth.loo(usual).total)
    for figure in (growth.plots.figures(fit)["data"], growth.plots.fossils(younger)):
        ax = figure.axes[0]
        assert (ax.get_xscale(), ax.lines[0].get_xdata().min()) == ("linear", 0)
    curve = growth.plots.bands(fit, scale="log").axes[0].lines[0]
    np.testing.assert_allclose(curve.get_xdata()[[0, -1]], [0, 26 * 15 / 14], atol=1e-9)
    with pytest.raises(ValueError, match="above -2"):
        growth.predict(fit, -2)

    shifted = growth.sample_prior(younger, age_offset=2, curve="logistic")
    peak = growth.peak_growth(growth.sample_prior(curve="logistic"))
    np.testing.assert_allclose(growth.peak_growth(shifted)["age"], peak["age"] - 2)


@pytest.mark.parametrize("named", [{}, {"animal": "hen"}])
def test_repeated_weighings_are_found_and_the_remedy_works(named):
    table = hens(np.random.default_rng(0), 0.3)
    with pytest.warns(MisfitWarning, match="'Hen' tend to lie on one side"):
        fit = growth.fit(table, names=NAMES | named)
    assert "make 'Hen' the taxon" in diagnostics.read(fit).note

    table["Hen"] += 6 * table["Feed"]
    each = growth.fit(table, names=NAMES | {"taxon": "Hen"}, pooling="pooled")
    assert diagnostics.read(each).trusted
    assert diagnostics.read(each).note is None


@pytest.mark.filterwarnings("ignore::companion.inference.predictive.MisfitWarning")
def test_animals_that_do_not_differ_get_the_note_and_seldom_an_alarm():
    rng, runs = np.random.default_rng(0), 60
    fits = (growth.fit(hens(rng, 0), names=NAMES, draws=50) for _ in range(runs))
    reports = [diagnostics.read(fit) for fit in fits]
    assert all("treated as independent" in str(report) for report in reports)
    assert sum(not r.trusted for r in reports) <= stats.binom.ppf(0.999, runs, LEVEL)


def test_an_animal_may_be_spelt_loosely_or_left_blank():
    labels = ["Ada", "ada.", "", "", "ADA", "Ada"]
    table = growth.clean(DATA[:6].assign(animal=labels))  # the last is of another taxon
    assert list(table["animal"]) == [0, 0, 1, 2, 0, 3]


def test_other_columns_are_not_taken_for_animals():
    extra = {"sex": ["f", "m"] * 10, "id": range(20), "months": 12 * DATA["age"]}
    assert list(growth.clean(DATA.assign(**extra, notes=None))) == list(DATA)


@pytest.mark.parametrize(
    "call",
    [
        lambda: growth.fit(draws=np.int64(0)),
        lambda: growth.fit(curve=np.str_("gompertz")),
        lambda: growth.predict_prior(level=np.float64(95)),
        lambda: growth.fit(DATA.set_axis(np.arange(3), axis=1)),
        lambda: growth.fit(DATA, names={"mass": np.str_("weight")}),
        lambda: growth.fit(
            DATA.assign(mass=0).set_index(["age", DATA.index], drop=False)
        ),
    ],
)
def test_no_message_shows_a_numpy_type(call):
    with pytest.raises(ValueError, match=r"^(?!.*np\.)"):
        call()
