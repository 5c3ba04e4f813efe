"""From raw cells to a column: which are missing, and whether they are numbers or categories."""

from collections.abc import Callable, Collection, Sequence
from decimal import Decimal
from fractions import Fraction
from numbers import Rational
from typing import Any, TypeAlias

import numpy as np

from purtree._errors import PurtreeError, quoted
from purtree._exact.rationals import nearest_float, parse_decimal, rational
from purtree._tables.arrays import Array, objects
from purtree._tables.categories import in_order
from purtree._tables.columns import MISSING, Column, from_array
from purtree._tables.numbers import Label, Numbers

Cells: TypeAlias = Sequence[Any] | Array

ALWAYS_MISSING = frozenset({"", "?"})
MISSING_AMONG_NUMBERS = frozenset({"na", "n/a", "nan", "null"})
_INFINITIES = frozenset({"inf", "infinity"})


def plain(cell: object) -> Label | None:
    """A cell as a plain Python value, with None for None and NaN."""
    if isinstance(cell, np.floating):
        cell = float(str(cell)) if cell.itemsize <= 8 else Decimal(str(cell))
    elif isinstance(cell, np.integer | np.bool_ | np.str_):
        cell = cell.item()
    if cell is None or (isinstance(cell, float | Decimal) and cell != cell):
        return None
    if isinstance(cell, str | int | float | Decimal | Fraction):
        return cell
    if isinstance(cell, Rational):
        return rational(cell)
    raise PurtreeError(
        f"{quoted(cell)} is a {type(cell).__name__}. Convert it to a number or to text"
    )


def number_of(cell: Label) -> Fraction | None:
    """The exact value of a cell, or None if it is not a number. Infinity is refused."""
    if isinstance(cell, bool):
        return None
    if isinstance(cell, str):
        return parse_decimal(cell.strip())
    if isinstance(cell, float | Decimal) and _is_infinite(cell):
        raise _infinity(cell)
    return rational(cell)


def _is_infinite(cell: object) -> bool:
    return str(cell).strip().lstrip("+-").lower() in _INFINITIES


def _infinity(cell: object) -> PurtreeError:
    return PurtreeError(f"{cell} is infinite. Put a finite number there, or leave it empty")


def is_number_array(cells: Cells) -> bool:
    """Whether numpy already holds the cells in a type that `Numbers` keeps as it is."""
    return type(cells) is np.ndarray and (cells.dtype.kind in "iu" or cells.dtype.char in "fd")


def refuse_infinity(name: str, cells: Array, locate: Callable[[int], str]) -> None:
    if cells.dtype.kind == "f" and np.isinf(cells).any():
        row = int(np.isinf(cells).argmax())
        raise PurtreeError(f"{locate(row)}, column {quoted(name)}: {_infinity(cells[row])}.")


def column(
    name: str,
    cells: Cells,
    locate: Callable[[int], str],
    *,
    categorical: bool = False,
    missing_values: Collection[object] | None = None,
) -> Column:
    """The column of `cells`. `locate` names a row for a message."""
    if isinstance(cells, np.ndarray) and is_number_array(cells) and missing_values is None:
        refuse_infinity(name, cells, locate)
        numeric = from_array(name, cells)
        return Column(name, numeric.labels(), numeric.codes) if categorical else numeric

    distinct, codes = factorize(cells)

    def each(read: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        results = []
        for code, item in enumerate(items):
            try:
                results.append(None if item is None else read(item))
            except PurtreeError as error:
                where = locate(int((codes == code).argmax()))
                raise PurtreeError(f"{where}, column {quoted(name)}: {error}.") from None
        return results

    absent = ALWAYS_MISSING if missing_values is None else missing_values
    values = [None if _stripped(v) in absent else v for v in each(plain, distinct)]
    if not categorical:
        known = [None if missing_values is None and _means_na(v) else v for v in values]
        numbers = each(number_of, known)
        words = [v for v, n in zip(known, numbers, strict=True) if v is not None and n is None]
        if any(n is not None for n in numbers) and all(map(_is_infinite, words)):
            each(_refuse_if_infinite, known)
            return _numeric(name, known, numbers, codes)
    ordered = list(dict.fromkeys(in_order([value for value in values if value is not None])))
    place = {value: code for code, value in enumerate(ordered)}
    return Column(name, tuple(ordered), _recoded([place.get(v, MISSING) for v in values], codes))


def _stripped(value: Label | None) -> Label | None:
    return value.strip() if isinstance(value, str) else value


def _means_na(value: Label | None) -> bool:
    return isinstance(value, str) and value.strip().lower() in MISSING_AMONG_NUMBERS


def _refuse_if_infinite(value: Label) -> None:
    if isinstance(value, str) and _is_infinite(value):
        raise _infinity(value)


def factorize(cells: Cells) -> tuple[list[Any], Array]:
    """The distinct cells, and each row's index among them."""
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "UbiuO":
        cells = cells.tolist()
    keys: Sequence[Any] | Array = cells
    if set(map(type, cells)) - {str, type(None)}:  # True, 1 and 1.0 are one key to a dict
        keys = [(type(c), c) if isinstance(c, int | str) else (type(c), str(c)) for c in cells]
    distinct = dict(zip(keys, cells, strict=True))
    index = {key: code for code, key in enumerate(distinct)}
    return list(distinct.values()), np.fromiter(map(index.__getitem__, keys), np.int32, len(keys))


def _recoded(new_codes: list[int], codes: Array) -> Array:
    return np.array(new_codes, dtype=np.int32)[codes]


def _numeric(
    name: str, values: list[Label | None], numbers: list[Fraction | None], codes: Array
) -> Column:
    spelling: dict[Fraction, Label | None] = {}
    for value, number in zip(values, numbers, strict=True):
        if number is not None:
            other = spelling.setdefault(number, value)
            if other is not value:  # 1 and 1.0: keep the same one whatever the order of the rows
                spelling[number] = min(other, value, key=lambda v: (len(repr(v)), repr(v)))
    ordered = sorted(spelling, key=lambda number: (nearest_float(number), number))
    place: dict[Fraction | None, int] = {number: code for code, number in enumerate(ordered)}
    return Column(
        name,
        Numbers(objects([spelling[number] for number in ordered])),
        _recoded([place.get(number, MISSING) for number in numbers], codes),
    )
