"""Run a page's code, or reuse the last run if nothing that it depends on has changed.

A run depends on the page's code and computed numbers, on the installed version of
every library, and on the files of this package that it imported or could have read.
"""

import json
import os
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError
from nbformat import NotebookNode, v4

from companion import files, home
from companion.content import PACKAGE
from companion.notebooks import chapters
from companion.publishing.stamps import digests, installed

# Beside its picture, an output holds its figures themselves, for `phone` to redraw.
FIGURES = "application/vnd.companion.figures"
SET_UP = f"""%env COMPANION_PROGRESS=0
%matplotlib inline
%config InlineBackend.figure_formats = ['retina']
def keep_figures():
    import base64, cloudpickle, zlib
    from IPython.core.formatters import BaseFormatter

    def packed(figures):
        return base64.b64encode(zlib.compress(cloudpickle.dumps(figures))).decode()

    kept = BaseFormatter(format_type={FIGURES!r}, print_method="_no_such_")
    kept.for_type("matplotlib.figure.Figure", lambda figure: packed([figure]))
    kept.for_type("companion.slider.Slider", lambda slider: packed(slider.figures))
    get_ipython().display_formatter.formatters[kept.format_type] = kept
keep_figures()"""
IMPORTED = (
    "[m.__file__ for name, m in list(__import__('sys').modules.items())"
    " if name.partition('.')[0] == 'companion']"
)


class ChapterRun(NamedTuple):
    key: str
    files: dict[str, str]  # the digest of each file of the package that it depends on
    outputs: list[list[dict]]  # one list for each code cell that readers see
    numbers: dict[str, str]
    seconds: float


def is_used(name: str, imported: set[Path]) -> bool:
    """Whether a file is a module that was imported, or data in a package that was."""
    file = PACKAGE / name
    return (file if file.suffix == ".py" else file.with_name("__init__.py")) in imported


def report(expression: str) -> str:
    """Code that sends an expression's value back from the kernel."""
    return f"display({{'application/json': {expression}}}, raw=True)"


LAST_STEP = ("imported", report(IMPORTED))


def steps(page: NotebookNode) -> list[tuple[str, str]]:
    """(kind, code) for everything that the kernel runs, in order.

    A hidden cell runs inside a function. No later cell can then lean on its names,
    so the reader's notebook, which lacks it, runs as this one does.
    """
    found = [("aside", SET_UP)]
    for cell in page.cells:
        if chapters.is_hidden(cell):
            name = f"claims_{len(found)}"
            body = "".join(f"    {line}\n" for line in cell.source.splitlines())
            found.append(("aside", f"def {name}():\n{body}\n{name}()"))
        elif cell.cell_type == "code":
            found.append(("shown", cell.source))
        for number in chapters.NUMBER.findall(chapters.prose(cell)):
            found.append(("number", report(f"[{number!r}, f'''{{ {number}}}''']")))
    return [*found, LAST_STEP]


def execute(code: list[str], name: str) -> list[list[dict]]:
    """Each piece's outputs, from a new kernel of this Python in an empty folder."""
    notebook = v4.new_notebook(cells=[v4.new_code_cell(source) for source in code])
    kernel = AsyncKernelManager(
        kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
        transport_encryption="auto",
    )
    client = NotebookClient(notebook, km=kernel, timeout=None, coalesce_streams=True)
    env = os.environ | {home.SETTING: ""}  # so that no cached run holds an address
    with TemporaryDirectory() as folder:
        try:
            client.execute(
                cwd=folder, env=env, cleanup_kc=True, stderr=subprocess.DEVNULL
            )
        except (CellExecutionError, DeadKernelError) as error:
            raise ValueError(f"{name} failed.\n{error}") from None
    return [cell.outputs for cell in notebook.cells]


def run(path: Path, store: Path) -> ChapterRun:
    """The outputs and numbers of the page at `path`, cached in the folder `store`."""
    return run_steps(steps(chapters.read(path)), path.stem, store)


def run_steps(plan: list[tuple[str, str]], name: str, store: Path) -> ChapterRun:
    """The results of a plan that ends in LAST_STEP, cached under `name`."""
    key = files.digest(plan, installed())
    before, saved = digests(PACKAGE), store / f"{name}.json"
    if saved.exists():
        last = ChapterRun(**json.loads(saved.read_bytes()))
        if last.key == key and last.files.items() <= before.items():
            return last

    started = time.perf_counter()
    results = execute([code for _, code in plan], name)
    outputs, numbers = [], dict[str, str]()
    for (kind, _), result in zip(plan, results, strict=True):
        if kind == "shown":
            outputs.append(result)
        elif kind == "number":
            expression, text = result[-1]["data"]["application/json"]
            if text.startswith("-"):
                text = "\N{MINUS SIGN}" + text[1:]
            if numbers.setdefault(expression, text) != text:
                raise ValueError(f"{name}: `{expression}` has two values")

    imported = {Path(f).resolve() for f in results[-1][-1]["data"]["application/json"]}
    used = {n: digest for n, digest in before.items() if is_used(n, imported)}
    fresh = ChapterRun(key, used, outputs, numbers, time.perf_counter() - started)
    files.write(saved, json.dumps(fresh._asdict()))
    return fresh
