"""The file of marks that a marker's page saves. It is read whole, or refused."""

import json
import math
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from sqlite3 import Row
from typing import Any

from companion import files
from companion.course import names
from companion.course.layout import Course

FORMAT = 1
SAVE = "Ask its marker to press Save marks, and to send the file that this makes."


@dataclass(frozen=True)
class Entry:
    """A marker's mark for one answer.

    Attributes:
        code: The answer's.
        ticked: The numbers of the rubric's items that it earned, from 1.
        time: When they last changed it, by their own clock.
    """

    code: str
    mark: float
    ticked: list[int]
    comment: str
    time: datetime


@dataclass(frozen=True)
class Marks:
    """One file. `dealt` has the rows of all that its marker was given, by code."""

    marker: str
    split: int
    entries: list[Entry]
    dealt: dict[str, Row]


def label(course: Course, problem_set: str, split: str, marker: str) -> dict[str, Any]:
    """What a page copies into its file, to say where that belongs."""
    return {
        "companion_marks": FORMAT,
        "course": _tag(course),
        "set": problem_set,
        "split": split,
        "marker": marker,
    }


def read(course: Course, problem_set: str, path: Path) -> Marks:
    """Raises a `ValueError` that names the file, if anything at all is wrong with it."""
    try:
        return _marks(course, problem_set, _parse(path.read_bytes()))
    except ValueError as error:
        raise ValueError(names.printable(f"{path} {error}")) from None


def _tag(course: Course) -> str:
    return files.digest("markers", course.seed)[:12]


def _parse(data: bytes) -> Any:
    if data.lstrip().startswith(b"<"):
        raise ValueError(f"is a web page, and not the file of marks. {SAVE}")
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        raise ValueError(f"is damaged, or is no file of marks. {SAVE}") from None


def _marks(course: Course, problem_set: str, saved: Any) -> Marks:
    match saved:
        case {"companion_marks": int(version)} if version > FORMAT:
            raise ValueError("is from a newer version of the companion. Upgrade it.")
        case {
            "companion_marks": int(),
            "course": str(tag),
            "split": str(id),
            "marker": str(marker),
            "marks": list(given),
        }:
            marker = names.printable(marker)
        case _:
            raise ValueError(f"is damaged, or is no file of marks. {SAVE}")
    query = "SELECT * FROM companion_split WHERE id = ?"
    split = course.db.execute(query, [names.printable(id)]).fetchone()
    if split is None and tag != _tag(course):
        raise ValueError("is from another course.")
    if split is None:
        raise ValueError(
            "is from a split that this gradebook does not have. Was that made in a copy "
            "of the course?"
        )
    if split["problem_set"] != problem_set:
        raise ValueError(f"has marks for {split['problem_set']}, not {problem_set}.")
    query = "SELECT * FROM companion_dealt WHERE split = ? AND marker = ?"
    dealt = {row["id"]: row for row in course.db.execute(query, [id, marker])}
    if not dealt:
        raise ValueError(f"is from {marker!r}, who is no marker in that split.")
    questions = json.loads(split["questions"])
    entries = [e for one in given if (e := _entry(one, dealt, questions))]
    if len({entry.code for entry in entries}) < len(entries):
        raise ValueError(f"is damaged: it marks an answer twice. {SAVE}")
    return Marks(marker, split["number"], entries, dealt)


def _entry(
    saved: Any, dealt: dict[str, Row], questions: dict[str, Any]
) -> Entry | None:
    """None for an answer that was begun, and has no mark yet."""
    match saved:
        case {"code": str(code)} if code not in dealt:
            raise ValueError(
                f"has a mark for {code[:20]!r}, which its marker was not given in that "
                "split."
            )
        case {"code": str(), "mark": None}:
            return None
        case {
            "code": str(code),
            "mark": int(mark) | float(mark),
            "ticked": list(ticked),
            "other": str(other),
            "comment": str(comment),
            "time": str(time),
        } if not isinstance(mark, bool):
            question = dealt[code][
                "question"
            ]  # in a paper, each has a rubric of its own
            points, items = questions.get(f"{question} {code}") or questions[question]
        case _:
            raise ValueError(f"is damaged: one of its marks cannot be read. {SAVE}")
    if not 0 <= mark <= points:
        raise ValueError(f"gives {code} a mark of {mark}, which is out of {points:g}.")
    try:
        worth = dict(enumerate(items, start=1))
        total = sum(worth.pop(item) for item in ticked)
        meant = float(other.replace(",", ".")) if other.strip() else total
        moment = datetime.fromisoformat(time).astimezone(UTC)
        sound = math.isclose(mark, meant, abs_tol=1e-4) and 1970 <= moment.year < 9999
    except (KeyError, TypeError, ValueError, OverflowError):
        sound = False
    if not sound:
        raise ValueError(f"is damaged: its entry for {code} does not add up. {SAVE}")
    comment = comment.encode(errors="replace").decode().strip()
    return Entry(code, float(mark), sorted(ticked), comment, moment)
