"""Build the book with Jupyter Book, and serve it to this computer alone."""

import os
import shutil
import subprocess
import sys
import webbrowser
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from pathlib import Path

from companion import content, files
from companion.publishing import stamps

ROOM = 100  # megabytes

# Sphinx has said what is wrong by the time Jupyter Book raises: skip its traceback.
JUPYTER_BOOK = """
from jupyter_book.cli.main import main
try:
    main()
except RuntimeError as error:
    raise SystemExit(str(error.__cause__ or "") or 1)
"""


def find_page(name: str) -> Path:
    """The page with this file name or chapter number, relative to book/, no suffix."""
    pages = {page.stem: page for page in sorted(content.BOOK.rglob("*.md"))}
    for stem, page in pages.items():
        if stem == name or stem.startswith(f"{name:0>2}_"):
            return page.relative_to(content.BOOK).with_suffix("")
    raise ValueError(f"The book has no page {name!r}. Its pages: {', '.join(pages)}.")


def build(chapter: str | None = None, *, record: bool = False) -> tuple[Path, str]:
    """Build the site under ./_build, and return its folder and the page to open.

    A site that is up to date is left as it is. A preview of one `chapter` has a folder
    of its own, so previews can run at once.
    """
    if not (find_spec("jupyter_book") and find_spec("sphinx-mathjax-offline")):
        raise ValueError(
            "Building the book needs the `book` extra. In a clone, leave out --no-dev. "
            'Otherwise install again, with [book] after the path: pip install ".[book]"'
        )
    out, page = Path(), Path("index")
    env = os.environ | {"COMPANION_BOOK_RUNS": str(Path("_build/runs").resolve())}
    if chapter is not None:
        page = find_page(chapter)
        out = Path("_build", "preview", page.name)
        env["COMPANION_BOOK_PAGE"] = page.as_posix()
    if record:
        env["COMPANION_BOOK_RECORD"] = "1"

    site = out / "_build" / "html"
    stamp, sources = site.with_name("html.stamp"), stamps.of_site()
    home = f"{page.as_posix()}.html"
    built = (site / home).exists() and stamp.exists() and stamp.read_text() == sources
    if built and not record:
        return site, home
    if shutil.disk_usage(".").free < ROOM * 2**20:
        raise ValueError(f"Building the book needs {ROOM} MB free on this disk.")
    files.write(stamp, "unfinished")
    shutil.rmtree(site, ignore_errors=True)
    print("Running the book's code. The first time, this takes minutes.", flush=True)
    command = [sys.executable, "-Pc", JUPYTER_BOOK, "build", str(content.BOOK)]
    command += [f"--config={content.ROOT / '_config.yml'}", f"--path-output={out}"]
    command += ["-W", "-n", "--keep-going", "--all", "-q"]
    if subprocess.call(command, env=env, stdout=subprocess.DEVNULL):
        raise ValueError("The book did not build. The warnings above say why.")
    files.write(stamp, sources)
    return site, home


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        """Keep the terminal free of a line for every file."""


def server(site: Path) -> ThreadingHTTPServer:
    """A server for the folder `site`, on a free port of this computer."""
    return ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=site))


def serve(site: Path, page: str) -> None:
    """Open a page in the browser, and serve the site until Ctrl-C."""
    with server(site) as running:
        address = f"http://127.0.0.1:{running.server_port}/{page}"
        print(f"Read it at {address} (Ctrl-C stops the server).", flush=True)
        webbrowser.open(address)
        running.serve_forever()
