"""Draw a variant for each student of a class, on every core."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from importlib import import_module
from itertools import batched
from multiprocessing import get_context, parent_process
from pathlib import Path
from types import ModuleType
from typing import Self

from companion import content, files
from companion.course import names
from companion.course.authoring import private, variants
from companion.course.layout import Course
from companion.grading.judging.silence import silenced
from companion.grading.varying.issued import Issued, Slot
from companion.grading.varying.issuing import issue, joined, seed_for
from companion.notebooks.marker import default_workers
from companion.sandbox import Limits

FEW = 4  # no more than this are quicker without starting workers
PER_WORKER = 75  # and then it is replaced, as the libraries' caches only grow
THREADS = [f"{name}_NUM_THREADS" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")]


@dataclass(frozen=True)
class Author:
    """The code that draws a set's variants.

    Attributes:
        paths: The instructor's modules that define `variant`, by their names in
            course.toml. With none, it is the paper of ours that is called `paper`.
        origin: A hash of that code.
    """

    paper: str
    paths: dict[str, Path]
    origin: str

    @classmethod
    def of(cls, course: Course, paper: str) -> Self | None:
        """None if the set is the same for every student."""
        listed = course.settings.private.get(paper)
        if listed is None and paper in content.PAPERS:
            code = sorted(
                path
                for path in (content.PACKAGE / "papers").rglob("*.*")
                if path.suffix != ".pyc"
            )
            return cls(paper, {}, files.digest(*map(Path.read_bytes, code)))
        paths = {name: course.root / name for name in listed or ()}
        paths = {name: path for name, path in paths.items() if private.varies(path)}
        origin = files.digest(*paths, *map(Path.read_bytes, paths.values()))
        return cls(paper, paths, origin) if paths else None

    @property
    def modules(self) -> dict[str, ModuleType]:
        if self.paths:
            return {name: private.module(path) for name, path in self.paths.items()}
        with silenced():
            return {self.paper: import_module(f"companion.papers.{self.paper}")}

    @property
    def heading(self) -> tuple[str, str]:
        """The first `TITLE` that a module has, and every `INTRODUCTION`."""
        titles, texts = (
            [
                vars(module)[name]
                for module in self.modules.values()
                if name in vars(module)
            ]
            for name in ("TITLE", "INTRODUCTION")
        )
        return "".join(titles[:1]), "\n\n".join(texts)

    def issue(self, secret: int, student: str) -> Issued:
        """Each module has a seed of its own, so that adding one changes no other."""
        who = student and names.key(student)
        parts = {
            name: issue(one.variant, seed_for("course", secret, self.paper, name, who))
            for name, one in self.modules.items()
        }
        return replace(joined(parts), origin=self.origin)


def issue_all(
    author: Author,
    secret: int,
    slots: tuple[Slot, ...],
    wanted: dict[str, Path],
    advance: Callable[[int], object],
) -> None:
    """Store each student's variant in its file, as soon as it is proved."""
    jobs = [(author, secret, slots, *one) for one in wanted.items()]
    if len(jobs) <= FEW:
        for job in jobs:
            _store(*job)
            advance(1)
        return
    workers = min(default_workers(Limits()), len(jobs) // 2)
    for batch in batched(jobs, workers * PER_WORKER):
        with _pool(workers) as pool:
            for done in as_completed([pool.submit(_store, *job) for job in batch]):
                done.result()
                advance(1)


def difference(ours: tuple[Slot, ...], theirs: tuple[Slot, ...]) -> str:
    """Why two variants cannot share a notebook, or ""."""
    one, other = ([slot.name for slot in slots] for slots in (ours, theirs))
    if one != other:
        return f"one asks {', '.join(one)}, and another {', '.join(other)}"
    for a, b in zip(ours, theirs, strict=True):
        for name in (field.name for field in fields(Slot) if field.compare):
            if (x := getattr(a, name)) != (y := getattr(b, name)):
                return f"{a.name} has the {name} {x!r} in one, and {y!r} in another"
    return ""


def _store(
    author: Author, secret: int, slots: tuple[Slot, ...], student: str, file: Path
) -> None:
    issued = author.issue(secret, student)
    if why := difference(slots, issued.slots):
        raise ValueError(
            f"All variants of {author.paper} must fit one notebook, but {why}. If you "
            "changed this after its release, put it back, or use --redraw."
        )
    variants.save(file, issued)


@contextmanager
def _pool(workers: int) -> Iterator[ProcessPoolExecutor]:
    """Spawned, since JAX does not survive a fork. What is begun is finished and stored."""
    before = {name: os.environ.get(name) for name in THREADS}
    os.environ.update(dict.fromkeys(THREADS, "1"))
    pool = ProcessPoolExecutor(workers, get_context("spawn"), _follow_parent)
    try:
        yield pool
    except BrokenProcessPool:
        raise ValueError(
            "A process that draws variants was ended, perhaps for want of memory. Those "
            "drawn so far are kept: run the command again."
        ) from None
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value
        pool.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and never outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def wait() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
