"""Run one notebook from top to bottom, a statement at a time, and observe its answers.

An answer is probed where its check stands, as the student saw it, and again at the end
if anything behind it has changed since. When a step has to be stopped, the notebook is
run afresh without it. Every departure from a plain run is kept, as a `Mishap`.
"""

import errno
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from companion.grading.judging.observation import Observation
from companion.grading.verdict import Failure
from companion.notebooks.dependencies import At, Dependencies
from companion.notebooks.planning import Cell
from companion.notebooks.probing import read_reply, tidy
from companion.sandbox import (
    ContainerLauncher,
    Died,
    Launcher,
    SandboxFault,
    Session,
    Statement,
    Stopped,
)

MAX_STOPS = 20
MAX_NOTES = 30
MAX_STATEMENTS = 10_000
FULL_DISK = f"[Errno {errno.ENOSPC}]"

type Task = tuple[bytes, int]  # a pickled probe, and its number of inputs
type Probing = tuple[int, str]  # a place in the plan, and an exercise


@dataclass(frozen=True)
class Mishap:
    """What became of a statement that did not simply run.

    Attributes:
        kind: "error" is one that its author would get too, and "away" one that they
            might not, such as a missing file. "stopped" passed a limit or crashed.
            "skipped" stood after an error. "command" installs or starts a program.
        what: Completes "Cell 4, line 2 ...".
    """

    kind: Literal["error", "away", "stopped", "skipped", "command"]
    what: str


@dataclass(frozen=True)
class Version:
    """An answer as it stood at a place, and the statement that last bound its name."""

    place: int
    bound_at: At | None
    seen: Observation


