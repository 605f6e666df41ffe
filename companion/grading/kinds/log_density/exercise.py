"""`log_density(name, model, data, points=...)`"""

import pickle
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Unpack, cast

import jax
import numpy as np

from companion.grading.inputs import rounded
from companion.grading.judging.assessment import key_for
from companion.grading.kinds.common import Data, ModelExercise, Options
from companion.grading.kinds.log_density.probe import VALUE, DensityProbe, at
from companion.grading.mistakes import Section
from companion.grading.probes import Answer, Inputs
from companion.grading.verdict import Verdict

if TYPE_CHECKING:
    from companion.grading.kinds.log_density.key import DensityKey, Sheet
    from companion.grading.kinds.log_density.sheets import Entry
    from companion.models.formulas.reading import Reading


class log_density(ModelExercise):
    """The student writes `name(position, <the data>)`: the model's log posterior.

    The position's keys follow the book: `log_sigma`, `logit_theta`, and the bare name of
    a variable with no constraint. Any constant may be dropped. Each prior, likelihood and
    Jacobian that is wrong is named, and each that is right earns its share.

    Args:
        name: The function's name.
        model: Takes the data, and returns a `pm.Model`.
        data: `data(rng)` draws a small table, as a dict of `model`'s arguments. Or that
            dict itself, if there is only one table.
        points: Full marks.
        gradient: Whether the answer must be in JAX, with the right gradient. If not,
            NumPy and SciPy will do too.
        stable: Whether it must stay finite far out, where `log(pdf(x))` underflows.
        transforms: For a variable that is not to have the book's coordinates, your JAX
            function from z to it. Its key is `NAME_raw`, and its docstring says what z is.
            A joint map goes under a tuple of names. It takes a z for each, and returns
            a tuple of the variables.
        keys: For any variable, another key in the position, or `(key, meaning)`.
        reference: A right answer of your own, for `prove` to hold against the model.
        options: `examples`, `hints`, `section`, `formulas`, `statement`, `mistakes` and
            `off_limits`: see `Options`.
    """

    DEFAULT_SECTION = Section(
        "11_missing_jacobian", "The density that the sampler needs"
    )

    def __init__(
        self,
        name: str,
        model: Callable[..., Any],
        data: Data,
        *,
        points: float,
        gradient: bool = False,
        stable: bool = False,
        transforms: Mapping[Any, Callable[..., Any]] | None = None,
        keys: Mapping[str, str | tuple[str, str]] | None = None,
        reference: Answer | None = None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(name, model, data, points, options)
        self.probe, self.stable = DensityProbe(gradient), stable
        self.gradient, self.transforms = gradient, dict(transforms or {})
        self.keys = dict(keys or {})
        self.imports = (
            "import jax\nimport jax.numpy as jnp\nimport numpy as np\n"
            "from jax.scipy import special, stats"
        )
        if reference:
            self.reference = reference

    @cached_property
    def reference(self) -> Answer:  # type: ignore[override]
        """The model's own density, in JAX."""

        built: dict[bytes, Answer] = {}  # as it may be called a point at a time

        def from_the_model(position: Inputs, *data: Any) -> Any:
            from companion.grading.kinds.log_density.sheets import in_jax

            table = dict(zip(self.tables(0, 0)[0], data, strict=True))
            if (key := pickle.dumps(table)) not in built:
                built.clear()
                with jax.ensure_compile_time_eval():  # to outlast this trace
                    built[key] = in_jax(self.read(table), self.transforms, self.entries)
            return built[key](position)

        return self.with_signature(from_the_model, "position")

    @cached_property
    def entries(self) -> dict[str, "Entry"]:
        """Each variable's place in the position."""
        from companion.grading.kinds.log_density.sheets import entries

        return entries(self.reading, self.transforms, self.keys)

    def key(self, seed: int) -> "DensityKey":
        """The model's terms at a few hundred positions, on each table."""
        rng = np.random.default_rng([seed, 2])
        return self._key(self._sheet(*each, rng) for each in self.readings(seed))

    @np.errstate(all="ignore")
    def recorded(self, seed: int) -> "DensityKey":
        return cast("DensityKey", key_for(self, seed)).as_data()

    @np.errstate(all="ignore")
    def practice(self) -> "DensityKey":
        return self.recorded(0).without_formulas()

    @np.errstate(all="ignore")
    def abridged(self, naming: bool) -> "DensityKey":
        """On each table but the worked one, whose numbers an answer may have copied."""
        from companion.grading.kinds.log_density import brief

        rng = np.random.default_rng(0)
        full = (self._sheet(self.read(x), x, rng, few=True) for x in self.tables(0)[1:])
        key = self._key(brief.abridged(sheet, naming) for sheet in full)
        return key.without_formulas() if naming else key.bare()

    def _sheet(
        self, reading: "Reading", table: Inputs, rng: Any, *, few: bool = False
    ) -> "Sheet":
        from companion.grading.kinds.log_density.sheets import sheet

        return sheet(
            reading,
            table,
            rng,
            transforms=self.transforms,
            keys=self.entries,
            slips=self.slips,
            gradient=self.gradient,
            stable=self.stable,
            few=few,
        )

    def _key(self, made: Iterable["Sheet"]) -> "DensityKey":
        from companion.grading.kinds.log_density.key import DensityKey
        from companion.grading.kinds.variations import Later

        sheets = tuple(made)
        whole = Later(lambda: self.wrong_outputs([sheet.case for sheet in sheets]))
        keys = {name: entry.key for name, entry in self.entries.items()}
        return DensityKey(sheets, replace(self.wording(), keys=keys), whole)

    def flaws(self, seed: int) -> list[str]:
        """Each term must matter, and each of the author's slips be named as itself."""
        key: Any = key_for(self, seed)
        blank = Verdict(exercise=self.name, points=self.points, title="")

        first = key.sheets[0]

        def with_slip(slip: Any) -> Verdict:
            alone = type(key)((first,), key.wording, ())
            return alone.assess(blank, [{VALUE: first.total + slip.column}])

        flaws = [
            "the model's density is finite at too few of the positions tried."
            for sheet in key.sheets
            if np.isfinite(sheet.tolerance).mean() < 0.3
        ]
        with np.errstate(all="ignore"):
            return flaws or self.slip_flaws(self.slips, first.singles, with_slip)

    def default_hints(self) -> tuple[str, str, str]:
        from companion.grading.kinds.statements import in_code

        keys, lines = self.entries, self.reading.lines.values()
        terms = [
            in_code(line) if line.legible else f"the term of `{line.name}`"
            for line in lines
            if line.role != "derived" and "Flat" not in line.family
        ]
        moved = ", ".join(
            f"`{e.key}`" for name, e in keys.items() if e.meaning != f"`{name}` itself"
        )
        jacobians = f", and a log-Jacobian for each element of {moved}" * bool(moved)
        return (
            "Go through the position's entries. For each, is the prior stated for that "
            "very quantity, or for a function of it?",
            f"Add up the log densities of {', '.join(terms)}{jacobians}.",
            "Transform each entry first. For x = exp(z) the log-Jacobian is z, and for "
            "x = sigmoid(z) it is log(x) + log(1 - x). Sum each term over its own "
            "elements before you add it to the others. `stats.norm.logpdf` and its kin "
            "take a scale, never a rate or a variance.",
        )

    def default_statement(self) -> str:
        from companion.grading.kinds import statements

        keys, shapes = self.entries, statements.Shapes(self)
        rows = [
            [f'`"{entry.key}"`', self._shape(shapes, name), entry.meaning]
            for name, entry in keys.items()
        ]
        arguments = ", ".join(["position", *self.worked])
        library = (
            "Write it in JAX: its gradient is checked too."
            if self.gradient
            else "Write it in JAX, or in NumPy and SciPy."
        )
        stable = (
            " It must stay finite far from the data, so work in logs." * self.stable
        )
        parts = [
            statements.formulas(self),
            f"Write `{self.name}({arguments})`. `position` is a dict with",
            statements.table(["key", "shape", "meaning"], rows),
            shapes.of_arguments(),
            "Return one number: the log posterior **as a density over the position**. "
            "You may drop any term that does not depend on the position. "
            f"{library}{stable}",
            self._example({e.key: self.reading.start[k] for k, e in keys.items()}),
        ]
        return "\n\n".join(filter(None, parts))

    def _shape(self, shapes: Any, name: str) -> str:
        same = self.reading.start[name].shape == self.reading.lines[name].shape
        return shapes.of_variable(name) if same else str(self.reading.start[name].shape)

    @np.errstate(all="ignore")
    def _example(self, start: Inputs) -> str:
        from companion.grading.kinds.statements import worked

        steps = np.random.default_rng(0).uniform
        positions = {
            key: rounded([z, z + steps(-1, 1, z.shape)], 2).round(6)
            for key, z in start.items()
        }
        [outputs] = DensityProbe(False)(
            self.reference, [{"positions": positions, "data": self.worked}]
        )
        change = outputs[VALUE][1] - outputs[VALUE][0]
        code = worked(
            self.worked | {"first": at(positions, 0), "second": at(positions, 1)}
        )
        if not (code and np.isfinite(change)):
            return ""
        side = "higher" if change > 0 else "lower"
        return (
            f"For example, with\n\n{code}\n\nthe value at `second` is about "
            f"`{abs(change):.5g}` {side} than at `first`."
        )
