"""The marker's page: the released notebook, with a student's answers and their verdicts.

It is made from the record of a marking. Nothing of the student's reaches it as HTML.
"""

from dataclasses import dataclass, field
from typing import Any

from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from companion.course.authoring.rubrics import for_the_marker
from companion.course.database import Db, by_hand
from companion.course.formgrader import entries
from companion.course.formgrader.overview import Overview
from companion.course.gradebook import record
from companion.course.gradebook.results import Result
from companion.course.reports import analysis, autograded, prose
from companion.course.reports.analysis import Analysis
from companion.course.reports.guides import Guide, guides
from companion.notebooks import cells

CODE = HtmlFormatter(cssclass="code")
CHANGED = "The answer has changed since it was marked. Press Resolve to keep the mark."


@dataclass
class Part:
    """One cell. If it has a `name`, the marker can give it a mark, a comment or both."""

    html: Markup
    name: str = ""
    label: str = ""
    points: float | None = None
    commented: bool = False
    doubt: str = ""
    rubric: Markup = field(default_factory=Markup)


def contents(seen: Overview, result: Result, db: Db) -> dict[str, Any]:
    """What the template needs."""
    name = result.problem_set
    assignment, release = seen.assignments[name].using(db), seen.releases[name]
    version = entries.version(entries.marking(db, result.notebook))
    marked, grades = (
        record.load(assignment, result.notebook),
        assignment.grades(result.notebook),
    )
    assert marked
    assert result.submission
    rubrics, parts = for_the_marker(seen.root / "source" / name / f"{name}.ipynb"), []
    code_of = Analysis.of(seen.root, db, result, release)
    own = guides(seen.course, name, release, marked) if marked.variant else {}
    for cell in marked.as_asked(release)["cells"]:
        part = _part(cell, marked)
        if part.commented and part.points is not None:
            part.html += analysis.outputs_of(code_of, part.name)
        if (row := grades.get(part.name)) and not part.doubt:
            scored = row["manual_score"] is not None or row["auto_score"] is not None
            part.doubt = CHANGED * bool(
                by_hand(row) and row["needs_manual_grade"] and scored
            )
        if part.name in own:
            part.rubric = _rubric(own[part.name])
        elif part.points is not None and part.name in rubrics:
            part.rubric = _render(cell["cell_type"], rubrics[part.name], {})
        parts.append(part)
    hand_in = result.submission.hand_in
    return {
        "parts": parts,
        "added": [
            _render(kind, text, marked.pictures)
            for kind, text in autograded.added(marked)
        ],
        "other_code": code_of.other_code() if code_of else "",
        "notes": [*filter(None, [*marked.notes, hand_in.notes])],
        "originals": [hand_in.file, *hand_in.beside.values()],
        "version": version,
        "code_style": Markup(CODE.get_style_defs(".code")) + analysis.style(),
    }


def _part(cell: cells.Cell, marked: record.Record) -> Part:
    meta, kind = cells.meta(cell), cell["cell_type"]
    name, answered = meta.get("grade_id", ""), meta.get("solution") or meta.get("task")
    if name in marked.answers:
        part = Part(_render(kind, marked.answers[name], marked.pictures))
    else:
        pictures = {
            key: f"data:{form};base64,{''.join(data)}"
            for key, forms in cell.get("attachments", {}).items()
            for form, data in forms.items()
        }
        part = Part(_render(kind, cell["source"], pictures))
    if answered or meta.get("grade"):
        exercise = name.removeprefix("check_")
        part.name, part.commented = name, bool(answered)
        part.label = f"Answer: {name}" if answered else f"Check: {exercise}"
        if meta.get("grade") or meta.get("task"):
            part.points, part.doubt = meta["points"], marked.doubts.get(exercise, "")
        if not answered and exercise in marked.checks:
            part.html = Markup(marked.checks[exercise].html)
    return part


def _rubric(guide: Guide) -> Markup:
    items = "\n".join(f"- {points:g}: {item}" for points, item in guide.items)
    model = _render("code" if guide.is_code else "markdown", guide.model, {})
    return model + _render("markdown", f"{items}\n\n{guide.remarks}", {})


def _render(kind: str, text: str, pictures: dict[str, str]) -> Markup:
    if kind == "code":
        return Markup(highlight(text, PythonLexer(), CODE))
    return Markup('<div class="prose">{}</div>').format(prose.as_html(text, pictures))
