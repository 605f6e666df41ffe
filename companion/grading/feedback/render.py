"""Show a verdict as text or as HTML. Whatever a student wrote stays text."""

import re
import textwrap
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader
from markupsafe import Markup, escape

from companion.grading.feedback.links import in_workbook, link_to, on_site
from companion.grading.verdict import Curves, Verdict


def as_text(verdict: Verdict) -> str:
    """For a terminal. It is ASCII unless the answer's own text is not."""
    parts = [f"{verdict.heading}. {_title(verdict)}."]
    if len(verdict.mistakes) > 1:
        parts += [
            textwrap.fill(f"{number}. {m.title}. {m.explanation}", 80)
            for number, m in enumerate(verdict.mistakes, start=1)
        ]
    else:
        parts += [textwrap.fill(verdict.explanation, 80), verdict.code]
    if verdict.inputs:
        parts.append(f"{_label(verdict)}:\n{textwrap.indent(verdict.inputs, '  ')}")
    if verdict.difference:
        output, expected, received = verdict.difference
        parts[-1] += f"\n{output}:\n  expected {expected}\n  received {received}"
    marks = {True: "[ok]", False: "[no]", None: "[cannot tell]"}
    parts.append("\n".join(f"{marks[held]} {claim}" for claim, held in verdict.claims))
    if verdict.printed:
        parts.append(f"Your code printed:\n{textwrap.indent(verdict.printed, '  ')}")
    if not verdict.failure:
        parts += [
            f"Read {s}:\n{link_to(s) or in_workbook(s)}" for s in verdict.sections
        ]
    return "\n\n".join(filter(None, parts))


def as_html(verdict: Verdict, *, link: bool = True) -> Markup:
    """For a notebook or a page. Without `link`, it can link only to the site."""
    plot = _plot(verdict.curves) if verdict.curves else None
    template = _TEMPLATES.get_template("verdict.html")
    words = {"title": _title(verdict), "label": _label(verdict)}
    links = {s: (link_to if link else on_site)(s) for s in verdict.sections}
    return Markup(template.render(verdict=verdict, plot=plot, links=links, **words))


def with_code(text: str) -> Markup:
    """Escape text for HTML, and set what is between backticks as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _title(verdict: Verdict) -> str:
    count = len(verdict.mistakes)
    return f"{count} things to mend" if count > 1 else verdict.title


def _label(verdict: Verdict) -> str:
    return "Smallest failing input found" if verdict.shrunk else "Failing input"


def _plot(curves: Curves) -> dict[str, Any]:
    """Positions within a box of 300 by 130. A value that is not finite has no point."""
    x, y = np.array(curves.x), np.array([curves.expected, curves.received])
    finite = np.isfinite(y)
    low, high = y[finite].min(), y[finite].max()
    across = np.interp(x, [x[0], x[-1]], [0, 300]).round(1)
    down = np.interp(y, [low, high], [130, 0]).round(1)
    expected, received = (
        list(zip(across[keep], row[keep], strict=True))
        for row, keep in zip(down, finite, strict=True)
    )
    return {
        "curves": curves,
        "expected": expected,
        "received": received,
        "lost": across[~finite[1]],
        "limits": [f"{value:.3g}" for value in (x[0], x[-1], low, high)],
    }


_TEMPLATES = Environment(
    loader=PackageLoader("companion.grading.feedback", "templates"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["with_code"] = with_code
