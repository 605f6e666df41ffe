"""Flags of copying: what makes one, what does not, and where it shows."""

import re

import pytest

from companion.course.authoring import private
from companion.course.copying import matching, sources
from companion.course.copying.fingerprints import prints
from companion.course.copying.matching import Answer, Work
from companion.course.gradebook.record import Record
from companion.notebooks import bundled
from tests.benchmarks.copying import copy, known, same, submissions
from tests.course.classroom import PS1, notebook, state
from tests.course.conftest import ATTACK
from tests.course.disguises import disguise, pad, reword
from tests.course.people.test_owners import GROUPS, team_work

PS3 = "ps3_diagnostics"
ESSAY = (
    "Picture a thousand of these beasts queuing at a weighbridge. Half fall below the "
    "figure that was reported and half above, yet the heavy half overshoots by far more "
    "than the light half undershoots, so the lorries we ordered will be too few. Digging "
    "up further skeletons only sharpens our aim at the wrong target."
)


@pytest.fixture(scope="module")
def honest():
    return submissions("tuning", PS3)


def flagged(works, name=PS3):
    found = matching.find(works, *known(name))
    return {w.name: [m.other.name for m in matches] for w, matches in found.items()}


@pytest.mark.parametrize("name", bundled())
def test_a_disguise_changes_no_fingerprint_and_the_solutions_are_found(name):
    [solutions], _ = known(name)
    hidden = copy(solutions, disguise)
    for question, answer in hidden.answers.items():
        before = solutions.answers[question].text
        assert answer.text != before
        assert (
            prints(answer.text, is_code=True).code == prints(before, is_code=True).code
        )
    assert flagged([hidden], name) == {"copy_0": [sources.PUBLIC]}


def test_obvious_answers_are_not_flagged(honest):
    assert flagged(honest) == {}


@pytest.mark.parametrize("name", [PS3, "ps6_blackjax"])
def test_nor_are_shared_phrases_or_many_usual_answers_even_in_a_seminar(name):
    works = submissions("apart_1", name)
    assert flagged(works, name) == flagged(works[10:], name) == {}


def test_short_answers_tell_when_every_one_is_the_same():
    works = submissions("apart_1", PS1)
    whole = copy(works[1], disguise)
    [match] = matching.find([*works, whole], *known(PS1), enough=25)[whole]
    nearly = copy(works[1], disguise, only=[*whole.answers][1:], onto=works[2])
    less = matching.Class([*works, nearly], *known(PS1)).compare(nearly, works[1])
    assert (match.other, match.is_whole, less.is_whole) == (works[1], True, False)
    assert match.weight >= matching.WHOLE * less.weight


@pytest.mark.parametrize("change", [same, disguise, pad])
def test_ten_copies_do_not_excuse_each_other(honest, change):
    copies = [copy(honest[6], change, seed) for seed in range(10)]
    assert {*flagged(honest + copies)} == {w.name for w in [honest[6], *copies]}


def test_most_of_a_class_may_have_taken_the_solutions(honest):
    copies = [copy(known(PS3)[0][0], disguise, seed) for seed in range(40)]
    assert flagged(honest + copies) == {w.name: [sources.PUBLIC] for w in copies}


def test_some_answers_are_enough(honest):
    some = ["split_rhat", "batch_mcse", "importance_loo"]
    mixed = copy(honest[6], disguise, only=some, onto=honest[0])
    [match] = matching.find([*honest[1:], mixed], *known(PS3))[mixed]
    assert (match.other, [a.question for a in match.answers]) == (honest[6], some)


def test_prose_is_found_with_words_changed(honest):
    other = copy(honest[0], reword, only=["written"])
    assert flagged([*honest, other])["copy_0"] == [honest[0].name]


def pair(text, mistake="", size=2):
    return [Work(str(i), {"waic": Answer(text, True, mistake)}) for i in range(size)]


def test_a_shared_oddity_tells_where_a_short_answer_does_not(honest):
    code = honest[6].answers["waic"].text
    odd = (
        "\n# my flatmate swears that this wobbly bit only works when you squash the "
        "chains flat first and then say a small prayer to the gods of rounding"
    )
    assert flagged(honest + pair(code)) == {}
    assert flagged(honest + pair(code + odd)) == {"0": ["1"], "1": ["0"]}

    def weight(works):
        found = matching.find(works, *known(PS3), enough=1)
        return found[works[0]][0].weight

    assert weight(pair(code, "No log")) == matching.MISTAKE * weight(pair(code))


def test_what_much_of_the_class_wrote_is_no_evidence(honest):
    some = ["split_rhat", "batch_mcse", "importance_loo"]
    many = [copy(honest[6], same, seed, some) for seed in range(60)]
    assert flagged(honest + many) == {}