@dataclass
class NotebookRun:
    """One notebook's run.

    Attributes:
        tasks: The probe of each exercise.
        files: What to put in the folder that it runs in.
        read_only: The set's data files, which are there too.
        sparing: Whether to leave out sampling that no answer depends on.
        versions: For each exercise, the answer at its first check, at its last, and
            at the end, as far as these differ.
        passed_over: The exercises that were checked in further versions than those.
    """

    launcher: Launcher | ContainerLauncher
    cells: list[Cell]
    tasks: dict[str, Task]
    files: Mapping[str, Path] = field(default_factory=dict)
    read_only: Mapping[str, Path] = field(default_factory=dict)
    sparing: bool = False
    versions: dict[str, list[Version]] = field(default_factory=dict)
    passed_over: set[str] = field(default_factory=set)
    mishaps: dict[At, Mishap] = field(default_factory=dict)
    _stopped: dict[At | Probing, str] = field(default_factory=dict)
    _step: At | Probing | None = None
    _seconds: float = 0.0

    def observe(self) -> None:
        """Fill in `versions` and `mishaps`. Raises `SandboxFault`."""
        deaths: set[At | Probing | None] = set()
        for _ in range(2 * MAX_STOPS):
            with self.launcher.session(self.files, self.read_only) as session:
                try:
                    return self._top_to_bottom(session)
                except Stopped as stop:
                    # The first death may be the machine's doing, so try once more.
                    if self._step in deaths or not isinstance(stop, Died):
                        self._give_up(stop)
                    deaths.add(self._step)
                    self._seconds += session.seconds
        raise SandboxFault("Too many of its statements had to be stopped.")

    @property
    def notes(self) -> list[str]:
        """What went wrong, other than calls of an answer that is still blank."""
        return [
            f"{self.where(at)} {mishap.what}"
            + ", so it was skipped." * (mishap.kind == "stopped")
            for at, mishap in self.mishaps.items()
            if mishap.kind not in ("command", "skipped")
            if not mishap.what.startswith("raised NotImplementedError")
        ][:MAX_NOTES]

    def where(self, at: At) -> str:
        statement, number = self.graph.statements[at], self.cells[at[0]].number
        cell = f"Cell {number}" if number else "The set-up cell"
        return f"{cell}, line {statement.line} (`{statement.text}`)"

    def _top_to_bottom(self, session: Session) -> None:
        self._step = None
        self._load(session)
        statements = self._read(session)
        needed = self.graph.demos_needed(self.cells, self.tasks)
        self._spared = self.graph.spared(self.tasks) if self.sparing else set()
        self._behind = {name: self.graph.behind([name])[1] for name in self.tasks}
        self.versions, self.mishaps = {name: [] for name in self.tasks}, {}
        self._bound: set[str] = set()
        self._bindings: dict[str, tuple[At, bool]] = {}  # where, and if it is their own
        self._changed = set(self.tasks)  # since they were last probed

        for place, cell in enumerate(self.cells):
            if cell.role != "demo" or place in needed:
                self._run_cell(session, place, statements[place])
            if cell.checks in self._changed:
                self._probe(session, place, cell.checks)
        # A helper, or the answer itself, may stand below the check.
        for name in [name for name in self.tasks if name in self._changed]:
            self._probe(session, len(self.cells), name)

    def _load(self, session: Session) -> None:
        probes = {name: probe for name, (probe, _) in self.tasks.items()}
        if error := self._call(session, "load", probes):
            raise SandboxFault(f"A probe could not be loaded in the sandbox. {error}")

    def _read(self, session: Session) -> list[list[Statement]]:
        """No code of the student's has run yet, so this reply can be believed."""
        reply = self._call(session, "read", [cell.source for cell in self.cells])
        if sum(map(len, reply)) > MAX_STATEMENTS:
            raise SandboxFault(f"It has more than {MAX_STATEMENTS:,} statements.")
        statements = [[Statement(**fields) for fields in cell] for cell in reply]
        own = {
            Path(name).parts[0].removesuffix(".py")
            for name in {**self.files, **self.read_only}
        }
        self.graph = Dependencies(statements, own)
        return statements

    def _run_cell(
        self, session: Session, place: int, statements: list[Statement]
    ) -> None:
        """Jupyter leaves a cell at its first error. We go on, but only to fill gaps.

        So what follows an error rebinds no name, and nor does a cell that we put back.
        If the error may be only ours, the rest runs as it would have for its author.
        """
        cell, first_error = self.cells[place], ""
        for number, statement in enumerate(statements):
            at = (place, number)
            rebinds = statement.kind != "import" and self._bound & {*statement.binds}
            if self._is_a_check(cell, statement):
                continue  # our probe does its work
            if at in self._spared:
                continue
            if at in self._stopped:
                self.mishaps[at] = Mishap("stopped", self._stopped[at])
                first_error = first_error or "away"
            elif rebinds and first_error == "error":
                what = "was skipped, as it stands after an error"
                self.mishaps[at] = Mishap("skipped", what)
            elif not (self._bound & {*statement.binds} and not cell.number):
                if mishap := self._run(session, at):
                    self.mishaps[at] = mishap
                if mishap and mishap.kind != "command":
                    first_error = first_error or mishap.kind
                else:
                    self._bound.update(statement.binds)

    def _is_a_check(self, cell: Cell, statement: Statement) -> bool:
        if cell.role == "check":
            return statement.kind != "import"
        kinds = {self.graph.statements[at].kind for at in self.graph.binders["check"]}
        calls = statement.text.startswith("check(") and not statement.binds
        return calls and kinds <= {"import"}

    def _run(self, session: Session, at: At) -> Mishap | None:
        self._step = at
        samples = at in self.graph.sampling
        match self._call(session, "run", *at, list(self.tasks), samples=samples):
            case {"error": str(error), "away": away, "bound": dict(bound)} as reply:
                pass
            case _:
                raise Died("interfered with the marking")
        if error and self._all_ours(at[0]):
            raise SandboxFault(f"The set-up cell failed. {tidy(error)}")
        if FULL_DISK in error:
            raise SandboxFault("The disk that holds temporary files is full.")
        theirs = self.cells[at[0]].role not in ("setup", "demo")
        for name in self.tasks:
            if name in bound:
                self._bindings[name] = at, theirs and bool(bound[name])
            if name in bound or at in self._behind[name]:
                self._changed.add(name)
        if error:
            return Mishap("away" if away else "error", f"raised {error[:300]}")
        return Mishap("command", "was not run") if reply.get("left_out") else None

    def _probe(self, session: Session, place: int, name: str) -> None:
        self._step = step = (place, name)
        self._changed.discard(name)
        kept = [v for v in self.versions[name] if _attempted(v.seen)]
        bound_at, is_own = self._bindings.get(name, (None, False))
        if kept and not is_own and bound_at != kept[-1].bound_at:
            return  # `waic = waic(draws)`, or an import, is no new answer
        samples = bound_at in self.graph.sampling
        if step in self._stopped:
            advice = "Look for a loop that never ends, or a huge array."
            failure = Failure(
                "Your function had to be stopped",
                f"It {self._stopped[step]}. {advice}",
                kind="stopped",
            )
            seen = Observation(failure=failure)
        elif (reply := self._call(session, "apply", name, samples=samples)) is None:
            return
        else:
            try:
                seen = read_reply(reply, self.tasks[name][1])
            except ValueError:
                raise Died("interfered with the marking") from None
        if kept[1:] and place < len(self.cells):
            del kept[1:]
            self.passed_over.add(name)
        if _attempted(seen) or not kept:
            kept.append(Version(place, bound_at, seen))
        self.versions[name] = kept

    def _call(
        self, session: Session, method: str, *arguments: Any, samples: bool = False
    ) -> Any:
        limit = self.launcher.limits.notebook_seconds
        if self._seconds + session.seconds > limit:
            raise SandboxFault(
                f"Its cells together ran for more than {limit:g} seconds."
            )
        return session.call(method, *arguments, samples=samples)

    def _all_ours(self, place: int) -> bool:
        """Whether no code of the student's has run so far."""
        return all(cell.role == "setup" for cell in self.cells[: place + 1])

    def _give_up(self, stop: Stopped) -> None:
        """Leave the step that was running out of later runs."""
        if self._step is None:
            raise SandboxFault(f"Getting ready to run it {stop}.")
        place, what = self._step
        if isinstance(what, int) and self._all_ours(place):
            raise SandboxFault(f"The set-up cell {stop}.")
        if isinstance(what, str) and isinstance(stop, Died):
            self._try_on_a_stub(what)
        self._stopped[self._step] = str(stop)

    def _try_on_a_stub(self, name: str) -> None:
        """Blame an answer for a crash only if its probe works without the notebook."""
        stub = f"def {name}(*args, **kwargs): raise NotImplementedError"
        with self.launcher.session() as session:
            try:
                self._load(session)
                session.call("read", [stub])
                session.call("run", 0, 0, [])
                read_reply(session.call("apply", name), self.tasks[name][1])
            except (Stopped, ValueError):
                raise SandboxFault(
                    f"The probe of {name} crashes on any answer."
                ) from None


def _attempted(seen: Observation) -> bool:
    return not (seen.failure and seen.failure.kind == "blank")
