"""Send submissions to the marker: each, in a paper, with the variant that marks it."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory

from companion.course import names
from companion.course.authoring import locks, variants
from companion.course.authoring.rubrics import HEADING
from companion.course.copying import sources
from companion.course.copying.clues import Attempt, Index
from companion.course.gradebook.papers import how_to_settle
from companion.course.gradebook.record import Record
from companion.course.gradebook.state import State
from companion.course.intake.latest import Submission
from companion.grading.practice import codec
from companion.grading.varying import sealing
from companion.grading.varying.issued import Issued
from companion.notebooks import Marked, Marker, ProblemSet, read_notebook
from companion.notebooks.reading import Node, supply

HANDED_IN = ".my_paper"  # where `my_paper` looks first
OPENING = re.compile(r"(?<!def )\bmy_paper\([^()\n]*\)")
RUBRIC = (
    "An answer has a rubric in it, so it may be pasted from a worked solution, such as "
    "one of `companion practice`."
)

type Job = tuple[tuple["Case", str, Path | None], Node, ProblemSet]


@dataclass(frozen=True)
class Outcome:
    """A record, or else a hold. `flag` is for the instructor's eyes alone."""

    submission: Submission
    record: Record | None = None
    hold: str = ""
    retry: bool = False
    flag: str = ""


@dataclass
class Case:
    """A submission on its way.

    Attributes:
        variant: The one that marks it, if it is a paper.
        typed: The classmate whose id it has in `my_paper`, if any.
        attempts: Its wrong answers.
        trials: How it did by each classmate's variant that it may solve.
    """

    submission: Submission
    notebook: Node
    variant: str = ""
    issued: Issued | None = None
    typed: str = ""
    record: Record | None = None
    attempts: dict[str, Attempt] = field(default_factory=dict)
    trials: dict[str, Marked | None] = field(default_factory=dict)


