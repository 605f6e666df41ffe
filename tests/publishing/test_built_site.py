"""What the files in _build/html hold."""

import json
import re
from functools import cache
from urllib.parse import unquote, urlsplit

import nbformat
import pytest
from bs4 import BeautifulSoup

from companion import content
from companion.home import Home
from companion.notebooks import ProblemSet, chapters, hosted
from companion.problems.registry import SET_OF, find

SOLUTION = re.compile(r"### BEGIN SOLUTION(.*?)### END SOLUTION", re.DOTALL)
MARKING = re.compile(
    r"=== BEGIN MARK SCHEME ===(.*?)=== END MARK SCHEME ===", re.DOTALL
)


@cache
def parse(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def pages(site):
    return [path for path in site.rglob("*.html") if "_static" not in path.parts]


def squeeze(text):
    return re.sub(r"\s+", "", text)


def sources(path):
    return [cell.source for cell in nbformat.read(path, 4).cells]


def secrets():
    """Each solved answer whole, and each long line that only the solutions hold."""
    public = squeeze("".join(s for p in content.problem_sets() for s in sources(p)))
    cells = [cell for path in content.solutions() for cell in sources(path)]
    answers = [text for cell in cells for text in SOLUTION.findall(cell)]
    answers += [text for cell in cells for text in MARKING.findall(cell)]
    lines = [squeeze(line) for cell in cells for line in cell.splitlines()]
    found = {*map(squeeze, answers), *(line for line in lines if len(line) >= 45)}
    return {text for text in found if text not in public}


def leaks(site):
    texts = [parse(path).get_text() for path in pages(site)]
    texts += [cell for path in site.rglob("*.ipynb") for cell in sources(path)]
    for pattern in ("*.md", "*.txt", "*.py"):
        texts += [path.read_text(encoding="utf-8") for path in site.rglob(pattern)]
    published = squeeze("".join(texts))
    return [secret for secret in secrets() if secret in published]


@pytest.mark.slow
def test_no_solution_is_in_the_site(site):
    assert leaks(site) == []


def test_a_published_solution_would_be_found(tmp_path):
    solved = content.solutions()[0]
    (tmp_path / "download.ipynb").write_bytes(solved.read_bytes())
    assert len(leaks(tmp_path)) >= 6


@pytest.mark.slow
def test_no_link_is_broken(site):
    broken = []
    for page in pages(site):
        for tag in parse(page).select("[href], [src]"):
            url = urlsplit(tag.get("href") or tag.get("src") or "")
            if url.scheme or url.netloc:
                continue
            target = (page.parent / unquote(url.path)).resolve() if url.path else page
            if not target.exists() or (
                url.fragment and not parse(target).find(id=unquote(url.fragment))
            ):
                broken.append((page.name, url.geturl()))
    assert broken == []


@pytest.mark.slow
def test_every_result_of_a_search_has_its_place_and_no_markup(site):
    script = (site / "sections.js").read_text(encoding="utf-8")
    entries = json.loads(script[script.index("[") : -1])
    for entry in entries:
        name, _, anchor = entry["url"].partition("#")
        assert parse(site / name).find(id=anchor), entry["url"]
        if name.startswith(("chapters", "sets")):
            text = " ".join([entry["heading"], *entry["prose"]])
            assert not re.search(r"\\[a-z]|\$|\{eval", text), entry["url"]
    explained = {word for entry in entries for word in entry["explains"]}
    assert explained == {e["heading"] for e in entries if "#term-" in e["url"]}


def test_every_link_from_feedback_or_a_hosted_notebook_has_its_place(site, monkeypatch):
    monkeypatch.setenv("COMPANION_REPOSITORY", url := "https://github.com/owner/name")
    exercises = [*map(find, SET_OF)]
    sections = {m.section or e.section for e in exercises for m in e.explained}
    sections |= {exercise.section for exercise in exercises}
    links = {Home(url).page(f"chapters/{s.chapter}", s.heading) for s in sections}
    notebooks = [path.read_bytes() for path in content.problem_sets()]
    for path in content.chapters():
        notebooks.append(nbformat.writes(chapters.clean_notebook(path)).encode())
    for text in (hosted.prepare(notebook).decode() for notebook in notebooks):
        assert not re.search(r"\]\([^):]*\.ipynb", text)
        links.update(re.findall(r"https://owner\.github\.io/[^)]*", text))
    assert len(links) > 50
    for link in map(urlsplit, links):
        page = parse(site / link.path.removeprefix("/name/"))
        assert not link.fragment or page.find("section", id=link.fragment), link


def test_every_link_of_the_glossary_is_to_a_section(site):
    links = parse(site / "reference" / "glossary.html").select("article dd a")
    assert len(links) > 40
    assert [link["href"] for link in links if "#" not in link["href"]] == []


@pytest.mark.parametrize("path", content.problem_sets(), ids=lambda path: path.stem)
def test_a_problem_set_is_a_page_with_its_notebook(site, path):
    page = parse(site / "sets" / f"{path.stem}.html")
    download = ProblemSet.load(site / "sets" / path.name)
    assert [*download.by_text] == [*ProblemSet.load(path).by_text]
    headings = re.findall(r"(?m)^## ", "\n".join(sources(path)))
    assert len(page.select("article h2")) == len(headings) > 6
    for name in ("index.html", "guides/student.html"):
        assert parse(site / name).select(f"article a[href$='sets/{path.stem}.html']")


@pytest.mark.parametrize("name", content.PAPERS)
def test_a_sample_paper_shows_the_questions_of_its_download(site, name):
    page = parse(site / "papers" / f"{name}.html")
    cells = nbformat.read(site / "papers" / f"{name}.ipynb", 4).cells
    questions = [cell for cell in cells if cell.id.startswith("about_")]
    assert len(page.select("article h2")) >= len(questions) >= 4
    assert "# Run this cell" not in page.article.get_text()
    for cell in questions:
        words = re.findall(
            r"(?<= )[a-z]{5,}(?= )", cell.outputs[0].data["text/markdown"]
        )
        assert words
        assert all(word in page.article.get_text() for word in words)
    for linking in ("index.html", "guides/student.html"):
        assert parse(site / linking).select(f"article a[href$='papers/{name}.html']")


@pytest.mark.parametrize("path", content.chapters(), ids=lambda path: path.stem)
def test_a_chapter_shows_its_figures_and_offers_its_clean_notebook(site, path):
    page = parse(site / "chapters" / f"{path.stem}.html")
    cells = chapters.read(path).cells
    captions = sum("caption" in cell.metadata for cell in cells)
    assert len(page.select("article figcaption")) == captions > 0
    assert not chapters.RAW_MYST.search(page.article.get_text())

    link = page.select_one("a.page-button[download]")["href"]
    download = nbformat.read(site / "chapters" / link, 4)

    def without_numbers(notebook):
        texts = [c.source for c in notebook.cells if c.id != hosted.ID]
        return [re.sub(r"\]\(\S*\)|[\d.,\N{MINUS SIGN}]", "", text) for text in texts]

    expected = without_numbers(chapters.clean_notebook(path))
    assert without_numbers(download) == expected, "Is the site stale? Build it again."
