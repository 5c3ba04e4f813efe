"""What each method of pruning charges for a leaf."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import pairwise

from purtree._criteria.measures import Impurity, mass
from purtree._criteria.tallies import Moments
from purtree._exact.rationals import Rational, rational
from purtree._exact.reals import Number, divide, power, sqrt, total
from purtree._tree.nodes import Leaf
from purtree._tree.pruning import CostComplexity, Method, Pessimistic, Review
from purtree._tree.recipe import Recipe, impurity_of, is_regression

# C4.5 takes the simpler tree unless it is worse by more than this many errors.
SIMPLICITY_ALLOWANCE = Fraction(1, 10)

# C4.5's table of confidence levels and their normal deviates (Quinlan, 1993).
_DEVIATES = [
    (Fraction(level), Fraction(z))
    for level, z in [
        ("0", "4"),
        ("0.001", "3.09"),
        ("0.005", "2.58"),
        ("0.01", "2.33"),
        ("0.05", "1.65"),
        ("0.1", "1.28"),
        ("0.2", "0.84"),
        ("0.4", "0.25"),
        ("1", "0"),
    ]
]


def deviate(method: Pessimistic) -> Rational:
    """The z of the confidence limit, read from C4.5's table along a straight line."""
    if method.z is not None:
        return method.z
    (low, z_low), (high, z_high) = next(
        pair for pair in pairwise(_DEVIATES) if method.confidence <= pair[1][0]
    )
    return z_low + (z_high - z_low) * (method.confidence - low) / (high - low)


def pessimistic_errors(method: Pessimistic, n: Rational, errors: Rational) -> Number:
    """The errors to expect at worst in `n` rows, when `errors` were seen."""
    if not n:
        return 0
    if method.corrected and errors < 1:
        none_seen = n * (1 - power(method.confidence, 1 / Fraction(n)))  # the binomial limit
        if not errors:
            return none_seen
        return errors + none_seen + errors * (pessimistic_errors(method, n, 1) - 1 - none_seen)
    seen = errors + Fraction(method.corrected, 2)
    if method.corrected and seen >= n:
        return errors + Fraction(67, 100) * (n - errors)
    z = deviate(method)
    spread = z * sqrt(seen * (1 - seen / n) + Fraction(z * z, 4))
    return divide(n * (seen + Fraction(z * z, 2) + spread), n + z * z)


def errors(leaf: Leaf) -> Rational:
    """The weight of the rows that the leaf gets wrong or, in regression, its squared error."""
    tally = leaf.tally
    if isinstance(tally, Moments):
        guess = rational(leaf.value)
        return tally.squares - 2 * guess * tally.sum + guess**2 * tally.total
    return tally.total - tally.counts[tally.labels.index(leaf.value)]


def risk_kind(method: CostComplexity, recipe: Recipe) -> Impurity:
    if method.risk == "impurity":
        return impurity_of(recipe)
    return "variance" if is_regression(recipe) else "error"


def cost(method: Method, recipe: Recipe, leaves: Iterable[Leaf]) -> Number:
    """What `method` charges for these leaves together, in rows."""
    if isinstance(method, CostComplexity):
        return total(mass(risk_kind(method, recipe), leaf.tally.sums) for leaf in leaves)
    if isinstance(method, Pessimistic):
        return total(pessimistic_errors(method, leaf.tally.total, errors(leaf)) for leaf in leaves)
    return sum(map(errors, leaves))


def link_alpha(method: CostComplexity, recipe: Recipe, review: Review, rows: Rational) -> Number:
    """The rise in risk for each leaf saved by a cut. `rows` is the weight at the root."""
    rise = cost(method, recipe, [review.leaf]) - cost(method, recipe, review.subtree)
    return divide(rise, rows * (len(review.subtree) - 1))
