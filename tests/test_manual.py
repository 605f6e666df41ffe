"""The manual's examples run, and give what it shows.

The instructor's guide is followed in course/test_guide.py, and the book's build runs the
code in the other pages.
"""

import re
import shlex
import subprocess
import sys

import pytest

from companion import content, rats
from companion.publishing import site
from tests.course.authoring import tiny_paper
from tests.course.classroom import CONFINEMENT, companion, notebook

README = (content.ROOT / "README.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", README, re.DOTALL)


def test_its_feedback_is_real():
    shown = subprocess.check_output(
        [sys.executable, "-c", blocks("python")[0]], text=True
    )
    assert shown == blocks("text")[0]


def test_its_fits_run():
    names = {}
    exec(blocks("python")[1], names)
    assert {"growth", "rats"} <= set(names)


def test_its_links_lead_to_files():
    links = re.findall(r"\]\(([^)#]+)", README)
    assert links
    assert [link for link in links if not (content.ROOT / link).exists()] == []


def run_each(commands):
    """The output of each `companion` command, which opens no browser."""
    for command in commands:
        _, *words = shlex.split(command)
        opens = ["--no-open"] * (words[0] in ("start", "book"))
        yield companion(*words, *opens, *CONFINEMENT * (words[0] == "grade"))


@pytest.mark.slow
def test_its_table_of_commands_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(site, "build", lambda *_, **__: (tmp_path, "index.html"))
    rats.load_hospitals().to_csv("FILE", index=False)
    (tmp_path / "NOTEBOOK").write_bytes(notebook())
    (tmp_path / "SUBMISSIONS").mkdir()
    (tmp_path / "SUBMISSIONS/ann.ipynb").write_bytes(notebook())
    monkeypatch.setitem(sys.modules, "companion.papers.paper1", tiny_paper)  # for speed
    commands = re.findall(r"\| `(companion .*?)`", README)
    [release] = [command for command in commands if " release " in command]
    commands.remove(release)  # it needs a roster
    said = dict(zip((x.split()[1] for x in commands), run_each(commands), strict=True))
    checked, fitted, graded = said["check"], said["fit"], said["grade"]
    (tmp_path / "class.csv").write_text("id,name\nann,Ann Lee", encoding="utf-8")
    companion("course", "roster", "class.csv", "--course", "DIR")
    companion(*release.split()[1:])
    assert (tmp_path / "DIR/release/paper1/paper1.ipynb").exists()
    assert (tmp_path / "DIR/NAME.py").exists()
    assert "0 of 10" in checked
    assert "Use these 4,000 draws" in fitted
    assert "1 graded" in graded


def test_the_students_guide_from_top_to_bottom(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (content.BOOK / "guides/student.md").read_text(encoding="utf-8")
    monkeypatch.setitem(sys.modules, "companion.papers.paper1", tiny_paper)  # for speed
    _, one, every, *_ = run_each(
        re.findall(r"uv run --no-dev (companion [^`\n]*)", text)
    )
    assert "0 of 10" in one
    assert "0 of 70" in every
    assert (tmp_path / "workbook/solutions/ps5_jacobians.ipynb").exists()
    assert (tmp_path / "workbook/practice_solution.ipynb").exists()
