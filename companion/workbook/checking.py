"""What a student calls from a notebook: `check` and `hint`."""

import copy
import os
import sys
from collections import Counter
from typing import Any

import numpy as np

from companion.grading import Answer, Outputs, each
from companion.grading.compare import is_near
from companion.grading.exercise import BaseExercise
from companion.grading.feedback.render import as_html, with_code
from companion.grading.feedback.show import show
from companion.grading.judging.interrupts import Interruptible
from companion.grading.judging.observation import observe
from companion.grading.judging.silence import silenced
from companion.grading.practice.pack import Pack
from companion.grading.probes import by_place
from companion.problems.registry import PRACTICE, SET_OF, find, judge
from companion.workbook.drawing import SOLVED

_hints_shown: Counter[str] = Counter()
_being_marked = False
_pack: Pack | None = None


def check(name: str, answer: Answer) -> float | None:
    """Mark an answer, show the feedback, and return the points earned.

    nbgrader reads that number as the mark of the cell that it ends. The environment
    variable COMPANION_SEED chooses other inputs than those that students have seen,
    except for an instructor's own exercise, whose notebook holds no others.
    """
    if _being_marked and name not in SET_OF:
        return 0.0
    seed = int(os.environ.get("COMPANION_SEED", 0))
    with Interruptible(), silenced():  # an exercise may import a library that warns
        exercise = _find(name)
        SOLVED.discard(name)
        verdict = judge(exercise, answer, seed=seed)
    if verdict.passed:
        SOLVED.add(name)
    display(verdict.message, html=as_html(verdict))
    if verdict.unmarked and not os.environ.get("NBGRADER_EXECUTION"):
        return None  # a 0 under the cell would look like a mark
    return verdict.earned


def load_practice(data: str | None = None) -> None:
    """Let `check` and `hint` know an instructor's exercises. Their notebook calls this.

    Args:
        data: Practice inputs, what right and wrong answers give for them, and the
            hints. The marker takes it out, as it has no use for it.
    """
    global _being_marked, _pack
    _being_marked = data is None
    if data is not None:
        _pack = Pack.read(data)
        PRACTICE.update((one.name, one) for one in _pack.exercises)


def loaded() -> Pack | None:
    """What `load_practice` was last given."""
    return _pack


def _find(name: str) -> BaseExercise:
    if isinstance(name, str) and name in PRACTICE:
        return PRACTICE[name]
    try:
        return find(name, others=PRACTICE)
    except ValueError as error:
        ids = {cell.get("id") for cell in _pack.cells} if _pack else set()
        if {"my_paper", f"check_{name}"} <= ids:
            raise ValueError(
                "Open your paper first: type your id in `my_paper`, and run that cell."
            ) from None
        if f"about_{name}" in ids and f"check_{name}" not in ids:
            raise ValueError(
                f"A person marks {name}: it has no check or hint."
            ) from None
        if name in SET_OF or PRACTICE:
            raise
        raise ValueError(
            f"{error} If your instructor set it, first run the folded cell that begins "
            '"# Run this cell".'
        ) from None


def check_example(answer: Answer, *, inputs: list[Any], expected: Any) -> float | None:
    """Try an answer on the worked input of an exercise that an instructor has set.

    The mark comes later, from other inputs. A wrong result gives 0, so that nbgrader's
    own validation fails the cell.
    """
    wanted = by_place(expected)
    probe = each(lambda function: by_place(function(*copy.deepcopy(inputs))))
    with Interruptible():
        observed = observe(probe, answer, [{}])
    lines = ["Right on the worked input.", "Your mark will come from other inputs."]
    if failure := observed.failure:
        lines = [f"{failure.title}.", failure.explanation, failure.code]
    elif not (right := _agree(received := observed.outputs[0], wanted)):
        lines = ["Not right on the worked input."]
        for label, parts in (("expected", wanted), ("received", received)):
            lines += [
                f"{label} {name} = {show(value)}" for name, value in parts.items()
            ]
    text = "\n".join(filter(None, lines))
    display(text, html=f"<pre>{with_code(text)}</pre>")
    return None if not failure and right else 0.0


def _agree(received: Outputs, wanted: dict[str, Any]) -> bool:
    return received.keys() == wanted.keys() and all(
        np.shape(want) == received[name].shape
        and is_near(received[name], want, 1e-6, 1e-8).all()
        for name, want in wanted.items()
    )


def hint(name: str) -> None:
    """Show one more of an exercise's three hints: a nudge, the formula, an outline."""
    if _being_marked and name not in SET_OF:
        return
    hints = _find(name).hints
    _hints_shown[name] += 1
    lines = [
        f"Hint {number} of {len(hints)}. {text}"
        for number, text in enumerate(hints[: _hints_shown[name]], start=1)
    ]
    html = "".join(f"<p>{with_code(line)}</p>" for line in lines)
    display("\n\n".join(lines), html=html)


def display(text: str, **forms: object) -> None:
    """Print the text or, in a notebook, show its `html` or `markdown` form."""
    ipython = sys.modules.get("IPython")
    if ipython and ipython.get_ipython():
        from IPython.display import publish_display_data

        rich = {f"text/{kind}": str(form) for kind, form in forms.items()}
        publish_display_data({"text/plain": text, **rich})
    else:
        print(text)
