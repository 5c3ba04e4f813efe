"""Sets of rows as the bits of an integer, and exact sums over one set or over many at once."""

from collections.abc import Iterable
from math import gcd
from typing import TypeAlias

import numpy as np

from purtree._table.arrays import Array, Mask

Bits: TypeAlias = int

_SUMS_A_STEP = 400  # of words, in numpy
_MOST_WORDS = 2**20  # in memory at once
_SLOWER = 25  # Python's integers, than numpy's


def bits_of(mask: Mask) -> Bits:
    return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")


def packed(sets: Iterable[Bits], width: int) -> bytes:
    """Each set as `width` words of 64 bits."""
    return b"".join(rows.to_bytes(8 * width, "little") for rows in sets)


def as_words(sets: bytes, width: int) -> Array:
    """Packed sets as an array, with a column for each."""
    return np.frombuffer(sets, "<u8").reshape(-1, width).T


class Amounts:
    """A whole number for each row, kept as the set of rows that have each binary digit.

    >>> Amounts(np.array([5, 0, 2], dtype=object), 1).of(0b101)
    7
    """

    def __init__(self, amounts: Array, width: int) -> None:
        common = gcd(*amounts) or 1
        reduced = amounts // common
        self.digits = [
            (common << place, bits_of((reduced >> place & 1).astype(bool)))
            for place in range(max(reduced).bit_length())
        ]
        words = as_words(packed((rows for _, rows in self.digits), width), width)
        self._places, digits = np.nonzero(words)
        self._words = words[self._places, digits]
        kind = np.int64 if sum(amounts) < 2**62 else object
        self._scales = np.array([scale for scale, _ in self.digits], dtype=kind)[digits]

    def of(self, rows: Bits) -> int:
        return sum([scale * (rows & digit).bit_count() for scale, digit in self.digits])

    def of_pairs(self, sets: Array, others: Array) -> Array:
        """The sum over the rows that each of `sets` shares with each of `others`."""
        sums = np.zeros((sets.shape[1], others.shape[1]), self._scales.dtype)
        many = 1 + _MOST_WORDS // sums.size
        for some in (slice(start, start + many) for start in range(0, len(self._words), many)):
            places, words = self._places[some], self._words[some, None]
            shared = (sets[places] & words)[:, :, None] & others[places, None, :]
            sums += np.einsum("w,wij->ij", self._scales[some], np.bitwise_count(shared))
        return sums

    def steps_for(self, pairs: int) -> int:
        """The work of `of_pairs`."""
        each = (len(self._words) + 2) * (_SLOWER if self._scales.dtype == object else 1)
        return 20 + pairs * each // _SUMS_A_STEP
