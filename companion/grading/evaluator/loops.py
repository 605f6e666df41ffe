"""Run a student's `lax.while_loop` so that it can be interrupted.

Nothing can stop XLA once it is in a loop. So such a loop is run a stretch at a time, and
any `scan`, `cond` or loop around it is followed in Python. Libraries' loops are trusted
to end, and are left to XLA.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from traceback import FrameSummary
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import Jaxpr, JaxprEqn, jaxpr_as_fun, jaxprs_in_params
from jax.extend.core.primitives import scan_p, while_p

from companion.grading.feedback.errors import is_own

TURNS = 1000  # of a loop, between two chances to stop it

# Runs a program that holds a student's loop: `evaluate(program, *arguments)`.
type Evaluate = Callable[..., list[Any]]


@lru_cache(maxsize=512)
def may_hang(program: Jaxpr) -> bool:
    """Whether a student's `while_loop` is anywhere in it."""
    return any(map(_holds_own_loop, program.eqns))


def is_followed(step: JaxprEqn) -> bool:
    """Whether this step is for `follow`."""
    return step.primitive.name in FOLLOWERS and _holds_own_loop(step)


def follow(step: JaxprEqn, operands: list[Any], evaluate: Evaluate) -> list[Any]:
    """The step's results. An interrupt is given the `place` of the student's line."""
    try:
        return FOLLOWERS[step.primitive.name](evaluate, *operands, **step.params)
    except KeyboardInterrupt as stop:
        trace = step.source_info.traceback
        frames: list[Any] = trace.frames if trace else []
        for frame in frames:  # the innermost comes first
            if is_own(frame.file_name) and not hasattr(stop, "place"):
                name = frame.function_name.rpartition(".")[2]
                vars(stop)["place"] = FrameSummary(
                    frame.file_name, frame.line_num, name
                )
        raise


@contextmanager
def followed_untraced(evaluate: Evaluate) -> Iterator[None]:
    """Within this block, so is a student's loop that is run with no `jit` around it."""
    usual = while_p.impl

    def run(*operands: Any, **parameters: Any) -> Any:
        way = partial(_while, evaluate) if _is_own_loop(parameters) else usual
        return way(*operands, **parameters)

    while_p.def_impl(run)
    try:
        yield
    finally:
        while_p.def_impl(usual)


def _holds_own_loop(step: JaxprEqn) -> bool:
    if step.primitive is while_p and _is_own_loop(step.params):
        return True
    return any(map(may_hang, jaxprs_in_params(step.params)))


def _is_own_loop(parameters: dict[str, Any]) -> bool:
    files = (part.debug_info.func_filename for part in jaxprs_in_params(parameters))
    return any(map(is_own, filter(None, files)))


@lru_cache(maxsize=64)
def _runner(program: Jaxpr, evaluate: Evaluate) -> Callable[..., list[Any]]:
    if may_hang(program):
        return partial(evaluate, program)
    return jax.jit(jaxpr_as_fun(program))


def _while(
    evaluate: Evaluate,
    *operands: Any,
    cond_jaxpr: Jaxpr,
    body_jaxpr: Jaxpr,
    cond_nconsts: int,
    body_nconsts: int,
) -> list[Any]:
    end = cond_nconsts + body_nconsts
    constants = operands[:cond_nconsts], operands[cond_nconsts:end]
    state = list(operands[end:])
    test, body = _runner(cond_jaxpr, evaluate), _runner(body_jaxpr, evaluate)
    is_batched = bool(cond_jaxpr.outvars[0].aval.shape)  # type: ignore[attr-defined]
    if may_hang(cond_jaxpr) or may_hang(body_jaxpr):
        while test(*constants[0], *state)[0].any():
            state = _turn(test, body, is_batched, constants, state)
        return state
    turns = TURNS
    while turns == TURNS:
        turns, state = _stretch(test, body, is_batched, constants, state)
    return state


def _turn(
    test: Callable, body: Callable, is_batched: bool, constants: tuple, state: list
) -> list[Any]:
    """One turn. Under `vmap`, those members of the batch that have finished stand still."""
    moved = body(*constants[1], *state)
    if not is_batched:
        return list(moved)
    [going] = test(*constants[0], *state)
    return [
        jnp.where(jnp.expand_dims(going, range(going.ndim, new.ndim)), new, old)
        for new, old in zip(moved, state, strict=True)
    ]


@partial(jax.jit, static_argnums=(0, 1, 2))
def _stretch(
    test: Callable, body: Callable, is_batched: bool, constants: tuple, state: list
) -> tuple[Any, list[Any]]:
    """Up to `TURNS` turns: how many there were, and the state after them."""
    return jax.lax.while_loop(
        lambda now: (now[0] < TURNS) & test(*constants[0], *now[1])[0].any(),
        lambda now: (now[0] + 1, _turn(test, body, is_batched, constants, now[1])),
        (0, state),
    )


def _scan(evaluate: Evaluate, *operands: Any, **parameters: Any) -> list[Any]:
    if not parameters["length"]:
        return scan_p.bind(*operands, **parameters)
    constants, carry, xs = map(list, parameters["ft_in"].update(operands).unpack())
    body = _runner(parameters["jaxpr"], evaluate)
    order, ys = -1 if parameters["reverse"] else 1, []
    for i in range(parameters["length"])[::order]:
        results = body(*constants, *carry, *(x[i] for x in xs))
        carry = results[: len(carry)]
        ys.append(results[len(carry) :])
    return [*carry, *map(jnp.stack, zip(*ys[::order], strict=True))]


def _cond(
    evaluate: Evaluate, index: Any, *operands: Any, branches: tuple, **_: Any
) -> list[Any]:
    return _runner(branches[int(index)], evaluate)(*operands)


FOLLOWERS: dict[str, Callable[..., list[Any]]] = {
    "while": _while,
    "scan": _scan,
    "cond": _cond,
}
