"""Choose values for a model's named variables, and work out there what it gives."""

import ast
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from companion.grading.kinds.prints import coarse
from companion.grading.kinds.pymc_model.key import Sheet
from companion.grading.kinds.slip import Slip
from companion.grading.kinds.variations import Formulas
from companion.grading.probes import Inputs, Outputs
from companion.models.explain.candidates import Catalogue
from companion.models.formulas.expressions import (
    Values,
    evaluate,
    names,
    parts,
    simplest,
    substitute,
)
from companion.models.formulas.lines import VALUE, Line, spelt_out
from companion.models.formulas.reading import Reading
from companion.models.reference.terms import Law, Sums, Term

SPREADS = np.tile([0.5, 0.3, 1.0, 1.5], 6)  # of the ordinary points, in z
NUM_LEVEL = 8  # points at which an array's elements are equal, as one number could be
BRIEF_SPREADS, BRIEF_LEVEL = SPREADS[:9], 6  # the fewest that a `Sheet` can judge by
EDGES = (3, -3, 7, -7, 14, -14)  # in z: the last two are all but on a bound
DECADES = np.outer([1, -1], 3 * 10.0 ** np.arange(-6, 7, 1.5)).ravel()


def helpers(lines: Mapping[str, Line]) -> dict[str, str]:
    """For each derived variable that stands in for an unknown, that unknown.

    So it is with theta = mu + tau z, if z has theta's shape and no other use.
    """
    found: dict[str, str] = {}
    for name, line in lines.items():
        if line.role != "derived" or not line.legible:
            continue
        elsewhere = [other for other in lines.values() if other.name != name]
        own = [
            z.name
            for z in elsewhere
            if z.role == "unknown" and z.shape == line.shape and z.name in line.names
            if not any(z.name in other.names for other in elsewhere if other is not z)
        ]
        is_used = any(name in other.names for other in elsewhere)
        if own and (
            is_used or len(elsewhere) == sum(x.role == "unknown" for x in elsewhere)
        ):
            found[name] = own[-1]
    return found


def named_lines(reading: Reading) -> dict[str, Line]:
    """A line for each term, over the variables that an answer must name."""
    lines, made = reading.lines, helpers(reading.lines)
    found = {}
    for name, line in lines.items():
        if name in made:
            own = spelt_out(lines, name, made)
            found[name] = _implied(own, lines[made[name]], reading.trial)
        elif line.role != "derived" and name not in made.values():
            found[name] = spelt_out(lines, name, made)
    return found


def _implied(line: Line, z: Line, values: Values) -> Line:
    """m + s z has z's family with location m and scale s, if z is standard."""
    family, formula = z.known_family, line.slots[VALUE]
    standard = {"location": "0", "scale": "1"}
    vague = replace(line, role="unknown", slots={VALUE: line.name, "of": formula})
    if not family or any(
        z.slots[slot] != standard.get(role, z.slots[slot])
        for slot, role in family.parameters.items()
    ):
        return vague
    for node in parts(formula):
        if not (isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult)):
            continue
        if z.name in (sides := [ast.unparse(node.left), ast.unparse(node.right)]):
            rest = simplest(substitute(formula, {ast.unparse(node): "0"}), values)
            given = {"location": rest, "scale": sides[sides[0] == z.name]}
            slots = {k: given.get(r, z.slots[k]) for k, r in family.parameters.items()}
            return replace(vague, family=z.family, slots={VALUE: line.name, **slots})
    return vague


def sheet(
    reading: Reading,
    data: Inputs,
    rng: np.random.Generator,
    observe: Callable[[Inputs], Outputs],
    slips: Sequence[Slip],
    *,
    brief: bool = False,
) -> Sheet:
    """`observe(case)` gives the probe's outputs for the right model.

    A `brief` sheet has fewer points, with fewer digits.
    """
    lines = named_lines(reading)
    unknowns = [name for name, line in lines.items() if line.role == "unknown"]
    values, far = _values(reading, lines, unknowns, rng, brief)
    dims = {name: [*lines[name].dims] for name in unknowns}
    case = {
        "data": data,
        "values": {name: np.moveaxis(values[name], -1, 0) for name in unknowns},
        "labels": labels(reading, lines),
        "dims": dims,
        "observed": [k for k, line in lines.items() if line.role == "observed"],
        "potentials": [k for k, line in lines.items() if line.role == "potential"],
    }
    expected = observe(case)
    terms = [
        Term(
            k,
            "prior" if k in unknowns else "likelihood",
            frozenset(line.names & {*unknowns}),
        )
        for k, line in lines.items()
    ]
    value = np.column_stack([expected[f"term of {name}"] for name in lines])
    ordinary = ~np.any([np.zeros(len(value), bool), *far.values()], axis=0)
    compared = np.column_stack(
        [
            ordinary | (far.get(t.variable, False) & (t.uses == {t.variable}))
            for t in terms
        ]
    )
    shown = np.where(compared & np.isfinite(value), value, np.nan)
    sizes = np.tile([np.prod(line.shape) for line in lines.values()], (len(value), 1))
    laws = {
        term: _law(line, values, len(value))
        for term, line in zip(terms, lines.values(), strict=True)
        if line.known_family
    }
    formulas = Formulas(
        dict(zip(terms, zip(shown.T, lines.values(), strict=True), strict=True)),
        values,
        lines,
        reading.constants.mislabelled,
        (*slips,),
    )
    return Sheet(
        case,
        expected,
        Catalogue(terms, Sums(shown, abs(shown), shown, sizes), laws),
        {k: reading.start[helpers(reading.lines).get(k, k)].size for k in unknowns},
        far,
        (),
        {},
        formulas=formulas,
    )


