"""The ids that open each student's paper, and what a course remembers of them."""

import json
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from companion import files
from companion.course import names
from companion.course.authoring.variants import file_name
from companion.course.people.identity import CANVAS, EMAIL, NUMBER, USER
from companion.course.people.roster import Roster
from companion.grading.varying import sealing

HASHES, OWNERS = ".hashes.json", ".owners.json"  # beside the variants
IN_WORDS = {USER: "user name", NUMBER: "student number", EMAIL: "email address"}

type Ways = dict[str, list[str]]  # for each student, the forms of id that are theirs


def ways_in(roster: Roster) -> Ways:
    """What each student may type. Canvas's numbers are known to none, and run in a row."""
    ids = {}
    for id, person in roster.people.items():
        own = [text for kind, text in person.ids if kind != CANVAS]
        mailboxes = [text.rpartition("@")[0] for text in own if "@" in text[1:]]
        ids[id] = [id, *own, *(m for m in mailboxes if m not in roster.students)]
    ways = sealing.ways_in(ids)
    if lost := [id for id in ways if not ways[id]]:
        raise ValueError(
            "A student opens their paper by an id, in any case and with any spaces. "
            f"These have none of their own: {names.listed(lost)}. Mend the roster."
        )
    return ways


def advice(roster: Roster) -> str:
    """Which ids will do, for a student whose id is refused."""
    kinds = {kind for person in roster.people.values() for kind, _ in person.ids}
    *others, last = [IN_WORDS[kind] for kind in IN_WORDS if kind in kinds] or ["id"]
    words = f"{', '.join(others)} or {last}" if others else last
    return f"Use your {words}, as your instructor's class list has it."


def initials(name: str) -> str:
    """A name's initials, with the family name last.

    >>> initials("Lee, Sam-Jo")
    'S. J. L.'
    """
    family, _, given = name.partition(",")
    words = re.findall(r"[^\W\d_][\w'\u2019]*", f"{given} {family}")
    return " ".join(f"{word[0].upper()}." for word in words)


def hashes(folder: Path, salt: str, forms: Iterable[str]) -> dict[str, str]:
    """The hash of each form. They are remembered, since each is slow on purpose."""
    known = _read(folder / HASHES).get(salt, {})
    new = [form for form in forms if form not in known]
    with ThreadPoolExecutor(4) as pool:
        hashed = pool.map(partial(sealing.slow_hash, salt=salt), new)
        known.update(zip(new, hashed, strict=True))
    files.write(folder / HASHES, json.dumps({salt: known}))
    return known


def remember(folder: Path, ways: Ways) -> None:
    """Note which variant each id has opened."""
    owners = {form: file_name(id) for id, forms in ways.items() for form in forms}
    files.write(folder / OWNERS, json.dumps(_read(folder / OWNERS) | owners))


def follow(folder: Path, ways: Ways) -> Iterator[str]:
    """Keep each student's variant theirs, if a new roster calls them by another id.

    Yields what the instructor should be told, of these and of any variant that is lost.
    """
    owners, taken, lost = _read(folder / OWNERS), {*map(file_name, ways)}, []
    for id, forms in ways.items():
        if (file := folder / file_name(id)).exists():
            continue
        had = {owners[form] for form in forms if form in owners}
        if len(old := [name for name in had - taken if (folder / name).exists()]) == 1:
            (folder / old[0]).rename(file)
            yield f"{id} keeps the variant that was drawn for {Path(old[0]).stem}."
        elif file.name in had:
            lost.append(id)
    if lost:
        yield (
            f"The variant of {names.listed(lost)} is missing, and will be drawn again. It "
            "is the one that they had, unless its code or the libraries have changed."
        )


def _read(file: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        return json.loads(file.read_bytes())
    return {}
