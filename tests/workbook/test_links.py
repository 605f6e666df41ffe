"""Each link that feedback can give leads to its heading, wherever the notebook is."""

import ast
import re

import nbformat
import pytest
from bs4 import BeautifulSoup

from companion import content
from companion.grading import Section, Verdict
from companion.grading.feedback.render import as_html
from tests.workbook.kernel import kernel_of

SHOW = """
from companion.grading import Section, Verdict
from companion.grading.feedback.render import as_html
from companion.workbook.checking import display

for section in {}:
    verdict = Verdict(exercise="any", points=1, title="Wrong", section=section)
    display(verdict.message, html=as_html(verdict))
"""


def sections():
    """Every `Section(...)` in the package: of the sets, the papers and the kinds."""
    found = set()
    for path in content.PACKAGE.rglob("*.py"):
        if "Section(" not in (source := path.read_text("utf-8")):
            continue
        constants = dict(re.findall(r'(?m)^(\w+) = "(.*)"$', source))
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Call) and ast.unparse(node.func) == "Section":
                found.add(eval(ast.unparse(node), {"Section": Section} | constants))
    return sorted(found, key=str)


def links(html):
    return [a["href"] for a in BeautifulSoup(html, "html.parser").find_all("a")]


def anchors(path):
    """As JupyterLab makes them. It compares a link with these, and decodes nothing."""
    cells = [c for c in nbformat.read(path, 4).cells if c.cell_type == "markdown"]
    titles = re.findall(r"(?m)^#+ (.*)", "\n".join(cell.source for cell in cells))
    return {title.replace(" ", "-") for title in titles}


@pytest.mark.slow
@pytest.mark.parametrize("place", [".", "solutions"])
def test_every_link_leads_to_its_heading(workbook, tmp_path, place):
    wanted = sections()
    assert any("," in section.heading for section in wanted)
    with kernel_of(workbook / place / "ps1_growth_curves.ipynb") as kernel:
        kernel.run(f"import os; os.chdir({str(tmp_path)!r})")
        shown = kernel.run(SHOW.format(wanted))
    for section, link in zip(wanted, links(shown.html), strict=True):
        file, anchor = link.split("#")
        assert anchor == section.heading.replace(" ", "-")
        assert anchor in anchors(workbook / place / file)
        assert f"{section}:\n{link}" in shown.text


def test_outside_a_workbook_the_section_is_named_with_no_dead_link(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    section = Section("01_twenty_fossils", "Errors that multiply")
    html = as_html(Verdict(exercise="any", points=1, title="Wrong", section=section))
    assert "Errors that multiply" in html
    assert links(html) == []