def labels(reading: Reading, lines: Mapping[str, Line]) -> dict[str, list[str]]:
    """The dimensions of unknowns that have names for labels, and not just numbers."""
    dims = [
        dim for line in lines.values() if line.role == "unknown" for dim in line.dims
    ]
    coords = {dim: reading.model.coords.get(dim) or () for dim in dims}
    return {
        dim: [*map(str, own)]
        for dim, own in coords.items()
        if any(isinstance(label, str) for label in own)
    }


def _values(
    reading: Reading,
    lines: Mapping[str, Line],
    unknowns: list[str],
    rng: np.random.Generator,
    brief: bool,
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """Ordinary points, and then for each variable some far out and past its bounds.

    Variables go far together only if none of them depends on another. The second result
    says, for each, at which points it has gone.
    """
    if odd := [name for name, z in reading.start.items() if z.dtype.kind != "f"]:
        raise ValueError(
            f"`{odd[0]}` is discrete. Sum it out, as a sampler would need."
        )
    usual, num_level = (BRIEF_SPREADS, BRIEF_LEVEL) if brief else (SPREADS, NUM_LEVEL)
    spreads = [*usual, *[0.7] * (num_level * len(arrays := _arrays(reading)))]
    positions = {
        name: z + np.array([spread * rng.normal(size=z.shape) for spread in spreads])
        for name, z in reading.start.items()
    }
    for number, name in enumerate(arrays):
        level = positions[name][len(usual) + number * num_level :][:num_level]
        level[:] = level.mean(axis=tuple(range(1, level.ndim)), keepdims=True)
    values = reading.values(positions)
    depth: dict[str, int] = {}
    for name in unknowns:
        depth[name] = 1 + max((depth.get(k, 0) for k in lines[name].names), default=0)
    made, count = helpers(reading.lines), len(spreads)
    stretches = []
    for rank in sorted({*depth.values()}):
        going = [k for k in unknowns if depth[k] == rank and lines[k].known_family]
        moved = [made.get(name, name) for name in going]
        edges = reading.values(
            {
                name: np.array(
                    [z + 0.1 + step * (name in moved) for step in (0, *EDGES)]
                )
                for name, z in reading.start.items()
            }
        )
        stretch = {
            k: np.repeat(x[..., :1], 6 + len(DECADES), -1) for k, x in edges.items()
        }
        for name in going:
            middle, inside, ends = np.split(edges[name], [1, 5], axis=-1)
            beyond = ends + 0.01 * (ends - middle)
            decades = rng.uniform(0.8, 1.2, (*middle.shape[:-1], 1)) * DECADES
            if brief:  # then they are the same for every student, and take no room
                decades = np.broadcast_to(coarse(DECADES, 4), decades.shape)
            stretch[name] = np.concatenate([inside, beyond, decades], axis=-1)
        stretches.append((going, stretch))
    total = count + sum(6 + len(DECADES) for _ in stretches)
    far: dict[str, np.ndarray] = {}
    for number, (going, _) in enumerate(stretches):
        first = count + number * (6 + len(DECADES))
        places = np.arange(total)
        far |= dict.fromkeys(
            going, (first <= places) & (places < first + 6 + len(DECADES))
        )
    values = {
        name: np.concatenate([x, *(s[name] for _, s in stretches)], axis=-1)
        if x.shape[-1] > 1
        else x
        for name, x in values.items()
    }
    if brief:
        values |= {k: _shortened(values, lines, k) for k in unknowns}
    return values, far


def _shortened(values: Values, lines: Mapping[str, Line], name: str) -> np.ndarray:
    """To a few bits of its distance from the middle, and from any bound that it has."""
    x, line = values[name], lines[name]
    ends = {
        k: [text for slot, text in other.slots.items() if slot in ("lower", "upper")]
        for k, other in lines.items()
    }
    is_bound = any(name in names(text) for own in ends.values() for text in own)
    if is_bound or not line.known_family or line.family == "Dirichlet":
        return x
    usual = x[..., : len(BRIEF_SPREADS)]
    size = np.maximum(usual.std(), abs(x - usual.mean()))
    for end in ["0", *["1"] * (line.family == "Beta"), *ends[name]]:
        size = np.minimum(size, abs(x - evaluate(end, values)))
    return coarse(x, 5, size)


def _arrays(reading: Reading) -> list[str]:
    return [name for name, z in reading.start.items() if z.size > 1]


def _law(line: Line, values: Values, count: int) -> Law:
    value, *parameters = (
        np.moveaxis(np.broadcast_to(x * 1.0, (*x.shape[:-1], count)), -1, 0)
        for x in line.arrays(values).values()
    )
    return Law(line.family, value, parameters)
