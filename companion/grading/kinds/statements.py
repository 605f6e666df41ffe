"""The parts of a statement that follow from a model: its formulas, names and shapes."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from companion.grading.kinds.common import MAX_SHOWN, ModelExercise
from companion.grading.probes import Inputs
from companion.models.formulas import latex
from companion.models.formulas.constants import columns
from companion.models.formulas.lines import VALUE, Line


def formulas(exercise: ModelExercise) -> str:
    """The model as displayed mathematics. Raises `ValueError` if a line has no formula."""
    own, rows = exercise.options.get("formulas", {}), []
    again = exercise.read(exercise.tables(0)[-1]).lines
    for name, line in exercise.reading.lines.items():
        if name not in own and not (line.legible and line.slots == again[name].slots):
            cause = (
                "part of it is an operation, or a use of the data, that we cannot read"
            )
            if not line.family and line.role in ("unknown", "observed"):
                cause = "its distribution is not one that we can read"
            raise ValueError(
                f"No formula can be written for `{name}` in {exercise.name}: {cause}. Give "
                f'it in LaTeX, as formulas={{"{name}": r"{name} &\\sim ..."}}.'
            )
        rows.append(own.get(name) or latex.of_line(line))
    block = "$$\n\\begin{aligned}\n" + " \\\\\n".join(rows) + "\n\\end{aligned}\n$$"
    lines = exercise.reading.lines.values()
    notes = ["Logarithms are natural."] * ("{log" in block)
    if any(line.family.endswith("Normal") for line in lines):
        notes.append("A normal's scale is its standard deviation.")
    if any(line.family == "NegativeBinomial" for line in lines):
        notes.append("A negative binomial's variance is mean + mean² / alpha.")
    notes += [
        f"The likelihood of `{line.slots[VALUE]}` is called `{line.name}`."
        for line in lines
        if line.role == "observed" and line.slots[VALUE] != line.name
    ]
    if any(line.shape and line.role != "derived" for line in lines):
        notes.append("A line about an array holds for each of its elements.")
    return f"{block}\n\n{' '.join(notes)}".strip()


class Shapes:
    """Puts shapes into words, by the lengths that vary between an exercise's tables."""

    def __init__(self, exercise: ModelExercise, given: Any = dict) -> None:
        """`given(table)` is the part of a table that the student gets."""
        self._tables = [*map(given, tables := exercise.tables(0, 4))]
        self._lines = [exercise.read(table).lines for table in tables]
        self._dims = {dim for line in self._lines[0].values() for dim in line.dims}

    def of_variable(self, name: str) -> str:
        """Such as "scalar", "(3,)", "(taxon,)" or "(len(y),)"."""
        dims = self._lines[0][name].dims
        return self._words([lines[name].shape for lines in self._lines], dims, "")

    def of_arguments(self) -> str:
        """A table of the data's arguments."""
        rows = []
        for name, value in self._tables[0].items():
            if hasattr(value, "columns"):
                kinds = ", ".join(f"`{k}` ({_kind(value[k])})" for k in value.columns)
                rows.append([f"`{name}`", "DataFrame", f"the columns {kinds}"])
            elif isinstance(value, dict):
                kinds = ", ".join(f"`{k}` ({_kind(x)})" for k, x in value.items())
                rows.append([f"`{name}`", "dict", f"the NumPy arrays {kinds}"])
            else:
                shapes = [np.shape(table[name]) for table in self._tables]
                rows.append([f"`{name}`", self._words(shapes, (), name), _kind(value)])
        listed = table(["argument", "shape", "holds"], rows)
        return f"The data are\n\n{listed}" if rows else ""

    def _words(self, shapes: list[tuple], dims: Sequence[str], own: str) -> str:
        lengths = [columns(table) for table in self._tables]
        axes = []
        for axis, sizes in enumerate(zip(*shapes, strict=True)):
            alike = [
                f"len({name})"
                for name in lengths[0]
                if [np.shape(found[name])[:1] for found in lengths]
                == [(n,) for n in sizes]
            ]
            alike.sort(
                key=lambda length: length[4:-1] in self._dims
            )  # to tell them apart
            if axis < len(dims):
                axes.append(dims[axis])
            elif alike and (max(sizes) > min(sizes) or own):
                axes.append(alike[0] if alike[0] != f"len({own})" else "any length")
            elif alike:
                axes.append(alike[0])
            else:
                axes.append(str(sizes[0]) if max(sizes) == min(sizes) else "varies")
        return f"({', '.join(axes)}{',' * (len(axes) == 1)})" if axes else "scalar"


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """In Markdown."""
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def worked(inputs: Inputs) -> str:
    """Code that makes these inputs, or "" if they are too long to show."""
    if sum(column.size for column in columns(inputs).values()) > MAX_SHOWN:
        return ""
    code = "\n".join(f"{name} = {_literal(value)}" for name, value in inputs.items())
    return f"```python\n{code}\n```"


def in_code(line: Line) -> str:
    """A line as a hint gives it: `y ~ Poisson(mu=rate * t)`."""
    value, *_ = line.slots.values()
    if not line.family:
        return f"`{line.name} = {value}`"
    listed = ", ".join(f"{slot}={text}" for slot, text in [*line.slots.items()][1:])
    return f"`{value} ~ {line.family}({listed})`"


def _literal(value: Any) -> str:
    if hasattr(value, "columns"):
        return f"pd.DataFrame({value.to_dict('list')})"
    if isinstance(value, dict):
        items = (f"    {key!r}: {_literal(item)},\n" for key, item in value.items())
        return "{\n" + "".join(items) + "}"
    array = np.asarray(value)
    return f"np.array({array.tolist()})" if array.ndim else repr(array.item())


def _kind(value: Any) -> str:
    kinds = {
        "i": "integers",
        "u": "integers",
        "f": "real numbers",
        "b": "True or False",
    }
    kind = kinds.get(np.asarray(value).dtype.kind, "text")
    single = {"integers": "an integer", "real numbers": "a real number"}
    return kind if np.ndim(value) else single.get(kind, kind)
