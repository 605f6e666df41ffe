"""The parts of the book that are written from the code, so that they cannot go stale.

A page asks for one with a line such as `<!-- generated: mistakes -->`.
"""

import inspect
import re
import subprocess
import sys
from pkgutil import resolve_name

from companion import home, rats
from companion.grading.judging.inexact import SYMPTOMS
from companion.grading.mistakes import Named, Section
from companion.notebooks import bundled
from companion.problems.registry import find
from companion.publishing.reference import api, literal

REQUEST = re.compile(r"^<!-- generated: (\w+) ?(.*) -->$", re.MULTILINE)


def expand(page: str) -> str:
    """The page, with each request replaced by its text."""
    writers = {f.__name__: f for f in (mistakes, commands, api, faults, source, code)}
    return REQUEST.sub(lambda m: writers[m[1]](*m[2].split()), page)


def mistakes() -> str:
    """Every mistake that has words of its own, by problem set and exercise."""
    parts = []
    for found in bundled().values():
        parts.append("#" + found.release["cells"][0]["source"].splitlines()[0])
        for name in found.exercises:
            exercise = find(name)
            parts.append(f"### `{name}`")
            parts += [
                _entry(m, m.section or exercise.section) for m in exercise.explained
            ]
    parts.append("## In any formula")
    parts += [_entry(symptom, None) for symptom in SYMPTOMS]
    return "\n\n".join(parts)


def _entry(mistake: Named, section: Section | None) -> str:
    entry = f"{literal(mistake.title)}\n: {literal(mistake.explanation)}"
    if section is None:
        return entry
    anchor = re.sub(r"[^\w-]", "", section.heading.lower().replace(" ", "-"))
    return f"{entry} Read [{section}](../chapters/{section.chapter}.md#{anchor})."


def commands() -> str:
    """The help of every command."""
    docs = [sys.executable, "-Xutf8", "-m", "typer", "companion.cli", "utils", "docs"]
    text = subprocess.check_output([*docs, "--name", "companion"], encoding="utf-8")
    text = text[text.index("\n## ") :]
    text = re.sub(r"(?m)^\* `--help`.*\n|^\*\*Usage\*\*:\n", "", text)
    text = re.sub(r"\*\*Commands\*\*:\n\n(\* .*\n)+", "", text)
    return re.sub(r"\*\*Options\*\*:\n\n(?!\*)", "", text)


def code() -> str:
    """How a reader gets the code, as far as the project's home is known."""
    if not (found := home.find()):
        return (
            "You need a copy of the book's repository. This site was built without its "
            "address, so ask your instructor, or whoever sent you here."
        )
    folder = found.url.rpartition("/")[2]
    colab = (
        "The *Colab* button at the top of each chapter, problem set and paper runs it in "
        "your browser, with nothing to install on your computer. To work on your own "
        "computer instead, get "
        if found.on_github
        else "First get "
    )
    return (
        f"{colab}[the book's repository]({found.url}):\n\n"
        f"```console\n$ git clone {found.url}\n$ cd {folder}\n```"
    )


def faults() -> str:
    """A table of the names that `rats.faults` takes."""
    rows = [f'| `"{name}"` | {title} |' for name, title in rats.faults.TITLES.items()]
    return "\n".join(["| Name | The density has |", "|---|---|", *rows])


def source(module_name: str, *names: str) -> str:
    """The code of some of a module's functions, from wherever it is installed."""
    module = resolve_name(module_name)
    code = "\n\n".join(inspect.getsource(getattr(module, name)) for name in names)
    return f"```python\n# {module_name.replace('.', '/')}.py\n{code}```"
