"""A paper on Gradescope goes by the submission's metadata, and gives nothing away."""

import json
import sys
import zipfile

import pytest

from companion.course.gradescope.__main__ import autograde
from tests.course.classroom import CONFINEMENT, Classroom

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="Gradescope is Linux."),
]


def test_it_marks_by_who_handed_in_and_says_the_same_at_once(paper, tmp_path):
    home = tmp_path / "autograder"
    paper.room.run("course", "gradescope", "quiz", "--out", tmp_path / "built.zip")
    with zipfile.ZipFile(tmp_path / "built.zip") as built:
        built.extractall(
            home / "source", [n for n in built.namelist() if n[:3] != "lib"]
        )
    assert "Ann Lee" not in (home / "source/course/roster.csv").read_text()

    def hand_in(work, *users):
        Classroom(home).folder({"mine.ipynb": paper.text(work)}, "submission")
        (home / "submission_metadata.json").write_text(json.dumps({"users": users}))
        results = autograde(home, confined=not CONFINEMENT)
        shown = {kind: "" for kind in ("visible", "hidden", "after_published")}
        for test in results["tests"]:
            shown[test["visibility"]] += test["output"]
        return results["score"], results["output"] + shown["visible"], shown

    ann, bo = {"email": "A.Lee@example.org", "sid": None}, {"sid": "bo"}
    score, at_once, _ = hand_in(paper.work("ann"), ann)
    assert score == 5
    assert hand_in(paper.work("bo", "bo"), ann, bo)[:2] == (5, at_once)

    *seen, later = hand_in(paper.work("ann", curve="def curve(x): open('mine')"), ann)
    assert seen == [3, at_once]
    assert "awaits your instructor" in later["after_published"]

    *seen, later = hand_in(paper.work("bo", "bo"), ann)
    assert seen == [0, at_once]
    assert "that of bo" in later["hidden"]
    assert " bo" not in later["after_published"]

    for users in ([], [{"email": "ann@example.com", "name": "Ann Lee"}], [ann | bo]):
        score, words, _ = hand_in(paper.work("ann", "ann"), *users)
        assert score == 0
        assert "cannot tell which paper is yours" in words
