"""Observe a PyMC model: each of its terms, at given values of the named variables.

A named variable may be free, or be made from helpers, as theta = mu + tau z. Then we
solve for the helpers that give it its value, and its term is their log density less
log |d theta / d z|. So every way of writing one joint distribution gives the same terms.
"""

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pytensor.compile import optdb
from pytensor.graph import FunctionGraph
from scipy.optimize import linear_sum_assignment

from companion.grading.feedback.show import show_inputs
from companion.grading.probes import Answer, BadAnswer, Inputs, unpack
from companion.models import newton
from companion.models.reference.batches import on_points
from companion.models.reference.graphs import frozen, plain
from companion.models.reference.pymc_terms import Graph

OTHERS = "other terms"
SPARE = "spare variables"
MISNAMED = "another name for the observed variable"

type Arrays = dict[str, np.ndarray]
type Terms = Mapping[Any, np.ndarray]  # by the variable's name and the term's kind
type Caller = Callable[..., tuple[Any, dict[str, bool]]]


@dataclass(frozen=True)
class ModelProbe:
    """Each case has these entries.

    - `data`: the arguments.
    - `values`: those of each named unknown, with the points along the first axis.
    - `labels`: for each labelled dimension, the labels in the order of `values`.
    - `dims`: the dimensions of each named unknown.
    - `observed` and `potentials`: the names of the other terms.

    Attributes:
        caller: For an answer that does not itself return a model, `caller(answer,
            **data)` gives the model, and whether each of some further claims holds.
    """

    caller: Caller | None = None

    def __call__(self, answer: Answer, cases: list[Inputs]) -> list[dict[str, Any]]:
        results = []
        for case in cases:
            try:
                with (
                    pm.Model(model=None),
                    pytensor.config.change_flags(mode="FAST_COMPILE", cxx=""),
                ):
                    model, claims = self.build(answer, copy.deepcopy(case["data"]))
                    results.append(_observe(model, case) | claims)
            except Exception as error:
                error.failing_input = show_inputs(case["data"])  # type: ignore[attr-defined]
                raise
        return results

    def build(self, answer: Answer, data: Inputs) -> tuple[pm.Model, dict[str, bool]]:
        """The answer's model, and the further claims."""
        if self.caller:
            return self.caller(answer, **data)
        model = unpack(answer(*data.values()), "model")["model"]
        if not isinstance(model, pm.Model):
            kind = type(model).__name__
            raise BadAnswer(f"Return the `pm.Model` itself. This is of type {kind}.")
        return model, {}


def rehearse() -> None:
    """Have PyMC import and cache all that a first probe needs. It starts no thread."""

    def answer() -> pm.Model:
        with pm.Model() as model:
            a = pm.HalfNormal("tau") * pm.Normal("z", shape=2)
            p = pm.math.sigmoid(pm.Deterministic("a", a)[[0, 1, 1]])
            pm.Binomial("y", 9, p, observed=[1, 2, 3])
        return model

    values = {"tau": np.ones(2), "a": np.ones((2, 2))}
    case = {"data": {}, "values": values, "labels": {}, "dims": {}}
    ModelProbe()(answer, [case | {"observed": ["y"], "potentials": []}])


