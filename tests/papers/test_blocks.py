"""What papers 1 and 2 are made of. Each way of writing a model must give the same one."""

import re
from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pymc as pm
import pytest
from scipy import stats

from companion.grading import judge
from companion.models.explain.families import BY_NAME
from companion.models.formulas.lines import VALUE, Line
from companion.papers import code, design, faults, paper1, paper2, simulating, telling
from companion.papers.paper1 import beliefs, comparison
from companion.papers.paper2 import transform
from companion.papers.simulating import Cast, Truth
from companion.papers.stories import STORIES

EFFORTS = range(5, 9)
PARAMETERS = {
    "Normal": {"mu": 0.3, "sigma": 1.7},
    "HalfNormal": {"sigma": 1.7},
    "LogNormal": {"mu": 0.3, "sigma": 0.6},
    "StudentT": {"mu": 0.3, "sigma": 1.7, "nu": 9},
    "Exponential": {"lam": 1.7},
    "Gamma": {"alpha": 2.5, "beta": 1.7},
    "Beta": {"alpha": 2.5, "beta": 1.7},
    "Uniform": {"lower": 0.1, "upper": 1.7},
    "Poisson": {"mu": 2.5},
    "Binomial": {"n": 7, "p": 0.3},
    "NegativeBinomial": {"mu": 2.5, "alpha": 1.7},
}


def designs(count):
    rngs = map(np.random.default_rng, range(count))
    return [(rng, design.draw(rng, EFFORTS)) for rng in rngs]


def line_of(family):
    slots = {slot: str(value) for slot, value in PARAMETERS[family].items()}
    return Line("x", "unknown", family, {VALUE: "x", **slots})


@pytest.mark.parametrize("family", code.LOG_DENSITY)
def test_each_density_in_jax_is_that_of_the_formulas(family):
    line = line_of(family)
    x = np.array([1, 4] if family in [*PARAMETERS][-3:] else [0.2, 0.9])
    ours = eval(code.spelt(code.term(line), "jax"), code.define("", code.JAX), {"x": x})
    parameters = (PARAMETERS[family][k] for k in BY_NAME[family].parameters)
    right = BY_NAME[family].logpdf(x, *parameters)
    assert np.ptp(ours - right) < 1e-9


@pytest.mark.parametrize("family", code.DRAW)
def test_each_draw_in_numpy_is_that_of_pymc(family):
    line = line_of(family)
    first, value = next(iter(PARAMETERS[family].items()))
    names = {"rng": np.random.default_rng(0), "many": np.full(4000, value)}
    ours = eval(code.drawn(line.but({f"{first}=": "many"})), names)
    many = getattr(pm, family).dist(**PARAMETERS[family], size=4000)
    theirs = pm.draw(many, random_seed=1, mode="FAST_COMPILE")
    assert stats.ks_2samp(ours, theirs).pvalue > 1e-5


def test_models_differ_in_structure_and_every_story_is_told():
    drawn = [model for _, model in designs(600)]
    assert len({str(model.structure) for model in drawn}) > 200
    assert {model.story for model in drawn} == {*STORIES}
    assert {model.structure["varying"] for model in drawn} == {
        "intercepts",
        "slopes",
        "intercepts and slopes",
    }


def test_every_statement_is_whole_and_every_table_is_possible():
    for rng, model in designs(120):
        cast, rival = Cast.draw(rng), comparison.rival(rng, model)
        texts = [
            telling.setting(model, cast.groups, "paper.data"),
            telling.in_words(model),
            beliefs.question(rng, model).statement,
        ]
        prose = re.sub(r"\$\$.*?\$\$|\$.*?\$|`.*?`", "X", " ".join(texts), flags=re.S)
        assert not re.search(r"[{}]|None|\bnan\b| [.,]|\w  \w", prose), prose
        assert "simulated" in prose
        assert rival.design.lines != model.lines
        for line in model.lines:
            assert line.role != "unknown" or f"`{line.name}`" in telling.variables(
                model
            )

        table = simulating.table(rng, model, Truth.draw(rng, model), cast)
        sizes = table.groupby(model.story.group).size()
        assert len(sizes) == cast.groups
        assert sizes.idxmin() == cast.small
        assert (table >= 0).all(axis=None)
        assert table[model.story.y].nunique() > 5
        assert not {*table} & {x.name for x in model.lines if x.role != "observed"}


def test_every_fault_changes_one_line():
    for _, model in designs(100):
        for centred in (True, False):
            right = replace(model, centred=centred)
            planted = faults.in_lines(right)
            assert planted
            for fault in planted:
                pairs = zip(fault.faulty, right.lines, strict=True)
                assert sum(one != other for one, other in pairs) == 1, fault.words


def test_each_log_det_is_that_of_automatic_differentiation():
    kinds = {}
    for seed in range(300):
        density = paper2._draw(np.random.default_rng(seed), EFFORTS)
        kinds.setdefault(
            (density.coordinates.kind, density.coordinates.spread), density
        )
    assert {"dependent bound", "mean and concentration", "interval", "softplus"} <= {
        move for kind, _ in kinds for move in kind.split(", ")
    }
    for density in kinds.values():
        question = transform.question(density.design, density.coordinates)
        to_parameters = code.define(question.solution, code.JAX)["to_parameters"]
        z = jnp.array([0.7, -1.3])
        slopes = jax.jacfwd(lambda z, f=to_parameters: jnp.stack(f(*z)[:2]))(z)
        assert np.isclose(np.linalg.slogdet(slopes).logabsdet, to_parameters(*z)[2])
        assert np.allclose(question.exercise.reference(0.7, -1.3), to_parameters(*z))


@pytest.mark.parametrize(("rng", "model"), designs(6))
def test_worked_priors_meet_their_beliefs_and_vague_ones_do_not(rng, model):
    def vague():
        with pm.Model() as priors:
            (
                pm.Normal("mu", 0, 1000),
                pm.Normal("beta", 0, 100),
                pm.HalfNormal("tau", 100),
            )
        return priors

    exercise = (question := beliefs.question(rng, model)).exercise
    worked = code.define(f"\n{question.solution}", exercise.imports)["choose_priors"]
    assert judge(exercise, worked).passed
    assert judge(exercise, vague).earned == 0


def test_the_two_models_of_a_paper_are_about_the_same_work_for_all():
    for rng, own in designs(100):
        assert abs(own.effort + paper1.colleague(rng, own).effort - paper1.EFFORT) <= 1
