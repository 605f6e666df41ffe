import pandas as pd
import pytest

from companion.rats.data import MAX_GROUPS, clean, load, pooled_rate
from companion.tables import TableError


def test_the_rats():
    y, n = clean()[["y", "n"]].to_numpy().T
    assert (len(y), y.sum(), n.sum(), (y == 0).sum()) == (71, 267, 1739, 14)
    assert pooled_rate(y, n) == pytest.approx(0.15354, abs=5e-6)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"y": [1, 5], "N": [3, 4]}, "Row 1, column 'y': 5 is more than the 4"),
        ({"y": [20, 19], "n": [0, 4]}, "Row 0, column 'y': 20 is more than the 0"),
        ({"y": [1, 0], "N": [3, 0]}, "Row 1, column 'N': the group is empty"),
        ({"y": [1, 1], "n": [3, 4], "group": ["A", "A"]}, "'A' already names"),
        ({"y": [1, 1], "n": [3, 4], "group": [1, 1]}, ": '1' already names"),
        ({"y": [0, 4], "n": [3, 4]}, "improper"),
        ({"y": [1]}, "no column 'n'"),
        ({"y": [1], "n": [10**11]}, "limit"),
        ({"y": [1] * (MAX_GROUPS + 1), "n": 2}, "limit"),
        ({"lab": ["A", "B", "Total"], "y": [1, 1, 3], "n": [4, 4, 9]}, "totals"),
        ({"y": [1, 1, 1, 1, 4], "n": [4, 4, 4, 4, 16]}, "totals"),
    ],
)
def test_bad_tables(columns, message):
    with pytest.raises(TableError, match=message):
        clean(pd.DataFrame(columns))


def test_a_row_of_totals_is_not_a_group():
    totals = pd.DataFrame({"group": ["Total"], "y": [267], "n": [1739]})
    pd.testing.assert_frame_equal(clean(pd.concat([load(), totals])), clean())


def test_names_that_are_not_plain_numbers_stay_text():
    table = clean(pd.DataFrame({"group": ["007", "7"], "y": [1, 2], "n": [3, 3]}))
    assert list(table["group"]) == ["007", "7"]
