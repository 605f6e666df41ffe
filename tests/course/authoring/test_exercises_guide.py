"""The page on exercises, followed from nothing to a graded class with every kind.

The answers are model-written, from the generated statements.
"""

import shlex
from pathlib import Path

import nbformat
import pytest

from tests.course import guide
from tests.course.authoring.students import copy, page, run, save, stripped
from tests.course.classroom import CONFINEMENT, companion

pytestmark = pytest.mark.slow

RIGHT = {
    "pumps": """
def pumps(position, y, t):
    z, w = position["log_beta"], position["log_rate"]
    beta, rate = jnp.exp(z), jnp.exp(w)
    prior = -beta + jnp.sum(2 * z + w - beta * rate)
    return prior + jnp.sum(y * w - rate * t) + z + jnp.sum(w)""",
    "build_pumps": """
def build_pumps(y, t):
    with pm.Model() as model:
        beta = pm.Exponential("beta", 1)
        rate = pm.Gamma("rate", alpha=2, beta=beta, shape=len(t))
        pm.Poisson("y", t * rate, observed=y)
    return model""",
    "simulate_pumps": """
def simulate_pumps(rng, t):
    beta = rng.exponential()
    rate = rng.gamma(2, 1 / beta, len(t))
    return {"beta": beta, "rate": rate, "y": rng.poisson(rate * t)}""",
    "fit_pumps": """
def fit_pumps(y, t):
    beta = np.linspace(0.001, 80, 20_000)[:, None]
    log_p = -beta[:, 0] + (2 * np.log(beta) - (y + 2) * np.log(beta + t)).sum(axis=1)
    p = np.exp(log_p - log_p.max())
    p, beta = p / p.sum(), beta[:, 0]
    return {"first": p @ ((y[0] + 2) / (beta + t[0])), "beta": p @ beta}""",
    "shrink": guide.SAVED["mine.py"],
}
# Each has one mistake or two: what is changed, and words of the feedback on it.
MISTAKES = {
    "pumps": [
        ("rate * t)", "rate * t / 1000)", "is taken to be in hours"),
        (" + z + jnp", " + jnp", "Recall Tuesday"),
    ],
    "build_pumps": [('"beta", 1', '"beta", 3', "where the model has 1")],
    "simulate_pumps": [("1 / beta", "beta", "rate for scale")],
    "fit_pumps": [("p @ beta}", "-p @ beta}", "has the wrong sign")],
    "shrink": [("weight * y / n + (1 - weight) * a / (a + b)", "y / n", "is ignored")],
}
WRONG = dict(RIGHT)
for name, changes in MISTAKES.items():
    for old, new, _ in changes:
        WRONG[name] = WRONG[name].replace(old, new)
WORDS = [words for changes in MISTAKES.values() for *_, words in changes]


def test_from_nothing_to_a_graded_class(room, monkeypatch):
    monkeypatch.chdir(room.home)
    room.root, said = Path("stats").resolve(), []
    pumps, paths = room.root / "pumps.py", {v: k for k, v in guide.SAVED.items()}
    for language, code in guide.blocks("exercises.md"):
        if code in paths:
            Path(paths[code]).write_text(code, encoding="utf-8")
        elif language == "python" and code.startswith('"""'):
            assert code == pumps.read_text()
        elif language == "python":
            pumps.write_text(pumps.read_text().rpartition("EXERCISE")[0] + code)
        for _, *words in (
            map(shlex.split, code.splitlines()) if language == "sh" else ()
        ):
            if words[0] == "grade":
                work = {"ann": copy(room, **RIGHT), "bo": copy(room, **WRONG)}
                work["cy"] = copy(
                    room, **{k: f"{v}\n# Mine." for k, v in RIGHT.items()}
                )
                files = {f"{k}.ipynb": nbformat.writes(v) for k, v in work.items()}
                room.folder(files, "submissions")
            said.append(companion(*words, *CONFINEMENT * (words[0] == "grade")))

    said = "\n".join(said)
    for words in ("pumps is sound.", '`"log_beta"`', "shrink: 2 of 2 points. Right."):
        assert words in said
    assert "report is sound." in said
    assert "Students can check it on only" not in said
    assert "no check" not in said
    ann, bo = room.rows("quiz")["ann"], room.rows("quiz")["bo"]
    assert (ann["auto_score"], ann["total_max"], ann["final"]) == ("17", "20.5", "yes")
    assert ann["notes"] == ""
    flags = room.rows("quiz")["cy"]["flags"]
    assert flags.startswith("Possible copying: much in common with ann")
    assert [words for words in WORDS if words not in page(room, "bo")] == []

    def shown(answers):
        return " ".join(run(copy(room, **answers), skip=["draw_update"]).split())

    assert shown(RIGHT).count("points. Right.") == len(RIGHT)
    at_home = shown(WRONG)
    assert [words for words in WORDS if words not in at_home] == []
    checked = companion("check", save(room, stripped(copy(room, **WRONG))))
    for name in RIGHT:
        assert float(bo[name]) < float(ann[name])
        heading = f"{name}: {bo[name]} of {ann[name]} points"
        assert heading in at_home
        assert heading in checked
