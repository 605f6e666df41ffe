"""What a cell showed, as plain data that is safe to put on a page, and of bounded size.

It reads the outputs that Jupyter saves, and those of our own run, in the same way. HTML
is never kept: a table becomes rows of text.
"""

import base64
import re
import struct
from contextlib import suppress
from dataclasses import dataclass, field
from html.parser import HTMLParser
from typing import Any, Literal

from companion.notebooks import pictures

MAX_OUTPUTS, MAX_FIGURES = 40, 12
MAX_TEXT = 20_000  # characters, of text and tables together
MAX_FIGURE_CHARACTERS = 10 * 2**20
MAX_PIXELS = 40_000_000  # a small file can unfold into a picture that stalls a browser
MAX_ROWS, MAX_COLUMNS, MAX_HTML = 100, 30, 200_000

ESCAPES = re.compile(r"\x1b(\[[0-9;?]*[ -/]*[@-~])?|[\x00-\x08\x0b\x0c\x0e-\x1f]")
TABLE = re.compile(
    r"""<table\b[^<>]{0,200}(dataframe|id=["']T_)"""
)  # pandas' two kinds
# The text that stands in for an object which has nothing to say, or for a progress bar.
EMPTY_REPR = re.compile(
    r"\[?<(Axes|Figure|matplotlib\.|arviz_plots\.|seaborn\.)[^\n]*>\]?|Output\(\)"
)
UNSHOWN = re.compile(r"image/|application/(pdf|javascript|vnd\.(plotly|bokeh|vega))")


@dataclass(frozen=True)
class Output:
    """One thing that was shown. A "note" is ours, and says what was left out.

    Attributes:
        text: For a "figure", a `data:` URI of a PNG or JPEG.
        rows: Those of a "table".
    """

    kind: Literal["text", "error", "table", "figure", "note"]
    text: str = ""
    rows: list[list[str]] = field(default_factory=list)

    @property
    def size(self) -> int:
        return len(self.text) + sum(
            len(entry) + 1 for row in self.rows for entry in row
        )


def read(saved: Any) -> list[Output]:
    """A cell's `outputs`, whatever they hold, without their limits applied."""
    found: list[Output] = []
    for output in saved[: 10 * MAX_OUTPUTS] if isinstance(saved, list) else ():
        one = _one(output)
        if one and found and one.kind == found[-1].kind == "text":
            found[-1] = Output("text", f"{found[-1].text}\n{one.text}")
        elif one and not (one.kind == "figure" and one in found):
            found.append(one)
    return found


def bounded(outputs: list[Output], room: int = MAX_FIGURE_CHARACTERS) -> list[Output]:
    """As many as the limits allow, and a note of how many more there are.

    `room` is a further limit, in characters, for when many cells share one.
    """
    kept, text, figures = [], min(MAX_TEXT, room), MAX_FIGURES
    room = min(MAX_FIGURE_CHARACTERS, room)
    for one in outputs[:MAX_OUTPUTS]:
        if one.kind == "figure":
            if figures and one.size <= room:
                kept.append(one)
                figures, room = figures - 1, room - one.size
            continue
        if not one.rows:  # so that a long log leaves room for the table below it
            one = Output(one.kind, _middle_cut(one.text, MAX_TEXT // 4))
        if one.size <= text:
            kept.append(one)
            text -= one.size
    if left := len(outputs) - len(kept):
        kept.append(Output("note", f"Outputs left out for their size: {left}."))
    return kept


def _one(output: Any) -> Output | None:
    if figures := pictures.saved_with({"outputs": [output]}):
        if _pixels(figures[0]) > MAX_PIXELS:
            return Output("note", "A figure is too large to show.")
        return Output("figure", figures[0])
    match output:
        case {"ename": name, "evalue": value}:
            return Output("error", _plain(f"{name}: {value}"))
        case {"data": {**forms}}:
            if any(UNSHOWN.match(str(form)) for form in forms):
                return Output(
                    "note", "A figure that is not a PNG or JPEG is not shown."
                )
            if rows := _table(_joined(forms.get("text/html", ""))):
                return Output("table", rows=rows)
            text = _plain(forms.get("text/markdown") or forms.get("text/plain", ""))
            if EMPTY_REPR.fullmatch(text):
                return None
        case {"text": printed}:
            text = _plain(printed)
        case _:
            return None
    return Output("text", text) if text else None


def _joined(lines: Any) -> str:
    return "".join(map(str, lines)) if isinstance(lines, list) else str(lines)


def _plain(lines: Any) -> str:
    """As a terminal leaves it: no colours, and only the last state of a progress bar."""
    text = ESCAPES.sub("", _joined(lines)).encode(errors="replace").decode()
    rows = (row.rstrip().rpartition("\r")[2] for row in text.split("\n"))
    return "\n".join(rows).strip("\n")


def _middle_cut(text: str, limit: int) -> str:
    """At the ends of lines, so that no part of a name is left for a mask to miss."""
    if len(text) <= limit:
        return text
    start = text[: limit // 2].rpartition("\n")[0] or text[: limit // 2]
    end = text[-limit // 2 :].partition("\n")[2]
    return f"{start}\n[Some of it is left out.]\n{end}"


def _pixels(uri: str) -> int:
    """Its width times its height, from its header, or 0 if it has none."""
    with suppress(ValueError, struct.error, IndexError):
        data = base64.b64decode(uri.partition(",")[2] + "==")
        if uri.startswith("data:image/png"):
            width, height = struct.unpack_from(">II", data, 16)
            return width * height
        at = 2  # a JPEG is a row of segments, and its size is in the "start of frame"
        while data[at + 1] not in (0xC0, 0xC1, 0xC2):
            at += 2 + struct.unpack_from(">H", data, at + 2)[0]
        height, width = struct.unpack_from(">HH", data, at + 5)
        return width * height
    return 0


def _table(html: str) -> list[list[str]]:
    if len(html) > MAX_HTML or not TABLE.search(html):
        return []
    parser = _Table()
    with suppress(AssertionError):  # how it refuses some markup
        parser.feed(html)
    rows = [
        [" ".join(_plain(row.get(i, "")).split()) for i in range(max(row) + 1)]
        for row in parser.rows.values()
        if row
    ]
    rows = [row[:MAX_COLUMNS] + ["..."] * (len(row) > MAX_COLUMNS) for row in rows]
    return rows[:MAX_ROWS] + [["..."]] * (len(rows) > MAX_ROWS)


class _Table(HTMLParser):
    """`rows[i][j]` is an entry's text. One that spans others leaves them empty."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: dict[int, dict[int, str]] = {}
        self.row, self.column, self.inside = -1, 0, False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "tr":
            self.row, self.column, self.inside = self.row + 1, 0, False
        elif tag in ("td", "th"):
            while self.column in self.rows.get(self.row, {}):
                self.column += 1
            self.inside = self.row <= MAX_ROWS and self.column <= MAX_COLUMNS
            spans = {k: int(v[:3]) for k, v in attrs if v and v.isdecimal()}
            for i in range(max(1, spans.get("rowspan", 1)) * self.inside):
                for j in range(max(1, min(spans.get("colspan", 1), MAX_COLUMNS))):
                    self.rows.setdefault(self.row + i, {})[self.column + j] = ""

    def handle_endtag(self, tag: str) -> None:
        self.inside &= tag not in ("td", "th")

    def handle_data(self, data: str) -> None:
        if self.inside:
            self.rows[self.row][self.column] += data
