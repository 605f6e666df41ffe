"""Figures drawn again for a phone."""

import matplotlib.pyplot as plt
import pytest
from bs4 import BeautifulSoup
from matplotlib.text import Text

from companion.publishing import execute, pages, phone

SLIDER = """:caption: Lines
from companion.slider import slider
def draw(slope):
    plt.plot([0, slope])
    return "A line"
slider(draw, [2, 3], label="Slope")"""
FIGURE = ":alt: A <line>\n:caption: A line\nplt.plot([0, 1])\nplt.show()"


@pytest.mark.parametrize(("sharey", "is_stacked"), [(False, True), (True, False)])
def test_two_panels_are_stacked_unless_they_are_read_across(sharey, is_stacked):
    figure, (left, right) = plt.subplots(1, 2, figsize=(7, 3), sharey=sharey)
    left.plot([0, 1], label="A line")
    left.set_title("A title that is far too long to fit on one line of a phone")
    right.set_xticks(range(12), [f"{x:,}" for x in range(1000, 13_000, 1000)], size=6)
    figure.legend(loc="outside upper center")
    phone.narrow(figure)
    figure.draw_without_rendering()
    assert (left.get_position().y0 > right.get_position().y1) == is_stacked
    assert left.get_title().startswith("Left") == is_stacked
    assert figure.get_tightbbox().width <= phone.WIDTH
    assert min(text.get_fontsize() for text in figure.findobj(Text)) >= phone.SMALLEST
    assert right.get_xticklabels()[0].get_rotation() == 90
    plt.close(figure)


def test_each_figure_and_frame_gets_a_narrow_picture_and_nothing_else_does(
    write_page, tmp_path
):
    path = write_page("import matplotlib.pyplot as plt\n1 + 1", FIGURE, SLIDER)
    page = pages.with_outputs(path, execute.run(path, tmp_path))
    published = []
    phone.add_pictures(page, tmp_path, lambda png: published.append(png) or "a.png")

    number, figure, slider = (cell.outputs[0].data for cell in page.cells[1:])
    assert number == {"text/plain": "2"}
    figure, slider = (
        BeautifulSoup(x["text/html"], "html.parser") for x in (figure, slider)
    )
    assert figure.img["alt"] == "A <line>"
    assert int(figure.source["width"]) < 480 < int(figure.img["width"])
    assert len(slider.select("picture > source + img")) == 2
    assert len(set(published)) == 4
