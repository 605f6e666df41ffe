"""JAX's `gather` and `scatter-add` in NumPy: they are `a[group]`, and its gradient.

Both lay a window on an array, at each of a batch of starting points. Their
`dimension_numbers` have five fields with different names, but alike in order and meaning.
"""

from typing import Any

import numpy as np


def gather(
    x: np.ndarray,
    starts: np.ndarray,
    dimension_numbers: Any,
    slice_sizes: Any,
    **_: Any,
) -> np.ndarray:
    """What is in each window."""
    window = [slice_sizes[axis] for axis in _window_axes(x, dimension_numbers)]
    found = x[_places(x, starts, dimension_numbers, window)]
    return np.moveaxis(found, range(-len(window), 0), dimension_numbers[0])


def scatter_add(
    x: np.ndarray,
    starts: np.ndarray,
    updates: np.ndarray,
    dimension_numbers: Any,
    **_: Any,
) -> np.ndarray:
    """`x`, with the updates added in each window."""
    window = [updates.shape[axis] for axis in dimension_numbers[0]]
    updates = np.moveaxis(updates, dimension_numbers[0], range(-len(window), 0))
    total = x.copy()
    np.add.at(total, _places(x, starts, dimension_numbers, window), updates)
    return total


def is_inside(
    x: np.ndarray, starts: np.ndarray, *updates: np.ndarray, **parameters: Any
) -> bool:
    """Whether every window lies within `x`. JAX has several ways with those that do not."""
    numbers = parameters["dimension_numbers"]
    axes, sizes = _window_axes(x, numbers), np.ones(x.ndim, int)
    if updates:
        sizes[axes] = [updates[0].shape[axis] for axis in numbers[0]]
    else:
        sizes[axes] = [parameters["slice_sizes"][axis] for axis in axes]
    room = (x.shape - sizes)[[*numbers[2]]]
    return x.ndim > 0 and bool(((starts >= 0) & (starts <= room)).all())


def _window_axes(x: np.ndarray, numbers: Any) -> list[int]:
    _, dropped, _, batched, _ = numbers
    return [axis for axis in range(x.ndim) if axis not in (*dropped, *batched)]


def _places(
    x: np.ndarray, starts: np.ndarray, numbers: Any, window: list[int]
) -> tuple[np.ndarray, ...]:
    """An index into each axis of `x`, in the shape (*batch, *window)."""
    _, _, started, batched, batched_with = numbers
    batch = starts.shape[:-1]
    grid = np.indices((*batch, *window))
    places = np.zeros((x.ndim, *batch, *window), int)
    places[_window_axes(x, numbers)] = grid[len(batch) :]
    places[[*batched]] = grid[[*batched_with]]
    for axis, start in zip(started, np.moveaxis(starts, -1, 0), strict=True):
        places[axis] += start.astype(int).reshape(batch + (1,) * len(window))
    return tuple(places)
