"""What a build depends on, so that it is made again only when that has changed."""

import sys
from functools import cache
from importlib.metadata import distributions
from pathlib import Path

from companion import content, files, home


@cache
def installed() -> list[str]:
    """Python's version and every library's: what the lock file has put in place."""
    return [sys.version, *sorted(f"{d.name} {d.version}" for d in distributions())]


def digests(folder: Path) -> dict[str, str]:
    """A digest of each file in a folder."""
    paths = {path.relative_to(folder): path for path in sorted(folder.rglob("*.*"))}
    return {
        inner.as_posix(): files.digest(path.read_bytes())
        for inner, path in paths.items()
        if path.is_file() and not {"__pycache__", "_content"} & set(inner.parts)
    }


def of_site() -> str:
    """One digest of all that the site is made from."""
    folders = [content.PACKAGE, content.BOOK, content.ROOT / "exercises"]
    config = (content.ROOT / "_config.yml").read_bytes()
    return files.digest(installed(), config, home.find(), *map(digests, folders))
