"""Every exercise accepts right answers, and rejects and names wrong ones."""

import random
from functools import partial

import pytest

from companion import content, judge
from companion.grading import prove
from companion.problems.registry import SET_OF, find, section_of
from tests.problems import mutation, solved

pytestmark = pytest.mark.parametrize("name", SET_OF)


@pytest.mark.slow
def test_exercise_is_sound(name):
    others = solved.samples(name).RIGHT[name]
    assert len(others) >= 2
    prove(find(name), solved.solution(name), *others, seeds=[0])


@pytest.mark.slow
def test_mistakes_are_named_however_they_are_written(name):
    for mistake, answer in solved.samples(name).WRONG[name].items():
        verdict = judge(name, answer)
        assert verdict.mistake == mistake, verdict.message
        assert verdict.score < 1


def test_a_sample_of_mutants_is_rejected(name):
    mutants = mutation.mutants(name)
    sample = random.Random(0).sample(sorted(mutants), min(3, len(mutants)))
    survivors = {line for line in sample if mutation.survives(name, mutants[line])}
    equivalent = solved.samples(name).EQUIVALENT.get(name, {})
    assert survivors <= set(equivalent) <= set(mutants)


def test_the_reference_itself_earns_nothing(name):
    reference = find(name).reference
    verdict = judge(name, lambda *args, **kwargs: reference(*args, **kwargs))
    assert (verdict.score, verdict.title) == (0, "This answer calls the reference")


def test_the_formula_of_its_slips_is_off_limits(name):
    exercise = find(name)
    formulas = {
        m.answer.func for m in exercise.mistakes if isinstance(m.answer, partial)
    }
    assert formulas <= {exercise.reference, *exercise.off_limits}


def test_its_cell_is_worth_its_points(name):
    cell = solved.cells(SET_OF[name])[f"check_{name}"]
    assert cell.metadata.nbgrader.points == find(name).points
    assert cell.source == f'from companion import check\n\ncheck("{name}", {name})'


def test_its_section_is_known_without_importing_it(name):
    assert section_of(name) == find(name).section


def test_its_links_lead_to_headings_in_the_book(name):
    exercise = find(name)
    for section in {
        exercise.section,
        *(m.section or exercise.section for m in exercise.explained),
    }:
        chapter = content.BOOK / "chapters" / f"{section.chapter}.md"
        assert f"## {section.heading}" in chapter.read_text("utf-8").splitlines()
