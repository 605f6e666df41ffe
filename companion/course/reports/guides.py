"""What a person needs in order to mark an answer: in a paper, it differs by student."""

from dataclasses import dataclass

from markupsafe import Markup

from companion.course.authoring import rubrics, variants
from companion.course.gradebook.record import Record
from companion.course.layout import Course
from companion.course.reports import feedback, prose
from companion.notebooks import cells


@dataclass(frozen=True)
class Guide:
    """One hand-marked question, as one student was asked it.

    Attributes:
        text: The statement.
        story: What stood above all the questions of their paper. Empty in other sets.
        model: The model answer: code if `is_code`, and else Markdown.
        items: The rubric's points and Markdown. Empty if it is not in items.
        remarks: What was planted in their paper, in Markdown.
    """

    title: str
    text: Markup
    story: Markup
    is_code: bool
    points: float
    model: str
    items: list[tuple[float, str]]
    remarks: str


def guides(
    course: Course, problem_set: str, release: cells.Notebook, marked: Record
) -> dict[str, Guide]:
    """By question. They are the same for all whose `marked.variant` is the same."""
    points, found = cells.points(release, manual=True), {}
    solved = rubrics.for_the_marker(course.notebook("source", problem_set))
    models = {
        name: (*rubrics.itemised(solved.get(name, ""), most), "")
        for name, most in points.items()
    }
    if marked.variant and points:
        file = variants.path(course, problem_set, marked.variant)
        worked = variants.load(file).worked
        models |= {
            name: (w.solution, [(p, item) for item, p in w.rubric.items()], w.remarks)
            for name, w in worked.items()
        }
    story, shown = prose.as_html(marked.story), marked.as_asked(release)
    for name, most in points.items():
        asked = feedback.question(shown, name)
        found[name] = Guide(
            asked.title, asked.text, story, asked.is_code, most, *models[name]
        )
    return found
