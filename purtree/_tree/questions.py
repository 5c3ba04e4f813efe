"""What a branch asks of a row. A question gives a condition for each of its branches."""

from collections.abc import Iterable
from fractions import Fraction
from typing import TypeAlias

from attrs import field, frozen

from purtree._errors import listed
from purtree._exact.rationals import Amount, brief, rational
from purtree._exact.symbolic import Expr, to_sympy
from purtree._table.exact_array import Label
from purtree._tree.conditions import Condition, is_missing


def _values(values: Iterable[Label] | Label) -> tuple[Label, ...]:
    return (
        tuple(values) if isinstance(values, Iterable) and not isinstance(values, str) else (values,)
    )


def _threshold(value: Amount) -> Fraction:
    return rational(value)


def _few(values: tuple[Label, ...]) -> str:
    return repr(values) if len(values) <= 8 else f"({listed(values, 8)})"


@frozen(repr=False)
class AtMost:
    """Is the number at most the threshold? Yes is the first branch.

    `threshold` is sympy; `cut` is the same number as a Fraction.
    """

    __match_args__ = ("feature", "threshold")

    feature: str
    cut: Fraction = field(alias="threshold", converter=_threshold)

    @property
    def threshold(self) -> Expr:
        return to_sympy(self.cut)

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return Condition(self.feature, at_most=self.cut), Condition(self.feature, above=self.cut)

    def __repr__(self) -> str:
        return f"AtMost({self.feature!r}, {brief(self.cut)})"


@frozen
class OneOf:
    """Is the category one of `values` (the first branch) or one of `others` (the second)?"""

    feature: str
    values: tuple[Label, ...] = field(converter=_values, repr=_few)
    others: tuple[Label, ...] = field(converter=_values, default=(), repr=_few)

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return tuple(Condition(self.feature, values=side) for side in (self.values, self.others))


@frozen
class IsMissing:
    """Is the value missing? Yes is the first branch."""

    feature: str

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return is_missing(self.feature), Condition(self.feature)


@frozen
class Which:
    """Which of `values` is the category? Each has a branch."""

    feature: str
    values: tuple[Label, ...] = field(converter=_values, default=(), repr=_few)

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return tuple(Condition(self.feature, values=(value,)) for value in self.values)


Question: TypeAlias = AtMost | OneOf | IsMissing | Which


def asking(question: Question) -> str:
    """A question for a `repr`, cut short if it names many values."""
    text = repr(question)
    return text if len(text) <= 120 else text[:118] + "…)"
