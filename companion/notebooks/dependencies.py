"""Which of a notebook's statements an answer could depend on, from their names alone."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property

from companion.notebooks.planning import Cell
from companion.sandbox import Statement

type At = tuple[int, int]  # a cell's place in the plan, and a statement's in that cell


class Dependencies:
    """A statement affects a name if it binds it, or uses it and so may change its value.

    Functions and installed libraries are taken not to be changed by use.
    `own_modules` are those that came with the notebook, which may be.
    """

    def __init__(
        self, cells: list[list[Statement]], own_modules: Collection[str] = ()
    ) -> None:
        self.statements = {
            (place, number): statement
            for place, cell in enumerate(cells)
            for number, statement in enumerate(cell)
        }
        self.binders: dict[str, list[At]] = defaultdict(list)
        self.users: dict[str, list[At]] = defaultdict(list)
        self.variables: set[str] = set()
        for at, statement in self.statements.items():
            for name in statement.binds:
                self.binders[name].append(at)
            for name in statement.reads if statement.kind != "def" else ():
                self.users[name].append(at)
            own = statement.kind == "import" and {*statement.modules} & {*own_modules}
            if own or not statement.kind:
                self.variables.update(statement.binds)

    def behind(self, names: Iterable[str]) -> tuple[set[str], set[At]]:
        """All the names that these could get their values from, and what affects them."""
        found = set(names)
        statements: set[At] = set()
        waiting = [*found]
        while waiting:
            name = waiting.pop()
            changers = self.users[name] if name in self.variables else []
            for at in {*self.binders[name], *changers} - statements:
                statements.add(at)
                waiting += set(self.statements[at].reads) - found
                found.update(self.statements[at].reads)
        return found, statements

    def could_change(self, at: At) -> set[str]:
        """The names that a statement may affect, through what it calls too."""
        statement = self.statements[at]
        reached = self.behind(statement.reads)[0] if statement.kind != "def" else set()
        return {*statement.binds, *(reached & self.variables)}

    @cached_property
    def sampling(self) -> set[At]:
        """The statements that name a sampler, or use anything that one of those binds."""
        readers = defaultdict(list)
        for at, statement in self.statements.items():
            for name in statement.reads:
                readers[name].append(at)
        found = {at for at, statement in self.statements.items() if statement.samples}
        waiting = [*found]
        while waiting:
            for name in self.statements[waiting.pop()].binds:
                new = {*readers.pop(name, ())} - found
                waiting += new
                found |= new
        return found

    def spared(self, answers: Iterable[str]) -> set[At]:
        """The sampling that none of these answers depends on, and the imports for it."""
        self.variables.discard("paper")  # every fit uses it, and none changes it
        spared = self.sampling - self.behind(answers)[1]
        for at, statement in self.statements.items():
            if statement.kind == "import":
                spared.discard(at)
        reads = {at: {*statement.reads} for at, statement in self.statements.items()}
        idle = set().union(*(reads[at] for at in spared))
        idle.difference_update(answers, *(reads[at] for at in reads.keys() - spared))
        return spared | {
            at
            for at, statement in self.statements.items()
            if statement.kind == "import"
            and statement.binds
            and idle >= {*statement.binds}
        }

    def demos_needed(self, cells: list[Cell], answers: Iterable[str]) -> set[int]:
        """The places of the demo cells that the student's code could not do without."""
        demos = {place for place, cell in enumerate(cells) if cell.role == "demo"}
        last_check = {cell.checks: place for place, cell in enumerate(cells)}
        needed = {
            at[0]
            for name in answers
            for at in self.behind([name])[1]
            if at[0] in demos and at[0] < last_check.get(name, 0)
            if self.statements[at].kind != "import"
        }
        by_cell = defaultdict(list)
        for at in self.statements:
            by_cell[at[0]].append(at)
        waiting = [*needed, *(set(by_cell) - demos)]
        while waiting:
            for at in by_cell[waiting.pop()]:
                for name in self.statements[at].reads:
                    source = self._source(name, at, demos)
                    if source and source[0] in demos and source[0] not in needed:
                        needed.add(source[0])
                        waiting.append(source[0])
        return needed

    def _source(self, name: str, at: At, demos: set[int]) -> At | None:
        """The last statement above that binds a name, or else the first that does."""
        binders = self.binders[name]
        for earlier in reversed(binders[: bisect_left(binders, at)]):
            imports_again = self.statements[earlier].kind == "import" and (
                earlier[0] in demos and binders[0][0] not in demos and binders[0] < at
            )
            if not imports_again:
                return earlier
        return binders[0] if binders else None
