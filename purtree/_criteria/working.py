"""The textbook's working for each quantity, as a term with the counts put in.

Stages mark what a person writes down on the way, from the inside out:

    share     a fraction of the rows, such as 5/14
    log       the logarithm of a share
    term      one class's part of an impurity: p², or p·log p
    mean      the mean of a regression node
    variance  the variance under a square root
    impurity  the impurity of a node or of a branch
    part      a branch's impurity times its share
    weighted  the sum of those parts
    gain      the gain in a gain ratio, or before it is scaled by the known share
    split_information
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import Literal, TypeAlias

from purtree._criteria.measures import Impurity, Sums, pooled, weight
from purtree._exact.rationals import Rational
from purtree._exact.terms import (
    Log,
    Negative,
    Power,
    Product,
    Quotient,
    Root,
    Stage,
    Sum,
    Term,
    decimal,
    fraction,
)

Base: TypeAlias = int | Literal["e"]

_ONE, _TWO = fraction(1), fraction(2)


def share(part: Rational, whole: Rational) -> Term:
    return Stage("share", Quotient(decimal(part), decimal(whole)))


def mean(sums: Sums) -> Term:
    return Stage("mean", Quotient(decimal(sums[1]), decimal(sums[0])))


def _entropy(counts: Sequence[Rational], base: Base) -> Term:
    n = sum(counts)
    shares = [share(count, n) for count in counts if count]
    return Sum(
        tuple(Negative(Stage("term", Product((p, Stage("log", Log(p, base)))))) for p in shares)
    )


def _variance(sums: Sums, ddof: int) -> Term:
    n, total, squares = sums
    if not ddof:
        return Sum((Quotient(decimal(squares), decimal(n)), Negative(Power(mean(sums), _TWO))))
    correction = Quotient(Power(decimal(total), _TWO), decimal(n))
    return Quotient(Sum((decimal(squares), Negative(correction))), decimal(n - ddof))


def impurity(kind: Impurity, sums: Sums, *, base: Base = 2, ddof: int = 0) -> Term:
    """Such as 1 − (5/14)² − (9/14)². The node must have rows."""
    n = weight(kind, sums)
    term: Term
    if kind == "gini":
        term = Sum((_ONE, *(Negative(Stage("term", Power(share(c, n), _TWO))) for c in sums)))
    elif kind == "entropy":
        term = _entropy(sums, base)
    elif kind == "error":
        term = Sum((_ONE, Negative(share(max(sums), n))))
    else:
        term = _variance(sums, ddof)
    return Stage("impurity", Root(Stage("variance", term)) if kind == "std" else term)


def weighted(kind: Impurity, branches: Sequence[Sums], *, base: Base = 2, ddof: int = 0) -> Term:
    """Each branch's impurity times its share of the rows, added up. Empty ones are left out."""
    n = weight(kind, pooled(branches))
    parts = (
        Product((share(weight(kind, branch), n), impurity(kind, branch, base=base, ddof=ddof)))
        for branch in branches
        if weight(kind, branch)
    )
    return Stage("weighted", Sum(tuple(Stage("part", part) for part in parts)))


def gain(
    kind: Impurity,
    branches: Sequence[Sums],
    unknown: Rational = 0,
    *,
    base: Base = 2,
    ddof: int = 0,
) -> Term:
    known = pooled(branches)
    before = impurity(kind, known, base=base, ddof=ddof)
    after = weighted(kind, branches, base=base, ddof=ddof)
    fall = Stage("gain", Sum((before, Negative(after))))
    n = weight(kind, known)
    return Stage("gain", Product((share(n, n + unknown), fall))) if unknown else fall


def split_information(sizes: Sequence[Rational], unknown: Rational = 0, *, base: Base = 2) -> Term:
    return Stage("split_information", _entropy([*sizes, unknown], base))


def gain_ratio(branches: Sequence[Sums], unknown: Rational = 0, *, base: Base = 2) -> Term:
    sizes = [sum(branch) for branch in branches]
    return Quotient(
        gain("entropy", branches, unknown, base=base), split_information(sizes, unknown, base=base)
    )


def deviations(targets: Sequence[tuple[Rational, Rational]]) -> Term:
    """Σ w·(y − mean)² over (y, w) pairs: the long way, as a book does it for a few rows."""
    n = sum(w for _, w in targets)
    centre = Stage("mean", decimal(Fraction(sum(y * w for y, w in targets), n)))
    squares = [(Power(Sum((decimal(y), Negative(centre))), _TWO), w) for y, w in targets]
    return Sum(tuple(Stage("term", s if w == 1 else Product((decimal(w), s))) for s, w in squares))


def normal_limit(f: Term, n: Term, z: Term) -> Term:
    """Wilson's upper confidence limit on an error rate, where the rate `f` was seen in `n` rows."""
    z2 = Power(z, _TWO)
    variance = Quotient(Product((f, Sum((_ONE, Negative(f))))), n)
    spread = Root(Sum((variance, Quotient(z2, Product((fraction(4), Power(n, _TWO)))))))
    top = Sum((f, Quotient(z2, Product((_TWO, n))), Product((z, spread))))
    return Quotient(top, Sum((_ONE, Quotient(z2, n))))


def binomial_limit(confidence: Term, n: Term) -> Term:
    """The exact upper confidence limit on an error rate, where `n` rows had no error."""
    return Sum((_ONE, Negative(Power(confidence, Quotient(_ONE, n)))))
