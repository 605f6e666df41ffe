"""The student chooses priors, and any that meet some stated beliefs will pass."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

import numpy as np
from scipy import stats

from companion.grading.exercise import BaseExercise
from companion.grading.judging.marks import part_marks
from companion.grading.mistakes import Named, Section
from companion.grading.probes import Answer, BadAnswer, Inputs, Outputs, unpack
from companion.grading.verdict import Claim, Verdict
from companion.models.formulas.expressions import evaluate, names

DRAWS = 40_000
LEEWAY = 2  # a tail may hold from half to twice its stated chance
RATE = 1e-8  # at which the draws put a tail that is within its leeway outside it
NOISE = ("z1", "z2")
BELIEFS = Section("15_story_to_model", "From beliefs to priors")


@dataclass(frozen=True)
class Belief:
    """How likely a quantity is to fall below one value, or above another.

    >>> Belief("A typical rate", "exp(mu)", below=(0.5, 0.025), above=(50, 0.025))

    Attributes:
        name: The quantity in a few words, to begin a sentence.
        of: Its formula in the unknowns. `z1` and `z2` are standard normal draws.
        below: A value, and the chance of less. `above` has one and the chance of more.
        mistaken: For a formula that might be taken for `of`, the words for that mistake.
    """

    name: str
    of: str
    _: KW_ONLY
    below: tuple[float, float] | None = None
    above: tuple[float, float] | None = None
    mistaken: dict[str, Named] = field(default_factory=dict)

    def tails(
        self, values: Mapping[str, np.ndarray], of: str = ""
    ) -> Iterator[tuple[str, float, float, float]]:
        """For each tail: its side, its value, and its stated and its actual chance."""
        x = evaluate(of or self.of, values)
        for side, tail, beyond in [
            ("below", self.below, np.less),
            ("above", self.above, np.greater),
        ]:
            if tail:
                yield side, *tail, float(np.mean(beyond(x, tail[0]) | np.isnan(x)))

    def is_met(self, values: Mapping[str, np.ndarray], of: str = "") -> bool:
        return not any(_side(*chances) for _, _, *chances in self.tails(values, of))


def _side(stated: float, actual: float) -> int:
    """-1 if a tail holds too little and 1 if too much, beyond Monte Carlo error."""
    least = stats.binom.ppf(RATE, DRAWS, stated / LEEWAY)
    most = stats.binom.isf(RATE, DRAWS, min(stated * LEEWAY, 1))
    return int(actual * DRAWS > most) - int(actual * DRAWS < least)


@dataclass(frozen=True)
class PriorProbe:
    """Draw these variables together, from the model that an answer returns."""

    unknowns: tuple[str, ...]

    def __call__(self, answer: Answer, cases: list[Inputs]) -> list[dict[str, Any]]:
        import pymc as pm

        with pm.Model(model=None):
            model = unpack(answer(), "model")["model"]
        if not isinstance(model, pm.Model):
            kind = type(model).__name__
            raise BadAnswer(f"Return the `pm.Model` itself. This is of type {kind}.")
        for name in self.unknowns:
            if model.named_vars.get(name) not in model.free_RVs + model.deterministics:
                raise BadAnswer(f"Your model needs an unknown that is called `{name}`.")
            if model[name].ndim:
                raise BadAnswer(f"`{name}` should be one number, with no `shape`.")
        return [dict(zip(self.unknowns, self._draw(model), strict=True))]

    def _draw(self, model: Any) -> list[np.ndarray]:
        """All at once: `pm.draw(draws=...)` would loop in Python."""
        import pymc as pm
        from pymc.distributions.shape_utils import change_dist_size
        from pytensor.graph import ancestors, vectorize_graph

        wanted = [model[name] for name in self.unknowns]
        many: dict[Any, Any] = {}
        for rv in (rv for rv in model.free_RVs if rv in {*ancestors(wanted)}):
            if many.keys() & {*ancestors([rv])}:
                many[rv] = vectorize_graph(rv, many)
            else:
                many[rv] = change_dist_size(rv, (DRAWS,), expand=True)
        try:
            found = pm.draw(
                vectorize_graph(wanted, many), random_seed=0, mode="FAST_COMPILE"
            )
        except NotImplementedError:
            raise BadAnswer(
                "A prior cannot be drawn from. A flat one gives no event a probability."
            ) from None
        return [np.broadcast_to(x, DRAWS).astype(float) for x in found]


@dataclass(frozen=True)
class BeliefKey:
    """A `Key`, which is plain data. It holds nothing that the statement does not."""

    beliefs: tuple[Belief, ...]
    unknowns: tuple[str, ...]
    positive: tuple[str, ...]

    @property
    def cases(self) -> list[Inputs]:
        return [{}]

    def assess(self, verdict: Verdict, received: list[Outputs]) -> Verdict:
        draws = received[0]
        if any(np.shape(draws.get(name, ())) != (DRAWS,) for name in self.unknowns):
            return replace(verdict, title="The result has the wrong shape or type")
        noise = np.random.default_rng(0).normal(size=(len(NOISE), DRAWS))
        values = draws | dict(zip(NOISE, noise, strict=True))
        with np.errstate(all="ignore"):
            faults = [self._fault(belief, values) for belief in self.beliefs]
        claims = tuple(
            Claim(f"{belief.name} meets the stated belief", fault is None)
            for belief, fault in zip(self.beliefs, faults, strict=True)
        )
        if not any(faults):
            return replace(verdict, score=1.0, claims=claims, section=None)
        verdict = replace(verdict, score=round(part_marks(claims), 9), claims=claims)
        return verdict.naming([*filter(None, faults)])

    def _fault(self, belief: Belief, values: Mapping[str, np.ndarray]) -> Named | None:
        for name in sorted(names(belief.of) & {*self.unknowns}):
            if name in self.positive and (share := np.mean(values[name] < 0)):
                return Named(
                    f"{name}_negative",
                    f"`{name}` can be negative",
                    f"It is in {share:.1%} of the draws. Choose a distribution of "
                    "positive numbers, such as the half-normal.",
                )
            if not np.ptp(values[name]):
                advice = "A prior says how unsure you are. Give it a distribution."
                return Named(f"{name}_fixed", f"`{name}` is a constant", advice)
        if belief.is_met(values):
            return None
        tails = [*belief.tails(values)]
        found = " and ".join(
            f"{actual:.1%} {side} {value:.4g} (it should be "
            f"{100 * stated / LEEWAY:.3g}% to {100 * stated * LEEWAY:.3g}%)"
            for side, value, stated, actual in tails
        )
        seen = f"{belief.name}: your priors put {found}."
        for formula, named in belief.mistaken.items():
            if belief.is_met(values, formula):
                return named._replace(explanation=f"{seen} {named.explanation}")
        sides = {side: _side(stated, actual) for side, _, stated, actual in tails}
        low, high = sides.get("below", 0), sides.get("above", 0)
        if low * high > 0 or len(sides) == 1:
            fault = "vague" if low + high > 0 else "sure"
        else:
            fault = "high" if high > low else "low"
        used = sorted(names(belief.of) & {*self.unknowns})
        title = f"The prior of `{'` and `'.join(used)}` is too {fault}"
        return Named(f"{'_'.join(used)}_too_{fault}", title, seen)


class prior_beliefs(BaseExercise):
    """The student writes `name()`, which returns a `pm.Model` of priors alone.

    Each belief is a part. It is met if each of its tails holds from half to twice the
    chance that is stated, whatever the priors' families.

    Args:
        name: The function's name.
        reference: One right answer.
        beliefs: The statement must give each.
        points: Full marks.
        positive: The unknowns that must never be negative.
    """

    can_be_looked_up = False
    imports = "import numpy as np\nimport pymc as pm"
    section, mistakes, off_limits = BELIEFS, (), ()
    hints = (
        "Take one belief at a time. Which unknown is it about, and on what scale does "
        "that unknown live?",
        "Carry the belief's values to that scale first. A normal prior has the "
        "quantile mu + sigma * `stats.norm.ppf(p)`, so two of them fix mu and sigma.",
        "Where the algebra is awkward, simulate. Try a prior with a scale of 1, find the "
        "quantile that the belief is about, and rescale. Then count the draws in each "
        "tail, as a test.",
    )

    def __init__(
        self,
        name: str,
        reference: Answer,
        beliefs: Sequence[Belief],
        *,
        points: float,
        positive: Sequence[str] = (),
    ) -> None:
        if not beliefs or not all(belief.below or belief.above for belief in beliefs):
            raise ValueError(f"Each belief of {name} needs `below`, `above` or both.")
        used = set().union(*(names(belief.of) for belief in beliefs)) - {*NOISE}
        self.name, self.reference, self.points = name, reference, points
        self.probe = PriorProbe(tuple(sorted(used)))
        self._key = BeliefKey((*beliefs,), self.probe.unknowns, (*positive,))

    def key(self, seed: int) -> BeliefKey:
        return self._key

    @property
    def false_failure_rate(self) -> float:
        """Two tails a belief, each of which may err to either side."""
        return 4 * RATE * len(self._key.beliefs)
