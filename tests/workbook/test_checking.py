import numbers
import subprocess
import sys

import jax.numpy as jnp
import pytest

from companion import check, hint, judge, once_solved
from tests.problems.answers.ps5_jacobians import rats


def test_check_shows_feedback_and_returns_points(capsys):
    points = check("positive", lambda z: (jnp.exp(z), -z))
    assert (type(points), points) == (float, 0.37)
    assert "inverse map" in capsys.readouterr().out


def test_the_environment_chooses_other_inputs(monkeypatch):
    def run_check():
        check("positive", lambda z: (jnp.exp(z), z))

    seeds = []
    monkeypatch.setattr(
        "companion.workbook.checking.judge",
        lambda name, answer, seed: seeds.append(seed) or judge(name, answer, seed=seed),
    )
    run_check()
    monkeypatch.setenv("COMPANION_SEED", "91")
    run_check()
    assert seeds == [0, 91]


@pytest.mark.parametrize(
    ("omitted", "title", "heading"),
    [
        (
            "hyper",
            "The Jacobian of `log_a` and `log_b` is missing",
            "The-silent-failure",
        ),
        ("logits", "The Jacobian of the logits is missing", "The-improper-failure"),
    ],
)
def test_the_missing_jacobian_is_the_one_named(omitted, title, heading):
    verdict = judge("rats_logdensity", lambda *args: rats(*args, **{omitted: 0}))
    assert verdict.title == title
    assert f"chapters/11_missing_jacobian.ipynb#{heading}" in verdict.message


def test_hints_come_one_at_a_time(capsys):
    shown = []
    for _ in range(4):
        hint("pull_back")
        shown.append(capsys.readouterr().out.count("Hint "))
    assert shown == [1, 2, 3, 3]


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(ValueError, match="Did you mean 'unit_interval'"):
        check("unit_intervall", print)


def test_once_solved_tells_a_stub_from_an_error(capsys):
    with once_solved():
        raise NotImplementedError()
    assert "once you have solved" in capsys.readouterr().out
    with once_solved():
        numbers.Real.__float__(1)  # a library's NotImplementedError
    assert "could not show its result" in capsys.readouterr().out
    with pytest.raises(KeyboardInterrupt), once_solved():
        raise KeyboardInterrupt


@pytest.mark.slow
@pytest.mark.parametrize("imports", ["jax, companion", "companion, jax"])
def test_float64_is_on_in_either_order(imports, monkeypatch):
    monkeypatch.delenv("JAX_ENABLE_X64")
    code = f"import {imports}; print(jax.numpy.ones(1).dtype)"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"float64"
