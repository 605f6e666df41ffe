"""Mark notebooks, many at once. Their code runs in the sandbox, and the judge here."""

import ast
import os
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import psutil

from companion.grading import Exercise, Verdict
from companion.grading.exercise import BaseExercise
from companion.grading.judging.assessment import cases_for, forget
from companion.grading.judging.silence import silenced
from companion.grading.verdict import CheckerFault
from companion.notebooks import doubts, probing
from companion.notebooks.marks import Job, Marked, best
from companion.notebooks.problem_sets import ProblemSet, recognise
from companion.notebooks.reading import Node
from companion.notebooks.running import NotebookRun, Task
from companion.sandbox import (
    ContainerLauncher,
    Image,
    Launcher,
    Limits,
    SandboxFault,
    cannot_confine,
    is_readable,
)

MAX_WARM_SETS = 3  # each keeps a process with its libraries loaded
REHEARSE_PYMC = (  # if the set has loaded that probe
    "import sys\n"
    "if probe := sys.modules.get('companion.grading.kinds.pymc_model.probe'):\n"
    "    probe.rehearse()"
)
FOR_A_PAPER = ("from companion import my_paper", "import pandas")


class Marker:
    """Use it in a `with` block, and from one thread.

    Args:
        seed: Chooses the inputs. A notebook is given them, but never the seed.
        confined: Whether notebooks are shut off from files, network and processes.
        image: Where to confine them, if not on this machine: see `image_if_needed`.
        workers: How many run at once. By default, one a core as far as memory allows.
        hidden: Paths that confined code must not be able to read. This is checked.
    """

    def __init__(
        self,
        seed: int = 0,
        *,
        confined: bool = True,
        image: Image | None = None,
        workers: int | None = None,
        limits: Limits | None = None,
        hidden: Iterable[Path] = (),
    ) -> None:
        if confined and not image and (reason := cannot_confine()):
            raise ValueError(reason)
        for path in filter(is_readable, hidden if confined else ()):
            raise ValueError(
                f"{path} is among Python's or the system's libraries, which students' "
                "code can read. Move it somewhere else."
            )
        self.seed, self.confined, self.limits = seed, confined, limits or Limits()
        self.image = image
        usual = image.workers if image else default_workers
        self.workers = workers or usual(self.limits)
        self._pool = ThreadPoolExecutor(self.workers)
        self._launchers: dict[ProblemSet, Launcher | ContainerLauncher] = {}
        self._tasks: dict[ProblemSet, dict[str, Task]] = {}
        self._running: dict[Future, Job] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        for launcher in self._launchers.values():
            launcher.close()
        self._pool.shutdown()

    def mark(self, notebook: Node, problem_set: ProblemSet) -> Marked:
        [(_, marked)] = self.mark_many([(None, notebook, problem_set)])
        return marked

    def mark_many[Key](
        self, jobs: Iterable[tuple[Key, Node, ProblemSet]]
    ) -> Iterator[tuple[Key, Marked]]:
        """Each job's key and marks, as it finishes. Only a few are in memory at once.

        It is quickest when the jobs of one problem set come together.
        """
        self._running.clear()
        for key, notebook, problem_set in jobs:
            if marked := self._start(Job(key, notebook, problem_set)):
                yield key, marked
            while len(self._running) >= 2 * self.workers:
                yield self._finish_one()
        while self._running:
            yield self._finish_one()

    def _start(self, job: Job) -> Marked | None:
        """Set a notebook running, or give its marks at once if it need not run."""
        try:
            recognise(job.notebook, [job.problem_set])
        except ValueError as error:
            return Marked(hold=str(error))
        if job.plan.untouched or not job.problem_set.worth:
            return job.conclude(self.seed)
        self._launcher(job.problem_set)  # it warms up while the inputs are drawn
        try:
            job.run = self._run(job, self._tasks_of(job.problem_set))
        except CheckerFault as fault:
            return job.held(str(fault))
        self._running[self._pool.submit(job.run.observe)] = job
        return None

    def _finish_one(self) -> tuple[Any, Marked]:
        future = wait(self._running, return_when=FIRST_COMPLETED).done.pop()
        job = self._running.pop(future)
        try:
            future.result()
            return job.key, job.conclude(self.seed, partial(self._as_at_home, job))
        except (SandboxFault, CheckerFault, OSError) as fault:
            return job.key, job.held(f"It could not be marked. {fault}")
        finally:
            if job.problem_set.base:
                forget()  # or its keys, which are of no more use, would stay in memory

    def _as_at_home(self, job: Job, names: list[str]) -> dict[str, Verdict]:
        """The verdicts on the inputs that the student's own checks use."""
        worked = doubts.passed_examples(job.notebook, job.plan)
        exercises = {n: _at_home(job.problem_set, n, n in worked) for n in names}
        run = self._run(job, {name: _task(e, 0) for name, e in exercises.items()})
        run.observe()
        return {name: best(e, run, 0)[0] for name, e in exercises.items()}

    def _run(self, job: Job, tasks: dict[str, Task]) -> NotebookRun:
        launcher = self._launcher(job.problem_set)
        own, data = job.notebook.metadata.files, job.notebook.metadata.supplied
        run = NotebookRun(launcher, job.plan.cells, tasks, own, data)
        run.sparing = job.problem_set.base is not None
        return run

    def _tasks_of(self, problem_set: ProblemSet) -> dict[str, Task]:
        if problem_set in self._tasks:
            return self._tasks[problem_set]
        with silenced():  # an exercise may import a library that warns
            exercises = problem_set.exercises
        tasks = {name: _task(e, self.seed) for name, e in exercises.items()}
        if not problem_set.base:  # a variant's are used only once
            self._tasks[problem_set] = tasks
        return tasks

    def _launcher(self, problem_set: ProblemSet) -> Launcher | ContainerLauncher:
        """All the variants of a paper share one, which is told nothing of any."""
        shared = problem_set.base or problem_set
        if shared not in self._launchers:
            running = [job.problem_set for job in self._running.values()]
            busy = {one.base or one for one in running}
            idle = [one for one in self._launchers if one not in busy]
            most = 1 if self.image else MAX_WARM_SETS  # there, each worker keeps one
            while idle and len(self._launchers) >= most:
                self._launchers.pop(idle.pop(0)).close()
            private = {exercise.name for exercise in problem_set.private}
            load = f"from {probing.__name__} import find, rehearse\n"
            split = "from companion.sandbox.statements import split\n"
            given = [c for c in problem_set.release.cells if c.cell_type == "code"]
            public = [name for name in problem_set.worth if name not in private]
            self._launchers[shared] = self._new_launcher(
                warm_up=[
                    *imports(problem_set),
                    "from companion import check",
                    load,
                    *(f"{load}find({n!r})" for n in public),
                    *(f"import {module}" for module in _probe_modules(problem_set)),
                    *(FOR_A_PAPER if problem_set.base else ()),
                ],
                rehearsal=[
                    *(f"{load}rehearse({name!r})" for name in public),
                    REHEARSE_PYMC,
                    *(f"{split}split({cell.source!r})" for cell in given),
                ],
            )
        return self._launchers[shared]

    def _new_launcher(self, **code: list[str]) -> Launcher | ContainerLauncher:
        if self.image:
            return ContainerLauncher(self.image, self.limits, **code)
        return Launcher(self.limits, confined=self.confined, **code)


