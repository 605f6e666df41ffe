"""Run notebooks for what their hand-marked cells show. No mark depends on this.

All of a student's code is run, from the top down to the last such cell, since a figure
can rest on more than names can tell: a style, say, or a file.
"""

from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from companion.notebooks import outputs, planning, written
from companion.notebooks.marker import FOR_A_PAPER, Marker, imports
from companion.notebooks.outputs import Output
from companion.notebooks.probing import tidy
from companion.notebooks.problem_sets import ProblemSet
from companion.notebooks.reading import Node
from companion.notebooks.running import NotebookRun
from companion.sandbox import (
    ContainerLauncher,
    Launcher,
    SandboxFault,
    Session,
    Statement,
)

MAX_SIZE = 40 * 2**20  # characters of all that one notebook shows


@dataclass(frozen=True)
class Rerun:
    """What our run of a notebook showed.

    Attributes:
        outputs: Those of each cell that was reached, by its number in the notebook.
        troubles: Each cell's statements that failed or were stopped, in words.
        fault: Why the run could not be finished, if it could not.
    """

    outputs: dict[int, list[Output]] = field(default_factory=dict)
    troubles: dict[int, list[str]] = field(default_factory=dict)
    fault: str = ""


class Rerunner(Marker):
    """It has a `Marker`'s limits and confinement. Use one for each set."""

    def rerun_many[Key](
        self, jobs: Iterable[tuple[Key, Node, ProblemSet]]
    ) -> Iterator[tuple[Key, Rerun]]:
        """Each job's key and outputs, as it finishes."""
        running: dict[Future, Key] = {}
        launcher = None

        def finish_one() -> tuple[Key, Rerun]:
            future = wait(running, return_when=FIRST_COMPLETED).done.pop()
            return running.pop(future), future.result()

        for key, notebook, problem_set in jobs:
            launcher = launcher or self._for_figures(problem_set)
            own, data = notebook.metadata.files, notebook.metadata.supplied
            run = _Shown(launcher, _cells(notebook, problem_set), {}, own, data)
            running[self._pool.submit(run.show)] = key
            while len(running) >= 2 * self.workers:
                yield finish_one()
        while running:
            yield finish_one()

    def _for_figures(self, problem_set: ProblemSet) -> Launcher | ContainerLauncher:
        self._launchers[problem_set] = self._new_launcher(
            warm_up=[*imports(problem_set), "import matplotlib.pyplot", *FOR_A_PAPER],
        )
        return self._launchers[problem_set]


def _cells(notebook: Node, problem_set: ProblemSet) -> list[planning.Cell]:
    """The plan of marking, of which only the set's demonstrations may now be left out."""
    answers = written.code_by_hand(notebook, problem_set).values()
    own = {one.number for cells in answers for one in cells}
    last = max(own, default=0)
    own |= {one.number for one in written.own_code(notebook, problem_set)}
    plan = planning.plan(notebook, problem_set).cells
    end = max((i + 1 for i, c in enumerate(plan) if 0 < c.number <= last), default=0)
    return [
        planning.Cell("scratch" if c.number in own else c.role, c.source, c.number)
        for c in plan[:end]
    ]


@dataclass
class _Shown(NotebookRun):
    shown: dict[int, list[Output]] = field(default_factory=dict)

    def show(self) -> Rerun:
        fault = ""
        try:
            self.observe()
        except (SandboxFault, OSError) as error:
            fault = tidy(str(error))
        troubles: dict[int, list[str]] = {}
        for at, mishap in self.mishaps.items():
            blank = mishap.what.startswith("raised NotImplementedError")
            if mishap.kind not in ("command", "skipped") and not blank:
                words = f"{self.where(at)} {mishap.what.rstrip('.')}"
                words += ", and was stopped." if mishap.kind == "stopped" else "."
                troubles.setdefault(self.cells[at[0]].number, []).append(tidy(words))
        return Rerun(self.shown, {n: said[:3] for n, said in troubles.items()}, fault)

    def _load(self, session: Session) -> None:
        self.shown = {}
        self._call(session, "keep_outputs")

    def _run_cell(
        self, session: Session, place: int, statements: list[Statement]
    ) -> None:
        super()._run_cell(session, place, statements)
        self._step = drawing = (place, len(statements))
        if why := self._stopped.get(drawing):
            self._call(session, "outputs", False)
            found = [Output("note", f"Drawing its figures {why}, and was stopped.")]
        else:
            found = outputs.read(_as_saved(self._call(session, "outputs")))
        room = MAX_SIZE - sum(one.size for cell in self.shown.values() for one in cell)
        self.shown[self.cells[place].number] = outputs.bounded(found, room)


def _as_saved(reply: Any) -> Any:
    """The reply may be anything. Its figures should be arrays, and become text."""
    for output in reply if isinstance(reply, list) else ():
        match output:
            case {"data": dict(forms)}:
                for form, value in forms.items():
                    if isinstance(value, np.ndarray):
                        forms[form] = value.tobytes().decode("ascii", errors="replace")
    return reply
