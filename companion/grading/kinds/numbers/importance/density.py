"""A model's log density in NumPy, as a part that is shared and a part for each group.

    log p(h, z) = shared(h) + sum_j own_j(h, z_j)

h holds the shared unknowns, in shape (unknown, point), and z each group's effects, in
shape (effect, group, point). Both are unconstrained, as PyMC would sample them.
"""

import math
from collections.abc import Iterator, Mapping

import numpy as np
from scipy import sparse

from companion.grading.kinds.numbers.importance import supports
from companion.grading.kinds.numbers.misreading import Misreading, Term
from companion.models.formulas.expressions import Values, evaluate
from companion.models.formulas.lines import VALUE, Line

type Positions = Mapping[str, np.ndarray]  # by unknown, with the points last

MAX_EFFECTS = 3  # of one group
AT_ONCE = 40_000  # elements of one array, so that the work stays in the cache
ADDED: Term = ("", "likelihood")


class Density:
    """Finds the groups by seeing which elements of each term each one's effects reach.

    If any element depends on two groups, then there are none, and all is shared.

    Args:
        lines: The model.
        constants: What the data's names in them stand for.
        misreading: A change to the density.
        trial: A position at which the density is finite.

    Attributes:
        shared: The names of the unknowns in h, and `effects` of those in z.
        groups: How many there are.
    """

    def __init__(
        self,
        lines: Mapping[str, Line],
        constants: Values,
        misreading: Misreading,
        trial: Positions,
    ) -> None:
        self.lines, self._change = {**lines, **misreading.lines}, misreading
        if misreading.adds:
            self.lines[""] = Line("", "potential", "", {VALUE: misreading.adds})
        pinned = {k: np.asarray(x)[..., None] for k, x in misreading.pinned.items()}
        self._constants = {**constants, **pinned}
        self._shapes = {
            name: (1,) * len(line.shape) if name in misreading.tied else line.shape
            for name, line in lines.items()
            if line.role == "unknown" and name not in pinned
        }
        vectors = {k: shape[0] for k, shape in self._shapes.items() if len(shape) == 1}
        self.groups = max(vectors.values(), default=0)
        self.effects = [k for k, length in vectors.items() if length == self.groups]
        if len(self.effects) > MAX_EFFECTS or not self._find_groups(trial):
            self.groups, self.effects = 0, []
            self._find_groups(trial)

    def split(self, positions: Positions) -> tuple[np.ndarray, np.ndarray]:
        """As h and z. Of a tied array, the first element stands for all."""
        count = next(iter(positions.values())).shape[-1]
        rows = {
            name: positions[name].reshape(-1, count)[: math.prod(shape)]
            for name, shape in self._shapes.items()
        }
        h = np.concatenate([np.empty((0, count)), *(rows[k] for k in self.shared)])
        z = np.array([rows[name] for name in self.effects])
        return h, z.reshape(len(self.effects), self.groups, count)

    def join(self, h: np.ndarray, z: np.ndarray) -> dict[str, np.ndarray]:
        """The reverse of `split`."""
        positions, at = dict(zip(self.effects, z, strict=True)), 0
        for name in self.shared:
            size = math.prod(shape := self._shapes[name])
            positions[name], at = h[at : at + size].reshape(*shape, -1), at + size
        return positions

    def values(self, h: np.ndarray, z: np.ndarray) -> tuple[dict, dict]:
        """All that the lines name, and each element of each log Jacobian."""
        values, log_dets, positions = dict(self._constants), {}, self.join(h, z)
        for name, line in self.lines.items():
            if line.role == "derived":
                values[name] = evaluate(line.slots[VALUE], values)
            elif name in positions:
                position = positions[name]
                if name in self._change.tied:
                    position = np.broadcast_to(position, (*line.shape, h.shape[-1]))
                limits = supports.bounds(line, values)
                values[name], log_det = supports.constrain(position, limits)
                if log_det is not None:
                    log_dets[name] = log_det
        return values, log_dets

    def terms(
        self, h: np.ndarray, z: np.ndarray, own: bool | None = None
    ) -> Iterator[tuple[Term, np.ndarray]]:
        """Each with its weight, in shape (element, point), and NaN where it is invalid.

        With `own`, only those that a group's effects reach, or only those that none do.
        """
        values, log_dets = self.values(h, z)
        wanted: list[Term] = [(name, "jacobian") for name in log_dets]
        for name, line in self.lines.items():
            if line.role != "derived" and name not in self._change.pinned:
                wanted.append((name, "prior" if name in self._shapes else "likelihood"))
        for term in wanted:
            name, kind = term
            weight = self._change.weights.get(term, 1)
            if weight and (own is None or own == (term in self._sums)):
                line = self.lines[name]
                x = log_dets[name] if kind == "jacobian" else _elements(line, values)
                x = x if weight == 1 else weight * x
                if x.shape[-1] != h.shape[-1]:
                    x = np.broadcast_to(x, (*x.shape[:-1], h.shape[-1]))
                yield term, x.reshape(-1, h.shape[-1])

    def by_group(self, h: np.ndarray, z: np.ndarray) -> np.ndarray:
        """own_j, in shape (group + 1, point). The last row has elements of no group."""
        total = np.zeros((self.groups + 1, h.shape[-1]))
        for at in range(0, h.shape[-1] if self.groups else 0, self._chunk):
            some = slice(at, at + self._chunk)
            for term, x in self.terms(h[:, some], z[..., some], own=True):
                total[:, some] += self._sums[term] @ x
        return _possible(total)

    def of_shared(self, h: np.ndarray, z: np.ndarray) -> np.ndarray:
        """The terms that no group's effects reach, at each point."""
        sums = (x.sum(axis=0) for _, x in self.terms(h, z, own=False))
        return _possible(sum(sums, np.zeros(h.shape[-1])))

    def log_p(self, h: np.ndarray, z: np.ndarray) -> np.ndarray:
        """All of it at each point, up to a constant."""
        return self.of_shared(h, z) + self.by_group(h, z).sum(axis=0)

    def _find_groups(self, trial: Positions) -> bool:
        """At point j, group j's effects are NaN, and so then is all that they reach."""
        self.shared = [name for name in self._shapes if name not in self.effects]
        self._sums: dict[Term, sparse.csr_array] = {}
        h, z = (np.repeat(x[..., :1], self.groups + 1, -1) for x in self.split(trial))
        z[:, range(self.groups), range(self.groups)] = np.nan
        for term, x in self.terms(h, z):
            reached = np.isnan(x)
            if self.groups and (reached[:, -1].any() or reached.sum(axis=1).max() > 1):
                return False
            if self.groups and reached.any():
                reached[:, -1] = ~reached.any(axis=1)
                self._sums[term] = sparse.csr_array(reached.T.astype(float))
        longest = max((x.shape[1] for x in self._sums.values()), default=1)
        self._chunk = max(AT_ONCE // longest, 100)
        return True


def _elements(line: Line, values: Values) -> np.ndarray:
    """The log density of each element, which is NaN wherever PyMC's is impossible."""
    x, *parameters = line.arrays(values).values()
    if not (family := line.known_family):
        return x if line.role == "potential" else 0 * x
    found = family.logpdf(x, *parameters)
    faults = []
    for role, parameter in zip(family.parameters.values(), parameters, strict=True):
        faults += [parameter < 0] * (role not in ("location", "fixed"))
        faults += [parameter > 1] * (role == "chance")
    if line.role == "observed":
        lower, upper = supports.bounds(line, values)
        faults += [x < lower] if lower is not None else []
        faults += [x > upper] if upper is not None else []
    for fault in faults:
        found = np.where(fault, np.nan, found) if fault.any() else found
    return found


def _possible(log_p: np.ndarray) -> np.ndarray:
    """An infinite density comes only from a value that is rounded onto its bound."""
    log_p[~np.isfinite(log_p)] = -np.inf
    return log_p
