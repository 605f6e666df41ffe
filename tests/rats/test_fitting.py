import numpy as np
import pandas as pd
import pytest
import xarray as xr
from arviz_stats.base import array_stats
from scipy.special import expit

from companion import rats
from companion.inference import diagnostics
from companion.rats import faults, fitting
from companion.rats.solvers import collapsed

HUGE = pd.DataFrame({"y": [7400, 7500, 7750], "n": 50_000})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("engine", "data"),
    [
        ("exact", None),
        ("blackjax", None),
        ("pymc", None),
        ("exact", HUGE),
        ("blackjax", HUGE),
    ],
)
def test_each_engine_agrees_with_quadrature(engine, data):
    fit = rats.fit(data, engine=engine, seed=1)
    report = diagnostics.read(fit)
    assert report.trusted
    assert min(report.ess_bulk, report.ess_tail) >= 1000

    grid = faults.posterior("right", data)
    u, v = grid.points.T
    a, b, theta = (fit["posterior"][k].to_numpy() for k in ("a", "b", "theta"))
    rates = faults.rate_means("right", data)
    for draws, expected in [
        (np.log(a + b), grid.weights @ v),
        (np.log(a + b) ** 2, grid.weights @ v**2),
        (a / (a + b), grid.weights @ expit(u)),
        (theta[..., 0], rates[0]),
        (theta[..., -1], rates[-1]),
    ]:
        assert draws.mean() == pytest.approx(expected, abs=4 * array_stats.mcse(draws))


@pytest.mark.parametrize("engine", ["exact", "blackjax"])
def test_a_short_fit_has_the_shape_asked_for_and_repeats(engine):
    first, again, other = (rats.fit(engine=engine, draws=60, seed=s) for s in (3, 3, 4))
    assert dict(first["posterior"].sizes) == {"chain": 4, "draw": 60, "group": 71}
    xr.testing.assert_identical(first, again)
    assert not first["posterior"].equals(other["posterior"])


def test_chains_that_miss_part_of_the_posterior_are_refused(monkeypatch):
    sample = collapsed.sample

    def shifted(*args, **options):
        run = sample(*args, **options | {"draws": 2000})
        run["posterior"]["v"] = run["posterior"]["v"] + 1
        return run

    monkeypatch.setattr(collapsed, "sample", shifted)
    monkeypatch.setattr(fitting, "EFFORTS", [(2, 0.9)])
    with pytest.raises(diagnostics.UntrustworthyFit, match="never reached"):
        rats.fit(engine="blackjax")


@pytest.mark.parametrize(
    "options",
    [{"engine": "stan"}, {"draws": 0}, {"draws": 10**7}, {"draws": 99.5}, {"seed": -1}],
)
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must be"):
        rats.fit(**options)


def test_the_summary_gives_no_mean_where_there_is_none():
    fit = rats.fit(rats.load_hospitals())
    table = rats.summary(fit)
    assert table.loc[["a", "b", "a+b"], "mean"].isna().all()
    draws = fit["posterior"]["theta"].sel(group="H")
    expected = [draws.mean(), draws.std(ddof=1), *draws.quantile([0.025, 0.5, 0.975])]
    assert list(table.loc["theta[H]"]) == pytest.approx(np.array(expected))
