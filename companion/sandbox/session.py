"""The grader's end of one sandboxed process."""

import os
import pickle
import shutil
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, Protocol

import psutil

from companion.sandbox import wire
from companion.sandbox.limits import MB, Limits, Meter, SandboxFault, Stopped

POLL = 0.02  # seconds between readings of the meter


class Died(Stopped):
    """The process ended in mid-step, by its own hand or by another's."""


class Session(Protocol):
    """Calls the methods of a `Shell` in another process, each under the limits.

    After any error it is of no more use.
    """

    @property
    def seconds(self) -> float:
        """What its steps have used so far."""

    def call(self, method: str, *arguments: Any, samples: bool = False) -> Any:
        """The method's result: plain data of any form, as the notebook may forge it."""


class LocalSession:
    """A `Session` whose process is on this machine."""

    def __init__(
        self, requests: IO[bytes], replies: IO[bytes], folder: Path, limits: Limits
    ) -> None:
        self.requests, self.replies = requests, replies
        self.folder, self.limits = folder, limits
        self.copies = folder.with_name(f"{folder.name}.copies")
        self.meter: Meter | None = None
        self.after_close: Callable[[], Any] = lambda: None

    @property
    def seconds(self) -> float:
        return self.meter.seconds if self.meter else 0.0

    def begin(
        self,
        confined: bool,
        files: Mapping[str, Path],
        read_only: Mapping[str, Path],
        link_to_copies: bool = False,
    ) -> None:
        """No code of the notebook's has run yet, so this one reply can be believed.

        Where confinement will guard a read-only file, it is linked: to the original, or
        to a copy beside the folder.
        """
        linked: list[Path] = []
        for name, original in {**files, **read_only}.items():
            if (copy := (self.folder / name).resolve()).is_relative_to(self.folder):
                copy.parent.mkdir(parents=True, exist_ok=True)
                if confined and name in read_only:
                    if link_to_copies:
                        self.copies.mkdir(exist_ok=True)
                        near = self.copies / str(len(linked))
                        original = shutil.copyfile(original, near)
                    linked.append(original.resolve(strict=True))
                    copy.symlink_to(linked[-1])
                else:
                    shutil.copyfile(original, copy)
                    if name in read_only and os.name != "nt":  # there it could not go
                        copy.chmod(0o444)
        self._send((self.folder, self.limits, confined, linked))
        reply = wire.read(self.replies, MB)
        if "fault" in reply:
            raise SandboxFault(reply["fault"].strip())
        self.meter = Meter(psutil.Process(reply["pid"]), self.folder, self.limits)

    def call(self, method: str, *arguments: Any, samples: bool = False) -> Any:
        assert self.meter
        self.meter.start(samples)
        reply: Future = Future()
        exchange = (reply, (method, arguments))
        threading.Thread(target=self._exchange, args=exchange, daemon=True).start()
        try:
            while True:
                done = bool(wait([reply], POLL).done)
                self.meter.check(done)
                if done:
                    return reply.result()
        except wire.TooLarge:
            size = self.limits.output / MB
            raise Stopped(f"gave more than {size:g} MB of results") from None
        except (EOFError, OSError, ValueError, psutil.Error):
            raise Died("ended or crashed Python") from None

    def kill(self) -> None:
        if self.meter:
            with suppress(psutil.NoSuchProcess):
                self.meter.process.kill()

    def close(self) -> None:
        self.kill()
        for stream in (self.requests, self.replies):
            with suppress(OSError):
                stream.close()
        self.after_close()
        shutil.rmtree(self.copies, ignore_errors=True)
        with suppress(RecursionError):
            shutil.rmtree(self.folder, ignore_errors=True)

    def _send(self, request: Any) -> None:
        pickle.dump(request, self.requests)
        self.requests.flush()

    def _exchange(self, reply: Future, request: Any) -> None:
        """In a thread of its own, since the other end may neither read nor write."""
        try:
            self._send(request)
            match wire.read(self.replies, self.limits.output):
                case {"result": result}:
                    reply.set_result(result)
                case _:
                    raise ValueError("not a reply")
        except Exception as error:
            reply.set_exception(error)
