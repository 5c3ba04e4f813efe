"""How an ensemble combines the values that its trees give for one row."""

from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache
from math import lcm, prod

from purtree._criteria.tallies import Tally, best_guess
from purtree._exact.rationals import Rational, ratio, rational
from purtree._exact.reals import log2
from purtree._exact.rounding import floor
from purtree._table.exact_array import Label
from purtree._tree.ensemble import AdaBoost, Ensemble, GradientBoosting, Round, odds

_PRECISION = 1 << 40


def forest_value(labels: tuple[Label, ...] | None, values: Sequence[Label]) -> Label:
    """The first of the labels with most votes, or the mean."""
    if labels is None:
        return ratio(sum(map(rational, values)), len(values))
    return max(labels, key=Counter(values).__getitem__)


def support(ensemble: Ensemble, values: Sequence[Label]) -> Tally:
    """How strongly each label is backed. Its probability is its share of the total.

    In a forest that is its votes. In AdaBoost it is the product of its trees' odds, which orders
    the labels as their sums of alphas do, and is rational.
    """
    labels = ensemble.target.values or ()
    votes = [(m, v) for m, v in zip(ensemble.members, values, strict=True) if isinstance(m, Round)]
    if not votes:
        return Tally(labels, tuple(map(Counter(values).__getitem__, labels)))
    if not votes[-1][0].missed:  # a tree without error has an infinite say
        return Tally(labels, tuple(int(label == values[-1]) for label in labels))
    products = (prod(odds(step) for step, value in votes if value == label) for label in labels)
    return Tally(labels, tuple(products))


def combiner(ensemble: Ensemble) -> Callable[[tuple[Label, ...]], Label]:
    """The function from the trees' values for a row to the ensemble's."""
    recipe, labels = ensemble.recipe, ensemble.target.values
    if isinstance(recipe, GradientBoosting):
        rate: Rational = recipe.learning_rate
        return lambda values: ensemble.start + rate * _sum([rational(v) for v in values])
    if not isinstance(recipe, AdaBoost):
        return lambda values: forest_value(labels, values)

    rounds = [member for member in ensemble.members if isinstance(member, Round)]
    if not rounds[-1].missed:
        return lambda values: values[-1]
    says = [floor(log2(odds(step)) * _PRECISION) for step in rounds]

    @cache
    def vote(values: tuple[Label, ...]) -> Label:
        # Each say is less than 1 short, so a lead of more than their number is certain.
        sums = dict.fromkeys(labels or (), 0)
        for value, say in zip(values, says, strict=True):
            sums[value] += say
        first, second = sorted(sums, key=sums.__getitem__, reverse=True)[:2]
        certain = sums[first] - sums[second] > len(says)
        return first if certain else best_guess(support(ensemble, values))

    return vote


def _sum(fractions: list[Fraction]) -> Fraction:
    """Adds with one reduction at the end. Later denominators are mostly multiples of earlier."""
    top, bottom = 0, 1
    for fraction in fractions:
        common = lcm(bottom, fraction.denominator)
        top = top * (common // bottom) + fraction.numerator * (common // fraction.denominator)
        bottom = common
    return Fraction(top, bottom)
