"""Start sandboxed processes: on Linux by forking a warm one, elsewhere afresh."""

import itertools
import os
import pickle
import shutil
import site
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import platformdirs
import psutil

from companion.sandbox import samplers
from companion.sandbox.confinement import SCRATCH, python_command
from companion.sandbox.limits import Limits, SandboxFault, Stopped
from companion.sandbox.session import LocalSession

CAN_FORK = sys.platform == "linux"
WARM_UP_SECONDS = 600
REHEARSE_AFTER = 5  # so many sessions have sampled that it is a class, and more will

INHERITED = ("SYSTEMROOT", "WINDIR", "LD_LIBRARY_PATH")  # Python may not start without
ONE_THREAD = ("OMP", "OPENBLAS", "MKL", "NUMBA", "NUMEXPR", "RAYON")


class Launcher:
    """Makes sessions, from any thread.

    `warm_up` is public code, such as imports, that is run once for all of them.
    `rehearsal` is more of it, which is worth running only where sessions are forked.
    """

    def __init__(
        self,
        limits: Limits,
        *,
        confined: bool,
        warm_up: Sequence[str] = (),
        rehearsal: Sequence[str] = (),
    ) -> None:
        self.limits, self.confined, self.forks = limits, confined, CAN_FORK
        self.warm_up = [*warm_up, *(rehearsal if self.forks else ())]
        if confined:
            self.warm_up.insert(0, "import landlock, pyseccomp")
        self.home = Path(tempfile.mkdtemp(prefix="companion-")).resolve()
        self.sessions: set[LocalSession] = set()
        self.lock, self.closed = threading.Lock(), False
        self.compiled, self._samplings = self.home / samplers.CACHE, itertools.count(1)
        if self.forks:
            self._start_parent()

    @contextmanager
    def session(
        self, files: Mapping[str, Path] = {}, read_only: Mapping[str, Path] = {}
    ) -> Iterator[LocalSession]:
        """A new process, in a folder with copies of `files`. Both go afterwards.

        The `read_only` files are there too. Confined code cannot change or replace them.
        """
        session = self._begin(files, read_only)
        try:
            yield session
            sampled = os.path.lexists(session.folder / SCRATCH / samplers.CACHE)
        finally:
            self.sessions.discard(session)
            session.close()
        if sampled and next(self._samplings) == REHEARSE_AFTER:
            self._rehearse()

    def _rehearse(self) -> None:
        """Compile a model of ours, for later sessions to copy. It only saves them time."""
        with suppress(OSError, SandboxFault, Stopped), self.session() as session:
            [statements] = session.call("read", [samplers.REHEARSAL])
            for number in range(len(statements)):
                session.call("run", 0, number, [], samples=True)
            (session.folder / SCRATCH / samplers.CACHE).rename(self.compiled)

    def close(self) -> None:
        """End every process, even in mid-step."""
        self.closed = True
        for session in list(self.sessions):
            session.kill()
        if self.forks:
            self._end_parent()
        with suppress(RecursionError):
            shutil.rmtree(self.home, ignore_errors=True)

    def _begin(
        self, files: Mapping[str, Path], read_only: Mapping[str, Path]
    ) -> LocalSession:
        cause: object = "It was closed."
        # Something may have killed a process of ours. Or the files are in a folder that
        # Docker Desktop shares, which Landlock cannot open to confined code.
        for tries in range(3):
            session = None
            try:
                if self.closed:
                    break
                session = self._fork() if self.forks else self._spawn()
                self.sessions.add(session)
                if self.compiled.exists():
                    copy = session.folder / SCRATCH / samplers.CACHE
                    shutil.copytree(self.compiled, copy, copy_function=shutil.copyfile)
                session.begin(self.confined, files, read_only, link_to_copies=tries > 0)
                if not self.closed:
                    return session
            except (EOFError, OSError, psutil.Error, SandboxFault) as error:
                cause = str(error) or self._last_words()
            if session:
                self.sessions.discard(session)
                session.close()
        raise SandboxFault(f"The sandbox could not start. {cause}")

    def _spawn(self) -> LocalSession:
        process: Any = self._python(f"fresh({os.getpid()})", stdout=subprocess.PIPE)
        session = self._session(process.stdin, process.stdout)
        session.after_close = lambda: (process.kill(), process.wait())
        return session

    def _fork(self) -> LocalSession:
        with self.lock:
            while not self.ready or self.parent.poll() is not None:
                self._await_parent()
            (their_input, requests), (replies, their_output) = os.pipe(), os.pipe()
            streams = os.fdopen(requests, "wb"), os.fdopen(replies, "rb")
            try:
                socket.send_fds(self.control, [b"."], [their_input, their_output])
            except OSError:
                self._end_parent()  # it is dying, and the next try will replace it
            finally:
                os.close(their_input)
                os.close(their_output)
        return self._session(*streams)

    def _session(self, requests: Any, replies: Any) -> LocalSession:
        folder = Path(tempfile.mkdtemp(dir=self.home))
        return LocalSession(requests, replies, folder, self.limits)

    def _start_parent(self) -> None:
        self.control, theirs = socket.socketpair()
        self.control.settimeout(WARM_UP_SECONDS)
        with theirs:
            self.parent = self._python(
                f"forking({theirs.fileno()})",
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
            )
        self.ready = False

    def _await_parent(self) -> None:
        """Wait until it is warm. If it has died, or cannot fork, start another."""
        was_ready, word = self.ready, b""
        if not was_ready:
            with suppress(OSError):
                word = self.control.recv(16)
        self.ready = word == b"ready"
        if self.ready:
            return
        self._end_parent()
        last_words = self._last_words()
        if self.closed:
            raise SandboxFault("It was closed.")
        if word:
            del self.warm_up[int(word)]  # it started a thread
        self._start_parent()
        if not (word or was_ready):
            raise SandboxFault(last_words)

    def _end_parent(self) -> None:
        self.parent.kill()
        self.parent.wait()
        self.control.close()
        with suppress(OSError):
            self.parent.stdin.close()  # type: ignore[union-attr]

    def _python(self, call: str, **options: Any) -> subprocess.Popen:
        self.home.mkdir(mode=0o700, exist_ok=True)
        with (self.home / "log").open("wb") as log:
            process: Any = subprocess.Popen(
                python_command("companion.sandbox.serving", call),
                cwd=self.home,
                env=_environment(self.home),
                stdin=subprocess.PIPE,
                stderr=log,
                start_new_session=True,  # so Ctrl-C reaches the grader alone
                **options,
            )
        with suppress(OSError):  # its death is noticed later
            pickle.dump(self.warm_up, process.stdin)
            process.stdin.flush()
        return process

    def _last_words(self) -> str:
        with suppress(OSError, IndexError):
            log = (self.home / "log").read_text(encoding="utf-8", errors="replace")
            return log.strip().splitlines()[-1][:300]
        return "Its process was ended."


