"""Whole-array ways to read a column whose cells are numbers all of one kind.

Each gives what `inference` would, cell by cell, or else None.
"""

import re

import numpy as np

from purtree._tables.arrays import Array, objects
from purtree._tables.cells import Cells, is_number_array, refuse_infinity
from purtree._tables.columns import MISSING, Column, from_array
from purtree._tables.numbers import Numbers
from purtree._tables.numerals import MAX_WIDTH, approximate, characters_of, rank
from purtree._tables.sources import Source

_HEAD = 30  # cells are enough to see that most text columns are not numbers
_NUMERAL = re.compile(r"[-+.,0-9eE]+")
_MAYBE_GROUPED = re.compile(rb"[+-]?(?:[0-9]*|[1-9][0-9]{0,2}[.,][0-9]{3})|[^0-9]*")


def uniform_numbers(name: str, cells: Cells, source: Source) -> tuple[Column, Array] | None:
    """The column, and its cells as bytes if they were text."""
    no_text = np.empty(0, "S1")
    if isinstance(cells, np.ndarray) and is_number_array(cells):
        refuse_infinity(name, cells, source.locate)
        return from_array(name, cells), no_text
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "SU":
        return _from_text(name, cells, source)
    if isinstance(cells, np.ndarray) and cells.dtype.kind not in "OT":
        return None
    items = cells.tolist() if isinstance(cells, np.ndarray) else list(cells)
    kinds = set(map(type, items))
    if kinds == {str}:
        return _from_text(name, objects(items), source)
    if len(kinds) == 1 and issubclass(next(iter(kinds)), np.number):
        return uniform_numbers(name, np.array(items), source)
    if kinds <= {int, float, type(None)} and (column := _from_python(name, items, kinds)):
        return column, no_text
    return None


def _from_python(name: str, items: list[int | float | None], kinds: set[type]) -> Column | None:
    try:
        cells = np.array(items, dtype=np.int64 if kinds == {int} else float)
    except OverflowError:
        return None
    mixed = int in kinds and len(kinds) > 1
    if np.isinf(cells).any() or np.isnan(cells).all() or (mixed and (abs(cells) >= 2**53).any()):
        return None
    column = from_array(name, cells)
    if not mixed:
        return column
    assert isinstance(column.values, Numbers)
    values = column.values.cells.astype(object)
    whole = np.unique(column.codes[[type(item) is int for item in items]])
    values[whole] = column.values.cells[whole].astype(np.int64)  # an int stays an int
    return Column(name, Numbers(values), column.codes)


def _from_text(name: str, cells: Array, source: Source) -> tuple[Column, Array] | None:
    head = (c.decode(errors="replace") if isinstance(c, bytes) else c for c in cells[:_HEAD])
    if not all(_NUMERAL.fullmatch(t) or source.markers.match(t, numeric=True) for t in head):
        return None
    if (scanned := _scanned(cells, source)) is None:
        return None
    texts, numerals, floats = scanned
    known = ~np.isnan(floats)
    if not known.any():
        return None
    rows = slice(None) if known.all() else known  # a slice copies nothing
    codes = np.full(len(cells), MISSING, dtype=np.int32)
    first, codes[rows] = rank(numerals[rows], floats[rows])
    spellings = (numerals if source.style else cells)[rows].take(first)
    if not source.style and spellings.dtype.kind == "S":
        spellings = spellings.astype(str)
    return Column(name, Numbers(spellings), codes), texts


def _scanned(cells: Array, source: Source) -> tuple[Array, Array, Array] | None:
    """The cells as bytes, as numerals and as floats, if each is a number or missing."""
    if cells.dtype.kind == "O" and max(map(len, cells), default=0) > MAX_WIDTH:
        return None
    try:
        texts = numerals = cells.astype("S", copy=False)
    except UnicodeEncodeError:
        return None
    if source.style:
        characters = characters_of(texts)
        commas, points = characters == ord(","), characters == ord(".")
        marks = "," * bool(commas.any()) + "." * bool(points.any())
        if marks not in ("", source.style.decimal or marks[:1]):
            return None
        if marks and not source.style.decimal and _ambiguous(texts, marks, source):
            return None
        if marks == ",":
            numerals = np.where(commas, ord("."), characters).view(texts.dtype).ravel()
    floats = approximate(numerals)
    others = (text.decode(errors="replace") for text in set(texts[np.isnan(floats)].tolist()))
    if all(source.markers.match(text, numeric=True) for text in others):
        return texts, numerals, floats
    return None


def _ambiguous(texts: Array, mark: str, source: Source) -> bool:
    """Whether `mark` may part the thousands, as in 1.234."""
    if not all(map(_MAYBE_GROUPED.fullmatch, texts[:_HEAD])):
        return False
    settled = mark == source.likely_mark == "."
    return not settled and all(map(_MAYBE_GROUPED.fullmatch, texts))
