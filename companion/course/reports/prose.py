"""Markdown from a student or an instructor, as HTML that runs and loads nothing.

As in Jupyter, formulas are lifted out before Markdown can read `*`, `_` or `|` in them.
They are put back as MathML, which browsers draw with no script. The libraries are
imported on first use, so a run that shows no prose does not pay for them.
"""

import html
import re
from collections.abc import Mapping
from functools import cache, lru_cache
from types import MappingProxyType
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote
from xml.etree.ElementTree import tostring

from markupsafe import Markup, escape

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from nh3 import Cleaner

# Code, in which a dollar is no maths, or a formula. A bound on length keeps it linear.
PIECES = re.compile(
    r"""
      (?P<code> ^[ ]{0,3}(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+) .*? (?:^[ ]{0,3}(?P=fence)|\Z)
              | (?P<ticks>`++) (?:(?!\n\n).){1,2000}? (?P=ticks) )
    | \$\$ (?P<display>.{1,4000}?) \$\$
    | \\\\\[ (?P<brackets>.{1,2000}?) \\\\\]
    | \\\\\( (?P<parentheses>.{1,500}?) \\\\\)
    | (?P<environment> \\begin\{(?P<name>[a-zA-Z]+\*?)\} .{1,4000}? \\end\{(?P=name)\} )
    | \$ (?P<inline>(?:(?!\n\n)[^\\$`]|\\.){1,2000}+) \$ (?!\d)
    | (?P<literal>@@\d+@@)
    | \\[\\$`]
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
SLOT = re.compile(r"@@\d+@@")
PICTURE = re.compile(r"data:image/(png|jpeg|gif|webp);base64,[A-Za-z0-9+/=\s]+")
IMG = re.compile(r"""<img\s[^<>]*?\bsrc=["'](attachment:[^"'<>]+)["'][^<>]*>""")

# A macro can expand without end, and an unescaped % would hide the words after it.
NOT_DRAWN = re.compile(r"\\(def|\w*newcommand|\w*newenvironment|Declare\w+)\b|(?<!\\)%")
# latex2mathml knows these under other names, has no use for them, or sets them tight.
SPELLINGS = [
    (r"\\(begin|end)\{(?:align|aligned|eqnarray|alignat)\*?\}", r"\\\1{align*}"),
    (r"\\(begin|end)\{(?:gather|gathered|multline)\*?\}", r"\\\1{matrix}"),
    (r"\\(begin|end)\{(?:equation|displaymath)\*?\}|\\label\{[^{}]*\}", ""),
    (r"\\(log|ln|exp|sin|cos|tanh?)(?= +[a-zA-Z\d]| *\\(?!left|[bB]ig))", r"\\\1\\,"),
]

HTML_TAGS = """p br hr h3 h4 h5 h6 em strong s code pre blockquote ul ol li a img span div
    table thead tbody tr th td"""
MATHML_TAGS = """math mrow mi mn mo mtext mspace mfrac msqrt mroot mstyle mpadded menclose
    mphantom msub msup msubsup munder mover munderover mtable mtr mtd"""
MATHML_ATTRIBUTES = """display displaystyle scriptlevel mathvariant stretchy fence form
    accent movablelimits largeop linethickness columnalign notation"""


def as_html(text: str, pictures: Mapping[str, str] = MappingProxyType({})) -> Markup:
    """Render Markdown with its maths. Raw HTML stays text, and bad LaTeX stays source.

    Args:
        text: What a person wrote. Its headings are set two levels down.
        pictures: `data:` URIs, by the key in `![...](attachment:key)`. Any other
            picture is named and not loaded.
    """
    formulas: dict[str, re.Match[str]] = {}

    def lift(piece: re.Match[str]) -> str:
        if piece.lastgroup in (None, "code"):
            return piece[0]
        formulas[slot := f"@@{len(formulas)}@@"] = piece
        return slot

    if not text.strip():
        return Markup()
    lifted = PIECES.sub(lift, IMG.sub(r"![](<\1>)", text))
    page = _markdown().render(lifted, {"formulas": formulas, "pictures": {**pictures}})

    def source(slot: re.Match[str]) -> str:
        """What was lifted from an address or an indented block was no formula."""
        piece = formulas.pop(slot[0], slot)
        return escape(piece[0])

    return Markup(_cleaner().clean(SLOT.sub(source, page)))


def figures(saved: list[str]) -> Markup:
    """The figures of a plotted answer, which are `data:` URIs, and where they are from."""
    if not (shown := [uri for uri in saved if PICTURE.fullmatch(uri)]):
        return Markup('<p class="figures">No PNG or JPEG figure was saved with it.</p>')
    image = Markup('<img src="{}" alt="A saved figure" style="max-width: 100%">')
    return Markup(
        '<figure class="figures" style="margin: 1em 0">{}<figcaption>From your own run, '
        "as saved in the notebook.</figcaption></figure>"
    ).format(Markup().join(map(image.format, shown)))


@lru_cache(maxsize=4096)
def _mathml(latex: str, display: bool) -> str | None:
    from latex2mathml.converter import convert_to_element

    if NOT_DRAWN.search(latex) or _unbalanced(latex):
        return None
    for pattern, replacement in SPELLINGS:
        latex = re.sub(pattern, replacement, latex)
    try:
        math = convert_to_element(latex, display="block" if display else "inline")
        for element in math.iter():
            if element.tag == "mfrac" and len(element) != 2:
                return None
            element.text = html.unescape(element.text or "")  # it writes entities
            if element.tag == "mi" and element.text == "~":  # \sim, taken for a letter
                element.tag, element.text = "mo", "\N{TILDE OPERATOR}"
        return tostring(math, encoding="unicode")
    except Exception:  # its errors have no common class
        return None


def _unbalanced(latex: str) -> bool:
    """The converter would drop all that follows a stray brace."""
    depth = 0
    for token in re.findall(r"\\.|[{}]", latex):
        depth += (token == "{") - (token == "}")
        if depth < 0:
            return True
    return depth > 0


def _text(_: Any, tokens: list, i: int, __: Any, env: dict) -> str:
    def formula(slot: re.Match[str]) -> str:
        piece = env["formulas"].get(slot[0])
        if piece is None or piece.lastgroup == "literal":
            return slot[0]
        del env["formulas"][slot[0]]
        display = piece.lastgroup not in ("inline", "parentheses")
        drawn = _mathml(piece[piece.lastgroup], display)
        drawn = drawn or f"<code>{escape(piece[0])}</code>"
        return f'<span class="{"display" if display else "formula"}">{drawn}</span>'

    return SLOT.sub(formula, html.escape(tokens[i].content))


def _image(_: Any, tokens: list, i: int, __: Any, env: dict) -> str:
    """Each picture is shown once, so a short text cannot make a huge page."""
    address, alt = unquote(tokens[i].attrs["src"]), tokens[i].content
    key = address.removeprefix("attachment:")
    data = env["pictures"].get(key, "") if key != address else address
    if data is None:
        return "<em>[The same picture as above]</em>"
    if not PICTURE.fullmatch(data):
        return f"<em>[A picture that is not shown: {escape(key[:200])}]</em>"
    env["pictures"][key] = None
    return f'<img src="{data}" alt="{escape(alt or "A pasted picture")}">'


def _heading(_: Any, tokens: list, i: int, *__: Any) -> str:
    level = min(int(tokens[i].tag[1]) + 2, 6)
    return f"<h{level}>" if tokens[i].nesting > 0 else f"</h{level}>\n"


@cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("js-default", {"maxNesting": 20})  # with tables, without HTML
    parser.add_render_rule("text", _text)
    parser.add_render_rule("image", _image)
    parser.add_render_rule("heading_open", _heading)
    parser.add_render_rule("heading_close", _heading)
    parser.add_render_rule("table_open", lambda *_: '<div class="wide"><table>')
    parser.add_render_rule("table_close", lambda *_: "</table></div>")
    return parser


@cache
def _cleaner() -> "Cleaner":
    """A second line of defence, over all that the two converters made."""
    import nh3

    def address(tag: str, attribute: str, value: str) -> str | None:
        if attribute == "src":
            return value if PICTURE.fullmatch(value) else None
        if attribute == "href":
            return value if re.match("https?://|mailto:", value, re.I) else None
        return value

    attributes = {tag: {*MATHML_ATTRIBUTES.split()} for tag in MATHML_TAGS.split()}
    attributes["mspace"] = {"width"}
    return nh3.Cleaner(
        tags={*HTML_TAGS.split(), *MATHML_TAGS.split()},
        attributes=attributes | {"a": {"href"}, "img": {"src", "alt"}, "ol": {"start"}},
        allowed_classes={"span": {"display", "formula"}, "div": {"wide"}},
        url_schemes={"http", "https", "mailto", "data"},
        attribute_filter=address,
    )
