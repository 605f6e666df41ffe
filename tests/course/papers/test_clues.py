"""Among hundreds of variants, a copy is traced, and an accident is not taken for one."""

from types import SimpleNamespace

import numpy as np
import pytest

from companion.course.copying import sources
from companion.course.copying.clues import Attempt, Index
from companion.course.copying.matching import Answer, Work, find
from companion.course.reports.fairness import by_structure
from companion.grading.kinds.numbers.key import Band
from companion.grading.varying.issued import Issued, Seen, Slot, Worked

SIZE = 500
MODEL = """def model(data):
    m = pm.{}("m", {}, {})
    s = pm.HalfNormal("s", {})
    return pm.Normal("y", m, s, observed=data["column{}"] / {})"""


def issued(code, bands=None):
    numbers = {key: round(band.value, 3) for key, band in (bands or {}).items()}
    solutions = {"model": code, "report": f"def report(): return {numbers}"}
    keys = {"model": None, "report": SimpleNamespace(right=bands)}
    return Issued(
        tuple(Slot(name, "", 1, "code", "", "", False) for name in keys),
        Seen("", {}, {"model": code, "report": ""}, ()),
        tuple(
            SimpleNamespace(name=k, key=lambda _, v=v: v, hints=())
            for k, v in keys.items()
        ),
        {name: Worked(text, "", "", {}) for name, text in solutions.items()},
        {},
        {},
    )


def drawn(rng, values):
    family = rng.choice(["Normal", "Cauchy", "Laplace"])
    constants = rng.choice(values, 3)
    code = MODEL.format(family, *constants, rng.integers(8), rng.integers(5, 30))
    return issued(code, {k: Band(rng.uniform(0.1, 1), 0.06) for k in "abc"})


@pytest.fixture(scope="module")
def variants():
    rng = np.random.default_rng(0)
    return {f"s{i}": drawn(rng, np.arange(3, 40) / 10) for i in range(SIZE)}


@pytest.fixture(scope="module")
def index(variants):
    return Index(variants.items(), lambda id: "")


def suspects(index, variants, student, code="", numbers=None):
    name = "report" if numbers else "model"
    attempt = Attempt.of(variants[student], name, code, numbers or {})
    return index.suspects({name: attempt}, [student])


def pasted(index, variants):
    """For 50 students who paste the next one's model: that one, and the suspects."""
    for i in range(0, 100, 2):
        code = variants[f"s{i + 1}"].worked["model"].solution
        yield f"s{i + 1}", suspects(index, variants, f"s{i}", code)


def test_one_pasted_answer_with_rare_constants_is_traced_to_its_source():
    rng = np.random.default_rng(0)
    variants = {f"s{i}": drawn(rng, np.arange(300, 4000) / 1000) for i in range(SIZE)}
    for source, found in pasted(Index(variants.items(), lambda id: ""), variants):
        assert found == [source]


def test_a_few_constants_that_many_have_are_no_evidence_in_a_large_class(
    index, variants
):
    assert not any(found for _, found in pasted(index, variants))


def test_wrong_numbers_often_fit_some_key_and_that_is_no_evidence(index, variants):
    rng, fitting = np.random.default_rng(1), 0
    keys = [variant.marking[1].key(0).right for variant in variants.values()]
    for student in [*variants][:200]:
        numbers = dict(
            zip("abc", rng.uniform(0.1, 1, 3).round(3).tolist(), strict=True)
        )
        fitting += any(all(key[k].holds(numbers[k]) for k in key) for key in keys)
        assert not suspects(index, variants, student, numbers=numbers)
    assert fitting > 50


def test_numbers_are_traced_by_the_digits_that_a_classmate_handed_in(variants, index):
    bands = variants["s1"].marking[1].key(0).right
    theirs = {key: band.value + 0.0123 for key, band in bands.items()}
    copied = {key: round(x, 3) for key, x in theirs.items()}
    assert not suspects(index, variants, "s0", numbers=copied)
    knowing = Index(variants.items(), lambda id: str(theirs) * (id == "s1"))
    assert suspects(knowing, variants, "s0", numbers=copied) == ["s1"]


@pytest.mark.parametrize("slip", [("2.5", "3.5"), ("Normal", "Cauchy"), ("12", "21")])
def test_one_slip_that_makes_a_classmates_solution_is_no_evidence(slip):
    own = MODEL.format("Normal", 2.5, 1.5, 0.7, 1, 12)
    variants = {"ann": issued(own), "bo": issued(own.replace(*slip, 1))}
    index = Index(variants.items(), lambda id: "")
    assert not suspects(index, variants, "ann", own.replace(*slip, 1))


def test_code_that_a_students_own_paper_gave_is_no_sign_of_copying():
    code = "\n".join(f"x{i} = np.log{i}(y * {i}) - z[{i}] / {i + 9}" for i in range(20))
    answers = {"model": Answer(code, True)}
    given = sources.given_to(issued(code), answers.values())
    for own, flagged in [(frozenset(), 2), (given, 0)]:
        works = [Work(name, answers, given=own) for name in ("ann", "bo")]
        assert len(find(works, [], frozenset())) == flagged


def test_a_harder_kind_stands_out_and_a_kind_that_is_not_does_not():
    structures = {
        f"s{i}": {"link": "ab"[i % 2], "prior": "xyz"[i % 3]} for i in range(60)
    }
    marks = {s: 8 - 2 * (i % 2) + i % 5 / 2 for i, s in enumerate(structures)}
    odd = [k for k in by_structure(marks, structures) if k.stands_out]
    assert [(k.value, k.students, round(k.gap, 9)) for k in odd] == [
        ("b", 30, -2),
        ("a", 30, 2),
    ]
