"""Impurities and gains, as exact functions of a few sums.

`Sums` are a node's weight in each class or, for regression, its weight, Σy and Σy². Everything
here is built on `mass`, the weight times the impurity, because masses add across branches.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, TypeAlias

from purtree._exact.rationals import Rational, ratio
from purtree._exact.reals import Number, divide, log_sum, sqrt, total

Sums: TypeAlias = tuple[Rational, ...]
Impurity: TypeAlias = Literal["gini", "entropy", "error", "variance", "std"]
Criterion: TypeAlias = Literal["gini", "entropy", "gain_ratio", "error", "variance", "sd_reduction"]

IMPURITY_OF: dict[Criterion, Impurity] = {
    "gini": "gini",
    "entropy": "entropy",
    "gain_ratio": "entropy",
    "error": "error",
    "variance": "variance",
    "sd_reduction": "std",
}
REGRESSION_IMPURITIES = ("variance", "std")


def weight(kind: Impurity, sums: Sums) -> Rational:
    return sums[0] if kind in REGRESSION_IMPURITIES else sum(sums)


def mass(kind: Impurity, sums: Sums) -> Number:
    """Weight × impurity."""
    n = weight(kind, sums)
    if not n:
        return 0
    if kind == "gini":
        return ratio(n * n - sum([count * count for count in sums]), n)
    if kind == "error":
        return n - max(sums)
    if kind == "entropy":  # n·log n − Σ c·log c
        logs: Counter[int] = Counter()
        for count, coefficient in ((n, n), *((count, -count) for count in sums if count)):
            logs[count.numerator] += coefficient  # type: ignore[assignment]
            logs[count.denominator] -= coefficient  # type: ignore[assignment]
        return log_sum(logs)
    spread = n * sums[2] - sums[1] ** 2
    return ratio(spread, n) if kind == "variance" else sqrt(spread)


def impurity(kind: Impurity, sums: Sums) -> Number:
    """The impurity of one node, and 0 if it has no rows.

    >>> impurity("gini", (5, 9))
    Fraction(45, 98)
    """
    return divide(mass(kind, sums), weight(kind, sums) or 1)


def pooled(branches: Sequence[Sums]) -> Sums:
    return tuple(map(sum, zip(*branches, strict=True)))


def weighted(kind: Impurity, branches: Sequence[Sums]) -> Number:
    """The mean impurity of the branches, each counted by its weight."""
    return divide(total(mass(kind, b) for b in branches), weight(kind, pooled(branches)))


def fall(kind: Impurity, branches: Sequence[Sums]) -> Number:
    """The mass that a split removes."""
    if kind == "gini":  # Σ c²/n in the branches less that in the node, reduced once at the end
        known = pooled(branches)
        top, bottom = -sum([count * count for count in known]), sum(known)
        for branch in branches:
            if n := sum(branch):
                top, bottom = top * n + bottom * sum([c * c for c in branch]), bottom * n
        return ratio(top, bottom)
    return mass(kind, pooled(branches)) - total([mass(kind, branch) for branch in branches])


def gain(kind: Impurity, branches: Sequence[Sums], unknown: Rational = 0) -> Number:
    """The fall in impurity, scaled as in C4.5 by the share of rows whose value is known."""
    return divide(fall(kind, branches), sum(weight(kind, b) for b in branches) + unknown)


def split_information(sizes: Sequence[Rational], unknown: Rational = 0) -> Number:
    """The entropy of the branch sizes. Rows whose value is unknown count as one more branch."""
    return impurity("entropy", (*sizes, unknown))


def score(
    criterion: Criterion, branches: Sequence[Sums], unknown: Rational = 0, penalty: Number = 0
) -> Number:
    """What a split is ranked by. More is better."""
    net = gain(IMPURITY_OF[criterion], branches, unknown) - penalty
    if criterion == "gain_ratio":
        return divide(net, split_information([sum(branch) for branch in branches], unknown))
    return net
