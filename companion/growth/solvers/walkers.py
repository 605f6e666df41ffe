"""The default engine for the logistic models: Metropolis within Gibbs, with no gradients.

Many *walkers* run side by side, and 64 of them make one chain of the fit. Each is a Markov
chain of its own, whose moves are in `moves/`. Numba compiles those on first use, and
the chains then share the computer's cores.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import xarray as xr

from companion.growth import curves
from companion.growth.data import Fossils
from companion.growth.solvers import logistic
from companion.growth.solvers.logistic import Design
from companion.growth.solvers.moves import population, proposals, sweep, target
from companion.growth.solvers.moves.target import CURVE, Table
from companion.growth.spec import Draws, Sampling, Spec
from companion.inference import compiled, diagnostics
from companion.inference.metropolis import ensemble
from companion.inference.metropolis.ensemble import WALKERS
from companion.inference.progress import progress
from companion.inference.results.draws import to_tree
from companion.inference.threads import in_threads

CANDIDATES = 40  # draws from the prior for each walker, among which it finds a start
STAGES = 16  # of warm-up, after each of which the archive is renewed
STAGE = 10  # sweeps
THIN = {"pooled": 22, "unpooled": 100}  # sweeps between one draw and the next


class Walkers(NamedTuple):
    """The state of every walker: see `target.py`."""

    curves: np.ndarray  # (walker, taxon)
    populations: np.ndarray  # (walker,)


def sample(
    fossils: Fossils, num_taxa: int, spec: Spec, sampling: Sampling
) -> xr.DataTree:
    """The draws of `walk`, with their R-hat and effective sample sizes attached."""
    draws = walk(fossils, num_taxa, spec, sampling)
    return diagnostics.attach(to_tree(draws), diagnostics.of_chains(draws))


def walk(fossils: Fossils, num_taxa: int, spec: Spec, sampling: Sampling) -> Draws:
    """Draws of every variable, in shape (chain, draw, ...), with no diagnostics.

    A chain lists one walker's draws and then the next's, so that a slow or stuck walker
    shows in the autocorrelation.

    Args:
        fossils: The table, relative to the reference animal.
        num_taxa: How many taxa there are. One may have no fossils.
        spec: The pooling and the priors.
        sampling: Each step of its `effort` triples the warm-up and the thinning.
    """
    rng, longer = sampling.rng(), 3**sampling.effort
    design = logistic.arrange(fossils, num_taxa, spec)
    table = target.tabulate(design, spec.pooled)
    walkers = start(rng, design, spec, sampling.chains * WALKERS)
    streams, length = rng.spawn(sampling.chains), -(-sampling.draws // WALKERS)
    stage, thin = STAGE * longer, THIN[spec.pooling] * longer

    with progress("Metropolis", STAGES * stage + length * thin) as show:

        def advance(archive: np.ndarray, times: int) -> np.ndarray:
            logp = sweep_chains(streams, table, walkers, archive, times)
            show(times)
            return logp

        archive, kept = _warm_up(rng, table, walkers, advance, stage), []
        for _ in range(length):
            advance(archive, thin)
            kept.append([part.copy() for part in walkers])

    def in_order(states: tuple[np.ndarray, ...]) -> np.ndarray:
        by_chain = np.stack(states, axis=1).reshape(
            sampling.chains, WALKERS * length, -1
        )
        return np.concatenate(by_chain[:, : sampling.draws]).T

    found, populations = map(in_order, zip(*kept, strict=True))
    scales = found["sigma"]
    if spec.pooled:
        scales = np.vstack([np.sqrt(populations["var"][0].T), scales[0]])
    shape = np.array([found["r"], found["c"], found["log_d"]])
    return sampling.by_chain(
        logistic.draw_conditionals(rng, scales, shape, design, spec)
    )


def compiled_sweep() -> Callable[..., np.ndarray]:
    """`sweep.sweep` as machine code, with every function that it calls."""
    helpers = target, proposals, population, logistic, curves, ensemble
    return compiled.with_numba(sweep.sweep, *helpers)


def sweep_chains(
    streams: list[np.random.Generator],
    table: Table,
    walkers: Walkers,
    archive: np.ndarray,
    times: int,
) -> np.ndarray:
    """`sweep.sweep`, with a share of the walkers for each stream, side by side."""
    run = compiled_sweep()
    shares = (np.split(part, len(streams)) for part in walkers)
    return np.concatenate(
        in_threads(
            lambda _, rng, *share: run(rng, table, share, archive, times),
            streams,
            *shares,
        )
    )


def start(rng: np.random.Generator, design: Design, spec: Spec, count: int) -> Walkers:
    """Sampling-importance-resampling from the prior, so that every mode gets walkers.

    Adding Gumbel noise and keeping the largest resamples without replacement. Unpooled,
    each taxon is resampled on its own.
    """
    sds, size = design.scale_sds, CANDIDATES * count
    scales = sds * abs(rng.standard_normal((len(sds), size)))
    z = rng.standard_normal((3, design.num_taxa, size))
    with np.errstate(all="ignore"):
        if spec.pooled:
            shape = logistic.pooled_shape(scales, z, design)
            fits = logistic.pooled_log_likelihood(scales, z, design)[None]
        else:
            shape = logistic.unpooled_shape(z, design)
            fits = logistic.unpooled_log_likelihood(scales, z, design)
    best = np.argsort(-fits - rng.gumbel(size=fits.shape))[:, :count]
    best = rng.permuted(best, axis=-1)
    scales = np.take_along_axis(scales, best, axis=-1)
    shape = np.take_along_axis(shape, best[None], axis=-1)
    return walkers_at(
        logistic.draw_conditionals(rng, scales, shape, design, spec), design
    )


def walkers_at(draws: Draws, design: Design) -> Walkers:
    """A walker at each of these draws, whose variables have the shape (..., point)."""
    found = np.zeros(draws["c"].T.shape, CURVE)
    found["r"], found["c"] = (draws["log_a"] - draws["log_b"]).T, draws["c"].T
    found["log_d"], found["sigma"] = draws["log_d"].T, np.atleast_2d(draws["sigma"]).T
    populations = np.repeat(target.tabulate(design, pooled=False).prior, len(found))
    for k, name in enumerate(("log_a", "log_b", "c", "log_d")):
        if f"mu_{name}" in draws:
            populations["mean"][:, k] = draws[f"mu_{name}"]
            populations["var"][:, k] = draws[f"tau_{name}"] ** 2
    return Walkers(found, populations)


def _warm_up(
    rng: np.random.Generator,
    table: Table,
    walkers: Walkers,
    advance: Callable[[np.ndarray, int], np.ndarray],
    stage: int,
) -> np.ndarray:
    """Move the walkers into the posterior, and return the archive that they leave.

    The archive follows the walkers, and those that are lost are restarted. Both would
    bias the draws, so both end here.
    """
    found, populations = walkers
    recent = [found.copy()]
    for done in range(STAGES):
        logp = advance(proposals.archive_of(np.concatenate(recent), table.taxa), stage)
        if done < 0.75 * STAGES:
            by_block = logp.sum(axis=1, keepdims=True) if table.pooled else logp
            source = ensemble.rescued(rng, by_block)
            found[:] = np.take_along_axis(found, source, axis=0)
            populations[:] = populations[source[:, 0]]
        recent = [*recent[-2:], found.copy()]
    return proposals.archive_of(np.concatenate(recent), table.taxa)
