import numpy as np
import pytest
import xarray as xr

from companion.inference import diagnostics


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def as_fit(x):
    return xr.DataTree.from_dict(
        {"posterior": xr.Dataset({"x": (("chain", "draw"), x)})}
    )


def test_independent_draws_are_trusted():
    stats = {
        "diverging": np.zeros((4, 1000), bool),
        "energy": noise(4, 1000),
        "tree_depth": np.full((4, 1000), 3),
    }
    report = diagnostics.of_chains({"x": noise(4, 1000, 3)}, stats)
    assert report.trusted
    assert report.ess_bulk == pytest.approx(4000, rel=0.2)
    assert report.bfmi == pytest.approx(2, rel=0.1)
    assert "no divergences" in str(report)


@pytest.mark.parametrize(
    ("x", "stats", "advice"),
    [
        (noise(4, 1000) + np.arange(4)[:, None], {}, "second mode"),
        (noise(4, 100).repeat(10, axis=1), {}, "more draws"),
        (noise(4, 1000), {"diverging": np.eye(4, 1000)}, "4 of the transitions"),
        (noise(4, 1000), {"energy": noise(4, 1000).cumsum(axis=1)}, "BFMI"),
        (np.ones((4, 1000)), {}, "R-hat is nan"),
        (np.full((4, 1000), np.nan), {}, "R-hat is nan"),
    ],
)
def test_each_fault_is_named(x, stats, advice):
    report = diagnostics.of_chains({"good": noise(4, 1000, seed=1), "x": x}, stats)
    assert not report.trusted
    assert advice in str(report)


def test_copies_fool_autocorrelation_but_not_independent_runs():
    rng = np.random.default_rng(0)
    draws = {"x": np.array([rng.choice(run, 500) for run in noise(100, 10)])}
    report = diagnostics.of_runs(draws)
    assert report.ess_bulk == pytest.approx(1000, rel=3 * np.sqrt(2 / 99))
    assert not report.trusted
    assert diagnostics.of_runs({"x": noise(100, 500)}).trusted


@pytest.mark.parametrize("exact", [True, False])
def test_the_report_survives_netcdf(tmp_path, exact):
    x = noise(4, 1000)
    report = (
        diagnostics.of_exact(4000, 1e-4) if exact else diagnostics.of_chains({"x": x})
    )
    diagnostics.attach(as_fit(x), report).to_netcdf(tmp_path / "fit.nc")
    with xr.open_datatree(tmp_path / "fit.nc") as fit:
        assert diagnostics.read(fit) == report
        assert fit.attrs["diagnostics"] == str(report)


def test_insist_tries_harder_and_then_refuses():
    def attempt(effort):
        return as_fit(noise(4, 1000) + (effort < 2) * np.arange(4)[:, None])

    assert diagnostics.read(diagnostics.insist(attempt)).attempts == 3
    with pytest.raises(diagnostics.UntrustworthyFit, match="2 attempts") as refusal:
        diagnostics.insist(attempt, attempts=2)
    assert refusal.value.fit.attrs["diagnostics"].startswith("Do not use")


def test_one_chain_is_not_said_to_disagree_with_itself():
    assert "needs two chains" in str(diagnostics.of_chains({"x": noise(1, 1000)}))


def test_the_sampler_says_which_trees_were_cut_short():
    stats = {"tree_depth": np.full((4, 9), 5), "reached_max_treedepth": np.eye(4, 9)}
    assert diagnostics.of_chains({"x": noise(4, 9)}, stats).at_max_depth == 4