def _at_home(problem_set: ProblemSet, name: str, only_worked: bool) -> BaseExercise:
    """What a student's own check marks by. It comes from our release, not their copy."""
    exercise = problem_set.exercises[name]
    if exercise not in problem_set.private:
        return exercise
    if only_worked and isinstance(exercise, Exercise):
        return replace(exercise, examples=exercise.examples[:1], num_inputs=0)
    return problem_set.at_home.get(name, exercise)


def _probe_modules(problem_set: ProblemSet) -> list[str]:
    """Those of ours that private exercises' probes need. They hold nothing private."""
    modules = {getattr(e.probe, "__module__", "") for e in problem_set.private}
    return sorted(name for name in modules if name.startswith("companion.grading."))


def _task(exercise: BaseExercise, seed: int) -> Task:
    try:
        cases = cases_for(exercise, seed)
    except Exception as error:
        raise CheckerFault(
            f"The inputs of {exercise.name} could not be drawn. {error!r}"
        ) from error
    return probing.pack(exercise, cases), len(cases)


def imports(problem_set: ProblemSet) -> Iterator[str]:
    """The set-up's imports. BlackJAX's starts JAX's backend, so it waits for the fork."""
    for cell in problem_set.cells("code", locked=True, grade=False).values():
        with suppress(SyntaxError):
            statements = map(ast.unparse, ast.parse(cell.source).body)
            yield "\n".join(s for s in statements if "blackjax" not in s)


def default_workers(limits: Limits) -> int:
    own = psutil.Process()
    cores = len(own.cpu_affinity()) if hasattr(own, "cpu_affinity") else os.cpu_count()
    return max(1, min(cores or 1, psutil.virtual_memory().available // limits.memory))
