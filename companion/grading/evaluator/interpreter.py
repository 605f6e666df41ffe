"""Evaluate a traced JAX program, a jaxpr, with NumPy.

A check runs an answer on a few small inputs. Compiling it for that takes XLA a second
or more; following its steps one by one takes milliseconds. NumPy runs a step only where
it is known to agree with XLA, to rounding. JAX itself runs every other step: one that is
not in `operations.py`, is outside its domain there, or meets a subnormal number (one
below 2e-308), which XLA mostly takes for zero and NumPy does not.
"""

from functools import lru_cache
from typing import Any

import jax
import numpy as np
from jax.extend.core import Jaxpr, Literal

from companion.grading.evaluator import loops, threefry
from companion.grading.evaluator.operations import DOMAINS, ELEMENTWISE, WITH_PARAMETERS

# Operations that only call another program, and the parameter that holds it.
CALLS = {
    "jit": "jaxpr",
    "custom_jvp_call": "call_jaxpr",
    "custom_vjp_call": "call_jaxpr",
}
LEAST_NORMAL = {np.dtype(kind): np.finfo(kind).tiny for kind in ("f4", "f8")}


def evaluate(jaxpr: Jaxpr, *arguments: Any) -> list[np.ndarray]:
    """The results of a program, as `jax.make_jaxpr` gives it, on its flat arguments."""
    values: dict[Any, Any] = {}
    subnormal: set[Any] = set()

    def read(variable: Any) -> Any:
        if isinstance(variable, Literal):
            return _for_numpy(variable, variable.val)
        return values[variable]

    def write(variables: list[Any], results: Any) -> None:
        for variable, result in zip(variables, results, strict=True):
            values[variable] = _for_numpy(variable, result)
            if _has_subnormal(values[variable]):
                subnormal.add(variable)

    write([*jaxpr.constvars, *jaxpr.invars], [*jaxpr.consts, *arguments])
    for step, suits in zip(jaxpr.eqns, _suit_numpy(jaxpr), strict=True):
        name, operands = step.primitive.name, [read(v) for v in step.invars]
        if name in CALLS:
            write(step.outvars, evaluate(step.params[CALLS[name]], *operands))
            continue
        if suits and (name not in DOMAINS or DOMAINS[name](*operands, **step.params)):
            parameters = step.params if name in WITH_PARAMETERS else {}
            operation = WITH_PARAMETERS.get(name) or ELEMENTWISE[name]
            write(step.outvars, _listed(operation(*operands, **parameters)))
            if not subnormal or subnormal.isdisjoint(_variables(step)):
                continue
            subnormal.difference_update(step.outvars)
        operands = list(map(_for_jax, step.invars, operands))
        if loops.is_followed(step):
            write(step.outvars, loops.follow(step, operands, evaluate_for_jax))
        else:
            write(step.outvars, _listed(step.primitive.bind(*operands, **step.params)))
    return [read(variable) for variable in jaxpr.outvars]


def evaluate_for_jax(jaxpr: Jaxpr, *arguments: Any) -> list[Any]:
    """`evaluate`, with any random key among the results as JAX holds it."""
    return list(map(_for_jax, jaxpr.outvars, evaluate(jaxpr, *arguments)))


@lru_cache(maxsize=512)
def _suit_numpy(jaxpr: Any) -> list[bool]:
    """For each step, whether NumPy has it, and can hold all that it takes and gives."""
    return [
        (step.primitive.name in ELEMENTWISE or step.primitive.name in WITH_PARAMETERS)
        and step.params.get("num_streams", 1) == 1
        and step.params.get("out_dtype") is None
        and all(map(_is_plain, (*step.invars, *step.outvars)))
        for step in jaxpr.eqns
    ]


def _is_plain(variable: Any) -> bool:
    """Not empty, complex, of low precision, a mutable reference or a subnormal constant."""
    if not _is_array(variable):
        return _is_threefry_key(variable) and variable.aval.size > 0
    if isinstance(variable, Literal) and _has_subnormal(
        _for_numpy(variable, variable.val)
    ):
        return False
    dtype = variable.aval.dtype
    return (dtype.kind in "biu" or dtype in LEAST_NORMAL) and variable.aval.size > 0


def _has_subnormal(value: Any) -> bool:
    if not isinstance(value, np.ndarray) or value.dtype not in LEAST_NORMAL:
        return False
    if value.size == 1:  # as most are, and Python is quicker with one number
        return 0 < abs(value.item()) < LEAST_NORMAL[value.dtype]
    return bool(np.count_nonzero(value[np.abs(value) < LEAST_NORMAL[value.dtype]]))


def _variables(step: Any) -> list[Any]:
    return [v for v in (*step.invars, *step.outvars) if not isinstance(v, Literal)]


def _listed(result: Any) -> list | tuple:
    return result if isinstance(result, list | tuple) else [result]


def _is_array(variable: Any) -> bool:
    """Whether it is plain numbers, and not a random key or a mutable reference."""
    aval = variable.aval
    return isinstance(aval, jax.core.ShapedArray) and isinstance(aval.dtype, np.dtype)


def _is_threefry_key(variable: Any) -> bool:
    """Whether it is a random key of the default kind, which `threefry` can follow."""
    aval = variable.aval
    is_key = isinstance(aval, jax.core.ShapedArray) and aval.dtype.name == "key<fry>"
    return is_key and jax.config.jax_threefry_partitionable


def _for_numpy(variable: Any, value: Any) -> Any:
    if _is_array(variable):
        return np.asarray(value, variable.aval.dtype)
    if not _is_threefry_key(variable):
        return value
    if isinstance(value, jax.Array):
        return threefry.from_halves(np.asarray(jax.random.key_data(value)))
    return np.asarray(value, "u8")


def _for_jax(variable: Any, value: Any) -> Any:
    if _is_threefry_key(variable):
        halves: Any = threefry.to_halves(value)
        return jax.random.wrap_key_data(halves, impl="threefry2x32")
    return value
