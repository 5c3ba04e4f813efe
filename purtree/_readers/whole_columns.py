"""Whole-array ways to read a column whose cells are numbers all of one kind."""

import re
from decimal import Decimal

import numpy as np

from purtree._readers.sources import Source
from purtree._table.arrays import Array, Floats, Mask, objects
from purtree._table.cells import Cells, is_number_array, refuse_infinity
from purtree._table.columns import MISSING, Column, from_array
from purtree._table.exact_array import Numbers

# Each gives what `inference` would, cell by cell, or else None.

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


# As in growth, floats only screen. They order the numerals that are far apart, and exact arithmetic
# orders the rest.

MAX_WIDTH = 64
_MAX_POWER = 200  # so that nothing overflows or underflows
# Two roundings a digit and a few for the power of ten leave an error under 140 × 2⁻⁵³ < 2e-14.
_ERROR = 1e-13

_TENS = np.array([float(f"1e{power}") for power in range(-_MAX_POWER, _MAX_POWER + 1)])


def characters_of(texts: Array) -> Array:
    """An array of bytes as a matrix, with a row for each text."""
    return np.ascontiguousarray(texts).view(np.uint8).reshape(len(texts), texts.itemsize)


def approximate(texts: Array) -> Floats:
    """A float near each numeral, or NaN for other text and for an extreme numeral.

    >>> approximate(np.array([b"-2.5", b"1e3", b"1,5", b"", b"1e400"])).tolist()
    [-2.5, 1000.0, nan, nan, nan]
    """
    if texts.itemsize > MAX_WIDTH:
        return np.full(len(texts), np.nan)
    characters = np.ascontiguousarray(characters_of(texts).T)
    counted, in_power, places, power_sign, valid = _scan(characters)
    power = _horner(characters, in_power) * power_sign - places
    valid &= abs(power) <= _MAX_POWER
    floats = _horner(characters, counted)
    floats *= _TENS.take(power.clip(-_MAX_POWER, _MAX_POWER).astype(np.intp) + _MAX_POWER)
    floats *= 1 - 2 * (characters[0] == ord("-")).view(np.int8)
    floats[~valid] = np.nan
    return floats


def _scan(characters: Array) -> tuple[Mask, Mask, Array, Array, Mask]:
    """Follow the grammar of `rationals.DECIMAL` in all texts at once, a place at a time.

    Gives the digits before and after the e, the count of decimals, the sign of the power, and
    which texts are numerals. Byte 0 pads the shorter ones.
    """
    counted, in_power = np.empty((2, *characters.shape), dtype=bool)
    pointed, raised, ended, lowered, bad = np.zeros((5, characters.shape[1]), dtype=bool)
    places, may_sign = np.zeros(len(bad), dtype=np.uint8), ~bad
    for place, character in enumerate(characters):
        digit, point, pad = character - ord("0") < 10, character == ord("."), character == 0
        minus, e = character == ord("-"), character | 32 == ord("e")
        sign = may_sign & (minus | (character == ord("+")))
        bad |= ~(pad | (~ended & (digit | sign | (~raised & (e | (point & ~pointed))))))
        counted[place], in_power[place] = digit & ~raised, digit & raised
        places += (counted[place] & pointed).view(np.uint8)
        lowered |= minus & raised
        pointed, raised, ended, may_sign = pointed | point, raised | e, pad, e
    valid = ~bad & counted.any(axis=0) & (in_power.any(axis=0) == raised)
    return counted, in_power, places, 1 - 2 * lowered.view(np.int8), valid


def _horner(characters: Array, counted: Mask) -> Floats:
    """The whole number that each text's counted digits spell. Four at a time fit in 16 bits."""
    total = np.zeros(characters.shape[1])
    used = np.flatnonzero(counted.any(axis=1))
    for start in range(0, len(used), 4):
        scale, part = np.ones(len(total), np.uint16), np.zeros(len(total), np.uint16)
        for place in used[start : start + 4]:
            counts = counted[place].view(np.uint8)
            factor = (1 + 9 * counts).astype(np.uint16)
            scale *= factor
            part *= factor
            part += (characters[place] - ord("0")) * counts
        total *= scale
        total += part
    return total


def rank(numerals: Array, floats: Floats) -> tuple[Array, Array]:
    """The index of the shortest spelling of each number, in order, and each numeral's rank.

    >>> numerals = np.array([b"1.0", b"0.30000000000000001", b"1", b"0.3"])
    >>> [part.tolist() for part in rank(numerals, approximate(numerals))]
    [[3, 1, 2], [2, 1, 2, 0]]
    """
    if np.isnan(floats).any():
        floats = np.zeros(len(floats))  # all are in doubt
    order, starts = _screen(floats)
    tied = np.flatnonzero(~starts | np.append(~starts[1:], False))  # all in runs of two or more
    spelled = numerals.take(order.take(tied))
    unlike = tied[1:][(spelled[1:] != spelled[:-1]) & ~starts.take(tied[1:])]
    if len(unlike):
        runs = starts.cumsum()
        places = np.flatnonzero(np.isin(runs, runs[unlike]))
        settled, starts[places] = _settle(numerals.take(order[places]))
        order[places] = order[places][settled]
    ranks = np.empty(len(order), dtype=np.int32)
    ranks[order] = starts.cumsum() - 1
    return order[starts], ranks


def _screen(floats: Floats) -> tuple[Array, Mask]:
    """Roughly the order of the floats, and where in it a larger number surely begins."""
    # Sorting is four times quicker than argsort, so each float carries its index in its last bits.
    spare = (1 << len(floats).bit_length()) - 1
    keys = (floats.view(np.int64) & ~spare | np.arange(len(floats))).view(np.float64)
    keys.sort()
    doubt = (abs(keys) + 1e-250) * (_ERROR + spare * 2.0**-52)  # 0 has grown by its index
    return keys.view(np.int64) & spare, np.append(True, np.diff(keys) > doubt[1:] + doubt[:-1])


def _settle(numerals: Array) -> tuple[Array, Mask]:
    """The exact order of some numerals, and where a new number begins in it."""
    spellings, which = np.unique(numerals, return_inverse=True)
    keys = [(Decimal(text.decode()), len(text), text) for text in spellings.tolist()]
    by_value = sorted(range(len(keys)), key=keys.__getitem__)
    order = np.argsort(by_value)[which].argsort()
    values = np.array([key[0] for key in keys], dtype=object)[which[order]]
    return order, np.append(True, values[1:] != values[:-1])
