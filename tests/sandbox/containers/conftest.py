import json
import sys

import pytest

from tests.course.classroom import Classroom

# It notes each command, fails those that are listed as broken, and runs a container's
# program right here.
STAND_IN = """#!{python} -S
import json, os, pathlib, sys
home, words = pathlib.Path(__file__).parent, sys.argv[1:]
name = pathlib.Path(__file__).name
with (home / "commands").open("a") as log:
    print(json.dumps(words), file=log)
for broken in (home / f"broken-{{name}}-{{words[0]}}", home / f"broken-{{name}}-serve"):
    if broken.exists() and ("serve" not in broken.name or "serve()" in words[-1]):
        sys.exit(broken.read_text() + "\\nRun 'docker run --help' for more information")
if words[0] == "image":
    sys.exit(not (home / words[-1].replace("/", "-")).exists())
if words[0] == "build":
    (home / words[2].replace("/", "-")).touch()
if words[0] == "run":
    os.execv({python!r}, [{python!r}, *words[-2:]])
"""


class Engines:
    """Stand-ins for Docker and Podman, which are the only programs on the path."""

    def __init__(self, home):
        self.home = home
        for name in ("docker", "podman"):
            (home / name).write_text(STAND_IN.format(python=sys.executable), "utf-8")
            (home / name).chmod(0o755)

    def fail(self, name, command, words):
        (self.home / f"broken-{name}-{command}").write_text(words, "utf-8")

    def mend(self):
        for path in self.home.glob("broken-*"):
            path.unlink()

    def commands(self, first):
        lines = (self.home / "commands").read_text("utf-8").splitlines()
        return [words for words in map(json.loads, lines) if words[0] == first]


@pytest.fixture
def engines(tmp_path, monkeypatch):
    if sys.platform != "linux":
        pytest.skip("The stand-ins run a container's program, which needs Linux.")
    (home := tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(home))
    for name in ("CONTAINER", "BASE_IMAGE", "LIBRARIES"):
        monkeypatch.delenv(f"COMPANION_{name}", raising=False)
    return Engines(home)


@pytest.fixture
def on_a_mac(engines, monkeypatch):
    asked = "companion.sandbox.containers.image.cannot_confine"
    monkeypatch.setattr(asked, lambda: "Confinement needs Linux.")


@pytest.fixture
def room(tmp_path):
    return Classroom(tmp_path)
