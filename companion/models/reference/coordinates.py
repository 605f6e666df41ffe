"""A position as one flat vector, and a reader's own maps from it to the variables."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

import jax
import numpy as np

type Transforms = Mapping[Any, Callable] | Callable | None

MAX_SIZE = 100_000
MAX_MAPPED = 2_000  # the Jacobian matrix of the reader's own maps is dense


class Block(NamedTuple):
    """Some variables, and the entries of the flat position that they use up."""

    names: list[str]
    columns: np.ndarray


class Coordinates:
    """Splits a position into blocks whose log-Jacobians add up to that of the whole.

    A block is usually one variable. It may also depend on earlier blocks, as a bound or
    a scale does: the Jacobian matrix is then triangular by blocks.

    Args:
        position: Any tree of arrays. It is a dict, unless `transforms` is one function.
        transforms: The reader's maps. An entry that has none is passed on as it is.
            One under a tuple of names takes an entry for each, and gives as many values.
        names: The model's variables, to which the position's keys are matched.

    Attributes:
        mapped: The labels of the blocks that go through the reader's maps.
        whole: Which entries are whole numbers.
    """

    def __init__(
        self, position: Any, transforms: Transforms, names: Collection[str] = ()
    ) -> None:
        leaves, self._tree = jax.tree.flatten(position, lambda x: isinstance(x, list))
        self._shapes = [np.shape(leaf) for leaf in leaves]
        self._ends = np.cumsum([np.size(leaf) for leaf in leaves], dtype=int)
        if not leaves or not 0 < self._ends[-1] <= MAX_SIZE:
            raise ValueError(_too_many(sum(map(np.size, leaves)), MAX_SIZE))
        self.start = np.concatenate([np.ravel(leaf) for leaf in leaves], dtype=float)
        self.whole = np.zeros(len(self.start), bool)

        self.blocks: dict[str, Block] = {}
        self._keys: dict[str, str] = {}  # of the variables that are passed on
        constrain = transforms
        if not callable(transforms):
            maps = dict(transforms or {})
            mapped = [name for key in maps for name in names_in(key)]
            keys = _match(position, [*dict.fromkeys([*names, *mapped])], bool(names))
            self._keys = {name: key for name, key in keys.items() if name not in mapped}
            places = self.unravel(np.arange(len(self.start)))
            self.blocks = {
                name: Block([name], places[key].ravel())
                for name, key in self._keys.items()
            }

            def constrain(position: Any) -> dict[str, Any]:
                return through(maps, {name: position[keys[name]] for name in mapped})

        passed = [column for block in self.blocks.values() for column in block.columns]
        self._free = np.setdiff1d(np.arange(len(self.start)), passed)
        self.mapped: dict[str, frozenset[str]] = {}
        if self._free.size > MAX_MAPPED:
            raise ValueError(_too_many(self._free.size, MAX_MAPPED))
        if self._free.size:
            self._prepare(constrain)  # type: ignore[arg-type]

    def unravel(self, z: Any) -> Any:
        """A flat position, in the form of the one that was given."""
        starts = [0, *self._ends[:-1]]
        parts = zip(starts, self._ends, self._shapes, strict=True)
        leaves = [
            z[a:b].reshape(shape).astype(int if self.whole[a:b].any() else z.dtype)
            for a, b, shape in parts
        ]
        return jax.tree.unflatten(self._tree, leaves)

    def variables(self, z: Any) -> dict[str, Any]:
        """What the maps give at a flat position, and the entries that have none."""
        position = self.unravel(z)
        found = {name: position[key] for name, key in self._keys.items()}
        return found | (self._map(z) if self.mapped else {})

    def at_points(self, points: np.ndarray) -> dict[str, np.ndarray]:
        """`variables` at each of some flat positions, with the points first."""
        places = self.unravel(np.arange(len(self.start)))
        found = {name: points[:, places[key]] for name, key in self._keys.items()}
        rows = [self._map(z) for z in points] if self.mapped else [{}]
        return found | {k: np.array([np.asarray(x[k]) for x in rows]) for k in rows[0]}

    def log_dets(self, z: np.ndarray) -> dict[str, np.ndarray]:
        """For each mapped block, numbers that add up to its log |dx/dz|."""
        matrices = self._jacobian(z) if self.mapped else {}
        return (
            {
                label: _log_diagonal(_cut(matrices, self.blocks[label])[rows])
                for label, rows in self._rows.items()
            }
            if self.mapped
            else {}
        )

    def _prepare(self, constrain: Callable[[Any], dict[str, Any]]) -> None:
        self._map = jax.jit(lambda z: constrain(self.unravel(z)))

        def of_mapped(part: jax.Array, z: jax.Array) -> dict[str, Any]:
            return constrain(self.unravel(z.at[self._free].set(part)))

        self._derivatives = jax.jit(jax.jacfwd(of_mapped))
        self._rows: dict[str, np.ndarray] = {}
        # Near 0 no usual map is flat to rounding error, wherever the position may be.
        for centre in (0 * self.start, self.start):
            nudge = np.random.default_rng(0).uniform(-1, 1, len(self.start))
            matrices = self._jacobian(centre + nudge)
            if all(np.isfinite(matrix).all() for matrix in matrices.values()):
                break
        self._find_blocks(matrices)

    def _jacobian(self, z: np.ndarray) -> dict[str, np.ndarray]:
        """Each mapped variable's derivatives, in shape (element, entry of z)."""
        matrices = {}
        for name, part in self._derivatives(z[self._free], z).items():
            rows = np.reshape(np.asarray(part), (-1, len(self._free)))
            matrices[name] = np.zeros((len(rows), len(z)))
            matrices[name][:, self._free] = rows
        return matrices

    def _find_blocks(self, matrices: dict[str, np.ndarray]) -> None:
        every = {
            k: set(np.flatnonzero((m != 0).any(axis=0))) for k, m in matrices.items()
        }
        uses, unused = dict(every), set(self._free)
        while uses:
            candidates: list[set] = [*uses.values(), unused]
            for columns in sorted(candidates, key=len):
                names = [name for name in uses if uses[name] <= columns]
                block = Block(names, np.array(sorted(columns), int))
                if (rows := _free_rows(matrices, block)) is not None:
                    break
            else:
                raise ValueError(
                    f"The position and {', '.join(uses)} are not one to one, so there "
                    "is no Jacobian. A simplex of K values takes K - 1 numbers, and "
                    "quantities derived from others do not belong among the variables."
                )
            label, reach = ", ".join(names), set().union(*(every[k] for k in names))
            self.blocks[label], self._rows[label] = block, rows
            self.mapped[label] = frozenset(
                other for other, b in self.blocks.items() if reach & set(b.columns)
            )
            uses = {k: used - columns for k, used in uses.items() if k not in names}
            unused = unused - columns
        if unused:
            raise ValueError("Part of the position affects none of the variables.")


