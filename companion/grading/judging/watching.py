"""Notice when an answer calls a function that is off limits."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import CodeType
from typing import Any

from companion.grading.probes import Answer


@contextmanager
def watching(functions: Sequence[Answer | str]) -> Iterator[list[str]]:
    """The names of those of `functions` that get called. Other code is hardly slowed.

    A string, "package.function", stands for any function of that name in the package,
    and "package.folder.*" for all that are defined there.
    """
    monitor, start = sys.monitoring, sys.monitoring.events.PY_START
    codes = [f.__code__ for f in functions if hasattr(f, "__code__")]
    named = [f.rsplit(".", 1) for f in functions if isinstance(f, str)]
    called: list[str] = []

    def notice(code: CodeType, _: int) -> Any:
        if code in codes or any(
            name in (code.co_name, "*")
            and f"/{package.replace('.', '/')}/" in Path(code.co_filename).as_posix()
            for package, name in named
        ):
            called.append(code.co_name)
            return None
        return monitor.DISABLE  # so that no other function is looked at twice

    tool = next(i for i in (4, 3, 5, 2, 1, 0) if monitor.get_tool(i) is None)
    monitor.use_tool_id(tool, "companion")
    monitor.register_callback(tool, start, notice)
    monitor.set_events(tool, start if named else 0)
    for code in codes:
        monitor.set_local_events(tool, code, start)
    if named:
        monitor.restart_events()
    try:
        yield called
    finally:
        monitor.set_events(tool, 0)
        for code in codes:
            monitor.set_local_events(tool, code, 0)
        monitor.free_tool_id(tool)
