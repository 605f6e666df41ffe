"""The grader's end of containers. Each holds one notebook at a time."""

import pickle
import secrets
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from companion.sandbox import wire
from companion.sandbox.containers import engine
from companion.sandbox.containers.image import Image
from companion.sandbox.limits import MB, Limits, SandboxFault, Stopped
from companion.sandbox.session import Died

GRACE = 10  # seconds for a container to end by itself


class ContainerLauncher:
    """Makes sessions as a confined `Launcher` does, from any thread."""

    def __init__(
        self,
        image: Image,
        limits: Limits,
        *,
        warm_up: Sequence[str] = (),
        rehearsal: Sequence[str] = (),
    ) -> None:
        self.image, self.limits = image, limits
        self.settings = {
            "limits": limits,
            "confined": image.confines,
            "warm_up": [*warm_up],
            "rehearsal": [*rehearsal] if image.confines else [],
        }
        self.containers: list[Container] = []
        self.idle: list[Container] = []
        self.lock, self.closed = threading.Lock(), False
        self.idle.append(self._take())  # it warms up meanwhile

    @contextmanager
    def session(
        self, files: Mapping[str, Path] = {}, read_only: Mapping[str, Path] = {}
    ) -> Iterator["Container"]:
        """A new process in a container, in a folder with copies of all these files."""
        container = self._begin(
            [
                {n: path.read_bytes() for n, path in f.items()}
                for f in (files, read_only)
            ]
        )
        try:
            yield container
        finally:
            if self.image.confines and container.end_session():
                self.idle.append(container)
            else:
                self._discard(container)

    def close(self) -> None:
        """End every container, even in mid-step."""
        with self.lock:
            self.closed, containers = True, [*self.containers]
        for container in containers:
            container.hang_up()
        for container in containers:
            container.close()

    def _begin(self, contents: list[dict[str, bytes]]) -> "Container":
        for _ in range(3):  # something may have ended a container of ours
            container = self._take()
            try:
                container.begin_session(contents)
                return container
            except SandboxFault as fault:
                cause = fault
                self._discard(container)
        raise cause

    def _take(self) -> "Container":
        with self.lock:
            if self.closed:
                raise SandboxFault("The sandbox could not start. It was closed.")
            if self.idle:
                return self.idle.pop()
            self.containers.append(Container(self.image, self.limits, self.settings))
            return self.containers[-1]

    def _discard(self, container: "Container") -> None:
        container.close()
        with self.lock:
            self.containers.remove(container)


class Container:
    """It is the `Session` too, while it has one. Its replies are only ever plain data."""

    def __init__(self, image: Image, limits: Limits, settings: dict[str, Any]) -> None:
        self.program, self.limits, self.seconds = image.program, limits, 0.0
        self.name = f"companion-{secrets.token_hex(6)}"
        self.log = tempfile.TemporaryFile()  # noqa: SIM115
        self.process: Any = subprocess.Popen(
            image.command("serve", limits, f"--name={self.name}"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.log,
            start_new_session=True,  # so Ctrl-C reaches the grader alone
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # Windows
        )
        self.in_step = False  # whether a reply is owed, or was not understood
        self._send(settings)

    def begin_session(self, contents: list[dict[str, bytes]]) -> None:
        self.seconds = 0.0
        self._exchange(contents)

    def call(self, method: str, *arguments: Any, samples: bool = False) -> Any:
        return self._exchange((method, arguments, samples))

    def end_session(self) -> bool:
        """Gives whether it can take another."""
        with suppress(SandboxFault):
            return not self.in_step and self._exchange(None) is None
        return False

    def hang_up(self) -> None:
        with suppress(OSError):
            self.process.stdin.close()

    def close(self) -> None:
        self.hang_up()
        try:
            self.process.wait(GRACE)
        except subprocess.TimeoutExpired:
            with suppress(engine.ContainerError):
                engine.ask(self.program, "rm", "--force", self.name, timeout=3 * GRACE)
            self.process.kill()
            self.process.wait()
        self.process.stdout.close()
        self.log.close()

    def _send(self, request: Any) -> None:
        with suppress(OSError, ValueError):  # its end is noticed when no reply comes
            pickle.dump(request, self.process.stdin)
            self.process.stdin.flush()

    def _exchange(self, request: Any) -> Any:
        """A container that fails is our fault, and never costs a student a mark."""
        self.in_step = True
        self._send(request)
        try:
            reply = wire.read(self.process.stdout, self.limits.output + MB)
        except (EOFError, OSError):
            raise SandboxFault(f"Its container ended. {self._last_words()}") from None
        except ValueError:
            reply = None
        self.in_step = False
        match reply:
            case {"seconds": float(seconds)}:
                self.seconds = seconds
        match reply:
            case {"result": result}:
                return result
            case {"stopped": str(why)}:
                raise Stopped(why)
            case {"died": str(why)}:
                raise Died(why)
            case {"fault": str(why)}:
                raise SandboxFault(why)
        self.in_step = True
        raise SandboxFault("Its container's reply could not be read.")

    def _last_words(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(1)
        with suppress(OSError, ValueError):
            self.log.seek(0)
            if log := self.log.read(MB).decode(errors="replace").strip():
                return engine.last_words(log)
        return f"{engine.name(self.program)} may have stopped, or run out of memory."
