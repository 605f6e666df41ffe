"""Write a model's lines as code: in PyMC, in JAX, or as NumPy's random draws.

Students read what is written here, as a colleague's code and in worked solutions.
"""

import ast
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from companion.models.formulas.lines import VALUE, Line

PYMC = "import numpy as np\nimport pymc as pm"
NUMPY = "import numpy as np\nfrom scipy import special"
JAX = (
    "import jax\nimport jax.numpy as jnp\nimport numpy as np\n"
    "from jax.scipy import special, stats"
)
# Where each library keeps the functions that a formula may use.
FUNCTIONS = {
    "pymc": {name: f"pm.math.{name}" for name in ("exp", "log", "logit", "sigmoid")},
    "numpy": {"exp": "np.exp", "log": "np.log", "sqrt": "np.sqrt"}
    | {"logit": "special.logit", "sigmoid": "special.expit"}
    | {"log_sigmoid": "special.log_expit", "softplus": "special.softplus"},
    "jax": {name: f"jnp.{name}" for name in ("exp", "log", "log10", "sum", "mean")}
    | {name: f"jax.nn.{name}" for name in ("sigmoid", "log_sigmoid", "softplus")}
    | {"logit": "special.logit"},
}
LOG_DENSITY = {
    "Normal": "stats.norm.logpdf({value}, {mu}, {sigma})",
    "HalfNormal": "stats.norm.logpdf({value}, 0, {sigma})",
    "LogNormal": "stats.norm.logpdf(log({value}), {mu}, {sigma}) - log({value})",
    "StudentT": "stats.t.logpdf({value}, {nu}, {mu}, {sigma})",
    "Exponential": "stats.expon.logpdf({value}, scale=1 / {lam})",
    "Gamma": "stats.gamma.logpdf({value}, {alpha}, scale=1 / {beta})",
    "Beta": "stats.beta.logpdf({value}, {alpha}, {beta})",
    "Uniform": "-log({upper} - {lower})",
    "Poisson": "stats.poisson.logpmf({value}, {mu})",
    "Binomial": "stats.binom.logpmf({value}, {n}, {p})",
    "NegativeBinomial": "stats.nbinom.logpmf({value}, {alpha}, {alpha} / ({alpha} + {mu}))",
}
DRAW = {
    "Normal": "rng.normal({mu}, {sigma})",
    "LogNormal": "rng.lognormal({mu}, {sigma})",
    "StudentT": "{mu} + {sigma} * rng.standard_t({nu}, len({mu}))",
    "Exponential": "rng.exponential(1 / {lam})",
    "Gamma": "rng.gamma({alpha}, 1 / {beta})",
    "Beta": "rng.beta({alpha}, {beta})",
    "Poisson": "rng.poisson({mu})",
    "Binomial": "rng.binomial({n}, {p})",
    "NegativeBinomial": "rng.negative_binomial({alpha}, {alpha} / ({alpha} + {mu}))",
}


def define(source: str, imports: str) -> dict[str, Any]:
    """Run code that this package wrote, and give the names that it defines."""
    names: dict[str, Any] = {"__name__": "paper"}
    exec(f"{imports}\n{source}", names)
    return names


def spelt(expression: str, library: str) -> str:
    """A formula with this library's functions, and only the brackets that it needs."""
    known, text = FUNCTIONS[library], ast.unparse(ast.parse(expression))
    text = re.sub(r"(?<![\w.])(\w+)\(", lambda m: known.get(m[1], m[1]) + "(", text)
    text = re.sub(r"\b1 / \(([^()]+) / ([\w.]+)\)", r"\2 / (\1)", text)  # a scale
    text = re.sub(r" / \(1\)| - 0(?=\))", "", text)
    return ast.unparse(ast.parse(text)).replace("'", '"')


def filled(template: str, line: Line) -> str:
    """An entry of `LOG_DENSITY` or `DRAW`, with a line's slots."""
    return template.format(**{slot: f"({text})" for slot, text in line.slots.items()})


def drawn(line: Line) -> str:
    """NumPy's expression for a line: its formula, or a draw from its distribution."""
    text = filled(DRAW[line.family], line) if line.family else line.slots[VALUE]
    return spelt(text, "numpy")


def function(name: str, arguments: str, *paragraphs: Iterable[str]) -> str:
    """A `def`, with a blank line between its paragraphs."""
    blocks = ("\n".join(f"    {line}".rstrip() for line in p) for p in paragraphs)
    return f"def {name}({arguments}):\n" + "\n\n".join(filter(None, blocks))


def columns(lines: Sequence[Line], *, of_a_table: bool) -> list[str]:
    """Statements that take from `data` each column that these lines use."""
    made = {line.name for line in lines if line.role != "observed"}
    used = [name for line in lines for name in (*line.dims, *sorted(line.names))]
    suffix = ".to_numpy()" * of_a_table
    names = (name for name in dict.fromkeys(used) if name not in made)
    return [f'{name} = data["{name}"]{suffix}' for name in names]


def in_pymc(name: str, lines: Sequence[Line], *, of_a_table: bool = True) -> str:
    """`def name(data)`, which returns the model. A line with `dims` has a value a group."""
    dims = dict.fromkeys(dim for line in lines for dim in line.dims)
    counts = [f"num_groups = int({dim}.max()) + 1" for dim in dims]
    body = [f"    {pymc_statement(line)}" for line in lines]
    return function(
        name,
        "data",
        [*columns(lines, of_a_table=of_a_table), *counts],
        ["with pm.Model() as model:", *body, "return model"],
    )


def pymc_statement(line: Line) -> str:
    """One line, as it stands within `with pm.Model():`."""
    slots = {slot: spelt(text, "pymc") for slot, text in line.slots.items()}
    value, name = slots.pop(VALUE), line.name
    if line.role == "derived":
        named = f'pm.Deterministic("{name}", {value})' if line.dims else value
        return f"{name} = {named}"
    arguments = [f'"{name}"', *(f"{slot}={text}" for slot, text in slots.items())]
    arguments += ["shape=num_groups"] * bool(line.dims)
    if line.role == "observed":
        return f"pm.{line.family}({', '.join(arguments)}, observed={value})"
    return f"{name} = pm.{line.family}({', '.join(arguments)})"


def term(line: Line) -> str:
    """A line's log density, summed over its elements, as a formula for `spelt`."""
    text = filled(LOG_DENSITY[line.family], line)
    return f"sum({text})" if line.dims or line.role == "observed" else text


def assignments(formulas: Mapping[str, str], library: str) -> list[str]:
    """A statement `name = formula` for each."""
    return [f"{name} = {spelt(text, library)}" for name, text in formulas.items()]


def summed(name: str, terms: Sequence[str]) -> list[str]:
    """The statement `name = the sum of these`, in JAX, with a line for each."""
    first, *rest = (spelt(term, "jax") for term in terms)
    if not rest:
        return [f"{name} = {first}"]
    signed = (f"- {t[1:]}" if t.startswith("-") else f"+ {t}" for t in rest)
    return [f"{name} = (", *(f"    {term}" for term in (first, *signed)), ")"]
