"""Name the slips in a log density that are known only by their prints."""

from collections.abc import Iterable, Mapping

from companion.grading.kinds.prints import Prints
from companion.models.explain.candidates import Catalogue
from companion.models.explain.changes import Name
from companion.models.findings import Finding
from companion.models.observing import Observation
from companion.models.reference.terms import Term


def alone(
    prints: Mapping[Term, Prints], seen: Observation, *, only_authors: bool = False
) -> list[Finding]:
    """A slip, or two in one term, that is all of the gap."""
    for term, own in prints.items():
        names = own.find(seen.gap, seen.tolerance)
        if names and not (only_authors and (names[1:] or names[0].oddness >= 0)):
            return _findings(term, names)
    return []


def find(
    prints: Mapping[Term, Prints], catalogue: Catalogue, seen: Observation
) -> list[Finding]:
    """As `alone`, or else beside a slip or a fault of another term.

    Prints add as their columns do, so each such fault is taken from the gap in turn. One
    with an unknown number in it cannot be.
    """
    if found := alone(prints, seen):
        return found
    any_one = next(iter(prints.values()))  # all are taken at the same points
    others = [
        (change.term, change.name(0), any_one.of_column(change.column(0)))
        for change in catalogue.changes(catalogue.terms)
        if not change.starts
    ]
    others += [(term, *slip) for term, own in prints.items() for slip in own.singles()]
    for other, name, less in others:
        for term, own in prints.items():
            if term != other and (names := own.find(seen.gap, seen.tolerance, less)):
                return _findings(other, [name]) + _findings(term, names)
    return []


def _findings(term: Term, names: Iterable[Name]) -> list[Finding]:
    return [Finding(term.variable, term.kind, *name[:2]) for name in names]