def _observe(model: pm.Model, case: Inputs) -> dict[str, Any]:
    own = {name: name for name in [*case["observed"], *case["potentials"]]}
    if len(case["observed"]) == len(model.observed_RVs) == 1:
        own[case["observed"][0]] = model.observed_RVs[0].name
    _insist_on_names(model, case, own)
    values = _in_its_order(model, case)
    free = [rv.name for rv in model.free_RVs]
    links = [name for name in values if name not in free]
    helpers = [name for name in free if name not in values]
    shapes = _shapes(model, [*values], helpers)
    targets = {name: _fitted(x, shapes[name]) for name, x in values.items()}

    graph = Graph(model, given=values)
    made = graph.of([model[name] for name in links])
    sizes = [int(np.prod(shapes[name])) for name in helpers]
    owners = np.repeat(helpers, sizes)
    count = len(next(iter(values.values())))
    wanted = np.hstack(
        [np.zeros((count, 0)), *(targets[k].reshape(count, -1) for k in links)]
    )

    def inputs(flat: np.ndarray) -> list[np.ndarray]:
        parts = zip(
            helpers, np.split(flat, np.cumsum(sizes, dtype=int), 1), strict=False
        )
        found = targets | {k: part.reshape(count, *shapes[k]) for k, part in parts}
        return [found[name] for name in graph.inputs]

    flat = np.full((count, len(owners)), 0.1)
    linked, slopes = wanted, np.zeros((*wanted.shape, len(owners)))
    if links:
        link = _with_slopes(graph, made, helpers, wanted.shape[1])

        def miss(flat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            linked, slopes = link(inputs(flat))
            return linked - wanted, slopes

        flat = newton.solve(miss, flat, abs(wanted)) if helpers else flat
        linked, slopes = link(inputs(flat))
    elements = on_points([*graph.inputs.values()], [*graph.terms.values()])(
        *inputs(flat)
    )
    terms = {
        term: np.asarray(x, float).reshape(count, -1)
        for term, x in zip(graph.terms, elements, strict=True)
    }

    given = [name for name in values if name in free]
    found = {name: _total(terms, own.get(name, name)) for name in [*given, *own]}
    rest = {name for name, _ in terms} - {*given, *own.values(), *helpers}
    rows = np.repeat(links, [targets[k][0].size for k in links])
    made_by = _made_by(slopes[0], rows)
    reached = abs(linked - wanted) <= 1e-8 * (abs(wanted) + abs(slopes).sum(axis=2))
    each = _for_each_element(terms, helpers, sizes, count)
    for name in links:
        mine, columns = rows == name, made_by == name
        term = each[:, columns].sum(axis=1) - newton.log_volume(
            slopes[:, mine][..., columns]
        )
        found[name] = np.where(reached[:, mine].all(axis=1), term, np.nan)
    return {
        **{f"term of {name}": term + np.zeros(count) for name, term in found.items()},
        **{f"shape of {name}": str(shapes[name]) for name in values},
        **{f"unknowns behind {name}": (made_by == name).sum() for name in links},
        OTHERS: sum((_total(terms, name) for name in rest), np.zeros(count)),
        MISNAMED: "".join(theirs for ours, theirs in own.items() if theirs != ours),
        SPARE: " ".join(dict.fromkeys(owners[made_by == ""])),
    }


def _insist_on_names(model: pm.Model, case: Inputs, own: dict[str, str]) -> None:
    for name in case["observed"]:
        if model.named_vars.get(own[name]) not in model.observed_RVs:
            raise BadAnswer(
                f"The model needs a variable called `{name}`, with `observed=`. Without "
                "that keyword it is one more unknown, and the data play no part."
            )
    for name in case["values"]:
        if model.named_vars.get(name) in model.observed_RVs:
            raise BadAnswer(f"`{name}` is unknown, so it should have no `observed=`.")
        if model.named_vars.get(name) not in model.free_RVs + model.deterministics:
            found = ", ".join(f"`{name}`" for name in model.named_vars) or "none"
            raise BadAnswer(
                f"Your model has no variable called `{name}`. It has {found}. An "
                "expression gets a name only through `pm.Deterministic`."
            )


def _in_its_order(model: pm.Model, case: Inputs) -> Arrays:
    """A model may list the labels of a dimension in any order."""
    values = dict(case["values"])
    for dim, labels in case["labels"].items():
        own = [str(label) for label in model.coords.get(dim) or ()]
        if sorted(own) != sorted(labels):
            raise BadAnswer(
                f'The model needs `coords={{"{dim}": ...}}`, with each of '
                f"{', '.join(labels)} once. Yours has {', '.join(own) or 'none'}."
            )
        order = [labels.index(label) for label in own]
        for name, dims in case["dims"].items():
            for axis in (1 + i for i, other in enumerate(dims) if other == dim):
                values[name] = values[name].take(order, axis)
    return values


def _shapes(model: pm.Model, named: list[str], helpers: list[str]) -> dict[str, tuple]:
    """Of the named variables, and of the helpers' unconstrained values."""
    variables = [model[name] for name in named]
    for rv in map(model.__getitem__, helpers):
        move = model.rvs_to_transforms[rv]
        variables.append(move.forward(rv, *rv.owner.inputs) if move else rv)
    lengths = pytensor.function([], [plain(x).shape for x in variables])()
    return {
        k: (*map(int, x),) for k, x in zip([*named, *helpers], lengths, strict=True)
    }


def _fitted(values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The values or, if the variable has another size, their mean throughout."""
    if values[0].size == np.prod(shape):
        return values.reshape(-1, *shape)
    means = values.reshape(len(values), -1).mean(axis=1)
    return np.multiply.outer(means, np.ones(shape))


def _with_slopes(
    graph: Graph, made: list[Any], helpers: list[str], size: int
) -> Callable[[list[np.ndarray]], tuple[np.ndarray, np.ndarray]]:
    """From the graph's inputs to the `size` elements of `made`, and their derivatives.

    Those are in shape (point, element, element of the helpers).
    """
    inputs, weights = [*graph.inputs.values()], pt.dvector(shape=(size,))
    linked = pt.concatenate(
        [pt.cast(pt.flatten(x), "float64") for x in frozen(inputs, made)]
    )
    lowered = FunctionGraph(inputs, [linked], copy_inputs=False)
    optdb["lower_xtensor"].query("+fast_compile").rewrite(lowered)
    rows: Any = pytensor.grad(
        (lowered.outputs[0] * weights).sum(),
        [graph.inputs[name] for name in helpers],
        disconnected_inputs="ignore",
    )
    run = on_points([*inputs, weights], [linked, *rows])

    def link(arrays: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        count = len(arrays[0])
        each = (np.repeat(x, size, axis=0) for x in arrays)
        values, *parts = run(*each, np.tile(np.eye(size), (count, 1)))
        slopes = [x.reshape(count, size, -1) for x in parts]
        return values[::size], np.concatenate([np.zeros((count, size, 0)), *slopes], 2)

    return link


def _total(terms: Terms, name: str) -> Any:
    return sum(x.sum(axis=1) for (owner, _), x in terms.items() if owner == name)


def _for_each_element(
    terms: Terms,
    helpers: list[str],
    sizes: list[int],
    count: int,
) -> np.ndarray:
    """The helpers' log density. That of a joint distribution is shared out evenly."""
    columns = [np.zeros((count, 0))]
    for name, size in zip(helpers, sizes, strict=True):
        own = [x for (owner, _), x in terms.items() if owner == name]
        shared = (
            x if x.shape[1] == size else x.sum(1, keepdims=True) / size for x in own
        )
        columns.append(sum(shared, np.zeros((count, size))))
    return np.hstack(columns)


def _made_by(slopes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """For each element of the helpers, the named variable that it is used up on, or ""."""
    moves = np.nan_to_num(slopes) != 0
    owners = np.full(moves.shape[1], "", dtype=object)
    for row, column in zip(*linear_sum_assignment(moves, maximize=True), strict=True):
        owners[column] = rows[row] if moves[row, column] else ""
    return owners
