"""A release for hosted notebooks, and the marks that its notebook then gets."""

import json
import subprocess
import sys
import zipfile
from importlib.metadata import Distribution, requires
from pathlib import Path

import nbformat
import pytest

from companion import home
from companion.course.authoring import wheel
from companion.course.authoring.catalogue import Sets
from companion.course.layout import open_course
from companion.notebooks import hosted
from companion.workbook import checking
from tests.course.authoring.students import copy, hand_in, release, run, stripped
from tests.course.classroom import AGE_NOT_LOGGED, PS1, notebook

URL = "https://github.com/owner/name"


def test_the_wheel_is_the_whole_package_and_remembers_its_home(tmp_path, monkeypatch):
    monkeypatch.setenv(home.SETTING, URL)
    (old := tmp_path / "bayes_companion-0.1-py3-none-any.whl").touch()
    with zipfile.ZipFile(wheel.write(tmp_path)) as archive:
        archive.extractall(tmp_path / "lib")
        names = archive.namelist()
    assert not old.exists()
    installed = Distribution.at(*tmp_path.glob("lib/*.dist-info"))
    assert [path.as_posix() for path in installed.files] == names
    assert installed.requires == requires(home.DISTRIBUTION)
    assert installed.entry_points.names == {"companion"}

    monkeypatch.delenv(home.SETTING)
    code = """from companion import content, home, rats
print(home.find().url, len(content.problem_sets()), len(rats.load()), content.ROOT.name)"""
    said = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path / "lib")
    assert said.decode().split() == [URL, "7", "71", "_content"]


@pytest.mark.slow
def test_a_set_with_a_wheel_is_marked_like_any_other(room, monkeypatch):
    def fingerprint():
        with open_course(room.root) as course:
            return Sets(course).fingerprint(PS1)

    room.settings("")
    assert "install" not in room.run("course", "release", "ps1")
    plain = fingerprint()
    room.run("course", "release", "ps1", "--wheel")
    said = room.run("course", "release", "ps1")  # it keeps its wheel
    [file] = room.root.glob(f"release/{PS1}/*.whl")
    assert said.count(file.name) == 1
    assert f'"{file.name}"' in copy(room, PS1).cells[1].source
    assert fingerprint() == plain  # so nothing is marked afresh

    monkeypatch.setenv(home.SETTING, URL)
    work = notebook(solved=True, log_power_curve=AGE_NOT_LOGGED)
    answers = {c["id"]: "".join(c["source"]) for c in json.loads(work)["cells"]}
    online = copy(room, PS1, **answers)
    from_site = nbformat.reads(hosted.prepare(notebook()).decode(), 4)
    hand_in(room, ann=nbformat.reads(work.decode(), 4), bo=online, cy=from_site)
    assert room.column("final")["cy"] == "yes"  # its links are not taken for an answer
    ann, bo = room.rows()["ann"], room.rows()["bo"]
    assert ann["auto_score"] == bo["auto_score"] == "9"
    assert (ann["notes"], ann["final"]) == (bo["notes"], bo["final"])
    page = room.feedback("bo").read_text(encoding="utf-8")
    assert hosted.ID not in page
    assert 'href="https://owner.github.io/name/chapters/01_twenty_fossils.html#' in page


@pytest.mark.slow
def test_a_paper_installs_from_the_home_before_it_opens(room, monkeypatch):
    monkeypatch.setenv(home.SETTING, URL)
    monkeypatch.setattr(checking, "_pack", None)
    room.roster("id,name\nann,Ann Lee\n")
    tiny = Path(__file__).with_name("tiny_paper.py").read_text()
    assert f"installed from {URL}." in release(room, tiny=tiny)
    opening = "from companion import my_paper\npaper = my_paper('ann')"
    paper = copy(room, my_paper=opening)
    assert next(c.id for c in paper.cells if c.cell_type == "code") == hosted.ID
    assert "paper of A. L." in run(paper)
    checking.PRACTICE.clear()

    room.run("course", "solution", "quiz", "ann", "--out", room.home / "solved.ipynb")
    hand_in(room, ann=stripped(nbformat.read(room.home / "solved.ipynb", 4)))
    row = room.rows("quiz")["ann"]
    assert row["auto_score"] == row["auto_max"] != "0"
