import pandas as pd
import pytest
from typer.testing import CliRunner

from companion import growth, rats
from companion.cli import app

ODD = "=cmd\x1b[2J"


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


@pytest.fixture(scope="module")
def fits(tmp_path_factory):
    """A folder of saved fits, and the same fits in memory."""
    folder = tmp_path_factory.mktemp("fits")
    wards = (
        rats.load_hospitals()
        .replace({"A": ODD})
        .set_axis(["Ward", "Died", "n"], axis=1)
    )
    made = {
        "wards": rats.fit(wards, names={"group": "ward", "y": "died"}),
        "rats": rats.fit(),
        "pooled": growth.fit(pooling="pooled", priors="published"),
        "unpooled": growth.fit(priors="published"),
    }
    for name, fit in made.items():
        (folder / name).mkdir()
        fit.to_netcdf(folder / name / "draws.nc", engine="h5netcdf")
    own = made["pooled"].copy()
    own.attrs = {}
    own.to_netcdf(folder / "own.nc", engine="h5netcdf")
    (folder / "table.csv").write_text("y,n\n1,2\n")
    return folder, made


@pytest.fixture
def made(fits, monkeypatch):
    monkeypatch.chdir(fits[0])
    return fits[1]


def test_predicted_counts_are_the_librarys_under_the_users_names(made, tmp_path):
    out = tmp_path / "next.csv"
    result = run("predict", "wards", "--n", 80, "--level", 0.8, "--out", out)
    assert result.exit_code == 0, result.output
    assert "80% predictive interval are for 'Died'" in result.output
    assert "\x1b" not in result.output
    saved = pd.read_csv(out, index_col="Ward")
    assert saved.index[0] == f"'{ODD}"  # so that a spreadsheet runs no formula
    expected = rats.predict(made["wards"], 80, level=0.8).to_dataframe()
    pd.testing.assert_frame_equal(saved.set_axis(expected.index), expected)
    assert "--overwrite" in run("predict", "wards", "--out", out).output

    assert (
        run("predict", "rats", "--only", 71, "--out", out, "--overwrite").exit_code == 0
    )
    assert pd.read_csv(out)[["group", "n"]].to_numpy().tolist() == [[71, 14]]
    assert "11 more rows" in run("predict", "rats").output


def test_predicted_masses_for_a_new_taxon_are_the_librarys(made, tmp_path):
    out = tmp_path / "new.csv"
    result = run(
        "predict", "pooled/draws.nc", "--new", "--age", 5, "--age", 40, "--out", out
    )
    assert "outside those seen in the table" in result.stderr
    expected = growth.predict(made["pooled"], [5, 40], new=True).to_dataframe()
    pd.testing.assert_frame_equal(pd.read_csv(out), expected.reset_index())
    assert run("predict", "pooled", "--only", "Gorgosaurus").stderr == ""
    assert "'Daspletosaurus'" in run("predict", "pooled", "--age", 3).stderr


def test_a_comparison_has_the_exact_scores_and_takes_an_own_fit(made, tmp_path):
    result = run("compare", "unpooled", "pooled", "own.nc", "--out", tmp_path / "c.csv")
    assert result.exit_code == 0, result.output
    elpd = pd.read_csv(tmp_path / "c.csv", index_col="model")["elpd"]
    assert [*elpd[["unpooled", "pooled"]]] == pytest.approx([-5.2602, 0.9823], abs=2e-4)
    assert elpd["own.nc"] == pytest.approx(
        growth.loo(made["pooled"], refit="none").total
    )
    assert "The score of own.nc is unreliable" in result.output


def test_from_a_table_with_age_zero_and_no_taxon_to_a_prediction(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = "Pup,Day,Grams\nA,0,6\nA,7,15\nA,14,31\nB,0,5\nB,7,14\nB,14,25\n"
    (tmp_path / "t.csv").write_text(rows)
    fit = ["fit", "growth", "t.csv", "--age", "day", "--mass", "grams", "--out", "fit"]
    assert "--age-offset" in run(*fit).output
    assert (
        run(*fit, "--age-offset", 21, "--animal", "pup", "--no-figures").exit_code == 0
    )
    assert list(tmp_path.glob("fit/*.png")) == []
    result = run("predict", "fit", "--out", "p.csv")
    assert "'Pup' are treated as independent" in result.stderr
    found = pd.read_csv("p.csv", index_col="Day")
    assert list(found.index) == [0, 7, 14]
    assert found["predictive_low"][0] < 5 < 6 < found["predictive_high"][0] < 14


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("predict nowhere", "There is no fit at nowhere"),
        ("predict table.csv", "not a saved fit"),
        ("predict own.nc", "not a fit of one of the book's models"),
        ("predict rats --age 3", "--age is for a fit of growth"),
        ("predict pooled --n 3", "--n is for a fit of counts"),
        ("predict pooled --age 0", "above zero"),
        ("predict pooled --only rex", "no 'rex'. It has 'Albertosaurus'"),
        ("predict unpooled --new", "--pooling pooled"),
        ("predict rats --level 95", "between 0 and 1"),
        ("predict rats --out rats/draws.nc --overwrite", "ends in .csv"),
        ("compare pooled pooled", "two or more"),
        ("compare pooled rats", "cannot be compared"),
        ("compare wards rats", "same table"),
        ("compare wards rats --method waic", "--method is for"),
    ],
)
def test_a_bad_request_gets_one_line(made, command, message):
    result = run(*command.split())
    assert result.exit_code == 1
    assert message in result.output
    assert result.output.count("\n") == 1
