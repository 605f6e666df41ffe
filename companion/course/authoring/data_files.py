"""A set's data files: those that the class shares, and those of one student.

    source/SET/PATH               is released with the notebook
    individual/SET/STUDENT/PATH   is for that student or team alone, and is never released

Either is at PATH, read-only, when the notebook is marked.
"""

import hashlib
import json
import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property, lru_cache
from pathlib import Path

from companion import files
from companion.course import names
from companion.course.authoring.wheel import PATTERN as WHEEL
from companion.course.layout import Course

INDIVIDUAL = "individual"
MB = 2**20
MAX_FILES, MAX_BYTES = (
    1000,
    95 * MB,
)  # nbgrader releases no folder of 100,000 KB or more

type Files = dict[str, Path]  # by the path at which a notebook finds each


class DataFiles:
    """Those of one set, as they were when first asked for."""

    def __init__(self, course: Course, name: str) -> None:
        self.course, self.name = course, name
        self.source = course.notebook("source", name).parent
        self.individual = course.root / INDIVIDUAL / name

    @cached_property
    def shared(self) -> Files:
        """A private exercise is no data, wherever its module is kept."""
        found = _within(self.source)
        return {k: path for k, path in found.items() if not self._is_private(path)}

    @cached_property
    def folders(self) -> dict[Path, Files]:
        """Each student's own."""
        found = sorted(self.individual.glob("[!.]*"))
        return {folder: _within(folder) for folder in found if folder.is_dir()}

    @cached_property
    def obstacle(self) -> str:
        """Why no work can be marked with the shared files."""
        if loose := [p for p in self.individual.glob("[!.]*") if not p.is_dir()]:
            return (
                f"{INDIVIDUAL}/{self.name}/{loose[0].name} is in no student's folder. "
                f"Move it to {INDIVIDUAL}/{self.name}/THEIR_ID/."
            )
        return _fault(f"source/{self.name}", self.shared)

    def of(self, ids: Collection[str]) -> Files:
        """All the files of the student or team that has these ids. Their own win."""
        own = [self.folders[folder] for folder in self.folders_of(ids)]
        return self.shared | (own[0] if own else {})

    def hold(self, ids: list[str]) -> str:
        """Why their work cannot be marked, for want of files. `ids[0]` is their name."""
        if not self.folders:
            return ""
        where, found = f"{INDIVIDUAL}/{self.name}", self.folders_of(ids)
        if len(found) > 1:
            both = " and ".join(folder.name for folder in found)
            return (
                f"In {where}, {both} could each be theirs. Keep one or, for a team, add "
                "a folder with the team's name. Then grade again."
            )
        where += f"/{found[0].name if found else names.folder(ids[0])}"
        if not found:
            return (
                f"Their data files are missing. Put them in {where}/, and grade again."
            )
        if missing := [name for name in self.usual if name not in self.of(ids)]:
            return (
                f"{where}/ lacks {names.listed(missing, 3)}, which others have. Put it "
                "there, and grade again."
            )
        return _fault(where, self.folders[found[0]])

    def digests(self, ids: Collection[str]) -> list[tuple[str, str]]:
        """The name and hash of each of their files. With no ids, of the shared ones."""
        return sorted((name, digest(path)) for name, path in self.of(ids).items())

    @cached_property
    def usual(self) -> list[str]:
        """The files that at least half of the students' folders have."""
        counts = Counter(name for own in self.folders.values() for name in own)
        return sorted(k for k, n in counts.items() if 2 * n >= len(self.folders))

    def unreleased(self) -> list[str]:
        """Warnings, where students were not given what their work is marked with."""
        released = _within(self.course.notebook("release", self.name).parent)
        changed = [
            name
            for name, path in self.shared.items()
            if name not in released or digest(path) != digest(released[name])
        ]
        gone = sorted(released.keys() - self.shared.keys())
        return [
            f"Marking uses {names.listed(changed, 3)} from source/{self.name}, but "
            f"release/{self.name} has it otherwise or not at all. Release the set again, "
            "and give students the new files."
        ] * bool(changed) + [
            f"release/{self.name} has {names.listed(gone, 3)}, but marking will not. Put "
            f"it in source/{self.name}, or remove it."
        ] * bool(gone)

    def release(self) -> list[str]:
        """Put the shared files beside the released notebook. Returns notices.

        The notebook names them with their hashes, so that `companion check` can find
        them, and can tell if one has been changed. A student's own file has no hash.
        """
        if self.obstacle:
            raise ValueError(self.obstacle)
        copy = self.course.notebook("release", self.name)
        for name, path in _within(self.source).items():
            if name in self.shared:
                files.write(copy.parent / name, path.read_bytes())
            else:
                (copy.parent / name).unlink(missing_ok=True)
        personal = {name for own in self.folders.values() for name in own}
        listed = dict(self.digests(())) | {
            name: "" for name in personal if name in self.usual or name in self.shared
        }
        for path in filter(Path.exists, (copy, self.source / copy.name)):
            notebook = json.loads(path.read_bytes())
            ours = notebook["metadata"].setdefault("companion", {})
            if ours.get("files", {}) != listed:
                ours["files"] = dict(sorted(listed.items()))
                files.write(
                    path, json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"
                )

        notices = self.unreleased()
        if self.shared:
            notices.append(
                f"Students also need {names.listed([*self.shared], 4)}, which "
                f"{'are' if len(self.shared) > 1 else 'is'} beside the notebook."
            )
        if self.folders:
            notices.append(
                f"Nothing in {INDIVIDUAL}/{self.name} is released: send each student "
                "their own files."
            )
        return notices

    def _is_private(self, path: Path) -> bool:
        private = self.course.settings.private.values()
        return path.suffix == ".py" and any(
            path.resolve() == (self.course.root / module).resolve()
            for modules in private
            for module in modules
        )

    @cached_property
    def _by_key(self) -> dict[str, list[Path]]:
        found = defaultdict(list)
        for folder in self.folders:
            found[names.key(folder.name)].append(folder)
        return found

    def folders_of(self, ids: Collection[str]) -> list[Path]:
        return sorted({f for id in ids for f in self._by_key.get(names.key(id), ())})


