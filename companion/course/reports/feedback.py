"""The page that is returned to a student."""

import re
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from markupsafe import Markup

from companion import files
from companion.course.gradebook.record import Record
from companion.course.gradebook.results import Result
from companion.course.layout import TEMPLATES
from companion.course.reports.prose import as_html, figures
from companion.course.reports.questions import Mark
from companion.course.settings import Settings
from companion.notebooks import cells

HEADING = re.compile(r"\s*#+ (.*)")


@dataclass(frozen=True)
class Question:
    """One that a person marks. `stub` is what its answer's cell held when released."""

    title: str
    text: Markup
    stub: str
    is_code: bool


class Feedback:
    """Makes one set's pages. What they have in common is rendered once."""

    def __init__(self, settings: Settings, name: str, release: cells.Notebook) -> None:
        self.settings, self.heading = settings, cells.heading(release, name)
        self.common = files.digest(_code(), settings.title, settings.zone, release)
        self.release, self.questions = release, _questions(release)

    def page(
        self,
        result: Result,
        record: Record,
        marks: list[Mark],
        comments: dict[str, str],
        old: bytes = b"",
    ) -> bytes:
        """`comments` are the instructor's, by the name of the question.

        Rendering is most of the cost of a run that marks nothing. So a page ends with a
        hash of itself and all that it was made from, and `old` is kept if that holds.
        """
        shown = (
            replace(result, submission=None, notebook=""),
            result.total,
            result.final,
        )
        facts = (self.common, shown, record, marks, sorted(comments.items()))

        def sealed(body: bytes) -> bytes:
            return body + f"<!-- {files.digest(facts, body)} -->".encode()

        if old == sealed(old.rpartition(b"<!-- ")[0]):
            return old
        text = self._render(result, record, marks, comments)
        return sealed(text.encode(errors="replace"))

    def _render(
        self,
        result: Result,
        record: Record,
        marks: list[Mark],
        comments: dict[str, str],
    ) -> str:
        answers = "\n".join(record.answers.get(key, "") for key in self.questions)
        kinds = {text: kind for kind, text in record.added}
        return TEMPLATES.get_template("feedback.html").render(
            title=self.settings.title,
            zone=self.settings.zone,
            heading=self.heading,
            questions=(
                _questions(record.as_asked(self.release))
                if record.variant
                else self.questions
            ),
            result=result,
            record=record,
            marks=marks,
            comments=comments,
            elsewhere=[
                (kinds.get(text, "code") == "code", text)
                for text in record.prose
                if text.strip() not in answers
            ],
            as_html=as_html,
            figures=figures,
        )


@cache
def _code() -> str:
    """A hash of the code that makes a page, so that an upgrade makes it afresh."""
    course = Path(__file__).parents[1]
    patterns = ("reports/*.py", "gradebook/*.py", "templates/*.html")
    paths = sorted(path for pattern in patterns for path in course.glob(pattern))
    return files.digest(*(path.read_bytes() for path in paths))


def _questions(release: cells.Notebook) -> dict[str, Question]:
    return {key: question(release, key) for key in cells.points(release, manual=True)}


def question(release: cells.Notebook, key: str) -> Question:
    """A task states itself. Otherwise it is the text above, back to the last heading."""
    cell = cells.named(release)[key]
    task, stating = cells.meta(cell).get("task"), list[cells.Cell]()
    place = release["cells"].index(cell)
    for above in [cell] if task else reversed(release["cells"][:place]):
        if above.get("id") == f"working_{key}":
            continue
        if above["cell_type"] != "markdown" or cells.meta(above).get("solution"):
            break
        stating.insert(0, above)
        if HEADING.match(above["source"]):
            break
    text = "\n\n".join(part["source"] for part in stating)
    pictures = {
        name: f"data:{kind};base64,{''.join(data)}"
        for part in stating
        for name, forms in part.get("attachments", {}).items()
        for kind, data in forms.items()
    }
    heading = HEADING.match(text)
    return Question(
        title=heading[1] if heading else "Your written answer",
        text=as_html(text[heading.end() if heading else 0 :], pictures),
        stub="" if task else cell["source"].strip(),
        is_code=cell["cell_type"] == "code",
    )
