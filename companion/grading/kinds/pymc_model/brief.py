"""Cut a model's sheet down to a few kilobytes."""

from dataclasses import replace

import numpy as np

from companion.grading.kinds.prints import coarse, coarse_parameter
from companion.grading.kinds.pymc_model.key import PLAUSIBLE, Sheet, plausible
from companion.models.explain.candidates import Catalogue
from companion.models.reference.terms import Law, Sums

NEAR = 7  # the first points, at which a fault is given its name
ROUNDING = 2.0**-22


def abridged(sheet: Sheet, naming: bool) -> Sheet:
    """It judges as `sheet` does. If `naming`, it has the laws and the slips' prints."""
    terms, sums, none = sheet.catalogue.terms, sheet.catalogue.sums, np.zeros(0)
    allowed = np.column_stack([sheet.tolerance(term) for term in terms])
    value = coarse(sums.value, 5, np.minimum(allowed, 32 * ROUNDING * abs(sums.value)))
    rough = {
        f"term of {term.variable}": _graded(sheet.expected[f"term of {term.variable}"])
        for term in terms
    }
    short = replace(
        sheet,
        expected=sheet.expected | rough,
        catalogue=Catalogue(terms, Sums(value, none, none, sums.size[:1]), {}),
        rounding=ROUNDING,
        formulas=None,
    )
    if not (naming and sheet.formulas):
        return short
    laws = {
        term: Law(
            law.family,
            coarse_parameter(law.value[:NEAR]),
            [coarse_parameter(x[:NEAR]) for x in law.parameters],
        )
        for term, law in sheet.catalogue.laws.items()
    }
    return replace(
        short,
        near=Catalogue(terms, Sums(value[:NEAR], none, none, sums.size[:1]), laws),
        prints=sheet.formulas.prints(
            lambda term: np.flatnonzero(plausible(sheet.value(term))[:NEAR])
        ),
    )


def _graded(term: np.ndarray) -> np.ndarray:
    """Only whether a term is plausible, finite or neither."""
    far = np.where(np.isfinite(term), -2 * PLAUSIBLE, -np.inf)
    return np.where(plausible(term), 0, far).astype(np.float16)
