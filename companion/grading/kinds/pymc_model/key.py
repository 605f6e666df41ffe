"""Explain a PyMC model's terms, one by one, from plain arrays alone."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from companion.grading.feedback.show import show_inputs, show_pair
from companion.grading.judging.faults import misfit
from companion.grading.judging.marks import AGREES
from companion.grading.kinds.keys import Slips, TermKey
from companion.grading.kinds.pymc_model.probe import MISNAMED, OTHERS, SPARE
from companion.grading.kinds.variations import PAIRS_IN_PRACTICE, Pair, fits
from companion.grading.kinds.wording import DIFFERS, UNNAMED
from companion.grading.mistakes import Named
from companion.grading.probes import Inputs, Outputs
from companion.grading.verdict import Claim, Difference, Verdict
from companion.models.explain.candidates import Catalogue, Known
from companion.models.explain.gap import explain_term
from companion.models.explain.search import View
from companion.models.findings import Finding
from companion.models.reference.terms import Term

ADVICE = {
    "too wide": "allows values that the stated one forbids. Check its family and bounds.",
    "too narrow": "forbids values that the stated one allows. Check its bounds and its "
    "transform.",
    "tied": "ties its elements together. Each needs a random variable of its own: is a "
    "`dims` or a `shape` missing?",
    "fixed": "leaves it no randomness of its own. Give it the stated distribution.",
}
PLAUSIBLE = 200  # a log density this far below the usual may underflow on either side


@dataclass(frozen=True)
class Sheet(Slips):
    """All that is needed to explain a model's terms on one table.

    Attributes:
        case: The table and the values, as the probe takes them.
        expected: The probe's outputs for the right model.
        catalogue: Its terms, which are NaN at the points where they are not compared.
        sizes: How many unconstrained numbers each variable takes.
        far: For each variable, the points at which it is far out or past a bound.
        slips: What the slips in the model's formulas would add, and `pairs` two at once.
        near: If the laws are known only at the first few points, the catalogue of those.
        rounding: The error that rounding has left in the terms, as a share of them.
    """

    case: Inputs
    expected: Outputs
    catalogue: Catalogue
    sizes: dict[str, int]
    far: dict[str, np.ndarray]
    slips: Iterable[Known]
    pairs: dict[Term, Iterable[Pair]]
    near: Catalogue | None = None
    rounding: float = 0.0

    def listed(self) -> "Sheet":
        """With its slips worked out, and no formula left."""
        if not self.formulas:
            return self
        pairs = self.formulas.pairs.items()
        some = {term: (*islice(own, PAIRS_IN_PRACTICE),) for term, own in pairs}
        return replace(self, slips=self.singles, pairs={**some}, formulas=None)

    def value(self, term: Term) -> np.ndarray:
        """The right term."""
        return self.catalogue.sums.value[:, self.catalogue.terms.index(term)]

    def tolerance(self, term: Term) -> np.ndarray:
        """PyTensor rounds some constants to float32, so allow six digits of a change."""
        value = self.value(term)
        change = abs(value - np.nanmedian(value[:9]))
        error = 1e-6 * (change + np.nanmedian(change[:9])) + 1e-10 * (abs(value) + 1)
        return np.where(np.isfinite(value), error, np.inf)

    def agrees(self, term: Term, yours: np.ndarray, where: Any = True) -> bool:
        """Up to a constant, wherever the term is compared and plausible."""
        value, tolerance = self.value(term), self.tolerance(term)
        counted = np.isfinite(value) & (np.isfinite(yours) | plausible(value)) & where
        return _parallel(yours[counted], value[counted], tolerance[counted])

    def level(self, names: Iterable[str]) -> np.ndarray:
        """The points at which each of these variables has all its elements equal."""
        where = np.isfinite(self.catalogue.sums.value).all(axis=1)
        for name in names:
            values = self.case["values"][name].reshape(len(where), -1)
            where &= np.ptp(values, axis=1) == 0
        return where

    def agrees_in_total(self, outputs: Outputs) -> bool:
        """The same joint density may be split into terms in another way."""
        value = self.catalogue.sums.value
        ordinary = np.isfinite(value).all(axis=1)
        yours = sum(outputs[f"term of {t.variable}"] for t in self.catalogue.terms)
        yours, value = (yours + outputs[OTHERS])[ordinary], value[ordinary]
        error = (1e-9 + self.rounding) * abs(value).sum(axis=1)
        return _parallel(yours, value.sum(axis=1), error)

    def of_form(self, outputs: Outputs) -> list[Finding]:
        """Faults in a variable's shape, in what it is made from, and in its range."""
        found, ranges = [], []
        for name, needed in self.sizes.items():
            shape, right = (x[f"shape of {name}"] for x in (outputs, self.expected))
            behind = outputs.get(f"unknowns behind {name}")
            if _size(shape) != _size(right):
                fault = "too many" if _size(shape) > _size(right) else "too few"
                advice = f"has shape {shape}, not {right}. Check its `dims` or `shape`."
                found.append(Finding(name, "prior", fault, advice))
            elif behind is not None and behind < needed:
                found.append(_finding(name, "tied" if behind else "fixed"))
            elif fault := self._of_range(name, outputs):
                ranges.append((_finding(name, fault), behind is None))
        # One variable that no helpers can reach pulls astray those of the others.
        astray = any(finding.fault in ("tied", "fixed") for finding in found)
        return found + [finding for finding, is_free in ranges if is_free or not astray]

    def _of_range(self, name: str, outputs: Outputs) -> str:
        right = self.expected[f"term of {name}"]
        yours, far = outputs[f"term of {name}"] + outputs[OTHERS], self.far.get(name)
        tried = np.isfinite(self.catalogue.sums.value).all(axis=1)
        tried = tried if far is None else tried | far
        [term] = [term for term in self.catalogue.terms if term.variable == name]
        for parent in term.uses - {name}:  # whose own range is not this one's fault
            tried = tried & np.isfinite(outputs[f"term of {parent}"])
        if (tried & ~np.isfinite(right) & plausible(yours)).any():
            return "too wide"
        return "too narrow" * bool(
            (tried & plausible(right) & ~np.isfinite(yours)).any()
        )

    def of_term(
        self, term: Term, yours: np.ndarray, where: Any = True
    ) -> list[Finding]:
        """One fault of any kind, or else two slips."""
        gap = np.where(where, yours - self.value(term), np.nan)
        tolerance = np.where(where, self.tolerance(term), np.inf)
        tolerance = tolerance + 1e-6 * np.nan_to_num(abs(gap), posinf=0)
        own = [slip for slip in self.singles if slip.term == term]
        names = self.prints[term].find(gap, tolerance) if term in self.prints else []
        printed = [Finding(term.variable, term.kind, *name[:2]) for name in names]
        if len(names) == 1 and names[0].oddness < 0:  # the author's are the likeliest
            return printed
        catalogue = self.near or self.catalogue
        count = len(catalogue.sums.value)
        if (finite := np.isfinite(gap[:count])).sum() > 5:
            unit = np.eye(count)
            view = View(unit - unit[finite.argmax()], gap[:count], tolerance[:count])
            changes = [*catalogue.changes([term]), *(slip.change for slip in own)]
            if found := explain_term(view, changes):
                return found
        pairs = (self.formulas or self).pairs.get(term, ())
        for made in ([(term, s.column, [s.name]) for s in own], pairs):
            for _, column, both in made:
                if fits(column, gap, tolerance):
                    return [Finding(term.variable, term.kind, *n[:2]) for n in both]
        return printed or [Finding(term.variable, term.kind, UNNAMED, DIFFERS)]


