"""Settings for all tests: seeded, quick property tests, and no windows."""

import os
import shutil
import signal
import sysconfig
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["MPLBACKEND"] = "agg"
os.environ["COMPANION_REPOSITORY"] = ""  # whatever remote this clone has
# Stock nbgrader runs `alembic` from the PATH.
os.environ["PATH"] = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]

# Some tests press Ctrl-C, which the children of a background job would ignore.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "companion", derandomize=True, database=None, deadline=None, max_examples=25
)
settings.register_profile("thorough", database=None, deadline=None, max_examples=1000)
settings.load_profile("companion")

# The tests need no network, so Chromium is not to call home. Playwright itself makes it
# headless, and gives it an empty profile.
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="Run the slow tests too.")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: takes seconds, and needs --slow")


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not item.config.getoption("slow"):
        pytest.skip("It is slow: add --slow.")


@pytest.fixture(scope="session")
def lacking():
    """Skip a test for want of something, with the reason; under CI=true, fail it."""

    def lacking(reason):
        if os.environ.get("CI", "").lower() == "true":
            pytest.fail(reason, pytrace=False)
        pytest.skip(reason)

    return lacking


# Not for the whole session: Playwright's event loop would get in nbclient's way.
@pytest.fixture(scope="module")
def browser(lacking):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        program = shutil.which("chromium") or playwright.chromium.executable_path
        if not Path(program).exists():
            lacking("There is no Chromium: run `playwright install chromium`.")
        yield playwright.chromium.launch(executable_path=program, args=CHROMIUM_FLAGS)
