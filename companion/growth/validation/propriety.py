"""Refuse tables that leave the posterior improper, and say why."""

from itertools import product

import numpy as np
import pandas as pd

from companion import tables
from companion.growth.curves import log_logistic_curve
from companion.growth.data import Fossils, encode_taxa, noun
from companion.growth.solvers import linear
from companion.growth.spec import Spec

EXACT = 1e-16  # a sum of squares in log mass that counts as zero


def require_proper(table: pd.DataFrame, spec: Spec) -> None:
    """Refuse data that a curve fits exactly, with rows to spare.

    The likelihood then grows like sigma^-spare as sigma falls to zero, and the
    posterior has no normaliser.
    """
    fossils = spec.arrays(table)
    spare_of = _spare_on_a_line if spec.curve == "loglinear" else _spare_on_a_logistic
    spare = {}
    for j, taxon in enumerate(encode_taxa(table["taxon"].to_numpy())[1]):
        mine = fossils.taxon_idx == j
        spare[taxon] = spare_of(fossils.log_age[mine], fossils.log_mass[mine])
        if spec.pooled and spare[taxon] is None:
            return  # this taxon's scatter keeps the shared sigma above zero

    shape = (
        "a straight line in logs" if spec.curve == "loglinear" else "a logistic curve"
    )
    why = "so nothing keeps sigma from zero and the posterior is improper."
    columns = " and ".join(repr(tables.called(table, k)) for k in ("age", "mass"))
    for taxon in (taxon for taxon, rows in spare.items() if rows):
        rows = ", ".join(map(str, table.index[table["taxon"] == taxon][:10]))
        other = "" if spec.pooled else ", or fit the pooled model"
        raise tables.TableError(
            f"Rows {rows}, columns {columns}: the {noun(table)}s of {taxon!r} lie "
            f"exactly on {shape}, {why} Look for a repeated row, add a "
            f"{noun(table)}{other}."
        )
    if spec.pooled and spec.curve == "loglinear" and _taxa_coincide(fossils):
        raise tables.TableError(
            f"All rows, columns {columns}: the taxa lie exactly on lines with "
            f"the same slope or height, {why} Look for copied rows, or add a {noun(table)}."
        )


def _spare_on_a_line(x: np.ndarray, y: np.ndarray) -> int | None:
    """Rows beyond those that fix the line, or None if no line passes through all."""
    line = linear.sufficient_statistics(Fossils(x, y, np.zeros(len(x), int)), 1)
    return len(x) - min(len(set(x)), 2) if line.rss.item() < EXACT else None


def _spare_on_a_logistic(x: np.ndarray, y: np.ndarray) -> int | None:
    """The same for a logistic curve, which never falls and may be a step."""
    ages, masses = np.unique([x, y], axis=1)
    if len(set(ages)) < len(ages) or (np.diff(masses) < 0).any():
        return None
    between = ((masses > masses[0]) & (masses < masses[-1])).sum()
    if between <= 1:  # a step can do it. One tie alone needs a step too sharp to matter
        ties = len(masses) - len(set(masses))
        return len(x) - len(ages) + max(ties - 1, 0)
    if len(x) <= 4:
        return 0
    return len(x) - 4 if _on_a_logistic(ages, masses) else None


def _on_a_logistic(x: np.ndarray, y: np.ndarray) -> bool:
    from scipy.optimize import least_squares

    def misfit(p: np.ndarray) -> np.ndarray:
        return log_logistic_curve(x, *p) - y

    with np.errstate(all="ignore"):
        start = [y[0] - 0.5, y[-1] + 0.5, np.median(x), np.log(np.ptp(x) / 4)]
        return least_squares(misfit, start, gtol=1e-14).cost < EXACT


def _taxa_coincide(fossils: Fossils) -> bool:
    """Whether sigma can fall to zero along with some tau, and win over their priors."""
    x, y, idx = fossils
    own, shared = np.eye(idx.max() + 1)[idx], np.ones((len(x), 1))
    for heights, slopes in product([own, shared], repeat=2):
        design = np.hstack([heights, slopes * x[:, None]])
        solution, _, rank, _ = np.linalg.lstsq(design, y)
        vanishing = 1 + (heights is shared) + (slopes is shared)
        if len(x) - rank >= vanishing and ((design @ solution - y) ** 2).sum() < EXACT:
            return True
    return False
