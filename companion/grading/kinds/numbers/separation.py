"""Whether a key tells a wrong way to get the numbers from the right way, and names it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from companion.grading.kinds.numbers.key import Band, NumbersKey, Rival
from companion.grading.verdict import Verdict

ANSWERS = 40  # that are simulated, to see how a rival is named
NAMED = 0.75  # the share of them that must be named as it
SDS = 3.5  # in the margin of a rival's band


def too_near(rival: Rival, right: Mapping[str, Band]) -> str:
    """Why an answer that makes this mistake may pass, or "" if it reliably fails."""
    if any(band.is_apart_from(right[key]) for key, band in rival.bands.items()):
        return ""
    if not rival.bands:
        return f"the rival {rival.named.id} could not be fitted, or gives no number."
    listed = "; ".join(
        f"`{key}` is {right[key].value:.3g}, to within {right[key].margin:.2g}, and it "
        f"gives {band.value:.3g}"
        for key, band in rival.bands.items()
    )
    return f"the rival {rival.named.id} may be marked right: {listed}."


def ways_of(id: str, rivals: Sequence[Rival]) -> list[Rival]:
    """Every way to make an author's mistake, or the usual way to make another."""
    ways = [rival for rival in rivals if rival.named.id == id]
    return [rival for rival in ways if rival.is_own] or ways[:1]


def unseparated(key: NumbersKey, ids: Iterable[str]) -> Iterator[str]:
    """An objection for each of these rivals that may pass, or may not be named."""
    for id in ids:
        if not (ways := ways_of(id, key.rivals)):
            yield f"this model has no rival {id}."
        for rival in ways:
            if objection := too_near(rival, key.right) or _misnamed(rival, key):
                yield objection


def _misnamed(rival: Rival, key: NumbersKey) -> str:
    """A number that the rival leaves without a meaning is left out of its answers."""
    rng, id = np.random.default_rng(0), rival.named.id
    blank = Verdict(exercise="", points=1, title="")
    named = 0
    for _ in range(ANSWERS):
        answer = {
            name: np.array(rng.normal(band.value, band.margin / SDS))
            for name, band in rival.bands.items()
        }
        named += any(m.id == id for m in key.assess(blank, [answer]).mistakes)
    if named >= NAMED * ANSWERS:
        return ""
    return (
        f"the rival {id} is too like another: only {named} of {ANSWERS} such answers "
        "are named as it."
    )
