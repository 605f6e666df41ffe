"""`pymc_model(name, model, data, points=...)`"""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, Unpack, cast

import numpy as np

from companion.grading.judging.assessment import key_for
from companion.grading.judging.observation import observe
from companion.grading.kinds import statements
from companion.grading.kinds.common import Data, ModelExercise, Options
from companion.grading.kinds.pymc_model import brief, sheets
from companion.grading.kinds.pymc_model.key import ModelKey, Sheet
from companion.grading.kinds.pymc_model.probe import Caller, ModelProbe
from companion.grading.kinds.slip import Slip
from companion.grading.kinds.variations import Later
from companion.grading.mistakes import Section
from companion.grading.probes import Answer, Inputs, Outputs
from companion.grading.verdict import Verdict
from companion.models.explain.candidates import Known
from companion.models.formulas.reading import Reading

MODEL = Section("02_first_model", "The model, on paper and in PyMC")
# What anyone may get wrong in PyMC, whatever the model.
SLIPS = [
    Slip(
        "sd_keyword",
        "A scale is 1, which is what `sd=` gives",
        "Older tutorials write `sd=`. PyMC now ignores that keyword without a word "
        "and uses a scale of 1, as it does if you give none. Write `sigma=`.",
        instead={"sigma=": "1"},
        section=MODEL,
    ),
    Slip(
        "precision_for_sd",
        "A standard deviation is passed as a precision",
        "PyMC's keyword `tau=` means the precision, 1 / sd^2. It has nothing to do "
        "with any variable that you call tau. Pass a standard deviation as `sigma=`.",
        instead={"sigma=": "_ ** -0.5"},
        section=MODEL,
    ),
]


class pymc_model(ModelExercise):
    """The student writes `name(<the data>)`, which returns a `pm.Model`.

    Any model passes that gives the named variables the same joint distribution: centred
    or not, with any helpers, in `pymc.dims` or not. Nothing is sampled. Each prior and
    likelihood that is wrong is named, and each that is right earns its share.

    Args:
        name: The function's name.
        model: Takes the data, and returns a `pm.Model`. It is the right answer. An
            unknown that only helps to make a `pm.Deterministic`, such as the z of
            mu + tau z, is yours alone: an answer must name the `Deterministic`.
        data: `data(rng)` draws a small table, as a dict of `model`'s arguments. Or that
            dict itself, if there is only one table.
        points: Full marks.
        caller: For a function that adds to a model and does not return one: see
            `ModelProbe`.
        options: `examples`, `hints`, `section`, `formulas`, `statement`, `mistakes` and
            `off_limits`: see `Options`.
    """

    DEFAULT_SECTION = MODEL
    imports = "import numpy as np\nimport pandas as pd\nimport pymc as pm"

    def __init__(
        self,
        name: str,
        model: Callable[..., Any],
        data: Data,
        *,
        points: float,
        caller: Caller | None = None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(name, model, data, points, options)
        self.probe: ModelProbe = ModelProbe(caller)
        self.reference: Answer = model
        self._own, self.slips = self.slips, [*self.slips, *SLIPS]

    def build(self, table: Inputs) -> Any:
        return self.probe.build(self.model, table)[0]

    def key(self, seed: int) -> ModelKey:
        """The model's terms at about a hundred sets of values, on each table."""
        rng = np.random.default_rng([seed, 2])
        return self._key(
            sheets.sheet(reading, table, rng, self._right, self.slips)
            for reading, table in self.readings(seed)
        )

    @np.errstate(all="ignore")
    def recorded(self, seed: int) -> ModelKey:
        return cast(ModelKey, key_for(self, seed)).as_data()

    @np.errstate(all="ignore")
    def practice(self) -> ModelKey:
        return self.recorded(0).without_formulas()

    @np.errstate(all="ignore")
    def abridged(self, naming: bool) -> ModelKey:
        """On each table but the worked one, whose numbers an answer may have copied."""
        rng = np.random.default_rng(0)
        full = (
            sheets.sheet(self.read(x), x, rng, self._right, self.slips, brief=True)
            for x in self.tables(0)[1:]
        )
        key = self._key(brief.abridged(sheet, naming) for sheet in full)
        return key.without_formulas() if naming else key.bare()

    def _key(self, made: Iterable[Sheet]) -> ModelKey:
        listed = tuple(made)
        whole = Later(lambda: self.wrong_outputs([sheet.case for sheet in listed]))
        return ModelKey(listed, self.wording(), whole)

    def _right(self, case: Inputs) -> Outputs:
        seen = observe(self.probe, self.model, [case])
        if failure := seen.failure:
            raise ValueError(f"The model failed. {failure.explanation} {failure.code}")
        return seen.outputs[0]

    def flaws(self, seed: int) -> list[str]:
        """Each term must be finite, and each of the author's slips be named as itself."""
        key: Any = key_for(self, seed)
        sheet, blank = key.sheets[0], Verdict(exercise="", points=self.points, title="")

        def with_slip(slip: Known) -> Verdict:
            name = f"term of {slip.term.variable}"
            outputs = sheet.expected | {name: sheet.expected[name] + slip.column}
            return ModelKey((sheet,), key.wording, ()).assess(blank, [outputs])

        flaws = [
            f"the term of {term.variable} is not finite near PyMC's initial point."
            for one in key.sheets
            for term in one.catalogue.terms
            if np.isfinite(one.value(term)).sum() < 12
        ]
        with np.errstate(all="ignore"):
            return flaws or self.slip_flaws(self._own, sheet.singles, with_slip)

    @cached_property
    def _lines(self) -> dict[str, Any]:
        return sheets.named_lines(self.reading)

    def default_hints(self) -> tuple[str, str, str]:
        reading: Reading = self.reading
        listed = ", ".join(
            statements.in_code(line) for line in reading.lines.values() if line.legible
        )
        observed = ", ".join(
            f"`{k}`" for k, x in self._lines.items() if x.role == "observed"
        )
        return (
            "Go down the statement a line at a time. Which variables have one value, and "
            "which have one for each group or row?",
            f"With PyMC's own names for the parameters: {listed}.",
            "Inside `with pm.Model() as model:`, make each variable with its name first, "
            "and `shape=` or `dims=` if it is an array. Name an expression with "
            f"`pm.Deterministic`. Give {observed or 'the data'} the keyword `observed=`, "
            "and return `model`.",
        )

    def default_statement(self) -> str:
        shapes, made = statements.Shapes(self), sheets.helpers(self.reading.lines)
        roles = {"unknown": "unknown", "observed": "observed"}
        rows = [
            [f"`{name}`", shapes.of_variable(name), roles[line.role]]
            for name, line in self._lines.items()
            if line.role in roles
        ]
        coords = [
            f'It must have the coordinate `"{dim}"`, with the labels in any order.'
            for dim in sheets.labels(self.reading, self._lines)
        ]
        helpers = " and ".join(f"`{name}`" for name in made.values())
        freedom = (
            "Any model passes that gives these the same joint distribution. A variable "
            "may be made from helpers of your own, if you name it with `pm.Deterministic`."
            + f" So you need not have {helpers}."
            * bool(made)
        )
        code = statements.worked(self.worked)
        parts = [
            statements.formulas(self),
            f"Write `{self.name}({', '.join(self.worked)})`.",
            shapes.of_arguments(),
            "Return a `pm.Model` with these variables.",
            statements.table(["name", "shape", "role"], rows),
            " ".join([*coords, freedom]),
            code and f"You can try it on these data.\n\n{code}",
        ]
        return "\n\n".join(filter(None, parts))
