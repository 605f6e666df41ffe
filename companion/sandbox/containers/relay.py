"""The program in a container. It keeps a `Launcher` there, and passes calls to it.

It is the container's first process, so when it ends the kernel ends all the others.
"""

import ctypes
import json
import os
import pickle
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory
from typing import Any, NoReturn

import psutil

from companion.sandbox import wire
from companion.sandbox.confinement import cannot_confine
from companion.sandbox.containers.recipe import PYTHON
from companion.sandbox.launching import Launcher
from companion.sandbox.limits import SandboxFault, Stopped
from companion.sandbox.session import Died, Session


def describe() -> None:
    """Print the fields of an `Image`. Confinement is tried, and not inferred."""
    found = {
        "python": PYTHON,
        "confines": cannot_confine() is None,
        "cores": len(psutil.Process().cpu_affinity()),
        "memory": psutil.virtual_memory().available,
    }
    print(json.dumps(found))


def serve() -> NoReturn:
    """After the launcher's settings, each session is its files, its calls, and None."""
    set_dumpable = 4  # off, so that a notebook cannot reach our memory or our streams
    ctypes.CDLL(None).prctl(set_dumpable, 0)
    requests: SimpleQueue = SimpleQueue()
    threading.Thread(target=_listen, args=[requests.put], daemon=True).start()
    try:
        launcher = Launcher(**requests.get())
        while True:
            _serve_one(launcher, requests.get)
    except Exception as error:
        _reply({"fault": str(error)})
        os._exit(1)


def _listen(put: Callable[[Any], None]) -> NoReturn:
    """When the grader goes, however it goes, our input closes and we end in mid-step."""
    try:
        while True:
            put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def _serve_one(launcher: Launcher, receive: Callable[[], Any]) -> None:
    with TemporaryDirectory(dir=launcher.home) as folder:
        files, read_only = (_stored(given, Path(folder)) for given in receive())
        with launcher.session(files, read_only) as session:
            _reply({"result": None})
            while request := receive():
                _reply(_outcome(session, *request) | {"seconds": session.seconds})
    _reply({"result": None})


def _stored(given: dict[str, bytes], folder: Path) -> dict[str, Path]:
    """Under numbers, as their names are not to be trusted."""
    paths = {}
    for number, (name, data) in enumerate(given.items(), len([*folder.iterdir()])):
        paths[name] = folder / str(number)
        paths[name].write_bytes(data)
    return paths


def _outcome(
    session: Session, method: str, arguments: tuple, samples: bool
) -> dict[str, Any]:
    try:
        return {"result": session.call(method, *arguments, samples=samples)}
    except Stopped as stop:
        return {"died" if isinstance(stop, Died) else "stopped": str(stop)}
    except SandboxFault as fault:
        return {"fault": str(fault)}


def _reply(message: dict[str, Any]) -> None:
    wire.write(sys.stdout.buffer, message)
