"""Runs cells as Jupyter would, inside the sandbox. Nothing is installed."""

import asyncio
import builtins
import inspect
import pickle
import random
import re
import sys
from collections.abc import Callable
from types import CodeType
from typing import Any, cast

import numpy as np
from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.text import SList
from traitlets.config import Config

from companion.sandbox.screen import Screen
from companion.sandbox.statements import split

INSTALLERS = ("pip", "uv", "conda", "mamba", "micromamba")
STARTS_A_PROCESS = frozenset(
    ["subprocess.Popen", "_winapi.CreateProcess", "os.system", "os.fork", "os.forkpty",
     "os.exec", "os.spawn", "os.posix_spawn", "os.startfile"]
)  # fmt: skip

# A statement may fail so only because it is not on its author's computer.
AWAY_FROM_HOME = (OSError, ImportError, EOFError, UsageError)
QUIET = re.compile(r";[ \t]*(#.*)?\Z")  # a cell that ends so does not show its value


class Shell:
    """Its public methods are what a `Session` can call. They return plain data."""

    def __init__(self) -> None:
        config = Config({"HistoryManager": {"enabled": False}})
        self.ipython = cast(Any, InteractiveShell).instance(config=config)
        self.ipython.system = self.ipython.getoutput = self._leave_out
        self.ipython.ask_exit = sys.exit
        self.ipython.enable_matplotlib = lambda gui=None: (None, "agg")  # for %pylab
        self.ipython.display_formatter.format = lambda *args, **kwargs: ({}, {})
        for name in INSTALLERS:
            self.ipython.register_magic_function(self._leave_out, "line", name)
        for name in ("matplotlib", "debug"):
            self.ipython.register_magic_function(lambda line: None, "line", name)
        self.cells: list[list[CodeType | Exception]] = []
        self.left_out = False
        self.tasks: dict[str, Callable[[Any], Any]] = {}
        self.loop: asyncio.AbstractEventLoop | None = None
        self.screen: Screen | None = None
        self.quiet: list[bool] = []

    def read(self, sources: list[str]) -> list[list[dict[str, Any]]]:
        """Take a notebook's cells. Gives the fields of each `Statement` of each."""
        cells = [split(source) for source in sources]
        self.cells = [[code for _, code in cell] for cell in cells]
        self.quiet = [bool(QUIET.search(source.rstrip())) for source in sources]
        return [[vars(statement) for statement, _ in cell] for cell in cells]

    def run(self, cell: int, statement: int, watch: list[str]) -> dict[str, Any]:
        """Run one statement of the cells that were read.

        Gives its error; whether that may be only for want of its author's computer;
        whether a command in it was left out; and each name in `watch` that it bound
        anew, with whether that is now a function of the notebook's own.
        """
        space, codes = self.ipython.user_ns, self.cells[cell]
        before = {name: space.get(name) for name in watch}
        error, self.left_out = None, False
        is_last = statement == len(codes) - 1
        try:
            value = self._execute(codes[statement])
            if self.screen and is_last and not self.quiet[cell]:
                self.screen.display(value)
        except BaseException as raised:
            error = raised
        if is_last and not self.screen and "matplotlib.pyplot" in sys.modules:
            sys.modules["matplotlib.pyplot"].close("all")
        return {
            "error": _in_words(error) if error is not None else "",
            "away": isinstance(error, AWAY_FROM_HOME),
            "left_out": self.left_out,
            "bound": {
                name: _is_own_function(space[name])
                for name in watch
                if name in space and space[name] is not before[name]
            },
        }

    def keep_outputs(self) -> None:
        """From now on, keep what cells show. Otherwise it is thrown away."""
        self.screen = Screen(self.ipython)

    def outputs(self, draw: bool = True) -> list[dict[str, Any]]:
        """What has been shown since the last call, and any figure that is still open."""
        return self.screen.take(draw) if self.screen else []

    def load(self, makers: dict[str, bytes]) -> str:
        """Make a task for each name, by calling a pickled function. Gives any error."""
        try:
            self.tasks = {name: pickle.loads(maker)() for name, maker in makers.items()}
        except Exception as error:
            return f"{type(error).__name__}: {error}"
        return ""

    def apply(self, name: str) -> Any:
        """What a name's task gives for its value, or None if it has no value."""
        if name not in self.ipython.user_ns:
            return None
        seed_globals()
        return self.tasks[name](self.ipython.user_ns[name])

    def _leave_out(self, *args: Any, **kwargs: Any) -> SList:
        """Stands in for a shell command or an installation."""
        self.left_out = True
        return SList()

    def _execute(self, code: CodeType | Exception) -> Any:
        if isinstance(code, Exception):
            raise code
        with self.ipython.builtin_trap:
            result = eval(code, self.ipython.user_ns)
            if code.co_flags & inspect.CO_COROUTINE:
                self.loop = self.loop or asyncio.new_event_loop()
                result = self.loop.run_until_complete(result)
        return result


def seed_globals() -> None:
    """So that code which draws from the global generators gets the same mark each time."""
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002


def behave_as_confined() -> None:
    """Refuse what confinement would, so that marks agree with and without it.

    This is a courtesy to honest code, and no barrier.
    """

    def refuse(event: str, _: tuple) -> None:
        if event in STARTS_A_PROCESS:
            raise PermissionError("No other process can be started during marking.")
        if event == "socket.getaddrinfo":
            raise PermissionError("There is no network during marking.")

    sys.addaudithook(refuse)
    builtins.exit = builtins.quit = sys.exit  # type: ignore[assignment]


def _in_words(error: BaseException) -> str:
    return ": ".join(filter(None, [type(error).__name__, str(error)[:300]]))


def _is_own_function(value: Any) -> bool:
    home = str(getattr(value, "__module__", ""))
    original = getattr(sys.modules.get(home), str(getattr(value, "__name__", "")), None)
    return callable(value) and (home == "__main__" or original is not value)
