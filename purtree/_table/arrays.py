"""Names for the kinds of numpy array, and a guard against writing to one."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]


def read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view


def unique_inverse(cells: Array) -> tuple[Array, Array]:
    """The distinct cells in order, with one NaN last, and each cell's index among them."""
    if cells.dtype.kind == "i" and len(cells) and cells.min() >= 0 and cells.max() < len(cells):
        present = np.bincount(cells) > 0  # small codes need no sort
        return np.flatnonzero(present).astype(cells.dtype), (present.cumsum() - 1).take(cells)
    return np.unique(cells, return_inverse=True, equal_nan=True)


def runs_of(numbers: Array) -> Iterator[tuple[int, int]]:
    """Where each run of equal numbers, none negative, starts and stops."""
    return pairwise([*np.flatnonzero(np.diff(numbers, prepend=-1)).tolist(), len(numbers)])


def by_column(matrix: Array) -> Array:
    """The transpose, with each column in one piece. Copying by blocks keeps to the cache."""
    if matrix.flags.f_contiguous or matrix.dtype.kind not in "biuf":
        return matrix.T
    columns = np.empty(matrix.shape[::-1], matrix.dtype)
    for start in range(0, len(matrix), 1024):
        columns[:, start : start + 1024] = matrix[start : start + 1024].T
    return columns


def integers(items: list[int]) -> Array:
    """Whole numbers, none negative: as machine words if they fit with room to add two."""
    return np.array(items) if max(items) < 1 << 62 else objects(items)


def objects(items: list[Any] | tuple[Any, ...]) -> Array:
    """An array of the items themselves, which numpy must neither convert nor unpack."""
    return np.fromiter(items, dtype=object, count=len(items))
