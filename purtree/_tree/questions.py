"""What a branch asks of a row."""

from collections.abc import Iterable
from fractions import Fraction
from typing import TypeAlias

from attrs import field, frozen

from purtree._criteria.tallies import brief
from purtree._errors import listed
from purtree._exact.rationals import rational
from purtree._exact.symbolic import Expr, to_sympy
from purtree._table.exact_array import Label


def _values(values: Iterable[Label] | Label) -> tuple[Label, ...]:
    return (
        tuple(values) if isinstance(values, Iterable) and not isinstance(values, str) else (values,)
    )


def _few(values: tuple[Label, ...]) -> str:
    return repr(values) if len(values) <= 8 else f"({listed(values, 8)})"


@frozen(repr=False)
class AtMost:
    """Is the number at most the threshold? Yes is the first branch.

    `threshold` is sympy; `cut` is the same number as a Fraction.
    """

    __match_args__ = ("feature", "threshold")

    feature: str
    cut: Fraction = field(alias="threshold", converter=rational)

    @property
    def threshold(self) -> Expr:
        return to_sympy(self.cut)

    def __repr__(self) -> str:
        return f"AtMost({self.feature!r}, {brief(self.cut)})"


@frozen
class OneOf:
    """Is the category one of `values` (the first branch) or one of `others` (the second)?"""

    feature: str
    values: tuple[Label, ...] = field(converter=_values, repr=_few)
    others: tuple[Label, ...] = field(converter=_values, default=(), repr=_few)


@frozen
class IsMissing:
    """Is the value missing? Yes is the first branch."""

    feature: str


@frozen
class Which:
    """Which of `values` is the category? Each has a branch."""

    feature: str
    values: tuple[Label, ...] = field(converter=_values, default=(), repr=_few)


Question: TypeAlias = AtMost | OneOf | IsMissing | Which


def branches_by_value(question: OneOf | Which) -> dict[Label, int]:
    """The branch that each category takes."""
    if isinstance(question, Which):
        return {value: branch for branch, value in enumerate(question.values)}
    return dict.fromkeys(question.values, 0) | dict.fromkeys(question.others, 1)
