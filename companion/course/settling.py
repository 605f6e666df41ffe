"""Say whose variant of a paper marks a hand-in. Each word is kept, with who gave it."""

from dataclasses import replace

from companion.course import database, names
from companion.course.gradebook import history
from companion.course.layout import Course
from companion.course.run import survey


def settle(
    course: Course,
    paper: str,
    student: str,
    whose: str | None,
    *,
    reason: str = "",
    marker: str = "",
) -> None:
    """It holds for the hand-in that now counts, and no later one. None takes it back."""
    state = survey(course)
    if not state.papers.is_paper(paper):
        raise ValueError(f"{paper} is the same for every student: it has no variants.")
    found = state.matching(paper, student) if student else []
    if len(found) != 1:
        raise ValueError(f"{student!r} is not the id of just one student.")
    [submission] = found
    if submission.hold:
        raise ValueError(f"First see to this. {submission.hold}")
    variant = "" if whose is None else state.papers.whose(paper, whose)
    if whose is not None and not variant:
        raise ValueError(f"{whose!r} has no variant of {paper}.")
    if not variant and submission.hand_in.id not in state.papers.settled:
        raise ValueError(f"Nothing is settled about this hand-in of {student!r}.")
    author = history.in_formgrader()
    author = replace(author, marker=names.printable(marker) or author.marker)
    with database.transaction(course.db):
        course.db.execute(
            "INSERT INTO companion_settlement (hand_in, variant, marker, time, reason) "
            "VALUES (?, ?, ?, ?, ?)",
            [
                *(submission.hand_in.id, variant, author.marker),
                *(author.time.isoformat(), names.printable(reason)),
            ],
        )
