"""Explain a log density's values, term by term, from plain arrays alone."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np

from companion.grading.feedback.show import show_inputs, show_pair
from companion.grading.judging.faults import misfit
from companion.grading.judging.marks import AGREES, FOR_PARTS
from companion.grading.kinds.keys import Slips, TermKey
from companion.grading.kinds.log_density import by_prints
from companion.grading.kinds.log_density.probe import TWICE, VALUE, at
from companion.grading.kinds.variations import PAIRS_IN_PRACTICE, Pair, fits
from companion.grading.kinds.wording import DIFFERS, UNNAMED, Status
from companion.grading.mistakes import Named
from companion.grading.probes import Inputs, Outputs
from companion.grading.verdict import Claim, Difference, Verdict
from companion.models import comparing, observing
from companion.models.explain.candidates import Catalogue, Known
from companion.models.explain.gap import explain, moving
from companion.models.findings import Finding
from companion.models.observing import Observation
from companion.models.points import Design

NUM_WIDE = 6  # the last points of a design have their logs and logits far out
NEGATIVE = Named(
    "negative_log_density",
    "This is the negative log density",
    "An optimiser minimises a loss, but a sampler takes the log density itself.",
)
NOT_LOGGED = Named(
    "density_not_logged",
    "This is the density, not its log",
    "A product of many densities soon underflows. Add up their logs instead.",
)
OVERFLOW = Named(
    "overflow",
    "Far from the data, something overflows or is clipped",
    "A sampler does go there while it warms up. Stay in logs: take `logpdf`, not the log "
    "of `pdf`, and `log_sigmoid`, not the log of `sigmoid`.",
)
GRADIENT = Named(
    "wrong_gradient",
    "The values are right, but not their gradient",
    "Look for `stop_gradient`, for rounding, or for a branch of `jnp.where` that is NaN: "
    "that hides a bad value, but not its gradient.",
)
SINGLE = Named(
    "float32",
    "It is worked out in float32",
    "That keeps only 7 digits, and a sampler needs the differences between large values.",
)
VAGUE = (UNNAMED, "not finite")
NOWHERE = "It is NaN or infinite where the model's is finite"


@dataclass(frozen=True)
class Sheet(Slips):
    """All that is needed to explain the values on one table.

    Attributes:
        case: The table, and the positions of `design`.
        tolerance: The rounding error allowed at each point: infinite if it is left out.
        slopes: The gradient at the first few points, and the error allowed in it.
        stable: Whether an answer must be finite even where plain formulas overflow.
        slips: What the slips in the model's formulas would add, and `pairs` two at once.
        num_wide: How many of the points, at the end, have their logs and logits far out.
    """

    case: Inputs
    design: Design
    catalogue: Catalogue
    tolerance: np.ndarray
    slopes: dict[str, tuple[np.ndarray, np.ndarray]]
    stable: bool
    slips: Iterable[Known]
    pairs: Iterable[Pair]
    num_wide: int = NUM_WIDE

    def listed(self) -> "Sheet":
        """With its slips worked out, and no formula left."""
        pairs = (*islice(self._pairs, PAIRS_IN_PRACTICE),)
        return replace(self, slips=self.singles, pairs=pairs, formulas=None)

    @property
    def _pairs(self) -> Iterable[Pair]:
        each = self.formulas.pairs.values() if self.formulas else [self.pairs]
        return chain.from_iterable(each)

    @property
    def total(self) -> np.ndarray:
        """The right log density."""
        return self.catalogue.sums.value.sum(axis=1)

    @property
    def all_right(self) -> Status:
        """The status of a right answer."""
        return dict.fromkeys(self.status([]), True)

    def seen(self, yours: np.ndarray) -> Observation:
        """The gap, at the points that count."""
        sums, counted = self.catalogue.sums, np.isfinite(self.tolerance)
        # Each side less its own first value, or a huge constant would swallow the other.
        base = np.argmax(counted & np.isfinite(yours))
        gap = (yours - yours[base]) - (self.total - self.total[base])
        gap = np.where(counted & np.isfinite(yours), gap, np.nan)
        broken = observing.broken(sums, yours)
        if self.stable:
            broken |= ~np.isfinite(yours)
        return Observation(self.design, sums, gap, self.tolerance, broken & counted)

    def has_gradient(self, outputs: Outputs) -> bool:
        """Whether it is right near the base, and finite wherever the value should be."""
        tame = observing.is_tame(self.catalogue.sums) & np.isfinite(self.tolerance)
        return all(
            np.isfinite(outputs[name][tame]).all()
            and (abs(outputs[name][: len(slope)] - slope) <= error).all()
            for name, (slope, error) in self.slopes.items()
        )

    def findings(self, seen: Observation) -> list[Finding]:
        """General faults and slips together, and failing that two slips in one term."""
        found, terms = list[Finding](), self.catalogue.terms
        if self.prints:  # then the laws are rounded, and so is what a fault would add
            error = 1e-7 * np.nan_to_num(abs(seen.gap))
            seen = replace(seen, tolerance=seen.tolerance + error)
            if alone := by_prints.alone(self.prints, seen, only_authors=True):
                return alone
        if np.isfinite(seen.gap[0]):
            along = moving(seen)
            changes = self.catalogue.changes([t for t in terms if t.uses & along])
            found = explain(seen, terms, [*changes, *(s.change for s in self.singles)])
        if found and all(finding.fault != UNNAMED for finding in found):
            return found
        singles = ((s.term, s.column, [s.name]) for s in self.singles)
        for made in (singles, self._pairs):
            for term, column, names in made:
                if fits(column, seen.gap, self.tolerance):
                    return [Finding(term.variable, term.kind, *n[:2]) for n in names]
        if self.prints and (
            printed := by_prints.find(self.prints, self.catalogue, seen)
        ):
            return printed
        return (
            found + comparing.not_finite(seen, found)
            if np.isfinite(seen.gap[0])
            else []
        )

    def apart(self, once: np.ndarray, twice: np.ndarray) -> list[Finding]:
        """Findings from the likelihood and the rest, each by itself; or none.

        Repeating every row adds the likelihood again, and so shows it alone.
        """
        terms, value = self.catalogue.terms, self.catalogue.sums.value
        observed = [term for term in terms if term.kind == "likelihood"]
        if len(observed) != 1 or twice.shape != once.shape:
            return []
        [term], wider = observed, replace(self, tolerance=4 * self.tolerance)
        right = value[:, terms.index(term)]
        rest = wider.seen(2 * once - twice + right)
        found = [] if rest.agrees else wider.findings(rest)
        if not rest.agrees and (
            not found or any(f.fault in VAGUE or f.term == "likelihood" for f in found)
        ):
            return []
        alone = wider.seen(twice - once + self.total - right)
        own = [] if alone.agrees else wider.findings(alone)
        if not alone.agrees and not (
            own and all(f.term == "likelihood" and f.fault not in VAGUE for f in own)
        ):
            if any((f.term, f.fault) == ("prior", "missing") for f in found):
                return []  # it may be what was added to each row
            own = [Finding(term.variable, term.kind, UNNAMED, DIFFERS)]
        return found + own

    def status(self, findings: list[Finding]) -> Status:
        """A fault with no name may hide any other among its variables."""
        blamed = {(f.variable, f.term): False if f.certain else None for f in findings}
        vague = [f.along for f in findings if f.fault in VAGUE]
        hidden = frozenset().union(*vague)
        varies = np.nanmax(
            abs(self.catalogue.sums.value - self.catalogue.sums.value[0]), 0
        )
        status = {}
        for term, change in zip(self.catalogue.terms, varies, strict=True):
            key, shown = (
                (term.variable, term.kind),
                findings and not term.uses <= hidden,
            )
            if change > 1e-8 or key in blamed:
                status[term] = blamed.get(key, True if shown else None)
                if status[term] is False and self._is_vague(term.variable, findings):
                    status[term] = None
        return status

    def _is_vague(self, variable: str, findings: list[Finding]) -> bool:
        """An unnamed fault is put in the likeliest term, which need not be the one."""
        own = [f for f in findings if f.variable == variable]
        return all(f.fault in VAGUE and f.along for f in own)


class DensityKey(TermKey[Sheet]):
    """A `Key` for a log density."""

    def assess(self, verdict: Verdict, received: list[Outputs]) -> Verdict:
        sides = [*zip(self.sheets, received, strict=True)]
        for sheet, outputs in sides:
            if misfit(outputs, {VALUE: sheet.total}):
                return replace(verdict, title="The result has the wrong shape or type")
        wrong = [(s, o) for s, o in sides if not s.seen(o[VALUE] * 1.0).agrees]
        if wrong and not self.explains:
            return verdict
        status = self.sheets[0].all_right
        if wrong:
            verdict = self._explained(verdict, *wrong[0])
            far_out = (_only_far_out(s, o[VALUE] * 1.0) for s, o in wrong)
            is_vague = all(
                m.id.endswith(("not_finite", "unnamed")) for m in verdict.mistakes
            )
            if is_vague and all(far_out):
                verdict = self.wording.verdict(verdict, [], status, [OVERFLOW])
            return self._in_the_authors_words(verdict, received)
        if not all(sheet.has_gradient(outputs) for sheet, outputs in sides):
            return self.wording.verdict(verdict, [], status, [GRADIENT])
        claims = (*self.wording.checklist(status), Claim(AGREES, True))
        return replace(verdict, score=1.0, claims=claims, section=None)

    def _explained(self, verdict: Verdict, sheet: Sheet, outputs: Outputs) -> Verdict:
        yours = outputs[VALUE] * 1.0
        verdict, first = _with_example(verdict, sheet, yours), []
        finite = np.isfinite(yours) & np.isfinite(sheet.tolerance)
        if finite.sum() > 1 and np.ptp(yours[finite]) == 0:
            return replace(verdict, title="The result is the same at every position")
        if _is_single_precision(sheet, yours):
            return self.wording.verdict(verdict, [], sheet.all_right, [SINGLE])
        tiny = np.where(yours > 1e-300, np.log(yours), np.nan) - sheet.total
        if (yours[finite] >= 0).all() and fits(0 * tiny, tiny, sheet.tolerance):
            return _halved(
                self.wording.verdict(verdict, [], sheet.all_right, [NOT_LOGGED])
            )

        seen, findings = sheet.seen(yours), list[Finding]()
        changes = [(x - x[0])[finite] for x in (yours, sheet.total)]
        if (changes[0] * changes[1] < 0).mean() > 0.8:
            flipped = sheet.seen(-yours)
            findings = [] if flipped.agrees else sheet.findings(flipped)
            is_named = findings and all(f.fault != UNNAMED for f in findings)
            first = [NEGATIVE] if flipped.agrees or is_named else []
        findings = findings if first else sheet.findings(seen)
        if TWICE in outputs and any(finding.fault in VAGUE for finding in findings):
            findings = sheet.apart(yours, outputs[TWICE] * 1.0) or findings
        status = sheet.all_right if first and not findings else sheet.status(findings)
        if not (findings or first):
            advice = (
                "Is each constrained variable transformed, and each scale positive?"
            )
            verdict = replace(verdict, title=NOWHERE, explanation=advice)
        lost = seen.broken & ~observing.is_tame(sheet.catalogue.sums)
        is_named = findings and not any(finding.fault in VAGUE for finding in findings)
        also = (
            [OVERFLOW]
            if is_named and lost.any() and not seen.broken[~lost].any()
            else []
        )
        verdict = self.wording.verdict(verdict, findings, status, [*first, *also])
        return _halved(verdict) if first else verdict

    def _in_the_authors_words(
        self, verdict: Verdict, received: list[Outputs]
    ) -> Verdict:
        for named, theirs in self.whole:
            if all(
                fits(own[VALUE] - s.total, outputs[VALUE] - s.total, s.tolerance)
                for s, own, outputs in zip(self.sheets, theirs, received, strict=True)
            ):
                return verdict.naming([named])
        return verdict


def _halved(verdict: Verdict) -> Verdict:
    """Every term may be there, but no sampler could use the result."""
    return replace(verdict, score=min(verdict.score, FOR_PARTS) / 2)


def _only_far_out(sheet: Sheet, yours: np.ndarray) -> bool:
    """Whether it is right wherever no plain formula overflows."""
    tame = observing.is_tame(sheet.catalogue.sums)
    tame[-sheet.num_wide :] = False
    near = replace(
        sheet, tolerance=np.where(tame, sheet.tolerance, np.inf), stable=False
    )
    return near.seen(yours).agrees


def _is_single_precision(sheet: Sheet, yours: np.ndarray) -> bool:
    error = 1e-5 * sheet.catalogue.sums.magnitude.sum(axis=1) + sheet.tolerance
    rounded = np.array_equal(yours, yours.astype(np.float32), equal_nan=True)
    return rounded and fits(np.zeros(len(yours)), yours - sheet.total, error)


def _with_example(verdict: Verdict, sheet: Sheet, yours: np.ndarray) -> Verdict:
    """Show a move of one variable, if one shows the fault: that is easiest to check."""
    seen, positions = sheet.seen(yours), sheet.case["positions"]
    margin = seen.tolerance + seen.tolerance[0]
    off = abs(seen.gap - seen.gap[0])
    wrong = seen.broken | (off > margin)
    order = np.argsort(~(seen.broken | (off > 1e3 * margin)), kind="stable")
    point = int(next((i for i in order if wrong[i]), 0))
    base, here = at(positions, 0), at(positions, point)
    moved = {k: x for k, x in here.items() if not np.array_equal(x, base[k])}
    inputs = {**sheet.case["data"], "position": base} | (
        {"moved to": moved} if moved else {}
    )
    pair = [x[point] - x[0] if moved else x[0] for x in (sheet.total, yours)]
    what = "the change in the log density" if moved else "the log density"
    difference = Difference(what, *show_pair(*pair))
    return replace(verdict, inputs=show_inputs(inputs), difference=difference)
