"""Stop a check at the first press of Interrupt or Ctrl-C, and say where it was.

Python raises `KeyboardInterrupt` once, in whatever code is running. That may be a
callback of the garbage collector, a `__del__` or a bare `except`, which all drop it. So
a press is remembered, and raised again until the check has ended.

Nor can Python raise it in compiled code: see `in_background` and `evaluator/loops.py`.
"""

import _thread
import inspect
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from itertools import takewhile
from traceback import FrameSummary, walk_stack
from types import CodeType, FrameType
from typing import Any

from companion.grading.feedback.errors import is_own, place_of

TICK = 0.05  # seconds
PATIENCE = 200  # ticks for which an import or a clean-up may put off the stop


class Interrupted(KeyboardInterrupt):
    """Jupyter shows its words alone, with no traceback, and Run All stops there."""

    def _render_traceback_(self) -> list[str]:
        return str(self).splitlines()


class Interruptible:
    """A block that ends in `Interrupted` once Interrupt is pressed, whatever it catches.

    It does nothing unless the press would raise `KeyboardInterrupt` here anyway.
    """

    def __init__(self) -> None:
        self.pressed, self._put_off = False, 0
        self.place: FrameSummary | None = None
        self._undo = ExitStack()

    def __enter__(self) -> None:
        is_usual = signal.getsignal(signal.SIGINT) is signal.default_int_handler
        if not is_usual or threading.current_thread() is not threading.main_thread():
            return
        self._outside = inspect.currentframe().f_back  # type: ignore[union-attr]
        self._over = threading.Event()
        self._repeater = threading.Thread(target=self._repeat, daemon=True)
        signal.signal(signal.SIGINT, self._notice)
        self._undo.callback(signal.signal, signal.SIGINT, signal.default_int_handler)
        self._repeater.start()
        self._undo.callback(self._repeater.join)
        self._undo.callback(self._over.set)

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._undo.close()
        if not self.pressed:
            return
        if place := self.place or getattr(error, "place", None):
            raise Interrupted(
                f"Interrupted.\n{place_of(place)}\n"
                "If it seemed to hang, look there for a loop that never ends."
            ) from None
        raise Interrupted(
            "Interrupted.\nNo line of yours was running just "
            "then. Run the cell again when you are ready."
        ) from None

    def _repeat(self) -> None:
        while not self._over.wait(TICK):
            if self.pressed:
                _thread.interrupt_main()

    def _notice(self, _: int, frame: FrameType | None) -> None:
        stack = (frame for frame, _ in walk_stack(frame))  # the innermost comes first
        inside = list(takewhile(lambda frame: frame is not self._outside, stack))
        own = [frame for frame in inside if is_own(frame.f_code.co_filename)]
        if not self.pressed:
            self.pressed = True
            self.place = next((p for p in map(_summary, own) if p.line), None)
            if own:
                self._undo.enter_context(_loops_broken({f.f_code for f in own}))
        library = takewhile(lambda frame: frame not in own, inside)
        is_leaving = isinstance(sys.exception(), KeyboardInterrupt)
        is_busy = is_leaving or any(map(_must_finish, library))
        if is_busy and self._put_off < PATIENCE:
            self._put_off += 1
            return
        self._put_off = 0
        raise KeyboardInterrupt


def _summary(frame: FrameType) -> FrameSummary:
    code = frame.f_code
    line = frame.f_lineno or code.co_firstlineno  # a jump may have no line
    return FrameSummary(code.co_filename, line, code.co_name)


def _must_finish(frame: FrameType) -> bool:
    """Half an import, or a stream that is not put back, would spoil the kernel."""
    code = frame.f_code
    is_import = code.co_filename.startswith("<frozen importlib")
    return is_import or code.co_name in ("__enter__", "__exit__")


@contextmanager
def _loops_broken(codes: set[CodeType]) -> Iterator[None]:
    """No loop in these functions goes round again, even if it has a bare `except`."""
    monitor, jump = sys.monitoring, sys.monitoring.events.JUMP

    def leave(_: CodeType, origin: int, destination: int) -> None:
        if destination <= origin:
            raise KeyboardInterrupt

    tool = next(i for i in range(5, -1, -1) if monitor.get_tool(i) is None)
    monitor.use_tool_id(tool, "companion")
    monitor.register_callback(tool, jump, leave)
    for code in codes:
        monitor.set_local_events(tool, code, jump)
    try:
        yield
    finally:
        for code in codes:
            monitor.set_local_events(tool, code, 0)
        monitor.free_tool_id(tool)


def in_background[T](work: Callable[..., T], *arguments: Any) -> T:
    """`work(*arguments)`, for compiled code that takes seconds but is sure to end.

    An interrupt ends the wait, and leaves the work to finish unseen.
    """
    result: Future[T] = Future()

    def run() -> None:
        try:
            result.set_result(work(*arguments))
        except BaseException as error:
            result.set_exception(error)

    (thread := threading.Thread(target=run, daemon=True)).start()
    while not result.done():
        thread.join(TICK)  # on Windows, a wait with no end cannot be interrupted
    return result.result()