class ModelKey(TermKey[Sheet]):
    """A `Key` for a PyMC model."""

    def assess(self, verdict: Verdict, received: list[Outputs]) -> Verdict:
        wrong: list[Verdict] = []
        for sheet, outputs in zip(self.sheets, received, strict=True):
            wanted = {k: x for k, x in sheet.expected.items() if "behind" not in k}
            if misfit(outputs, wanted):
                return replace(verdict, title="The result has the wrong shape or type")
            wrong += filter(None, [self._on(verdict, sheet, outputs)])
        if wrong:  # one table may show a fault that another does not
            worst = min(wrong, key=lambda found: found.score)
            return self._in_the_authors_words(worst, received)
        first = self.sheets[0]
        claims = self.wording.checklist(dict.fromkeys(first.catalogue.terms, True))
        claims += [Claim(claim, True) for claim in (*_claims(first.expected), AGREES)]
        return replace(verdict, score=1.0, claims=(*claims,), section=None)

    def _on(self, verdict: Verdict, sheet: Sheet, outputs: Outputs) -> Verdict | None:
        """The verdict on one table, or None if the model is right there."""
        terms, findings = sheet.catalogue.terms, [*sheet.of_form(outputs)]
        yours = {term: outputs[f"term of {term.variable}"] for term in terms}
        extra = self._extra(sheet, outputs, yours)
        wrong = [term for term in terms if not sheet.agrees(term, yours[term])]
        if (wrong or extra) and sheet.agrees_in_total(outputs):
            wrong, extra = [], []
        is_tied = any(finding.fault in ("tied", "fixed") for finding in findings)
        if (spare := str(outputs[SPARE]).split()) and not is_tied:
            advice = "Give the model the statement's variables, and helpers for those."
            title = f"`{spare[0]}` is a random variable that the model does not have"
            extra.append(Named("extra_variable", title, advice))
        if misnamed := str(outputs[MISNAMED]):
            title = f"The observed variable is called `{misnamed}`"
            advice = f"Call it `{sheet.case['observed'][0]}`, as the statement does."
            extra.append(Named("observed_misnamed", title, advice))
        claims = {claim: bool(outputs[claim]) for claim in _claims(sheet.expected)}
        if not (findings or wrong or extra) and all(claims.values()):
            return None

        # Where a variable cannot take our values, what depends on it is judged
        # only at those that it can take.
        lost = {f.variable for f in findings if f.fault in ("too few", "tied", "fixed")}
        misshapen = lost | {f.variable for f in findings if f.fault == "too many"}
        cut = {f.variable for f in findings if f.fault == "too narrow"}
        linked = [name for name in sheet.sizes if f"unknowns behind {name}" in outputs]
        status: dict[Term, bool | None] = dict.fromkeys(terms, True)
        for term in wrong:
            where: Any = sheet.level(term.uses & lost) if term.uses & lost else True
            # What is made from helpers may pass on a cut in any other variable.
            behind = cut if term.uses.intersection(linked) else term.uses & cut
            for name in {*behind, *(linked if is_tied else ())}:
                where = where & np.isfinite(outputs[f"term of {name}"])
            too_few = np.sum(where & np.isfinite(sheet.value(term))) < 6
            if term.variable in misshapen or too_few:
                status[term] = None
            elif not sheet.agrees(term, yours[term], where):
                found = sheet.of_term(term, yours[term], where)
                ranged = [f for f in findings if f.variable == term.variable]
                if found[0].fault == UNNAMED and (spare or term.uses & lost):
                    status[term] = None
                elif found[0].fault != UNNAMED or not ranged:
                    findings = [f for f in findings if f not in ranged] + found
        status |= {
            t: False for t in terms for f in findings if f.variable == t.variable
        }
        verdict = _with_example(
            verdict, sheet, [t for t in wrong if status[t] is False], yours
        )
        return self.wording.verdict(verdict, findings, status, extra, claims)

    def _extra(
        self, sheet: Sheet, outputs: Outputs, yours: dict[Term, np.ndarray]
    ) -> list[Named]:
        """Terms under other names. Where one plainly belongs to ours, it is added there."""
        others = outputs[OTHERS]
        if not np.ptp(others[:9]):
            return []
        likelihoods = [term for term in yours if term.kind == "likelihood"]
        for term in likelihoods:
            tolerance = sheet.tolerance(term)
            if not yours[term].any() or fits(yours[term], others, tolerance):
                yours[term] = yours[term] + others
                return []
        advice = (
            "Look for a `pm.Potential` or an observed variable that the statement does "
            "not have. PyMC adds every Jacobian itself."
        )
        return [Named("extra_term", "The model has a term too many", advice)]

    def _in_the_authors_words(
        self, verdict: Verdict, received: list[Outputs]
    ) -> Verdict:
        def same(sheet: Sheet, own: Outputs, outputs: Outputs) -> bool:
            terms = {f"term of {t.variable}": t for t in sheet.catalogue.terms}
            return [*sheet.of_form(own)] == [*sheet.of_form(outputs)] and all(
                fits(own[k], outputs[k], sheet.tolerance(term) + 1e-6 * abs(own[k]))
                for k, term in terms.items()
            )

        for named, theirs in self.whole:
            if all(map(same, self.sheets, theirs, received)):
                return verdict.naming([named])
        return verdict


