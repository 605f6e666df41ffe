"""A marker's page: one file that loads nothing, and runs only our own script."""

import base64
import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, FileSystemLoader
from markupsafe import Markup

from companion.course.gradebook import record
from companion.course.gradebook.record import Record
from companion.course.gradebook.results import number
from companion.course.gradebook.state import State
from companion.course.layout import TEMPLATES
from companion.course.markers.anonymity import Mask
from companion.course.markers.answers import Answer
from companion.course.reports import analysis, autograded, prose
from companion.course.reports.analysis import Analysis
from companion.course.reports.guides import guides
from companion.notebooks import cells

PARTS = Path(__file__).with_name("page")


@dataclass(frozen=True)
class Question:
    """What a marker needs beside an answer. `items` are the rubric's, with points."""

    title: str
    text: Markup
    is_code: bool
    points: float
    model: Markup
    items: tuple[tuple[float, Markup], ...]


class Questions:
    """A set's, as each student was asked them. Only in a paper do they differ."""

    def __init__(self, state: State, problem_set: str) -> None:
        self.state, self.problem_set = state, problem_set
        self._by_variant: dict[str, dict[str, Question]] = {}

    def of(self, marked: Record) -> dict[str, Question]:
        if marked.variant not in self._by_variant:
            release = self.state.sets.release(self.problem_set)
            found = guides(self.state.course, self.problem_set, release, marked)
            self._by_variant[marked.variant] = {
                name: Question(
                    title=guide.title,
                    text=guide.text,
                    is_code=guide.is_code,
                    points=guide.points,
                    model=_html(guide.model, guide.is_code, {})
                    + _html(guide.remarks, False, {}),
                    items=tuple((p, prose.as_html(words)) for p, words in guide.items),
                )
                for name, guide in found.items()
            }
        return self._by_variant[marked.variant]


def page(
    questions: Questions,
    label: dict[str, Any],
    stem: str,
    dealt: list[dict[str, Answer]],
    mask: Mask | None,
) -> tuple[str, dict[str, Question]]:
    """A page, and the question that each code on it answers.

    `label` heads the file that it saves, which is named after `stem`. `dealt` has the
    answers in each piece of work, by their codes. They are shown a question at a time.
    """
    state, name = questions.state, questions.problem_set
    release = state.sets.release(name)
    keys: dict[Question, int] = {}
    answers: list[dict[str, Any]] = []
    asked, works = {}, []
    for place, work in enumerate(dealt):
        owners = next(iter(work.values())).owners
        marked = record.load(state.assignments[name], owners[0].notebook)
        assert marked
        code_of = Analysis.of(state.course.root, state.course.db, owners[0], release)
        hide = mask.of(owners) if mask else str
        # Students put their names in cells of their own, so those go only if they must.
        is_needed = bool(marked.figures or marked.variant or not mask)
        other_code = code_of.other_code(hide) if code_of and is_needed else ""
        story = prose.as_html(marked.story)
        works.append({"number": place, "story": story, "code": other_code})
        for code, answer in work.items():
            question = asked[code] = questions.of(marked)[answer.question]
            added = autograded.added(marked) if answer.blank or not mask else []
            answers.append(
                {
                    "code": code,
                    "work": place,
                    "guide": keys.setdefault(question, len(keys)),
                    "who": ""
                    if mask
                    else ", ".join(o.name or o.student for o in owners),
                    "outputs": analysis.outputs_of(code_of, answer.question, hide),
                    "added": [
                        _html(hide(text), kind == "code", marked.pictures)
                        for kind, text in added
                        if kind != "code" or answer.blank or not other_code
                    ],
                    **_written(state, answer, marked, question.is_code, hide),
                }
            )
    order = [*cells.points(release, manual=True)]
    answers.sort(key=lambda answer: order.index(answer["question"]))

    assert TEMPLATES.loader
    templates = TEMPLATES.overlay(
        loader=ChoiceLoader([FileSystemLoader(PARTS), TEMPLATES.loader])
    )
    script = (PARTS / "marking.js").read_text(encoding="utf-8")
    html = templates.get_template("marking.html").render(
        title=state.course.settings.title,
        heading=cells.heading(release, name),
        label=label,
        stem=stem,
        questions=keys,
        answers=answers,
        works=works,
        number=number,
        output_style=analysis.style(),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return html, asked


def _written(
    state: State, answer: Answer, marked: Record, is_code: bool, hide: analysis.Hide
) -> dict[str, Any]:
    text = "" if answer.blank else marked.answers[answer.question]
    comment = answer.rows(state)[1][0]["manual_comment"] or ""
    return {
        "question": answer.question,
        "blank": answer.blank,
        "body": _html(hide(text), is_code, marked.pictures),
        "files": len(marked.files),
        "comment": _html(hide(comment), False, {}),
    }


def _html(text: str, is_code: bool, pictures: dict[str, str]) -> Markup:
    if not text.strip():
        return Markup()
    if is_code:
        return Markup("<pre>{}</pre>").format(text)
    return Markup('<div class="prose">{}</div>').format(prose.as_html(text, pictures))
