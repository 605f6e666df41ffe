"""Where feedback's links to the book point."""

import os
from pathlib import Path
from urllib.parse import quote

from companion import home
from companion.grading.mistakes import Section

# JupyterLab compares a link's anchor with its headings without decoding it. So all that
# a browser allows in an anchor must stay as it is: "%2C" finds no comma.
UNQUOTED = "!$&'()*+,/:;=?@"


def link_to(section: Section) -> str | None:
    """A section's address from the running notebook, or None if it has none.

    The workbook is the notebook's own folder, or the nearest above it with the chapter.
    A notebook that is in no workbook, as on Colab, links to the site.
    """
    folder = _notebook_folder()
    for depth, workbook in enumerate([folder, *folder.parents]):
        if os.path.isfile(workbook / _file(section)):  # noqa: PTH113 (it never raises)
            return "../" * depth + in_workbook(section)
    return on_site(section)


def on_site(section: Section) -> str | None:
    """A section's address on the site, if the project has a home."""
    return home.page(f"chapters/{section.chapter}", section.heading) or None


def in_workbook(section: Section) -> str:
    """A section's address from the top of a workbook."""
    anchor = quote(section.heading.replace(" ", "-"), safe=UNQUOTED)
    return f"{_file(section)}#{anchor}"


def _file(section: Section) -> str:
    return f"chapters/{section.chapter}.ipynb"


def _notebook_folder() -> Path:
    """Links start from here even after `%cd`. Jupyter's server tells the kernel of it."""
    notebook = Path(os.environ.get("JPY_SESSION_NAME", ""))
    try:
        return notebook.parent if notebook.is_absolute() else Path.cwd()
    except OSError:  # the current folder has been deleted
        return Path()
