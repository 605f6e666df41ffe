"""The index for the site's search, with an entry for each section of each page.

Sphinx's own knows only whole pages. book/_static/search.js ranks these entries.
"""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from urllib.parse import urljoin
from xml.etree.ElementTree import Element, fromstring

from docutils import nodes
from latex2mathml.converter import convert
from sphinx.application import Sphinx

GLOSSARY = "reference/glossary"
UNREAD = (nodes.section, nodes.title, nodes.math_block, nodes.raw, nodes.comment)


@dataclass
class Entry:
    """A section, or a word of the glossary.

    Args:
        url: Its address, from the root of the site.
        page: The title of its page.
        heading: Its own title.
        prose: Its paragraphs as plain text, less those of its subsections.
        code: Its code, and what that printed.
        terms: What it puts in italics, as the book does with a word that it defines.
        explains: The words for which the glossary sends a reader here.
    """

    url: str
    page: str
    heading: str
    prose: list[str]
    code: str
    terms: list[str]
    explains: list[str]


def spelt_out(mathml: Element) -> str:
    """A formula on one line, such as σ^2/2."""  # noqa: RUF002
    parts = [spelt_out(child) for child in mathml]
    grouped = [f"({p})" if set(p) & set("+\N{MINUS SIGN}/") else p for p in parts]
    match mathml.tag.partition("}")[2]:
        case "mfrac":
            return "/".join(grouped)
        case "msup":
            return "^".join(grouped)
        case "msub":
            return "_".join(grouped)
        case "msqrt":
            return "\N{SQUARE ROOT}" + "".join(grouped)
        case "mover":
            return parts[0] + ("-hat" if parts[1] == "^" else "")
        case "mi" | "mo" if len(mathml.text or "") > 1:  # such as log
            return f" {mathml.text} "
    return (mathml.text or "") + "".join(parts)


def plain(node: nodes.Node) -> str:
    """A node's words, with its formulas spelt out."""
    if isinstance(node, nodes.math):
        return " ".join(spelt_out(fromstring(convert(node.astext()))).split())
    if isinstance(node, nodes.Text):
        return node.astext()
    return "" if isinstance(node, nodes.raw) else "".join(map(plain, node.children))


def blocks(node: nodes.Element) -> Iterator[nodes.TextElement]:
    """The paragraphs and listings that belong to this section itself."""
    for child in node.children:
        if isinstance(child, UNREAD) or not isinstance(child, nodes.Element):
            continue
        if isinstance(child, nodes.TextElement):
            yield child
        elif not (isinstance(child, nodes.definition_list_item) and child[0]["ids"]):
            yield from blocks(child)


def label_terms(app: Sphinx, doctree: nodes.document) -> None:
    """Give each word of the glossary an address."""
    if app.env.docname == GLOSSARY:
        for term in doctree.findall(nodes.term):
            term["ids"].append(nodes.make_id(f"term {term.astext()}"))


def entries(docname: str, doctree: nodes.document) -> Iterator[Entry]:
    """One entry for each section of a page, and for each word that it defines."""
    sections = list(doctree.findall(nodes.section))
    places: list = [(section, section[0], section["ids"][0]) for section in sections]
    for term in doctree.findall(nodes.term):
        places += [(term.parent[1], term, anchor) for anchor in term["ids"]]
    for body, heading, anchor in places:
        found = list(blocks(body))
        code = [b for b in found if isinstance(b, nodes.literal_block)]
        prose = [b for b in found if not isinstance(b, nodes.literal_block)]
        yield Entry(
            url=f"{docname}.html#{anchor}",
            page=plain(sections[0][0]),
            heading=plain(heading),
            prose=[text for block in prose if (text := plain(block).strip())],
            code="\n".join(block.astext() for block in code),
            terms=[plain(e) for block in prose for e in block.findall(nodes.emphasis)],
            explains=[],
        )


def write_index(app: Sphinx, error: Exception | None) -> None:
    """Write sections.js: a script and not JSON, so that it loads without a server."""
    if error:
        return
    docnames = sorted(app.env.found_docs)
    index = {e.url: e for d in docnames for e in entries(d, app.env.get_doctree(d))}
    if GLOSSARY in docnames:
        glossary = app.env.get_and_resolve_doctree(GLOSSARY, app.builder)
        for term in glossary.findall(nodes.term):
            # An entry's last link is to the section that explains it.
            for link in list(term.parent.findall(nodes.reference))[-1:]:
                url = urljoin(GLOSSARY, link.get("refuri", ""))
                if url in index:
                    index[url].explains.append(plain(term))
    data = json.dumps([asdict(entry) for entry in index.values()], ensure_ascii=False)
    (app.outdir / "sections.js").write_text(f"const SECTIONS = {data};", "utf-8")
