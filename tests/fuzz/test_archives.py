from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given
from hypothesis import strategies as st

from companion.course import run
from companion.course.intake import archive
from companion.course.layout import SETTINGS, TEMPLATES
from companion.course.settings import parse
from tests.course.classroom import CONFINEMENT, PS1, notebook
from tests.course.guide import BLOCKS
from tests.fuzz.damage import result_or_refusal, spliced, zipped

WORK = notebook("Mine.")
STAMP = b"2026-10-01 10:00:00.123 Europe/London"
NAMES = [
    ["ann.ipynb", "cy.ipynb", f"bo/{PS1}/x.ipynb"],
    ["ann_1_8_x.ipynb", "cy_3_7_x.ipynb", "bo_LATE_2_9_x.ipynb"],
    [f"{who}_assignsubmission_file/x.ipynb" for who in ("Ann_1", "Cy_3", "Bo_2")],
    [f"S_{who}_attempt_2026-10-01-10-00-00_x.ipynb" for who in ("ann", "cy", "bo")],
    [
        f"{who} - Oct 1, 2026 900 PM - x.ipynb"
        for who in ("1-5 - A", "3-5 - C", "2-5 - B")
    ],
]


def grade(data):
    with TemporaryDirectory() as home:
        (path := Path(home, "a.zip")).write_bytes(data)
        return run.grade(path, Path(home, "course"), confined=not CONFINEMENT).results


@given(spliced(zipped({"ann.ipynb": "{}" * 40, "é/bo.ipynb": "[]"})))
def test_a_damaged_archive(data):
    with TemporaryDirectory() as home, result_or_refusal():
        (path := Path(home, "a.zip")).write_bytes(data)
        with archive.entries(path) as found:
            assert all(len(entry.read()) <= 80 for entry in found)


@pytest.mark.slow
@given(st.sampled_from(NAMES), st.data())
def test_a_damaged_name_stops_nobody_else(names, data):
    *others, name = names
    name = data.draw(spliced(name.encode())).decode(errors="replace")
    try:
        results = grade(zipped({name: WORK} | dict.fromkeys(others, WORK)))
    except ValueError as error:
        if "leads out of the archive" not in str(error):
            raise
    else:
        assert any(result.status == "graded" for result in results)


@pytest.mark.slow
@given(spliced(STAMP))
def test_a_damaged_timestamp_is_read_or_held(stamp):
    [result] = grade(zipped({"bo/x.ipynb": WORK, "bo/timestamp.txt": stamp}))
    assert result.late.time or "timestamp.txt" in result.reason


GUIDE = next(code for language, code in BLOCKS if language == "toml")
NEW = TEMPLATES.get_template(SETTINGS).render(title='""', sets="[]")


@given(spliced(GUIDE.encode()) | spliced(NEW.encode()))
def test_damaged_settings(data):
    with result_or_refusal():
        assert parse(data.decode(errors="replace")).percent_per_day <= 100
