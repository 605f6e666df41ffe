"""The student fits a model in any way, and reports numbers from its posterior."""

import pickle
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from companion.grading.kinds import statements
from companion.grading.kinds.common import Data, ModelExercise, Options
from companion.grading.kinds.numbers.key import NumbersKey, Reported
from companion.grading.kinds.numbers.margins import value_of
from companion.grading.kinds.numbers.rivals import USUAL
from companion.grading.kinds.numbers.separation import unseparated
from companion.grading.kinds.slip import Slip
from companion.grading.mistakes import Mistake, Section
from companion.grading.probes import Answer, Inputs

if TYPE_CHECKING:  # it imports PyMC
    from companion.grading.kinds.numbers.study import Study

type Numbers = Mapping[str, tuple[str, Callable[..., Any], *tuple[Mistake, ...]]]

RATE = 5e-7  # of false failures, over all numbers
TABLES = 4  # secret ones to try, for one to which there is no objection


def posterior_numbers(
    name: str,
    model: Callable[..., Any],
    data: Data,
    *,
    numbers: Numbers,
    points: float,
    ess: int = 1000,
    **options: Unpack[Options],
) -> "PosteriorNumbers":
    """The student writes `name(...)`, which fits the model and returns a dict of numbers.

    Each number is a part. It is right if it is within the Monte Carlo error of `ess`
    independent draws from the posterior. Seed 0 gives the practice table, and any other
    seed a table of its own.

    >>> numbers = {
    ...     "rate": ("The posterior mean of `rate[0]`", lambda d: d["rate"][:, 0].mean()),
    ...     "new": (
    ...         "The chance that a new pump's rate is above 1",
    ...         lambda d, rng: np.mean(rng.gamma(2, 1 / d["beta"]) > 1),
    ...     ),
    ... }
    >>> EXERCISE = posterior_numbers("pumps", model, data, numbers=numbers, points=4)

    Args:
        name: The function's name.
        model: From the data, by name, to a PyMC model.
        data: From a NumPy generator to those data.
        numbers: For each key, its words and a function of the draws. Those are a dict of
            the unknowns and `pm.Deterministic`s, each of shape (draw, ...). The function
            also gets `rng`, and any of the data, if it has a parameter of that name.
            Then come any `Mistake`s in that one number, each with a like function.
        points: Full marks.
        ess: The effective sample size that the statement asks for.
        options: See `Options`. Each of `mistakes` is a `Mistake`, whose `answer` takes
            the data and returns a wrong `pm.Model`, or else a dict of wrong numbers.
            Or it is a `Slip` with `adds` or `instead`, which changes the density.
    """
    return PosteriorNumbers(name, model, data, points, options, numbers, ess)


class NumbersExercise(ModelExercise):
    """An exercise whose answer is a dict of numbers from the model's posterior."""

    DEFAULT_SECTION = Section("02_first_model", "Drawing from the posterior")
    imports = "import arviz as az\nimport numpy as np\nimport pymc as pm"

    def __init__(
        self,
        name: str,
        model: Callable[..., Any],
        data: Data,
        points: float,
        options: Options,
        numbers: Numbers,
        ess: int,
    ) -> None:
        super().__init__(name, model, data, points, options)
        match [*numbers.items()] if isinstance(numbers, Mapping) else []:
            case [_, *_] as items if all(map(_is_number, items)):
                self.numbers, self.ess = dict(numbers), ess
            case _:
                raise TypeError(
                    f"The numbers of {name} should be a dict, as in "
                    '{"mu": ("The posterior mean of mu", lambda d: d["mu"].mean())}.'
                )
        if not isinstance(ess, int) or not 100 <= ess <= 10_000:
            raise ValueError(
                f"`ess` must be a whole number from 100 to 10,000, not {ess}."
            )
        if idle := [slip.id for slip in self.slips if not (slip.adds or slip.ways)]:
            raise TypeError(
                f"The slip {idle[0]} of {name} should say how it changes the density, "
                "with `adds` or `instead`."
            )
        self.probe, self._wrong = Reported(tuple(numbers)), self.mistakes

    @property
    def false_failure_rate(self) -> float:
        """For an answer with the effective sample size, by the central limit theorem."""
        return RATE

    def default_hints(self) -> tuple[str, str, str]:
        lines = [x for x in self.reading.lines.values() if x.legible]
        return (
            "Fit the whole model once. Every number is a summary of the same draws.",
            f"The model has {', '.join(map(statements.in_code, lines))}. Work each "
            "quantity out for every draw, and summarise last: a probability is a share of "
            "the draws.",
            "Build the model in `with pm.Model():`, and call `pm.sample(chains=4)`. "
            "Raise its `draws` until `ess_bulk` and `ess_tail` in `az.summary` are large "
            "enough. `az.extract` joins the chains, with the draws on the last axis.",
        )

    def _listed(self) -> str:
        """The numbers' keys and words, as a table."""
        rows = [
            [f'`"{key}"`', " ".join(words.split()).replace("|", r"\|")]
            for key, (words, *_) in self.numbers.items()
        ]
        return statements.table(["key", "number"], rows)

    def _study(self, table: Inputs, rng: np.random.Generator, nuts: bool) -> "Study":
        from companion.grading.kinds.numbers.study import Study

        values = {k: value_of(x[1], table, rng) for k, x in self.numbers.items()}
        summaries = [
            (key, mistake.named, value_of(f, table, rng))
            for key, number in self.numbers.items()
            for mistake in number[2:]
            for f in mistake.answers
        ]
        own: list[Slip | Mistake] = [*self.slips, *self._wrong]
        return Study(
            self.read(table), table, values, own, summaries, self.ess, RATE, rng, nuts
        )


