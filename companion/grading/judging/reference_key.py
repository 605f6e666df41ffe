"""Mark an answer to an `Exercise`, by holding its outputs against the reference's."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from companion.grading.exercise import Exercise, Part
from companion.grading.feedback import symptoms
from companion.grading.feedback.show import show_inputs
from companion.grading.judging import inexact, naming
from companion.grading.judging.drawing import draw, size_of
from companion.grading.judging.faults import Fault, Rules, fault_on, holds, misfit
from companion.grading.judging.marks import AGREES, FOR_PARTS, part_marks
from companion.grading.judging.naming import Explanation, Suspect, agree
from companion.grading.judging.observation import observe
from companion.grading.judging.shrinking import shrunk
from companion.grading.mistakes import Named
from companion.grading.probes import Answer, Inputs, Outputs
from companion.grading.verdict import CheckerFault, Claim, Verdict

# By the kind of fault, from the most basic.
TITLES = {
    "form": "The result has the wrong shape or type",
    "value": "The result differs from the reference",
    "property": "The values are right, but a property fails",
}

type Faults = list[Fault | None]  # one for each input


class ComparingKey:
    """How outputs are marked, whether the reference is at hand or was recorded.

    Attributes:
        expected: The reference's outputs on each of `cases`.
        suspects: Every wrong answer that can be named.
        extremes: Each overflow that can be named, and the cases on which it sets in.
        exact: Whether `rules` are the author's own, so that a small difference counts.
        num_examples: How many of the cases are the author's, and come first.
    """

    rules: Rules
    cases: list[Inputs]
    expected: list[Outputs]
    suspects: list[Suspect]
    extremes: dict[Named, frozenset[int]]
    exact: bool
    num_examples: int

    @cached_property
    def ordinary(self) -> list[int]:
        """The cases on which a formula that is right on paper works."""
        return sorted({*range(len(self.cases))}.difference(*self.extremes.values()))

    def assess(self, verdict: Verdict, received: list[Outputs]) -> Verdict:
        faults = self._faults(received)
        if not (fault := _chief(faults)):
            lines = [part.claim for part in self.rules.parts]
            lines += [*(p.claim for p in self.rules.properties), AGREES]
            claims = tuple(Claim(line, True) for line in lines)
            return replace(verdict, score=1.0, claims=claims, section=None)
        case = next(i for i, found in enumerate(faults) if found is fault)
        explanation, meant = self._explain(received, faults, fault), received
        if not explanation.named and fault.kind == "value":
            explanation, meant = self._inexact(received, faults) or (explanation, meant)
        verdict = self._scored(verdict, received, meant, faults, explanation)
        return self._described(verdict, received, fault, case).naming(explanation.named)

    def _faults(self, received: list[Outputs]) -> Faults:
        sides = zip(self.cases, received, self.expected, strict=True)
        return [fault_on(self.rules, *case) for case in sides]

    def _explain(
        self, received: list[Outputs], faults: Faults, chief: Fault
    ) -> Explanation:
        rules = self.rules
        diagnose = chief.kind != "form" and rules.diagnose
        if diagnose and (seen := diagnose(self.cases, received, self.expected)):
            made = seen if isinstance(seen, list) else [seen]
            return Explanation(tuple(mistake.named for mistake in made))
        order = [*range(len(faults))]
        order.sort(key=lambda i: (not faults[i], i not in self.ordinary))
        if found := naming.explain(self.suspects, received, order):
            return found

        ordinary = [i for i in order if i in self.ordinary]
        if not any(faults[i] for i in ordinary):
            found = Explanation((), frozenset())
        elif len(ordinary) < len(order):
            found = naming.explain(self.suspects, received, ordinary)
        if found is None:
            return Explanation()
        lost = {
            i
            for i in order
            if i not in ordinary and naming.overflows(received[i], self.expected[i])
        }
        for mistake, cases in self.extremes.items():
            if lost and lost <= cases:
                return found.plus(mistake)
        return found

    def _inexact(
        self, received: list[Outputs], faults: Faults
    ) -> tuple[Explanation, list[Outputs]] | None:
        """An answer's symptom, and the outputs that it would have had without it."""
        rules, every = self.rules, range(len(received))
        if rules.comparison.false_failure_rate or not (rules.parts and self.exact):
            return None
        if not self._attends(received):
            return None
        if self._on_paper(faults):
            return Explanation((inexact.AT_EXTREMES,), frozenset()), received
        case = next(i for i in (*self.ordinary, *every) if faults[i])
        for explanation, meant in self._near(received[case], case):
            if any(map(misfit, received, meant)):
                continue
            names = [
                name
                for name in {name: 0 for outputs in meant for name in outputs}
                if not all(self._agrees([name], received[i], meant[i]) for i in every)
            ]
            same_outputs = all(name in outputs for outputs in meant for name in names)
            if same_outputs and (found := inexact.symptom(names, received, meant)):
                return explanation.plus(found), meant
        return None

    def _near(
        self, received: Outputs, case: int
    ) -> Iterator[tuple[Explanation, list[Outputs]]]:
        """Each mistake that is much nearer on this case than the reference, then that."""

        def is_within(outputs: Outputs | None, error: float) -> bool:
            if outputs is None or misfit(received, outputs):
                return False
            return inexact.within([*outputs], received, outputs, error)

        errors = (1e-3, 1e-4, 1e-5, 1e-6)
        error = next(
            (e for e in errors if not is_within(self.expected[case], 10 * e)), None
        )
        for suspect in self.suspects:
            single = len(suspect.explanation.named) == 1
            if single and error and is_within(suspect.outputs(case), error):
                outputs = [*filter(None, map(suspect.outputs, range(len(self.cases))))]
                if len(outputs) == len(self.cases):
                    yield suspect.explanation, outputs
        yield Explanation((), frozenset()), self.expected

    def _on_paper(self, faults: Faults) -> bool:
        return bool(self.ordinary) and not any(faults[i] for i in self.ordinary)

    def _scored(
        self,
        verdict: Verdict,
        received: list[Outputs],
        meant: list[Outputs],
        faults: Faults,
        explanation: Explanation,
    ) -> Verdict:
        """The parts are judged on `meant`: the outputs, less any inexactness."""
        rules, kinds = self.rules, {fault.kind for fault in faults if fault}
        agrees = kinds == {"property"}
        if not (agrees or self._attends(received)) or (
            "form" in kinds and not rules.parts
        ):
            return verdict
        on_paper = meant is self.expected or self._on_paper(faults)
        parts = [
            Claim(p.claim, on_paper or self._is_right(p, meant, faults, explanation))
            for p in rules.parts
        ]
        spent = sum(p.weight for p in rules.properties)
        score, claims = 1 - spent if agrees else part_marks(parts, spent), [*parts]
        for p in rules.properties if "form" not in kinds else ():
            held = all(map(holds, [p] * len(received), self.cases, received))
            claims.append(Claim(p.claim, held if p.holds else None))
            score += p.weight * held
        score = FOR_PARTS if on_paper else round(score, 9)
        return replace(verdict, score=score, claims=(*claims, Claim(AGREES, agrees)))

    def _attends(self, received: list[Outputs]) -> bool:
        """Whether an answer's outputs depend on its inputs.

        The examples are public, so getting those alone right shows nothing.
        """
        drawn = slice(self.num_examples, None)
        if _varies(self.expected[drawn]) and not _varies(received[drawn]):
            return False
        return _varies(received)

    def _is_right(
        self,
        part: Part,
        received: list[Outputs],
        faults: Faults,
        explanation: Explanation,
    ) -> bool | None:
        tested = None
        if part.outputs:
            tested = all(
                self._agrees(part.outputs, received[i], self.expected[i])
                for i in self.ordinary
            )
        elif part.holds and not any(f and f.kind == "form" for f in faults):
            tested = all(holds(part, self.cases[i], received[i]) for i in self.ordinary)
        if not tested and part.steps and explanation.steps is not None:
            return explanation.steps.isdisjoint(part.steps)
        return tested

    def _agrees(
        self, names: Sequence[str], received: Outputs, expected: Outputs
    ) -> bool:
        theirs = {name: received.get(name, np.array("")) for name in names}
        return agree(self.rules.comparison, expected | theirs, expected)

    def _described(
        self, verdict: Verdict, received: list[Outputs], fault: Fault, case: int
    ) -> Verdict:
        """Add the fault on input number `case`, and any pattern behind it."""
        sides, plot = (self.cases, received, self.expected), self.rules.plot
        explanation = ""
        if fault.kind == "value":
            explanation = symptoms.describe(fault.subject, *sides)
        elif fault.kind == "property":
            explanation = f"This should hold, and does not: {fault.subject}."
        return replace(
            verdict,
            title=TITLES[fault.kind],
            explanation=explanation,
            inputs=show_inputs(self.cases[case]),
            difference=fault.difference,
            curves=symptoms.curves(plot, *sides)
            if plot and fault.kind != "form"
            else None,
        )


