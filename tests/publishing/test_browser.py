"""The built site in headless Chromium, on a desk and on a phone, light and dark."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from companion import content

pytestmark = pytest.mark.slow

PAGES = sorted(
    path.relative_to(content.BOOK).with_suffix(".html").as_posix()
    for path in content.BOOK.rglob("*.md")
)
CHAPTER = "chapters/09_change_of_variables.html"

# Text that MathJax or MyST should have consumed.
RAW_MATHS = r"""() => {
    const article = document.querySelector("article").cloneNode(true);
    article.querySelectorAll("pre, code, mjx-container, style").forEach(e => e.remove());
    return article.textContent.match(/.{0,20}(\$|\\[a-z(\[]).{0,20}/g) ?? [];
}"""
CUT_OFF = """() => [...document.querySelectorAll(
        "html, div.math, div.math > *, :has(> table)")]
    .filter(e => e.clientWidth && e.scrollWidth > e.clientWidth + 2)
    .map(e => e.textContent.slice(0, 60))"""
# A figure's text is at least 9/72 inch, at 220 dots to the inch. Under 10 px is too small.
SMALL_TEXT = """() => [...document.querySelectorAll(".cell_output img")]
    .filter(e => e.width && 9 / 72 * 220 * e.width / e.naturalWidth < 10)
    .filter(e => innerWidth < 600).map(e => e.alt)"""

UNFOLD = """document.querySelectorAll(".toggle-hidden > .admonition-title")
    .forEach(title => title.click())"""
PLANTED = """<p style="color: #eee">$x$</p><img alt="none">
<div class="math" tabindex="0"><p style="min-width: 900px">wide</p></div>
<div style="overflow: hidden"><table style="min-width: 900px"><tr><td>table"""


def faults_of(page, **options):
    """What is wrong with a page once its callouts are unfolded, by kind."""
    page.evaluate(UNFOLD)
    assert page.locator(".toggle-hidden").count() == 0
    page.wait_for_function("!document.getAnimations().length")
    found = {
        "raw maths": page.evaluate(RAW_MATHS),
        "bad maths": page.locator("mjx-merror, mjx-mtext[style*='red']").count(),
        "cut off": page.evaluate(CUT_OFF),
        "small text": page.evaluate(SMALL_TEXT),
        "no image": page.evaluate("[...document.images].some(e => !e.naturalWidth)"),
    }
    found |= barriers(page, **options)
    return {kind: cases for kind, cases in found.items() if cases}


def barriers(page, **options):
    """What axe finds that would keep a reader out, by rule."""
    # Left to fetch style sheets itself, axe asks for one at the wrong address.
    options |= {"preload": False, "resultTypes": ["violations"]}
    return {
        fault["id"]: [node["html"][:120] for node in fault["nodes"][:3]]
        for fault in Axe().run(page, options=options).response["violations"]
        if fault["impact"] in ("serious", "critical")
    }


@pytest.mark.parametrize(
    ("width", "scheme", "other"), [(1280, "light", "dark"), (390, "dark", "light")]
)
@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_whole_and_accessible(visit, name, width, scheme, other):
    page = visit(name, width, scheme)
    expect(page.locator("html")).to_have_attribute("data-theme", scheme)
    assert faults_of(page) == {}

    page.emulate_media(color_scheme=other)  # which changes the colours alone
    expect(page.locator("html")).to_have_attribute("data-theme", other)
    assert faults_of(page, runOnly=["color-contrast", "link-in-text-block"]) == {}


def test_planted_faults_are_found(visit):
    page = visit("index.html", width=390)
    page.locator("article").evaluate("(e, html) => e.innerHTML += html", PLANTED)
    faults = faults_of(page)
    assert set(faults) == {"raw maths", "cut off", "no image", "color-contrast"}
    assert {"wide", "table"} <= set(faults["cut off"])


def test_a_figure_that_is_only_shrunk_is_found(visit):
    page = visit("chapters/07_seventy_one_experiments.html", width=390)
    page.locator("picture").first.evaluate(
        "e => { e.firstChild.remove(); return e.lastChild.decode() }"
    )
    page.wait_for_function(f"({SMALL_TEXT})().length == 1")


def test_the_phone_menu_leads_to_a_chapter(visit):
    page = visit("index.html", width=390)
    link = page.locator(".bd-docs-nav").get_by_role("link", name="Twenty fossils")
    expect(link).not_to_be_in_viewport()
    page.locator(".primary-toggle:visible").click()
    link.click()
    expect(page.locator("article h1")).to_contain_text("Twenty fossils")


def test_tabs_swap_code_and_its_output(visit):
    tabs = visit(CHAPTER).locator(".sd-tab-set").first
    shown = tabs.locator(".sd-tab-content:visible")
    expect(shown).to_contain_text("pm.Model")
    tabs.locator("label").nth(1).click()
    expect(shown).to_contain_text("jax_logp")
    expect(shown.locator(".cell_output")).to_contain_text("log density -")


def test_a_slider_follows_the_keyboard(visit):
    slider = visit(CHAPTER).locator(".slider").first
    frame = slider.locator("img:visible")
    for key, value in [("Home", "0"), ("ArrowRight", "0.2"), ("End", "1")]:
        slider.get_by_role("slider").press(key)
        expect(frame).to_have_attribute("data-value", value)
        expect(slider.locator("b")).to_have_text(value)
