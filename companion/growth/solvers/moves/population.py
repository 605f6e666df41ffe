"""The pooled model's moves of the population, and of all the taxa at once.

Gibbs steps work when the fossils say more of a taxon than tau does. When tau is small,
mu and the taxa hold each other fast, and must move together.
"""

import numpy as np
from numpy.random import Generator

from companion.growth.solvers.logistic import floor_spread, normal_update, of_height
from companion.growth.solvers.moves.proposals import (
    RIDGE,
    STRAIGHT,
    accepts,
    difference,
    floor_of,
    jitter,
    propose,
)
from companion.growth.solvers.moves.target import (
    Record,
    Table,
    of_population,
    of_scale,
    of_taxon,
)

type Walker = tuple[np.ndarray, np.ndarray]  # curves, and an array of one population

SPREAD_A, SPREAD_C, SPREAD_D, HEIGHTS, NOISE = 2, 3, 4, 5, 6
MOVES = (NOISE, HEIGHTS, SPREAD_A, RIDGE, SPREAD_C, STRAIGHT, SPREAD_D, RIDGE)


def draw_population(
    rng: Generator,
    table: Table,
    curves: np.ndarray,
    population: Record,
    trials: np.ndarray,
) -> None:
    """A partially collapsed Gibbs step: draw the heights, and then each mu and tau."""
    num_taxa, prior = len(curves), table.prior[0]
    for j in range(num_taxa):
        curve, noise_var = curves[j], curves[j].sigma ** 2
        height, average = of_height(population, curve.r), curve.best + noise_var / 2
        mean, var = normal_update(height, table.taxa[j].n, average, noise_var)
        trials[j].best = mean + np.sqrt(var) * rng.standard_normal()
    for k in range(4):
        average = squares = 0.0
        for j in range(num_taxa):
            average += coefficients(curves[j], trials[j].best)[k] / num_taxa
        was = population.var[k]
        mean, var = normal_update((prior.mean[k], prior.var[k]), num_taxa, average, was)
        population.mean[k] = mu = mean + np.sqrt(var) * rng.standard_normal()
        for j in range(num_taxa):
            squares += (coefficients(curves[j], trials[j].best)[k] - mu) ** 2
        # This is tau^2's conditional under a flat prior on log tau: swap in ours.
        var, sd = squares / rng.chisquare(num_taxa), table.scale_sds[k]
        if accepts(rng, of_scale(var, sd) - of_scale(was, sd)):
            population.var[k] = var


def coefficients(curve: Record, log_b: float) -> tuple[float, float, float, float]:
    """(log_a, log_b, c, log_d), for a curve at this height."""
    return log_b + curve.r, log_b, curve.c, curve.log_d


def move_all(
    rng: Generator, table: Table, walker: Walker, trial: Walker, archive: np.ndarray
) -> None:
    """Make each of MOVES in `trial`, and keep it if Metropolis-Hastings accepts it."""
    (curves, population), (trials, spare) = walker, trial
    logp, rows = of_walker(table, curves, population[0]), len(table.fossils) + 1
    for move in MOVES:
        copy(walker, trial)
        log_det = 0.0
        if move == NOISE:
            factor = np.exp(np.sqrt(2 / rows) * rng.standard_normal())
            for j in range(len(trials)):
                trials[j].sigma *= factor
        elif move == HEIGHTS:
            lift = curves[0].sigma / np.sqrt(rows) * rng.standard_normal()
            spare[0].mean[0] += lift
            spare[0].mean[1] += lift
            spare[0].var[1] *= np.exp(6 * jitter(rng))
        else:
            log_det = move_shapes(rng, table, move, walker, trial, archive)
        proposed = of_walker(table, trials, spare[0])
        if accepts(rng, proposed - logp + log_det):
            copy(trial, walker)
            logp = proposed


def move_shapes(
    rng: Generator,
    table: Table,
    move: int,
    walker: Walker,
    trial: Walker,
    archive: np.ndarray,
) -> float:
    """Propose new shapes for all the taxa, and let mu follow their average.

    RIDGE and STRAIGHT give every taxon the same step. A SPREAD is a non-centred move: it
    scales one tau, and with it how far each taxon and mu lie from the taxa's average.
    Returns the log-Jacobian.
    """
    curves, trials, population, spare = walker[0], trial[0], walker[1][0], trial[1][0]
    taxa, num_taxa, before = table.taxa, len(curves), average_of(table, curves)
    k, ratio, middle, step = -1, 1.0, 0.0, (0.0, 0.0, 0.0)
    if move in (STRAIGHT, RIDGE):
        step, _ = difference(rng, archive, move, num_taxa)
    else:
        k, ratio = (0, 2, 3)[move - SPREAD_A], np.exp(5 * jitter(rng))
        spare.var[k] *= ratio**2
        if move == SPREAD_A:
            ratio = floor_spread(np.sqrt(spare.var[0]), curves[0].sigma)
            ratio /= floor_spread(np.sqrt(population.var[0]), curves[0].sigma)
        for j in range(num_taxa):
            middle += position(curves[j], taxa[j], k) / num_taxa

    log_det = num_taxa * np.log(ratio)
    for j in range(num_taxa):
        if k >= 0:
            out = (ratio - 1) * (position(curves[j], taxa[j], k) - middle)
            step = out * (k == 0), out * (k == 2), out * (k == 3)
        log_det += propose(trials[j], curves[j], taxa[j], move, step, table.fossils)
    after = average_of(table, trials)
    for i in range(4):
        gap = population.mean[i] - before[i]
        spare.mean[i] = after[i] + gap * (ratio if i == k else 1.0)
    return log_det


def position(curve: Record, taxon: Record, k: int) -> float:
    """The coordinate of `straight` that stands for coefficient k, other than log_b."""
    return floor_of(curve, taxon) if k == 0 else coefficients(curve, 0.0)[k]


def average_of(table: Table, curves: np.ndarray) -> tuple[float, float, float, float]:
    """The taxa's average coefficients, at the heights that fit their fossils best."""
    log_b = r = c = log_d = 0.0
    for j in range(len(curves)):
        log_b += curves[j].best * table.taxa[j].n
        r, c, log_d = r + curves[j].r, c + curves[j].c, log_d + curves[j].log_d
    log_b, share = log_b / max(len(table.fossils), 1), 1 / len(curves)
    return log_b + r * share, log_b, c * share, log_d * share


def of_walker(table: Table, curves: np.ndarray, population: Record) -> float:
    """The pooled log posterior, over the shapes, mu and the log scales."""
    logp = of_population(table, curves[0], population)
    for j in range(len(curves)):
        logp += of_taxon(curves[j], table.taxa[j], population)
    return logp


def copy(source: Walker, target: Walker) -> None:
    """Write one walker over another."""
    for j in range(len(source[0])):
        target[0][j] = source[0][j]
    target[1][0] = source[1][0]
