"""How categories are put in order, and how a cell is recognised as one of them."""

from collections.abc import Callable, Sequence
from fractions import Fraction

from purtree._errors import PurtreeError
from purtree._exact.rationals import parse_decimal, rational
from purtree._tables.numbers import Label


def number_in(cell: object) -> Fraction | None:
    """The number that a cell is or spells, if any."""
    try:
        return parse_decimal(cell.strip()) if isinstance(cell, str) else rational(cell)
    except PurtreeError:
        return None


def in_order(values: Sequence[Label]) -> list[Label]:
    """Numbers by value, then text by code point. Numerals go by value if all the text is such.

    >>> in_order(["10", "9"]), in_order(["b", "10", "9", 3])
    (['9', '10'], [3, '10', '9', 'b'])
    """
    numbers = [number_in(value) for value in values]
    if None in numbers:
        numbers = [None if isinstance(v, str) else n for v, n in zip(values, numbers, strict=True)]
    keys = [(n is None, n or 0, str(v), repr(v)) for v, n in zip(values, numbers, strict=True)]
    return [values[i] for i in sorted(range(len(values)), key=keys.__getitem__)]


def finder(values: Sequence[Label]) -> Callable[[object], int | None]:
    """A function from a cell to its place among `values`, or None if it is not there.

    A file gives text where a program gives numbers and booleans, so 3 finds "3" and "true" finds
    True. Two different texts never match: "007" is not "7".

    >>> find = finder(["007", "true"])
    >>> find(7), find("7"), find(True)
    (0, None, 1)
    """
    places: dict[object, int] = {value: place for place, value in enumerate(values)}
    meanings: dict[bool, dict[object, list[int]]] = {}

    def find(cell: object) -> int | None:
        if cell in places:
            return places[cell]
        is_text = isinstance(cell, str)
        if is_text not in meanings:
            found: dict[object, list[int]] = {}
            for place, value in enumerate(values):
                if not (is_text and isinstance(value, str)):
                    found.setdefault(_meaning(value), []).append(place)
            meanings[is_text] = found
        matches = meanings[is_text].get(_meaning(cell), [])
        if len(matches) > 1:
            matches = [place for place in matches if str(values[place]) == str(cell)]
        return matches[0] if matches else None

    return find


def _meaning(cell: object) -> object:
    number = number_in(cell)
    return str(cell).lower() if number is None else number
