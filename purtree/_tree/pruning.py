"""The methods of pruning, and the record that pruning leaves."""

from fractions import Fraction
from typing import TYPE_CHECKING, Literal, TypeAlias

from attrs import field, frozen

from purtree._errors import PurtreeError, quoted
from purtree._exact.rationals import Rational
from purtree._exact.reals import Number
from purtree._exact.symbolic import Expr, exact, over_primes, to_sympy
from purtree._table.table import Table, require_table
from purtree._tree.fields import amount, one_of, switch
from purtree._tree.nodes import Leaf, Path
from purtree._tree.questions import Question

if TYPE_CHECKING:
    from purtree._tree.tree import Tree


def _alpha(value: object) -> Number:
    try:
        if (alpha := over_primes(exact(value))) >= 0:
            return alpha
    except PurtreeError:
        pass
    raise PurtreeError(f"alpha must be a number of at least 0, not {quoted(value)}.")


@frozen(repr=False)
class CostComplexity:
    """Breiman's pruning: cut the weakest links for as long as their alpha is at most `alpha`.

    The risk of a leaf is its "impurity", as in scikit-learn, or its "errors", as in CART and
    rpart; in regression those are the squared errors. `price` is `alpha` without sympy.
    """

    __match_args__ = ("alpha",)

    price: Number = field(alias="alpha", converter=_alpha)
    risk: Literal["impurity", "errors"] = one_of("impurity", "errors", kw_only=True)

    @property
    def alpha(self) -> Expr:
        return to_sympy(self.price)

    def __repr__(self) -> str:
        return f"CostComplexity({self.alpha}, risk={self.risk!r})"


@frozen
class Pessimistic:
    """C4.5's pruning, by an upper confidence limit on each leaf's errors.

    `z` replaces the normal deviate that C4.5 looks up for `confidence`. With `corrected` off,
    the limit is the plain normal one of Witten and Frank's book.
    """

    confidence: Rational = amount(
        Fraction(1, 4), allowed=lambda value: 0 < value < 1, expected="between 0 and 1"
    )
    raising: bool = switch(True, kw_only=True)
    z: Rational | None = amount(None, kw_only=True)
    corrected: bool = switch(True, kw_only=True)


def _validation(table: object) -> Table | None:
    return None if table is None else require_table(table)


@frozen
class ReducedError:
    """Cut each subtree that makes no fewer errors on the validation `table` than a leaf would.

    With `cut_ties` off, the leaf must be strictly better. A pruned tree keeps the method
    without its table.
    """

    table: Table | None = field(converter=_validation)
    cut_ties: bool = switch(True, kw_only=True)


Method: TypeAlias = CostComplexity | Pessimistic | ReducedError


@frozen(repr=False)
class Review:
    """One branch, weighed against what could replace it. Each option is given as its leaves.

    `path` is in the tree as it stood at the time. `raised` holds the leaves of the heaviest
    child's subtree once it has all the branch's rows, where that was an option. In
    reduced-error pruning the tallies are of validation rows, and rows that stop at a branch
    make a leaf whose reason is "unseen". These leaves carry no decisions.
    """

    path: Path
    question: Question
    action: Literal["kept", "cut", "raised"]
    leaf: Leaf
    subtree: tuple[Leaf, ...]
    raised: tuple[Leaf, ...] = ()

    def __repr__(self) -> str:
        return f"<Review of {quoted(self.question.feature)} at {quoted(self.path)}: {self.action}>"


@frozen(repr=False)
class Pruning:
    """How a tree came from the tree `before` it. Cost-complexity records only its cuts."""

    method: Method
    before: "Tree"
    reviews: tuple[Review, ...]

    def __repr__(self) -> str:
        return f"<Pruning by {self.method!r}: {len(self.reviews)} reviews>"
