"""The jobs that need no JAX, which crashes under Wine. See .ci/wine."""

import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

WORKBOOK, COURSE, GIVEN = Path("cahier de Zoë"), Path("cours d'été"), Path("copies")
PS1 = "ps1_growth_curves.ipynb"


def run(*arguments, code=0):
    result = subprocess.run(
        [sys.executable, "-m", "companion", *map(str, arguments)],
        env=os.environ | {"PYTHONIOENCODING": "utf-8"},
        capture_output=True,
        encoding="utf-8",
    )
    assert result.returncode == code, result.stdout + result.stderr
    print("ok: companion", *arguments, flush=True)
    return " ".join((result.stdout + result.stderr).split())


def student():
    run("start", WORKBOOK, "--no-open", "--solutions")
    for name in (PS1, "ps2_pymc_models.ipynb"):
        assert "10 of 10" in (said := run("check", WORKBOOK / "solutions" / name)), said

    notebook = json.loads((WORKBOOK / "solutions" / PS1).read_bytes())
    [cell] = [cell for cell in notebook["cells"] if cell["id"] == "log_power_curve"]
    cell["source"] = "def log_power_curve(age, a, b):\n    return a + b * age"
    (WORKBOOK / "essai.ipynb").write_text(json.dumps(notebook), encoding="utf-8")
    assert "10 of 10" not in run("check", WORKBOOK / "essai.ipynb")


def reader():
    table = "Hôpital;y;n\nÉté;4;50\nB;9;61\nC;2;47\nD;12;58\n"
    Path("mes données.csv").write_text(table, encoding="utf-8")
    options = ["--group", "hôpital", "--out", "résultats 1"]
    assert "theta[Été]" in run("fit", "rats", "mes données.csv", *options)
    assert Path("résultats 1/forest.png").stat().st_size
    assert "Use these 4,000 draws" in run("fit", "growth", "--out", "croissance")


def instructor():
    GIVEN.mkdir()
    shutil.copy(WORKBOOK / "solutions" / PS1, GIVEN / "Zoë.ipynb")
    shutil.copy(WORKBOOK / PS1, GIVEN / "Jo Roe.ipynb")
    assert "Install Docker or Podman" in run("grade", GIVEN, "--course", COURSE, code=1)
    assert not COURSE.exists()
    run("grade", GIVEN, "--course", COURSE, "--unconfined")
    lines = (COURSE / "grades.csv").read_text(encoding="utf-8").splitlines()
    marks = {row["student"]: row["auto_score"] for row in csv.DictReader(lines)}
    assert marks == {"Zoë": "10", "Jo Roe": "0"}, marks


if __name__ == "__main__":
    assert sys.platform == "win32"
    student()
    reader()
    instructor()
