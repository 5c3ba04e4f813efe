"""What a node knows of its rows: class counts, or the sums that fix a mean and a variance."""

from decimal import Context
from typing import TypeAlias

from attrs import frozen

from purtree._criteria import measures
from purtree._criteria.measures import REGRESSION_IMPURITIES, Impurity, Sums
from purtree._errors import PurtreeError
from purtree._exact.rationals import Rational, exact_text, ratio
from purtree._exact.reals import Number
from purtree._exact.symbolic import Expr, to_sympy
from purtree._table.exact_array import Label


class Impurities:
    """The impurities of anything that has a tally, as sympy."""

    __slots__ = ()

    def _measured(self) -> "AnyTally":
        raise NotImplementedError

    def _impurity(self, kind: Impurity) -> Expr:
        return to_sympy(impurity(kind, self._measured()))

    @property
    def gini(self) -> Expr:
        return self._impurity("gini")

    @property
    def entropy(self) -> Expr:
        """In bits."""
        return self._impurity("entropy")

    @property
    def error(self) -> Expr:
        """The share of rows outside the majority."""
        return self._impurity("error")

    @property
    def variance(self) -> Expr:
        """The mean squared deviation from the mean."""
        return self._impurity("variance")

    @property
    def std(self) -> Expr:
        return self._impurity("std")


@frozen(repr=False)
class Tally(Impurities):
    """The weight of rows in each class. A count is an int, or a Fraction if it is not whole."""

    labels: tuple[Label, ...]
    counts: tuple[Rational, ...]

    @property
    def total(self) -> Rational:
        return sum(self.counts)

    @property
    def sums(self) -> Sums:
        return self.counts

    def _measured(self) -> "Tally":
        return self

    def __repr__(self) -> str:
        pairs = zip(self.labels[:8], self.counts, strict=False)
        shown = [f"{label!r}: {brief(count)}" for label, count in pairs]
        return f"<Tally {', '.join(shown)}{', …' * (len(self.labels) > 8)}>"


@frozen(repr=False)
class Moments(Impurities):
    """The tally of a regression node: the weight of its rows, Σy and Σy²."""

    total: Rational
    sum: Rational
    squares: Rational

    @property
    def sums(self) -> Sums:
        return self.total, self.sum, self.squares

    @property
    def mean(self) -> Expr:
        return to_sympy(ratio(self.sum, self.total or 1))

    def _measured(self) -> "Moments":
        return self

    def __repr__(self) -> str:
        return f"<Moments {brief(self.total)} rows, mean {brief(ratio(self.sum, self.total or 1))}>"


AnyTally: TypeAlias = Tally | Moments


def brief(value: Rational) -> str:
    """A number for a `repr`: exact if that is short."""
    text = exact_text(value)
    if len(text) <= 24:
        return text
    return f"≈{Context(prec=8).divide(value.numerator, value.denominator)}"


def with_sums(like: AnyTally, sums: Sums) -> AnyTally:
    """A tally of the same kind as `like`."""
    return Tally(like.labels, sums) if isinstance(like, Tally) else Moments(*sums)


def best_guess(tally: AnyTally) -> Label:
    """The first of the heaviest labels, or the mean."""
    if isinstance(tally, Moments):
        return ratio(tally.sum, tally.total)
    return tally.labels[tally.counts.index(max(tally.counts))]


def is_pure(tally: AnyTally) -> bool:
    if isinstance(tally, Moments):
        return tally.total * tally.squares == tally.sum**2
    return tally.counts.count(0) >= len(tally.counts) - 1


def sums_for(kind: Impurity, tally: AnyTally) -> Sums:
    """The sums of `tally`, once it is known that `kind` can be measured on them."""
    if (kind in REGRESSION_IMPURITIES) != isinstance(tally, Moments):
        task = "regression" if isinstance(tally, Moments) else "classification"
        raise PurtreeError(f"A {task} tree has no {kind}.")
    return tally.sums


def impurity(kind: Impurity, tally: AnyTally) -> Number:
    return measures.impurity(kind, sums_for(kind, tally))
