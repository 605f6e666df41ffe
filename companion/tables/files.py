"""From a CSV or xlsx file to a DataFrame of text."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import pandas as pd

from companion.tables.cells import TableError, as_text, key

type Rows = list[list[str]]

MAX_BYTES = 20_000_000  # a workbook may hold five times as much when unzipped
MAX_ROWS = 100_000
MAX_COLUMNS = 1_000
TOP = 50  # the header is among this many rows
END = "end"  # a last line of our own, which a quote that never closes would swallow


def read(
    path: str | Path, *, header: Iterable[str] = (), sheet: str | None = None
) -> pd.DataFrame:
    """A CSV or xlsx file as text, indexed by the row numbers that a spreadsheet shows.

    The separator may be a comma, semicolon, tab or bar. Titles above the header and
    empty rows are dropped. `header` lists names to look for, which settles the header's
    row and a workbook's sheet; without them the header is the first of the widest rows.
    """
    path, wanted = Path(path), {key(name) for name in header}
    if path.stat().st_size > MAX_BYTES:
        raise TableError(f"{path.name} is over the limit of {MAX_BYTES:,} bytes.")
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise TableError(f"Cannot read {path.suffix} files: save as xlsx or CSV.")
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        separator, rows = ",", _read_workbook(path, wanted, sheet)
    else:
        separator, rows = _read_text(path, wanted)
    if len(rows) > MAX_ROWS + TOP:
        raise TableError(f"{path.name} is over the limit of {MAX_ROWS:,} rows.")
    if not any(map(any, rows)):
        raise TableError(f"{path.name} is empty.")

    top = max(range(len(rows[:TOP])), key=lambda i: _header_score(rows[i], wanted))
    names, body = rows[top], {}
    for number, row in enumerate(rows[top + 1 :], start=top + 2):
        if any(row[len(names) :]):
            raise TableError(
                f"Row {number} has {len(row)} cells, but the header has {len(names)}. "
                f"Put quotes round any cell that holds {separator!r}."
            )
        # Joined files repeat their header, and a pasted table may end in Markdown's fence.
        if "".join(row) not in ("", "```") and row != names:
            body[number] = (row + [""] * len(names))[: len(names)]
    frame = pd.DataFrame([*body.values()], pd.Index([*body], name="row"), names, str)
    frame.attrs["separator"] = separator
    return frame.loc[:, (frame != "").any().to_numpy() | (frame.columns != "")]


def _read_text(path: Path, wanted: set[str]) -> tuple[str, Rows]:
    try:
        content = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise TableError(
            f"{path.name} is not UTF-8 text: save it as 'CSV UTF-8' or as xlsx."
        ) from None

    def split(separator: str, limit: int) -> Rows:
        lines = csv.reader(
            io.StringIO(f"{content}\n{END}"), delimiter=separator, skipinitialspace=True
        )
        return [_tidy(row) for row in islice(lines, limit)]

    def score(separator: str) -> tuple[int, int, int]:
        rows = split(separator, TOP)
        named, _ = max((_header_score(row, wanted) for row in rows), default=(0, 0))
        return named, sum(len(row) > 1 for row in rows), sum(map(len, rows))

    try:
        separator = max(",;\t|", key=score)
        rows = split(separator, MAX_ROWS + TOP + 1)
        if len(rows) <= MAX_ROWS and rows.pop() != [END]:
            raise csv.Error(f"see row {len(rows) + 1}")
    except csv.Error as cause:
        raise TableError(
            f"{path.name} has a quote that never closes: {cause}"
        ) from None
    return separator, rows


def _read_workbook(path: Path, wanted: set[str], sheet: str | None) -> Rows:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            unzipped = sum(entry.file_size for entry in archive.infolist())
        if unzipped > 5 * MAX_BYTES:
            raise ValueError(f"unzipped, it is over {5 * MAX_BYTES:,} bytes")
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            sheets = {}
            for page in openpyxl.load_workbook(file, True, data_only=True).worksheets:
                if page.title == sheet or page.sheet_state == "visible":
                    page.reset_dimensions()  # some programs store the wrong size
                    rows = islice(page.values, MAX_ROWS + TOP + 1)
                    sheets[page.title] = [_tidy(row) for row in rows]
    except Exception as cause:  # damage can surface as an error of any kind
        raise TableError(f"Cannot read {path.name} as xlsx: {cause}.") from None

    if sheet is not None:
        if sheet not in sheets:
            raise TableError(f"There is no sheet {sheet!r}, only {list(sheets)}.")
        return sheets[sheet]
    named = {
        title: max(_header_score(row, wanted)[0] for row in rows[:TOP])
        for title, rows in sheets.items()
        if any(map(any, rows))
    }
    best = [title for title in named if named[title] == max(named.values())]
    if len(best) > 1:
        raise TableError(f"The table could be on any of the sheets {best}: name one.")
    return sheets[best[0]] if best else []


def _header_score(row: list[str], wanted: set[str]) -> tuple[int, int]:
    """(how many wanted names the row has, how wide it is)."""
    keys = {key(part) for cell in row for part in (cell, re.split(r"[(\[]", cell)[0])}
    named = len(wanted & keys)
    return named, 0 if named else sum(map(bool, row))


def _tidy(row: Iterable[object]) -> list[str]:
    cells = [as_text(cell) for cell in row]
    if any(cells[MAX_COLUMNS:]):
        raise TableError(f"The table is over the limit of {MAX_COLUMNS:,} columns.")
    return cells[:MAX_COLUMNS]
