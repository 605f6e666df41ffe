"""The check at home of `reported_numbers`. It knows nothing of the student's own table."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from companion.grading.judging.observation import observe
from companion.grading.kinds.numbers.key import (
    NumbersKey,
    Reported,
    percentage,
    unusable,
    usable,
)
from companion.grading.mistakes import Named, Section
from companion.grading.probes import Inputs, Outputs
from companion.grading.verdict import Claim, Failure, Verdict

FIGURES = 3  # significant ones, that the statement asks for
PRACTICE = Named(
    "practice_numbers",
    "These are the practice table's numbers",
    "That table is only for trying out your method. Fit the model to your own table, "
    "and report its numbers.",
)
LATER = (
    "This check looks only at their form. Whether they are right is marked after you "
    "hand in. In a paper you can test your method now: use it on the practice table, "
    "and give those numbers to `paper.try_out`."
)


@dataclass(frozen=True)
class FormKey:
    """A `Key`, which is plain data. It gives no mark.

    Attributes:
        name: The exercise's.
        practice: The key of the practice table.
        chances: The numbers that are probabilities.
        unseen: The titles of mistakes that matter, and that the practice table may pass.
    """

    name: str
    section: Section | None
    practice: NumbersKey
    chances: tuple[str, ...] = ()
    unseen: tuple[str, ...] = ()

    @property
    def cases(self) -> list[Inputs]:
        return [{}]

    def assess(self, verdict: Verdict, received: list[Outputs]) -> Verdict:
        bands, [outputs] = self.practice.right, received
        got = usable(outputs, bands)
        faults = {k: unusable(k, outputs.get(k)) for k in bands if k not in got}
        for key in self.chances:
            if not 0 <= (x := got.get(key, 0)) <= 1:
                faults[key] = percentage(key) if 1 < x <= 100 else _no_chance(key)
        named = [*faults.values()]
        if not named and all(bands[key].holds(x) for key, x in got.items()):
            named = [PRACTICE]
        short = [f"`{k}`" for k, x in got.items() if float(f"{x:.{FIGURES - 1}g}") == x]
        figures = (
            f" Look again at {', '.join(short)}: you need {FIGURES} significant figures, "
            "so what you typed will do only if the next digit is 0."
        )
        return replace(
            verdict,
            unmarked="marked after you hand in",
            title="Your numbers are ready to hand in",
            explanation=LATER + figures * bool(short),
            claims=tuple(
                Claim(f"`{key}` has the right form", key not in faults) for key in bands
            ),
            section=None,
        ).naming(named)

    def try_out(self, numbers: Mapping[str, Any]) -> Verdict:
        """Judge numbers for the practice table, and name the mistakes in them."""
        verdict = Verdict(
            exercise=self.name,
            points=0,
            title="Right for the practice table",
            section=self.section,
            unmarked="tried on the practice table, for no marks",
        )
        keys = tuple(self.practice.right)
        seen = observe(Reported(keys), lambda: numbers, self.cases)
        if seen.failure:
            listed = ", ".join(f'"{key}": ...' for key in keys)
            advice = (
                f"Give `try_out` a dict with a number for each key: `{{{listed}}}`."
            )
            failure = Failure("There are no numbers to try", advice)
            return verdict.after(replace(failure, kind=seen.failure.kind))
        verdict = self.practice.assess(verdict, seen.outputs)
        if not verdict.passed:
            return verdict
        advice = "Now use the same method on your own table."
        if self.unseen:
            advice += (
                " This table is not sure to show up every mistake, so look for these "
                f"yourself: {'; '.join(self.unseen)}."
            )
        return replace(verdict, explanation=advice)


def _no_chance(key: str) -> Named:
    text = "A probability is a share of the draws, so it lies between 0 and 1."
    return Named(f"{key}_not_a_probability", f"`{key}` is not a probability", text)
