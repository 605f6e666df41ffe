"""The rat tumour table, and the checks on any other table of counts."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from companion import tables

MAX_GROUPS = 20_000
MAX_TRIALS = 10**10  # over all groups; beyond it, rounding shows in the log density
REPEATED = (
    "{group!r} already names an earlier row. The model takes one row a group: add up a "
    "group's rows or, if their rates may differ, give each a name of its own."
)


def load() -> pd.DataFrame:
    """Tarone's (1982) 71 control groups: `y` of the `n` rats in `group` had tumours.

    >>> load()[["y", "n"]].sum().tolist()
    [267, 1739]
    """
    return pd.read_csv(Path(__file__).with_name("rat_tumours.csv"))


def load_hospitals() -> pd.DataFrame:
    """`y` deaths in `n` infant heart operations at 12 hospitals (BUGS, "Surgical").

    It has the rats' columns, with a letter for each hospital in `group`, so every function
    here takes it in their place.
    """
    return pd.read_csv(Path(__file__).with_name("hospitals.csv"))


def pooled_rate(y: np.ndarray, n: np.ndarray) -> float:
    """sum(y) / sum(n): the best estimate if every group had the same rate."""
    return float(np.sum(y) / np.sum(n))


def clean(
    data: pd.DataFrame | None = None,
    *,
    names: Mapping[str, str] | None = None,
    decimal: str | None = None,
) -> pd.DataFrame:
    """`group`, `y` and `n` from a table (by default the rats'), or a TableError.

    Without a `group` column the groups are numbered from 1. A row that sums up others
    is refused, unless it has `yes` in a column `is_data`.
    `names` and `decimal` are as in `tables.columns`.
    """
    frame, names = load() if data is None else data, dict(names or {})
    kinds: dict[str, tables.Kind] = {"y": tables.count, "n": tables.count}
    if "group" in names or tables.find(frame, "group") not in (None, *names.values()):
        kinds["group"] = tables.text
    table = tables.columns(
        frame, kinds, names=names, decimal=decimal, max_rows=MAX_GROUPS
    )
    if "group" not in table:
        table["group"] = np.arange(1, len(table) + 1)
    elif table["group"].str.fullmatch("0|[1-9][0-9]{0,14}").all():
        table["group"] = table["group"].astype(int)

    header = {name: tables.called(table, name) for name in ("y", "n", "group")}
    y, n, group = table["y"], table["n"], table["group"]
    for name, wrong, cause in [
        ("y", y > n, "{y} is more than the {n} in the group."),
        ("n", n == 0, "the group is empty. Leave its row out."),
        ("group", group.duplicated(), REPEATED),
    ]:
        for row, cells in table[wrong].iterrows():
            raise tables.error(row, header[name], cause.format(**cells.map(str)))
    if n.astype(float).sum() > MAX_TRIALS:
        raise tables.TableError(
            f"Column {header['n']!r} adds up to more than the limit of {MAX_TRIALS:,}."
        )
    tables.refuse_summed_counts(y, n, table)
    if not ((y > 0) & (y < n)).any():
        raise tables.TableError(
            f"In every row, column {header['y']!r} is 0 or equals {header['n']!r}. "
            "Nothing then stops a + b from falling to zero, so the posterior is "
            "improper: the model needs at least one group with both outcomes."
        )
    table.insert(0, "group", table.pop("group"))
    return table.reset_index(drop=True)
