"""Tables from data that is already in memory."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from purtree._errors import PurtreeError, quoted, suggestion
from purtree._tables.cells import Cells, column
from purtree._tables.columns import MISSING
from purtree._tables.table import Table


def cells_by_column(data: object) -> dict[str, Cells]:
    """The raw cells of row mappings, a mapping of columns, or a 2-D array (x0, x1, …)."""
    if isinstance(data, np.ndarray) and data.ndim == 2:
        return {f"x{i}": data[:, i] for i in range(data.shape[1])}
    if isinstance(data, Mapping):
        return {str(k): v if isinstance(v, np.ndarray) else list(v) for k, v in data.items()}
    if isinstance(data, Iterable):
        rows = list(data)
        return {str(name): [row[name] for row in rows] for name in rows[0]}
    raise PurtreeError("Expected rows or columns.")


def table(
    data: object,
    target: Any = None,
    *,
    ignore: Iterable[str] = (),
    categorical: Iterable[str] = (),
    weight: str | None = None,
    missing_values: Collection[object] | None = None,
) -> Table:
    """A table from row mappings, a mapping of columns or a 2-D array."""
    cells = cells_by_column(data)
    if target is not None and not isinstance(target, str):
        cells, target = {**cells, "y": target}, "y"
    ignore, categorical = list(ignore), list(categorical)
    target = target or [name for name in cells if name != weight and name not in ignore][-1]
    for name in (target, *ignore, *categorical, *filter(None, [weight])):
        if name not in cells:
            raise PurtreeError(f"There is no column {quoted(name)}. {suggestion(name, cells)}")
    columns = {
        name: column(
            name,
            cells[name],
            lambda row: f"row {row + 1}",
            categorical=name in categorical,
            missing_values=missing_values,
        )
        for name in cells
    }
    whole = Table(
        features=tuple(c for n, c in columns.items() if n not in (target, weight, *ignore)),
        target=columns[target],
        weight=columns[weight] if weight else None,
        ignored=tuple(columns[name] for name in ignore),
    )
    known = whole.target.codes != MISSING
    return whole if known.all() else whole.take(known)
