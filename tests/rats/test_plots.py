import io

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.path import Path

from companion import rats
from companion.inference import cross_validation as cv
from companion.inference import plots as generic
from companion.rats import plots


@pytest.fixture(scope="module")
def fit():
    return rats.fit()


def test_the_four_panels_show_the_table_and_the_posterior(fit):
    table, open_before = rats.load(), plt.get_fignums()
    axes = plots.four_panels(fit).axes
    means = fit["posterior"]["theta"].mean(["chain", "draw"])
    for ax, expected in zip(
        axes, [table.y, table.n, table.y / table.n, means], strict=True
    ):
        assert [bar.get_height() for bar in ax.patches] == pytest.approx(
            np.array(expected)
        )
    assert axes[2].lines[0].get_ydata()[0] == pytest.approx(267 / 1739)
    assert axes[3].lines[0].get_ydata()[0] == pytest.approx(0.1443, abs=4 * 0.0135 / 63)
    assert plt.get_fignums() == open_before


def test_each_interval_of_the_forest_holds_95_percent(fit):
    low, high = np.array(plots.forest(fit).axes[0].collections[0].get_segments())[
        ..., 0
    ].T
    theta = fit["posterior"]["theta"].to_numpy()
    held = ((low <= theta) & (theta <= high)).mean(axis=(0, 1))
    assert held == pytest.approx(0.95, abs=0.001)


def test_each_contour_holds_the_mass_that_it_claims(fit):
    ax = plots.over_exact(fit).axes[0]
    draws = ax.lines[0].get_xydata()
    for outline, mass in zip(ax.collections[0].get_paths(), plots.MASSES, strict=True):
        held = Path(outline.vertices).contains_points(draws).mean()
        assert held == pytest.approx(mass, abs=4 * np.sqrt(mass * (1 - mass) / 4000))


@pytest.mark.parametrize("groups", [1, 150])
def test_every_figure_draws_whatever_the_size_and_names(groups):
    table = rats.load()[20:].sample(groups, replace=True, random_state=0)
    table["group"] = [rf"$\frac{{ {i}$" for i in range(groups)]
    fit = rats.fit(table, draws=50)
    others = plots.counts(table), plots.raw_rates(table), plots.posterior_means(fit)
    for figure in [*plots.figures(fit).values(), *others, plots.contours(table)]:
        figure.savefig(io.BytesIO(), dpi=20)
        assert figure.axes[0].has_data()


def test_ranks_leave_the_band_where_calibration_fails():
    result = rats.calibrate("hyper_negated", num_runs=40)
    for ax in generic.ranks(result).axes:
        inside = ax.collections[0].get_paths()[0].vertices
        edges = [inside[inside[:, 0] == x, 1] for x in ax.lines[0].get_xdata()]
        gaps = zip(ax.lines[0].get_ydata(), edges, strict=True)
        leaves = any(not edge.min() <= gap <= edge.max() for gap, edge in gaps)
        assert leaves == (ax.get_title() in result.failures)
    assert result.failures


def test_the_comparison_puts_the_best_model_on_top():
    table = cv.compare({"poor": cv.Elpd(np.zeros(3)), "good": cv.Elpd(np.ones(3))})
    ax = generic.comparison(table).axes[0]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["good", "poor"]
    assert ax.yaxis_inverted()


@pytest.mark.slow
def test_the_axes_take_the_tables_own_names():
    table = rats.load_hospitals().set_axis(["Ward", "Died ($)", "Cases"], axis=1)
    fit = rats.fit(table, names={"group": "ward", "y": "died", "n": "cases"}, draws=50)
    axes = plots.four_panels(fit).axes
    assert [ax.get_ylabel() for ax in axes[:2]] == [r"Died (\$)", "Cases"]
    assert axes[3].get_xlabel() == plots.forest(fit).axes[0].get_ylabel() == "Ward"
    assert plots.shrinkage(fit).axes[0].get_xlabel() == r"Died (\$) / Cases"
    assert plots.counts().axes[0].get_ylabel() == "Count y"
