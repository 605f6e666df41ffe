"""What a reader does on the built site, in headless Chromium."""

import io
import re

import numpy as np
import pytest
from PIL import Image, ImageColor
from playwright.sync_api import expect

from companion import content, style

pytestmark = pytest.mark.slow

CHAPTER = "chapters/09_change_of_variables.html"


def search(page, words):
    page.locator(".bd-search-container input").fill(words)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_be_visible()
    return page.locator("ul.search li")


def top_of(page, selector):
    """How far below the top of the window an element is, once the page has settled."""
    page.wait_for_load_state()
    page.evaluate("laidOut")
    return page.locator(selector).first.bounding_box()["y"]


@pytest.mark.parametrize("width", [1280, 390])
def test_a_search_opens_the_section_that_explains_the_word(visit, width):
    page = visit("index.html", width)
    page.locator(".search-button__button:visible").first.click()
    page.keyboard.type("divergence")
    page.keyboard.press("Enter")
    first = page.locator("ul.search li").first
    expect(first).to_contain_text("That is a divergence.")
    first.get_by_role("link").click()
    page.wait_for_url("**/05_trusting_chains.html#what-the-energy-shows")
    assert 0 <= top_of(page, "#what-the-energy-shows h2") < 150


def test_the_best_result_for_words_as_readers_type_them(visit):
    page = visit("search.html")
    expected = {
        "divergences": "#what-the-energy-shows",
        "rhat": "#do-the-chains-agree",
        "what is R-hat?": "#do-the-chains-agree",
        "effective sample size": "#how-much-a-draw-is-worth",
        "non-centered": "#two-ways-to-write-the-same-prior",
        "warmup": "#warming-up",
        "determinant": "#two-variables-at-once",
        "overdisp": "#the-repair",
        "geometric mean": "#averaging-on-the-right-scale",
        "thinning": "#ties-and-chains",
        "growth.fit": "api.html#growth-fit",
        "Moodle": "lms.html#moodle",
    }
    found = {}
    for words, end in expected.items():
        link = search(page, words).first.get_by_role("link")
        found[words] = link.get_attribute("href")[-len(end) :]
        shown = page.locator("#search-results").inner_text()
        assert not re.search(r"\\[a-z]{2}|Skip to main|Back to top", shown)
    assert found == expected


def test_a_search_that_finds_nothing_says_so_as_text(visit):
    page = visit("search.html")
    expect(search(page, "<zzyx>qqq</zzyx>")).to_have_count(0)
    expect(page.get_by_role("status")).to_contain_text("matches “<zzyx>qqq</zzyx>”")


def test_a_glossary_link_opens_a_section(visit):
    page = visit("reference/glossary.html")
    page.locator("#term-ess + dd").get_by_role("link").click()
    page.wait_for_url("**#how-much-a-draw-is-worth")
    assert 0 <= top_of(page, "#how-much-a-draw-is-worth h2") < 150


def test_the_drawer_of_contents_closes_on_a_choice(visit):
    page = visit(CHAPTER, 390)
    page.locator(".secondary-toggle:visible").click()
    page.locator("dialog[open]").get_by_role("link", name="Positive numbers").click()
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(page.locator("#positive-numbers h2")).to_be_in_viewport()


def test_a_wide_table_is_stacked_with_every_value_under_its_heading(visit):
    page = visit("chapters/08_without_a_sampler.html", 240)
    table = page.locator("#the-posterior-on-a-grid table")
    stacked = "size 121 top 3 Mean of a/(a+b)"  # the 121 spans three rows
    last = table.locator("tbody tr").last
    expect(last).to_contain_text(stacked, use_inner_text=True)
    page.set_viewport_size({"width": 1280, "height": 850})
    expect(table.locator("thead")).to_be_visible()
    expect(last).not_to_contain_text("size", use_inner_text=True)


@pytest.mark.parametrize(
    "choices",
    [["Accessibility", "Activate"], ["Math Settings", "Math Renderer", "SVG"]],
    ids=lambda choices: choices[-1],
)
def test_formulas_survive_a_choice_from_their_menu(visit, choices):
    page = visit("chapters/01_twenty_fossils.html")
    formulas = page.locator("mjx-container").count()
    page.locator("div.math mjx-container").first.click(button="right")
    for choice in choices:
        item = page.locator(".CtxtMenu_MenuItem").filter(has_text=choice).last
        item.hover()  # which opens a submenu, where a click would shut it again
    item.click()
    page.wait_for_function("localStorage.getItem('MathJax-Menu-Settings')")
    page.reload()
    changed = "[ctxtmenu_counter][jax=SVG], [jax][tabindex] [data-semantic-speech]"
    expect(page.locator(changed).first).to_be_attached(timeout=60_000)
    page.evaluate("laidOut")
    assert page.locator("mjx-container").count() == formulas > 50


