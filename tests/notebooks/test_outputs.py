"""What a cell showed becomes plain data of bounded size, whatever it was."""

import base64
import io

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from companion.notebooks import outputs
from companion.notebooks.outputs import Output

KEYS = ["data", "text", "ename", "evalue", "text/html", "text/plain", "image/png"]


def shown(**forms):
    return outputs.read([{"data": {k.replace("_", "/"): v for k, v in forms.items()}}])


def test_a_table_keeps_its_entries_in_their_columns():
    index = pd.MultiIndex.from_product([["a"], ["<b>", "c"]])
    table = pd.DataFrame({"mean": [1.5, 2.5]}, index)
    rows = [["", "", "mean"], ["a", "<b>", "1.5"], ["", "c", "2.5"]]
    assert shown(text_html=table.to_html()) == [Output("table", rows=rows)]


def test_a_progress_bar_is_shown_as_it_ended():
    printed = [{"text": ["\x1b[32m10%\r", "100%\x1b[0m\r\n", "done\n"]}]
    assert outputs.read(printed) == [Output("text", "100%\ndone")]


@pytest.mark.parametrize("kind", ["png", "jpeg"])
@pytest.mark.parametrize(("side", "becomes"), [(50, "figure"), (6400, "note")])
def test_a_small_file_of_a_huge_picture_is_not_shown(kind, side, becomes):
    Image.new("L", (side, side)).save(file := io.BytesIO(), kind)
    [one] = shown(**{f"image_{kind}": base64.b64encode(file.getvalue()).decode()})
    assert one.kind == becomes


def test_a_long_log_leaves_room_for_what_follows_it():
    log, table = Output("text", "a line\n" * 10**5), Output("table", rows=[["1"]])
    figures = [Output("figure", str(i)) for i in range(outputs.MAX_FIGURES + 2)]
    kept = outputs.bounded([log, table, *figures])
    assert kept[0].size < outputs.MAX_TEXT
    assert kept[1:] == [
        table,
        *figures[:-2],
        Output("note", "Outputs left out for their size: 2."),
    ]


@given(
    st.lists(
        st.recursive(
            st.none() | st.integers() | st.text(),
            lambda inner: (
                st.lists(inner) | st.dictionaries(st.sampled_from(KEYS), inner)
            ),
            max_leaves=6,
        ),
        max_size=3,
    )
)
def test_anything_can_be_read(saved):
    assert all(one.text.encode() for one in outputs.bounded(outputs.read(saved)))
