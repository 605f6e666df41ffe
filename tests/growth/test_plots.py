import io

import numpy as np
import pandas as pd
import pytest

from companion import growth
from companion.growth import plots
from tests.growth.test_scaling import SHREWS_AND_A_WHALE


def test_every_figure_of_a_fit_draws(fitted):
    figures = plots.figures(fitted("logistic", "unpooled"))
    assert set(figures) == {"fossils", "trace", "bands", "peak_growth"}
    for figure in [*figures.values(), plots.logistic()]:
        figure.savefig(io.BytesIO(), dpi=30)
    assert figures["fossils"].axes[0].get_ylabel() == "Mass (kg)"
    assert sum(len(line.get_xdata()) for line in figures["fossils"].axes[0].lines) == 20


def test_an_overlay_draws_each_fits_own_prediction(fitted):
    fits = [fitted("loglinear", "unpooled"), fitted("loglinear", "pooled")]
    figure = plots.bands(*fits, taxa=["Gorgosaurus"], centre="mean")
    for fit, line in zip(fits, figure.axes[0].lines, strict=False):
        np.testing.assert_allclose(line.get_ydata(), growth.predict(fit)["mean"][2])
    names = [text.get_text() for text in figure.legends[0].get_texts()]
    assert names == ["Unpooled log-linear", "Pooled log-linear"]


@pytest.mark.slow
def test_many_taxa_with_odd_names_get_pages_and_no_units():
    names = [f"$x^{j}^$" for j in range(13)]
    data = pd.DataFrame({"taxon": names, "age": 2.0, "mass": range(1, 14)})
    figures = plots.figures(growth.fit(data, draws=50))
    assert [len(figures[f"bands_{page}"].axes) for page in (1, 2)] == [12, 1]
    figures["bands_2"].savefig(io.BytesIO(), dpi=30)
    assert figures["bands_2"].axes[0].get_ylabel() == "Mass"


def test_a_shrew_is_not_drawn_on_a_whales_axes():
    figure = plots.bands(growth.fit(SHREWS_AND_A_WHALE, draws=50))
    for ax, (_, rows) in zip(
        figure.axes, SHREWS_AND_A_WHALE.groupby("taxon"), strict=True
    ):
        assert 1 < ax.get_xlim()[1] / rows["age"].max() < 1.5
        assert 1 < ax.get_ylim()[1] / rows["mass"].max() < 1.5


def test_only_nuts_has_an_energy(fitted):
    with pytest.raises(ValueError, match="NUTS"):
        plots.energy(fitted("loglinear", "pooled"))
