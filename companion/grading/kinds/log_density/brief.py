"""Cut a log density's sheet down to a few kilobytes."""

from dataclasses import replace

import numpy as np

from companion.grading.kinds.log_density.key import Sheet
from companion.grading.kinds.prints import BITS, coarse, coarse_parameter
from companion.models import observing
from companion.models.explain.candidates import Catalogue
from companion.models.points import CENTRAL, FAR, NEAR, Design
from companion.models.reference.terms import Law, Sums, Term

NUM_SQUARES = 2
NUM_WIDE = 2
# Of each variable's moves: near ones, the furthest each way, and one to the prior's middle.
MOVES = [*range(NUM_SQUARES), NEAR + FAR - 2, NEAR + FAR - 1, NEAR + FAR + CENTRAL - 1]


def thinned(design: Design, num_wide: int) -> Design:
    """About a third of the points, rounded. The last `num_wide` are among them."""
    alone = {label: rows[MOVES] for label, rows in design.alone.items()}
    squares = {label: rows[:NUM_SQUARES] for label, rows in design.squares.items()}
    used = [rows.ravel() for rows in (*alone.values(), *squares.values())]
    wide = len(design.points) - 1 - np.arange(num_wide)
    kept = np.unique(np.concatenate([[0], *used, wide]))
    moves = abs(design.points[kept] - design.points[0])
    least = np.where(moves > 0, moves, np.inf).min(axis=0)
    return Design(
        coarse(design.points[kept], 5, np.maximum(moves, least)),
        *(
            {label: np.searchsorted(kept, rows) for label, rows in own.items()}
            for own in (alone, squares)
        ),
    )


def abridged(sheet: Sheet, naming: bool) -> Sheet:
    """It judges as `sheet` does, to six digits or so.

    If `naming`, it has the terms, their laws and the slips' prints, and else their total.
    """
    whole, sums = sheet.catalogue, sheet.catalogue.sums
    magnitude = sums.magnitude.sum(axis=1, keepdims=True)
    tolerance = sheet.tolerance + 2.0 ** (4 - BITS) * magnitude[:, 0]
    tolerance = np.where(np.isfinite(tolerance), tolerance, np.inf)
    tame = np.where(observing.is_tame(sums), 0, -np.inf)[:, None]
    rough = coarse(magnitude, 1), tame, sums.size[:1]
    nowhere = np.zeros((len(tolerance), 0))  # the case has the positions
    short = replace(
        sheet,
        tolerance=2 ** np.ceil(np.log2(tolerance)),
        slopes={
            k: (coarse(x, 16), coarse(2 * y, 2)) for k, (x, y) in sheet.slopes.items()
        },
        formulas=None,
    )
    if not (naming and sheet.formulas):
        total = Sums(coarse(sheet.total)[:, None], *rough)
        return replace(
            short,
            case=sheet.case | {"rows": []},
            design=Design(nowhere, {}, {}),
            catalogue=Catalogue([Term("", "likelihood", frozenset())], total, {}),
        )
    laws = {
        term: Law(
            law.family,
            coarse_parameter(law.value),
            [*map(coarse_parameter, law.parameters)],
        )
        for term, law in whole.laws.items()
    }
    known = tuple(k._replace(column=coarse(k.column)) for k in whole.known)
    near = np.unique([0, *np.ravel([*sheet.design.squares.values()])])
    near = near[np.isfinite(tolerance[near])]
    return replace(
        short,
        design=replace(sheet.design, points=nowhere),
        catalogue=Catalogue(whole.terms, Sums(coarse(sums.value), *rough), laws, known),
        prints=sheet.formulas.prints(lambda _: near),
    )
