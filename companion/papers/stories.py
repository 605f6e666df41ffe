"""The stories in `stories.toml`. Each has rows that come in groups, and a predictor."""

import tomllib
from dataclasses import dataclass
from importlib.resources import files
from typing import Any, NamedTuple


class Size(NamedTuple):
    """A row's number of trials, or its exposure. `words` puts one value in a sentence."""

    column: str
    meaning: str
    low: float
    high: float
    words: str


class Predictor(NamedTuple):
    """A model uses x = (column - centre) / step. `sign` is that of its likely effect."""

    column: str
    meaning: str
    unit: str
    centre: float
    step: float
    sign: int

    def at(self, x: float) -> str:
        """Such as "when the depth is 9 m"."""
        return f"when {self.meaning} is {self.centre + x * self.step:g} {self.unit}"


@dataclass(frozen=True, kw_only=True)
class Story:
    """A study that could have been done.

    Attributes:
        outcome: The kind of number that was recorded: see `outcomes`.
        setting: What was done. `{count}` is the number of groups.
        group: A group's noun, which is also its column. `groups` is the plural.
        row: A row's noun, and `rows` the plural.
        y: The outcome's column. `y_meaning` may speak of the `{nth}` event.
        event: Begins a sentence on how successes or events come about.
        quantity: What the model's effects act on, which is in `unit`.
        typical: The range in which that quantity may lie for a typical group.
        spread: About how far groups differ: their sd on the scale of the link.
    """

    title: str
    outcome: str
    setting: str
    group: str
    groups: str
    row: str
    rows: str
    y: str
    y_meaning: str
    x: Predictor
    size: Size | None
    event: str = ""
    quantity: str
    unit: str = ""
    typical: tuple[float, float]
    spread: float


def _story(entry: dict[str, Any]) -> Story:
    pairs = {"group": "groups", "row": "rows", "y": "y_meaning"}
    for first, second in pairs.items():
        entry[first], entry[second] = entry[first]
    size = Size(**entry["size"]) if "size" in entry else None
    entry.update(x=Predictor(**entry["x"]), size=size, typical=(*entry["typical"],))
    return Story(**entry)


_TEXT = files(__package__).joinpath("stories.toml").read_text(encoding="utf-8")
STORIES = tuple(map(_story, tomllib.loads(_TEXT)["story"]))
