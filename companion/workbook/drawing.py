"""The cells that draw an answer's results. None of them can stop Run All."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import overload

from companion.grading.feedback.errors import explain
from companion.grading.judging.interrupts import Interruptible

type Draw = Callable[[], object]

SOLVED: set[str] = set()  # the exercises whose latest check passed
WAITING = "This cell will show its result once you have solved the exercise above"
FAILED = "This cell could not show its result."


@overload
def once_solved(name: str) -> Callable[[Draw], Draw]: ...
@overload
def once_solved() -> AbstractContextManager[None]: ...
def once_solved(name: str | None = None) -> object:
    """Run the function under `@once_solved("name")` now, if that exercise's check passed.

    A wrong answer is not drawn, as it may sample for hours or fill the memory. If the
    function raises an error, that is shown in short, and the notebook runs on.

    `with once_solved():` runs a block whatever the checks said, with the same care of
    its errors.
    """
    if name is None:
        return _running_on()
    if not isinstance(name, str):
        raise TypeError('Name the exercise, in quotes: @once_solved("positive").')

    def run(draw: Draw) -> Draw:
        if name in SOLVED:
            with Interruptible(), _running_on():
                draw()
        else:
            print(f"{WAITING},\nand its check has passed.", end=" ")
            print(f"To try it sooner, run {draw.__name__}().")
        return draw

    return run


@contextmanager
def _running_on() -> Iterator[None]:
    """An error is put in a few lines, and what it left half drawn is not shown."""
    earlier = _figures()
    try:
        yield
    except (Exception, SystemExit) as error:
        for number in _figures() - earlier:
            sys.modules["matplotlib.pyplot"].close(number)
        if (failure := explain(error)).kind == "blank":
            print(f"{WAITING}.")
        else:
            print(f"{FAILED}\n{failure.code or failure.explanation}")


def _figures() -> set[int]:
    pyplot = sys.modules.get("matplotlib.pyplot")
    return set(pyplot.get_fignums()) if pyplot else set()
