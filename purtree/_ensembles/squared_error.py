"""Squared error, as a loss for gradient boosting. Its gradient is the plain residual."""

from collections.abc import Callable, Sequence
from math import gcd, lcm

import numpy as np
from attrs import frozen

from purtree._criteria.tallies import best_guess
from purtree._ensembles.boosting import Scaled
from purtree._ensembles.loss import Fit, Loss
from purtree._exact.rationals import Rational, ratio, rational
from purtree._table.arrays import Array, objects
from purtree._table.exact_array import Label
from purtree._tree.ensemble import Ensemble
from purtree._tree.sample import Sample


@frozen
class SquaredError(Loss):
    """It keeps the exact residuals. Without `digits`, it rounds nothing."""

    classifies = False

    def best_start(self, data: Sample) -> Rational:
        return ratio(rational(best_guess(data.root)), 1)

    def first_fit(self, data: Sample, start: Rational) -> Fit:
        return self._fit(_less(data.targets, [start], np.zeros(len(data.table), dtype=int)))

    def after_adding(
        self, data: Sample, fit: Fit, amounts: Sequence[Rational], which: Array
    ) -> Fit:
        return self._fit(_less(fit.kept, amounts, which))

    def total(self, data: Sample, fit: Fit) -> Rational:
        (weights, unit), (parts, denominator) = data.weights, fit.kept
        return ratio((weights * parts * parts).sum(), unit * denominator**2)

    def predictor(self, ensemble: Ensemble) -> Callable[[Rational], Label]:
        return lambda added: ensemble.start + added

    def _fit(self, residuals: Scaled) -> Fit:
        """Past a common denominator of 10^digits they are rounded, with a half away from 0."""
        parts, denominator = residuals
        ones = np.ones(len(parts), dtype=object), 1
        if not self.digits or denominator // gcd(denominator, *parts) <= (limit := 10**self.digits):
            return Fit(residuals, residuals, ones, rounded=False)
        sizes = (2 * limit * abs(parts) + denominator) // (2 * denominator)
        return Fit(residuals, (np.where(parts < 0, -sizes, sizes), limit), ones, rounded=True)


def _less(residuals: Scaled, amounts: Sequence[Rational], which: Array) -> Scaled:
    parts, denominator = residuals
    common = lcm(denominator, *(amount.denominator for amount in amounts))
    taken = objects([amount.numerator * (common // amount.denominator) for amount in amounts])
    return parts * (common // denominator) - taken[which], common
