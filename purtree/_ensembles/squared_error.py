"""Squared error, as a loss for gradient boosting. Its gradient is the plain residual."""

from collections.abc import Callable, Sequence
from math import gcd, lcm
from typing import TypeAlias

import numpy as np
from attrs import frozen

from purtree._criteria.tallies import Moments, best_guess
from purtree._ensembles.loss import Fit, Loss
from purtree._exact.rationals import Rational, ratio, rational
from purtree._table.arrays import Array, objects
from purtree._table.exact_array import Label
from purtree._tree.ensemble import Ensemble
from purtree._tree.sample import Sample

# Whole parts, their denominator, Σ weight·part and Σ weight·part².
_Exact: TypeAlias = tuple[Array, int, int, int]


@frozen
class SquaredError(Loss):
    """It keeps the exact residuals and their loss. Without `digits`, it rounds nothing."""

    classifies = False

    def best_start(self, data: Sample) -> Rational:
        return ratio(rational(best_guess(data.root)), 1)

    def first_fit(self, data: Sample, start: Rational) -> Fit:
        (weights, _), (parts, denominator) = data.weights, data.targets
        targets = parts, denominator, sum(weights * parts), sum(weights * parts * parts)
        return self._fit(data, _less(data, targets, [start], np.zeros(len(parts), dtype=int)))

    def after_adding(
        self, data: Sample, fit: Fit, amounts: Sequence[Rational], which: Array
    ) -> Fit:
        return self._fit(data, _less(data, fit.kept[0], amounts, which))

    def total(self, data: Sample, fit: Fit) -> Rational:
        loss: Rational = fit.kept[1]
        return loss

    def predictor(self, ensemble: Ensemble) -> Callable[[Rational], Label]:
        return lambda added: ensemble.start + added

    def _fit(self, data: Sample, exact: _Exact) -> Fit:
        """Past a common denominator of 10^digits they are rounded, with a half away from 0."""
        (parts, denominator, total, squares), unit = exact, data.weights[1]
        kept = exact, (loss := ratio(squares, unit * denominator**2))
        ones = np.ones(len(parts), dtype=object), 1
        if not self.digits or denominator // gcd(denominator, *parts) <= (limit := 10**self.digits):
            tally = Moments(data.root.total, ratio(total, unit * denominator), loss)
            return Fit(kept, (parts, denominator), ones, rounded=False, tally=tally)
        sizes = (2 * limit * abs(parts) + denominator) // (2 * denominator)
        return Fit(kept, (np.where(parts < 0, -sizes, sizes), limit), ones, rounded=True)


def _less(data: Sample, residuals: _Exact, amounts: Sequence[Rational], which: Array) -> _Exact:
    """They grow long, so they are not squared: (r − a)² is r² − a·(r + (r − a))."""
    parts, denominator, _, squares = residuals
    common = lcm(denominator, *(amount.denominator for amount in amounts))
    taken = objects([amount.numerator * (common // amount.denominator) for amount in amounts])
    scale, weights = common // denominator, data.weights[0]
    parts, (sums, sizes) = parts * scale - taken[which], np.zeros((2, len(taken)), dtype=object)
    np.add.at(sums, which, parts if data.table.weight is None else weights * parts)
    np.add.at(sizes, which, weights)
    return parts, common, sums.sum(), squares * scale**2 - taken @ (2 * sums + sizes * taken)
