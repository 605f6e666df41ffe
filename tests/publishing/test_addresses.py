"""What the site says of getting the code, with a home and without one."""

import pytest

from companion import home
from companion.publishing import buttons, execute, generated, handouts, stamps

SET = "sets/ps5_jacobians"
COLAB = "https://colab.research.google.com/github/owner/name/blob/"


@pytest.mark.parametrize(
    ("url", "has_colab"),
    [
        ("", False),
        ("https://example.org/owner/name", False),
        ("https://github.com/owner/name", True),
    ],
)
def test_the_site_gives_only_addresses_that_it_knows(
    url, has_colab, tmp_path, monkeypatch
):
    homeless = stamps.of_site()
    monkeypatch.setenv(home.SETTING, url)
    assert (stamps.of_site() != homeless) == bool(url)

    text = generated.expand("<!-- generated: code -->")
    assert (f"$ git clone {url}\n$ cd name\n" in text) == ("http" in text) == bool(url)
    assert ("Colab" in text) == has_colab
    assert (COLAB in handouts.page(SET, handouts.notebook(SET, tmp_path))) == has_colab

    assert buttons.of_page(SET, tmp_path) == []
    (tmp_path / "sets").mkdir()
    (tmp_path / f"{SET}.ipynb").touch()
    _, *others = (button.url for button in buttons.of_page(SET, tmp_path))
    assert others == [f"{COLAB}colab-notebooks/{SET}.ipynb"] * has_colab


def test_a_cached_run_does_not_depend_on_the_home(monkeypatch):
    monkeypatch.setenv(home.SETTING, "https://github.com/owner/name")
    [[said]] = execute.execute(["from companion import home; print(home.find())"], "a")
    assert said["text"] == "None\n"