def digest(path: Path) -> str:
    """A file's SHA-256, or "" if it cannot be read. It is read once for a whole class."""
    try:
        facts = path.stat()
        return _digest(path, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns)
    except OSError:
        return ""


@lru_cache(maxsize=4 * MAX_FILES)
def _digest(path: Path, *_: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _within(folder: Path) -> Files:
    """The files in a folder, or just over `MAX_FILES` of them."""
    found = {}
    for path in _walk(folder):
        found[path.relative_to(folder).as_posix()] = path
        if len(found) > MAX_FILES:
            break
    return found


def _walk(folder: Path) -> Iterator[Path]:
    """Notebooks, hidden files, Python's caches and our own wheel are not data."""
    for parent, folders, named in os.walk(folder, followlinks=True):
        folders[:] = sorted(f for f in folders if f[0] != "." and f != "__pycache__")
        for name in sorted(named):
            is_ours = name.endswith((".ipynb", ".pyc")) or Path(name).match(WHEEL)
            if name[0] != "." and not is_ours:
                yield Path(parent, name)


def _fault(where: str, found: Files) -> str:
    for name, path in found.items():
        if not (path.is_file() and os.access(path, os.R_OK)):
            return f"{where}/{name} is not a file that can be read."
    size = sum(path.stat().st_size for path in found.values())
    if len(found) > MAX_FILES or size > MAX_BYTES:
        return (
            f"{where} may hold at most {MAX_FILES:,} data files, of {MAX_BYTES // MB} MB "
            "in all. Take some out, or compress them."
        )
    return ""