def test_what_was_given_is_no_evidence():
    release, (_, given) = bundled()[PS3].release, known(PS3)
    for kind in ("code", "markdown"):
        text = "\n".join(c.source for c in release.cells if c.cell_type == kind)
        works = [Work(n, {"written": Answer(text, kind == "code")}) for n in "ab"]
        assert not matching.find(works, [], given)
        assert matching.find(works, [], frozenset())
    hinted = prints("n = draws.shape[1] // 2\ndraws.reshape(-1, n)", is_code=True).code
    assert hinted <= given


def test_a_helper_in_another_cell_is_part_of_the_answer():
    added = [("code", "def b(x):\n    return x"), ("code", "def a(x):\n    b(x)")]
    record = Record({}, {"waic": "waic = a"}, [*added, ("code", "def c(): 1")], [])
    [answer] = sources.answers(record, bundled()[PS3].release).values()
    assert re.findall(r"def (\w)", answer.text) == ["a", "b"]


@pytest.mark.parametrize(
    "odd",
    ["%time 1", "def f(:", "\0", "'''", "1+" * 9000 + "1", "0x" + "f" * 9000, "\f"],
)
def test_a_broken_line_hides_nothing_else(odd):
    line = "total = np.sum(x[1:] ** 2)"
    whole = prints(f"{odd}\n{line}  # é", is_code=True)
    assert prints(line, is_code=True).code <= whole.code


def test_the_solutions_are_flagged_and_keep_their_final_mark(graded):
    assert "ann (ps1_growth_curves): Possible copying: much in common" in graded.output
    graded.mark_by_hand("ann", 2)
    graded.run("course", "report")
    ann = graded.rows()["ann"]
    assert (ann["total"], ann["final"]) == ("12", "yes")
    assert ann["flags"].startswith("Possible copying: much in common with the public")
    for step in ("feedback", "autograded"):
        for path in graded.root.glob(f"{step}/*/*/*"):
            assert b"copying" not in path.read_bytes()


def test_a_flag_is_kept_until_the_work_changes(room, monkeypatch):
    room.grade({"ann.ipynb": notebook(ESSAY), "bo.ipynb": notebook(ESSAY.upper())})
    before, page = state(room.root), room.root / "copying" / PS1 / "ann.html"
    assert "with bo (in written)" in room.rows()["ann"]["flags"]
    with monkeypatch.context() as patch:
        patch.delattr(matching, "find")
        room.grade()
    page.with_name("flags.json").write_text("[")
    room.grade()
    assert state(room.root) == before
    room.grade({"bo.ipynb": notebook("My own.")})
    assert "copying" not in room.rows()["ann"]["flags"]
    assert not page.exists()


def test_teammates_are_not_flagged(room, monkeypatch):
    monkeypatch.setattr("tests.course.people.test_owners.A", notebook(ESSAY))
    room.roster(GROUPS)
    room.grade(team_work(room, "Canvas"))
    assert room.written("aash") == room.written("bbirk") == ESSAY
    assert "copying" not in "".join(room.column("flags").values())


def test_a_private_model_answer_and_reference_are_compared(room):
    room.settings("")
    for kind, name in [("written", "why"), ("function", "rate")]:
        room.run("course", "exercise", kind, name, "--set", "quiz")
    room.run("course", "release", "quiz")
    given = (room.root / "release/quiz/quiz.ipynb").read_text(encoding="utf-8")
    model = (
        "The other hospitals show what rates are plausible, and 12 operations can hardly "
        "tell 0 from 4%. More operations without a death would move the estimate."
    )
    room.grade({"ann.ipynb": given.replace("YOUR ANSWER HERE", model)})
    assert "your own solutions (in why)" in room.rows("quiz")["ann"]["flags"]

    entry = private.read(next(room.root.rglob("rate.py")))
    [own] = sources.solutions("quiz", room.root / "source/quiz/quiz.ipynb", [entry])
    assert "return (prior * a + data * y)" in own.answers["rate"].text


def test_the_report_links_to_evidence_that_stays_text(room, browser):
    text = f"{ESSAY} </pre>{ATTACK}"
    room.grade(room.zip({f"{n}.ipynb": notebook(text) for n in ("<b>é #1", "bo")}))
    page = browser.new_page()
    page.goto((room.root / "report.html").as_uri())
    page.get_by_text("Side by side").first.click()
    left, right = page.locator("pre").all()
    assert left.inner_text() == right.inner_text() == text
    assert left.bounding_box()["y"] == right.bounding_box()["y"]
    assert "queuing at a weighbridge" in left.locator("mark").first.inner_text()
    assert page.locator("script, img, b").count() == 0
