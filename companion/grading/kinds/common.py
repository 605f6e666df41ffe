"""What all exercises that are made from a PyMC model share."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np

from companion.grading.exercise import BaseExercise
from companion.grading.inputs import rounded
from companion.grading.judging.observation import observe
from companion.grading.kinds.slip import Slip
from companion.grading.mistakes import Mistake, Named, Section
from companion.grading.probes import Answer, Inputs, Outputs
from companion.grading.verdict import Verdict

if (
    TYPE_CHECKING
):  # PyMC takes seconds to import, and a student's process can do without
    from companion.grading.kinds.wording import Wording
    from companion.models.explain.candidates import Known
    from companion.models.formulas.reading import Reading

type Data = Callable[[np.random.Generator], Inputs] | Inputs

MAX_NUMBERS = 5_000  # in one table
MAX_SHOWN = 60  # of those, in a worked input


class Options(TypedDict, total=False):
    """What the author of any such exercise may overrule or add.

    Attributes:
        examples: Tables that are always tried: the worked one, then any corner cases.
        hints: A nudge, the formula and an outline.
        section: Where the book teaches this.
        formulas: For a variable's name, its row of the statement's formulas, in LaTeX.
        statement: Markdown for all that would be generated. "" leaves only your own words.
        mistakes: Each a `Slip`, or a `Mistake` with a whole wrong answer.
        off_limits: Functions that an answer may not call, or their "package.function".
    """

    examples: Sequence[Inputs]
    hints: tuple[str, str, str]
    section: Section
    formulas: Mapping[str, str]
    statement: str
    mistakes: Sequence[Slip | Mistake]
    off_limits: Sequence[Answer | str]


class ModelExercise(BaseExercise):
    """An exercise on `model(**data(rng))`. Nothing is built until it is needed."""

    DEFAULT_SECTION: Section | None = None

    def __init__(
        self,
        name: str,
        model: Callable[..., Any],
        data: Data,
        points: float,
        options: Options,
    ) -> None:
        if odd := options.keys() - Options.__annotations__.keys():
            raise TypeError(f"{name} is given `{min(odd)}`, which is not an option.")
        if not callable(model):
            raise TypeError(
                f"The model of {name} should be a function that takes the data and "
                "returns a `pm.Model`, so that it can be built for other tables."
            )
        self.name, self.model, self.data, self.points = name, model, data, points
        self.options, listed = options, options.get("mistakes", ())
        self.section = options.get("section", self.DEFAULT_SECTION)
        self.off_limits = [model, *options.get("off_limits", ())]
        self.mistakes = [m for m in listed if isinstance(m, Mistake)]
        self.slips = [m for m in listed if isinstance(m, Slip)]

    @property
    def hints(self) -> tuple[str, str, str]:  # type: ignore[override]
        return self.options.get("hints") or self.default_hints()

    @property
    def statement(self) -> str:
        own = self.options.get("statement")
        return self.default_statement() if own is None else own

    @property
    def explained(self) -> list[Named]:
        return [*{m.id: m.named for m in (*self.slips, *self.mistakes)}.values()]  # type: ignore[attr-defined]

    def default_hints(self) -> tuple[str, str, str]:
        raise NotImplementedError

    def default_statement(self) -> str:
        raise NotImplementedError

    def tables(self, seed: int, count: int = 1) -> list[Inputs]:
        """The worked table and any other examples, and then `count` drawn ones."""
        streams = np.random.SeedSequence([seed, 1]).spawn(count)
        given = self.options.get("examples") or [self._drawn(np.random.default_rng(0))]
        drawn = (self._drawn(np.random.default_rng(stream)) for stream in streams)
        return [self._in_order(table) for table in (*given, *drawn)]

    def build(self, table: Inputs) -> Any:
        """The model on a table."""
        return self.model(**table)

    def read(self, table: Inputs) -> "Reading":
        """The model on a table, and its formulas."""
        import pymc as pm

        from companion.models.formulas.reading import Reading

        with pm.Model(model=None):  # so that it joins no model that is open
            if not isinstance(model := self.build(table), pm.Model):
                raise ValueError(
                    f"The model of {self.name} should return its `pm.Model`."
                )
            if not model.free_RVs:
                raise ValueError(f"The model of {self.name} has no unknowns.")
            return Reading(model, table)

    @cached_property
    def worked(self) -> Inputs:
        """The first table, to the three figures that a statement can show."""
        return {name: _short(value) for name, value in self.tables(0, 0)[0].items()}

    @cached_property
    def reading(self) -> "Reading":
        """That of the first table."""
        return self.read(self.tables(0, 0)[0])

    def readings(self, seed: int) -> Iterator[tuple["Reading", Inputs]]:
        """Each of `tables(seed)`, after its reading."""
        first, *others = self.tables(seed)
        yield self.reading, first
        yield from ((self.read(table), table) for table in others)

    def wording(self) -> "Wording":
        """The words for findings about this model's terms."""
        from companion.grading.kinds.wording import Wording

        lines = self.reading.lines.values()
        potentials = frozenset(line.name for line in lines if line.role == "potential")
        return Wording(tuple(self.slips), potentials)

    def wrong_outputs(
        self, cases: list[Inputs]
    ) -> Iterator[tuple[Named, list[Outputs]]]:
        """What each of the author's whole wrong answers gives."""
        for mistake in self.mistakes:
            for answer in mistake.answers:
                if outputs := observe(self.probe, answer, cases).outputs:
                    yield mistake.named, outputs

    def slip_flaws(
        self,
        slips: Sequence[Slip],
        known: Iterable["Known"],
        verdict_on: Callable[["Known"], Verdict],
    ) -> list[str]:
        """Each slip that changes a formula must do so, and be named as itself."""
        flaws = []
        for slip in (slip for slip in slips if slip.ways or slip.adds):
            if not (made := [k for k in known if k.name.fault == slip.id]):
                flaws.append(self._why_idle(slip))
            for verdict in map(verdict_on, made):
                if slip.id not in (verdict.mistake or ""):
                    fate = (
                        "passes" if verdict.passed else f"is named as {verdict.mistake}"
                    )
                    flaws.append(f"the slip {slip.id} {fate}.")
        return flaws

    def _why_idle(self, slip: Slip) -> str:
        from companion.grading.kinds.statements import in_code

        lines = [x for x in self.reading.lines.values() if x.legible]
        if not any(slip.is_about(line.name, slip.term or "prior") for line in lines):
            cause = f"no line that we can read is of `{slip.of}`"
        elif all(line.but(way) == line for line in lines for way in slip.ways):
            cause = "what it replaces is not a whole expression of any formula"
        else:
            cause = "an earlier slip does the same, or the change cannot be worked out"
        listed = ", ".join(map(in_code, lines))
        return (
            f"the slip {slip.id} changes nothing: {cause}. The formulas are {listed}."
        )

    def _drawn(self, rng: np.random.Generator) -> Inputs:
        return self.data(rng) if callable(self.data) else self.data

    def _in_order(self, table: Inputs) -> Inputs:
        """As the model takes them, since a student's function gets them by position."""
        wanted = [*inspect.signature(self.model).parameters]
        if not isinstance(table, Mapping) or {*table} - {*wanted}:
            raise ValueError(
                f"The data of {self.name} should be a dict with the model's arguments as "
                f"its keys: {', '.join(wanted)}."
            )
        if (size := _size(table)) > MAX_NUMBERS:
            raise ValueError(
                f"A table of {self.name} has {size:,} numbers, and the limit is "
                f"{MAX_NUMBERS:,}. A mistake shows just as well on a few rows."
            )
        return {
            name: np.array(x) if isinstance(x := table[name], list) else x
            for name in wanted
            if name in table
        }

    def with_signature(self, function: Answer, *first: str) -> Answer:
        """`function`, which takes `*args`, showing these and the data as its arguments."""
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        names = [*first, *self.tables(0, 0)[0]]
        signature = inspect.Signature([inspect.Parameter(name, kind) for name in names])
        function.__signature__ = signature  # type: ignore[attr-defined]
        return function


def _size(value: Any) -> int:
    return (
        sum(map(_size, value.values()))
        if isinstance(value, Mapping)
        else np.size(value)
    )


def _short(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _short(item) for name, item in value.items()}
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        return rounded(value)
    return value.round(3) if hasattr(value, "columns") else value
