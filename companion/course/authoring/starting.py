"""Write a private exercise to start from, and name it in course.toml."""

import json
import re
import tomllib
from contextlib import suppress
from pathlib import Path

from companion import content, files
from companion.course import settings
from companion.course.authoring import private
from companion.course.layout import SETTINGS, TEMPLATES, Course

KINDS = (
    *("log_density", "pymc_model", "simulator", "posterior_numbers"),
    *("reported_numbers", "prior_beliefs", "function", "written", "plot", "varied"),
)


def start(course: Course, kind: str, name: str, problem_set: str) -> tuple[Path, str]:
    """The new file, and what is left to add to course.toml by hand, if anything."""
    if kind not in KINDS:
        raise ValueError(f"There is no kind {kind!r}, only {', '.join(KINDS)}.")
    private.check_name(name, varied=kind == "varied")
    problem_set = settings.own_name(problem_set)
    if problem_set in content.PAPERS and problem_set not in course.settings.private:
        raise ValueError(
            f"{problem_set} is one of the book's papers, which take no more exercises. "
            "Give your set another name."
        )
    path = course.root / f"{name}.py"
    text = TEMPLATES.get_template(f"exercises/{kind}.py.txt").render(name=name)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise ValueError(f"{path} exists already. Choose another name.") from None

    with suppress(ValueError, OSError):
        _register(course.root / SETTINGS, problem_set, path.name)
        return path, ""
    return path, (
        f'In {SETTINGS}, add "{path.name}" to the list {problem_set} under [private], '
        f'and "{problem_set}" to `sets` unless that is empty.'
    )


def _register(path: Path, problem_set: str, module: str) -> None:
    """Edit the text, so that comments stay. It is saved only if it then reads as meant."""
    text = path.read_bytes().decode("utf-8-sig")
    meant = tomllib.loads(text)
    own = meant.setdefault("private", {})
    key = next((k for k in own if settings.own_name(k) == problem_set), problem_set)
    head, heading, rest = re.split(r"(?m)(^\[private\].*\n|\Z)", text, maxsplit=1)
    if key not in own:
        own[key] = [module]
        heading = heading or "\n[private]\n"
        rest = f"{key} = {json.dumps([module])}\n{rest}"
    elif module not in own[key]:
        own[key].append(module)
        rest = _appended(rest, key, module)
    known = settings.known_sets([*map(settings.own_name, own)])
    listed = [settings.full_name(str(name), known) for name in meant.get("sets", [])]
    if listed and problem_set not in listed:
        meant["sets"].append(problem_set)
        head = _appended(head, "sets", problem_set)
    if tomllib.loads(text := head + heading + rest) != meant:
        raise ValueError("it is laid out in another way")
    files.write(path.resolve(), text)


def _appended(text: str, key: str, item: str) -> str:
    def longer(found: re.Match[str]) -> str:
        items = found[2].rstrip(", \r\n")
        return f"{found[1]}{items}{', ' * bool(items)}{json.dumps(item)}]"

    return re.sub(rf"(?m)^({key} *= *\[)([^\]#]*)\]", longer, text, count=1)
