import shutil

import pytest

from companion import content, files
from companion.publishing import site


@pytest.mark.parametrize("name", ["9", "09", "09_change_of_variables"])
def test_a_chapter_is_found_by_number_or_name(name):
    assert site.find_page(name).as_posix() == "chapters/09_change_of_variables"


def test_an_unknown_chapter_is_refused_with_the_list():
    with pytest.raises(ValueError, match=r"no page '99'.*01_twenty_fossils"):
        site.build("99")


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(site, "find_spec", lambda name: None)
    with pytest.raises(ValueError, match="`book` extra"):
        site.build()


@pytest.mark.slow
def test_every_fault_in_a_book_is_reported_and_fails_the_build(
    write_page, tmp_path, monkeypatch, capfd
):
    book = tmp_path / "book"
    shutil.copytree(content.BOOK / "_static", book / "_static")
    write_page("> [A](#nowhere) ![](_static/favicon.svg)", name="book/index.md")
    write_page("1 / 0", name="book/raises.md")
    toc = "format: jb-book\nroot: index\nchapters:\n- file: raises\n"
    (book / "_toc.yml").write_text(toc, encoding="utf-8")
    monkeypatch.setattr(content, "BOOK", book)
    monkeypatch.chdir(tmp_path)

    with pytest.raises(ValueError, match="did not build"):
        site.build()
    log = capfd.readouterr().err
    for fault in ["ZeroDivisionError", "nowhere", "no alt text"]:
        assert fault in log
    assert "RuntimeError" not in log


def test_a_site_is_built_again_only_after_a_change_or_a_failure(
    write_page, tmp_path, monkeypatch
):
    outcomes = [0, 1, 0]

    def jupyter_book(*args, **kwargs):
        files.write(tmp_path / "_build/html/index.html", "built")
        return outcomes.pop(0)

    monkeypatch.setattr(site.subprocess, "call", jupyter_book)
    monkeypatch.setattr(content, "BOOK", tmp_path / "book")
    monkeypatch.chdir(tmp_path)
    write_page("> First.", name="book/index.md")
    assert site.build() == site.build()
    assert outcomes == [1, 0]

    write_page("> Second.", name="book/index.md")
    with pytest.raises(ValueError, match="did not build"):
        site.build()
    write_page("> First.", name="book/index.md")
    site.build()
    assert outcomes == []
