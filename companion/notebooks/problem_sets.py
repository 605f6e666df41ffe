"""Problem sets, and which of them a notebook is."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Self

from companion import content
from companion.notebooks import hosted
from companion.notebooks.reading import Node, defines, gist, grade_id, lift_practice

if TYPE_CHECKING:
    from companion.grading.exercise import BaseExercise

OPENER = "my_paper"  # the id of the cell in which a student opens their paper


@dataclass(frozen=True, eq=False)
class ProblemSet:
    """The notebook that students were given, and the exercises that mark it.

    An exercise's answer cell has its name as nbgrader id, and its test `check_<name>`.
    `practice` is the text of the data that the release carries, if any.

    One student's variant of a paper is a set too: see `varied`.
    """

    name: str
    release: Node
    private: tuple["BaseExercise", ...] = ()
    practice: str | None = None
    base: "ProblemSet | None" = None
    home: tuple["BaseExercise", ...] | None = ()

    @classmethod
    def load(cls, path: Path, private: Iterable["BaseExercise"] = ()) -> Self:
        """The set whose student copy is at `path`. `private` may hold others' too."""
        release = json.loads(Path(path).read_bytes(), object_hook=Node)
        release["cells"] = [c for c in release.cells if not hosted.is_install_cell(c)]
        for cell in release.cells:
            cell["source"] = "".join(cell.source)
        practice = lift_practice(release.cells)
        return cls(Path(path).stem, release, tuple(private), practice)

    @classmethod
    def carried(cls, practice: str) -> Self:
        """The set that a notebook says it is. This is for practice, and never for marks."""
        from companion.grading.practice.pack import Pack

        pack = Pack.read(practice)
        release = json.loads(json.dumps({"cells": pack.cells}), object_hook=Node)
        return cls(pack.name, release, pack.exercises, practice)

    def varied(
        self, marking: Iterable["BaseExercise"], home: Iterable["BaseExercise"] | None
    ) -> Self:
        """This set with one student's exercises.

        Args:
            marking: Those that give the marks.
            home: Those that the student's own checks used. If that is not known, None.
        """
        at_home = None if home is None else tuple(home)
        return replace(self, private=(*self.private, *marking), base=self, home=at_home)

    @cached_property
    def at_home(self) -> Mapping[str, "BaseExercise"]:
        """What students' checks use for the private exercises, as far as we have it."""
        own = {exercise.name: exercise for exercise in self.home or ()}
        if self.base:
            return {**(self.base.at_home if self.base.private else {}), **own}
        with suppress(ValueError):  # it has none that this version can read
            return {e.name: e for e in self.carried(self.practice or "").private}
        return {}

    @cached_property
    def asked(self) -> list[str]:
        """The questions that differ by student: a cell of code shows each statement."""
        code = {grade_id(c) for c in self.release.cells if c.cell_type == "code"}
        names = [*self.worth, *self.by_hand] if OPENER in code else []
        return [name for name in names if f"about_{name}" in code]

    @cached_property
    def setups(self) -> dict[str, Node]:
        """The cells that must run before any answer, whatever a student does to them."""
        opener = {grade_id(c): c for c in self.release.cells if grade_id(c) == OPENER}
        return self.cells("code", locked=True, grade=False) | opener

    def cells(self, kind: str, **flags: bool) -> dict[str, Node]:
        """The cells of a type that have these nbgrader flags, by id."""
        return {
            grade_id(cell): cell
            for cell in self.release.cells
            if cell.cell_type == kind and (own := cell.metadata.get("nbgrader"))
            if all(own.get(flag, False) == value for flag, value in flags.items())
        }

    @cached_property
    def worth(self) -> dict[str, float]:
        """The points of each exercise, in order. This imports none of them."""
        return {
            key.removeprefix("check_"): cell.metadata.nbgrader.points
            for key, cell in self.cells("code", grade=True, solution=False).items()
        }

    @cached_property
    def by_hand(self) -> dict[str, Node]:
        """The cells for answers that a person reads, in order: prose, and plots."""
        prose = self.cells("markdown", solution=True)
        both = prose | self.cells("code", solution=True, grade=True)
        return {
            key: both[key] for key in map(grade_id, self.release.cells) if key in both
        }

    @property
    def points(self) -> float:
        """Full automatic marks."""
        return sum(self.worth.values())

    @cached_property
    def exercises(self) -> dict[str, "BaseExercise"]:
        from companion.problems.registry import find

        private = {exercise.name: exercise for exercise in self.private}
        found = {name: private.get(name) or find(name) for name in self.worth}
        for name, exercise in found.items():
            if exercise.points != self.worth[name]:
                raise ValueError(
                    f"In {self.name}, the test cell of {name} is worth "
                    f"{self.worth[name]:g} points, but the exercise {exercise.points:g}."
                )
        return found

    @cached_property
    def by_text(self) -> dict[str, Node]:
        """The released cells, by their `gist`."""
        return {gist(cell.source): cell for cell in self.release.cells if cell.source}


@cache
def bundled() -> dict[str, ProblemSet]:
    """The book's own problem sets, by name."""
    return {path.stem: ProblemSet.load(path) for path in content.problem_sets()}


def recognise(notebook: Node, sets: Iterable[ProblemSet]) -> ProblemSet:
    """The set that a notebook answers, whatever its file is called.

    Raises `ValueError` if it is none of them, or could be either of two.
    """
    sets = list(sets)
    ids = {grade_id(cell) for cell in notebook.cells}
    texts = {gist(cell.source) for cell in notebook.cells}
    code = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")

    def names(one: ProblemSet) -> set[str]:
        if one.worth:
            return {name for name in one.worth if name in ids or defines(code, name)}
        return {  # it has only written questions, each just above its answer
            grade_id(cell)
            for above, cell in pairwise(one.release.cells)
            if grade_id(cell) in one.by_hand
            if gist(above.source) in texts or {grade_id(above), grade_id(cell)} <= ids
        }

    def likeness(one: ProblemSet) -> tuple[int, int, int]:
        return len(names(one)), len(texts & set(one.by_text)), -len(one.worth)

    def fits(one: ProblemSet) -> bool:
        found, cells, _ = likeness(one)
        return found > 0 and (2 * found >= len(one.worth) or cells >= 4)

    fitting = sorted(filter(fits, sets), key=likeness, reverse=True)
    if not fitting:
        others = [one for one in bundled().values() if fits(one)]
        wanted = (
            sets[0].name if len(sets) == 1 else "one of the problem sets to be marked"
        )
        if others:
            raise ValueError(f"It is {max(others, key=likeness).name}, not {wanted}.")
        raise ValueError(f"It is not {wanted}: too few of the exercises are in it.")
    best, *rivals = fitting
    for rival in rivals:
        its_own = names(rival) - names(best)
        size = len(rival.worth or rival.by_hand)
        if likeness(rival) == likeness(best) or 2 * len(its_own) > size:
            raise ValueError(f"It could be {best.name} or {rival.name}: it holds both.")
    return best
