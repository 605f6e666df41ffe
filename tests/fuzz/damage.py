"""Ways to damage a file, and what a reader must do about them.

The tests here try a few dozen inputs each. To try a thousand each:

    uv run pytest tests/fuzz --hypothesis-profile=thorough
"""

import copy
import io
import traceback
import zipfile
from contextlib import contextmanager
from pathlib import Path

from hypothesis import strategies as st

from companion import content

ODD = [
    *(b"\0", b'"', b",", b";", b"\r", b"\n", b"\t", b"-", b".", b"<", b"/", b"\xff"),
    *(b"\xef\xbb\xbf", b"9" * 30, b"1e999", b"nan", b"\\ud800", "²٣é".encode()),
]
JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner),
    max_leaves=4,
)


@st.composite
def spliced(draw, data):
    """The bytes, with a few stretches cut, replaced or repeated."""
    anywhere = draw(st.randoms(use_true_random=True))
    for _ in range(draw(st.integers(1, 4))):
        start = anywhere.randint(0, len(data))
        end = start + draw(st.sampled_from([0, 1, 2, 8, 100]))
        new = draw(st.sampled_from(ODD) | st.binary(max_size=4) | st.none())
        if new is None:
            new = data[start:end] * 2
        elif draw(st.booleans()):
            end = start + len(new)  # so that offsets within the file still hold
        data = data[:start] + new + data[end:]
    return data


@st.composite
def rewritten(draw, value):
    """JSON, with one value somewhere in it replaced or left out."""
    parent = value = copy.deepcopy(value)
    while True:
        key = draw(st.sampled_from(_keys(parent)))
        if not _keys(parent[key]) or draw(st.integers(0, 3)) == 3:
            break
        parent = parent[key]
    if draw(st.booleans()):
        parent[key] = draw(JSON)
    else:
        del parent[key]
    return value


def _keys(value):
    if isinstance(value, list):
        return range(len(value))
    return list(value) if isinstance(value, dict) else []


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


@contextmanager
def result_or_refusal():
    """The only error allowed is a ValueError in our own words."""
    try:
        yield
    except ValueError as error:
        last = traceback.extract_tb(error.__traceback__)[-1]
        ours = Path(last.filename).is_relative_to(content.PACKAGE)
        if not (ours and last.line.startswith("raise ")):
            raise
