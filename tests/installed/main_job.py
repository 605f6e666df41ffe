"""The three users' main jobs, done with an installed package. See .ci/installed.

It runs in that package's own environment, outside the repository, without pytest.
"""

import csv
import json
import shutil
import subprocess
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path

import companion

COMMAND = shutil.which("companion", path=sysconfig.get_path("scripts"))
WORKBOOK, COURSE = Path("cahier de Zoë"), Path("cours d'été")


def run(*arguments, code=0):
    command = [COMMAND, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert result.returncode == code, result.stdout + result.stderr
    print("ok: companion", *arguments, flush=True)
    return " ".join((result.stdout + result.stderr).split())


def student():
    run("start", WORKBOOK, "--no-open", "--solutions")
    assert len([*WORKBOOK.glob("chapters/*.ipynb")]) == 16
    assert len(companion.datasets.load_ships()) == 34
    assert len(companion.datasets.load_cloth()) == 32
    assert "Total 70 of 70" in run("check", WORKBOOK / "solutions")

    notebook = json.loads((WORKBOOK / "ps5_jacobians.ipynb").read_bytes())
    [cell] = [cell for cell in notebook["cells"] if cell["id"] == "positive"]
    cell["source"] = "def positive(z):\n    return jnp.exp(z), -z"
    (WORKBOOK / "essai.ipynb").write_text(json.dumps(notebook), encoding="utf-8")
    verdict = companion.judge("positive", lambda z: (2.718281828459045**z, -z))
    assert verdict.mistake == "log_det_negated"
    assert verdict.title in run("check", WORKBOOK / "essai.ipynb")


def reader():
    table = "Hôpital;y;n\nÉté;4;50\nB;9;61\nC;2;47\nD;12;58\n"
    Path("mes données.csv").write_text(table, encoding="utf-8")
    options = ["--group", "hôpital", "--out", "résultats 1"]
    assert "theta[Été]" in run("fit", "rats", "mes données.csv", *options)
    assert Path("résultats 1/forest.png").stat().st_size
    for engine in ("pymc", "blackjax"):
        options = ["--pooling", "pooled", "--engine", engine, "--out", engine]
        assert "Use these 4,000 draws" in run("fit", "growth", *options)

    if find_spec("jupyter_book"):
        run("book", "--no-open", "--chapter", "1")
        [page] = Path("_build/preview").rglob("01_twenty_fossils.html")
        assert "<img" in page.read_text(encoding="utf-8")
    else:
        assert "`book` extra" in run("book", code=1)


def instructor():
    (handed_in := Path("copies rendues")).mkdir()
    shutil.copy(WORKBOOK / "solutions/ps5_jacobians.ipynb", handed_in / "Zoë.ipynb")
    shutil.copy(WORKBOOK / "ps5_jacobians.ipynb", handed_in / "Jo Roe.ipynb")
    # Elsewhere it would need Docker, which .ci/container tries.
    trusting = ["--unconfined"] * (sys.platform != "linux")
    run("grade", handed_in, "--course", COURSE, *trusting)
    lines = (COURSE / "grades.csv").read_text(encoding="utf-8").splitlines()
    marks = {row["student"]: row["auto_score"] for row in csv.DictReader(lines)}
    assert marks == {"Zoë": "10", "Jo Roe": "0"}, marks
    run("course", "release", "ps1", "--course", COURSE)
    run("course", "gradescope", "ps5", "--course", COURSE, "--out", "à envoyer.zip")


if __name__ == "__main__":
    assert Path(companion.__file__).is_relative_to(sys.prefix), companion.__file__
    student()
    reader()
    instructor()
