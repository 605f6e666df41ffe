"""Formgrader's live notebook: the release, with a student's answers and marks.

Tools of nbgrader's render whatever is in it as HTML. So it holds none of the student's
outputs or metadata, and their prose is escaped.
"""

import json
import re

from markupsafe import escape

from companion.course.gradebook.record import Added, Record
from companion.notebooks import cells


def notebook(release: cells.Notebook, record: Record) -> str:
    shown = [_filled(cell, record) for cell in record.as_asked(release)["cells"]]
    doubts = [f"To confirm, {name}: {why}" for name, why in record.doubts.items()]
    if notes := "\n".join([*record.notes, *doubts]):
        shown.insert(0, _cell("markdown", _as_text(notes, {}), "notes"))
    if own := added(record):
        shown.append(
            _cell("markdown", "## Cells that the student added or changed", "own")
        )
    for i, (kind, text) in enumerate(own):
        if kind != "code":
            kind, text = "markdown", _as_text(text, record.pictures)
        shown.append(_cell(kind, text, f"own-{i}"))
    return json.dumps(release | {"cells": shown})


def added(record: Record) -> Added:
    """The student's own cells, but for text that is shown as part of an answer."""
    gathered = "\n".join(record.answers.values())
    return [
        (kind, text)
        for kind, text in record.added
        if kind == "code" or text not in gathered
    ]


def _filled(cell: cells.Cell, record: Record) -> cells.Cell:
    name = cells.meta(cell).get("grade_id", "")
    if name in record.answers:
        text = record.answers[name]
        is_code = cell["cell_type"] == "code"
        return cell | {"source": text if is_code else _as_text(text, record.pictures)}
    if name.startswith("check_") and (check := record.checks.get(name[6:])):
        verdict = {"text/html": check.html, "text/plain": check.title}
        outputs = [
            {"output_type": "display_data", "data": verdict, "metadata": {}},
            {
                "output_type": "execute_result",
                "data": {"text/plain": repr(check.earned)},
                "metadata": {},
                "execution_count": None,
            },
        ]
        return cell | {"outputs": outputs}
    return cell


def _as_text(text: str, pictures: dict[str, str]) -> str:
    """One line of HTML, in which Markdown sees nothing, and MathJax still sees maths."""
    lines = "<br>".join(escape(line) for line in text.splitlines())
    for key in dict.fromkeys(re.findall(r"attachment:([^\s)]+)", text)):
        if key in pictures:
            lines += f'<br><img alt="A pasted picture" src="{escape(pictures[key])}">'
    return f'<div style="white-space: pre-wrap">{lines}</div>'


def _cell(kind: str, source: str, id: str) -> cells.Cell:
    cell = {
        "cell_type": kind,
        "id": f"companion-{id}",
        "metadata": {},
        "source": source,
    }
    return cell | ({"outputs": [], "execution_count": None} if kind == "code" else {})
