"""Tables from files."""

import csv
from collections.abc import Collection, Iterable
from os import PathLike
from typing import Any

from attrs import evolve

from purtree._tables.memory import table
from purtree._tables.table import Table


def read(
    path: str | PathLike[str],
    target: Any = None,
    *,
    ignore: Iterable[str] = (),
    categorical: Iterable[str] = (),
    weight: str | None = None,
    missing_values: Collection[object] | None = None,
) -> Table:
    """The table in a CSV file."""
    with open(path, encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    whole = table(
        rows,
        target,
        ignore=ignore,
        categorical=categorical,
        weight=weight,
        missing_values=missing_values,
    )
    return evolve(whole, source=str(path))