class PosteriorNumbers(NumbersExercise):
    """What `posterior_numbers` makes."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._keys = dict[int, NumbersKey]()
        self.mistakes = [self._running(mistake) for mistake in self._wrong]

    @cached_property
    def reference(self) -> Answer:  # type: ignore[override]
        fitting = self._fitting(self.model)

        def reference(*arguments: Any) -> dict[str, float]:
            return fitting(*arguments)

        return self.with_signature(reference)

    def key(self, seed: int) -> NumbersKey:
        if seed not in self._keys:
            with np.errstate(all="ignore"):
                self._keys[seed] = self._best_key(seed)
        return self._keys[seed]

    def flaws(self, seed: int) -> list[str]:
        key, practice = self.key(seed), self.key(0)
        copied = seed and all(
            band.holds(practice.right[name].value) for name, band in key.right.items()
        )
        leak = (
            "the practice table's numbers are right for this table too. Vary the data."
        )
        unnamed = unseparated(key, [slip.id for slip in self.slips])
        return [*key.objections, *unnamed, *([leak] if copied else [])]

    def default_statement(self) -> str:
        code = statements.worked(self.worked)
        parts = [
            statements.formulas(self),
            f"Write `{self.name}({', '.join(self.worked)})`, which fits this model in any "
            "way that you like.",
            statements.Shapes(self).of_arguments(),
            "Return a dict of these numbers, without rounding them.",
            self._listed(),
            f"Each needs an effective sample size of at least {self.ess:,}, in the bulk "
            "and the tails, with no divergences. It is marked right if it is within the "
            "Monte Carlo error of that many draws. Such an answer fails by chance less "
            "than once in a million checks.",
            "The check uses a practice table. Marks come from another table, so your "
            "function must fit the one that it is given.",
        ]
        if code:
            found = ", ".join(
                f"`{key}` is {band.value:.3g} (to within {band.margin:.2g})"
                for key, band in self.key(0).right.items()
            )
            parts.append(f"The practice table is\n\n{code}\n\nFor that, {found}.")
        return "\n\n".join(filter(None, parts))

    def _running(self, mistake: Mistake) -> Mistake:
        """With answers that return numbers, as a student's does."""
        first, *rest = map(self._fitting, mistake.answers)
        return replace(mistake, answer=first, variants=rest)

    def _fitting(self, model: Callable[..., Any]) -> Answer:
        """It remembers its fits, as `prove` asks for each several times."""
        known: dict[bytes, dict[str, float]] = {}

        def answer(*arguments: Any) -> dict[str, float]:
            from companion.grading.kinds.numbers.study import answer_of

            table = dict(zip(self.worked, arguments, strict=True))
            if (label := pickle.dumps(table)) not in known:
                rng = np.random.default_rng(0)
                numbers, draws = answer_of(model, table, self.ess, rng)
                listed = self.numbers.items() if draws else ()
                known[label] = numbers | {
                    key: value_of(x[1], table, rng)(draws) for key, x in listed
                }
            return dict(known[label])

        return answer

    def _best_key(self, seed: int) -> NumbersKey:
        """That of the first table to which there is no objection, or else of the best."""
        from companion.grading.kinds.numbers.misreading import PoorFit

        drawn = self.tables(seed, TABLES if callable(self.data) else 1)
        tables = drawn[len(self.tables(seed, 0)) :] if seed else [self.worked]
        studies, rng, failure = [], np.random.default_rng([seed, 2]), None
        for table in tables:
            try:
                study = self._study(table, rng, nuts=True)
            except PoorFit as error:
                failure = error
                continue
            studies.append((table, study))
            if not study.objections:
                break
        if not studies:
            raise ValueError(f"{self.name} has no reference. {failure}")
        table, study = min(studies, key=lambda pair: len(pair[1].objections))
        rivals = tuple(fit() for fit in study.rivals(first=USUAL))
        return NumbersKey([table], study.right, rivals, self.ess, study.objections)


def _is_number(item: tuple) -> bool:
    match item:
        case (str(), (str(), function, *wrong)):
            return callable(function) and all(isinstance(x, Mistake) for x in wrong)
    return False
