"""The losses of gradient boosting: each row's residual and curvature, and the loss of all."""

from collections.abc import Callable
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from fractions import Fraction
from itertools import count
from math import floor
from typing import NamedTuple

from purtree._exact.rationals import Rational
from purtree._table.table import Table
from purtree._verify.training_rows import numbers, weights_of, whole
from purtree._verify.verification import Fault

_PROBABILITY_DIGITS = 20
_HALF = Fraction(1, 2)


class Slopes(NamedTuple):
    residuals: list[Rational]
    curvatures: list[Rational]
    scale: int | None  # 10^digits, if they are rounded
    loss: Rational


def squared_error(
    table: Table, digits: int | None, start: Rational, added: list[Rational]
) -> Slopes:
    residuals = [y - start - more for y, more in zip(numbers(table.target), added, strict=True)]
    tops, unit = whole(residuals)
    loss = Fraction(sum(w * r * r for w, r in zip(weights_of(table), tops, strict=True)), unit**2)
    if not digits or unit <= 10**digits:
        return Slopes(residuals, [1] * len(table), None, loss)
    shortened = [_nearest(r, digits) if r > 0 else -_nearest(-r, digits) for r in residuals]
    return Slopes(shortened, [1] * len(table), 10**digits, loss)


def log_loss(table: Table, digits: int | None, start: Rational, added: list[Rational]) -> Slopes:
    classes, digits = table.target.codes.tolist(), digits or _PROBABILITY_DIGITS
    if len(table.target.values) != 2 or set(classes) != {0, 1}:
        raise Fault("log-loss needs rows of two classes")
    chances = [_chance(digits, start, more) if more else start for more in added]
    residuals = [y - p for y, p in zip(classes, chances, strict=True)]
    own = [p if y else 1 - p for y, p in zip(classes, chances, strict=True)]

    def loss_between(precision: int) -> tuple[Rational, Rational]:
        ln = Context(prec=precision).ln
        logs = [(Fraction(ln(p.denominator)), Fraction(ln(p.numerator))) for p in own]
        rows = list(zip(weights_of(table), logs, strict=True))
        centre = sum(w * (bottom - top) for w, (bottom, top) in rows)
        doubt = Fraction(
            sum(w * (bottom + top) for w, (bottom, top) in rows), 10 ** (precision - 2)
        )
        return centre - doubt, centre + doubt

    curvatures, scale = [p * (1 - p) for p in chances], 10**digits if any(added) else None
    return Slopes(residuals, curvatures, scale, _settled(loss_between, digits))


def _chance(digits: int, start: Rational, added: Rational) -> Rational:
    """The odds of `start` are multiplied by e^`added`."""
    least, far = Fraction(1, 10**digits), 4 * digits + start.denominator.bit_length()
    if not -far <= added <= far:
        return least if added < 0 else 1 - least

    def between(precision: int) -> tuple[Rational, Rational]:
        down, up = (Context(prec=precision, rounding=way) for way in (ROUND_FLOOR, ROUND_CEILING))
        low, high = (c.exp(c.divide(added.numerator, added.denominator)) for c in (down, up))
        a, b = (start * Fraction(end) for end in (down.next_minus(low), up.next_plus(high)))
        return a / (a + 1 - start), b / (b + 1 - start)

    return min(max(_settled(between, digits), least), 1 - least)


def _settled(between: Callable[[int], tuple[Rational, Rational]], digits: int) -> Rational:
    """An irrational number, rounded. `between` bounds it, to some number of digits."""
    ends = ({_nearest(end, digits) for end in between(n)} for n in count(digits + 10, 20))
    return next(both for both in ends if len(both) == 1).pop()


def _nearest(value: Rational, digits: int) -> Rational:
    return Fraction(floor(value * 10**digits + _HALF), 10**digits)
