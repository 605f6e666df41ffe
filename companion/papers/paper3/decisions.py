"""Who must decide what in each story, and the loss. The words are in `decisions.toml`."""

import tomllib
from dataclasses import dataclass, replace
from importlib.resources import files

import numpy as np

from companion.papers.stories import STORIES, Story

ACTIONS = 5
ROUND = np.outer(10.0 ** np.arange(-2, 4), [1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8]).round(
    4
)


@dataclass(frozen=True, kw_only=True)
class Decision:
    """A choice about one new row of a story. Caution has a price, and harm a penalty.

    Attributes:
        side: 1 if the harm lies in a high outcome, and -1 if in a low one.
        options: The values of the predictor to choose among, so as to keep the outcome
            within a limit. If there are none, it is the limit that is chosen: an amount
            to provide for, or to promise.
        per_unit: Whether the penalty is for each unit beyond the limit, or flat.
        prices: Those that are plausible, for each unit of caution. So too `penalties`.
        action: Puts a choice into words, and `harm` the event that is penalised.
        pence: Whether money is counted in pence, and not in pounds.
        repeated: Whether the choice holds for many rows, each with its own loss.
    """

    story: Story
    side: int
    text: str
    question: str
    action: str
    harm: str
    per_unit: bool
    prices: tuple[float, ...]
    penalties: tuple[float, ...]
    options: tuple[float, ...] = ()
    pence: bool = False
    repeated: bool = False

    @property
    def is_bounded(self) -> bool:
        """Whether there is a worst loss. If not, a wild outcome's may have no mean."""
        has_floor = self.side < 0 and self.story.outcome != "measurements"
        return has_floor or not self.per_unit

    @property
    def dearer(self) -> int:
        """1 if the higher options are the cautious ones, and -1 if the lower."""
        if not self.options:
            return self.side
        waits = self.story.outcome == "waits"  # which are short where the rate is high
        return -self.side * self.story.x.sign * (-1 if waits else 1)

    @property
    def each(self) -> str:
        """Such as " a jar", to follow a sum of money."""
        return f" a {self.story.row}" * self.repeated

    def money(self, amount: float) -> str:
        """Such as "£0.40", "£1,200" or "2.5p", to three significant figures."""
        sign, size = "-" * int(amount < 0), float(f"{abs(amount):.3g}")
        if self.pence:
            return f"{sign}{size:g}p"
        return f"{sign}£{size:,.2f}".removesuffix(".00")


@dataclass(frozen=True, kw_only=True)
class Case:
    """A decision with its numbers.

    Attributes:
        group: That of the new row, and `size` its trials or its exposure.
        x: Its predictor, in the column's units, unless that is what is chosen.
        limit: Where the harm begins, unless that is what is chosen.
    """

    decision: Decision
    options: tuple[float, ...]
    group: int
    size: float
    x: float = np.nan
    limit: float = np.nan
    price: float = np.nan
    penalty: float = np.nan

    @property
    def origin(self) -> float:
        """The choice that costs nothing for certain."""
        if self.decision.options:
            return self.options[0 if self.decision.dearer > 0 else -1]
        return self.options[0] if "{origin}" in self.decision.text else 0

    @property
    def caution(self) -> np.ndarray:
        """For each action, the units for which the price is paid."""
        return self.decision.dearer * (np.array(self.options) - self.origin)

    @property
    def predictors(self) -> np.ndarray:
        """The model's x: one for each action, or one for all."""
        scale = self.decision.story.x
        return (np.array(self.decision.options or [self.x]) - scale.centre) / scale.step

    def harm(self, outcomes: np.ndarray) -> np.ndarray:
        """The penalties that fall due, by action and draw. A row is one of `predictors`."""
        limits = (
            self.limit if self.decision.options else np.array(self.options)[:, None]
        )
        beyond = self.decision.side * (outcomes - limits)
        return np.maximum(beyond, 0) if self.decision.per_unit else 1.0 * (beyond > 0)

    def losses(self, harm: np.ndarray) -> np.ndarray:
        """Each action's expected loss, from its mean harm."""
        return self.price * self.caution + self.penalty * harm

    def action(self, index: int) -> str:
        return self.decision.action.format(f"{self.options[index]:g}")

    def formula(self, outcome: str, *, latex: bool = False) -> str:
        """The loss of the choice `k`, in NumPy or in LaTeX."""
        decision, times = self.decision, r"\," if latex else " * "
        if not self.origin:
            outlay = f"{decision.dearer * self.price:g}{times}k"
        else:
            ends = " - ".join(["k", f"{self.origin:g}"][:: decision.dearer])
            outlay = f"{self.price:g}{times}({ends})"
        limit = f"{self.limit:g}" if decision.options else "k"
        if decision.per_unit:
            beyond = " - ".join([outcome, limit][:: decision.side])
            harm = (r"\max" if latex else "np.maximum") + f"({beyond}, 0)"
        else:
            event = f"{outcome} {'>' if decision.side > 0 else '<'} {limit}"
            harm = f"[{event}]" if latex else f"({event})"
        return f"{outlay} + {self.penalty:g}{times}{harm}"

    @property
    def told(self) -> str:
        """In words, ending with the question."""
        decision = self.decision
        group = f"{decision.story.group} {self.group}"
        numbers = {k: f"{getattr(self, k):g}" for k in ("size", "x", "limit", "origin")}
        sums = {k: decision.money(getattr(self, k)) for k in ("price", "penalty")}
        text = f"{decision.text} {decision.question}"
        return text.format(group=group, Group=group.capitalize(), **numbers, **sums)


def _round_between(low: float, high: float) -> tuple[float, ...]:
    return tuple(float(x) for x in ROUND.flat if low <= x <= high)


def _decisions(entry: dict) -> list[Decision]:
    """One for each kind of penalty that the entry has."""
    [story] = [story for story in STORIES if story.title == entry["story"]]
    story = replace(story, setting=_FILE["settings"].get(story.title, story.setting))
    return [
        Decision(
            story=story,
            text=f"{entry['text']} {entry[kind][0]}",
            per_unit=kind == "per_unit",
            prices=_round_between(*entry["price"]),
            penalties=_round_between(*entry[kind][1:]),
            options=tuple(entry.get("options", ())),
            pence="pence" in entry,
            repeated="repeated" in entry,
            **{k: entry[k] for k in ("side", "question", "action", "harm")},
        )
        for kind in ("per_unit", "flat")
        if kind in entry
    ]


_FILE = tomllib.loads(
    files("companion.papers.paper3").joinpath("decisions.toml").read_text("utf-8")
)
DECISIONS = tuple(x for entry in _FILE["decision"] for x in _decisions(entry))
ZEROS: dict[str, str] = _FILE["zeros"]
