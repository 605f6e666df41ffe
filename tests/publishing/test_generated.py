"""The pages that are written from the code."""

import inspect
import re

from companion import content
from companion.grading.judging.inexact import SYMPTOMS
from companion.problems.registry import SET_OF, find
from companion.publishing import handouts
from companion.publishing.generated import REQUEST, expand
from companion.publishing.reference import meanings, offered, whole_name

API = (content.BOOK / "reference" / "api.md").read_text(encoding="utf-8")


def test_the_catalogue_has_every_mistake_and_its_link():
    page = expand("<!-- generated: mistakes -->")
    listed = sum(len(find(name).explained) for name in SET_OF)
    assert page.count("\n: ") == listed + len(SYMPTOMS)
    assert "(../chapters/11_missing_jacobian.md#the-silent-failure)" in page


def test_the_commands_come_with_their_options():
    page = expand("<!-- generated: commands -->")
    assert "## `companion fit rats`" in page
    assert "`--no-open`" in page
    assert "--help" not in page


def test_a_function_comes_with_its_call_and_its_example():
    page = expand("Before.\n\n<!-- generated: api companion -->")
    assert page.startswith("Before.")
    assert "judge(exercise, answer, *, seed=0, shrink=True)" in page
    assert "```pycon\n>>> import jax.numpy as jnp" in page


def test_an_entry_has_its_whole_name_and_each_argument_with_its_values():
    page = expand("<!-- generated: api companion.growth fit -->")
    assert page.startswith("### `growth.fit`\n\n```python\ngrowth.fit(\n    data=None,")
    assert (
        '**curve**: `"loglinear"` or `"logistic"`, by default `"loglinear"`. A' in page
    )
    assert '**priors**: `"scaled"` or `"published"` or `Priors`' in page


def test_every_argument_is_explained():
    unexplained = []
    for kind, request in REQUEST.findall(API):
        if kind == "api" and not request.startswith("companion.grading"):
            module, *names = request.split()
            for name, member in offered(module, *names).items():
                name = whole_name(module, name)
                words = re.findall(r"\w+", inspect.getdoc(member))
                unexplained += [
                    f"{name}: {argument}"
                    for argument in inspect.signature(member).parameters
                    if argument not in {*words, *meanings(name, member)}
                ]
    assert unexplained == []


def test_the_reference_has_all_that_the_chapters_and_problem_sets_call():
    listed = set(re.findall(r"(?m)^### `(.+)`$", expand(API)))
    called = set()
    for path in [*content.chapters(), *content.problem_sets()]:
        text = path.read_text(encoding="utf-8")
        for module, names in re.findall(
            r"from (companion[\w.]*) import ([\w, ]+)", text
        ):
            for name in names.split(", "):
                for rest in re.findall(rf"(?<![\w.]){name}((?:\.\w+)*)\(", text):
                    called.add(whole_name(module, name) + rest)
    assert {"growth.exact.means", "rats.fitting.to_fit", "check"} < called
    assert called - listed == {"nuts.init", "nuts.step"} & called  # BlackJAX's own


def test_a_problem_set_is_shown_with_the_links_of_the_site(tmp_path):
    name = "sets/ps5_jacobians"
    page = handouts.page(name, handouts.notebook(name, tmp_path))
    assert page.startswith("# Problem set 5")
    assert "](../chapters/09_change_of_variables.md" in page
    assert "def unit_interval(z):" in page
