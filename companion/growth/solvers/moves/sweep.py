"""A Metropolis-within-Gibbs sweep: each taxon on its own and then, if pooled, all at once.

Each move leaves the posterior unchanged. It writes its proposal into a spare record,
`trial`, which is copied back if the Metropolis-Hastings rule accepts it.
"""

import numpy as np
from numpy.random import Generator

from companion.growth.solvers.logistic import floor_spread
from companion.growth.solvers.moves.population import draw_population, move_all
from companion.growth.solvers.moves.proposals import (
    RIDGE,
    STRAIGHT,
    accepts,
    difference,
    jitter,
    propose,
)
from companion.growth.solvers.moves.target import (
    Record,
    Table,
    of_population,
    of_scale,
    of_taxon,
    reshape,
)

NEARBY = 2  # a straight step as long as tau, which no archive could foresee
MOVES = (RIDGE, STRAIGHT, RIDGE, NEARBY)


def sweep(
    rng: Generator,
    table: Table,
    walkers: tuple[np.ndarray, np.ndarray],
    archive: np.ndarray,
    times: int,
) -> np.ndarray:
    """Move each walker in place. Returns the log posterior, as a term for each taxon.

    Args:
        rng: The source of randomness.
        table: The fossils and the priors.
        walkers: Curves of shape (walker, taxon), and populations of shape (walker,).
        archive: From `archive_of`.
        times: How many sweeps each walker makes.
    """
    fossils, taxa = table.fossils, table.taxa
    logp = np.empty(walkers[0].shape)
    trials, spare = walkers[0][0].copy(), walkers[1][:1].copy()
    for w in range(len(logp)):
        curves, population = walkers[0][w], walkers[1][w : w + 1]
        for j in range(len(taxa)):
            shape = curves[j].r, curves[j].c, curves[j].log_d
            reshape(curves[j], shape, taxa[j], fossils)
        for _ in range(times):
            move_each_taxon(rng, table, curves, trials, population[0], archive)
            if table.pooled:
                draw_population(rng, table, curves, population[0], trials)
                move_all(rng, table, (curves, population), (trials, spare), archive)
        for j in range(len(taxa)):
            logp[w, j] = of_taxon(curves[j], taxa[j], population[0])
            if table.pooled:
                logp[w, j] += of_population(table, curves[0], population[0]) / len(taxa)
            else:
                logp[w, j] += of_scale(curves[j].sigma ** 2, table.scale_sds[-1])
    return logp


def move_each_taxon(
    rng: Generator,
    table: Table,
    curves: np.ndarray,
    trials: np.ndarray,
    population: Record,
    archive: np.ndarray,
) -> None:
    """Move the taxa one by one within their population, which works when tau is large."""
    sd = table.scale_sds[-1]
    for j in range(len(curves)):
        curve, trial, taxon = curves[j], trials[j], table.taxa[j]
        logp = of_taxon(curve, taxon, population)
        for move in MOVES:
            stretch = 0.0
            if move == NEARBY and table.pooled:
                floor = floor_spread(np.sqrt(population.var[0]), curve.sigma)
                step = (
                    2 * floor * jitter(rng),
                    2 * np.sqrt(population.var[2]) * jitter(rng),
                    2 * np.sqrt(population.var[3]) * jitter(rng),
                )
            else:
                step, stretch = difference(
                    rng, archive, RIDGE if move == RIDGE else STRAIGHT, j
                )
            log_ratio = propose(trial, curve, taxon, move, step, table.fossils)
            trial.sigma = curve.sigma
            if not table.pooled:
                trial.sigma *= np.exp(stretch)
                log_ratio += of_scale(trial.sigma**2, sd) - of_scale(curve.sigma**2, sd)
            proposed = of_taxon(trial, taxon, population)
            if accepts(rng, proposed - logp + log_ratio):
                curves[j], logp = trial, proposed
