"""Choose the positions for one table, and work out there all that the model gives."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.flatten_util import ravel_pytree

from companion.grading.kinds.log_density import brief
from companion.grading.kinds.log_density.key import NUM_WIDE, Sheet
from companion.grading.kinds.slip import Slip
from companion.grading.kinds.variations import Formulas
from companion.grading.probes import Inputs
from companion.models import observing, points
from companion.models.explain.candidates import Catalogue
from companion.models.formulas.constants import columns
from companion.models.formulas.lines import spelt_out
from companion.models.formulas.reading import Reading
from companion.models.reference.batches import on_points
from companion.models.reference.coordinates import names_in, through
from companion.models.reference.graphs import to_jax
from companion.models.reference.pymc_terms import Graph, PymcTerms, SmallTerms

type Transforms = Mapping[Any, Callable[..., Any]]
type Keys = Mapping[str, str | tuple[str, str]]

NUM_SLOPES = 2


class Entry(NamedTuple):
    """A variable's place in the position: its key, and what that holds."""

    key: str
    meaning: str
    scale: str = ""  # "log" or "logit", if it is one of those


def entries(reading: Reading, transforms: Transforms, keys: Keys) -> dict[str, Entry]:
    """As in the book: `log_sigma`, `logit_theta`, and the bare name if it is free."""
    found = {}
    mapped = [name for key in transforms for name in names_in(key)]
    if odd := {*mapped, *keys} - reading.start.keys():
        raise ValueError(
            f"`{min(odd)}` is given a transform or a key, but the model's unknowns are "
            f"{', '.join(reading.start)}."
        )
    if len({*mapped}) < len(mapped):
        raise ValueError("A variable is in two of the `transforms`.")
    maps = {name: f for key, f in transforms.items() for name in names_in(key)}
    for name, start in reading.start.items():
        line, x = reading.lines[name], f"`{name}`"
        kind = getattr(reading.model.rvs_to_transforms[reading.model[name]], "name", "")
        low, high = (line.slots.get(end, "inf") for end in ("lower", "upper"))
        if start.dtype.kind != "f":
            raise ValueError(
                f"{x} is discrete, so a sampler cannot follow its density."
            )
        if name in maps:
            meaning = maps[name].__doc__ or f"z, from which {x} is made"
            found[name] = Entry(f"{name}_raw", meaning)
        elif not kind:
            found[name] = Entry(name, f"{x} itself")
        elif kind in ("log", "logodds"):
            scale = "logit" if kind == "logodds" else kind
            found[name] = Entry(f"{scale}_{name}", f"the {scale} of {x}", scale)
        elif kind == "interval" and "inf" not in low and "inf" not in high:
            share = f"`({name} - lower) / (upper - lower)`"
            bounds = f"with `lower = {low}` and `upper = {high}`"
            found[name] = Entry(
                f"logit_{name}", f"the logit of {share}, {bounds}", "logit"
            )
        elif kind == "interval" and ("inf" in low) != ("inf" in high):
            gap = f"{name} - ({low})" if "inf" in high else f"({high}) - {name}"
            gap = name if low == "0" else gap
            found[name] = Entry(f"log_{name}", f"the log of `{gap}`", "log")
        elif kind == "ordered":
            meaning = f"the first element of {x}, and then the log of each step up"
            found[name] = Entry(f"{name}_raw", meaning)
        elif kind == "simplex":
            meaning = f"the logs of {x} less their mean, without the last"
            found[name] = Entry(f"{name}_raw", meaning)
        else:
            raise ValueError(
                f"The book has no coordinates for {x}. Give your own function from z to "
                f'it, with a docstring for the statement, as transforms={{"{name}": f}}.'
            )
    for name, own in keys.items():
        key, meaning = (own, found[name].meaning) if isinstance(own, str) else own
        found[name] = Entry(key, meaning, found[name].scale)
    if len({entry.key for entry in found.values()}) < len(found):
        raise ValueError(
            "Two variables would have one key in the position. Rename one."
        )
    return found


def in_jax(
    reading: Reading, transforms: Transforms, keys: Mapping[str, Entry]
) -> Callable[[Inputs], jax.Array]:
    """The model's log density, as a JAX function of the position."""
    graph = Graph(reading.model, [name for key in transforms for name in names_in(key)])
    terms = to_jax([*graph.inputs.values()], [*graph.terms.values()])

    def logdensity(position: Inputs) -> jax.Array:
        values = {name: jnp.asarray(position[e.key]) for name, e in keys.items()}
        total = jnp.zeros(())
        for key, function in transforms.items():
            z, unravel = ravel_pytree([values[name] for name in names_in(key)])

            def flat(z: jax.Array, one: Any = (key, function, unravel)) -> Any:
                key, function, unravel = one
                own = dict(zip(names_in(key), unravel(z), strict=True))
                made = through({key: function}, own)
                return ravel_pytree([*made.values()])[0], made

            slopes, made = jax.jacfwd(flat, has_aux=True)(z)
            values |= made
            total += jnp.linalg.slogdet(slopes[: z.size]).logabsdet
        return total + sum(jnp.sum(term) for term in terms(*values.values()))

    return logdensity


