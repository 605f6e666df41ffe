"""The files to start from."""

import tomllib

import pytest

from tests.course.classroom import companion


def start(room, name, problem_set="quiz", kind="written", fails=False):
    return room.run("course", "exercise", kind, name, "--set", problem_set, fails=fails)


def settings(room):
    return tomllib.loads((room.root / "course.toml").read_text(encoding="utf-8"))


def test_it_is_named_in_the_settings_whose_comments_stay(room):
    companion("course", "new", room.root, "--set", "ps1")
    for name, problem_set in [("a", "quiz"), ("b", "quiz"), ("c", "ps1"), ("d", "ps1")]:
        assert "course.toml" not in start(room, name, problem_set)
    assert settings(room)["private"] == {
        "quiz": ["a.py", "b.py"],
        "ps1_growth_curves": ["c.py", "d.py"],
    }
    assert settings(room)["sets"] == ["ps1_growth_curves", "quiz"]
    assert (
        "# What one cell or answer may use." in (room.root / "course.toml").read_text()
    )


def test_settings_that_it_cannot_edit_are_left_for_a_person(room):
    room.settings(text := 'private.quiz = ["a.py"]')
    assert 'add "b.py" to the list quiz under [private]' in start(room, "b")
    assert (room.root / "course.toml").read_text().endswith(text)


@pytest.mark.parametrize(
    ("kind", "name", "problem_set", "words"),
    [
        ("written", "mine", "quiz", "exists already"),
        ("essay", "other", "quiz", "only log_density"),
        ("written", "../other", "quiz", "a function's name"),
        ("written", "lambda", "quiz", "a function's name"),
        ("written", "waic", "quiz", "an exercise of the book"),
        ("written", "other", "My quiz", "small letters"),
    ],
)
def test_bad_input_writes_nothing(room, kind, name, problem_set, words):
    room.settings("")
    (room.root / "mine.py").write_text("# Mine")
    assert words in start(room, name, problem_set, kind, fails=True)
    assert {p.name for p in room.home.rglob("*.py")} == {
        "mine.py",
        "nbgrader_config.py",
    }
    assert (room.root / "mine.py").read_text() == "# Mine"
    assert settings(room) == {"version": 1}


@pytest.mark.parametrize("kind", ["reported_numbers", "prior_beliefs"])
def test_the_kinds_that_the_guide_does_not_start_are_sound_as_they_stand(room, kind):
    room.settings("")
    start(room, "mine", kind=kind)
    assert "is sound" in companion("course", "prove", room.root / "mine.py")
