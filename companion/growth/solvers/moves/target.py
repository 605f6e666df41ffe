"""What a walker holds, and its log posterior.

A walker is a record of `CURVE` for each taxon, and one of `POPULATION`. The heights are
integrated out, as in `logistic.py`. Unpooled, the population is the prior and never
moves. Pooled, it holds mu and tau^2, and all the curves have one sigma.
"""

from typing import Any, NamedTuple

import numpy as np

from companion.growth.solvers import logistic

type Record = Any  # an element of a structured array, whose fields are attributes
type Triple = tuple[Any, Any, Any]

# best and rss follow from the shape (see `reshape`), and are kept to save time.
CURVE = np.dtype(
    [(name, float) for name in ("r", "c", "log_d", "sigma", "best", "rss")]
)
POPULATION = np.dtype([("mean", float, 4), ("var", float, 4)])  # as in `Normals`
# Which fossils are the taxon's, and its landmarks: see `Design`.
TAXON = np.dtype(
    [("first", int), ("n", int), ("young", float), ("adult", float), ("adult_y", float)]
)


class Table(NamedTuple):
    """The fossils and the priors, as compiled code reads them."""

    fossils: np.ndarray  # (log age, log mass), sorted by taxon: shape (fossil, 2)
    taxa: np.ndarray  # of TAXON
    prior: np.ndarray  # one POPULATION: of the coefficients or, if pooled, their means
    scale_sds: np.ndarray  # the last is sigma's
    pooled: bool


def tabulate(design: logistic.Design, pooled: bool) -> Table:
    """The same fossils and priors, in records."""
    n, (adult, adult_y) = design.n[:, 0], design.adult[..., 0]
    taxa = np.rec.fromarrays(
        [n.cumsum() - n, n, design.young[:, 0], adult, adult_y], TAXON
    )
    prior = np.array([tuple(part.ravel() for part in design.prior)], POPULATION)
    fossils = np.hstack([design.x, design.y])[np.argsort(design.idx, kind="stable")]
    return Table(
        fossils, np.asarray(taxa).view(TAXON), prior, design.scale_sds.flatten(), pooled
    )


def reshape(curve: Record, shape: Triple, taxon: Record, fossils: np.ndarray) -> None:
    """Give a curve a shape, and fit its height in one pass (Welford's method)."""
    ratio, c, rate = np.exp(shape[0]), shape[1], np.exp(-shape[2])
    best = rss = 0.0
    for i in range(taxon.n):
        x, y = fossils[taxon.first + i, 0], fossils[taxon.first + i, 1]
        residual = y - logistic.log_shape(x, ratio, c, rate, np)
        gap = residual - best
        best += gap * (1 / (i + 1))
        rss += gap * (residual - best)
    curve.r, curve.c, curve.log_d = shape
    curve.best, curve.rss = best, rss


def of_taxon(curve: Record, taxon: Record, population: Record) -> float:
    """log p(its fossils, its shape | population, sigma), less the shape's normaliser."""
    fit, height = (curve.best, curve.rss), logistic.of_height(population, curve.r)
    logp = logistic.marginalise_height(fit, taxon.n, height, curve.sigma**2, np)[0]
    mean, var = logistic.of_shape(population)
    for k, x in enumerate((curve.r, curve.c, curve.log_d)):
        logp -= (x - mean[k]) ** 2 / var[k] / 2
    return logp


def of_population(table: Table, curve: Record, population: Record) -> float:
    """What the taxa's terms lack of the pooled log posterior."""
    prior, var = table.prior[0], logistic.of_shape(population)[1]
    logp = of_scale(curve.sigma**2, table.scale_sds[4])
    for k in range(4):
        logp += of_scale(population.var[k], table.scale_sds[k])
        logp -= (population.mean[k] - prior.mean[k]) ** 2 / prior.var[k] / 2
    return logp - len(table.taxa) * np.log(var[0] * var[1] * var[2]) / 2


def of_scale(var: float, sd: float) -> float:
    """The log prior of log s, where s = sqrt(var) is HalfNormal(sd), with its Jacobian."""
    return (np.log(var) - var / sd**2) / 2
