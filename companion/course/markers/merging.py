"""Take markers' files into the gradebook. Nobody else's mark is overwritten unasked."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from sqlite3 import Row

from companion.course import database, names, run
from companion.course.gradebook import history, teammates
from companion.course.gradebook.results import number
from companion.course.gradebook.state import State
from companion.course.layout import Course
from companion.course.markers import answers, marks_file
from companion.course.markers.answers import Answer
from companion.course.markers.marks_file import Entry, Marks

CONFLICTS = (
    "Conflicts, not taken. Run this again with --accept CODE for the marker's mark and "
    "comment, or with --decline CODE to keep what stands:"
)
STALE = (
    "Stale, not taken. Split again or use formgrader to mark the work as it now is. Or "
    "run this again with --accept CODE or --decline CODE:"
)


@dataclass
class Report:
    """A line for each file, and one for each mark that was not taken."""

    files: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)
    stale: list[str] = field(default_factory=list)

    @property
    def unsettled(self) -> list[str]:
        return [
            line
            for title, items in ((CONFLICTS, self.conflicts), (STALE, self.stale))
            if items
            for line in ("", title, *(f"  {names.printable(item)}" for item in items))
        ]


def merge(
    course: Course,
    problem_set: str,
    paths: Sequence[Path],
    *,
    accept: Sequence[str] = (),
    decline: Sequence[str] = (),
) -> Report:
    """Enter the marks in these files. If one file is faulty, none is taken.

    `accept` and `decline` settle conflicts and stale answers, by their codes.
    """
    try:
        given = [(path, marks_file.read(course, problem_set, path)) for path in paths]
        codes = {entry.code for _, marks in given for entry in marks.entries}
        if unknown := sorted({*accept, *decline} - codes):
            raise ValueError(
                f"None of these files has a mark with the code {unknown[0]}."
            )
        if both := sorted({*accept} & {*decline}):
            raise ValueError(f"Either accept {both[0]} or decline it.")
        choices = dict.fromkeys(accept, True) | dict.fromkeys(decline, False)
        # A marker's saves go in the order in which they were made.
        given.sort(
            key=lambda g: max((e.time.timestamp() for e in g[1].entries), default=0)
        )
        state = run.survey(course)
        with database.transaction(course.db):
            return _take(state, problem_set, given, choices)
    except ValueError as error:
        raise ValueError(f"No mark was taken. {error}") from None


def _take(
    state: State,
    problem_set: str,
    given: list[tuple[Path, Marks]],
    choices: dict[str, bool],
) -> Report:
    current = {
        (owner.notebook, answer.question): answer
        for work in answers.by_work(state, problem_set)
        for answer in work
        for owner in answer.owners
    }
    report = Report()
    for path, marks in given:
        tally = Counter({"taken": 0})
        for entry in marks.entries:
            dealt = marks.dealt[entry.code]
            answer = current.get((dealt["notebook"], dealt["question"]))
            choice = choices.get(entry.code)
            tally[_settle(state, marks, entry, answer, choice, report)] += 1
        tally["not marked yet"] = len(marks.dealt) - len(marks.entries)
        counts = [f"{n} {what}" for what, n in tally.items() if n or what == "taken"]
        report.files.append(f"{path.name}, from {marks.marker}: {', '.join(counts)}.")
    return report


def _settle(
    state: State,
    marks: Marks,
    entry: Entry,
    answer: Answer | None,
    choice: bool | None,
    report: Report,
) -> str:
    """Take one mark, or report it. Returns what became of it."""
    db, dealt = state.course.db, marks.dealt[entry.code]
    query = "SELECT settled FROM companion_dealt WHERE id = ?"
    settled = json.loads(db.execute(query, [entry.code]).fetchone()[0])
    this = {
        "time": entry.time.timestamp(),
        "mark": entry.mark,
        "comment": entry.comment,
    }
    taken = [one for one in settled if one["taken"]]
    if not choice and any(this.items() <= one.items() for one in settled):
        return "settled before"

    who = answer.students if answer else dealt["student"]
    line = f"{entry.code} ({who}, {dealt['question']}): {marks.marker} gives "
    line += f"{number(entry.mark)}, but "
    if choice is False:
        pass
    elif answer is None or entry.mark > answer.points:
        why = "the work is now held or withdrawn, or the question has gone."
        why = f"it is now out of {number(answer.points)}." if answer else why
        if choice:
            raise ValueError(f"It cannot be accepted. {line}{why}")
        report.stale.append(line + why)
        return "stale"
    elif not choice and dealt["ground"] not in answer.grounds:
        is_same = dealt["ground"].startswith(answer.grounds[1])
        what = (
            "the code, data or variant behind it"
            if is_same
            else "the answer or its points"
        )
        report.stale.append(f"{line}{what} changed after the split.")
        return "stale"
    elif not choice and (why := _conflict(state, answer, entry, dealt, taken)):
        report.conflicts.append(line + why)
        return "in conflict"
    elif not _enter(state, marks, entry, answer, taken, this, accepted=bool(choice)):
        return "settled before"
    settled.append(this | {"taken": choice is not False})
    database.ensure(
        db, "companion_dealt", {"id": entry.code}, settled=json.dumps(settled)
    )
    return "declined" if choice is False else "taken"


def _conflict(
    state: State, answer: Answer, entry: Entry, dealt: Row, taken: list[dict]
) -> str:
    """What stands in its way. Markers may change their own marks and comments."""
    db, last = state.course.db, taken[-1] if taken else {}
    if entry.time.timestamp() < last.get("time", 0):
        return f"a later file of theirs gave {number(last['mark'])}."

    def author(row: Row, name: str, column: str) -> str:
        if not (found := history.last_author(db, row["id"], name, row[column])):
            return "somebody"
        when = found.time.astimezone(state.course.settings.zone)
        return f"{found.marker} ({found.source}, {when:%Y-%m-%d %H:%M})"

    grades, comments = answer.rows(state)
    for row in teammates.holders(db, grades, "manual_score"):
        # A mark that needs a person was for an earlier answer.
        stands = None if row["needs_manual_grade"] else row["manual_score"]
        giver = history.last_author(db, row["id"], "mark", stands)
        own = stands == last.get("mark") and giver and giver.marker == dealt["marker"]
        if stands not in (None, entry.mark) and not own:
            return f"{author(row, 'mark', 'manual_score')} gave {number(stands)}."
    for row in teammates.holders(db, comments, "manual_comment"):
        known = ("", entry.comment, dealt["comment"], last.get("comment"))
        is_new = entry.comment not in ("", last.get("comment"))
        if is_new and (row["manual_comment"] or "") not in known:
            return (
                f"their comment {entry.comment[:80]!r} would replace one by "
                f"{author(row, 'comment', 'manual_comment')}: "
                f"{row['manual_comment'][:80]!r}."
            )
    return ""


def _enter(
    state: State,
    marks: Marks,
    entry: Entry,
    answer: Answer,
    taken: list[dict],
    this: dict,
    *,
    accepted: bool,
) -> bool:
    """Write a mark and its comment. False if they were taken before, and still stand."""
    db, (grades, comments) = state.course.db, answer.rows(state)
    grades = teammates.holders(db, grades, "manual_score")
    same = bool(taken) and this.items() <= taken[-1].items()
    stands = {(row["manual_score"], row["needs_manual_grade"]) for row in grades}
    if same and stands == {(entry.mark, False)}:
        return False
    source = [f"split {marks.split}"]
    source += [f"items {'+'.join(map(str, entry.ticked))}"] * bool(entry.ticked)
    source += ["accepted by the instructor"] * accepted
    author = history.Author(marks.marker, ", ".join(source), entry.time)
    for row in grades:
        values = {"manual_score": entry.mark, "needs_manual_grade": False}
        history.enter(db, "grade", row["id"], author, confirms=True, **values)
    own = taken[-1]["comment"] if taken else ""
    for row in teammates.holders(db, comments, "manual_comment"):
        # A marker who has written nothing new leaves another's comment as it is.
        is_new = entry.comment and (accepted or entry.comment != own)
        if is_new or row["manual_comment"] == own:
            text = entry.comment or None
            history.enter(db, "comment", row["id"], author, manual_comment=text)
    return True
