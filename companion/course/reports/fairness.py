"""A paper's marks by the structure of its variants: were some of them harder?"""

import math
import statistics
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

FEWEST = 5  # students on each side, for a difference to be pointed out
STANDARD_ERRORS = 3  # a paper has dozens of kinds, and two would often point out one


class Kind(NamedTuple):
    """The students whose variants made one choice in the same way.

    Attributes:
        mean: Of their marks.
        gap: That, less the mean of the others. None if there are no others.
        error: The gap's standard error, s sqrt(1/n + 1/m), where s is the standard
            deviation in the whole class and n and m are the sizes of the two groups.
    """

    choice: str
    value: str
    students: int
    mean: float
    gap: float | None
    error: float
    stands_out: bool


def by_structure(
    marks: Mapping[str, float], structures: Mapping[str, Mapping[str, str]]
) -> list[Kind]:
    """Both are by student. Within a choice, the lowest mean comes first."""
    groups = defaultdict(list)
    for student, mark in marks.items():
        for pair in structures.get(student, {}).items():
            groups[pair].append(mark)
    if not groups:
        return []
    total, spread = sum(marks.values()), statistics.pstdev(marks.values())
    kinds = []
    for (choice, value), own in groups.items():
        n, m, mean = len(own), len(marks) - len(own), statistics.fmean(own)
        gap = mean - (total - sum(own)) / m if m else None
        error = spread * math.sqrt(1 / n + 1 / m) if m else 0
        is_clear = spread > 0 and abs(gap or 0) > STANDARD_ERRORS * error
        kinds.append(
            Kind(choice, value, n, mean, gap, error, is_clear and min(n, m) >= FEWEST)
        )
    return sorted(kinds, key=lambda kind: (kind.choice, kind.mean, kind.value))
