"""Many typed decimals put in exact order at once.

As in growth, floats only screen. They order the numerals that are far apart, and exact arithmetic
orders the rest.
"""

from decimal import Decimal

import numpy as np

from purtree._tables.arrays import Array, Floats, Mask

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
