"""A course's folder: making it, and opening it for one writer."""

import json
import secrets
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, PackageLoader

from companion import files
from companion.course import database, names
from companion.course.settings import Settings, full_name, known_sets, parse

SETTINGS, SEED, CONFIG = "course.toml", "secret_seed.txt", "nbgrader_config.py"
# JupyterLab's settings. They take away Validate, which would run a notebook unconfined.
LAB = Path(__file__).with_name("lab")
PATIENCE = 3  # seconds to wait for the lock, which formgrader takes for a moment a page

# All that a course's config says of us. What it does is in the package, and so is
# upgraded with it.
HOOK = "from companion.course.formgrader import configure"
PLUG = f"""
# This makes nbgrader's commands and buttons work through the companion.
try:
    {HOOK}
except ImportError as error:  # nbgrader would go on, and run students' code unconfined
    raise SystemExit(f"nbgrader needs the companion here: {{error}}") from None
configure(get_config(), __file__)
"""

TEMPLATES = Environment(
    loader=PackageLoader("companion.course", "templates"),
    autoescape=lambda name: str(name).endswith(".html"),
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
    auto_reload=False,
)


class Busy(ValueError):
    """Another command has the course open."""


@dataclass(frozen=True)
class Course:
    """An open course. `seed` chooses the inputs that submissions are marked on."""

    root: Path
    settings: Settings
    seed: int
    db: sqlite3.Connection

    @property
    def unsafe_config(self) -> str:
        """What is wrong if nbgrader here would run students' code by itself."""
        try:
            compile((self.root / CONFIG).read_bytes(), CONFIG, "exec")
        except SyntaxError as error:
            return (
                f"Mend line {error.lineno} of {CONFIG} ({error.msg}). Until then nbgrader "
                "ignores that file, and its autograde runs students' code unconfined."
            )
        if is_plugged(self.root):
            return ""
        return (
            f"Make {CONFIG} writable, so that the companion can add its lines. Until then "
            "nbgrader's autograde may run students' code unconfined."
        )

    def set_name(self, name: str) -> str:
        return full_name(name, self.settings.known_sets)

    def notebook(self, step: str, problem_set: str) -> Path:
        """A set's notebook in `source` or `release`."""
        return self.root / step / problem_set / f"{problem_set}.ipynb"

    def folder(self, step: str, student: str, problem_set: str) -> Path:
        """A student's folder in `submitted`, `autograded` or `feedback`."""
        return self.root / step / names.folder(student) / problem_set


def create(
    root: Path, *, title: str = "", sets: Iterable[str] = (), timezone: str = ""
) -> None:
    """Make a course with its own secret seed. Files already in `root` are kept."""
    chosen = [full_name(name, known_sets()) for name in sets]
    text = TEMPLATES.get_template(SETTINGS).render(
        title=json.dumps(
            names.printable(title or root.resolve().name), ensure_ascii=False
        ),
        sets=json.dumps(chosen),
        timezone=timezone and json.dumps(timezone),
    )
    parse(text)
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    with _alone(root):
        if (root / SETTINGS).exists():
            raise ValueError(f"{root} is a course already.")
        if not (root / SEED).exists():
            files.write(root / SEED, f"{secrets.randbits(128)}\n")
        (root / SEED).chmod(0o600)
        complete(root)
        files.write(root / SETTINGS, text)  # last, as it makes the folder a course


def complete(root: Path) -> None:
    """Add what the course's config and .gitignore lack. What they have stays as it is."""
    config, ignore = root / CONFIG, root / ".gitignore"
    if not config.exists():
        files.write(config, TEMPLATES.get_template(f"{CONFIG}.txt").render() + PLUG)
    elif not is_plugged(root):
        _append(config, PLUG)

    # With a ! before it, a line says that the instructor wants that file kept.
    listed = {line.removeprefix(b"!") for line in _lines(ignore)}
    wanted = TEMPLATES.get_template("gitignore.txt").render().splitlines()
    if missing := [line for line in wanted if line.encode() not in listed]:
        _append(ignore, "".join(f"{line}\n" for line in missing))


def is_plugged(root: Path) -> bool:
    return HOOK.encode() in _lines(root / CONFIG)


def _lines(path: Path) -> list[bytes]:
    return [*map(bytes.strip, path.read_bytes().splitlines())] if path.exists() else []


def _append(path: Path, text: str) -> None:
    """In place, so that the file keeps its owner, its mode and any link to it.

    A file that is read-only must not stop the marking.
    """
    old = path.read_bytes() if path.exists() else b""
    with suppress(PermissionError), path.open("ab") as file:
        file.write(b"\n" * (old[-1:] not in b"\n") + text.encode())


@contextmanager
def open_course(root: Path) -> Iterator[Course]:
    """The course in `root`, which no other command can open meanwhile."""
    if not (root / SETTINGS).is_file():
        raise ValueError(
            f"{root} is not a course: make one with `companion course new`."
        )
    settings = parse((root / SETTINGS).read_text(encoding="utf-8-sig"))
    seed = read_seed(root)
    try:
        with _alone(root), closing(database.connect(root / "gradebook.db")) as db:
            complete(root)
            yield Course(root.resolve(), settings, seed, db)
    except sqlite3.Error as error:
        raise ValueError(f"Cannot use {root / 'gradebook.db'}: {error}.") from error


def read_seed(root: Path) -> int:
    path = root / SEED
    text = path.read_text(encoding="utf-8-sig").strip() if path.is_file() else ""
    if not text.isdecimal() or int(text) < 10**19:
        raise ValueError(
            f"{path} should hold the course's secret seed, a random number of 20 digits "
            "or more. Put the old one back, or write another and mark afresh."
        )
    return int(text)


@contextmanager
def _alone(root: Path) -> Iterator[None]:
    """SQLite's lock works on every system, and ends with the process that holds it."""
    with closing(sqlite3.connect(root / ".lock", timeout=PATIENCE)) as lock:
        try:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            raise Busy(
                f"Another command is working on {root}. Try again when it has finished."
            ) from None
        yield