def names_in(key: str | tuple[str, ...]) -> tuple[str, ...]:
    """The variables that a map gives, from its key in `transforms`."""
    return (key,) if isinstance(key, str) else key


def through(maps: Mapping[Any, Callable], entries: Mapping[str, Any]) -> dict[str, Any]:
    """What the maps make of their variables' entries. A log-Jacobian is left out."""
    found = {}
    for key, function in maps.items():
        x = function(*(entries[name] for name in names_in(key)))
        if isinstance(key, str):
            found[key] = x[0] if isinstance(x, tuple) else x
        elif isinstance(x, tuple | list) and len(x) == len(key):
            found.update(zip(key, x, strict=True))
        else:
            raise ValueError(f"The map of {key} should return a tuple of {len(key)}.")
    return found


def _too_many(size: int, limit: int) -> str:
    return (
        f"The position has {size:,} numbers, and the limit is {limit:,}. A fault shows "
        "just as well on fewer groups."
    )


def _match(position: Any, names: list[str], complete: bool) -> dict[str, str]:
    """The key that stands for each variable, as `log_sigma` or `sigma_log__` for sigma.

    Unless the names are `complete`, any other key is a variable of its own.
    """
    if not isinstance(position, Mapping):
        raise ValueError(
            "Give the position as a dict, or `transforms` as one function."
        )
    keys = {name: name for name in names if name in position}
    for key in sorted(position.keys() - keys.keys(), key=len, reverse=True):
        within = [
            name for name in names if f"_{name}_" in f"_{key}_" and name not in keys
        ]
        if within or not complete:
            keys[max(within, key=len, default=key)] = key
    for name in names:
        if name not in keys:
            raise ValueError(
                f"Cannot tell which of {list(position)} stands for {name!r}. Name the "
                "entry after it, or give `transforms` as one function."
            )
    if spare := position.keys() - keys.values():
        raise ValueError(
            f"The position's entry {min(spare)!r} stands for none of the model's "
            f"variables, which are {', '.join(names)}."
        )
    return keys


def _cut(matrices: dict[str, np.ndarray], block: Block) -> np.ndarray:
    return np.vstack([matrices[name][:, block.columns] for name in block.names])


def _free_rows(matrices: dict[str, np.ndarray], block: Block) -> np.ndarray | None:
    """The elements that the density is over: in order, each that earlier ones leave free.

    As in Stan, those are all but the last of a simplex, and those below the diagonal of
    a correlation matrix's factor. None if the block's map is not one to one.
    """
    matrix = _cut(matrices, block)
    if not matrix.size or not np.isfinite(matrix).all():
        return None
    matrix = matrix / abs(matrix).max(axis=0).clip(1e-300)
    basis, rows = np.zeros((matrix.shape[1],) * 2), list[int]()
    for number, row in enumerate(matrix):
        rest = row - basis[: len(rows)].T @ (basis[: len(rows)] @ row)
        if np.linalg.norm(rest) > 1e-9 * np.linalg.norm(row) and len(rows) < len(basis):
            basis[len(rows)] = rest / np.linalg.norm(rest)
            rows.append(number)
    owners = np.repeat(block.names, [len(matrices[name]) for name in block.names])
    one_to_one = len(rows) == len(basis) and {*owners[rows]} == {*block.names}
    return np.array(rows) if one_to_one else None


def _log_diagonal(matrix: np.ndarray) -> np.ndarray:
    """The logs of the diagonal of its triangular form, whose sum is log |det|."""
    if not np.isfinite(matrix).all():
        return np.full(len(matrix), np.nan)
    if np.triu(matrix, 1).any():
        matrix = np.linalg.qr(matrix, mode="r")
    return np.log(abs(matrix.diagonal()))
