"""Every exported mark is its own student's, or is withheld with a reason."""

from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from companion.course.lms.systems import SYSTEMS
from tests.course.classroom import Classroom, notebook
from tests.course.lms.downloads import (
    Pupil,
    export,
    exported,
    file_name,
    receipt,
    sheet,
)

pytestmark = pytest.mark.slow

NAMES = [
    ("Sam", "Lee"),
    ("Ann", "Ash"),
    ("Bo", "Birk"),
    ("Zoë", "Dahl"),
    ("Cy", "Cruz"),
]
NAMES += [("Di", "Roe"), ("Lee", "Sam")]
USUALLY = st.sampled_from([True, True, True, False])
ROSTERS = {
    "the sheet": "",
    "typed": "username,student number,email,name,group",
    "untyped": "id,other ids,notes,name,group",
}


@st.composite
def pupils(draw):
    """The system's ids, the university's and the groups' are all drawn from 1 to 6."""
    ids, numbers = (draw(st.permutations(range(1, 7))) for _ in range(2))
    return [
        Pupil(
            *draw(st.sampled_from(NAMES)),
            f"user{'abcdef'[i]}",
            ids[i],
            numbers[i],
            f"Team {draw(st.integers(1, 3))}",
        )
        for i in range(draw(st.integers(3, 6)))
    ]


def roster(system, kind, listed, teams):
    if kind == "the sheet":
        return sheet(system, listed, teams=teams)
    rows = [f"{p.user},{p.number},{p.email},{p.name},{p.team}" for p in listed]
    return "\n".join([ROSTERS[kind], *rows])


@pytest.mark.parametrize("teams", [False, True], ids=["alone", "in teams"])
@pytest.mark.parametrize("system", SYSTEMS)
@settings(
    max_examples=settings().max_examples // 5 + 1, deadline=None, derandomize=True
)
@given(everyone=pupils(), kind=st.sampled_from([*ROSTERS, None]), data=st.data())
def test_each_mark_reaches_its_own_row_or_none(system, teams, everyone, kind, data):
    def some():
        return [p for p in everyone if data.draw(USUALLY)] or everyone[:1]

    listed, in_sheet, senders = some(), some(), some()
    if system == "Brightspace" and not teams:
        # Its files give only a name. A namesake who is in no list cannot be known of.
        known = in_sheet + (listed if kind else [])
        in_sheet += [p for p in senders if p not in known and twin(p, everyone)]
    if teams:
        senders = list({p.team: p for p in senders}.values())
    work = {p: i + 1 for i, p in enumerate(senders)}  # an answer is its mark, in tenths
    files = {}
    for p, mark in work.items():
        files[file_name(system, p, teams and int(p.team[-1]))] = notebook(str(mark))
        files |= receipt(p) if system == "Blackboard" and not teams else {}
    earned = {
        p: f"0.{mark}"
        for sender, mark in work.items()
        for p in everyone
        if p == sender or (teams and p.team == sender.team)
    }

    with TemporaryDirectory() as home:
        room, text = Classroom(Path(home)), sheet(system, in_sheet, teams=teams)
        if kind:
            room.roster(roster(system, kind, listed, teams))
        room.grade(room.zip(files))
        if teams and system != "Moodle" and kind in (None, "the sheet"):
            path = room.folder({"t.csv": roster(system, "typed", everyone, teams)})
            room.run("course", "roster", path / "t.csv", "--set", "ps1")
        room.run(
            "course", "roster", room.folder({"s.csv": text}) / "s.csv", "--set", "1"
        )
        room.grade()
        for student, status in room.column("status").items():
            if status == "graded":
                room.mark_by_hand(student, int(room.written(student)) / 10)
        try:
            output = export(room, text)
            cells = dict(zip(in_sheet, exported(room), strict=True))
        except AssertionError as refusal:
            output, cells = str(refusal), dict.fromkeys(in_sheet, "")
            assert "No row of sheet.csv" in output
        handed_in = [s for s, x in room.column("status").items() if x != "missing"]

    for p, cell in cells.items():
        assert cell in ("", earned.get(p))
        known = not kind or p in listed
        by_name = not teams and (
            system == "Brightspace" or (system, kind) == ("Moodle", None)
        )
        if p in earned and known and not (by_name and twin(p, everyone)):
            assert cell == earned[p], output
    if "No row of sheet.csv" not in output:
        lines = [x for x in output.splitlines() if x.startswith("No mark for ")]
        told = sum(line.partition(": ")[0].count(", ") + 1 for line in lines)
        assert told + len([*filter(None, cells.values())]) == len(handed_in)


def twin(pupil, everyone):
    """Whether another has their name, with its words in either order."""
    counts = Counter(frozenset(p.name.split()) for p in everyone)
    return counts[frozenset(pupil.name.split())] > 1
