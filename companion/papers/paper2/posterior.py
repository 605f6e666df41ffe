"""The question on the posterior: numbers that a missing Jacobian would move."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from companion.grading import Question, Section, Slip
from companion.models.formulas import latex
from companion.models.formulas.expressions import substitute
from companion.papers import code, numbers
from companion.papers.numbers import Asked, Number
from companion.papers.paper2.coordinates import Coordinates, Move
from companion.papers.paper2.density import Density, arrays
from companion.papers.priors import about
from companion.papers.simulating import Cast, Truth

APART = ("jacobian_missing",)  # with no pooling, or complete, `spread` has no value
HINTS = (
    "Sample once. Turn each draw of the position into the model's parameters, work each "
    "quantity out for every draw, and summarise last.",
    "A new group has no draws in the posterior. For each posterior draw, draw its value "
    "from the population that this draw describes. NumPy's `rng.gamma` takes a scale, "
    "which is 1 / rate.",
    "Import `blackjax`, and follow chapter 10, with `target_acceptance_rate=0.99` in the "
    "warm-up. For the diagnostics, put arrays of shape (chain, draw, ...) in a dict, and "
    'call `az.summary(az.from_dict({"posterior": draws}))`.',
)
SAMPLE = '''\
import arviz as az
import blackjax


def sample(data, seed):
    """Four chains of NUTS. Each array has the shape (chain, draw, ...)."""
    density = lambda position: logdensity(position, data)
    shapes = {shapes}

    @jax.jit
    def chain(key):
        start_key, warm_key, draw_key = jax.random.split(key, 3)
        start = {{
            name: middle + jax.random.uniform(part, shape, minval=-1, maxval=1)
            for (name, (middle, shape)), part in zip(
                shapes.items(), jax.random.split(start_key, len(shapes))
            )
        }}
        adaptation = blackjax.window_adaptation(
            blackjax.nuts, density, target_acceptance_rate=0.99
        )
        (state, settings), _ = adaptation.run(warm_key, start, 1000)
        nuts = blackjax.nuts(density, **settings)

        def advance(state, step_key):
            state, report = nuts.step(step_key, state)
            return state, (unknowns(state.position), report.is_divergent)

        return jax.lax.scan(advance, state, jax.random.split(draw_key, {length}))[1]

    chains = [chain(key) for key in jax.random.split(jax.random.key(seed), 4)]
    return jax.tree.map(lambda *each: np.stack(each), *chains)'''
RUN = """\
data = {name: paper.data[name].to_numpy() for name in paper.data}
draws, diverging = sample(data, seed=1)
print(diverging.sum(), "divergences")
print(az.summary(az.from_dict({"posterior": draws}), kind="diagnostics"))
summarise({name: np.concatenate(x) for name, x in draws.items()}, seed=1)"""


def question(
    rng: np.random.Generator, density: Density, cast: Cast
) -> tuple[Question, Asked]:
    design, found = density.design, density.coordinates
    asked, wanted = numbers.ask(
        rng,
        design,
        cast,
        lambda truth: _numbers(rng, density, cast, truth),
        points=6,
        apart=APART,
        hints=HINTS,
        mistakes=[_without_jacobian(found)],
        as_given=arrays,
    )
    asked.exercise.imports = code.JAX
    centred = replace(design, centred=True)
    names = [line.name for line in centred.lines if line.role == "unknown"]
    returned = ", ".join(f'"{name}": {name}' for name in names)
    unknowns = code.function(
        "unknowns", "position", [*density.unpacking, f"return {{{returned}}}"]
    )
    starts = {"u": (0, ()), "v": (0, ())} | {
        entry.key: (0, (cast.groups,) * bool(line.dims))
        for line in design.lines
        if (entry := density.entries.get(line.name))
    }
    length = 6000 if design.centred else 12_000
    sample = SAMPLE.format(shapes=str(starts).replace("'", '"'), length=length)
    made = numbers.question(
        asked.exercise,
        wanted,
        "Sample your log density on `paper.data`, with BlackJAX's NUTS, and report these "
        "four numbers.",
        f"{sample}\n\n\n{unknowns}",
        "Without the Jacobian of u and v the chains look just as healthy, but `spread` "
        "and `above` move.",
    )
    return replace(made, working=f"{made.working}\n\n\n{RUN}"), asked


def _numbers(
    rng: np.random.Generator, density: Density, cast: Cast, truth: Truth
) -> Sequence[Number]:
    design, found = replace(density.design, centred=True), density.coordinates
    story, symbol = design.story, f"${latex.of_expression(found.spread)}$"
    spread = numbers.of_draws(design, found.spread)
    limit = about(found.usual_spread * rng.uniform(1.2, 1.4))
    quantity = design.formula("0")
    where = f", {story.x.at(0)}" if design.slope else ""
    cut = numbers.threshold(
        design, float(numbers.natural(design, truth.centre + 0.7 * truth.spread))
    )
    above = f"return np.mean({numbers.of_draws(design, quantity)} > {cut})"
    return [
        Number(
            "spread",
            f"The posterior median of {symbol}",
            [f"return np.median({spread})"],
            {numbers.MEAN: [f"return np.mean({spread})"]},
        ),
        Number(
            "above",
            f"The posterior probability that {symbol} is more than {limit}",
            [f"return np.mean({spread} > {limit})"],
        ),
        Number(
            "own",
            f"The posterior mean of {story.group} {cast.small}'s {design.quantity}{where}",
            [f"return np.mean({numbers.of_draws(design, quantity, cast.small)})"],
        ),
        Number(
            "new_above",
            f"For a new {story.group} that is not in the table, the posterior predictive "
            f"probability that its {design.quantity} is more than "
            f"{f'{cut} {story.unit}'.strip()}{where}",
            [*numbers.new_group(design), above],
            {numbers.TYPICAL: [*numbers.typical_group(design), above]},
        ),
    ]


def _without_jacobian(found: Coordinates) -> Slip:
    slopes = [_log_slope(move) for move in found.moves] + [*found.joint_log_det]
    adds = f"-({' + '.join(slopes)})"
    if found.joint:
        back = {"m": "a / (a + b)", "kappa": "a + b"}
        adds = substitute(
            adds, back if found.spread == "a + b" else {"m": "a / b", "kappa": "a"}
        )
    return Slip(
        "jacobian_missing",
        "The Jacobian of u and v is missing",
        "Your numbers are those of a density without `log_det`. The priors are stated "
        "for the model's parameters, but the sampler moves u and v.",
        adds=adds,
        section=Section("11_missing_jacobian", "The silent failure"),
    )


def _log_slope(move: Move) -> str:
    """In terms of the move's value, up to a constant."""
    x, slots = move.name, move.prior.slots
    if move.kind == "log":
        return f"log({x})"
    if move.kind == "softplus":
        scale = move.value.partition(" * ")[0] if " * " in move.value else "1"
        return f"log(-expm1(-{x} / {scale}))"
    low, high = slots.get("lower", "0"), slots.get("upper", "1")
    return f"log({x} - {low}) + log(1 - {x} / ({high}))"
