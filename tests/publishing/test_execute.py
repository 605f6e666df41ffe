import pytest

from companion.publishing import execute

CELLS = ["from companion import content\nx = -1 / 3", '> So {eval}`{"x": x}["x"]:.2f`.']


def test_a_run_is_reused_until_something_it_used_changes(
    write_page, tmp_path, monkeypatch
):
    first = execute.run(write_page(*CELLS), tmp_path)
    assert first.numbers == {'{"x": x}["x"]:.2f': "\N{MINUS SIGN}0.33"}

    def refuse(code, name):
        raise RuntimeError("ran again")

    def is_reused(*cells, edited=None):
        digests = real | ({edited: "changed"} if edited else {})
        monkeypatch.setattr(execute, "digests", lambda folder: digests)
        try:
            return execute.run(write_page(*cells), tmp_path) == first
        except RuntimeError:
            return False

    real = execute.digests(execute.PACKAGE)
    monkeypatch.setattr(execute, "execute", refuse)
    assert is_reused(*CELLS, "> More prose.")
    assert is_reused(*CELLS, edited="cli/book.py")
    assert not is_reused(*CELLS, edited="content.py")
    assert not is_reused(*CELLS, "x = 1")
    assert not is_reused(*CELLS, "> And {eval}`x`.")
    monkeypatch.setattr(execute, "installed", lambda: ["a newer library"])
    assert not is_reused(*CELLS)


def test_a_table_counts_when_its_package_was_imported():
    imported = {execute.PACKAGE / "rats" / "__init__.py"}
    assert execute.is_used("rats/rat_tumours.csv", imported)
    assert not execute.is_used("growth/tyrannosaurids.csv", imported)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([":tags: [remove-cell]\nassert 1 > 2"], "AssertionError"),
        ([":tags: [remove-cell]\nsecret = 1", "secret"], "NameError"),
        (["x = 1", "> {eval}`x`", "x = 2", "> {eval}`x`"], "`x` has two values"),
    ],
    ids=["a false claim", "leaning on a hidden cell", "an ambiguous number"],
)
def test_a_faulty_page_fails_and_is_not_cached(write_page, tmp_path, cells, message):
    with pytest.raises(ValueError, match=message):
        execute.run(write_page(*cells), tmp_path / "runs")
    assert not (tmp_path / "runs").exists()
