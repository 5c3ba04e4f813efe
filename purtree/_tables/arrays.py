"""Names for the kinds of numpy array, and a guard against writing to one."""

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


def objects(items: list[Any] | tuple[Any, ...]) -> Array:
    """An array of the items themselves, which numpy must neither convert nor unpack."""
    return np.fromiter(items, dtype=object, count=len(items))
