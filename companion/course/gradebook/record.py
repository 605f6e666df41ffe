"""What is kept of one marking, and how it changes the marks in the gradebook."""

import json
import re
import sqlite3
from dataclasses import asdict, dataclass, field, replace
from itertools import accumulate

from companion.course.authoring import data_files
from companion.course.database import by_hand, ensure
from companion.course.gradebook.assignment import Assignment
from companion.files import digest
from companion.grading.feedback.render import as_html
from companion.notebooks import Marked, cells
from companion.notebooks.reading import gist

type Added = list[tuple[str, str]]  # the type and source of a student's own cells

# Code may hold prose as a comment, as a string, in another script, or as bare words.
WORDS = re.compile(r"[#'\"]|[^\x00-\x7f]|\A\s*+(?:\S++\s++){9}\S")
MAX_SHOWN = 50_000  # characters of an answer, or of a student's own cells in all
MAX_FIGURES, MAX_FIGURE_CHARACTERS = 12, 10 * 2**20  # of one plotted answer


@dataclass(frozen=True)
class Check:
    """A verdict, as the pages need it. `html` is already escaped.

    `mistakes` has the title and section of each one named. Older records lack it.
    """

    earned: float
    points: float
    attempted: bool
    mistake: str
    title: str
    section: str
    html: str
    mistakes: list[list[str]] = field(default_factory=list)


@dataclass(frozen=True)
class Record:
    """One marking of one notebook.

    Attributes:
        checks: Each exercise's verdict.
        answers: The text of each answer, code or written, by its cell's id.
        added: The cells that the student added or changed.
        notes: What was repaired or skipped.
        doubts: Why a person must confirm an exercise's mark, by exercise.
        pictures: Pictures pasted into the text, as `data:` URIs of PNG, JPEG, GIF or
            WebP. The text refers to one as `attachment:<its key here>`.
        files: A hash of each file that came with the notebook, by its name.
        figures: Those that were saved with each plotted answer, as `data:` URIs.
        compared: Whether copying is looked for. In what 0.2.0 marked it is not, so
            that an upgrade leaves a course's `grades.csv` as it was.
        variant: In a paper, the id of the student whose variant it was marked by.
        story: That variant's, in Markdown.
        statements: That variant's, by question.
        structure: The choices that set that variant apart.
        data: A hash of each data file that the course gave it, by its name.
    """

    checks: dict[str, Check]
    answers: dict[str, str]
    added: Added
    notes: list[str]
    doubts: dict[str, str] = field(default_factory=dict)
    pictures: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    figures: dict[str, list[str]] = field(default_factory=dict)
    compared: bool = False
    variant: str = ""
    story: str = ""
    statements: dict[str, str] = field(default_factory=dict)
    structure: dict[str, str] = field(default_factory=dict)
    data: dict[str, str] | None = None

    @classmethod
    def of(
        cls, marked: Marked, notebook: cells.Notebook, release: cells.Notebook
    ) -> "Record":
        checks = {
            name: Check(
                v.earned,
                v.points,
                v.attempted,
                v.mistake or "",
                v.title,
                str(v.section or ""),
                str(as_html(v, link=False)),
                [[m.title, str(m.section or "")] for m in v.mistakes],
            )
            for name, v in marked.verdicts.items()
        }
        given = [
            *(cell["source"] for cell in release["cells"]),
            *marked.answers.values(),
        ]
        familiar = {"", *(gist(source.strip()) for source in given)}
        added, room = [], MAX_SHOWN
        for cell in notebook["cells"]:
            if gist(cell["source"].strip()) not in familiar and room > 0:
                added.append((cell["cell_type"], shorten(cell["source"], room)))
                room -= len(cell["source"]) + 100
        answers = {
            name: shorten(text, MAX_SHOWN) for name, text in marked.answers.items()
        }
        text = "\n".join([*answers.values(), *(source for _, source in added)])
        pictures = {
            k: v for k, v in notebook["metadata"]["pictures"].items() if k in text
        }
        files = {
            name: digest(path.read_bytes())
            for name, path in notebook["metadata"]["files"].items()
        }
        figures, notes = {}, [*marked.notes]
        for name, saved in marked.figures.items():
            sizes = zip(saved[:MAX_FIGURES], accumulate(map(len, saved)), strict=False)
            figures[name] = [
                uri for uri, size in sizes if size <= MAX_FIGURE_CHARACTERS
            ]
            if left := len(saved) - len(figures[name]):
                notes.append(
                    f"Figures of {name} that are only in the notebook: {left}."
                )
        found = notes, marked.doubts, pictures, files, figures
        supplied = notebook["metadata"]["supplied"]
        data = {name: data_files.digest(path) for name, path in supplied.items()}
        return cls(checks, answers, added, *found, compared=True, data=data)

    @property
    def earned(self) -> float:
        return round(sum(check.earned for check in self.checks.values()), 4)

    def as_asked(self, release: cells.Notebook) -> cells.Notebook:
        """The release, with the student's own paper in the cells that showed it."""
        if not self.variant:
            return release
        texts = {f"about_{name}": text for name, text in self.statements.items()}
        texts["my_story"] = self.story
        shown = []
        for cell in release["cells"]:
            name = cells.meta(cell).get("grade_id") or cell.get("id")
            if name in texts:
                text = {"cell_type": "markdown", "source": texts[name]}
                cell = {"id": name, "metadata": {}, **text}
            shown.append(cell)
        return release | {"cells": shown}

    @property
    def prose(self) -> list[str]:
        """Where a written answer may be, if it is not in its own cell."""
        return [s for kind, s in self.added if kind != "code" or WORDS.search(s)]


