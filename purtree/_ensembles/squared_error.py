"""Squared error, as a loss for gradient boosting. Its gradient is the plain residual."""

from collections.abc import Callable, Sequence
from math import gcd, lcm

import numpy as np
from attrs import frozen

from purtree._criteria.tallies import Moments, best_guess
from purtree._ensembles.boosting import Scaled
from purtree._ensembles.loss import Fit, Loss
from purtree._exact.rationals import Rational, ratio, rational
from purtree._table.arrays import Array, objects
from purtree._table.exact_array import Label
from purtree._tree.ensemble import Ensemble
from purtree._tree.sample import Sample


@frozen(eq=False)
class Unrounded:
    """The exact residuals, and their tally. `squares` is Σ weight·part², in whole numbers."""

    residuals: Scaled
    tally: Moments
    squares: int


@frozen
class SquaredError(Loss):
    """It keeps the residuals `Unrounded`. Without `digits`, it rounds nothing."""

    classifies = False

    def best_start(self, data: Sample) -> Rational:
        return ratio(rational(best_guess(data.root)), 1)

    def first_fit(self, data: Sample, start: Rational) -> Fit:
        parts = data.targets[0]
        squares, everyone = sum(data.weights[0] * parts * parts), np.zeros(len(parts), dtype=int)
        return self._fit(_less(data, data.targets, squares, [start], everyone))

    def after_adding(
        self, data: Sample, fit: Fit, amounts: Sequence[Rational], which: Array
    ) -> Fit:
        kept: Unrounded = fit.kept
        return self._fit(_less(data, kept.residuals, kept.squares, amounts, which))

    def total(self, data: Sample, fit: Fit) -> Rational:
        kept: Unrounded = fit.kept
        return kept.tally.squares

    def predictor(self, ensemble: Ensemble) -> Callable[[Rational], Label]:
        return lambda added: ensemble.start + added

    def _fit(self, kept: Unrounded) -> Fit:
        """Past a common denominator of 10^digits they are rounded, with a half away from 0."""
        parts, denominator = kept.residuals
        ones = np.ones(len(parts), dtype=object), 1
        if not self.digits or denominator // gcd(denominator, *parts) <= (limit := 10**self.digits):
            return Fit(kept, kept.residuals, ones, rounded=False, tally=kept.tally)
        sizes = (2 * limit * abs(parts) + denominator) // (2 * denominator)
        return Fit(kept, (np.where(parts < 0, -sizes, sizes), limit), ones, rounded=True)


def _less(
    data: Sample, residuals: Scaled, squares: int, amounts: Sequence[Rational], which: Array
) -> Unrounded:
    """They grow long, so they are not squared: (r − a)² is r² − a·(2·(r − a) + a)."""
    (parts, denominator), (weights, unit) = residuals, data.weights
    common = lcm(denominator, *(amount.denominator for amount in amounts))
    taken = objects([amount.numerator * (common // amount.denominator) for amount in amounts])
    parts = parts * (scale := common // denominator) - taken[which]
    sums, sizes = np.zeros((2, len(taken)), dtype=object)  # of the rows that lose each amount
    np.add.at(sums, which, parts if data.table.weight is None else weights * parts)
    np.add.at(sizes, which, weights)
    squares = squares * scale**2 - taken @ (2 * sums + sizes * taken)
    total, loss = ratio(sums.sum(), unit * common), ratio(squares, unit * common**2)
    return Unrounded((parts, common), Moments(data.root.total, total, loss), squares)
