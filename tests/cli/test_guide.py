"""The guide to fitting one's own table, from top to bottom."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from companion import content, growth, rats
from companion.cli import app

GUIDE = (content.BOOK / "guides/own_data.md").read_text(encoding="utf-8")


def blocks(language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", GUIDE, re.DOTALL))


@pytest.fixture(autouse=True)
def tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    headers = {"group": "hospital", "y": "deaths", "n": "operations"}
    rats.load_hospitals().rename(columns=headers).to_csv("surgery.csv", index=False)
    rng, chick, days = (
        np.random.default_rng(0),
        np.arange(18).repeat(8),
        np.arange(0, 22, 3),
    )
    chicks = pd.DataFrame(
        {"Chick": chick, "Diet": chick % 2, "Time": np.tile(days, 18)}
    )
    noise = rng.normal(0, 0.2, 18)[chick] + rng.normal(0, 0.05, len(chick))
    chicks["weight"] = 40 * (1 + chicks["Time"] / 21) ** 2 * np.exp(noise)
    chicks.to_csv("chicks.csv", index=False)


def test_its_commands_run(monkeypatch):
    for study in (growth, rats):
        monkeypatch.setattr(study.plots, "figures", lambda fit: {})
    said = []
    for line in blocks("console").replace("\\\n", "").splitlines():
        result = CliRunner().invoke(app, shlex.split(line)[2:])
        assert result.exit_code == 0, result.output
        said.append(result.output)
    *_, by_diet, _, by_chick, _, compared = said
    assert "'Chick' tend to lie on one side" in by_diet
    assert "treated as independent" not in by_chick
    assert "each has the best score. It leads every other" in compared


@pytest.mark.slow
def test_its_python_runs_and_finds_the_two_populations_level():
    names = {}
    exec(blocks("python"), names)
    assert abs(names["ranking"]["difference"]).max() < 1