class ReferenceKey(ComparingKey):
    """A `Key`. Its cases are the examples, then the drawn inputs from small to large."""

    exact = True

    def __init__(self, exercise: Exercise, seed: int) -> None:
        self.exercise = self.rules = exercise
        drawn = draw(exercise.inputs, exercise.num_inputs, seed)
        self._drawn = dict(sorted(drawn.items(), key=lambda item: size_of(item[1])))
        self.cases = [*exercise.examples, *self._drawn.values()]
        self.num_examples = len(exercise.examples)
        self._runs: dict[Answer, dict[int, Outputs | None]] = {}
        self._observe = partial(observe, exercise.probe, occasion=object())

    @cached_property
    def expected(self) -> list[Outputs]:  # type: ignore[override]
        seen = self._observe(self.exercise.reference, self.cases)
        if failure := seen.failure:
            why = f"{failure.explanation} {failure.code}"
            raise CheckerFault(f"{self.exercise.reference!r} failed. {why}")
        return seen.outputs

    @cached_property
    def suspects(self) -> list[Suspect]:  # type: ignore[override]
        exercise = self.exercise
        return [*naming.suspects(exercise.mistakes, exercise.comparison, self._run)]

    @cached_property
    def extremes(self) -> dict[Named, frozenset[int]]:  # type: ignore[override]
        return {
            m.named: frozenset(i for i, x in enumerate(self.cases) if m.only_on(x))
            for m in self.exercise.mistakes
            if m.only_on
        }

    def shrunk(
        self, verdict: Verdict, answer: Answer, received: list[Outputs]
    ) -> Verdict:
        """With a simpler failing input. `received` is empty if the answer raised."""
        fault, starts = None, [*self._drawn]
        if received:
            faults = self._faults(received)
            if not (fault := _chief(faults)):
                return verdict
            drawn = zip(starts, faults[len(self.exercise.examples) :], strict=True)
            starts = [s for s, f in drawn if f and f.signature == fault.signature]
        return shrunk(verdict, self.exercise, answer, fault, starts)

    def _run(self, known: Answer, case: int) -> Outputs | None:
        """One case at first. A suspect that survives it is run on all cases at once."""
        runs = self._runs.setdefault(known, {})
        if case not in runs and len(runs) == 1:
            runs |= enumerate(self._observe(known, self.cases).outputs)
        if case not in runs:
            outputs = self._observe(known, [self.cases[case]]).outputs
            runs[case] = outputs[0] if outputs else None
        return runs[case]


def _chief(faults: Faults) -> Fault | None:
    """The first fault of the most basic kind."""
    kinds = list(TITLES)
    return min(filter(None, faults), key=lambda f: kinds.index(f.kind), default=None)


def _varies(outputs: list[Outputs]) -> bool:
    """An answer that ignores its inputs earns nothing for what it gets right by luck."""
    shapes = {tuple(array.shape for array in o.values()) for o in outputs}
    values = {tuple(array.tobytes() for array in o.values()) for o in outputs}
    return len(values) > len(shapes) or len(shapes) == len(outputs)
