"""Record what an `Exercise`'s reference and mistakes give, and mark by that record.

None of the author's code is kept, as a probe, a comparison or a claim may hold the
formula. A line of the checklist that needs it is worked out beforehand for each known
mistake. For any other answer it says "cannot tell".
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from companion.grading.compare import Comparison, close
from companion.grading.exercise import Exercise, Key, Part, Property
from companion.grading.judging.marks import AGREES
from companion.grading.judging.naming import Explanation, Suspect, agree
from companion.grading.judging.reference_key import ComparingKey, ReferenceKey
from companion.grading.mistakes import Named
from companion.grading.practice.codec import NotPlain, is_plain
from companion.grading.probes import Call, Inputs, Outputs
from companion.grading.verdict import CheckerFault, Claim, Verdict

PRACTICE_SEED = 0
BRIEF_INPUTS = 4  # drawn ones, besides the examples
ALIKE = close(rtol=1e-6, atol=1e-8)  # in place of a comparison that is code
MORE_TO_COME = "Your instructor's run tests more than this check can."
MAY_DIFFER = (
    "This check can only compare results, and your instructor's may allow a "
    "difference. See what the statement asks for."
)


@dataclass(frozen=True)
class PlainRules:
    """An exercise's `Rules`, less its code."""

    comparison: Comparison
    parts: tuple[Part, ...]
    properties: tuple[Property, ...]
    plot: tuple[str, str] | None = None
    diagnose: None = None


@dataclass(frozen=True)
class Known:
    """A wrong answer: its outputs on each case, and what the whole check makes of it."""

    explanation: Explanation
    comparison: Comparison
    outputs: list[Outputs | None]
    verdict: Verdict | None

    @property
    def suspect(self) -> Suspect:
        return Suspect(self.explanation, self.comparison, self.outputs.__getitem__)


class Glimpsed(Known):
    """A wrong answer that is known by its outputs on a case or two. The rest are None."""

    @property
    def suspect(self) -> Suspect:
        return _Glimpse(self.explanation, self.comparison, self.outputs.__getitem__)


class _Glimpse(Suspect):
    def matches(self, received: Sequence[Outputs], cases: Sequence[int]) -> bool:
        kept = [case for case in cases if self.outputs(case) is not None]
        return bool(kept) and super().matches(received, kept)


@dataclass
class RecordedKey(ComparingKey):
    """A `Key` of plain data. It is `exact` if its probe and comparison are the author's."""

    rules: PlainRules
    cases: list[Inputs]
    expected: list[Outputs]
    extremes: dict[Named, frozenset[int]]
    known: list[Known]
    exact: bool
    num_examples: int = 0

    @cached_property
    def suspects(self) -> list[Suspect]:  # type: ignore[override]
        return [known.suspect for known in self.known]

    def assess(self, verdict: Verdict, received: list[Outputs]) -> Verdict:
        verdict = super().assess(verdict, received)
        if verdict.passed:
            return self._passed(verdict, received)
        for known in self.known:
            whole = known.verdict
            named_alike = (
                whole and verdict.mistakes and whole.mistake == verdict.mistake
            )
            every = range(len(received))
            if whole and named_alike and known.suspect.matches(received, every):
                return replace(verdict, score=whole.score, claims=whole.claims)
        if self.exact or verdict.mistakes:
            return verdict
        explanation = f"{verdict.explanation} {MAY_DIFFER}".strip()
        return _untold(replace(verdict, explanation=explanation), {AGREES})

    def _passed(self, verdict: Verdict, received: list[Outputs]) -> Verdict:
        """The reference has every property, and so has an answer with its very outputs."""
        same = all(map(agree, [ALIKE] * len(received), received, self.expected))
        if self.exact and (same or not self.rules.properties):
            return verdict
        lines = {claim.claim for claim in self.rules.properties}
        lines |= {part.claim for part in self.rules.parts if not self.exact}
        verdict = replace(verdict, title="Right so far", explanation=MORE_TO_COME)
        return _untold(verdict, lines)


@dataclass(frozen=True)
class NoKey:
    """The `Key` of an exercise that cannot be checked without its author's code."""

    @property
    def cases(self) -> list[Inputs]:
        return []

    def assess(self, verdict: Verdict, received: list[Outputs]) -> Verdict:
        return replace(
            verdict,
            title="Not checked until you hand in",
            explanation="Only your instructor's run can mark this, so the 0 is no mark.",
            section=None,
        )


