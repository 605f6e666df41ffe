"""A PyMC model as a sum of terms, each a function of the position."""

from collections.abc import Callable, Collection
from functools import cached_property
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pymc as pm
import pytensor
from pymc.initial_point import make_initial_point_fn
from pytensor.graph import Variable, graph_replace
from pytensor.graph.traversal import ancestors

from companion.models.reference.batches import on_points
from companion.models.reference.coordinates import Coordinates, Transforms
from companion.models.reference.graphs import QUICK, compiled, plain, to_jax
from companion.models.reference.terms import Kind, Law, Sums, Term, summarise

# In a log density, these only shift it by a constant when they are done in float32.
HARMLESS = {"log", "gammaln", "add", "sub", "neg", "switch", "second", "cast"}


def initial_point(
    model: pm.Model, *, constrained: bool = False
) -> dict[str, np.ndarray]:
    """PyMC's starting value of each free variable, by that variable's name."""
    with pytensor.config.change_flags(mode="FAST_COMPILE"):
        draw = make_initial_point_fn(model=model, return_transformed=not constrained)
    values = map(np.asarray, draw(0).values())
    return dict(zip((rv.name for rv in model.free_RVs), values, strict=True))


class Graph:
    """A model's terms, in PyTensor, over one input for each free variable.

    The input of a variable in `given` is its own value, and it owes no Jacobian here.
    That of any other is the unconstrained value that PyMC would sample.
    """

    def __init__(self, model: pm.Model, given: Collection[str] = ()) -> None:
        self.model, self.inputs = model, {}
        self._swaps: dict[Variable, Variable] = {}
        log_dets = {}
        for rv in model.free_RVs:  # parents come first
            value, transform = model.rvs_to_values[rv], model.rvs_to_transforms[rv]
            self.inputs[rv.name] = value
            if transform is None:
                continue
            if rv.name in given:
                self.inputs[rv.name] = x = rv.type(rv.name)
                [self._swaps[value]] = self.of([transform.forward(x, *rv.owner.inputs)])
            else:
                log_dets[rv.name] = transform.log_jac_det(value, *rv.owner.inputs)

        factors = model.logp(sum=False, jacobian=False)
        owners = [*model.free_RVs, *model.observed_RVs, *model.potentials]
        self.terms: dict[tuple[str, Kind], Variable] = {
            (rv.name, "prior" if rv in model.free_RVs else "likelihood"): factor
            for rv, factor in zip(owners, self._swapped(factors), strict=True)
        }
        for name, log_det in zip(log_dets, self.of([*log_dets.values()]), strict=True):
            self.terms[name, "jacobian"] = log_det

    def of(self, expressions: list[Variable]) -> list[Variable]:
        """Expressions in the model's variables, as functions of the inputs."""
        return self._swapped(self.model.replace_rvs_by_values(expressions))

    def function(
        self,
        outputs: list[Variable],
        example: dict[str, Any],
        finish: Callable[[Any], Any] = list,
    ) -> Callable[[dict[str, Any]], Any]:
        """From the inputs, by name, to `finish` of the outputs."""

        def ordered(values: dict[str, Any]) -> list[np.ndarray]:
            return [np.asarray(values[k], x.dtype) for k, x in self.inputs.items()]

        run = compiled([*self.inputs.values()], outputs, ordered(example), finish)
        return lambda values: run(*ordered(values))

    def needs(self, expression: Variable) -> set[str]:
        """The free variables that an expression depends on."""
        behind = set(ancestors([expression]))
        return {name for name, variable in self.inputs.items() if variable in behind}

    def _swapped(self, outputs: list[Variable]) -> list[Variable]:
        if not (self._swaps and outputs):
            return outputs
        return graph_replace(outputs, self._swaps, strict=False)


