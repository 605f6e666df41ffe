"""The question on the map from (u, v), and its log-Jacobian."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np

from companion.grading import (
    Exercise,
    Mistake,
    Part,
    Question,
    Section,
    call,
    seeded,
    slips,
)
from companion.models.formulas import latex
from companion.papers import code, telling
from companion.papers.design import Design
from companion.papers.paper2.coordinates import Coordinates, Move, added

FAR = 40.0  # where 1 - sigmoid(z) has rounded to 0
CHAPTER = "09_change_of_variables"
TWO = Section(CHAPTER, "Two variables at once")
HINTS = (
    "Write down the matrix of derivatives of the two results in u and v. Which of its "
    "entries are 0?",
    "The determinant of [[p, q], [r, s]] is ps - qr, so if q is 0 then r does not matter. "
    "That of one map after another is the product of theirs. The sigmoid's slope is "
    "sigmoid(z) sigmoid(-z). If you have a softplus, its slope is the sigmoid.",
    "Take the log of each factor by hand, and add those up. `jax.nn.log_sigmoid` and "
    "`jax.nn.softplus` are safe for any z. Test it against `jax.jacfwd` and "
    "`jnp.linalg.slogdet`.",
)


def question(design: Design, coordinates: Coordinates) -> Question:
    first, second = names = coordinates.names
    statement = telling.paragraphs(
        f"The population of {design.story.groups} has two parameters, "
        f"${latex.of_name(first)}$ and ${latex.of_name(second)}$. The sampler is to reach "
        "them from two numbers $u$ and $v$ that may take any value:",
        formulas(coordinates),
        f"Write `to_parameters(u, v)`, in JAX. It takes two numbers, and returns "
        f"`({first}, {second}, log_det)`. The last is the log of the absolute "
        "determinant of the Jacobian of the map from $(u, v)$ to "
        f"$({', '.join(map(latex.of_name, names))})$, with no constant left out. "
        f"It must stay accurate when $u$ or $v$ is ±{FAR:g}.",
    )
    steps = code.assignments(coordinates.steps, "jax")
    steps += code.summed("log_det", [*map(added, coordinates.log_det.values())])
    return Question(
        _exercise(coordinates),
        statement,
        title="A transform and its Jacobian",
        solution=code.function(
            "to_parameters", "u, v", [*steps, f"return {first}, {second}, log_det"]
        ),
        remarks="The first step does not depend on v, so its matrix of derivatives is "
        "triangular, and the determinant is the product of two slopes."
        + " The step from mean and concentration multiplies that by a determinant of its "
        "own." * bool(coordinates.joint),
    )


def formulas(coordinates: Coordinates) -> str:
    """The map, as displayed mathematics."""
    rows = " \\\\\n".join(
        f"{latex.of_name(name)} &= {latex.of_expression(step)}"
        for name, step in coordinates.steps.items()
    )
    meanings = {
        "sigmoid": r"$\operatorname{sigmoid}(t) = 1 / (1 + e^{-t})$",
        "softplus": r"$\operatorname{softplus}(t) = \log(1 + e^t)$",
    }
    used = [text for name, text in meanings.items() if name in rows]
    return telling.paragraphs(
        f"$$\n\\begin{{aligned}}\n{rows}\n\\end{{aligned}}\n$$",
        f"Here {telling.listed(used)}." if used else "",
    )


@cache
def _compiled(formula: str) -> Any:
    return compile(code.spelt(formula, "numpy"), "<formula>", "eval")


def _inputs(rng: np.random.Generator) -> dict[str, float]:
    """In most, one of the two is far out."""
    point = rng.uniform(-4, 4, 2)
    if rng.random() < 0.7:
        point[rng.integers(2)] = rng.uniform(FAR - 2, FAR)
    return dict(zip("uv", point.round(3).tolist(), strict=True))


def _exercise(coordinates: Coordinates) -> Exercise:
    known, terms = code.define("", code.NUMPY), coordinates.log_det
    first, second = coordinates.names

    def to_parameters(
        u: float,
        v: float,
        *,
        of_u: str = added(terms["u"]),
        of_v: str = added(terms["v"]),
        of_joint: str = added(terms.get("joint", ())),
        total: str = "log_det",
        order: int = 1,
    ) -> tuple[float, ...]:
        values = {"u": u, "v": v}
        parts = {"log_det": f"({of_u}) + ({of_v}) + ({of_joint})", "result": total}
        for name, formula in (coordinates.steps | parts).items():
            values[name] = eval(_compiled(formula), known, values)
        return *(values[first], values[second])[::order], values["result"]

    corners = [
        (0.8, -0.5),
        (-1.7, 2.2),
        (FAR, 0.3),
        (-FAR, 0.3),
        (0.3, FAR),
        (0.3, -FAR),
    ]
    return Exercise(
        name="to_parameters",
        points=4,
        reference=to_parameters,
        probe=call(first, second, "log_det"),
        examples=[{"u": u, "v": v} for u, v in corners],
        inputs=seeded(_inputs),
        num_inputs=10,
        parts=[
            Part(f"`{first}` and `{second}` are right", outputs=[first, second]),
            Part("`log_det` has the slope in u", steps=["of_u", "total"]),
            Part(
                "`log_det` has the slope in v, and any further factor",
                steps=["of_v", "of_joint", "total"],
            ),
        ],
        mistakes=[*_mistakes(slips(to_parameters), coordinates)],
        hints=HINTS,
        section=TWO,
        imports=code.JAX,
    )


def _mistakes(
    slip: Callable[..., Mistake], coordinates: Coordinates
) -> Iterator[Mistake]:
    yield slip(
        "log_det_negated",
        "The Jacobian is that of the inverse map",
        "The sampler moves u and v, so differentiate with respect to those.",
        total="-log_det",
    )
    yield slip(
        "log_det_not_logged",
        "The Jacobian is not logged",
        "It is the log that is added to a log density.",
        total="exp(log_det)",
    )
    yield slip(
        "results_swapped",
        "The two parameters are swapped",
        "Return them in the order of the statement.",
        order=-1,
    )
    for move in coordinates.moves:
        for id, title, explanation, terms in wrong_slopes(move):
            yield slip(id, title, explanation, **{f"of_{move.z}": added(terms)})
        if move.log_slope[-1] == f"log_sigmoid(-{move.z})":
            rounded = (*move.log_slope[:-1], f"log(1 - sigmoid({move.z}))")
            yield slip(
                f"{move.z}_rounded",
                f"`log_det` takes the log of a rounded sigmoid of {move.z}",
                "Above 37 the sigmoid rounds to exactly 1, so 1 less it is 0. Get both "
                "logs straight from `log_sigmoid`.",
                section=Section(CHAPTER, "The safe form"),
                only_on=lambda inputs, z=move.z: abs(inputs[z]) > 10,
                **{f"of_{move.z}": added(rounded)},
            )
    if coordinates.joint:
        yield slip(
            "joint_missing",
            "The step from mean and concentration has no Jacobian",
            "You have that of the map to `m` and `kappa`. The map from those to `a` and "
            "`b` stretches areas too, so add the log of its determinant.",
            of_joint="0",
            section=TWO,
        )


def wrong_slopes(move: Move) -> Iterator[tuple[str, str, str, tuple[str, ...]]]:
    """For each mistake in a move's log slope: its id, its words, and the wrong terms."""
    z, terms = move.z, move.log_slope
    yield (
        f"{z}_missing",
        f"The slope in {z} is missing",
        f"The map from {z} to `{move.name}` stretches some places more than others.",
        (),
    )
    if move.kind == "softplus":
        yield (
            f"{z}_as_for_exp",
            f"The slope in {z} is that of exp",
            "Softplus is not exp. Its slope is the sigmoid.",
            (*terms[:-1], z),
        )
    if terms[-1] == f"log_sigmoid(-{z})":
        yield (
            f"{z}_one_factor",
            f"The sigmoid's slope in {z} has only one of its two factors",
            "It flattens at both ends: the slope is sigmoid(z) sigmoid(-z).",
            terms[:-1],
        )
    if move.kind == "dependent bound":
        yield (
            f"{z}_bound_as_constant",
            f"The slope in {z} lacks the factor `m`",
            f"The upper bound of `{move.name}` moves with `m`. All of that bound "
            "multiplies the sigmoid, and so its slope.",
            (terms[0].replace(" * m", ""), *terms[1:]),
        )
    if factor := re.fullmatch(r"log\((.*)\)", terms[0]):
        yield (
            f"{z}_factor_missing",
            f"The slope in {z} lacks its factor `{factor[1]}`",
            "What multiplies a map also multiplies its slope.",
            terms[1:],
        )