def plain_probe(exercise: Exercise) -> Call:
    """Its own probe if that is data. Or else one that passes the inputs in order."""
    return exercise.probe if isinstance(exercise.probe, Call) else Call()


def record(exercise: Exercise) -> RecordedKey:
    """Its key under the practice seed. Raises `NotPlain` if data cannot stand for it."""
    whole = seen = ReferenceKey(exercise, PRACTICE_SEED)
    same_probe = plain_probe(exercise) is exercise.probe
    exact = same_probe and is_plain(exercise.comparison)
    if not exact and exercise.comparison.false_failure_rate:
        raise NotPlain("its result is random, and its probe or comparison is code")
    if not same_probe:
        seen = ReferenceKey(replace(exercise, probe=Call()), PRACTICE_SEED)
    try:
        expected = seen.expected
    except CheckerFault:
        raise NotPlain(
            "its probe is code, and a plain call of the reference gives no arrays"
        ) from None

    def travelling(comparison: Comparison) -> Comparison:
        return comparison if same_probe and is_plain(comparison) else ALIKE

    cases, known = range(len(whole.cases)), []
    blank = Verdict(exercise=exercise.name, points=exercise.points, title="")
    for suspect, shown in zip(whole.suspects, seen.suspects, strict=True):
        ran = [o for o in map(suspect.outputs, cases) if o is not None]
        verdict = None
        if len(ran) == len(cases):
            full = whole.assess(blank, ran)
            verdict = replace(blank, score=full.score, claims=full.claims)
            verdict = replace(verdict, mistakes=full.mistakes)
        outputs = [*map(shown.outputs, cases)]
        comparison = travelling(suspect.comparison)
        known.append(Known(suspect.explanation, comparison, outputs, verdict))

    rules = PlainRules(
        travelling(exercise.comparison),
        tuple(
            Part(part.claim) if part.holds or (part.outputs and not exact) else part
            for part in exercise.parts
        ),
        tuple(replace(claim, holds=None) for claim in exercise.properties),
        exercise.plot if same_probe else None,
    )
    return RecordedKey(rules, whole.cases, expected, whole.extremes, known, exact)


def exactly(exercise: Exercise, seed: int) -> Key:
    """A record that marks as `exercise.key(seed)` does. Or `NotPlain`, with the cause."""
    comparisons = [exercise.comparison, *(m.comparison for m in exercise.mistakes)]
    code = {
        "its probe is code, and not a `Call`": not isinstance(exercise.probe, Call),
        "a comparison is code": not is_plain(comparisons),
        "a part has `holds`, which is code": any(p.holds for p in exercise.parts),
        "a property is code": any(p.holds for p in exercise.properties),
        "its `diagnose` is code": exercise.diagnose,
        "its inputs are not plain data": not is_plain(
            (key := ReferenceKey(exercise, seed)).cases
        ),
    }
    if causes := [cause for cause, found in code.items() if found]:
        raise NotPlain(", and ".join(causes))
    rules = PlainRules(
        exercise.comparison, (*exercise.parts,), (*exercise.properties,), exercise.plot
    )
    cases = range(len(key.cases))
    known = [
        Known(s.explanation, s.comparison, [*map(s.outputs, cases)], None)
        for s in key.suspects
    ]
    return RecordedKey(
        rules, key.cases, key.expected, key.extremes, known, True, key.num_examples
    )


def briefly(exercise: Exercise, naming: bool) -> Key:
    """`record` on a few inputs and, unless `naming`, with no mistakes."""
    few = replace(exercise, num_inputs=min(exercise.num_inputs, BRIEF_INPUTS))
    key = record(few if naming else replace(few, mistakes=(), parts=()))
    if not key.exact or few.properties or any(part.holds for part in few.parts):
        return key  # which needs the whole check's verdict on each mistake

    def glimpsed(known: Known) -> Known:
        """On the last cases that show it: two for a mistake, and one for a pair."""
        showing = [
            case
            for case in key.ordinary
            if (own := known.outputs[case]) is not None
            and not agree(known.comparison, own, key.expected[case])
        ]
        kept = showing[len(known.explanation.named) - 3 :]
        if not kept:
            return replace(known, verdict=None)
        outputs = [x if i in kept else None for i, x in enumerate(known.outputs)]
        return Glimpsed(known.explanation, known.comparison, outputs, None)

    return replace(key, known=[*map(glimpsed, key.known)])


def _untold(verdict: Verdict, lines: set[str]) -> Verdict:
    claims = (Claim(c.text, None) if c.text in lines else c for c in verdict.claims)
    return replace(verdict, claims=tuple(claims))
