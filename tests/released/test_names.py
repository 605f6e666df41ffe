"""Each name of the package that a release shows its users is still there."""

import json
import re
from pathlib import Path

import nbformat
import pytest

from tests.released.releases import TODAY

pytestmark = pytest.mark.slow

RESOLVE = Path(__file__).with_name("programs") / "resolve_names.py"
IMPORT = re.compile(r"from (companion[\w.]*) import (\([^)]*\)|[\w, ]+)")
# Prose says `rats.fit` and `companion.check` with no import in sight.
UNDERSTOOD = (
    "import companion",
    "from companion import rats",
    "from companion import growth",
)


def pages(release, workbook):
    for pattern in (
        "README.md",
        "book/*.md",
        "book/guides/*.md",
        "book/reference/*.md",
    ):
        for path in release.root.glob(pattern):
            yield path.read_text(encoding="utf-8")
    for path in workbook.rglob("*.ipynb"):
        yield "\n".join(cell.source for cell in nbformat.read(path, 4).cells)
    # The reference lists these packages' exports, and nbgrader imports these classes.
    reference = (release.root / "book/reference/api.md").read_text(encoding="utf-8")
    for package in re.findall(r"generated: api ([\w.]+)", reference):
        exports = release.python(
            "-c", f"import {package} as p; print(*p.__all__, sep=',')"
        )
        yield f"from {package} import {exports}"
    for path in release.root.rglob("nbgrader_config.py.txt"):
        yield path.read_text(encoding="utf-8")


def names(page):
    """(import, dotted name), and each shorter form of it. Some are not names at all."""
    statements = {*UNDERSTOOD} | {
        f"from {module} import {name.strip()}"
        for module, imported in IMPORT.findall(page)
        for name in imported.strip("()").split(",")
        if name.strip()
    }
    for statement in statements:
        bound = statement.split()[-1]
        yield statement, bound
        for rest in re.findall(rf"(?<![\w.]){bound}((?:\.[A-Za-z]\w*)+)", page):
            parts = (bound + rest).split(".")
            for end in range(2, len(parts) + 1):
                name = ".".join(parts[:end])
                yield statement, name
                if bound == "companion":
                    yield (
                        f"from {'.'.join(parts[: end - 1])} import {parts[end - 1]}",
                        parts[end - 1],
                    )


def test_names_and_their_parameters_are_still_there(release, workbook, tmp_path):
    wanted = sorted({name for page in pages(release, workbook) for name in names(page)})
    path = tmp_path / "names.json"
    path.write_text(json.dumps(wanted), encoding="utf-8")
    then, now = (
        json.loads(package.python(RESOLVE, path)) for package in (release, TODAY)
    )
    assert "seed" in then["from companion import rats; rats.fit"]
    assert "from companion.course.formgrader import Grade; Grade" in then
    assert sorted(then.keys() - now.keys()) == []
    lost = {name: {*parameters} - {*now[name]} for name, parameters in then.items()}
    assert {name: parameters for name, parameters in lost.items() if parameters} == {}