def _parallel(yours: np.ndarray, right: np.ndarray, error: np.ndarray) -> bool:
    """Each is centred by itself, or a huge constant in one would swallow the other."""
    if not error.size:
        return False
    base = error.argmin()
    gap = (yours - yours[base]) - (right - right[base])
    return bool((abs(gap) <= error + error[base]).all())


def _finding(name: str, fault: str) -> Finding:
    return Finding(name, "prior", fault, ADVICE[fault])


def plausible(term: np.ndarray) -> np.ndarray:
    """Where a term is finite, and not so far below the usual that it may underflow."""
    usual = np.nan_to_num(np.nanmedian(term[:9]), neginf=0)
    return np.isfinite(term) & (term > usual - PLAUSIBLE)


def _size(shape: np.ndarray) -> int:
    return int(np.prod([int(n) for n in str(shape).strip("(,)").split(",") if n]))


def _claims(expected: Outputs) -> list[str]:
    return [name for name, array in expected.items() if array.dtype.kind == "b"]


def _with_example(
    verdict: Verdict, sheet: Sheet, wrong: list[Term], yours: dict[Term, np.ndarray]
) -> Verdict:
    """The first wrong term, at the first values that show it."""
    inputs = dict(sheet.case["data"])
    if not wrong:
        return replace(verdict, inputs=show_inputs(inputs))
    term, right = wrong[0], sheet.value(wrong[0])
    point = int(np.argmax(np.isfinite(right) & ~np.isclose(right, yours[wrong[0]])))
    inputs |= {f"order of {dim}": x for dim, x in sheet.case["labels"].items()}
    inputs |= {k: x[point] for k, x in sheet.case["values"].items() if k in term.uses}
    pair = show_pair(right[point], yours[term][point])
    difference = Difference(f"the log density of {term.variable}", *pair)
    return replace(verdict, inputs=show_inputs(inputs), difference=difference)
