import subprocess
import sys
from importlib.metadata import version

import pytest
import typer
from typer.testing import CliRunner

from companion.cli import OUT_OF_MEMORY, PlainErrors


@pytest.mark.parametrize(
    ("error", "line", "code"),
    [
        (ValueError("no column [y]"), "Error: no column [y]\n", 1),
        (OSError(13, "Not allowed", "a b"), "Error: a b: Not allowed.\n", 1),
        (MemoryError("Unable to allocate"), f"Error: {OUT_OF_MEMORY}\n", 1),
        (RuntimeError("RESOURCE_EXHAUSTED: 8 GB"), f"Error: {OUT_OF_MEMORY}\n", 1),
        (KeyboardInterrupt(), "Stopped.\n", 130),
    ],
)
def test_a_failure_is_one_line(error, line, code):
    app = typer.Typer(cls=PlainErrors)
    app.callback()(lambda: None)

    @app.command()
    def fail():
        raise error

    result = CliRunner().invoke(app, ["fail"])
    assert (result.stderr, result.exit_code) == (line, code)


def test_the_command_line_loads_nothing_heavy():
    code = "import sys, companion.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"jax", "pymc", "arviz", "pandas", "matplotlib", "numpy"} & set(loaded)


def test_the_version_is_the_distributions():
    shown = subprocess.check_output([sys.executable, "-m", "companion", "--version"])
    assert shown.decode().split() == ["companion", version("bayes-companion")]
