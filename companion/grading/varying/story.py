"""What stands above a paper's questions: its story, and a look at its table."""

import re
from typing import Any

from companion.grading.varying.issued import Seen

MAX_ROWS = 16  # of a longer table, half as many are shown
NO_STORY = "Your questions are below."


def story(seen: Seen) -> str:
    """What `paper.show()` shows, in Markdown. Only the first table's rows are in it."""
    parts, sizes = [seen.story], []
    tables = {name: t for name, t in seen.tables.items() if hasattr(t, "to_csv")}
    for name, table in tables.items():
        if name != (first := next(iter(tables))):
            sizes.append(f"`paper.{name}`, for use below, has {len(table)} rows.")
            continue
        is_long = len(table) > MAX_ROWS
        parts.append(
            f"`paper.{first}` is a pandas table of {len(table)} rows. To save it, run "
            f'`paper.{first}.to_csv("{first}.csv", index=False)`.'
            + f" Here are the first {MAX_ROWS // 2}."
            * is_long
        )
        parts.append(_as_markdown(table.head(MAX_ROWS // 2) if is_long else table))
    for name, table in seen.tables.items():
        if isinstance(table, dict):
            sizes.append(
                f"`paper.{name}` is a dict of `{'`, `'.join(map(str, table))}`."
            )
    return "\n\n".join(filter(None, [*parts, " ".join(sizes)])) or NO_STORY


def _as_markdown(table: Any) -> str:
    def text(value: Any) -> str:
        shown = f"{value:.6g}" if isinstance(value, float) else str(value)
        return re.sub(r"([|$<*\\])", r"\\\1", shown)

    rows = [[*table.columns], *table.itertuples(index=False)]
    columns = [[*map(text, column)] for column in zip(*rows, strict=True)]
    widths = [max(3, *map(len, column)) for column in columns]
    lines = [map(str.rjust, row, widths) for row in zip(*columns, strict=True)]
    rule = ("-" * (width - 1) + ":" for width in widths)
    return "\n".join(f"| {' | '.join(x)} |" for x in [lines[0], rule, *lines[1:]])
