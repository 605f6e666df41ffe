"""What stands above a paper's questions: its story, and a look at each table."""

import re
from typing import Any

from companion.grading.varying.issued import Seen

MAX_ROWS = 16  # of a longer table, half as many are shown


def story(seen: Seen) -> str:
    """What `paper.show()` shows, in Markdown."""
    parts = [seen.story]
    for name, table in seen.tables.items():
        if hasattr(table, "to_csv"):
            more = f" The first {MAX_ROWS // 2} are:" * (len(table) > MAX_ROWS)
            parts.append(
                f"`paper.{name}` is a pandas table of {len(table)} rows. To save it, "
                f'run `paper.{name}.to_csv("{name}.csv", index=False)`.{more}'
            )
            parts.append(_as_markdown(table.head(MAX_ROWS // (1 + bool(more)))))
        elif isinstance(table, dict):
            parts.append(f"`paper.{name}` is a dict of `{'`, `'.join(table)}`.")
    return "\n\n".join(filter(None, parts)) or "Your questions are below."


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