class PymcTerms:
    """A `Reference`. Variables with no map of the reader's go through PyMC's own."""

    def __init__(self, model: pm.Model, position: Any, transforms: Transforms) -> None:
        if not model.free_RVs:
            raise ValueError("The model has no free variables.")
        initial = initial_point(model)
        if position is None:
            position = {
                model.rvs_to_values[model[k]].name: z for k, z in initial.items()
            }
        self.space = space = Coordinates(position, transforms, [*initial])
        label = {name: k for k, block in space.blocks.items() for name in block.names}
        given = [name for k in space.mapped for name in space.blocks[k].names]
        if odd := initial.keys() ^ label.keys():
            raise ValueError(
                f"`transforms` should give the model's variables, {', '.join(initial)}, "
                f"and no others. See {min(odd)}."
            )
        self._example = space.variables(space.start)
        own = initial_point(model, constrained=True) if given else {}
        for name, x in (initial | {name: own[name] for name in given}).items():
            if np.shape(self._example[name]) != x.shape:
                raise ValueError(
                    f"The position gives {name} the shape {np.shape(self._example[name])}, "
                    f"but the model needs {x.shape}."
                )
        self.centre = space.start.copy()
        for name in initial.keys() - given:
            self.centre[space.blocks[name].columns] = initial[name].ravel()
            space.whole[space.blocks[name].columns] = initial[name].dtype.kind in "iub"

        self.graph = graph = Graph(model, given)
        self.terms = []
        for (name, kind), term in graph.terms.items():
            blocks = {label[variable] for variable in graph.needs(term)}
            uses = blocks.union(*(space.mapped.get(block, ()) for block in blocks))
            rounded = _is_single_precision(term, model[name])
            self.terms.append(Term(name, kind, frozenset(uses), rounded))
        self.terms += [Term(k, "jacobian", uses) for k, uses in space.mapped.items()]

    @cached_property
    def _sums(self) -> Callable[[dict[str, Any]], Any]:
        return self.graph.function([*self.graph.terms.values()], self._example, summary)

    def sums(self, points: np.ndarray) -> Sums:
        rows = [
            [
                *np.asarray(self._sums(self.space.variables(z))),
                *map(summarise, self.space.log_dets(z).values()),
            ]
            for z in points
        ]
        return Sums(*np.moveaxis(np.array(rows), -1, 0))

    def values(self, variables: dict[str, Any]) -> dict[Term, float]:
        """PyMC's terms for what the maps might give, whether or not they can."""
        return dict(
            zip(self.terms, np.asarray(self._sums(variables))[:, 0], strict=False)
        )

    def laws(self, points: np.ndarray) -> dict[Term, Law]:
        columns = self._details(points)
        return {
            term: Law(family, columns[places[0]], [columns[i] for i in places[1:]])
            for term, (family, places) in self._layout[1].items()
        }

    def log_dets(self, points: np.ndarray) -> dict[str, np.ndarray]:
        mapped = self._mapped_log_dets(points)
        columns = self._details(points) if self._layout[2] else []
        return mapped | {
            name: columns[i].reshape(len(points), -1)
            for name, i in self._layout[2].items()
        }

    def _mapped_log_dets(self, points: np.ndarray) -> dict[str, np.ndarray]:
        found = [self.space.log_dets(z) for z in points]
        return {label: np.array([at[label] for at in found]) for label in found[0]}

    def slope(self, point: np.ndarray) -> np.ndarray | None:
        return self._slope and np.asarray(self._slope(point))

    @cached_property
    def _slope(self) -> Any:
        def magnitude(z: jax.Array) -> Any:
            values = self.space.variables(z)
            inputs = [values[k].astype(x.dtype) for k, x in self.graph.inputs.items()]
            return sum(jnp.sum(abs(term)) for term in terms(*inputs))

        try:
            terms = to_jax([*self.graph.inputs.values()], [*self.graph.terms.values()])
            return jax.jit(jax.grad(magnitude)).lower(self.centre).compile(QUICK)
        except (NotImplementedError, TypeError, IndexError, ValueError):
            return None

    @cached_property
    def _layout(self) -> tuple[list, dict[Term, tuple[str, range]], dict[str, int]]:
        """All that explaining needs, and where each part is in that list."""
        graph, outputs, laws, log_dets = self.graph, list[Variable](), {}, {}
        for term, expression in zip(self.terms, graph.terms.values(), strict=False):
            rv = graph.model[term.variable]
            if term.kind == "jacobian":
                log_dets[term.variable] = len(outputs)
                outputs.append(expression)
            elif rv in graph.model.basic_RVs and (law := law_of(rv)):
                parts = graph.of([rv, *law[1]])
                laws[term] = law[0], range(len(outputs), len(outputs) + len(parts))
                outputs += parts
        return outputs, laws, log_dets

    @cached_property
    def _detail(self) -> Callable[[dict[str, Any]], Any]:
        return self.graph.function(self._layout[0], self._example)

    def _details(self, points: np.ndarray) -> list[np.ndarray]:
        rows = [self._detail(self.space.variables(z)) for z in points]
        return [np.array(column, float) for column in zip(*rows, strict=True)]


