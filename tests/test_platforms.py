"""The table of platforms in guides/computers.md agrees with the locked libraries."""

import re
import tomllib

import pytest

from companion import content

LOCK = tomllib.loads((content.ROOT / "uv.lock").read_text(encoding="utf-8"))
ONE_SYSTEM = {"appnope", "pywin32", "pywinpty"}


def lacking(platform):
    """The libraries that have no wheel for it, with Python 3.12."""
    fits = re.compile(rf"-none-any\.whl|-(cp312|abi3|none)-.*({platform})")
    return {
        package["name"]
        for package in LOCK["package"]
        if (wheels := package.get("wheels"))
        if not any(fits.search(wheel["url"].rpartition("/")[2]) for wheel in wheels)
    } - ONE_SYSTEM


@pytest.mark.parametrize(
    "platform",
    [
        "manylinux.*x86_64",
        "manylinux.*aarch64",
        "win_amd64",
        r"macosx_1[0-2]_\d+_(arm64|universal2)",
    ],
)
def test_nothing_has_to_be_compiled(platform):
    assert lacking(platform) == set()


@pytest.mark.parametrize("platform", ["macosx.*(x86_64|universal2)", "win_arm64"])
def test_the_others_still_need_their_own_route(platform):
    assert "jaxlib" in lacking(platform)