def sheet(
    reading: Reading,
    data: Inputs,
    rng: np.random.Generator,
    *,
    transforms: Transforms,
    keys: Mapping[str, Entry],
    slips: Sequence[Slip],
    gradient: bool,
    stable: bool,
    few: bool = False,
) -> Sheet:
    """See `log_density` for the options. With `few`, it has fewer and rounder points."""
    reference = SmallTerms(reading.model, reading.start, transforms)
    design, num_wide = _design(reference, keys, rng), NUM_WIDE
    if few:
        num_wide = NUM_WIDE if stable else brief.NUM_WIDE
        design = brief.thinned(design, num_wide)
    sums = reference.sums(design.points)
    catalogue = Catalogue.of(reference, design.points, sums)
    by_name = _by_name(reference, design.points)
    formulas = Formulas(
        {
            term: (value, spelt_out(reading.lines, term.variable.split(", ")[0]))
            for term, value in zip(reference.terms, sums.value.T, strict=True)
        },
        reading.values(by_name | _as_in_pymc(reference, design.points)),
        reading.lines,
        reading.constants.mislabelled,
        (*slips,),
    )
    positions = {keys[name].key: z for name, z in by_name.items()}
    return Sheet(
        {"positions": positions, "data": data, "rows": _rows(reading, data)},
        design,
        catalogue,
        _tolerance(catalogue, stable),
        _slopes(reference, design, keys) if gradient else {},
        stable,
        (),
        (),
        num_wide,
        formulas=formulas,
    )


def _rows(reading: Reading, data: Inputs) -> list[str]:
    """The arrays with an entry for each observation, unless an unknown has one too."""
    lines = reading.lines.values()
    counts = {line.shape[:1] for line in lines if line.role == "observed"}
    counts -= {(), *(z.shape[:1] for z in reading.start.values())}
    return [name for name, x in columns(data).items() if x.shape[:1] in counts]


def _design(
    reference: PymcTerms, keys: Mapping[str, Entry], rng: np.random.Generator
) -> points.Design:
    """The points of an audit, and a few more with logs and logits far out."""
    if (base := points.find_base(reference, rng)) is None:
        raise ValueError("The model's log density is not finite at any point tried.")
    design = points.choose(reference, lambda z: np.zeros(len(z)), rng, base)
    wide = np.tile(design.points[0], (NUM_WIDE, 1))
    for names, places in reference.space.blocks.values():
        steps = rng.uniform(-1, 1, (NUM_WIDE, len(places)))
        if keys[names[0]].scale == "logit":
            wide[:, places] = 15 * np.sign(steps) * abs(steps) ** 0.5
        elif keys[names[0]].scale == "log":
            wide[:, places] += 4 * steps
    return replace(design, points=np.vstack([design.points, wide]))


def _by_name(reference: PymcTerms, flat: np.ndarray) -> dict[str, np.ndarray]:
    places = reference.space.unravel(np.arange(flat.shape[1]))
    return {name: flat[:, places[name]] for name in reference.graph.inputs}


def _as_in_pymc(reference: SmallTerms, flat: np.ndarray) -> dict[str, np.ndarray]:
    """The entries that are in an author's own coordinates, moved to PyMC's."""
    graph, space, model = reference.graph, reference.space, reference.graph.model
    if not (names := [name for k in space.mapped for name in space.blocks[k].names]):
        return {}
    outputs = [
        move.forward(model[name], *model[name].owner.inputs) if move else model[name]
        for name, move in ((k, model.rvs_to_transforms[model[k]]) for k in names)
    ]
    forward = on_points([*graph.inputs.values()], graph.of(outputs))
    return dict(zip(names, forward(*reference.inputs(flat)), strict=True))


def _tolerance(catalogue: Catalogue, stable: bool) -> np.ndarray:
    """What rounding can do to any sound way of writing the density.

    It rests on the model alone, so that an answer cannot widen it by being noisy.
    """
    sums = catalogue.sums
    tolerance = 1e-7 + 1e-12 * sums.magnitude.sum(axis=1)
    tolerance += observing.single_rounding(catalogue.terms, sums)
    for law in catalogue.laws.values():
        if law.family in ("beta", "bernoulli", "binomial"):
            p = law.value if law.family == "beta" else law.parameters[-1]
            p = p.reshape(len(p), -1)
            p = np.where((p == p[0]).all(axis=0), 0.5, p)  # a constant 0 or 1 is exact
            tolerance += 1e-12 / (1 - p.max(axis=1))  # log(1 - p) loses digits near 1
            edge = np.minimum(p, 1 - p).min(axis=1)
            tolerance[edge < min(1e-9, 1e-6 * edge[0])] = np.inf
    if not stable:  # and the log of a density does so just before that underflows
        tolerance[(abs(sums.least + 725) < 25).any(axis=1)] = np.inf
    return np.where(np.isfinite(sums.value.sum(axis=1)), tolerance, np.inf)


def _slopes(
    reference: PymcTerms, design: points.Design, keys: Mapping[str, Entry]
) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Central differences, over a thousandth of the design's shortest move."""
    moves = abs(design.points - design.points[0])
    steps = 1e-3 * np.where(moves > 0, moves, np.inf).min(axis=0)
    slopes, errors = [], []
    for point in design.points[:NUM_SLOPES]:
        up, down = (reference.sums(point + sign * np.diag(steps)) for sign in (1, -1))
        slopes.append((up.value - down.value).sum(axis=1) / (2 * steps))
        scale = abs(up.value - down.value).sum(axis=1) + 1e-7 * up.magnitude.sum(axis=1)
        errors.append(1e-3 * scale / steps)
    slope, error = (_by_name(reference, np.array(x)) for x in (slopes, errors))
    return {f"gradient in {e.key}": (slope[k], error[k]) for k, e in keys.items()}