class SmallTerms(PymcTerms):
    """The same for a model on a few rows, where NumPy is done before XLA has compiled."""

    def sums(self, points: np.ndarray) -> Sums:
        terms = self._run(*self.inputs(points))[: len(self.graph.terms)]
        if self.space.mapped:
            terms += self._mapped_log_dets(points).values()
        flat = [np.asarray(x, float).reshape(len(points), -1) for x in terms]
        fields = [
            (x.sum(1), abs(x).sum(1), x.min(1, initial=np.inf), np.isreal(x).sum(1))
            for x in flat
        ]
        return Sums(*np.transpose(fields, (1, 2, 0)))

    def inputs(self, points: np.ndarray) -> list[np.ndarray]:
        """Those of the graph, with the points first."""
        found = self.space.at_points(points)
        return [found[name] for name in self.graph.inputs]

    @cached_property
    def _run(self) -> Callable[..., list[np.ndarray]]:
        outputs = [*self.graph.terms.values(), *self._layout[0]]
        return on_points([*self.graph.inputs.values()], outputs)

    def _details(self, points: np.ndarray) -> list[np.ndarray]:
        details = self._run(*self.inputs(points))[len(self.graph.terms) :]
        return [np.array(column, float) for column in details]


def summary(terms: list[Any]) -> jax.Array:
    """The fields of `Sums` at one point, in shape (term, field)."""
    return jnp.array([summarise(jnp.asarray(term, float)) for term in terms], float)


def law_of(rv: Any) -> tuple[str, list[Variable]] | None:
    """The name and parameters of a variable's distribution, if it has the usual form."""
    node = rv.owner
    if hasattr(
        node.op, "core_op"
    ):  # pymc.dims: give each parameter the variable's axes
        count = len(node.op.core_dims[0])
        parameters = [
            x.expand_dims([d for d in rv.dims if d not in x.dims]).transpose(*rv.dims)
            for x in node.inputs[-count:]
            if {*x.dims} <= {*rv.dims}
        ]
        return getattr(node.op.core_op, "name", ""), [*map(plain, parameters)]
    if hasattr(node.op, "dist_params"):
        parameters = [*node.op.dist_params(node)]
        if all(hasattr(x.type, "shape") for x in parameters) and not any(
            x.owner and hasattr(x.owner.op, "dist_params") and x.name is None
            for x in parameters
        ):
            return node.op.name, parameters
    return None


def _is_single_precision(term: Variable, rv: Variable) -> bool:
    """PyTensor stores 3 as an int8, and works out 1 / 3 or log(3) from it in float32."""

    def operations(outputs: list[Variable]) -> set[str]:
        return {
            type(x.owner.op.scalar_op).__name__.lower()
            for x in ancestors(outputs)
            if getattr(x, "dtype", "") in ("float32", "float16")
            if x.owner and hasattr(x.owner.op, "scalar_op")
        }

    parameters = operations(rv.owner.inputs if rv.owner else [])
    return bool(operations([term]) - HARMLESS or parameters - {"cast", "second"})
