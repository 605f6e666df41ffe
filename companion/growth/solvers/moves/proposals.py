"""Steps from one logistic curve to another that fits nearly as well.

`straight` and `along_ridge` each take a step in three coordinates of their own. They
return the new shape (r, c, log_d), and the log-Jacobian that Metropolis-Hastings needs if
the step is as likely as its opposite.
"""

from typing import Any

import numpy as np
from numpy.random import Generator

from companion.growth.solvers.logistic import adult_height, sigmoid
from companion.growth.solvers.moves.target import Record, Triple, reshape
from companion.inference.metropolis import ensemble

STRAIGHT, RIDGE = 0, 1
FLAT = 1e-8  # a curve that rises by less is lost in rounding


def floor_of(curve: Record, taxon: Record) -> Any:
    """Nearly log_a, but free of the height: see `adult_height`."""
    return curve.r + adult_height(taxon.adult, taxon.adult_y, curve.c, curve.log_d, np)


def straight(curve: Record, taxon: Record, step: Triple) -> tuple[Triple, Any]:
    """A step in (floor, c, log_d). That is a shear of the shape, with the Jacobian 1."""
    c, log_d = curve.c + step[1], curve.log_d + step[2]
    height = adult_height(taxon.adult, taxon.adult_y, c, log_d, np)
    return (floor_of(curve, taxon) + step[0] - height, c, log_d), 0.0


def to_ridge(curve: Record, taxon: Record) -> tuple[Triple, Any]:
    """Coordinates that straighten the likelihood's ridge, and their `volume`.

    Fossils fix by how many times its own mass a youngster will grow (`rise`). They say
    less of how near an adult is to its ceiling (`late`, a logit), and little of the
    `odds` that a part of the youngster's mass is floor.
    """
    ratio, d = np.exp(curve.r), np.exp(curve.log_d)
    late = (taxon.adult - curve.c) / d
    low, high = sigmoid((taxon.young - curve.c) / d, np), sigmoid(late, np)
    odds, rise = ratio / low, (high - low) / (ratio + low)
    return (odds, late, rise), volume(odds, rise, low, high, d)


def along_ridge(curve: Record, taxon: Record, step: Triple) -> tuple[Triple, Any]:
    """A step in w = (log odds, late, log rise).

    Where either curve is flat over the taxon's ages, rounding ruins the map. The
    log-Jacobian is then -inf, so that the step is refused.
    """
    (odds, late, was), before = to_ridge(curve, taxon)
    odds, late, rise = odds * np.exp(step[0]), late + step[1], was * np.exp(step[2])
    high = sigmoid(late, np)
    low = high / (1 + rise * (1 + odds))
    d = (taxon.adult - taxon.young) / (late - np.log(low / (1 - low)))
    sound = (was > FLAT) & (rise > FLAT) & (before > 0)
    shape = np.log(odds * low), taxon.adult - late * d, np.log(d)
    return shape, np.log(sound * volume(odds, rise, low, high, d) / before)


def volume(odds: Any, rise: Any, low: Any, high: Any, d: Any) -> Any:
    """|d shape / d w|, times adult - young. low and high are the sigmoid at those ages."""
    return d**2 * rise * (1 + odds) * low / (high * (1 - low))


def propose(
    trial: Record,
    curve: Record,
    taxon: Record,
    move: int,
    step: Triple,
    fossils: np.ndarray,
) -> float:
    """Give `trial` the shape that is one step from `curve`. Returns the log-Jacobian."""
    if move == RIDGE:
        shape, log_det = along_ridge(curve, taxon, step)
    else:
        shape, log_det = straight(curve, taxon, step)
    reshape(trial, shape, taxon, fossils)
    return log_det


def accepts(rng: Generator, log_ratio: float) -> bool:
    """True with the probability min(1, exp(log_ratio)), and never if that is NaN."""
    return log_ratio > -rng.standard_exponential()


def jitter(rng: Generator) -> float:
    """A symmetric step of no one size."""
    return ensemble.step_scale(rng.random()) * rng.standard_normal()


def archive_of(curves: np.ndarray, taxa: np.ndarray) -> np.ndarray:
    """Past curves, of shape (state, taxon), in each move's coordinates and log sigma.

    The result has the shape (move, taxon, state, 4). One more taxon is their average.
    """
    past, landmarks = curves.view(np.recarray), taxa.view(np.recarray)
    with np.errstate(all="ignore"):
        (odds, late, rise), _ = to_ridge(past, landmarks)
        by_move = [
            [floor_of(past, landmarks), past.c, past.log_d, np.log(past.sigma)],
            [np.log(odds), late, np.log(rise), np.log(past.sigma)],
        ]
    each = np.nan_to_num(by_move, posinf=0, neginf=0).transpose(0, 3, 2, 1)
    return np.concatenate([each, each.mean(axis=1, keepdims=True)], axis=1).copy()


def difference(
    rng: Generator, archive: np.ndarray, move: int, j: int
) -> tuple[Triple, float]:
    """The differential-evolution step of taxon j's shape, and of its log sigma.

        step = 2 gamma (a past state - another)

    Every taxon that accepts or refuses on its own must draw its own two states. If they
    shared them, each would keep its marginal distribution, but together they would be
    too much alike.
    """
    a, b = int(rng.random() * archive.shape[2]), int(rng.random() * archive.shape[2])
    gamma = 2 * ensemble.step_scale(rng.random())
    return (
        gamma * (archive[move, j, a, 0] - archive[move, j, b, 0]),
        gamma * (archive[move, j, a, 1] - archive[move, j, b, 1]),
        gamma * (archive[move, j, a, 2] - archive[move, j, b, 2]),
    ), gamma * (archive[move, j, a, 3] - archive[move, j, b, 3])
