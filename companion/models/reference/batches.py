"""Work out a small PyTensor graph at many points at once, with NumPy.

Compiling a model for a few hundred points takes far longer than following its steps. The
graph is rewritten as it is for sampling, so it is as stable far from the data.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np
import pytensor
from pytensor.compile import optdb
from pytensor.graph import Apply, Constant, FunctionGraph, Variable
from pytensor.graph.rewriting.db import RewriteDatabaseQuery
from pytensor.tensor.basic import Join, Split
from pytensor.tensor.elemwise import CAReduce, DimShuffle, Elemwise
from pytensor.tensor.shape import Shape, Shape_i
from pytensor.tensor.subtensor import AdvancedSubtensor
from scipy import special

from companion.models.reference.graphs import INVALID_IS_IMPOSSIBLE, frozen

STABLE = RewriteDatabaseQuery(
    include=["fast_run", INVALID_IS_IMPOSSIBLE],
    exclude=["cxx_only", "BlasOpt", "inplace", "fusion", "local_careduce_fusion"],
)
# By the name of PyTensor's scalar operation, where that does not give NumPy's itself.
ELEMENTWISE: dict[str, Callable[..., Any]] = {
    "Add": lambda *xs: reduce(np.add, xs),
    "Mul": lambda *xs: reduce(np.multiply, xs),
    "Cast": np.asarray,
    "Identity": np.asarray,
    "Second": lambda x, y: np.broadcast_arrays(x, y)[1],
    "Softplus": lambda x: np.logaddexp(0, x),
}
REDUCTIONS = {"Sum": np.sum, "All": np.all, "Any": np.any, "Max": np.max}


def on_points(
    inputs: Sequence[Variable], outputs: Sequence[Variable]
) -> Callable[..., list[np.ndarray]]:
    """The outputs as a function of the inputs, each with the points along a first axis."""
    graph = FunctionGraph(list(inputs), frozen(inputs, outputs), clone=True)
    with _uncompiled():
        optdb.query(STABLE).rewrite(graph)
    steps = graph.toposort()

    def run(*arguments: np.ndarray) -> list[np.ndarray]:
        values = {
            x: np.asarray(array, x.dtype)  # type: ignore[attr-defined]
            for x, array in zip(graph.inputs, arguments, strict=True)
        }

        def read(x: Variable) -> Any:
            """What is the same at every point has a first axis of length 1."""
            return np.asarray(x.data)[None] if isinstance(x, Constant) else values[x]

        with np.errstate(all="ignore"), _uncompiled():
            for step in steps:
                results = _step(step, [*map(read, step.inputs)])
                values.update(zip(step.outputs, results, strict=True))
        count = len(arguments[0])
        return [
            np.broadcast_to(x, (count, *x.shape[1:])) for x in map(read, graph.outputs)
        ]

    return run


def _uncompiled() -> Any:
    return pytensor.config.change_flags(mode="FAST_COMPILE", cxx="")


def _step(step: Apply, operands: list[Any]) -> list[np.ndarray]:
    op, first, dtype = step.op, operands[0], getattr(step.outputs[0], "dtype", "")
    if isinstance(op, Elemwise) and (function := _in_numpy(op.scalar_op)):
        np.broadcast_shapes(*(x.shape[1:] for x in operands))  # to raise without points
        # NumPy would take the log of an int8 in float16.
        operands = [np.asarray(x, np.result_type(x, dtype)) for x in operands]
        return [np.asarray(function(*operands), dtype)]
    if isinstance(op, DimShuffle):
        kept = [axis + 1 for axis in (*op.shuffle, *op.drop)]
        shape = [1 if k == "x" else first.shape[k + 1] for k in op.new_order]
        return [first.transpose(0, *kept).reshape(len(first), *shape)]
    if isinstance(op, CAReduce) and (summary := REDUCTIONS.get(type(op).__name__)):
        axes = range(first.ndim - 1) if op.axis is None else op.axis
        return [np.asarray(summary(first, tuple(k + 1 for k in axes)), dtype)]  # type: ignore[operator]
    by_group = isinstance(op, AdvancedSubtensor) and op.idx_list == (0,)
    if by_group and len(operands[1]) == 1:
        return [first[:, operands[1][0]]]
    if isinstance(op, Join):
        count = max(map(len, operands))
        parts = [np.broadcast_to(x, (count, *x.shape[1:])) for x in operands]
        return [np.concatenate(parts, op.axis + 1, dtype=dtype)]
    if isinstance(op, Split) and len(operands[1]) == 1:
        *cuts, end = operands[1].cumsum()
        if end == first.shape[op.axis + 1]:  # or else PyTensor has the error
            return np.split(first, cuts, op.axis + 1)
    if isinstance(op, Shape | Shape_i):
        operands = [first[:1]]  # it is the same at every point
    return _one_by_one(step, operands)


def _in_numpy(operation: Any) -> Callable[..., Any] | None:
    if function := ELEMENTWISE.get(type(operation).__name__):
        return function
    name, _, results = getattr(operation, "nfunc_spec", None) or ("", 0, 0)
    home = special if name.startswith("scipy.special.") else np
    return getattr(home, name.rpartition(".")[2], None) if results == 1 else None


def _one_by_one(step: Apply, operands: list[Any]) -> list[np.ndarray]:
    """Any other operation, by PyTensor's own Python."""
    cells: dict[Variable, list[Any]] = {x: [None] for x in step.inputs + step.outputs}
    thunk = step.op.make_thunk(step, cells, {x: [True] for x in cells}, [], "py")
    rows = []
    for point in range(max(map(len, operands))):
        for x, array in zip(step.inputs, operands, strict=True):
            own = array[point % len(array), ...]
            cells[x][0] = (
                own if hasattr(x.type, "shape") and own.dtype != object else own[()]
            )
        for x in step.outputs:
            cells[x][0] = None
        thunk()
        rows.append([cells[x][0] for x in step.outputs])
    return [np.array(column) for column in zip(*rows, strict=True)]
