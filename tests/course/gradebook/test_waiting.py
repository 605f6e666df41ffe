"""Honest work for set 1 gets its marks, or is not final until a person has looked."""

import json

import pytest

from tests.course.classroom import PS1, Classroom, notebook

pytestmark = pytest.mark.slow

CURVE = (
    "def logistic_curve(log_age, a, b, c, d):\n"
    "    return a + b * expit((log_age - c) / d)"
)
IMPORT = "from scipy.special import expit"
PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElF"
    "TkSuQmCC"
)


def edited(after, *new, **answers):
    """A solved notebook with new cells below one of its own."""
    content = json.loads(notebook(solved=True, **answers))
    place = [cell["id"] for cell in content["cells"]].index(after) + 1
    content["cells"][place:place] = [
        {"cell_type": "code", "metadata": {}} | c for c in new
    ]
    return json.dumps(content)


def above_the_curve(source):
    return edited("check_log_location", {"source": source}, logistic_curve=CURVE)


FULL_MARKS = {
    "demo_name": edited("check_log_location", {"source": "print(show_encode_taxa)"}),
    "slow": above_the_curve(f"{IMPORT}\nimport time\ntime.sleep(60)"),
    "unittest": above_the_curve(f"{IMPORT}\nimport unittest\nunittest.main(argv=[''])"),
    "pylab": above_the_curve(f"%pylab inline\n{IMPORT}\nlinspace(0, 1)"),
    "partial": edited(
        "check_logistic_curve",
        {"source": "import functools as f\nlogistic_curve = f.partial(logistic_curve)"},
    ),
    "helper/work": above_the_curve("from helpers import expit"),
}
PICTURE = {"a b.png": {"image/png": PIXEL}}
TO_BE_READ = {
    "comment": edited("written", {"source": "# 这是中位数"}),
    "far_comment": edited("setup", {"source": "# 这是中位数"}),
    "pasted": edited(
        "written",
        {
            "cell_type": "markdown",
            "source": "![x](attachment:a%20b.png)",
            "attachments": PICTURE,
        },
    ),
    "inline": notebook(f"![](data:image/png;base64,{PIXEL})"),
    "emptied": notebook(" "),
    "in_question": notebook(**{"ps1-32": "The median."}),
    "on_paper/work": notebook(),
}


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    room = Classroom(tmp_path_factory.mktemp("waiting"))
    room.settings("[limits]\nseconds = 8")
    work = FULL_MARKS | TO_BE_READ | {"untouched": notebook(solved=True)}
    files = {"helper/helpers.py": IMPORT, "on_paper/answer.pdf": "%PDF"}
    room.grade({f"{name}.ipynb": data for name, data in work.items()} | files)
    return room


@pytest.mark.parametrize("student", FULL_MARKS)
def test_scratch_work_costs_nothing(marked, student):
    row = marked.rows()[student.partition("/")[0]]
    assert row["auto_score"] == "10"
    assert "NameError" not in row["notes"]


@pytest.mark.parametrize("student", TO_BE_READ)
def test_a_written_answer_in_any_form_waits_to_be_read(marked, student):
    row = marked.rows()[student.partition("/")[0]]
    assert (row["written"], row["final"]) == ("", "no")


def test_only_an_untouched_place_is_a_final_zero(marked):
    row = marked.rows()["untouched"]
    assert (row["written"], row["final"]) == ("0", "yes")


@pytest.mark.parametrize(
    ("student", "seen"),
    [
        ("pasted", PIXEL),
        ("inline", PIXEL),
        ("comment", "中位数"),
        ("in_question", "The median"),
    ],
)
def test_the_marker_sees_it(marked, student, seen):
    path = marked.root / "autograded" / student / PS1 / f"{PS1}.ipynb"
    assert seen in json.dumps(json.loads(path.read_bytes()), ensure_ascii=False)


def test_a_doubt_lasts_until_a_person_settles_it_and_returns_with_new_work(room):
    def final():
        return room.rows()["ann"]["final"]

    needs_a_helper = f"from helpers import expit\n{CURVE}"
    output = room.grade(
        {"ann.ipynb": notebook(solved=True, logistic_curve=needs_a_helper)}
    )
    assert "Not final" in output
    assert "No module named 'helpers'" in output
    assert (room.rows()["ann"]["auto_score"], final()) == ("8", "no")
    room.grade(None, "--again")
    assert final() == "no"

    room.mark_by_hand("ann", None, "check_logistic_curve")  # as Resolve does
    room.run("course", "report")
    assert final() == "yes"
    room.grade(None, "--again")
    assert final() == "yes"

    room.grade(
        {"ann.ipynb": notebook(solved=True, logistic_curve=f"{needs_a_helper}\n1")}
    )
    assert final() == "no"
    room.mark_by_hand("ann", 2, "check_logistic_curve")
    room.grade(None, "--again")
    assert (room.rows()["ann"]["total"], final()) == ("10", "yes")
