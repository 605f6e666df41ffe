"""A full disk loses nothing, and is reported in one line that names the file."""

import errno
from pathlib import Path

import pytest

from companion import files
from tests.course.classroom import CONFINEMENT, companion, notebook


def fill_disk(monkeypatch):
    def write_half(path, data, write=Path.write_bytes):
        write(path, data[: len(data) // 2])
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", write_half)


def test_the_old_file_stays_and_no_draft_does(tmp_path, monkeypatch):
    files.write(path := tmp_path / "marks.csv", "old")
    fill_disk(monkeypatch)
    with pytest.raises(OSError, match=r"marks\.csv"):
        files.write(path, "new")
    assert {p.name: p.read_bytes() for p in tmp_path.iterdir()} == {"marks.csv": b"old"}


def test_start_leaves_no_half_of_a_notebook(tmp_path, monkeypatch):
    fill_disk(monkeypatch)
    line = companion("start", tmp_path, "--no-open", fails=True)
    assert line == f"Error: {tmp_path / 'start_here.ipynb'}: No space left on device.\n"
    assert not [*tmp_path.iterdir()]


@pytest.mark.slow
def test_a_notebook_that_meets_a_full_disk_is_held_not_marked(tmp_path):
    full = f"raise OSError({errno.ENOSPC}, 'No space left on device')"
    (path := tmp_path / "ann.ipynb").write_bytes(notebook(extra=[("code", full)]))
    output = companion("grade", path, "--course", tmp_path / "course", *CONFINEMENT)
    assert "0 graded, 1 held" in output
    assert "is full" in output


def test_a_file_that_cannot_be_read_stops_nobody_else(tmp_path, monkeypatch):
    def read(path, read=Path.read_bytes):
        if path.name == "bo.ipynb":
            raise PermissionError(errno.EACCES, "Permission denied")
        return read(path)

    for name in ("ann", "bo"):
        files.write(tmp_path / f"in/{name}.ipynb", notebook())
    monkeypatch.setattr(Path, "read_bytes", read)
    output = companion(
        "grade", tmp_path / "in", "--course", tmp_path / "c", *CONFINEMENT
    )
    assert "1 graded, 1 held" in output
    assert "Permission denied" in output
