"""Squared error, as a loss for gradient boosting. Its gradient is the plain residual."""

from collections.abc import Sequence
from math import lcm

from purtree._criteria.tallies import best_guess
from purtree._ensembles.boosting import Scaled
from purtree._exact.rationals import Rational, ratio, rational
from purtree._table.arrays import Array, objects
from purtree._tree.sample import Sample


def best_start(data: Sample) -> Rational:
    """The constant with the least loss: the mean."""
    return ratio(rational(best_guess(data.root)), 1)


def after_adding(residuals: Scaled, amounts: Sequence[Rational], which: Array) -> Scaled:
    """The residuals once each row's prediction has risen by the amount that `which` names."""
    parts, denominator = residuals
    common = lcm(denominator, *(amount.denominator for amount in amounts))
    taken = objects([amount.numerator * (common // amount.denominator) for amount in amounts])
    return parts * (common // denominator) - taken[which], common


def loss(data: Sample, residuals: Scaled) -> Rational:
    (weights, unit), (parts, denominator) = data.weights, residuals
    return ratio((weights * parts * parts).sum(), unit * denominator**2)
