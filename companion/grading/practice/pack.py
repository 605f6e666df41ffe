"""What a student's notebook carries in place of an instructor's exercises."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import Any, NamedTuple, Self

from companion.grading.exercise import BaseExercise, Exercise, Key
from companion.grading.judging.silence import silenced
from companion.grading.mistakes import Section
from companion.grading.practice import codec
from companion.grading.practice.recording import NoKey, plain_probe
from companion.grading.probes import Call, Probe

HOME = "companion.grading."
PAPERS = "companion.papers.*"  # off limits in every variant


class Address(NamedTuple):
    """Where this package defines a probe that is a function, and so is not data."""

    module: str
    name: str

    def find(self) -> Probe:
        if self.module.startswith(HOME) and codec.MODULE.fullmatch(self.module):
            found = vars(import_module(self.module)).get(self.name)
            if callable(found) and str(found.__module__).startswith(HOME):
                return found
        raise ValueError(codec.OTHER)


@dataclass(frozen=True, eq=False, kw_only=True)
class Practice(BaseExercise):
    """An exercise with no reference and no mistakes, but only what these gave.

    Attributes:
        recorded: Its one key, whatever the seed.
        carried: Its probe, as data.
    """

    name: str
    points: float
    hints: tuple[str, str, str]
    section: Section | None
    off_limits: tuple[str, ...]
    carried: Probe | Address
    recorded: Key  # type: ignore[assignment]  # the name is a stored format

    mistakes = ()

    def __post_init__(self) -> None:
        found = self.carried
        probe = found.find() if isinstance(found, Address) else found
        object.__setattr__(self, "probe", probe)

    @classmethod
    def of(
        cls, exercise: BaseExercise, *, checked: bool = True, key: Key | None = None
    ) -> Self:
        """With this key, or else its practice one. Unless `checked`, it has only hints.

        Raises `NotPlain`, with the cause.
        """
        with silenced():
            return cls(
                name=exercise.name,
                points=exercise.points,
                hints=exercise.hints,
                section=exercise.section,
                off_limits=tuple(_off_limits(exercise)),
                carried=_carried(exercise) if checked else Call(),
                recorded=(key or exercise.practice()) if checked else NoKey(),
            )

    def key(self, seed: int) -> Key:
        return self.recorded

    def reference(self, *arguments: Any) -> None:
        raise LookupError(f"The reference of {self.name} is with your instructor.")


@dataclass(frozen=True)
class Pack:
    """All that `check`, `hint` and `companion check` need to know of a problem set.

    Attributes:
        name: The set's name.
        cells: Its cells as they were released, since a student's copy may lose any.
        exercises: Those that are not the book's.
    """

    name: str
    cells: list[dict[str, Any]]
    exercises: tuple[Practice, ...]

    @classmethod
    def read(cls, text: str) -> Self:
        """From `codec.encode(pack)`. Raises `ValueError`, in words for a student."""
        with silenced():  # a kind of exercise may import a library that warns
            pack = codec.decode(text)
        if not isinstance(pack, cls):
            raise ValueError(codec.DAMAGED)
        return pack


def _carried(exercise: BaseExercise) -> Probe | Address:
    probe = plain_probe(exercise) if isinstance(exercise, Exercise) else exercise.probe
    if codec.is_plain(probe):
        return probe
    for module in sorted(name for name in sys.modules if name.startswith(HOME)):
        for name, value in vars(sys.modules[module]).items():
            if value is probe:
                return Address(module, name)
    raise codec.NotPlain("its probe is code")


def _off_limits(exercise: BaseExercise) -> Iterator[str]:
    """By name. A function of the author's own is left out, as no student has it."""
    for function in exercise.off_limits:
        if isinstance(function, str):
            yield function
        elif hasattr(function, "__code__"):
            package = (module := str(function.__module__)).partition(".")[0]
            if module.startswith(PAPERS.removesuffix("*")):
                yield PAPERS
            elif hasattr(sys.modules.get(package), "__path__"):
                yield f"{package}.{function.__code__.co_name}"
