"""Where the book and the problem sets are, in a clone or in an installed wheel."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent

# The folder that holds book/, exercises/, solutions/ and _config.yml. A wheel carries
# them inside the package, and a clone beside it.
ROOT = PACKAGE / "_content" if (PACKAGE / "_content").is_dir() else PACKAGE.parent
BOOK = ROOT / "book"
PAPERS = ("paper1", "paper2", "paper3")  # the modules of companion.papers


def chapters() -> list[Path]:
    """The source of each chapter, in reading order."""
    return sorted((BOOK / "chapters").glob("[0-9]*.md"))


def problem_sets() -> list[Path]:
    """The student's notebook of each problem set, in order."""
    return sorted((ROOT / "exercises").glob("ps*/ps*.ipynb"))


def solutions() -> list[Path]:
    """The solved notebook of each problem set, in order."""
    return sorted((ROOT / "solutions").glob("ps*/ps*.ipynb"))