@pytest.mark.parametrize(
    ("name", "shown", "copied"),
    [
        ("index.html", "$ pip install", r"pip install uv && .* start"),
        (
            "chapters/14_your_own_model.html",
            "$ uv run companion fit",
            r"uv run companion fit .* \\\n +--y deaths .* hospital",
        ),
        ("reference/api.html", ">>> load_cloth", r"load_cloth\(\).sum\(\).tolist\(\)"),
        (CHAPTER, "def density_over_z", r"(?s)def density_over_z.*\n\n.*6f}\"\)"),
    ],
    ids=["a command", "two lines", "an example", "plain code"],
)
def test_copy_takes_what_can_be_pasted(visit, name, shown, copied):
    page = visit(name)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    listing = page.locator("div.highlight").filter(has_text=shown).first
    listing.hover()
    listing.locator("button.copybtn").click()
    assert re.fullmatch(copied, page.evaluate("navigator.clipboard.readText()"))


def test_after_back_a_slider_agrees_with_its_figure(visit):
    page = visit(CHAPTER)
    slider = page.locator(".slider").first
    slider.get_by_role("slider").press("Home")
    page.locator("a.right-next").click()
    page.wait_for_url("**/10_nuts.html")
    page.go_back()
    page.evaluate("laidOut")
    frame = slider.locator("img").nth(int(slider.get_by_role("slider").input_value()))
    expect(frame).to_be_visible()


@pytest.mark.parametrize(
    "path", content.problem_sets()[::6], ids=lambda path: path.stem
)
def test_a_problem_set_is_reached_from_the_front_page_and_downloaded(visit, site, path):
    page = visit("index.html")
    page.locator(f"article a[href$='{path.stem}.html']").click()
    expect(page.locator("article h1")).to_contain_text("Problem set")
    expect(page.locator(".bd-docs-nav a.current")).to_contain_text("Problem set")
    for link in (".page-button", "article a[download]"):
        with page.expect_download() as download:
            page.locator(link).first.click()
        assert download.value.suggested_filename == path.name
        assert (
            download.value.path().read_bytes()
            == (site / "sets" / path.name).read_bytes()
        )


def test_a_notebook_is_saved_even_if_the_server_calls_it_json(visit):
    page = visit(CHAPTER)
    page.context.route(
        "**/*.ipynb", lambda route: route.fulfill(content_type="application/json")
    )
    expect(page.locator(".page-button").first).to_have_attribute("download", "")
    with page.expect_download() as download:
        page.get_by_role("link", name="Notebook").first.click()
    assert download.value.suggested_filename == "09_change_of_variables.ipynb"


def test_an_answer_is_folded_until_it_is_asked_for(visit):
    answer = visit(CHAPTER).locator("#practice .admonition.dropdown").first
    folded = answer.bounding_box()["height"]
    answer.get_by_text("Answer").click()
    expect(answer).not_to_contain_class("toggle-hidden")
    answer.page.wait_for_function("!document.getAnimations().length")
    assert folded < 60 < answer.bounding_box()["height"] / 2


def luminance(colour):
    """Relative luminance, as WCAG defines it."""
    share = np.asarray(colour[:3]) / 255
    linear = np.where(share > 0.04045, ((share + 0.055) / 1.055) ** 2.4, share / 12.92)
    return linear @ [0.2126, 0.7152, 0.0722]


def test_every_colour_of_a_figure_stands_out_in_dark_mode(visit):
    colours = [*style.PALETTE, style.GREY, "white"]
    swatches = Image.new("RGB", (len(colours), 1))
    swatches.putdata([ImageColor.getrgb(colour) for colour in colours])
    swatches.resize((400, 50), Image.NEAREST).save(png := io.BytesIO(), "png")

    page = visit("chapters/01_twenty_fossils.html", scheme="dark")
    page.route("**/swatches.png", lambda route: route.fulfill(body=png.getvalue()))
    figure = page.locator(".cell_output img").first
    figure.evaluate("image => { image.src = 'swatches.png'; return image.decode() }")
    seen = Image.open(io.BytesIO(figure.screenshot()))
    *inks, paper = (
        luminance(seen.getpixel((seen.width * (k + 0.5) // len(colours), 25)))
        for k in range(len(colours))
    )
    assert paper < 0.02
    assert (min(inks) + 0.05) / (paper + 0.05) > 4.5
