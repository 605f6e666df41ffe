"""A paper that takes milliseconds to issue. Copy it into a course as a private module."""

import numpy as np
import pandas as pd

from companion.grading import (
    Exercise,
    Mistake,
    Part,
    Question,
    Variant,
    call,
    seeded,
    written,
)

TITLE = "A tiny paper"
INTRODUCTION = "Three questions on a table of your own."
LINKS = {"exp": r"e^{x}", "tanh": r"\tanh x", "arctan": r"\arctan x"}


def function(code):
    names = {"np": np}
    exec(code, names)
    return names[code.split()[1].partition("(")[0]]


def exercise(name, points, code, wrong, *outputs, **options):
    return Exercise(
        name=name,
        points=points,
        reference=function(code),
        probe=call(*outputs),
        examples=[{"x": np.array([0.5, 2.0])}],
        inputs=seeded(lambda rng: {"x": rng.uniform(0.2, 2, 3)}),
        num_inputs=6,
        hints=("Read it again.", "Use NumPy.", "It is one line."),
        mistakes=[Mistake("sign", "A sign is wrong", "Add it.", function(wrong))],
        **options,
    )


def variant(rng):
    link = str(rng.choice([*LINKS]))
    a, b, c = (int(n) for n in rng.integers(2, 1000, 3))
    table = pd.DataFrame({"site": [*"ABCD"], "count": rng.integers(0, 500, 4)})

    curve = f"def curve(x):\n    return {a} * np.{link}(x) + {b}"
    line = f"def mend(x):\n    return {a} * x, x + {c}"
    faulty = line.replace("+", "-")
    parts = [Part(f"`{name}` is right", outputs=[name]) for name in ("slope", "shift")]
    top = table.site[table["count"].idxmax()]
    questions = [
        Question(
            exercise("curve", 2, curve, curve.replace("+", "-"), "y"),
            f"Write `curve(x)`, which returns $y = {a} {LINKS[link]} + {b}$.",
            title="The curve",
            solution=curve,
            working='total = paper.data["count"].sum()',
        ),
        Question(
            exercise("mend", 3, line, faulty, "slope", "shift", parts=parts),
            f"A colleague meant to return ${a} x$ and $x + {c}$. Mend their code.",
            title="A colleague's code",
            solution=line,
            given=faulty,
            remarks=f"The planted fault took {c} away.",
        ),
        Question(
            written("why", {f"It names {top}.": 1, "It says why.": 0.5}, answer=top),
            "Which site would you visit first, and why?",
            title="Which site?",
        ),
    ]
    return Variant(
        f"Birds were counted at four sites, on day {c}. The counts are simulated.",
        questions,
        tables={"data": table},
        oral={f"Why does `{link}` suit?": "It is smooth."},
        structure={"link": link},
    )
