"""The text of a cell, the name of a column, and complaints about either."""

import re
import unicodedata

import pandas as pd


class TableError(ValueError):
    """A table that cannot be used as it is."""


def error(row: object, column: object, cause: str) -> TableError:
    """The complaint about one cell, for the caller to raise."""
    return TableError(f"Row {row}, column {str(column)!r}: {cause}")


def as_text(cell: object) -> str:
    """A cell as a person reads it, without the spaces and marks that do not show."""
    if cell is None or pd.isna(cell) is True:
        return ""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return str(int(cell))
    clean = re.sub("[\u200b\ufeff]", "", unicodedata.normalize("NFC", str(cell)))
    return re.sub("[\u00a0\u202f]", " ", clean).strip()


def folded(label: object) -> str:
    """A label without what two spellings of it may differ in: case, spaces, a last stop."""
    text = unicodedata.normalize("NFKC", as_text(label)).casefold()
    return " ".join(text.split()).rstrip(".,")


def key(name: object) -> str:
    """A column's name without its case, spaces, underscores and hyphens."""
    return re.sub(r"[\s_-]+", "", as_text(name)).casefold()


def find(frame: pd.DataFrame, name: str) -> str | None:
    """The frame's own spelling of a column's name. 'Mass (kg)' answers to 'mass'."""
    if not isinstance(frame, pd.DataFrame):
        raise TableError(f"The data must be a DataFrame, not a {type(frame).__name__}.")
    bare = [c for c in frame.columns if key(re.split(r"[(\[]", str(c))[0]) == key(name)]
    matches = [c for c in frame.columns if key(c) == key(name)] or bare
    if len(matches) > 1 and matches.count(name) != 1:
        rivals = [str(match) for match in matches]
        raise TableError(f"The columns {rivals} could each be {name!r}: rename one.")
    return name if name in matches else next(iter(matches), None)


def called(table: pd.DataFrame, name: str) -> str:
    """What the user's own table called a column that `columns` has since renamed."""
    return table.attrs.get("headers", {}).get(name, str(name))


def require(frame: pd.DataFrame, name: str) -> str:
    """As `find`, for a column that must be there."""
    if (found := find(frame, name)) is None:
        present = ", ".join(repr(str(c)[:40]) for c in frame.columns[:20])
        raise TableError(
            f"There is no column {str(name)!r}. The columns are {present}."
        )
    return found
