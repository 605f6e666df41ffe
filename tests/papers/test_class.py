"""Each of the book's papers, from its release to its marks."""

import pytest

from companion import content
from companion.course import layout
from companion.course.authoring import variants
from tests.benchmarks import papers as steps
from tests.course.classroom import Classroom

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("paper", content.PAPERS)
def test_a_solution_earns_all_for_its_student_and_is_held_for_another(paper, tmp_path):
    room, ids = Classroom(tmp_path), ["s10000", "s10001", "s10002"]
    room.settings("")
    (room.root / layout.SEED).write_text("12345678901234567890", encoding="utf-8")
    steps.release(room, paper, ids)
    own, other = (steps.solution(room, paper, id) for id in ids[:2])
    rows = steps.graded(room, paper, "class", {ids[0]: own, ids[2]: other})

    assert rows[ids[0]]["auto_score"] == rows[ids[0]]["auto_max"] != ""
    assert rows[ids[2]]["status"] == "held"
    assert ids[1] in rows[ids[2]]["reason"]

    # The worked sampler, with another seed. Its margins make failure a rare chance.
    file = room.root / variants.FOLDER / paper / f"{ids[0]}.variant"
    _, passed, gaps, _ = steps.resampled(file)
    assert passed, gaps
