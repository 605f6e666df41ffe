"""Run a sampler on a badly scaled Gaussian, and measure its draws against the truth.

The three coordinates have standard deviations of about 0.01, 1 and 100, so no step
size serves them all until the mass matrix has been adapted. The first has a mirror
image far away, which no chain can reach: a chain's side shows where it started.
"""

from collections.abc import Callable
from functools import partial
from inspect import signature
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from companion.grading import Answer, BadAnswer, Inputs, each, unpack
from companion.grading.evaluator.interpreter import evaluate
from companion.grading.evaluator.loops import may_hang
from companion.grading.inputs import rounded
from companion.grading.judging.interrupts import in_background
from companion.problems.ps6_blackjax._calls import calls_of
from companion.problems.ps6_blackjax._dicts import entries

NUM_CHAINS, NUM_WARMUP, NUM_DRAWS = 3, 610, 1010  # none that an answer would write in
MIRROR = 1000.0
SETTINGS = ("is_mass_matrix_diagonal", "initial_step_size", "target_acceptance_rate")

AXES = "lengths of the first two axes"
WARMUP_STEPS = "steps of warm-up"
DEFAULTS = "the warm-up is for NUTS, with its default settings"
STEP_SIZE = "the step size is the one that was learnt"
FROM_KEY = "another key gives other draws"
SIDE = "each chain stays by its own start"
UNMIXED = "no chain has draws from both modes"
ALONE = "moving one chain's start leaves the other chains as they were"
MEAN = "largest error of a chain's mean, in standard deviations"
SPREAD = "largest error in the log of a chain's standard deviation"
FARTHEST = "farthest draw from the mean, in standard deviations"
STICKINESS = "largest correlation of a draw with the next"
COUPLING = "largest correlation between two chains"

# Each statistic of a right sampler stays below its limit.
LIMITS = {MEAN: 0.4, SPREAD: 0.4, FARTHEST: 8, STICKINESS: 0.8, COUPLING: 0.25}


def case(rng: np.random.Generator, sides: tuple[int, ...]) -> Inputs:
    """Chains start far out in the narrow coordinates, so that the warm-up shows."""
    sd = rounded(np.array([0.01, 1, 100]) * rng.uniform(1, 1.5, 3))
    mean = np.array([MIRROR, *rounded(rng.uniform(-3, 3, 2) * sd[1:])])
    start = np.tile(mean + np.array([300, 30, 1]) * sd, (NUM_CHAINS, 1))
    start[:, 0] *= sides
    return {"seed": int(rng.integers(10**6)), "mean": mean, "sd": sd, "start": start}


def probe(answer: Answer, cases: list[Inputs]) -> list[dict[str, Any]]:
    """Compiles the answer once, with the target as an argument, and without optimising."""

    def sample(key_data: Array, mean: Array, sd: Array, start: Array) -> Array:
        def logdensity(position: dict[str, Array]) -> Array:
            if not isinstance(position, dict) or jnp.shape(position["u"]) != ():
                raise BadAnswer(
                    "`logdensity` takes the position of one chain: a dict like "
                    "`positions`, without the chain axis. Use `jax.vmap` over the chains."
                )
            x = jnp.append(jnp.abs(position["u"]), position["v"])
            return -jnp.sum(((x - mean) / sd) ** 2) / 2

        key, positions = (
            jax.random.wrap_key_data(key_data),
            {"u": start[:, 0], "v": start[:, 1:]},
        )
        result = answer(key, logdensity, positions, NUM_WARMUP, NUM_DRAWS)
        u, v = entries(
            unpack(result, "draws")["draws"], {"u": None, "v": None}
        ).values()
        if u.ndim != 2 or v.shape != (*u.shape, 2):
            raise BadAnswer(
                "Each array should have shape (chain, draw, ...). For positions of shape "
                f"({NUM_CHAINS},) and ({NUM_CHAINS}, 2), yours have {u.shape} and "
                f"{v.shape}."
            )
        return jnp.dstack([u, v])

    with jax.enable_x64(True), jax.debug_nans(False), jax.disable_jit(False):
        example = np.zeros(2, "u4"), np.zeros(3), np.zeros(3), np.zeros((NUM_CHAINS, 3))
        program, recipe = _followed(lambda: jax.jit(sample).trace(*example))
        compiled = _compiled(program)

        def run(_: Answer, seed: int, **target: np.ndarray) -> dict[str, Any]:
            mean, sd, start = (target[name] for name in ("mean", "sd", "start"))
            moved = np.vstack([start[0] + sd, start[1:]])
            draws, others, nudged = (
                np.array(compiled(np.array([i, seed], "u4"), mean, sd, x), float)
                for i, x in [(0, start), (1, start), (0, moved)]
            )
            rest = _by_chain(draws)[1:], _by_chain(nudged)[1:]
            found = {
                AXES: draws.shape[:2],
                FROM_KEY: (draws != others).any(),
                ALONE: np.array_equal(*rest, equal_nan=True),
            }
            return found | recipe | measure(draws, **target)

        return each(run)(answer, cases)


