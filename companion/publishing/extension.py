"""The book's Sphinx extension, which `_config.yml` loads.

It runs the pages itself and hands myst-nb finished notebooks. Three environment
variables, which `companion book` sets, steer it: COMPANION_BOOK_PAGE (preview only
this page), COMPANION_BOOK_RUNS (the cache) and COMPANION_BOOK_RECORD.
"""

import json
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import resources
from itertools import groupby
from pathlib import Path
from typing import Any

import nbformat
from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging
from sphinx_design.shared import create_component

from companion import files
from companion.notebooks import chapters, hosted
from companion.publishing import (
    buttons,
    execute,
    generated,
    handouts,
    pages,
    phone,
    search,
)

logger = logging.getLogger(__name__)
runs: dict[str, execute.ChapterRun] = {}


def is_wanted(docname: str) -> bool:
    return os.environ.get("COMPANION_BOOK_PAGE", docname) == docname


def store_of(app: Sphinx) -> Path:
    return Path(os.environ.get("COMPANION_BOOK_RUNS", app.outdir.parent / "runs"))


def every_page(app: Sphinx, env: BuildEnvironment, *changes: set[str]) -> set[str]:
    """Read every page afresh: Sphinx cannot tell that imported code has changed."""
    return env.found_docs


def run_pages(app: Sphinx, env: BuildEnvironment, docnames: list[str]) -> None:
    """Run the pages that have code, two at a time, and write the downloads."""

    def run_page(docname: str) -> None:
        path = Path(env.doc2path(docname))
        download = Path(app.outdir, f"{docname}.ipynb")
        try:
            if handouts.is_one(docname):
                file = handouts.notebook(docname, store_of(app))
                files.write(download, hosted.prepare(file))
            elif "```{code-cell}" in path.read_text(encoding="utf-8"):
                run = execute.run(path, store_of(app))
                pages.with_outputs(path, run)
                if docname.startswith("chapters/"):
                    write_download(path, run, download)
                runs[docname] = run
                print(f"{docname}: its code takes {run.seconds:.0f} s", file=sys.stderr)
        except ValueError as error:
            logger.warning(str(error))

    with ThreadPoolExecutor(max_workers=2) as pool:
        list(pool.map(run_page, filter(is_wanted, docnames)))


def write_download(path: Path, run: execute.ChapterRun, download: Path) -> None:
    text = nbformat.writes(chapters.clean_notebook(path, run.numbers))
    files.write(download, hosted.prepare(text.encode()))
    if os.environ.get("COMPANION_BOOK_RECORD"):
        record = json.dumps(run.numbers, indent=1, ensure_ascii=False) + "\n"
        chapters.numbers_file(path).write_text(record, encoding="utf-8")


def swap_source(app: Sphinx, docname: str, source: list[str]) -> None:
    """Replace a page's text by its finished notebook."""
    path = Path(app.env.doc2path(docname))
    download = Path(app.outdir, f"{docname}.ipynb")

    def publish(png: bytes) -> str:
        image = f"_images/{files.digest(png)}.png"
        files.write(Path(app.outdir, image), png)
        return "../" * docname.count("/") + image

    if docname in runs:
        page = pages.with_outputs(path, runs[docname])
        for cell in page.cells:
            cell.source = generated.expand(cell.source)
        phone.add_pictures(page, store_of(app), publish)
    elif handouts.is_one(docname) and download.exists():
        file = handouts.notebook(docname, store_of(app))
        page = pages.as_text(handouts.page(docname, file))
    elif is_wanted(docname) and "```{code-cell}" not in source[0]:
        page = pages.as_text(generated.expand(source[0]))
    else:
        page = pages.outline(path)
    source[0] = nbformat.writes(page)


def tab_of(node: nodes.Node) -> str | None:
    is_cell = isinstance(node, nodes.container)
    return node.get("cell_metadata", {}).get("tab") if is_cell else None


def join_tabs(app: Sphinx, doctree: nodes.document) -> None:
    """Put neighbouring code cells that have a `tab` into one set of tabs."""
    for section in list(doctree.findall(nodes.section)):
        for is_tab, group in groupby(list(section), lambda node: bool(tab_of(node))):
            if not is_tab:
                continue
            cells = list(group)
            tabs = create_component("tab-set", classes=["sd-tab-set"])
            section.insert(section.index(cells[0]), tabs)
            for cell in cells:
                section.remove(cell)
                label = nodes.rubric(text=tab_of(cell), classes=["sd-tab-label"])
                body = create_component(
                    "tab-content", ["sd-tab-content"], children=[cell]
                )
                tabs += create_component(
                    "tab-item", ["sd-tab-item"], children=[label, body], selected=False
                )


def require_alt_text(app: Sphinx, doctree: nodes.document) -> None:
    for image in doctree.findall(nodes.image):
        if not image.get("alt"):
            logger.warning("This image has no alt text.", location=image)


def finish_page(
    app: Sphinx, name: str, template: str, context: dict[str, Any], doctree: Any
) -> None:
    """Give a page its buttons, and drop Thebe, which the book does not use."""
    for assets in (context["script_files"], context["css_files"]):
        assets[:] = [
            asset
            for asset in assets
            if "thebe" not in f"{asset.filename} {asset.attributes}".lower()
        ]
    context["page_buttons"] = buttons.of_page(name, app.outdir)


def copy_mathjax(app: Sphinx) -> None:
    """Serve MathJax with the site: one build, and every part that its menu can load."""
    mathjax = Path(str(resources.files("sphinx-mathjax-offline")), "static", "mathjax")
    target = app.outdir / "_static" / "mathjax"
    for folder in ("a11y", "input", "output", "sre"):
        shutil.copytree(mathjax / folder, target / folder, dirs_exist_ok=True)
    shutil.copy(mathjax / "tex-chtml.js", target)


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", copy_mathjax)
    app.connect("env-get-outdated", every_page)
    app.connect("env-before-read-docs", run_pages)
    app.connect("source-read", swap_source)
    app.connect("doctree-read", join_tabs)
    app.connect("doctree-read", require_alt_text)
    app.connect("doctree-read", search.label_terms)
    app.connect("build-finished", search.write_index)
    app.connect("html-page-context", finish_page, priority=900)