def _environment(home: Path) -> dict[str, str]:
    """None of the grader's own variables, which may hold secrets."""
    fonts = platformdirs.user_cache_path("bayes-companion") / "matplotlib"
    user_site = {"PYTHONUSERBASE": site.getuserbase()} if site.ENABLE_USER_SITE else {}
    return {
        **{name: os.environ[name] for name in INHERITED if name in os.environ},
        **dict.fromkeys(["HOME", "USERPROFILE", "LOCALAPPDATA", "TMPDIR"], str(home)),
        **{f"{library}_NUM_THREADS": "1" for library in ONE_THREAD},
        **user_site,
        "PATH": os.environ.get("PATH", "") if os.name == "nt" else os.defpath,  # DLLs
        "USERNAME": "student",
        "PYTHONUTF8": "1",
        "PYTHONHASHSEED": "0",
        "PYTHONBREAKPOINT": "0",
        "MALLOC_ARENA_MAX": "2",
        "JE_ARROW_MALLOC_CONF": "background_thread:false",
        "MPLBACKEND": "agg",
        "MPLCONFIGDIR": str(fonts),
        "JAX_PLATFORMS": "cpu",
        "JAX_NUM_CPU_DEVICES": "1",  # PyMC asks for 100, and each has a thread
        "JAX_DISABLE_MOST_OPTIMIZATIONS": "1",  # small programs, each run only once
        "PJRT_NPROC": "2",  # or XLA starts threads for every core
        "PYTENSOR_FLAGS": "cxx=,numba__cache=False",
        "HYPOTHESIS_STORAGE_DIRECTORY": ".hypothesis",
        "COMPANION_PROGRESS": "0",
    }
