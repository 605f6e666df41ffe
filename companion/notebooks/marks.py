"""From a notebook's run to its marks, and to any doubts about them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from companion.grading import Verdict
from companion.grading.exercise import BaseExercise
from companion.grading.judging.assessment import assess
from companion.grading.judging.observation import Observation
from companion.grading.verdict import Failure
from companion.notebooks import doubts, planning, written
from companion.notebooks.probing import tidy
from companion.notebooks.problem_sets import ProblemSet
from companion.notebooks.reading import Node, defines
from companion.notebooks.running import NotebookRun, Version
from companion.problems.registry import section_of

type Retrial = Callable[[list[str]], dict[str, Verdict]]


@dataclass(frozen=True, kw_only=True)
class Marked:
    """How a notebook did.

    Attributes:
        verdicts: One for each exercise, or none if it is held.
        answers: The text of each answer, code or written, by nbgrader id.
        figures: Those saved with each plotted answer, as `data:` URIs of PNG or JPEG.
        unsaved: The hand-marked answers in code whose output was not saved.
        notes: What was repaired or skipped.
        doubts: Why an exercise may deserve more, so that a person must confirm its mark.
        numbers: The single numbers that each wrong answer gave on its first input.
        hold: Why it has no mark and needs a person.
        retry: Whether that may be the fault of the checker or the machine.
    """

    verdicts: dict[str, Verdict] = field(default_factory=dict)
    answers: dict[str, str] = field(default_factory=dict)
    figures: dict[str, list[str]] = field(default_factory=dict)
    unsaved: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    doubts: dict[str, str] = field(default_factory=dict)
    numbers: dict[str, dict[str, float]] = field(default_factory=dict)
    hold: str | None = None
    retry: bool = False

    @property
    def earned(self) -> float:
        return round(sum(verdict.earned for verdict in self.verdicts.values()), 2)

    @property
    def points(self) -> float:
        return sum(verdict.points for verdict in self.verdicts.values())


@dataclass
class Job:
    """A notebook on its way to marks. One with no code of its own has no `run`."""

    key: Any
    notebook: Node
    problem_set: ProblemSet
    run: NotebookRun | None = None

    @cached_property
    def plan(self) -> planning.Plan:
        return planning.plan(self.notebook, self.problem_set)

    def held(self, reason: str) -> Marked:
        return self._marked(hold=tidy(reason), retry=True)

    def conclude(self, seed: int, as_at_home: Retrial | None = None) -> Marked:
        """`as_at_home` marks some exercises again, on the inputs that students see."""
        verdicts, found, numbers = {}, {}, {}
        for name in self.problem_set.worth:
            if self.run:
                verdict, counted = best(
                    self.problem_set.exercises[name], self.run, seed
                )
                self._show(self.run, name, counted)
                if not verdict.passed:
                    found[name] = doubts.of_the_run(name, self.run, counted)
                    numbers[name] = _numbers(counted)
            else:
                verdict = self._blank(name)
            if not (verdict.attempted or found.get(name)):
                found[name] = doubts.of_a_blank(name, self.notebook, self.plan)
            verdicts[name] = verdict

        shown = doubts.saved_marks(self.notebook, self.plan, self.problem_set)
        less = [n for n in shown if verdicts[n].earned < shown[n] and not found.get(n)]
        # If the inputs that the student saw do earn it, the unseen ones found a fault.
        again = as_at_home(less) if less and as_at_home else verdicts
        found |= {
            name: doubts.SAVED for name in less if again[name].earned < shown[name]
        }
        reasons = {name: tidy(found[name]) for name in verdicts if found.get(name)}
        return self._marked(verdicts=verdicts, doubts=reasons, numbers=numbers)

    def _blank(self, name: str) -> Verdict:
        """Without importing the exercise, which can take seconds."""
        private = {e.name: e.section for e in self.problem_set.private}
        section = private[name] if name in private else section_of(name)
        points = self.problem_set.worth[name]
        verdict = Verdict(exercise=name, points=points, title="", section=section)
        return verdict.after(Failure.blank())

    def _show(self, run: NotebookRun, name: str, counted: Version | None) -> None:
        """Of several definitions, let the pages show the one that was marked."""
        if counted and counted.bound_at:
            cell = run.cells[counted.bound_at[0]]
            if defines(cell.source, name):
                self.plan.answers[name] = cell.source
            if (times := len(run.graph.binders[name])) > 1:
                self.plan.notes.append(
                    f"{name} is defined {times} times; that in cell {cell.number} counts."
                )

    def _marked(self, **fields: Any) -> Marked:
        notes = [*self.plan.notes, *(self.run.notes if self.run else ())]
        return Marked(
            answers=self.plan.answers,
            figures=self.plan.figures,
            unsaved=tuple(written.unsaved(self.notebook, self.problem_set)),
            notes=tuple(map(tidy, notes)),
            **fields,
        )


def best(
    exercise: BaseExercise, run: NotebookRun, seed: int
) -> tuple[Verdict, Version | None]:
    """The verdict on the answer at its check, or on a later one that earns more."""
    judged = [(assess(exercise, v.seen, seed), v) for v in run.versions[exercise.name]]
    if not judged:
        return assess(exercise, _absent(exercise.name, run), seed), None
    return max(judged, key=lambda pair: pair[0].earned)


def _numbers(version: Version | None) -> dict[str, float]:
    outputs = version.seen.outputs[0] if version and version.seen.outputs else {}
    return {
        key: float(x)
        for key, x in outputs.items()
        if x.dtype.kind == "f" and not x.shape
    }


def _absent(name: str, run: NotebookRun) -> Observation:
    """Why there is no function to probe."""
    for at in run.mishaps:
        if at in run.graph.binders[name] or name in run.cells[at[0]].answers:
            advice = f"So `{name}` was never defined."
            trouble = tidy(f"{run.where(at)} {run.mishaps[at].what}")
            return Observation(
                failure=Failure("Your cell did not run", advice, trouble)
            )
    advice = f"No cell defines `{name}`. Keep the `def` line as it was given."
    return Observation(failure=Failure.blank(advice))
