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
_DOUBT = 1e-13

# An automaton for the grammar of `rationals.DECIMAL`. Byte 0 pads the shorter numerals.
_BAD, _START, _SIGN, _WHOLE, _POINT, _BARE_POINT, _DECIMALS = range(7)
_E, _E_PLUS, _E_MINUS, _POWER, _END = range(7, 12)
_DIGITS = b"0123456789"
_MOVES = {
    _START: {b"+-": _SIGN, _DIGITS: _WHOLE, b".": _BARE_POINT},
    _SIGN: {_DIGITS: _WHOLE, b".": _BARE_POINT},
    _WHOLE: {_DIGITS: _WHOLE, b".": _POINT, b"eE": _E, b"\0": _END},
    _POINT: {_DIGITS: _DECIMALS, b"eE": _E, b"\0": _END},
    _BARE_POINT: {_DIGITS: _DECIMALS},
    _DECIMALS: {_DIGITS: _DECIMALS, b"eE": _E, b"\0": _END},
    _E: {b"+": _E_PLUS, b"-": _E_MINUS, _DIGITS: _POWER},
    _E_PLUS: {_DIGITS: _POWER},
    _E_MINUS: {_DIGITS: _POWER},
    _POWER: {_DIGITS: _POWER, b"\0": _END},
    _END: {b"\0": _END},
}


def _transitions() -> Array:
    table = np.full((len(_MOVES) + 1, 256), _BAD, dtype=np.uint8)
    for state, moves in _MOVES.items():
        for characters, following in moves.items():
            table[state, list(characters)] = following
    return table


_NEXT = _transitions()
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
    states = np.empty_like(characters)
    state = np.full(len(texts), _START, dtype=np.uint8)
    for place, character in enumerate(characters):
        state = states[place] = _NEXT.take(state * np.uint16(256) + character)
    decimals = states == _DECIMALS
    digits = _horner(characters, decimals | (states == _WHOLE))
    power = _horner(characters, states == _POWER)
    power[(states == _E_MINUS).any(axis=0)] *= -1
    power -= decimals.sum(axis=0, dtype=np.uint8)
    valid = (_NEXT[:, 0].take(state) == _END) & (abs(power) <= _MAX_POWER)
    size = digits * _TENS.take(np.where(valid, power, 0).astype(np.intp) + _MAX_POWER)
    return np.where(valid, np.where(characters[0] == ord("-"), -size, size), np.nan)


def _horner(characters: Array, counted: Mask) -> Floats:
    total = np.zeros(characters.shape[1])
    for character, counts in zip(characters, counted.view(np.uint8), strict=True):
        if counts.any():
            total *= 1 + 9 * counts
            total += (character - ord("0")) * counts
    return total


def rank(numerals: Array, floats: Floats) -> tuple[Array, Array]:
    """The index of the shortest spelling of each number, in order, and each numeral's rank.

    >>> numerals = np.array([b"1.0", b"0.30000000000000001", b"1", b"0.3"])
    >>> [part.tolist() for part in rank(numerals, approximate(numerals))]
    [[3, 1, 2], [2, 1, 2, 0]]
    """
    if np.isnan(floats).any():
        floats = np.zeros(len(floats))  # all are in doubt
    order = floats.argsort()
    near = floats.take(order)
    starts = np.ones(len(order), dtype=bool)  # where a new number begins in `order`
    starts[1:] = np.diff(near) > _DOUBT * (abs(near[1:]) + abs(near[:-1]))
    close = np.flatnonzero(~starts)
    unlike = close[numerals.take(order[close]) != numerals.take(order[close - 1])]
    if len(unlike):
        runs = starts.cumsum()
        places = np.flatnonzero(np.isin(runs, runs[unlike]))
        settled, starts[places] = _settle(numerals.take(order[places]))
        order[places] = order[places][settled]
    ranks = np.empty(len(order), dtype=np.int32)
    ranks[order] = starts.cumsum() - 1
    return order[starts], ranks


def _settle(numerals: Array) -> tuple[Array, Mask]:
    """The exact order of some numerals, and where a new number begins in it."""
    spellings, which = np.unique(numerals, return_inverse=True)
    keys = [(Decimal(text.decode()), len(text), text) for text in spellings.tolist()]
    by_value = sorted(range(len(keys)), key=keys.__getitem__)
    order = np.argsort(by_value)[which].argsort()
    values = np.array([key[0] for key in keys], dtype=object)[which[order]]
    return order, np.append(True, values[1:] != values[:-1])