def _compiled(program: Any) -> Callable[..., Any]:
    """The traced sampler, as a function that an interrupt does not have to wait for."""
    if may_hang(program.jaxpr):
        return lambda *arguments: evaluate(program.jaxpr, *arguments)[0]
    options = {"xla_backend_optimization_level": 0}
    compiled = in_background(program.lower().compile, options)

    def run(*arguments: np.ndarray) -> np.ndarray:
        with jax.enable_x64(True), jax.debug_nans(False):  # each thread has its own
            return np.asarray(compiled(*arguments))

    return partial(in_background, run)


def _followed(trace: Callable[[], Any]) -> tuple[Any, dict[str, Any]]:
    """The result of `trace()`, and how it used BlackJAX. What is learnt is a tracer."""
    import blackjax  # which starts JAX's backend

    adapt = blackjax.window_adaptation
    watched = adapt, adapt(blackjax.nuts, jnp.sum).run, blackjax.nuts.build_kernel()
    with calls_of(*watched) as (warmups, runs, moves):
        program = trace()
    defaults = {k: signature(adapt).parameters[k].default for k in SETTINGS}
    defaults["algorithm"] = blackjax.nuts
    lengths = {
        call["num_steps"] or 1000 for call in runs
    }  # which is BlackJAX's default
    return program, {
        WARMUP_STEPS: min(lengths - {NUM_WARMUP}, default=NUM_WARMUP),
        DEFAULTS: all(call[k] == defaults[k] for call in warmups for k in defaults),
        STEP_SIZE: all(
            isinstance(call["step_size"], jax.core.Tracer) for call in moves
        ),
    }


def _by_chain(draws: np.ndarray) -> np.ndarray:
    return draws if len(draws) <= NUM_CHAINS else draws.swapaxes(0, 1)


def measure(
    draws: np.ndarray, mean: np.ndarray, sd: np.ndarray, start: np.ndarray
) -> dict[str, Any]:
    """The statistics of each chain's last draws, whichever axis holds the chains."""
    draws = _by_chain(draws)[:, -NUM_DRAWS:]
    unmixed = not np.diff(draws[..., 0] > 0).any()
    side = (np.sign(draws[..., 0]) == np.sign(start[: len(draws), :1])).all()
    draws[..., 0] = np.abs(draws[..., 0])
    z = (draws - mean) / sd
    late = z[:, z.shape[1] // 10 :]  # a bad beginning shows in FARTHEST alone
    scaled = (late - late.mean(axis=1, keepdims=True)) / late.std(axis=1, keepdims=True)
    between = np.abs((scaled[:, None] * scaled).mean(axis=2)).mean(axis=2)
    return {
        SIDE: side,
        UNMIXED: unmixed,
        MEAN: np.abs(late.mean(axis=1)).max(),
        SPREAD: np.abs(np.log(late.std(axis=1))).max(),
        FARTHEST: np.abs(z).max(),
        STICKINESS: (scaled[:, 1:] * scaled[:, :-1]).mean(axis=1).max().clip(0),
        COUPLING: np.triu(between, 1).max(),
    }
