"""Read the distribution of each variable off a PyMC model, and compile nothing.

A model is a graph from variables to the parameters of other variables. Given a value
for each, following that graph in NumPy gives every family, location and scale, and
those fix the joint density. A variable written as mu + z tau reads as Normal(mu, tau),
so the centred and non-centred forms read alike.
"""

from typing import Any, NamedTuple

import numpy as np
import pymc as pm
from pytensor.compile import SharedVariable
from pytensor.compile.builders import OpFromGraph
from pytensor.graph import Constant, Variable
from pytensor.graph.traversal import ancestors
from pytensor.tensor import TensorVariable, as_tensor

from companion.grading import BadAnswer, near

type Known = dict[Variable, Any]

FAMILIES = {"normal": "Normal", "halfnormal": "HalfNormal"}


class Law(NamedTuple):
    """A variable's distribution, given the others. Each array has its shape."""

    family: str
    location: np.ndarray
    scale: np.ndarray


def evaluate(variable: Variable, known: Known) -> Any:
    """The value of an expression. What is worked out on the way is added to `known`."""
    if variable in known:
        return known[variable]
    if isinstance(variable, Constant):
        return variable.data
    if isinstance(variable, SharedVariable):
        return _shared_value(variable)

    node, op = variable.owner, variable.owner.op
    inputs = [evaluate(x, known) for x in node.inputs]
    if isinstance(op, OpFromGraph):
        inner = dict(zip(op.inner_inputs, inputs, strict=True))
        results = [evaluate(x, inner) for x in op.inner_outputs]
    else:
        cells: list[list[Any]] = [[None] for _ in node.outputs]
        op.prepare_node(node, None, None, "py")
        op.perform(node, inputs, cells)
        results = [cell[0] for cell in cells]
    known.update(zip(node.outputs, results, strict=True))
    return known[variable]


def _shared_value(variable: SharedVariable) -> Any:
    """`pm.Data` or the length of a dimension, but not a variable's generator."""
    value = variable.get_value()
    if isinstance(value, np.random.Generator):
        raise BadAnswer(
            "Your model depends on a random variable that the statement does not have. "
            "Give it the variables listed there, and no others."
        )
    return value


def law_of(rv: Variable, model: pm.Model, known: Known) -> Law:
    """The distribution of a random variable whose parents are known."""
    node, op, known = rv.owner, rv.owner.op, dict(known)
    parameters = [evaluate(x, known) for x in op.dist_params(node)]
    size = evaluate(op.size_param(node), known)
    shape = np.broadcast_shapes(
        *map(np.shape, parameters), () if size is None else size
    )

    family = FAMILIES.get(op.name)
    if op.name == "truncated_normal":
        *parameters, lower, upper = parameters
        if np.all((lower == parameters[0]) & np.isposinf(upper)):
            family = "HalfNormal"
    if not family:
        return Law(type(op).__name__.removesuffix("RV"), *np.full((2, *shape), np.nan))

    # Any other transform, such as `ordered`, cuts away a part of the prior.
    transform = model.rvs_to_transforms[rv]
    name = getattr(transform, "name", None)
    whole = name == "log"
    if name == "interval":
        bounds = transform.get_a_and_b(node.inputs)[:2]
        lower, upper = (evaluate(as_tensor(bound), known) for bound in bounds)
        whole = np.all((lower <= parameters[0]) & np.isposinf(upper))
    if name and not (whole and family == "HalfNormal"):
        family += f" with the transform {name}"
    return Law(family, *(np.broadcast_to(x, shape).astype(float) for x in parameters))


