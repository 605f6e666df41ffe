"""Read course.toml. A setting that is misspelt is an error, and never ignored."""

import re
import tomllib
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, tzinfo
from difflib import get_close_matches
from typing import Any
from zoneinfo import ZoneInfo

from companion import content
from companion.course import names

VERSION = 1
KEYS = (
    *("version", "title", "sets", "timezone", "due", "late", "extensions"),
    *("handed_in", "aliases", "private", "limits"),
)
LATE = {"percent_per_day": 0, "max_percent": 100, "grace_minutes": 0}


@dataclass(frozen=True)
class Settings:
    """Times are in UTC. `extensions` and `handed_in` are keyed by set, then student."""

    title: str
    sets: tuple[str, ...]
    zone: tzinfo
    due: dict[str, datetime]
    percent_per_day: float
    max_percent: float
    grace_minutes: float
    on_time: tuple[str, ...]  # the sets in which work with no time is not late
    extensions: dict[str, dict[str, datetime]]
    handed_in: dict[str, dict[str, datetime]]
    aliases: dict[str, str]
    private: dict[str, list[str]]
    limits: dict[str, float]

    @property
    def known_sets(self) -> list[str]:
        return known_sets(self.private)


def known_sets(private: Collection[str] = ()) -> list[str]:
    """The book's problem sets, the papers, and then any of the instructor's own."""
    ours = [*(path.stem for path in content.problem_sets()), *content.PAPERS]
    return [*dict.fromkeys([*ours, *private])]


def full_name(name: str, known: Collection[str]) -> str:
    """A problem set's name, for which `ps5` or `5` will do."""
    for candidate in known:
        if name == candidate or candidate.startswith((f"{name}_", f"ps{name}_")):
            return candidate
    raise ValueError(f"There is no problem set {name!r}, only {', '.join(known)}.")


def parse(text: str) -> Settings:
    """The settings in the text of a course.toml."""
    try:
        return _settings(tomllib.loads(text))
    except ValueError as error:
        raise ValueError(f"In course.toml: {error}") from None


def _settings(raw: dict[str, Any]) -> Settings:
    if raw.get("version") != VERSION:
        raise ValueError(
            f"this release of the companion reads `version = {VERSION}`, but found "
            f"{raw.get('version', 'none')}."
        )
    _only(raw, KEYS)
    private = {
        own_name(name): [
            _typed(m, str, "a module") for m in _typed(modules, list, name)
        ]
        for name, modules in _table(raw, "private").items()
    }
    known = known_sets(private)
    zone = _zone(raw.get("timezone"))
    due = {
        full_name(name, known): _moment(value, zone, f"due.{name}")
        for name, value in _table(raw, "due").items()
    }

    def by_student(section: str) -> dict[str, dict[str, datetime]]:
        times: dict[str, dict[str, datetime]] = {}
        for short, students in _table(raw, section).items():
            if (name := full_name(short, known)) not in due:
                raise ValueError(f"[{section}] names {name}, which has no due date.")
            for student, value in _typed(students, dict, f"{section}.{short}").items():
                moment = _moment(value, zone, f"{section}.{short}.{student}")
                times.setdefault(name, {})[names.key(student)] = moment
        return times

    def set_names(table: dict[str, Any], key: str) -> tuple[str, ...]:
        listed = _typed(table.get(key, []), list, key)
        return tuple(dict.fromkeys(full_name(str(name), known) for name in listed))

    _only(late := _table(raw, "late"), [*LATE, "on_time"])
    _only(limits := _table(raw, "limits"), ["seconds", "memory_mb"])
    return Settings(
        title=_typed(raw.get("title", ""), str, "title"),
        sets=set_names(raw, "sets"),
        zone=zone or UTC,
        due=due,
        **_amounts({key: late.get(key, LATE[key]) for key in LATE}, least=0),
        on_time=set_names(late, "on_time"),
        extensions=by_student("extensions"),
        handed_in=by_student("handed_in"),
        aliases={
            names.key(alias): names.printable(_typed(student, str, f"aliases.{alias}"))
            for alias, student in _table(raw, "aliases").items()
        },
        private=private,
        limits=_amounts(limits, least=1),
    )


def own_name(name: str) -> str:
    """The full name of a set that has private exercises: the book's, or a new one."""
    if re.fullmatch(r"ps\d(_\w+)?", name):
        return full_name(name, known_sets())
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        raise ValueError(
            f"name the set {name!r} with small letters, digits and _ only."
        )
    return name


def _typed(value: Any, kind: type, name: str) -> Any:
    if not isinstance(value, kind):
        words: dict[type, str] = {
            str: "text in quotes",
            list: "a list in brackets",
            dict: "a table",
        }
        raise ValueError(f"{name} should be {words[kind]}, not {value!r}.")
    return value


def _table(raw: dict[str, Any], name: str) -> dict[str, Any]:
    return _typed(raw.get(name, {}), dict, name)


def _only(table: dict[str, Any], allowed: Collection[str]) -> None:
    for name in table.keys() - set(allowed):
        guess = get_close_matches(name, list(allowed), n=1) or allowed
        raise ValueError(f"there is no setting {name!r}. Try {', '.join(guess)}.")


def _amounts(table: dict[str, Any], least: int) -> dict[str, Any]:
    for setting, value in table.items():
        if type(value) not in (int, float) or not least <= value < 1e9:
            raise ValueError(
                f"{setting} should be a number from {least} up, not {value!r}."
            )
        if "percent" in setting and (value > 100 or 0 < value < 1):
            raise ValueError(f"{setting} is a percentage: write 10 for a tenth.")
    return table


def _zone(name: Any) -> tzinfo | None:
    try:
        return None if name is None else ZoneInfo(_typed(name, str, "timezone"))
    except (KeyError, OSError):
        raise ValueError(
            f'there is no time zone {name!r}. Use a name like "America/New_York".'
        ) from None


def _moment(value: Any, zone: tzinfo | None, name: str) -> datetime:
    if not isinstance(value, date):
        raise ValueError(
            f"{name} should be a time like 2027-03-05 17:00:00, without quotes. "
            "A student's id needs quotes if it holds a dot or a space."
        )
    if zone is None:
        raise ValueError(
            f'{name} needs a time zone: set timezone = "Europe/London", say.'
        )
    if not isinstance(value, datetime):
        value = datetime.combine(value, time.max)
    return value.replace(tzinfo=value.tzinfo or zone).astimezone(UTC)
