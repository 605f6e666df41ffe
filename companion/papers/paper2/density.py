"""A design's log density over its position: as JAX code, and as an exercise."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from companion.grading import log_density
from companion.grading.kinds.statements import table
from companion.models.formulas import latex
from companion.models.formulas.lines import VALUE, Line
from companion.papers import code, faults, simulating, telling
from companion.papers.design import Design
from companion.papers.faults import Fault
from companion.papers.paper2 import transform
from companion.papers.paper2.coordinates import Coordinates, added

REAL = ("Normal", "StudentT")


class Entry(NamedTuple):
    """An unknown's key in the position, its value, and the terms of its log-Jacobian."""

    key: str
    value: str
    log_det: tuple[str, ...]


def entry(line: Line) -> Entry:
    """In the book's coordinates."""
    if line.family in REAL:
        return Entry(line.name, f"position['{line.name}']", ())
    each = "sum({})" if line.dims else "{}"
    if line.family == "Beta":
        z = f"position['{(key := f'logit_{line.name}')}']"
        slope = each.format(f"log_sigmoid({z}) + log_sigmoid(-{z})")
        return Entry(key, f"sigmoid({z})", (slope,))
    z = f"position['{(key := f'log_{line.name}')}']"
    return Entry(key, f"exp({z})", (each.format(z),))


@dataclass(frozen=True)
class Density:
    """The formulas of a log density, any of which may be swapped for a wrong one.

    Attributes:
        terms: Each prior and the likelihood, by its variable's name.
        jacobians: The terms of each log-Jacobian, by its key in the position.
    """

    design: Design
    coordinates: Coordinates
    lines: tuple[Line, ...]
    terms: dict[str, str]
    jacobians: dict[str, tuple[str, ...]]

    @classmethod
    def of(
        cls, design: Design, coordinates: Coordinates, lines: tuple[Line, ...] = ()
    ) -> "Density":
        lines = lines or design.lines
        terms = {x.name: code.term(x) for x in lines if x.role != "derived"}
        made = cls(design, coordinates, lines, terms, {})
        own = {x.key: x.log_det for x in made.entries.values() if x.log_det}
        return replace(made, jacobians=coordinates.log_det | own)

    @property
    def entries(self) -> dict[str, Entry]:
        """Those of the position, other than u and v, by their unknowns' names."""
        unknowns = (x for x in self.lines if x.role == "unknown")
        return {
            x.name: entry(x) for x in unknowns if x.name not in self.coordinates.names
        }

    @property
    def unpacking(self) -> list[str]:
        """Statements that make the unknowns, and each group's values, from `position`."""
        values = {name: x.value for name, x in self.entries.items()}
        values |= {
            x.name: x.slots[VALUE] for x in self.lines if not x.family and x.dims
        }
        return [
            'u, v = position["u"], position["v"]',
            *code.assignments(self.coordinates.steps | values, "jax"),
        ]

    def source(self, name: str) -> str:
        """`def name(position, data)`."""
        *priors, likelihood = self.terms.values()
        rows = {x.name: x.slots[VALUE] for x in self.lines if not (x.family or x.dims)}
        slopes = [added(terms) for terms in self.jacobians.values() if terms]
        return code.function(
            name,
            "position, data",
            code.columns(self.lines, of_a_table=False),
            self.unpacking,
            code.assignments(rows, "jax"),
            [
                *code.summed("log_prior", priors),
                *code.summed("log_likelihood", [likelihood]),
                *code.summed("log_jacobian", slopes),
                "return log_prior + log_likelihood + log_jacobian",
            ],
        )

    def exercise(self, name: str, **options: Any) -> log_density:
        """It is judged against the same lines in PyMC, whose Jacobians are not ours."""
        design, found = self.design, self.coordinates
        source = code.in_pymc("model", design.lines, of_a_table=False)
        maps: dict[Any, str]
        if found.joint:
            results = ", ".join(found.names)
            body = [*code.assignments(found.steps, "jax"), f"return {results}"]
            maps = {(*found.names,): code.function("move", "u, v", body)}
        else:  # PyMC has the other moves itself
            maps = {
                x.name: code.function(
                    "move", x.z, [f"return {code.spelt(x.value, 'jax')}"]
                )
                for x in found.moves
                if x.kind == "softplus"
            }
        return log_density(
            name,
            code.define(source, code.PYMC)["model"],
            lambda rng: {"data": arrays(simulating.few_rows(rng, design))},
            gradient=True,
            transforms={k: code.define(f, code.JAX)["move"] for k, f in maps.items()},
            keys=dict(zip(found.names, "uv", strict=True)),
            **options,
        )

    def position(self) -> str:
        """A table of the position's keys."""
        made = telling.listed(f"${latex.of_name(k)}$" for k in self.coordinates.names)
        rows = [('`"u"`, `"v"`', "One number each", f"They give {made}")]
        for line in (x for x in self.lines if x.name in self.entries):
            key, symbol = self.entries[line.name].key, f"${latex.of_name(line.name)}$"
            scale = key.removesuffix(line.name).rstrip("_")
            shape = f"One for each {line.dims[0]}" if line.dims else "One number"
            meaning = f"The {scale} of {symbol}" if scale else f"{symbol} itself"
            rows.append((f'`"{key}"`', shape, meaning))
        return table(["Key", "Shape", "Meaning"], rows)

    def fault(self, rng: np.random.Generator) -> "Fault[Density]":
        """As often in a Jacobian as anywhere else."""
        if rng.random() < 0.5:
            return faults.one_of(rng, [*self._in_jacobians()])
        in_lines = [
            Fault(kind, words, Density.of(self.design, self.coordinates, lines))
            for kind, words, lines in faults.in_lines(self.design)
        ]
        return faults.one_of(rng, [*in_lines, *self._in_sums()])

    def _in_jacobians(self) -> "Iterator[Fault[Density]]":
        def but(key: str, terms: tuple[str, ...]) -> Density:
            return replace(self, jacobians=self.jacobians | {key: terms})

        for key, terms in self.jacobians.items():
            of = (
                "the step from mean and concentration" if key == "joint" else f"`{key}`"
            )
            words = f"The log-Jacobian of {of} is"
            yield Fault("Jacobian missing", f"{words} left out.", but(key, ()))
            yield Fault(
                "Jacobian negated",
                f"{words} subtracted, which is right for the inverse map.",
                but(key, (f"-({added(terms)})",)),
            )
        for move in self.coordinates.moves:
            for _, title, why, terms in transform.wrong_slopes(move):
                is_constant = (
                    terms == move.log_slope[1:] and move.kind != "dependent bound"
                )
                if terms and not is_constant:
                    yield Fault("Jacobian wrong", f"{title}. {why}", but(move.z, terms))

    def _in_sums(self) -> "Iterator[Fault[Density]]":
        for name, term in self.terms.items():
            if term.startswith("sum("):
                terms = self.terms | {name: f"mean{term.removeprefix('sum')}"}
                words = (
                    f"The term of `{name}` is averaged over its elements, not summed."
                )
                yield Fault("mean for sum", words, replace(self, terms=terms))


def arrays(data: Any) -> dict[str, np.ndarray]:
    """A pandas table, as the dict that a log density takes."""
    return {name: data[name].to_numpy() for name in data}
