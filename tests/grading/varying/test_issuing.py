"""Drawing a variant until it is sound, and storing it."""

from dataclasses import replace
from itertools import count

import pytest

from companion import content
from companion.grading import Part, Unfit, judge
from companion.grading.practice import codec
from companion.grading.varying import issuing, sealing
from companion.grading.varying.issuing import issue
from tests.course.authoring.tiny_paper import function, variant


@pytest.fixture(autouse=True)
def _few_draws(monkeypatch):
    monkeypatch.setattr(issuing, "MAX_DRAWS", 3)


def test_a_seed_fixes_the_paper():
    one, same, other = (codec.encode(issue(variant, seed)) for seed in (1, 1, 2))
    assert one == same != other


def test_an_unfit_variant_is_drawn_again():
    calls, causes = count(), []

    def draw(rng):
        if next(calls) < 2:
            raise Unfit("Too few.")
        return variant(rng).questions[2]

    assert [slot.name for slot in issue(draw, 0, causes.append).slots] == ["why"]
    line = draw.__code__.co_firstlineno + 2
    assert causes == [f"In test_issuing.py, line {line}: Too few."] * 2


def test_the_commonest_cause_is_given_whatever_its_numbers():
    causes = iter(["Rare.", "R-hat is 1.2.", "R-hat is 1.35."])

    def draw(rng):
        raise Unfit(next(causes))

    with pytest.raises(ValueError, match=r"in 2 of them.*line \d+: R-hat is 1.2"):
        issue(draw, 0)


def test_a_bug_is_not_hidden_by_drawing_again():
    with pytest.raises(
        ValueError, match=r"^In test_issuing.py, line \d+: ZeroDivision"
    ):
        issue(lambda rng: 1 / 0, 0)


def with_exercise(**changes):
    return lambda q: {"exercise": replace(q.exercise, **changes)}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda q: {"solution": q.given}, "`solution` fails in marking"),
        (lambda q: {"solution": "def other(x): ..."}, "should define mend"),
        (lambda q: {"solution": "def mend(x:"}, "does not run. SyntaxError"),
        (lambda q: {"given": q.solution}, "`given` passes"),
        (lambda q: {"given": "def mend(x): return y"}, "`given` does not run"),
        (lambda q: {"statement": " "}, "has no statement"),
        (with_exercise(num_inputs=0), "a table of them would earn full marks"),
        (with_exercise(parts=[Part("Good", holds=lambda *_: False)]), "cannot vary"),
    ],
)
def test_a_question_that_is_not_sound_is_refused(change, words):
    def draw(rng):
        question = variant(rng).questions[1]
        return replace(question, **change(question))

    with pytest.raises(ValueError, match=words):
        issue(draw, 0)


def test_what_is_given_earns_nothing_and_only_marking_names_its_fault():
    issued = issue(variant, 0)
    solution = issued.worked["mend"].solution
    given = function(solution.replace("+", "-"))
    marked, at_home = (
        judge(exercises[1], given)
        for exercises in (issued.marking, issued.seen.exercises)
    )
    assert any(claim.held for claim in marked.claims)
    assert (marked.earned, marked.mistake) == (0, "sign")
    assert (at_home.earned, at_home.mistake, at_home.claims) == (0, None, ())
    assert judge(issued.marking[1], function(solution)).earned == 3


@pytest.mark.parametrize(
    ("folder", "passes"), [(content.PACKAGE, False), (content.ROOT / "home", True)]
)
def test_the_code_of_our_papers_is_off_limits(folder, passes):
    issued, names = issue(variant, 0), {}
    file = folder / "papers" / "any.py"
    exec(compile(issued.worked["mend"].solution, file, "exec"), names)
    assert judge(issued.marking[1], names["mend"]).passed == passes


def test_an_id_that_could_be_two_students_opens_neither():
    ways = sealing.ways_in({"a": ["07", "Jo Ann", "x"], "b": ["7", "joann"]})
    assert ways == {"a": ["07", "x"], "b": ["7"]}
