"""Share out a set's written and plotted answers among markers."""

import json
import random
import secrets
from collections.abc import Sequence
from pathlib import Path

from companion import files
from companion.course import database, names, run
from companion.course.gradebook.state import State
from companion.course.layout import Course
from companion.course.markers import answers, marks_file, pages, rerunning
from companion.course.markers.anonymity import Mask
from companion.course.markers.answers import Answer
from companion.notebooks import cells

FOLDER = "markers"


def split(
    course: Course,
    problem_set: str,
    markers: Sequence[str],
    *,
    questions: Sequence[str] = (),
    anonymous: bool = False,
    again: bool = False,
    marked: bool = False,
    running: rerunning.How | None = None,
) -> tuple[dict[Path, int], list[str]]:
    """Write a page for each marker. Returns how many answers each has, and notices.

    Work is dealt at random, and one marker gets all of a student's answers.

    Args:
        course: An open course.
        problem_set: The set's full name.
        markers: Their names, as the history is to show them.
        questions: Those to share out. By default, all that a person marks.
        anonymous: Whether to leave out names, ids and file names.
        again: Also deal the unmarked answers that a marker has already.
        marked: Deal those too, and those with a mark, for a second opinion.
        running: How to run the answers that have code but no saved output, if at all.
    """
    markers = _checked(markers)
    state, db = run.survey(course), course.db
    if problem_set not in state.assignments:
        raise ValueError(f"No work for {problem_set} has been graded yet.")
    chosen = _chosen(state, problem_set, questions)
    works, out = _to_deal(state, problem_set, chosen, again=again, marked=marked)
    notices = [
        f"Answers that a marker has already: {out}. To deal them afresh, add --again."
    ] * bool(out)
    if not works:
        raise ValueError(
            " ".join([f"No answer to {problem_set} needs dealing.", *notices])
        )
    if running:
        notices += _run_unsaved(state, works, running)
    random.shuffle(works)

    id, written = secrets.token_hex(8), {}
    query = "SELECT count(*) + 1 FROM companion_split WHERE problem_set = ?"
    [number] = db.execute(query, [problem_set]).fetchone()
    asked, typed = pages.Questions(state, problem_set), {}
    worth: dict[str, list] = {}
    mask = Mask(state) if anonymous else None
    with database.transaction(db):
        db.execute(
            "INSERT INTO companion_split VALUES (?, ?, ?, ?)",
            [id, problem_set, number, "{}"],
        )
        for place, marker in enumerate(markers):
            if not (share := works[place :: len(markers)]):
                notices.append(f"There was nothing left for {marker}.")
                continue
            dealt = [{_deal(state, id, marker, a): a for a in work} for work in share]
            stem = f"{problem_set}-{number}-{names.folder(marker)}"
            label = marks_file.label(course, problem_set, id, marker)
            path = Path(FOLDER, f"{stem}.html")
            html, shown = pages.page(asked, label, stem, dealt, mask)
            files.write(course.root / path, html)
            written[path] = len(shown)
            for code, answer in (pair for work in dealt for pair in work.items()):
                rubric = [answer.points, [points for points, _ in shown[code].items]]
                if worth.setdefault(answer.question, rubric) != rubric:
                    worth[f"{answer.question} {code}"] = rubric
                if not shown[code].items:
                    typed[answer.question] = answer.points
        database.ensure(db, "companion_split", {"id": id}, questions=json.dumps(worth))
    notices += [
        f"{key} has no rubric whose items add up to {points:g}, so its markers "
        "will type each mark."
        for key, points in typed.items()
    ]
    return written, notices


def _run_unsaved(
    state: State, works: list[list[Answer]], how: rerunning.How
) -> list[str]:
    asked = [(work[0].owners, [answer.question for answer in work]) for work in works]
    try:
        tally = rerunning.rerun(state, asked, how)
    except rerunning.Unconfinable as error:
        return [f"Code that has no saved output was not run. {error}"]
    return tally.lines if tally.run else []


def _checked(markers: Sequence[str]) -> list[str]:
    markers = [*map(names.printable, markers)]
    if not (markers and all(markers)):
        raise ValueError(
            "Give each marker a name, as in --marker first --marker second."
        )
    if len({names.folder(marker).casefold() for marker in markers}) < len(markers):
        raise ValueError("Two markers have the same name.")
    return markers


def _chosen(state: State, problem_set: str, questions: Sequence[str]) -> list[str]:
    known = [*cells.points(state.sets.release(problem_set), manual=True)]
    if not known:
        raise ValueError(f"{problem_set} has no written or plotted question.")
    if unknown := [name for name in questions if name not in known]:
        raise ValueError(
            f"{problem_set} has no question {unknown[0]!r} that a person marks. It has "
            f"{', '.join(known)}."
        )
    return [name for name in known if name in (questions or known)]


def _to_deal(
    state: State, problem_set: str, questions: list[str], *, again: bool, marked: bool
) -> tuple[list[list[Answer]], int]:
    """The answers to deal, by piece of work, and how many are left with a marker."""
    query = (
        "SELECT notebook, question, ground FROM companion_dealt WHERE settled = '[]'"
    )
    away = {*map(tuple, state.course.db.execute(query))}
    works, out = [], 0
    for work in answers.by_work(state, problem_set):
        chosen = []
        for answer in (a for a in work if a.question in questions):
            grades, _ = answer.rows(state)
            needed = any(row["needs_manual_grade"] for row in grades)
            by_hand = any(row["manual_score"] is not None for row in grades)
            keys = {
                (owner.notebook, answer.question, ground)
                for owner in answer.owners
                for ground in answer.grounds
            }
            if needed and keys & away and not (again or marked):
                out += 1
            elif needed or (marked and by_hand):
                chosen.append(answer)
        works += [chosen] * bool(chosen)
    return works, out


def _deal(state: State, split: str, marker: str, answer: Answer) -> str:
    """Note that an answer has gone to a marker. Returns its code."""
    owner, (_, comments) = answer.owners[0], answer.rows(state)
    facts = [split, marker, owner.notebook, answer.students, answer.question]
    facts += [answer.grounds[0], comments[0]["manual_comment"] or ""]
    query = "INSERT OR IGNORE INTO companion_dealt VALUES (?,?,?,?,?,?,?,?,'[]')"
    while True:  # until the code is new
        code = secrets.choice("kmpqrwxz") + secrets.token_hex(
            2
        )  # unlike a student's id
        if state.course.db.execute(query, [code, *facts]).rowcount:
            return code
