"""The predictive checks. A table is vetted by the very code that its solution shows."""

from typing import Any

from companion.papers import code
from companion.papers.paper3.decisions import Decision

SURVEY = '''\
expected, usual = obvious_tables.mean(axis=0), obvious_tables.std(axis=0)
in_group = np.eye(group.max() + 1)[group]  # a 1 in the column of each row's group

def misses(tables):
    """How far each row is from what the obvious model expects, in its sds."""
    return (tables - expected) / usual

def relative(tables):
    """The misses in units of their own sd, so that mere scatter makes no pattern."""
    return stats.zscore(misses(tables), axis=-1)

def gap(values, band):
    return values[..., band].mean(axis=-1) - values[..., ~band].mean(axis=-1)

statistics = {{
    "Dispersion": lambda v: misses(v).var(axis=-1),
    {second},
    "Largest miss": lambda v: abs(relative(v)).max(axis=-1),
    "Bend": lambda v: gap(relative(v), abs(x) > 1),
    "Fan": lambda v: gap(abs(relative(v)), x > 0),
    "Groups": lambda v: (relative(v) @ in_group / in_group.sum(axis=0)).std(axis=-1),
}}

def tail_area(statistic, tables):
    """The share of replicates beyond the data. A tie counts as a half."""
    return np.mean(np.sign(statistic(tables) - statistic(y)) + 1) / 2'''

MEANINGS = {
    "Dispersion": "the variance of the standardised misses",
    "Zeros": "the number of zeros",
    "Largest miss": "the largest miss, relative to the sd of them all",
    "Bend": "the mean miss at the two ends of the predictor, less that in the middle",
    "Fan": "the mean size of the misses in the upper half of the predictor, less that "
    "in the lower",
    "Groups": "the spread of the {groups}' mean misses, relative to the sd of all misses",
}

# The misfits that a check which passes speaks against, whatever was planted.
RULED_OUT = {
    "Largest miss": "wild values",
    "Bend": "a bend in the line",
    "Fan": "scatter that changes with {predictor}",
    "Groups": "differences between the {groups}",
}


def survey(decision: Decision) -> str:
    """Code for a statistic of each misfit. It needs `obvious_tables`, `x`, `y`, `group`."""
    if decision.story.size:
        return SURVEY.format(second='"Zeros": lambda v: (v == 0).sum(axis=-1)')
    return SURVEY.format(second='"Skew": lambda v: stats.skew(misses(v), axis=-1)')


def tail(decision: Decision) -> str:
    """Code that adds a statistic of the tail in which the harm lies."""
    name, level = ("Upper", 0.9) if decision.side > 0 else ("Lower", 0.1)
    quantile = f"np.quantile(misses(v), {level}, axis=-1)"
    return f'statistics["{name} tenth"] = lambda v: {quantile}'


class Checks:
    """All those statistics, on one table. `given` has what `survey` needs."""

    def __init__(self, decision: Decision, **given: Any) -> None:
        source = f"def made({', '.join(given)}):\n" + "".join(
            f"    {line}\n"
            for line in f"{survey(decision)}\n{tail(decision)}".splitlines()
        )
        source += "    return statistics, tail_area"
        made = code.define(source, "import numpy as np\nfrom scipy import stats")[
            "made"
        ]
        self.statistics, self._tail_area = made(**given)

    def p_value(self, name: str, tables: Any) -> float:
        return float(self._tail_area(self.statistics[name], tables))

    def p_values(self, tables: Any) -> dict[str, float]:
        return {name: self.p_value(name, tables) for name in self.statistics}
