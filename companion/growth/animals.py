"""Repeated weighings of one animal, which all four models take for separate animals.

An animal that is heavy once tends to be heavy again. So its rows say less than as many
animals would, and the curves come out too sure. The remedy is to make each animal a
taxon and pool them, which is the usual hierarchical growth model.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from companion import tables

FEWEST = 3  # a column with fewer values is more likely a sex or a treatment


def index(taxa: Iterable[object], labels: Iterable[object]) -> np.ndarray:
    """A number for each row's animal: shape (row,).

    Labels may start again in each taxon, and their case does not count. A row with a
    blank one is an animal of its own.
    """
    seen: dict[object, int] = {}
    pairs = enumerate(zip(taxa, map(tables.folded, labels), strict=True))
    keys = [(taxon, label) if label else row for row, (taxon, label) in pairs]
    return np.array([seen.setdefault(key, len(seen)) for key in keys])


def guess(others: pd.DataFrame, table: pd.DataFrame) -> str | None:
    """Of a table's other columns, the one that looks most like the names of animals.

    It splits the taxa, gives most rows a companion, and has no animal twice at one age.
    """
    counts = {}
    for name, labels in others.items():
        idx = index(table["taxon"], labels)
        if (
            labels.map(tables.as_text).nunique() >= FEWEST
            and table["taxon"].nunique() < idx.max() + 1 <= len(table) / 2
            and not table[["age"]].assign(animal=idx).duplicated().any()
        ):
            counts[name] = idx.max()
    return max(counts, key=lambda name: counts[name], default=None)


def are_repeated(table: pd.DataFrame) -> bool:
    """Whether some animal has several rows, and some taxon several animals."""
    return "animal" in table and (
        table["taxon"].nunique() < table["animal"].nunique() < len(table)
    )


def caveat(table: pd.DataFrame) -> str | None:
    """What a fit's verdict must say of repeated weighings, if there are any."""
    if not are_repeated(table):
        return None
    column = tables.called(table, "animal")
    return (
        f"Rows that share a value of {column!r} are treated as independent. If they are "
        "repeated measurements of one individual, the curves' bands are too narrow and "
        f"leave-one-out scores too kind: make {column!r} the taxon and fit a pooled "
        "model, or keep one row for each."
    )
