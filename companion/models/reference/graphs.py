"""Turn parts of a PyMC model's graph into functions, and leave the model as it was."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import jax
import pytensor
import pytensor.tensor as pt
from pytensor.compile import SharedVariable, get_mode
from pytensor.graph import FunctionGraph, Variable, clone_replace
from pytensor.graph.traversal import graph_inputs
from pytensor.link.jax.dispatch import jax_funcify

# For programs that run a few hundred times, optimising takes longer than it saves.
QUICK = {"xla_backend_optimization_level": 0}
# With this rewrite a parameter out of range gives -inf, as it does when PyMC samples.
INVALID_IS_IMPOSSIBLE = "local_check_parameter_to_ninf_switch"


def plain(variable: Variable) -> Any:
    """An ordinary tensor, even of a variable of `pymc.dims`."""
    return getattr(variable, "values", variable)


def to_jax(
    inputs: Sequence[Variable], outputs: Sequence[Variable]
) -> Callable[..., Any]:
    """A JAX function of the inputs, with `pm.Data` and dimensions at today's values.

    Raises `NotImplementedError` if an operation has no JAX version.
    """
    if not outputs:
        return lambda *values: ()
    graph = FunctionGraph(list(inputs), frozen(inputs, outputs), clone=True)
    with warnings.catch_warnings(action="ignore"):  # that JAX drops assertions
        get_mode("JAX").including(INVALID_IS_IMPOSSIBLE).optimizer.rewrite(graph)
        return jax_funcify(graph)


def compiled(
    inputs: Sequence[Variable],
    outputs: Sequence[Variable],
    example: Sequence[Any],
    finish: Callable[[Any], Any] = list,
) -> Callable[..., Any]:
    """`finish` of the outputs, by JAX or, where that cannot be, by PyTensor's Python."""
    try:
        function = to_jax(inputs, outputs)
        jitted = jax.jit(lambda *values: finish(function(*values)))
        run = jitted.lower(*example).compile(QUICK)
    except (NotImplementedError, TypeError, IndexError):
        mode = get_mode("FAST_COMPILE").including("stabilize", INVALID_IS_IMPOSSIBLE)
        slow = pytensor.function(
            list(inputs), frozen(inputs, outputs), mode=mode, on_unused_input="ignore"
        )
        return lambda *values: finish(slow(*values))
    return run


def frozen(inputs: Sequence[Variable], outputs: Sequence[Variable]) -> list[Variable]:
    """The outputs as ordinary tensors, with `pm.Data` at today's values."""
    constants: dict[Variable, Variable] = {
        variable: variable.type.make_constant(variable.get_value())
        for variable in graph_inputs(outputs, blockers=inputs)
        if isinstance(variable, SharedVariable) and variable not in inputs
    }
    return clone_replace([pt.as_tensor(plain(x)) for x in outputs], constants)
