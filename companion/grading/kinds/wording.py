"""From findings about a model's terms to named mistakes, a checklist and part marks."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from companion.grading.judging.marks import AGREES, FOR_PARTS
from companion.grading.kinds.slip import Slip
from companion.grading.mistakes import Named, Section
from companion.grading.verdict import Claim, Verdict
from companion.models.findings import Finding
from companion.models.reference.terms import Term

JACOBIANS = Section("09_change_of_variables", "The change-of-variables formula")
# What a teacher would add to a finding, by its term and the first word of its fault.
LESSONS = {
    ("jacobian", "missing"): "The prior is a density over x, and a sampler needs one "
    "over z. Without this term the chains can look healthy, and be wrong.",
    ("jacobian", "negated"): "You may have differentiated z with respect to x.",
    ("likelihood", "doubled"): "That uses the data twice, and makes the posterior too "
    "narrow.",
    ("likelihood", "averaged"): "All the data then count for as much as one row.",
    ("likelihood", "missing"): "Without it, this is the prior.",
    ("prior", "missing"): "Without it the prior is flat, and the posterior may be "
    "improper.",
    ("prior", "counted"): "A prior counts once, however many rows there are.",
}
UNNAMED = "differs"
DIFFERS = "differs from the statement's. Check its distribution, and each parameter."

type Status = Mapping[Term, bool | None]  # None if a term is not shown to be either


@dataclass(frozen=True)
class Wording:
    """Puts findings in an exercise's own words.

    Attributes:
        slips: The author's. Their formulas are not needed here.
        potentials: The terms that are neither a prior nor a likelihood by their form.
        keys: Each variable's key in the position, by which its Jacobian is called.
    """

    slips: tuple[Slip, ...] = ()
    potentials: frozenset[str] = frozenset()
    keys: dict[str, str] = field(default_factory=dict)

    def without_formulas(self) -> "Wording":
        """For a released notebook."""
        bare = (replace(slip, instead=(), adds="") for slip in self.slips)
        return replace(self, slips=tuple(bare))

    def verdict(
        self,
        verdict: Verdict,
        findings: Sequence[Finding],
        status: Status,
        first: Sequence[Named] = (),
        further: Mapping[str, bool] | None = None,
    ) -> Verdict:
        """That of a wrong answer.

        Priors, likelihood and Jacobians weigh the same, and each is shared among its
        terms. Of terms that could equally be to blame, all but one earn their share.

        Args:
            verdict: A blank one.
            findings: What is wrong with its terms.
            status: Which terms are right.
            first: Mistakes that are in no one term.
            further: Claims of the author's. Each weighs as much as a kind of term.
        """
        vague = [f for f in findings if f.fault == UNNAMED and f.along]
        placed = [finding for finding in findings if finding not in vague]
        doubts = _overlapping([f for f in placed if not f.certain])
        credit = {term: float(held is True) for term, held in status.items()}
        for group in doubts:
            for finding in group:
                term = Term(finding.variable, finding.term, frozenset())
                credit |= {term: 1 - 1 / len(group)} if term in credit else {}
        shares: dict[str, list[float]] = defaultdict(list)
        for term, earned in credit.items():
            is_potential = term.variable in self.potentials
            shares["prior" if is_potential else term.kind].append(earned)
        further = further or {}
        shares |= {claim: [float(held)] for claim, held in further.items()}
        score = FOR_PARTS * sum(sum(x) / len(x) for x in shares.values()) / len(shares)

        claims = (*self.checklist(status), *map(Claim, further, further.values()))
        claims = (*claims, Claim(AGREES, False))
        verdict = replace(verdict, score=round(score, 9), claims=claims)
        named = [*first, *self._certain([f for f in placed if f.certain])]
        named += map(self._either, doubts)
        if along := sorted({name for finding in vague for name in finding.along}):
            title = f"Something is wrong in how it depends on {_listed(along)}"
            advice = "It is no mistake that we can name. Check each term that has them."
            named.append(Named("unnamed", title, advice))
        failed = [s.named for s in self.slips if further.get(s.of) is False]
        verdict = verdict.naming([*named, *failed])
        if all(finding.fault == UNNAMED for finding in findings) and not (
            first or failed
        ):
            return replace(verdict, mistakes=())  # it is placed, but it has no name
        return verdict

    def checklist(self, status: Status) -> list[Claim]:
        """A line for the terms of each kind that fared alike."""
        groups = defaultdict(list)
        for term, held in status.items():
            groups[self._kind(term.variable, term.kind), held].append(term.variable)
        order = ["prior", "term", "likelihood", "Jacobian"]
        claims = []
        for kind, held in sorted(groups, key=lambda group: order.index(group[0])):
            verb = "are" if (names := groups[kind, held])[1:] else "is"
            claims.append(Claim(f"{self._subject(kind, names)} {verb} right", held))
        return claims

    def _certain(self, findings: Sequence[Finding]) -> Iterable[Named]:
        """One mistake for all the variables that suffer the same fault."""
        groups: dict[object, list[Finding]] = defaultdict(list)
        for finding in findings:
            slip = self._slip(finding)
            groups[slip.id if slip else (finding.term, finding.advice)].append(finding)
        for first, *rest in groups.values():
            names = [*dict.fromkeys(f.variable for f in (first, *rest))]
            kind = self._kind(first.variable, first.term)
            if slip := self._slip(first):
                called = _listed(self._called(kind, names))
                title = slip.title.replace("{variables}", called)
                vague = slip.of != first.variable and title == slip.title
                where = f" See the {self._subject(kind, names)[4:]}." * vague
                yield Named(slip.id, title, slip.explanation + where, slip.section)
                continue
            what, _, advice = first.advice.partition(". ")
            lesson = LESSONS.get((first.term, first.fault.split()[0]), "")
            subject = self._subject(kind, names)
            subject = f"Each of the {subject[4:]}" if names[1:] else subject
            yield Named(
                _id(*names, kind, first.fault),
                f"{subject} {what.removesuffix('.')}",
                f"{advice} {lesson * (kind != 'term')}".strip(),
                JACOBIANS if first.term == "jacobian" else None,
            )

    def _either(self, group: Sequence[Finding]) -> Named:
        options = [next(iter(self._certain([finding]))) for finding in group]
        listed = " Or else: ".join(f"{o.title}. {o.explanation}" for o in options)
        return Named(
            "_or_".join(option.id for option in options),
            "One of several mistakes that give the same density",
            f"Look for each. {listed}",
            options[0].section,
        )

    def _slip(self, finding: Finding) -> Slip | None:
        about = finding.variable, finding.term, finding.fault
        return next((slip for slip in self.slips if slip.names(*about)), None)

    def _kind(self, variable: str, kind: str) -> str:
        if variable in self.potentials:
            return "term"
        return "Jacobian" if kind == "jacobian" else kind

    def _called(self, kind: str, names: Sequence[str]) -> list[str]:
        """A Jacobian goes by the position's keys. That of a joint map has several."""
        if kind != "Jacobian":
            return [*names]
        return [self.keys.get(k, k) for name in names for k in name.split(", ")]

    def _subject(self, kind: str, names: Sequence[str]) -> str:
        """Such as "The priors of `a` and `b`"."""
        plural, of = "s" * (len(names) > 1), "of " * (kind != "term")
        return f"The {kind}{plural} {of}{_listed(self._called(kind, names))}"


def _listed(names: Sequence[str]) -> str:
    *most, last = (f"`{name}`" for name in names)
    return f"{', '.join(most)} and {last}" if most else last


def _id(*words: str) -> str:
    return re.sub(r"\W+", "_", " ".join(words).lower())


def _overlapping(findings: Sequence[Finding]) -> list[list[Finding]]:
    """Findings that move the same variables are rivals."""
    groups: list[list[Finding]] = []
    for finding in findings:
        rivals = [g for g in groups if any(f.along & finding.along for f in g)]
        groups = [g for g in groups if g not in rivals]
        groups.append([*(f for group in rivals for f in group), finding])
    return groups
