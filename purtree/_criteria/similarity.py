"""XGBoost's criterion (Chen and Guestrin, 2016), with the names that StatQuest gives its parts.

Give a row the weight h and the target r/h, where r is its residual and h the curvature of the
loss there. Then a node's weight is Σh, its *cover*, and its Σy is Σr.
"""

from collections.abc import Sequence
from functools import cached_property, partial

from attrs import field, frozen

from purtree._criteria.criterion import NUMBERS, Branches, Impurity, Scorer, Sums, pooled
from purtree._criteria.own import Criterion
from purtree._exact.rationals import Rational, brief
from purtree._exact.working import Value, over, step


def similarity(l2: Value, sums: Sums) -> Value:
    return step("impurity", over(sums[1] ** 2, sums[0] + l2))


def output(l2: Value, sums: Sums) -> Value:
    """The value of a leaf: a step of Newton's method, which λ shortens."""
    return over(sums[1], sums[0] + l2)


def rise(before: Value, after: Sequence[Value]) -> Value:
    return step("gain", sum(after) - before)


def similarity_gain(l2: Value, branches: Branches) -> Value:
    """As the library has it. The paper's is half of this."""
    return rise(similarity(l2, pooled(branches)), [similarity(l2, sums) for sums in branches])


@frozen(repr=False)
class Similarity(Criterion):
    """The criterion of XGBoost's trees. It is a value and not a name, since it holds λ."""

    name: str = field(default="similarity gain", init=False)
    l2: Rational

    def __attrs_post_init__(self) -> None:
        """It needs no formula from the user."""

    @cached_property
    def _scorer(self) -> Scorer:
        of_node = Impurity("similarity", partial(similarity, self.l2), NUMBERS)
        return Scorer(self.name, partial(similarity_gain, self.l2), of_node=of_node, cuts_high=True)

    def __repr__(self) -> str:
        return f"<Similarity with l2={brief(self.l2)}>"
