"""A built site. Without one tests skip, but under CI=true they fail."""

import threading

import pytest
from playwright.sync_api import expect

from companion import content
from companion.publishing.site import server

expect.set_options(timeout=30_000)  # a busy machine can take over the usual 5 s


@pytest.fixture(scope="session")
def site(lacking):
    folder = content.ROOT / "_build" / "html"
    if not (folder / "sections.js").exists():
        lacking("The book is not built: run `companion book --no-open`.")
    return folder


@pytest.fixture(scope="session")
def address(site):
    with server(site) as running:
        threading.Thread(target=running.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}/"
        running.shutdown()


@pytest.fixture
def visit(address, browser):
    """Open a page. The test fails if it logs an error or asks another host."""
    contexts, faults = [], []

    def only_this_host(route):
        faults.append(f"request to {route.request.url}")
        route.abort()

    def note_error(message):
        if message.type == "error":
            faults.append(f"{message.text} at {message.location['url']}")

    def open_page(name, width=1280, scheme="light"):
        size = {"width": width, "height": 850}
        contexts.append(browser.new_context(viewport=size, color_scheme=scheme))
        page = contexts[-1].new_page()
        page.route(lambda url: not url.startswith(address), only_this_host)
        page.on("console", note_error)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.goto(address + name)
        page.evaluate("laidOut")  # book.js has fitted the formulas and tables
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def write_page(tmp_path):
    """Write a page from its cells. A cell that starts with "> " is prose."""

    def write(*cells, name="page.md"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        parts = [
            cell[2:]
            if cell.startswith("> ")
            else f"```{{code-cell}} ipython3\n{cell}\n```"
            for cell in cells
        ]
        path.write_text("\n\n".join(["# A page", *parts]) + "\n", encoding="utf-8")
        return path

    return write
