"""What the keys of a PyMC model and of a log density share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol, Self

from companion.grading.kinds.prints import Prints
from companion.grading.kinds.variations import Formulas
from companion.grading.kinds.wording import Wording
from companion.grading.mistakes import Named
from companion.grading.probes import Inputs, Outputs
from companion.models.explain.candidates import Known
from companion.models.reference.terms import Term


@dataclass(frozen=True, kw_only=True)
class Slips:
    """A sheet knows what slips would add to its terms in one of three ways.

    It may list them, as `slips` and `pairs`: a set's notebook carries that. Or else:

    Attributes:
        formulas: From which they are worked out, if an answer is wrong.
        prints: By which they can be recognised, in far less room.
    """

    formulas: Formulas | None = None
    prints: dict[Term, Prints] = field(default_factory=dict)

    @property
    def singles(self) -> Iterable[Known]:
        """Each slip alone, unless there are only `prints`."""
        return self.formulas.singles if self.formulas else self.slips  # type: ignore[attr-defined]


class Listable(Protocol):
    """A sheet: all that is needed to judge an answer on one table."""

    @property
    def case(self) -> Inputs: ...

    def listed(self) -> Self:
        """With its slips worked out, and no formula left."""


@dataclass(frozen=True)
class TermKey[Sheet: Listable]:
    """The data of a `Key` that judges a density term by term.

    Attributes:
        sheets: One for each table.
        wording: The words for findings.
        whole: The author's whole wrong answers, with their outputs.
        explains: If not, its sheets can only pass or fail an answer.
    """

    sheets: Sequence[Sheet]
    wording: Wording
    whole: Iterable[tuple[Named, list[Outputs]]]
    explains: bool = True

    @property
    def cases(self) -> list[Inputs]:
        return [sheet.case for sheet in self.sheets]

    def as_data(self) -> Self:
        """With none of the author's code, but with the model's formulas."""
        return replace(self, whole=(*self.whole,))

    def bare(self) -> Self:
        """With no words for what may be wrong."""
        return replace(self, wording=Wording(), whole=(), explains=False)

    def without_formulas(self) -> Self:
        """For a released notebook."""
        return replace(
            self.as_data(),
            sheets=tuple(sheet.listed() for sheet in self.sheets),
            wording=self.wording.without_formulas(),
        )
