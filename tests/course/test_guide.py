"""The instructor's guide, followed from top to bottom."""

import csv
import shlex
import subprocess
from pathlib import Path

import pytest

from companion import content
from tests.course.classroom import AGE_NOT_LOGGED, CONFINEMENT, PS1, companion, notebook
from tests.course.guide import BLOCKS

pytestmark = pytest.mark.slow

SHEET = """\
Student,ID,SIS Login ID,Problem set 1 (9)
    Points Possible,,,12.00
"Doe, Jane",1,jdoe,
"Lee, Sam",2,slee,
"""


def test_a_term_from_first_day_to_final_marks(room, monkeypatch):
    monkeypatch.chdir(room.home)
    room.root = Path("stats").resolve()
    work = notebook("Mine.", solved=True, log_power_curve=AGE_NOT_LOGGED)
    room.folder({"gradebook.csv": SHEET, "submissions/jdoe.ipynb": notebook()}, ".")
    room.folder({f"jdoe/{PS1}/{PS1}.ipynb": work}, "collected")
    archive = room.zip(
        {"doejane_1_8_a.ipynb": notebook(), "leesam_LATE_2_9_a.ipynb": work}
    )
    archive.rename("submissions.zip")
    room.folder(
        {f"{PS1}/{PS1}.ipynb": content.solutions()[0].read_bytes()}, "solutions"
    )

    for language, code in BLOCKS:
        if language == "toml":
            (room.root / "course.toml").write_text(code, encoding="utf-8")
        elif "formgrader" in code:  # test_formgrader.py runs it, with a browser
            room.mark_by_hand("slee", 2)
        elif code.startswith("companion"):
            for _, *words in map(shlex.split, code.splitlines()):
                companion(*words, *CONFINEMENT * (words[0] == "grade"))
        else:
            subprocess.run(["bash", "-ec", code], check=True)

    assert Path("quick/grades.csv").exists()
    assert room.column("final") == {"jdoe": "yes", "slee": "yes"}
    assert Path("upload.csv").read_text().splitlines()[-1] == '"Lee, Sam",2,slee,9.8'
    assert Path("stats/release/quiz/quiz.ipynb").exists()
    assert Path("autograder.zip").exists()
    [stock] = csv.DictReader(Path("plain/grades.csv").read_text().splitlines())
    assert float(stock["score"]) == float(room.rows()["slee"]["auto_score"]) == 9