def _implied(
    variable: Variable, value: np.ndarray, model: pm.Model, known: Known
) -> Law:
    """The law of a Deterministic, from the random variables that only it accounts for.

    Those are then given the values that bring it to `value`.
    """
    parents = set(ancestors([variable], blockers=model.free_RVs))
    hidden = [rv for rv in model.free_RVs if rv in parents and rv not in known]
    laws = [law_of(rv, model, known) for rv in hidden]
    sizes = [law.scale.size for law in laws]

    def given(noise: np.ndarray) -> Known:
        parts = np.split(noise, np.cumsum(sizes, dtype=int))
        return known | {
            rv: np.asarray(law.location + law.scale * part.reshape(law.scale.shape))
            for rv, law, part in zip(hidden, laws, parts, strict=False)
        }

    def at(noise: np.ndarray) -> np.ndarray:
        return np.asarray(evaluate(variable, given(noise)), float)

    location = at(np.zeros(sum(sizes)))
    slopes = np.array([at(unit) - location for unit in np.eye(sum(sizes))])
    slopes = np.nan_to_num(slopes).reshape(sum(sizes), location.size).T
    covariance = slopes @ slopes.T

    families = {law.family for law in laws}
    family = " and ".join(sorted(families)) or "fixed by the other variables"
    trial = np.linspace(-1.7, 2.3, sum(sizes))
    if not near(at(trial).ravel(), location.ravel() + slopes @ trial, 1e-6, 1e-8):
        family = f"not linear in its {family}"
    elif not near(covariance, np.diag(np.diag(covariance))):
        family += " with its entries tied together"
    elif family == "HalfNormal" and (sum(sizes) > location.size or (slopes < 0).any()):
        family = "a sum or a negative of HalfNormals"
    elif any((law.scale <= 0).any() for law in laws):
        family += " with a scale that is not positive"

    distance = np.nan_to_num(fitted(value, location.shape) - location).ravel()
    known.update(given(np.linalg.lstsq(slopes, distance)[0]))
    return Law(family, location, np.sqrt(np.diag(covariance)).reshape(location.shape))


def fitted(value: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """`value`, or its mean throughout if the shape is another."""
    return value if value.shape == shape else np.full(shape, value.mean())


def read(
    model: pm.Model, values: dict[str, np.ndarray]
) -> tuple[dict[str, Law], Known]:
    """The law of each named variable given these values, and what is then known."""
    if missing := [name for name in values if name not in model.named_vars]:
        found = ", ".join(f"`{name}`" for name in model.named_vars) or "none"
        raise BadAnswer(
            f"Your model has no variable called `{missing[0]}`. It has {found}. An "
            "expression gets a name only through `pm.Deterministic`."
        )
    if not all(isinstance(rv, TensorVariable) for rv in model.basic_RVs):
        raise BadAnswer(
            "Use `pm.Normal` and `pm.HalfNormal`, not those of `pymc.dims`."
        )
    if model.potentials:
        raise BadAnswer("Use distributions alone: this model needs no `pm.Potential`.")

    laws: dict[str, Law] = {}
    known: Known = {}
    for name in filter(values.__contains__, model.named_vars):  # parents come first
        variable = model[name]
        if variable in model.observed_RVs:
            raise BadAnswer(f"`{name}` is unknown, so it should have no `observed=`.")
        if variable in model.free_RVs:
            laws[name] = law_of(variable, model, known)
            known[variable] = fitted(values[name], laws[name].scale.shape)
        else:
            laws[name] = _implied(variable, values[name], model, known)
    return {name: laws[name] for name in values}, known


def describe(name: str, law: Law, shape: tuple[int, ...]) -> dict[str, Any]:
    """A law as outputs. Its arrays take `shape`, so that any two can be compared."""
    return {
        f"distribution of {name}": law.family,
        f"shape of {name}": str(law.scale.shape),
        f"location of {name}": fitted(law.location, shape),
        f"scale of {name}": fitted(law.scale, shape),
    }


def refuse_others(model: pm.Model, accounted_for: set[Variable]) -> None:
    """The laws are the whole density only if there is no further random variable."""
    if others := [rv.name for rv in model.basic_RVs if rv not in accounted_for]:
        raise BadAnswer(
            f"Your model has a random variable `{others[0]}` that the statement does "
            "not. Give it the variables listed there, and no others."
        )


def follows(outputs: dict[str, Any], name: str, law: Law) -> bool:
    """For properties: whether the outputs describe this law."""
    return all(
        outputs[key] == want
        if isinstance(want, str)
        else near(outputs[key], want, 1e-6, 1e-8)
        for key, want in describe(name, law, law.scale.shape).items()
    )
