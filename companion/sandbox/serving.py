"""The programs inside the sandbox: one that serves a session, and one that forks them.

The one that forks lives through a whole class. It is given only what is public, since
each child inherits its memory, and it never reads what a child is sent or answers.
"""

import faulthandler
import gc
import os
import pickle
import shutil
import signal
import socket
import sys
import tempfile
import threading
import traceback
from contextlib import suppress
from pathlib import Path
from typing import IO, NoReturn

import psutil

from companion.sandbox import confinement, samplers, wire
from companion.sandbox.limits import PATIENCE
from companion.sandbox.shell import Shell, behave_as_confined, seed_globals


def fresh(parent: int) -> NoReturn:
    """Serve one session on standard input and output. This works on any system."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    _discard(0, 1)
    threading.Thread(target=_follow, args=[parent, Path.cwd()], daemon=True).start()
    shell = Shell()
    for source in pickle.load(requests):
        _warm(source)
    _serve(shell, requests, replies)


def forking(descriptor: int) -> NoReturn:
    """Warm up, then fork a child for each pair of pipes that arrives on a socket.

    When the grader goes, the socket closes, this ends, and the kernel kills the rest.
    """
    home, parent = Path.cwd(), os.getpid()
    try:
        control, shell = socket.socket(fileno=descriptor), Shell()
        for number, source in enumerate(pickle.load(sys.stdin.buffer)):
            _warm(source)
            samplers.before_forking()
            # A fork keeps only one thread. JAX's backend, for one, would then hang.
            if psutil.Process().num_threads() > 1:
                control.send(b"%d" % number)
                os._exit(0)
        _discard(0)
        gc.freeze()  # or each child's collector would copy all of our memory
        signal.signal(signal.SIGCHLD, _reap)
        control.send(b"ready")
        while pipes := socket.recv_fds(control, 1, 2)[1]:
            if os.fork() == 0:
                try:
                    control.close()
                    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                    confinement.die_with_parent(parent)
                    os.setsid()
                    _serve(shell, os.fdopen(pipes[0], "rb"), os.fdopen(pipes[1], "wb"))
                finally:
                    os._exit(1)
            for pipe in pipes:
                os.close(pipe)
    except ConnectionError:
        pass
    for child in psutil.Process().children():
        with suppress(psutil.NoSuchProcess):
            child.kill()
    shutil.rmtree(home, ignore_errors=True)
    os._exit(0)


def _serve(shell: Shell, requests: IO[bytes], replies: IO[bytes]) -> NoReturn:
    try:
        folder, limits, confined, linked = pickle.load(requests)
        _discard(2)
        os.chdir(folder)
        (scratch := folder / confinement.SCRATCH).mkdir(exist_ok=True)
        os.environ.update(HOME=str(scratch), TMPDIR=str(scratch))
        tempfile.tempdir = str(scratch)
        sys.path.append(str(folder))  # for a module made by %%writefile
        if confined:
            confinement.confine(folder, limits, linked)
        behave_as_confined()
        samplers.sample_in_this_process()
        seed_globals()
    except Exception:
        wire.write(replies, {"fault": traceback.format_exc(limit=0)})
        os._exit(1)

    try:
        wire.write(replies, {"pid": os.getpid()})
        while True:
            method, arguments = pickle.load(requests)
            if sys.platform != "linux":  # in case our parent dies while Python is stuck
                faulthandler.dump_traceback_later(
                    PATIENCE * limits.seconds, file=2, exit=True
                )
            wire.write(replies, {"result": getattr(shell, method)(*arguments)})
    finally:
        os._exit(1)


def _warm(source: str) -> None:
    """Run code for what it imports and caches. If it fails, it will fail again later."""
    with suppress(Exception):
        exec(source, {})


def _reap(*_: object) -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _follow(parent: int, home: Path) -> None:
    with suppress(psutil.NoSuchProcess):
        psutil.Process(parent).wait()
    shutil.rmtree(home, ignore_errors=True)
    os._exit(1)


def _discard(*descriptors: int) -> None:
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in descriptors:
        os.dup2(nowhere, descriptor)
    os.close(nowhere)
