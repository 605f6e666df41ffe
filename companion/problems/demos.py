"""Skip the cells that only draw results, while nbgrader itself runs a notebook.

nbgrader allows a cell 30 seconds and then interrupts it. If the kernel has not answered
4 seconds later, as may happen while JAX compiles, nbgrader gives up and the whole
notebook scores 0. The cells tagged `demo` are the slow ones, and earn no marks.

A kernel sees no tags, so it knows these cells by their code. One that a student has
changed is the student's own, and runs.
"""

import ast
import sys
from collections.abc import Iterable
from contextlib import suppress
from types import CodeType
from typing import Any

from companion.grading.judging.silence import silenced
from companion.problems.released_demos import demos, is_released_demo
from companion.sandbox.statements import Statement, split

NOTE = "This cell only shows results, so it is not run for grading."


def skip_demos() -> None:
    """From the next cell on, if this process is a notebook's kernel."""
    if ipython := sys.modules["IPython"].get_ipython():
        skipper = Skipper(ipython.user_ns)
        ipython.events.register("pre_run_cell", skipper.before_cell)
        ipython.ast_transformers.append(skipper)


class Skipper(ast.NodeTransformer):
    """Sets each demo's statements aside, and runs one only if a student's code needs it.

    In a workbook of 0.3.0 or earlier, an answer may well use a name that a demo above it
    defines or imports.
    """

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.namespace = namespace
        self.demos = set(map(_code_of, demos()))
        self.set_aside: list[tuple[Statement, CodeType | Exception]] = []
        self.used: set[str] = set()  # by the other cells, and the functions in them

    def visit(self, node: ast.AST) -> ast.AST:
        return ast.parse(f"print({NOTE!r})") if ast.dump(node) in self.demos else node

    def before_cell(self, info: Any) -> None:
        code = _code_of(info.raw_cell)
        if code and (code in self.demos or is_released_demo(info.raw_cell)):
            self.demos.add(code)
            self.set_aside += split(info.raw_cell)
            return
        bound: set[str] = set()
        for statement, _ in split(info.raw_cell):
            self.used |= set(statement.reads) - bound
            bound.update(statement.binds)
        theirs = dict(self.namespace)
        with silenced(), suppress(KeyboardInterrupt):  # the cell itself must still run
            self._supply(sorted(self.used))
        self.namespace.update(theirs)

    def _supply(self, names: Iterable[str]) -> None:
        """Give each missing name the value of the last statement set aside to bind it."""
        for name in names:
            places = [i for i, (s, _) in enumerate(self.set_aside) if name in s.binds]
            if places and name not in self.namespace:
                statement, code = self.set_aside.pop(places[-1])
                self._supply(statement.reads)
                with suppress(
                    Exception
                ):  # as a demo's error would not stop the notebook
                    if isinstance(code, CodeType):
                        exec(code, self.namespace)
                self._supply(
                    [name]
                )  # in case it stopped short, and an earlier one did not


def _code_of(source: str) -> str | None:
    """A cell without its comments and layout, or None if it is not plain Python."""
    try:
        return ast.dump(ast.parse(source))
    except (SyntaxError, ValueError, RecursionError):
        return None
