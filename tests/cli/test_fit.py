import arviz as az
import pandas as pd
import pytest
from matplotlib.figure import Figure
from typer.testing import CliRunner

from companion import growth, rats
from companion.cli import app
from companion.inference import diagnostics

NO_N = "There is no column 'n'. The columns are 'y', 'size'. Say which it is with --n"


def run(*arguments):
    return CliRunner().invoke(app, ["fit", *map(str, arguments)])


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def one_figure(monkeypatch):
    monkeypatch.setattr(rats.plots, "figures", lambda fit: {"only": Figure((1, 1))})


def test_a_workbook_with_its_own_headers_gives_the_same_fit_as_the_library(tmp_path):
    table = rats.load_hospitals()
    table.loc[0, "group"] = "+$Zoë^$, 1"
    headers = {"group": "Hospital", "y": "Deaths", "n": "Operations"}
    table.rename(columns=headers).to_excel(tmp_path / "t.xlsx", index=False, startrow=2)
    options = ["--y", "deaths", "--n", "operations", "--group", "hospital", "--seed", 3]
    out = tmp_path / "new" / "results"
    result = run("rats", tmp_path / "t.xlsx", "--out", out, *options)
    assert result.exit_code == 0, result.output

    expected, saved = rats.fit(table, seed=3), az.from_netcdf(out / "draws.nc")
    assert saved["posterior"].to_dataset().equals(expected["posterior"].to_dataset())
    assert str(diagnostics.read(saved)) in result.output
    summary = pd.read_csv(out / "summary.csv", index_col=0)
    pd.testing.assert_frame_equal(summary, rats.summary(expected))
    assert "theta[+$Zoë^$, 1]" in summary.index
    assert {"four_panels.png", "forest.png", "trace.png"} <= set(contents(out))


def test_growth_from_semicolons_and_decimal_commas(tmp_path):
    table = growth.load().replace({"Albertosaurus": "_$A^$"})
    saved = table.rename(columns={"taxon": "Art", "mass": "Masse (kg)"})
    saved.to_csv(tmp_path / "t.csv", sep=";", decimal=",", index=False)
    options = ["--taxon", "art", "--mass", "masse", "--pooling", "pooled"]
    result = run("growth", tmp_path / "t.csv", "--out", tmp_path, *options)
    assert result.exit_code == 0, result.output
    found = az.from_netcdf(tmp_path / "draws.nc")["posterior"].to_dataset()
    assert found.equals(growth.fit(table, pooling="pooled")["posterior"].to_dataset())
    assert "b[_$A^$]" in result.output


@pytest.mark.usefixtures("one_figure")
def test_earlier_results_are_replaced_only_when_asked(tmp_path):
    assert run("rats", "--out", tmp_path).exit_code == 0
    (tmp_path / "mine.png").write_bytes(b"mine")
    before = contents(tmp_path)
    refused = run("rats", "--out", tmp_path, "--seed", 1)
    assert (refused.exit_code, contents(tmp_path)) == (1, before)
    assert "--overwrite" in refused.output

    replaced = run("rats", "--out", tmp_path, "--seed", 1, "--overwrite")
    assert "not from this fit: mine.png" in replaced.output
    assert contents(tmp_path)["summary.csv"] != before["summary.csv"]
    assert contents(tmp_path)["mine.png"] == b"mine"


@pytest.mark.usefixtures("one_figure")
def test_a_failed_save_leaves_earlier_results_whole(tmp_path, monkeypatch):
    def full_disk(*args, **kwargs):
        raise OSError("No space left on device")

    run("rats", "--out", tmp_path)
    before = contents(tmp_path)
    monkeypatch.setattr("matplotlib.image.imsave", full_disk)
    result = run("rats", "--out", tmp_path, "--seed", 1, "--overwrite")
    assert (result.exit_code, contents(tmp_path)) == (1, before)


@pytest.mark.slow
def test_an_untrustworthy_fit_is_not_saved(tmp_path, monkeypatch):
    monkeypatch.setattr(diagnostics, "MAX_RHAT", 0.5)
    monkeypatch.setattr("companion.rats.fitting.EFFORTS", [(1, 0.8)])
    result = run("rats", "--out", tmp_path / "out", "--engine", "blackjax")
    assert result.exit_code == 1
    assert "falls short" in result.output
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("model", "content", "message"),
    [
        ("rats", "Y;N\n1;5\n\n7;6\n", "Row 4, column 'Y': 7 is more than the 6"),
        (
            "rats",
            "y,size\n1,5\n",
            NO_N,
        ),
        ("growth", "taxon,age,mass\nA,0,5\n", "Row 2, column 'age': '0' is not"),
    ],
)
def test_a_bad_table_gets_one_line(tmp_path, model, content, message):
    (tmp_path / "t.csv").write_text(content, encoding="utf-8")
    result = run(model, tmp_path / "t.csv", "--out", tmp_path / "out")
    assert result.exit_code == 1
    assert result.output.startswith(f"Error: {message}")
    assert result.output.count("\n") == 1
    assert not (tmp_path / "out").exists()


def test_a_misfit_is_printed_and_saved_with_its_draws(tmp_path, one_figure, recwarn):
    table = pd.DataFrame({"y": [20, 23, 18, 25, 19, 22, 21, 17, 190], "n": 200})
    table.to_csv(tmp_path / "t.csv", index=False)
    result = run("rats", tmp_path / "t.csv", "--out", tmp_path / "out")
    assert result.exit_code == 0, result.output
    verdict = (tmp_path / "out" / "diagnostics.txt").read_text(encoding="utf-8")
    assert verdict.startswith("The model misses the data")
    assert "Group '9', with 190 of 200" in verdict
    assert verdict in result.output
    assert not any("misses" in str(warning.message) for warning in recwarn)
    assert not diagnostics.read(az.from_netcdf(tmp_path / "out" / "draws.nc")).trusted


@pytest.mark.filterwarnings("error")
def test_a_row_of_totals_is_noted_in_one_plain_line(tmp_path, one_figure):
    rows = "group,y,n\nA,2,20\nB,5,30\nC,4,25\nTotal,11,75\n"
    (tmp_path / "t.csv").write_text(rows)
    result = run("rats", tmp_path / "t.csv", "--out", tmp_path / "out")
    assert result.exit_code == 0, result.output
    assert result.stderr == "Note: Row 5 is the total of the others, and is left out.\n"
