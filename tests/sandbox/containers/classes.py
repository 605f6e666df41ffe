"""A private paper with a data file and a figure, for grading in more than one way."""

import json
import shutil
from pathlib import Path

from tests.course.authoring import students
from tests.course.classroom import Classroom
from tests.course.markers import tiny_project

AREAS = "site,area\nA,1.25\nB,2.5\nC,4.75\n"


def projects(room):
    """A course in which Ann's paper is graded, and its figure drawn."""
    room.roster("id\nann")
    room.folder({"source/quiz/sites/areas.csv": AREAS}, "course")
    students.release(room, project=Path(tiny_project.__file__).read_text("utf-8"))
    work = students.copy(
        room,
        my_paper="from companion import my_paper\npaper = my_paper('ann')",
        working_draw=tiny_project.WORKING,
        draw=tiny_project.DRAW,
    )
    students.hand_in(room, ann=work)
    room.run("course", "rerun", "quiz")
    return room


def graded_again(original, home, name):
    shutil.copytree(original.root, (room := Classroom(home)).root)
    assert "code runs in" in room.grade(None, "--again")
    assert "code runs in" in room.run("course", "rerun", name, "--again")
    return room


def reruns(room):
    kept = json.loads((room.root / "autograded/ann/quiz/.rerun.json").read_bytes())
    assert not kept["fault"]
    assert not kept["troubles"]
    assert "Sites: 3" in str(kept["outputs"])
    return kept["outputs"]
