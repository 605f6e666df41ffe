"""Draw each figure again for a phone, whose screen would shrink its text by half.

The figure is laid out afresh at a smaller width, with its text at the same size. The
page offers both pictures, and the browser takes the one that suits its window.
"""

import base64
import pickle
import textwrap
import zlib
from collections.abc import Callable
from io import BytesIO
from itertools import combinations
from pathlib import Path

import matplotlib.pyplot as plt
from bs4 import BeautifulSoup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.legend import Legend
from matplotlib.text import Text
from nbformat import NotebookNode
from PIL import Image

from companion import files, style
from companion.publishing.execute import FIGURES

WIDTH = 4.2  # inches, which a screen of 390 px shows at about 85 px each
DPI = 220  # two dots to a pixel of the page, as in the wide picture
LETTER = 0.078  # the width of a typical letter, in inches
SMALLEST = 9.0  # points
NARROW_SCREEN = "(max-width: 600px)"


def narrow(figure: Figure) -> None:
    """Fit a figure to WIDTH: stack or squeeze its panels, and make room for its text."""
    panels = [ax for ax in figure.axes if ax.get_subplotspec()]
    figure.set_figwidth(WIDTH)
    figure.set_layout_engine(layout := ConstrainedLayoutEngine())
    is_pair = len(panels) == 2 and panels[0].get_subplotspec().is_last_row()  # type: ignore[union-attr]
    if is_pair and not panels[0].get_shared_y_axes().joined(*panels):
        stack(figure, panels)
    alone = [panels[0].get_legend()] if len(panels) == 1 else []
    for legend in filter(None, [*figure.legends, *alone]):
        move_out(figure, legend)
    for text in figure.findobj(Text):
        text.set_fontsize(max(float(text.get_fontsize()), SMALLEST))
    for text in figure.texts:
        wrap(text, figure.get_figheight() if text.get_rotation() else WIDTH)
    for ax in panels:
        names = [label.get_text() for label in ax.get_yticklabels()]
        if len(names) <= 5 and any(" " in name for name in names):
            ax.set_yticks(ax.get_yticks(), [fill(name, 12) for name in names])

    layout.execute(figure)
    for ax in panels:
        for text in (ax.title, ax.xaxis.label):
            wrap(text, ax.get_position().width * WIDTH + 0.15)
        if is_crowded(ax.get_xticklabels()):
            ax.tick_params(axis="x", labelrotation=90)
        in_a_row = len({text.get_position()[1] for text in ax.texts}) == 1
        if in_a_row and is_crowded(list(ax.texts)):
            plt.setp(ax.texts, rotation=90)


def stack(figure: Figure, pair: list[Axes]) -> None:
    """Put one panel above the other, under the names by which a caption knows them."""
    figure.set_figheight(1.7 * figure.get_figheight())
    grid = figure.add_gridspec(2, 1, hspace=0.08)
    for row, (ax, side) in enumerate(zip(pair, ["Left", "Right"], strict=True)):
        ax.set_subplotspec(grid[row])
        ax.set_title(f"{side} panel: {ax.get_title()}".removesuffix(": "))


def move_out(figure: Figure, legend: Legend) -> None:
    """Set a legend outside the panels, in as many columns as there is room for."""
    labels = [text.get_text() for text in legend.get_texts()]
    columns = 2 if LETTER * max(map(len, labels)) + 0.6 < WIDTH / 2 else 1
    place = "outside upper center" if figure.get_supxlabel() else "outside lower center"
    legend.remove()
    figure.legend(legend.legend_handles, labels, loc=place, ncols=columns)  # type: ignore[call-overload]
    figure.set_figheight(figure.get_figheight() + 0.15 * len(labels) / columns)


def is_crowded(texts: list[Text]) -> bool:
    """Whether any two of these overlap."""
    boxes = [text.get_window_extent() for text in texts if text.get_text()]
    return any(one.padded(2).overlaps(other) for one, other in combinations(boxes, 2))


def fill(text: str, letters: int) -> str:
    """Break a line at its spaces, but not at those around an equals sign."""
    text = text.replace(" = ", "\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}")
    return textwrap.fill(text, letters, break_long_words=False, break_on_hyphens=False)


def wrap(text: Text, inches: float) -> None:
    """Break a label's lines to this width, but never within a formula."""
    words, _, formula = text.get_text().partition("$")
    lines = [fill(line, int(inches / LETTER)) for line in words.splitlines()]
    text.set_text("\n".join([*lines, "$" + formula] if formula else lines))


def redrawn(packed: str, store: Path) -> list[bytes]:
    """A narrow PNG of each figure that a run kept, cached in the folder `store`."""
    folder = store / "phone" / files.digest(packed, Path(__file__).read_bytes())
    if not (folder / "0.png").exists():
        plt.switch_backend("agg")
        figures = pickle.loads(zlib.decompress(base64.b64decode(packed)))
        with plt.rc_context(style.SETTINGS):
            for number, figure in reversed(list(enumerate(figures))):
                narrow(figure)
                figure.savefig(image := BytesIO(), dpi=DPI, bbox_inches="tight")
                plt.close(figure)
                files.write(folder / f"{number}.png", image.getvalue())
    found = sorted(folder.glob("*.png"), key=lambda path: int(path.stem))
    return [path.read_bytes() for path in found]


def add_pictures(
    page: NotebookNode, store: Path, publish: Callable[[bytes], str]
) -> None:
    """Make each figure, and each frame of a slider, a <picture> of two widths.

    `publish(png)` puts an image in the site, and returns its address from this page.
    """

    def size(png: bytes) -> dict[str, str]:
        width, height = Image.open(BytesIO(png)).size
        return {"width": str(width // 2), "height": str(height // 2)}

    for cell in page.cells:
        for output in cell.get("outputs", []):
            if FIGURES not in (data := output.get("data", {})):
                continue
            html = BeautifulSoup(data.get("text/html", ""), "html.parser")
            if "image/png" in data:
                wide = base64.b64decode(data["image/png"])
                image = {"src": publish(wide), "alt": cell.metadata.alt, **size(wide)}
                html.append(link := html.new_tag("a", href=image["src"]))
                link.append(html.new_tag("img", attrs=image))
            pngs = redrawn(data[FIGURES], store)
            for frame, png in zip(html.find_all("img"), pngs, strict=True):
                source = {"media": NARROW_SCREEN, "srcset": publish(png), **size(png)}
                frame.wrap(html.new_tag("picture"))
                frame.insert_before(html.new_tag("source", attrs=source))
            output.data = NotebookNode({"text/html": str(html)})
