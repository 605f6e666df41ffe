"""The checker's fingerprint holds what can change a mark, and little else."""

import subprocess
import sys
from pathlib import Path

import pytest

from companion.content import PACKAGE
from companion.course.authoring.catalogue import checker
from companion.problems import fingerprint

# In a new process, load the marker and probe every exercise's reference.
SCRIPT = """
import sys
import companion.notebooks.marker, companion.sandbox.shell
from companion.grading.judging.assessment import cases_for
from companion.grading.judging.observation import observe
from companion.problems.registry import SET_OF, find

for exercise in map(find, SET_OF):
    assert observe(exercise.probe, exercise.reference, cases_for(exercise, 0)[:1]).outputs
for name, module in list(sys.modules.items()):
    if name.partition(".")[0] == "companion":
        print(module.__file__)
"""


@pytest.mark.slow
def test_it_holds_all_that_the_checks_import_and_no_other_case_study_code():
    printed = subprocess.check_output([sys.executable, "-c", SCRIPT], text=True)
    imported = {Path(line).resolve() for line in printed.splitlines()}
    counted = {path for path in fingerprint.sources() if path.suffix == ".py"}
    assert imported - counted == set()
    assert {p for p in counted - imported if p.parent.name == "solvers"} == set()
    assert {p for p in counted if p.stem in ("plots", "style", "slider")} == set()
    assert PACKAGE / "rats" / "rat_tumours.csv" in fingerprint.sources()


def test_another_version_of_a_library_is_another_checker(monkeypatch):
    hashes = {checker.__wrapped__()}
    libraries = ["numpy", "scipy", "jax", "pymc", "pytensor", "blackjax", "hypothesis"]
    for changed in [None, *libraries]:
        monkeypatch.setattr(fingerprint, "version", lambda n, c=changed: str(n == c))
        hashes.add(checker.__wrapped__())
    assert len(hashes) == len(libraries) + 2
