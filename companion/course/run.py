"""Grade a class: take in, mark what has changed, and write everything out."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from companion.course import database
from companion.course.authoring import variants
from companion.course.authoring.catalogue import Sets
from companion.course.gradebook import record
from companion.course.gradebook.results import Result, number
from companion.course.gradebook.state import NOT_MARKED, UPGRADED, State
from companion.course.intake.batch import take_in
from companion.course.intake.latest import Submission
from companion.course.layout import SETTINGS, Course, create, open_course
from companion.course.lms import enrolment
from companion.course.marking import Marking
from companion.course.reports import writing
from companion.notebooks import Limits, Marker
from companion.sandbox import ContainerError, image_if_needed

type Progress = Callable[[int, int], None]  # how many are marked, and out of how many

ALTERNATIVES = (
    "Or grade on a Linux machine with kernel 5.13 or later. Or add --unconfined, inside "
    "a virtual machine that holds nothing else: students' code can then do whatever you "
    "can."
)


@dataclass
class Summary:
    """`changes` lists the automatic marks that this run altered."""

    results: list[Result] = field(default_factory=list)
    marked: int = 0
    changes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def grade(
    source: Path | None,
    root: Path,
    *,
    problem_set: str = "",
    again: bool = False,
    student: str = "",
    confined: bool = True,
    workers: int | None = None,
    progress: Progress = lambda done, total: None,
    say: Callable[[str], object] = str,
) -> Summary:
    """Grade a folder or archive into the course `root`, which is made if need be.

    `again` also marks unchanged work: all of it, or one set's, or one student's. `say`
    is told if students' code has to run in containers.
    """
    if source and not source.exists():
        raise ValueError(f"There is no folder or archive {source}.")
    try:  # before the course is touched, so that a failure leaves it as it was
        image = image_if_needed(say) if confined else None
    except ContainerError as error:
        raise ValueError(f"{error}\n{ALTERNATIVES}") from None
    if source and not (root / SETTINGS).exists():
        create(root)
    with open_course(root) as course:
        sets, people = Sets(course), enrolment.load(root)
        name = problem_set and course.set_name(problem_set)
        summary = Summary(warnings=take_in(course, sets, source, name))
        state = State(course, sets, people)
        if again:
            _forget(state, name, student)
        pending = state.pending()
        summary.warnings += filter(None, [*state.warnings, course.unsafe_config])
        if pending:
            # If this run is killed, it must not leave the last one's marks looking new.
            (root / writing.GRADES).unlink(missing_ok=True)
            hidden = [course.root, course.root / variants.FOLDER]
            hidden += [source.resolve()] if source else []
            for modules in course.settings.private.values():
                hidden += [root / module for module in modules]
            with Marker(
                course.seed,
                confined=confined,
                image=image,
                workers=workers,
                limits=limits_of(course),
                hidden=hidden,
            ) as marker:
                _mark(state, marker, pending, summary, progress)
        summary.results = writing.write_all(state)
    return summary


def survey(course: Course) -> State:
    """The state of an open course, with whatever has appeared in its submitted/."""
    sets, people = Sets(course), enrolment.load(course.root)
    take_in(course, sets, None)
    return State(course, sets, people)


def refresh(course: Course) -> Summary:
    """Write everything out again, after manual marks or a new setting. It marks nothing."""
    state = survey(course)
    return Summary(writing.write_all(state), warnings=state.warnings)


def _forget(state: State, problem_set: str, student: str) -> None:
    chosen = state.matching(problem_set, student)
    for name in sorted({s.problem_set for s in chosen} & {*state.assignments}):
        if student and any(s not in chosen for s in state.marked_before_upgrade(name)):
            raise ValueError(f"Nothing was marked. {UPGRADED.format(name)}")
    with database.transaction(state.course.db):
        for submission in chosen:
            if not state.hold(submission):
                state.note(submission, NOT_MARKED, retry=True)


def _mark(
    state: State,
    marker: Marker,
    pending: list[Submission],
    summary: Summary,
    progress: Progress,
) -> None:
    """Each result is one transaction, made here, so there is only ever one writer."""
    progress(0, len(pending))
    for outcome in Marking(state, marker).outcomes(pending):
        submission, new = outcome.submission, outcome.record
        name = submission.problem_set
        assignment, release = state.assignments[name], state.sets.release(name)
        with database.transaction(state.course.db):
            id = state.note(submission, outcome.hold, retry=outcome.retry)
            if new:
                old = record.load(assignment, id)
                record.save(assignment, id, new, release, flag=outcome.flag)
                if old and (change := _change(old, new)):
                    summary.changes.append(f"{submission.student}, {name}: {change}")
        summary.marked += 1
        progress(summary.marked, len(pending))


def _change(old: record.Record, new: record.Record) -> str:
    """The total and each mark that moved, even if they cancel. "" if none did."""
    moved = []
    for name in old.checks | new.checks:
        then, now = (
            r.checks[name].earned if name in r.checks else 0 for r in (old, new)
        )
        if then != now:
            moved.append(f"{name} {number(then)} to {number(now)}")
    total = f"{number(old.earned)} to {number(new.earned)}"
    return f"{total} ({', '.join(moved)})" if moved else ""


def limits_of(course: Course) -> Limits:
    given, usual = course.settings.limits, Limits()
    memory = int(given.get("memory_mb", 0) * 2**20) or usual.memory
    return Limits(seconds=given.get("seconds", usual.seconds), memory=memory)