class Marking:
    """Only the submissions that are running, and their variants, are in memory."""

    def __init__(self, state: State, marker: Marker) -> None:
        self.state, self.marker, self.papers = state, marker, state.papers
        self._index = cache(self._make_index)
        self._waiting: deque[Submission] = deque()
        self._trials: deque[tuple[Case, str]] = deque()
        self._done: deque[Outcome] = deque()

    def outcomes(self, pending: Iterable[Submission]) -> Iterator[Outcome]:
        """One for each, as it is finished."""
        self._waiting.extend(pending)
        with TemporaryDirectory(prefix="companion-") as scratch:
            while self._waiting or self._trials:
                jobs = self._jobs(Path(scratch))
                for (case, whose, file), marked in self.marker.mark_many(jobs):
                    if file:
                        file.unlink()
                    self._take(case, whose, marked)
                    yield from self._finished()
                yield from self._finished()

    def _finished(self) -> Iterator[Outcome]:
        while self._done:
            yield self._done.popleft()

    def _jobs(self, scratch: Path) -> Iterator[Job]:
        """Trials join the same queue as the rest, so no worker waits for one."""
        while self._waiting or self._trials:
            if self._trials:
                case, whose = self._trials.popleft()
            elif opened := self._open(self._waiting.popleft()):
                case, whose = opened, opened.variant
            else:
                continue
            submission = case.submission
            problem_set, file = self.state.sets.load(submission.problem_set), None
            notebook = case.notebook
            if whose:
                try:
                    issued = self._load(problem_set.name, whose)
                except (OSError, ValueError) as error:
                    self._take(case, whose, Marked(hold=str(error), retry=True))
                    continue
                is_first = whose == case.variant
                case.issued = issued if is_first else case.issued
                file = scratch / f"{id(case)}-{names.folder(whose)}"
                file.write_text(
                    codec.encode(replace(issued.seen, exercises=())), "ascii"
                )
                # The checks that it saved may be those of another variant.
                as_seen = is_first and submission.hand_in.id not in self.papers.settled
                home = issued.seen.exercises if as_seen else None
                problem_set = problem_set.varied(issued.marking, home)
                supplied = notebook.metadata.supplied | {HANDED_IN: file}
                metadata = Node(notebook.metadata, supplied=supplied)
                notebook = Node(notebook, metadata=metadata)
            yield (case, whose, file), notebook, problem_set

    def _open(self, submission: Submission) -> Case | None:
        try:
            case = Case(submission, self._read(submission))
            supply(case.notebook, self.state.data_files(submission))
        except (OSError, ValueError) as error:
            hold = f"Its original is lost: {error}"
            self._done.append(Outcome(submission, hold=hold, retry=True))
            return None
        if not self.papers.is_paper(name := submission.problem_set):
            return case
        allowed = self.papers.allowed(submission)
        typed = self._typed(name, case.notebook)
        for cell in case.notebook.cells:  # so that no page shows it, and it cannot fail
            cell["source"] = OPENING.sub('my_paper("")', cell.source)
        if len(chosen := [typed] if typed in allowed else allowed) > 1:
            hold = (
                "It is a team's, and does not say which member's variant it solves. "
                f"Choose among {names.listed(allowed)}: {how_to_settle(submission)}."
            )
            self._done.append(Outcome(submission, hold=hold))
            return None
        case.variant, case.typed = chosen[0], "" if typed in allowed else typed
        return case

    def _typed(self, paper: str, notebook: Node) -> str:
        """The variant that the id in a notebook opens, or "" if it opens none."""
        [forms] = sealing.ways_in({"": [typed := _typed_id(notebook)]}).values()
        students = (self._ways[form] for form in forms if form in self._ways)
        return self.papers.whose(paper, next(students, typed))

    @cached_property
    def _ways(self) -> dict[str, str]:
        """Whose paper each way of typing an id opens."""
        ways = {}
        with suppress(
            ValueError
        ):  # the roster has changed since, and is in need of mending
            ways = locks.ways_in(self.state.roster)
        return {form: student for student, forms in ways.items() for form in forms}

    def _read(self, submission: Submission) -> Node:
        root, hand_in = self.state.course.root, submission.hand_in
        beside = {name: root / kept for name, kept in hand_in.beside.items()}
        for path in beside.values():
            path.stat()
        notebook = read_notebook((root / hand_in.file).read_bytes(), beside)
        notebook.metadata["practice"] = None  # it can be large, and is never believed
        return notebook

    def _load(self, paper: str, whose: str) -> Issued:
        return variants.load(variants.path(self.state.course, paper, whose))

    def _take(self, case: Case, whose: str, marked: Marked) -> None:
        submission = case.submission
        if whose != case.variant:
            case.trials[whose] = marked
        elif marked.hold:
            self._done.append(Outcome(submission, None, marked.hold, marked.retry))
            return
        else:
            case.record = self._record(case, marked)
            if whose and submission.hand_in.id not in self.papers.settled:
                case.trials = dict.fromkeys(self._suspects(case, marked))
                self._trials.extend((case, other) for other in case.trials)
        if None not in case.trials.values():
            self._done.append(self._conclude(case))

    def _record(self, case: Case, marked: Marked) -> Record:
        release = self.state.sets.release(case.submission.problem_set)
        if case.variant and case.variant not in self.papers.own(case.submission):
            # The values that were expected are a classmate's solution.
            blind = partial(replace, difference=None, curves=None)
            verdicts = {name: blind(v) for name, v in marked.verdicts.items()}
            marked = replace(marked, verdicts=verdicts)
        record = Record.of(marked, case.notebook, release)
        if not (issued := case.issued):
            return record
        return replace(
            record,
            variant=case.variant,
            story=issued.seen.story,
            statements=issued.seen.statements,
            structure=issued.structure,
        )

    def _suspects(self, case: Case, marked: Marked) -> list[str]:
        assert case.record
        assert case.issued
        name = case.submission.problem_set
        answers = sources.answers(case.record, self.state.sets.release(name))
        case.attempts = {
            q: Attempt.of(case.issued, q, answers[q].text, marked.numbers.get(q, {}))
            for q, verdict in marked.verdicts.items()
            if verdict.attempted and not verdict.passed and q in answers
        }
        found = [case.typed] if case.typed else []
        if any(a.constants or a.terms or a.numbers for a in case.attempts.values()):
            found += self._index(name).suspects(case.attempts, [case.variant])
        return found

    def _make_index(self, paper: str) -> Index:
        def issued() -> Iterator[tuple[str, Issued]]:
            for whose in variants.students(self.state.course, paper):
                with suppress(OSError, ValueError):  # its own student is held for that
                    yield whose, self._load(paper, whose)

        theirs = {
            self.papers.whose(paper, s.student): s
            for s in self.state.matching(paper, "")
        }

        def written(whose: str) -> str:
            with suppress(LookupError, OSError, ValueError):
                notebook = self._read(theirs[whose])
                typed = [cell.source for cell in notebook.cells]
                return "\n".join([*typed, *notebook.metadata.saved])
            return ""

        return Index(issued(), written)

    def _conclude(self, case: Case) -> Outcome:
        assert case.record
        submission, checks = case.submission, case.record.checks
        if word := self.papers.settled.get(submission.hand_in.id):
            flag = (
                f"Its variant was settled by hand (that of {word.variant}, by "
                f"{word.marker} on {word.time[:10]}). {word.reason}"
            )
            return Outcome(submission, case.record, flag=flag.strip())
        right = {q for q, check in checks.items() if check.earned == check.points}
        passed, solved = {}, {}
        for whose, trial in case.trials.items():
            assert trial
            if trial.hold and whose != case.typed:
                hold = f"It could not be tried on a variant that it resembles. {trial.hold}"
                return Outcome(submission, hold=hold + _remedy(case, "ID"), retry=True)
            passed[whose] = {q for q, v in trial.verdicts.items() if v.passed}
            theirs = [q for q in checks if q in passed[whose] - right]
            if theirs and (
                whose == case.typed or self._is_telling(case, whose, theirs)
            ):
                solved[whose] = theirs
        # A variant is not named for what a likelier source accounts for.
        named = {
            whose: questions
            for whose, questions in solved.items()
            if not any({*questions} < {*other} for other in solved.values())
            if whose == case.typed or not {*questions} <= {*solved.get(case.typed, ())}
        }
        typed = f"The id in `my_paper` is another student's ({case.typed})."
        if named:
            found = "; ".join(f"{k}, in {', '.join(qs)}" for k, qs in named.items())
            hold = f"It solves another student's variant (that of {found})."
            hold += f" {typed}" * bool(case.typed)
            whose = min(named) if len(named) == 1 else "ID"
            return Outcome(submission, hold=hold + _remedy(case, whose))
        if not case.typed:
            has_rubric = any(map(HEADING.search, case.record.answers.values()))
            flag = RUBRIC * bool(case.variant and has_rubric)
            return Outcome(submission, case.record, flag=flag)
        if 2 * len(right - passed[case.typed]) > len(checks):
            flag = f"{typed} But most of its answers solve their own variant, and not that."
            return Outcome(submission, case.record, flag=flag)
        return Outcome(submission, hold=typed + _remedy(case, case.typed))

    def _is_telling(self, case: Case, whose: str, solved: list[str]) -> bool:
        index = self._index(case.submission.problem_set)
        attempts = {q: attempt for q, attempt in case.attempts.items() if q in solved}
        return index.is_telling(index.chance(attempts, whose))


def _typed_id(notebook: Node) -> str:
    """What its last `my_paper` is given: text, a number, or a name for either."""
    code = "\n".join(c.source for c in notebook.cells if c.cell_type == "code")
    calls = re.findall(r"(?m)^[^#\n]*\bmy_paper\(\s*(?:id *=)?([^()\n]*)", code)
    typed = calls[-1].strip(", ") if calls else ""
    if typed.isidentifier():
        typed = [typed, *re.findall(rf"(?m)^{typed} *=([^#\n]*)", code)][-1]
    return typed.strip("\"' ")


def _remedy(case: Case, whose: str) -> str:
    return (
        f" To mark it by that variant, run {how_to_settle(case.submission, whose)}. To "
        f"mark it by their own, give `--variant {case.variant}`."
    )