def shorten(text: str, limit: int) -> str:
    """Also valid Unicode, which JSON does not ensure."""
    more = "\n[The rest is in the submitted notebook.]" if len(text) > limit else ""
    return text[:limit].encode(errors="replace").decode() + more


def load(assignment: Assignment, notebook: str) -> Record | None:
    query = "SELECT record FROM companion_marking WHERE id = ? AND record NOT NULL"
    if (row := assignment.db.execute(query, [notebook]).fetchone()) is None:
        return None
    data = json.loads(row[0])
    data["checks"] = {name: Check(**check) for name, check in data["checks"].items()}
    data["added"] = [tuple(cell) for cell in data["added"]]
    return Record(**data)


def doubts(assignment: Assignment, notebook: str) -> dict[str, str]:
    """That field alone, as a whole record can be large."""
    query = (
        "SELECT json_extract(record, '$.doubts') FROM companion_marking WHERE id = ?"
    )
    [text] = assignment.db.execute(query, [notebook]).fetchone()
    return json.loads(text or "{}")


def save(
    assignment: Assignment,
    notebook: str,
    new: Record,
    release: cells.Notebook,
    flag: str = "",
) -> None:
    """Replace the automatic marks. A person's stay, flagged if their ground changed."""
    db, old = assignment.db, load(assignment, notebook)
    before = assignment.grades(notebook)
    given, blank = _stubs(release), blanks(new, release)
    # Only here can we be sure that there is nothing for a person to read.
    untouched = {
        name
        for name in blank
        if new.answers.get(name, "").strip() == given[name]
        if not (new.prose or new.files)
        if name not in new.figures or not (new.figures[name] or new.added)
    }
    automatic = cells.points(release, manual=False)
    for name, cell in assignment.graded.items():
        exercise, row = name.removeprefix("check_"), before.get(name)
        score = 0.0 if name in untouched else None
        if name in automatic:
            score = new.checks[exercise].earned
        needs = score is None or exercise in new.doubts
        if row and (by_hand(row) or _confirmed(row, old)):
            same = old and ground(old, name, blank) == ground(new, name, blank)
            same = old and same and _same_behind(old, new, name)
            if not same or row["needs_manual_grade"]:
                needs = needs or by_hand(row)
            elif row["manual_score"] is not None or _confirmed(row, old):
                needs = False
        keys = {"cell_id": cell, "notebook_id": notebook}
        ensure(db, "grade", keys, auto_score=score, needs_manual_grade=needs)
    for name, cell in assignment.commented.items():
        text = "No response." if name in untouched - {*new.doubts} else None
        keys = {"cell_id": cell, "notebook_id": notebook}
        ensure(db, "comment", keys, auto_comment=text)
    values = {"record": json.dumps(asdict(new)), "flag": flag}
    ensure(db, "companion_marking", {"id": notebook}, **values)


def clear(assignment: Assignment, notebook: str) -> None:
    """Take away the automatic marks, and leave what people did for later."""
    old = load(assignment, notebook)
    for row in assignment.grades(notebook).values():
        needs = row["needs_manual_grade"] or not (by_hand(row) or _confirmed(row, old))
        keys = {"id": row["id"]}
        ensure(assignment.db, "grade", keys, auto_score=None, needs_manual_grade=needs)


def _confirmed(grade: sqlite3.Row, record: Record | None) -> bool:
    """Whether this mark was in doubt, and a person has let it stand."""
    doubted = record and grade["name"].removeprefix("check_") in record.doubts
    return bool(doubted and not grade["needs_manual_grade"])


def _stubs(release: cells.Notebook) -> dict[str, str]:
    return {
        name: cell["source"].strip()
        for name, cell in cells.named(release).items()
        if cells.meta(cell)["solution"]
    }


def blanks(record: Record, release: cells.Notebook) -> set[str]:
    """The answers that are empty, or are as they were released."""
    return {
        name
        for name, stub in _stubs(release).items()
        if record.answers.get(name, "").strip() in ("", stub)
    }


def behind(record: Record, cell: str) -> object:
    """What else a hand-marked answer rests on: its variant, and its code and data."""
    if cell.removeprefix("check_") in record.checks:
        return None
    asked = record.story, record.statements.get(cell)
    if cell not in record.figures:
        return asked, record.data or {}
    code = [text.strip() for kind, text in record.added if kind == "code"]
    code += [record.answers.get(name, "").strip() for name in record.checks]
    return asked, record.data or {}, code, record.files


def _same_behind(old: Record, new: Record, cell: str) -> bool:
    """Up to 0.3.0 a record did not say what its data were."""
    known = old if old.data is not None else replace(old, data=new.data)
    return behind(known, cell) == behind(new, cell)


def ground(record: Record, cell: str, blank: set[str]) -> object:
    """What a person looked at to mark this cell."""
    name = cell.removeprefix("check_")
    if name in record.checks:
        around = name in record.doubts and (record.answers, record.added, record.files)
        return record.answers.get(name), record.checks[name].earned, around
    away = name in blank or name not in record.answers
    answer = record.answers.get(name, "").strip(), record.figures.get(name, [])
    asked = [record.story, record.statements.get(name)] if record.variant else []
    return answer, away and (record.prose, record.files), *asked
