"""From a DataFrame, of text or of anything else, to checked columns."""

import warnings
from collections.abc import Callable, Mapping
from itertools import compress

import numpy as np
import pandas as pd

from companion.tables import totals
from companion.tables.headers import (
    TableError,
    as_text,
    called,
    error,
    find,
    folded,
    key,
    require,
)
from companion.tables.rows import MAX_ROWS
from companion.tables.spelling import BLANKS, decimal_mark, plain

type Kind = Callable[[str], str | float]  # raises ValueError with the cause

NO = {"no", "n", "false", "0"}


def columns(
    frame: pd.DataFrame,
    kinds: Mapping[str, Kind],
    *,
    names: Mapping[str, str] | None = None,
    decimal: str | None = None,
    max_rows: int = MAX_ROWS,
) -> pd.DataFrame:
    """The columns in `kinds`, each cell checked, with the frame's own index.

    A kind is `text`, `category`, `count`, `positive` or `nonnegative`. `names` gives the
    frame's name for a column where that differs, and `called` recalls it afterwards.
    `decimal` is "." or ",", and by default the numbers tell.

    A row with a label such as "Total" or "Mean" is refused, unless it has `yes` in a
    column `is_data`, which is then kept. A last row that is so labelled and does add up
    is left out, with a warning.
    """
    for name in (name for name in names or {} if name not in kinds):
        raise TableError(
            f"names takes each of {', '.join(kinds)} to your own name for that column, "
            f"and {str(name)!r} is none of them."
        )
    found = {name: require(frame, (names or {}).get(name, name)) for name in kinds}
    if len(frame) > max_rows:
        raise TableError(
            f"The table has {len(frame):,} rows; the limit is {max_rows:,}."
        )
    if len(set(found.values())) < len(found):
        raise TableError(f"One column cannot serve twice among {', '.join(kinds)}.")
    if frame.empty:
        raise TableError("The table has a header but no rows.")

    cells = {name: [as_text(x) for x in frame[found[name]]] for name in kinds}
    numeric = [name for name in kinds if kinds[name] not in (text, category)]
    as_typed = {name: _as_typed(frame, found[name]) for name in numeric}
    decimal = decimal or decimal_mark(
        [x for name in numeric for x in compress(cells[name], as_typed[name])],
        comma_separated=frame.attrs.get("separator", ",") == ","
        and "numbers_as_text" not in frame.attrs,
        counts=positive not in kinds.values(),
    )
    values: dict[str, list[str | float]] = {name: [] for name in kinds}
    for i, row in enumerate(frame.index):
        for name, kind in kinds.items():
            cell = cells[name][i]
            try:
                if name in numeric:
                    mark = decimal if as_typed[name][i] else "."
                    values[name].append(kind(plain(cell, mark)))
                else:
                    values[name].append(kind(cell))
            except ValueError as cause:
                subject = repr(cell[:40]) if cell else "the cell"
                raise error(row, found[name], f"{subject} {cause}") from None
    table = pd.DataFrame(values, index=frame.index)
    for name in (name for name in kinds if kinds[name] is category):
        _check_spelling(table[name], found[name])
    if marks := find(frame, totals.IS_DATA):
        table[totals.IS_DATA] = [key(x) not in BLANKS | NO for x in frame[marks]]
    if numeric:
        table = _without_total(table, numeric, frame.iloc[:, 0])
    table.attrs["headers"] = {name: called(frame, found[name]) for name in kinds}
    return table


def text(cell: str) -> str:
    """A name, which stays exactly as it is written."""
    if not cell:
        raise ValueError("is empty.")
    return cell


def category(cell: str) -> str:
    """A name that rows share. Two spellings of one name are refused."""
    return text(cell)


def count(cell: str) -> int:
    """A whole number, zero or more."""
    if not (0 <= float(cell) < 2**53 and float(cell).is_integer()):
        raise ValueError("is not a count: a whole number, zero or more.")
    return int(float(cell))


def positive(cell: str) -> float:
    """A finite number above zero."""
    if not 0 < float(cell) < float("inf"):
        raise ValueError("is not a finite number above zero.")
    return float(cell)


def nonnegative(cell: str) -> float:
    """A finite number, zero or more."""
    if not 0 <= float(cell) < float("inf"):
        raise ValueError("is not a finite number, zero or more.")
    return float(cell)


def _as_typed(frame: pd.DataFrame, column: str) -> list[bool]:
    """Which cells are in a person's spelling. The rest were stored as numbers."""
    if (texts := frame.attrs.get("numbers_as_text")) is None:
        return [isinstance(x, str) for x in frame[column]]
    return [x in texts for x in frame[column]]


def _check_spelling(labels: pd.Series, column: str) -> None:
    first: dict[str, str] = {}
    for row, label in labels.drop_duplicates().items():
        if (earlier := first.setdefault(folded(label), label)) != label:
            cause = "Spell them alike or, if they differ, rename one."
            raise error(row, column, f"{label!r} looks like {earlier!r}. {cause}")


def _without_total(
    table: pd.DataFrame, numeric: list[str], first_column: pd.Series
) -> pd.DataFrame:
    """The table less a closing total that is beyond doubt. Refuses other such labels."""
    texts = table.drop(columns=[*numeric, totals.IS_DATA], errors="ignore")
    labels = [first_column.map(as_text), *(texts[name] for name in texts)]
    is_data = np.asarray(table.get(totals.IS_DATA, np.full(len(table), False)))
    named = np.any([[*map(totals.is_total, column)] for column in labels], 0) & ~is_data
    above, last = table[numeric].iloc[:-1].sum(), table[numeric].iloc[-1]
    says_all = (
        any(key(column.iloc[-1]) == "all" for column in labels) and not is_data[-1]
    )
    if (named[-1] or says_all) and len(table) > 1 and np.allclose(above, last, 1e-9, 0):
        warnings.warn(
            f"Row {table.index[-1]} is the total of the others, and is left out.",
            stacklevel=3,
        )
        table, named = table.iloc[:-1], named[:-1]
    totals.refuse(table.index[named])
    return table
