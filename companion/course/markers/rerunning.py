"""Run the code that a person marks, so that they see what it really shows."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from companion.course import names, run
from companion.course.authoring import variants
from companion.course.gradebook import record
from companion.course.gradebook.results import Result
from companion.course.gradebook.state import State
from companion.course.markers import answers
from companion.course.marking import HANDED_IN, OPENING
from companion.course.reports import analysis
from companion.grading.practice import codec
from companion.notebooks import ProblemSet, read_notebook, written
from companion.notebooks.reading import Node, supply
from companion.notebooks.rerunning import Rerunner
from companion.sandbox import ContainerError, image_if_needed


class Unconfinable(ValueError):
    """There is code to run, and this machine cannot confine it."""


@dataclass
class Tally:
    """How many pieces of work were run, how many had been, and whose did not all run."""

    run: int = 0
    kept: int = 0
    troubled: list[str] = field(default_factory=list)

    @property
    def lines(self) -> list[str]:
        said = f"Notebooks run for their figures and output: {self.run}."
        said += f" Run before: {self.kept}." * bool(self.kept)
        return [said] + [
            f"Some code failed or was stopped for {names.listed(self.troubled)}. Their "
            "marker is shown which, and no automatic mark has changed."
        ] * bool(self.troubled)


@dataclass(frozen=True)
class How:
    """`say` is told of the progress."""

    confined: bool = True
    workers: int | None = None
    say: Callable[[str], object] = str


def rerun_set(
    state: State,
    problem_set: str,
    how: How,
    *,
    student: str = "",
    unsaved: bool = False,
    again: bool = False,
) -> Tally:
    """Run a class's graded work, or one student's.

    Args:
        state: The course's.
        problem_set: The set's full name.
        how: Whether confined, and how many at once.
        student: Any id of theirs, or "" for all.
        unsaved: Only work in which an answer has code, but no saved output.
        again: Also work that has been run as it now stands.
    """
    if problem_set not in state.assignments:
        raise ValueError(f"No work for {problem_set} has been graded yet.")
    chosen = {s.student for s in state.matching(problem_set, student)}
    works = [
        work[0].owners
        for work in answers.by_work(state, problem_set)
        if work and chosen & {owner.student for owner in work[0].owners}
    ]
    if not works:
        whose = f" of {student}'s" * bool(student)
        raise ValueError(
            f"No graded work{whose} for {problem_set} is marked by a person."
        )
    questions = state.sets.load(problem_set).by_hand if unsaved else ()
    return rerun(state, [(owners, questions) for owners in works], how, again=again)


def rerun(
    state: State,
    works: Iterable[tuple[list[Result], Collection[str]]],
    how: How,
    *,
    again: bool = False,
) -> Tally:
    """Each result is kept as it comes, so a command that is stopped loses little.

    `works` has the owners of each piece of work, all of one set, and some questions. If
    there are any, it is run only if one of those has no saved output.
    """
    course, tally, due = state.course, Tally(), []
    for owners, questions in works:
        release = state.sets.release(owners[0].problem_set)
        found = analysis.Analysis.of(course.root, course.db, owners[0], release)
        if not (found and any(found.answers.values())):
            continue
        unsaved = written.unsaved(found.notebook, found.problem_set)
        if questions and {*questions}.isdisjoint(unsaved):
            continue
        if found.rerun and not (again or found.rerun.fault):
            tally.kept += 1
            for member in owners[1:]:
                analysis.keep(course.root, course.db, member, found.rerun)
        else:
            due.append(owners)
    if not due:
        return tally
    try:
        image = image_if_needed(how.say) if how.confined else None
    except ContainerError as error:
        raise Unconfinable(
            f"{error}\nOr use a Linux machine, or `companion course rerun --unconfined` "
            "inside a virtual machine that holds nothing else."
        ) from None

    how.say(
        f"Running {len(due)} notebook{'s' * (len(due) > 1)}. Ctrl-C keeps those done."
    )
    with (
        TemporaryDirectory(prefix="companion-") as scratch,
        Rerunner(
            confined=how.confined,
            image=image,
            workers=how.workers,
            limits=run.limits_of(course),
            hidden=[course.root],
        ) as runner,
    ):
        for owners, shown in runner.rerun_many(_jobs(state, due, Path(scratch))):
            for owner in owners:
                analysis.keep(course.root, course.db, owner, shown)
            tally.run += 1
            if shown.troubles or shown.fault:
                tally.troubled += [owner.student for owner in owners]
            if tally.run % 10 == 0:
                how.say(f"Run {tally.run} of {len(due)}.")
    tally.troubled.sort()
    return tally


def _jobs(
    state: State, due: list[list[Result]], scratch: Path
) -> Iterator[tuple[list[Result], Node, ProblemSet]]:
    """Each with the files, and the variant, that it was marked with."""
    root = state.course.root
    for owners in due:
        name, submission = owners[0].problem_set, owners[0].submission
        marked = record.load(state.assignments[name], owners[0].notebook)
        assert submission
        assert marked
        beside = {key: root / kept for key, kept in submission.hand_in.beside.items()}
        notebook = read_notebook((root / submission.hand_in.file).read_bytes(), beside)
        supply(notebook, state.data_files(submission))
        if marked.variant:
            seen = variants.load(variants.path(state.course, name, marked.variant)).seen
            for cell in notebook.cells:
                cell["source"] = OPENING.sub('my_paper("")', cell.source)
            file = notebook.metadata.supplied[HANDED_IN] = scratch / owners[0].notebook
            file.write_text(codec.encode(replace(seen, exercises=())), "ascii")
        yield owners, notebook, state.sets.load(name)
