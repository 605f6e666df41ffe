import ast
import json
import re

import nbformat
import pytest

from companion import content
from companion.notebooks import chapters

EACH_CHAPTER = pytest.mark.parametrize("path", content.chapters(), ids=lambda p: p.stem)

SOURCE = """---
kernelspec: {name: python3, display_name: Python 3}
---

# 1. A title

See [Tarone](#tarone1982), [below](#whats-next), [there](02_two.md#far-away),
[the data](../reference/data.md) and [the web](https://example.org/a#b).

```{code-cell} ipython3
:tags: [hide-input]
:caption: It is {eval}`x:.1f`.
x = 2
```

```{code-cell} ipython3
:tags: [remove-cell]
assert x == 2
```

:::{admonition} Pitfall
:class: warning

Mind $x$.
:::

## What's next?

:::{admonition} Answer
:class: dropdown tip

Twice is {eval}`2 * x`.
:::
"""


@pytest.fixture
def page(tmp_path):
    (tmp_path / "02_two.md").write_text("# Two\n\n## Far away\n", encoding="utf-8")
    (tmp_path / "01_one.md").write_text(SOURCE, encoding="utf-8")
    return tmp_path / "01_one.md"


def test_myst_becomes_what_jupyterlab_shows(page):
    notebook = chapters.clean_notebook(page, {"x:.1f": "2.0", "2 * x": "4"})
    opening, code, caption, pitfall, section, sources = notebook.cells
    assert opening.source.endswith(
        "See Tarone, [below](#What's-next?), [there](02_two.ipynb#Far-away),\n"
        "the data and [the web](https://example.org/a#b)."
    )
    assert code.source == "x = 2"
    assert code.metadata == {"jupyter": {"source_hidden": True}}
    assert caption.source == "**Figure.** It is 2.0."
    assert pitfall.source == "> **Pitfall**\n>\n> Mind $x$."
    assert section.source == (
        "## What's next?\n\n"
        "<details><summary><b>Answer</b></summary>\n\nTwice is 4.\n\n</details>"
    )
    assert sources.source.startswith("## Sources\n\nTarone, R. E. (1982)")


@pytest.mark.parametrize(
    "myst", ["{cite:p}`x`", ":::{note}\nA\n:::", "```{figure} a.png\n```", "(label)="]
)
def test_myst_that_cannot_be_converted_is_refused(page, myst):
    page.write_text(f"{SOURCE}\n{myst}\n", encoding="utf-8")
    with pytest.raises(ValueError, match=r"01_one\.md has MyST"):
        chapters.clean_notebook(page)


@EACH_CHAPTER
def test_a_chapter_converts_with_its_headings_and_code_unchanged(path):
    source, notebook = chapters.read(path), chapters.clean_notebook(path)
    nbformat.validate(notebook)

    def titles(cells):
        text = "\n".join(c.source for c in cells if c.cell_type == "markdown")
        return [t for t in re.findall(r"(?m)^#+ .*", text) if t != "## Sources"]

    def code(cells):
        cells = [c for c in cells if c.cell_type == "code"]
        return [c.source for c in cells if not chapters.is_hidden(c)]

    assert titles(notebook.cells) == titles(source.cells)
    assert code(notebook.cells) == code(source.cells)
    ast.parse("\n".join(code(notebook.cells)))


@EACH_CHAPTER
def test_every_computed_number_has_a_record(path):
    text = "\n".join(map(chapters.prose, chapters.read(path).cells))
    record = json.loads(chapters.numbers_file(path).read_bytes())
    assert set(record) == set(chapters.NUMBER.findall(text)), (
        f"Run: companion book --no-open --record --chapter {path.stem}"
    )


@EACH_CHAPTER
def test_unfolded_code_fits_the_page(path):
    cells = [c for c in chapters.read(path).cells if c.cell_type == "code"]
    shown = [c.source for c in cells if not c.metadata.get("tags")]
    assert [line for line in "\n".join(shown).splitlines() if len(line) > 76] == []


@EACH_CHAPTER
def test_every_practice_question_has_a_folded_answer_in_the_notebook(path):
    cells = chapters.clean_notebook(path).cells
    text = "\n\n".join(c.source for c in cells if c.cell_type == "markdown")
    practice = text.partition("\n## Practice\n")[2].partition("\n## ")[0]
    _, *questions = re.split(r"(?m)^\*\*\d\.\*\* ", practice)
    assert len(questions) >= 3
    assert all(q.count("<details><summary><b>Answer</b>") == 1 for q in questions)
    assert not re.search(r"(?m)^\d\. ", practice)


@EACH_CHAPTER
def test_prose_quotes_no_figure_that_is_the_luck_of_one_run(path):
    """A reader's chains differ from the book's, so a cell must print such figures."""
    text = "\n".join(map(chapters.prose, chapters.read(path).cells))
    luck = re.compile(
        r'diverg|health|r_hat|\.rhat\b(?!\()|ess_bulk|bfmi|\bmisses|"miss"'
    )
    assert [
        number for number in chapters.NUMBER.findall(text) if luck.search(number)
    ] == []
