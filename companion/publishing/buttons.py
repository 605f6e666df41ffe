"""The buttons at the top of a page, which book/_templates/page-buttons.html draws."""

from pathlib import Path
from typing import NamedTuple

from companion import home


class Button(NamedTuple):
    text: str
    url: str  # from the page
    tooltip: str
    icon: str  # its classes in Font Awesome
    download: bool = False  # or a browser may show a notebook as raw JSON


def of_page(docname: str, site: Path) -> list[Button]:
    """The buttons of a page such as "chapters/10_nuts", in the site being built.

    A page that is also a notebook has that file beside it.
    """
    notebook = site / f"{docname}.ipynb"
    if not notebook.exists():
        return []
    tooltip = "Download this page as a notebook"
    buttons = [Button("Notebook", notebook.name, tooltip, "fas fa-download", True)]
    if (found := home.find()) and (colab := found.colab(docname)):
        buttons.append(Button("Colab", colab, "Run this page in Colab", "fas fa-play"))
    return buttons
