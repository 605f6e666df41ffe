"""The wrong posteriors that follow from a model alone."""

import ast
import math
from collections.abc import Iterator, Mapping

from companion.grading.kinds.numbers.key import Band, Rival
from companion.grading.kinds.numbers.misreading import Draws, Misreading, Term
from companion.grading.kinds.slip import Slip
from companion.grading.mistakes import Named, Section
from companion.models.formulas.expressions import names, parts
from companion.models.formulas.lines import Line, spelt_out

VAGUE = 0.01  # the weight of a prior that is all but flat, yet proper for a count of 0
POOLING = Section("07_seventy_one_experiments", "One rate or many")
PRIOR = Named(
    "prior",
    "This is the prior's value",
    "The data have not moved it. See that they are passed as `observed`, or that the "
    "likelihood is in your density, and that you read the posterior's draws.",
    Section("02_first_model", "Drawing from the posterior"),
)
TWICE = Named(
    "data_used_twice",
    "The data are used twice",
    "Your posterior is that of a table with every row repeated, so it is too sure. Each "
    "observation enters the likelihood once, and plays no part in the prior.",
)
JACOBIAN = Named(
    "jacobian_missing",
    "A Jacobian is missing",
    "Your numbers are those of a density on an unconstrained scale that lacks a term "
    "log |dx/dz|. Add it for each variable that you transform.",
    Section("09_change_of_variables", "The change-of-variables formula"),
)
NO_POOLING = Named(
    "no_pooling",
    "The groups are not pooled",
    "Your numbers are those of each group's own data alone. In the model the groups "
    "come from one population, which draws each towards the others.",
    POOLING,
)
COMPLETE_POOLING = Named(
    "complete_pooling",
    "The groups are pooled completely",
    "Your numbers are those of one value that all groups share. In the model each has "
    "its own, drawn from their population.",
    POOLING,
)
PLUGGED_IN = Named(
    "means_plugged_in",
    "Posterior means stand in for draws",
    "Fixing an unknown at its mean throws away the doubt about it. Work the quantity "
    "out for every draw, and summarise only at the end.",
    Section("02_first_model", "Two kinds of doubt"),
)
USUAL = [
    x.id for x in (NO_POOLING, COMPLETE_POOLING, PLUGGED_IN, JACOBIAN, TWICE, PRIOR)
]


def misreadings(
    terms: list[Term], lines: Mapping[str, Line], draws: Draws
) -> Iterator[tuple[Named, Misreading, set[str]]]:
    """Each with its words, and the variables that have no meaning under it.

    Where a mistake can be made in several ways, the usual one comes first.
    """
    if not terms:
        return
    yield TWICE, Misreading({k: 2 for k in terms if k[1] == "likelihood"}), set()
    jacobians = [k for k in terms if k[1] == "jacobian"]
    for lost in [jacobians] * (len(jacobians) > 1) + [[k] for k in jacobians]:
        yield JACOBIAN, Misreading(dict.fromkeys(lost, 0)), set()

    if not (populations := _populations(lines)):
        return
    hyper = set().union(*populations.values())
    void = hyper | _derived_from(lines, hyper)
    own = [k for k in terms if k[0] in populations]
    shares = {k: 1 / math.prod(lines[k[0]].shape) for k in own}
    yield COMPLETE_POOLING, Misreading(shares, tied=populations), void
    # A variable can be pinned only if its range does not move with another's value.
    if not any((lines[name].names - {name}) & lines.keys() for name in hyper):
        means = {name: draws[name].mean(axis=0) for name in hyper}
        yield PLUGGED_IN, Misreading(pinned=means), set()
        # Each group's prior is vague: on its own scale, or on the unconstrained one.
        priors = [k for k in own if k[1] == "prior"]
        for lost in [priors] + [own] * (own != priors):
            yield NO_POOLING, Misreading(dict.fromkeys(lost, VAGUE), pinned=means), void


def of_slip(slip: Slip, lines: Mapping[str, Line]) -> Iterator[Misreading]:
    """Each way to make an author's slip, in all the lines that it is about at once."""
    for way in slip.ways or [{}]:
        changed = {
            name: new
            for name, line in lines.items()
            if slip.is_about(name, "prior" if line.role == "unknown" else "likelihood")
            if way and (new := line.but(way)) != line
        }
        if way and not changed:
            raise ValueError(
                f"The slip {slip.id} changes nothing: what it replaces is not a whole "
                f"expression in a formula of `{slip.of}`."
            )
        yield Misreading(adds=slip.adds, lines=changed)


def _populations(lines: Mapping[str, Line]) -> dict[str, set[str]]:
    """Each array of unknowns that is pooled, and the unknown numbers that pool it.

    Those are the parameters of its prior or, if it is not centred, the mu and the tau
    of mu + tau * z.
    """
    unknown = {name for name, line in lines.items() if line.role == "unknown"}
    scalars = {name for name in unknown if not lines[name].shape}
    found = {name: spelt_out(lines, name).names & scalars for name in unknown - scalars}
    standard = {name for name in found if not found[name]}
    for name in lines:
        for text in spelt_out(lines, name).slots.values():
            for node in parts(text):
                used = names(ast.unparse(node)) & unknown
                if len(arrays := used - scalars) == 1 and arrays <= standard:
                    found[min(arrays)] |= used - arrays if _is_scaled(node) else set()
    return {name: found[name] for name in sorted(found) if found[name]}


def _is_scaled(node: ast.expr) -> bool:
    match node:
        case ast.BinOp(ast.Name(), ast.Add(), rest) | ast.BinOp(
            rest, ast.Add(), ast.Name()
        ):
            return _is_scaled(rest)
        case ast.BinOp(left, ast.Mult(), right):
            return not any(isinstance(side, ast.BinOp) for side in (left, right))
    return False


def _derived_from(lines: Mapping[str, Line], hyper: set[str]) -> set[str]:
    """The single numbers that are derived from what pools the groups."""
    return {
        name
        for name, line in lines.items()
        if line.role == "derived" and not line.shape
        if spelt_out(lines, name).names & hyper
    }


def reversal(key: str, band: Band, count: int) -> Rival:
    """A number the wrong way round. A share of `count` draws is taken for a probability."""
    if (
        0 < band.value < 1
        and abs(band.value * count - round(band.value * count)) < 1e-7
    ):
        title = f"`{key}` is the chance of the opposite event"
        named = Named(
            f"{key}_opposite", title, "Check which way the inequality points."
        )
        return Rival(
            named, {key: band._replace(value=1 - band.value)}, of_the_fit=False
        )
    text = "If it is a difference, check which is taken from which."
    named = Named(f"{key}_sign", f"`{key}` has the wrong sign", text)
    return Rival(named, {key: band._replace(value=-band.value)}, of_the_fit=False)
