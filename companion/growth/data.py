"""The tyrannosaurid table, and the arrays that the models read."""

import warnings
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from companion import tables
from companion.growth import animals

MAX_ROWS = 2000
MAX_TAXA = 100
ONE_TAXON = "all rows"  # the name of the only taxon, where a table names none


class Fossils(NamedTuple):
    """One entry a fossil. `taxon_idx` counts through the sorted names of the taxa."""

    log_age: np.ndarray
    log_mass: np.ndarray
    taxon_idx: np.ndarray


def load() -> pd.DataFrame:
    """The 20 fossils of Erickson et al. (2004), one a row.

    The columns are `taxon`, `age` (years) and `mass` (kg).

    >>> load().shape
    (20, 3)
    """
    return pd.read_csv(Path(__file__).with_name("tyrannosaurids.csv"))


def clean(
    data: pd.DataFrame | None = None,
    *,
    names: Mapping[str, str] | None = None,
    decimal: str | None = None,
    age_offset: float = 0.0,
) -> pd.DataFrame:
    """Clean `taxon`, `age` and `mass` columns; by default, the tyrannosaurids'.

    Without a `taxon` column, all rows are of one taxon. A column that names each row's
    `animal`, or seems to, is kept as numbers. A row of sums or means is refused, unless
    it has `yes` in a column `is_data`. So is age 0, unless there is an `age_offset`,
    which `fit` adds. `names` and `decimal` are as in `tables.columns`.
    """
    if not 0 <= age_offset < np.inf:
        raise ValueError("age_offset must be a finite number, zero or more.")
    frame, names = load() if data is None else data, dict(names or {})
    animal = tables.require(frame, names.pop("animal")) if "animal" in names else None
    kinds: dict[str, tables.Kind] = {"age": tables.nonnegative, "mass": tables.positive}
    if "taxon" in names or tables.find(frame, "taxon") is not None:
        kinds = {"taxon": tables.category} | kinds
    table = tables.columns(
        frame, kinds, names=names, decimal=decimal, max_rows=MAX_ROWS
    )
    if "taxon" not in table:
        table.insert(0, "taxon", ONE_TAXON)
    if len(zeros := table.index[table["age"] + age_offset == 0]):
        raise tables.error(
            zeros[0],
            tables.called(table, "age"),
            "'0' is not above zero, and both curves are in log age. Leave out such rows "
            f"({len(zeros):,} in all), or count age from an earlier start, such as "
            "conception: give the time from then to age 0 as age_offset (--age-offset).",
        )
    if (taxa := table["taxon"].nunique()) > MAX_TAXA:
        raise tables.TableError(
            f"Column {tables.called(table, 'taxon')!r} has {taxa:,} different values; "
            f"the limit is {MAX_TAXA}."
        )
    tables.refuse_summaries(table[["age", "mass"]], table["taxon"], table)

    used = [tables.require(frame, names.get(name, name)) for name in kinds]
    rows = frame.iloc[: len(table)]  # less any closing total
    others = rows.drop(columns=[*used, tables.find(frame, "is_data")], errors="ignore")
    others = others.loc[:, ~others.columns.duplicated()]
    animal = animal or tables.find(others, "animal") or animals.guess(others, table)
    if animal is not None:
        table["animal"] = animals.index(table["taxon"], rows[animal])
        table.attrs["headers"]["animal"] = tables.called(frame, animal)
    if "taxon" not in kinds:
        _warn_of_groups(others)
    return table


check = clean  # `growth.check`, its name in release 0.2.0


def shift_ages(table: pd.DataFrame, age_offset: float) -> pd.DataFrame:
    """The table with its ages counted from `age_offset` earlier, as the model sees it."""
    return table.assign(age=table["age"] + age_offset)


def is_ours(table: pd.DataFrame) -> bool:
    """Whether every row is one of the tyrannosaurids, in years and kilograms."""
    return _our_rows() >= set(table[["taxon", "age", "mass"]].itertuples(False, None))


def noun(table: pd.DataFrame) -> str:
    """What messages call a row: only ours are known to be fossils."""
    return "fossil" if is_ours(table) else "row"


def encode_taxa(names: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Index coding: (idx, labels), where labels is sorted and labels[idx] is the names.

    >>> encode_taxa(np.array(["rex", "gorgo", "rex"]))[0]
    array([1, 0, 1])
    """
    labels, idx = np.unique(names, return_inverse=True)
    return idx, labels


@cache
def _our_rows() -> set[tuple]:
    return set(load().itertuples(index=False, name=None))


def _warn_of_groups(others: pd.DataFrame) -> None:
    """A table with no `taxon` may have its groups under another name."""
    sizes = others.map(tables.as_text).nunique()
    if groups := [repr(str(k)) for k, n in sizes.items() if 1 < n < len(others)][:5]:
        warnings.warn(
            "There is no column 'taxon', so all rows share one curve. For a curve for "
            f"each {' or '.join(groups)}, name that column as the taxon: with `names`, "
            "or with --taxon.",
            skip_file_prefixes=(str(Path(__file__).parents[1]),),
        )
