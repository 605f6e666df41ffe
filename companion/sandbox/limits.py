"""What a notebook may use, and the meter that watches it from outside."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

MB = 2**20
SEES_THREADS = sys.platform == "linux"  # elsewhere, asleep means using no CPU
HEADROOM = 1.5  # a whole notebook may hold this many times what one step may add
SAMPLING = 4  # a step that samples has so many times the seconds, as chains take turns
PATIENCE = 60  # a step is given up after this many times its seconds, by the clock


@dataclass(frozen=True)
class Limits:
    """What one step may use. A step is one statement, or one answer on all its inputs.

    Attributes:
        seconds: Time spent computing or asleep. Waiting for a busy CPU is not counted.
            A step that samples has `SAMPLING` times as long.
        memory: Bytes of memory added.
        disk: Bytes written.
        threads: Threads started. No other process may be started at all.
        output: Bytes of results sent back. What is printed is thrown away.
    """

    seconds: float = 30
    memory: int = 2048 * MB
    disk: int = 256 * MB
    threads: int = 64 + 8 * (os.cpu_count() or 1)  # libraries start some for each core
    output: int = 64 * MB

    def __post_init__(self) -> None:
        if not all(0 < value < float("inf") for value in vars(self).values()):
            raise ValueError(f"Each limit must be a positive number: {self}.")

    @property
    def notebook_seconds(self) -> float:
        """For all the steps of a notebook together."""
        return 20 * self.seconds


class Stopped(Exception):
    """A step was stopped. The message completes "It ...": "ran for over 30 s"."""


class SandboxFault(RuntimeError):
    """The run went wrong, and no one step of the notebook can be blamed."""


class Meter:
    """Measures one process. `start` begins a step, and `check` raises if it must end."""

    def __init__(self, process: psutil.Process, folder: Path, limits: Limits) -> None:
        self.process, self.folder, self.limits = process, folder, limits
        self.cpu, self.seconds = self._cpu(), 0.0
        self.first = self.latest = self._held()
        self.start()

    def start(self, samples: bool = False) -> None:
        self.allowed = self.limits.seconds * (SAMPLING if samples else 1)
        self.before, self.seconds_before = self.latest, self.seconds
        self.checked, self.elapsed = time.monotonic(), 0.0

    def check(self, finished: bool = False) -> None:
        now, cpu = time.monotonic(), self._cpu()
        interval = min(now - self.checked, 0.1)  # any more, and we were held up
        asleep = self._is_asleep() if SEES_THREADS else cpu == self.cpu
        self.seconds += cpu - self.cpu + (interval if asleep and not finished else 0)
        self.elapsed += interval
        self.checked, self.cpu, self.latest = now, cpu, self._held()

        limits = self.limits
        if self.seconds - self.seconds_before > self.allowed:
            raise Stopped(f"ran for more than {self.allowed:g} seconds")
        for name, excess in [
            ("memory", f"took more than {limits.memory / MB:g} MB of memory"),
            ("disk", f"wrote more than {limits.disk / MB:g} MB"),
            ("threads", f"started more than {limits.threads} threads"),
        ]:
            if self.latest[name] - self.before[name] > getattr(limits, name):
                raise Stopped(excess)
            if self.latest[name] - self.first[name] > HEADROOM * getattr(limits, name):
                raise SandboxFault(f"Its cells together {excess}.")
        if self.elapsed > PATIENCE * limits.seconds:
            raise SandboxFault("The machine was too busy to run it.")

    def _cpu(self) -> float:
        return sum(self.process.cpu_times()[:2])

    def _is_asleep(self) -> bool:
        """Whether no thread wants the CPU or the disk, which others may be hogging."""
        busy = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
        if self.process.status() in busy:
            return False
        with suppress(psutil.NoSuchProcess):  # a thread has just ended
            threads = self.process.threads()
            return not any(psutil.Process(t.id).status() in busy for t in threads)
        return False

    def _held(self) -> dict[str, int]:
        stored = 0
        for size in _sizes(self.folder):
            if (stored := stored + size) > 2 * HEADROOM * self.limits.disk:
                break
        with suppress(AttributeError, psutil.AccessDenied):
            # Linux also counts what went to files that have been deleted.
            stored = max(stored, self.process.io_counters().write_chars)
        return {
            "memory": self.process.memory_info().rss,
            "disk": stored,
            "threads": self.process.num_threads(),
        }


def _sizes(folder: Path) -> Iterator[int]:
    """The size of each thing in a folder. Small ones count dear, so they stay few."""
    waiting = [str(folder)]
    while waiting:
        try:
            with os.scandir(waiting.pop()) as entries:
                for entry in entries:
                    yield max(entry.stat(follow_symlinks=False).st_size, 2**16)
                    if entry.is_dir(follow_symlinks=False):
                        waiting.append(entry.path)
        except FileNotFoundError:
            continue
        except OSError:  # a folder made unreadable, or too deep, could hide anything
            yield sys.maxsize
