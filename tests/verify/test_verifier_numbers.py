"""The verifier's own arithmetic, against sympy and against powers of whole numbers."""

from fractions import Fraction
from math import prod

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from purtree._verify.log_sums import compare, constant, log2, power, total
from purtree._verify.split_scores import BITS, Split, bounds

HALF = Fraction(1, 2)
powers = st.lists(st.tuples(st.integers(1, 36), st.integers(0, 4)), max_size=4)


@given(powers, powers)
def test_sums_of_logarithms_are_ordered_as_their_products_are(left, right):
    a, b = (prod(n**k for n, k in side) for side in (left, right))
    x, y = (total(log2(n) * k for n, k in side) for side in (left, right))
    assert compare(x, y) == (a > b) - (a < b)
    assert compare(x * y, log2(b) * log2(a)) == 0


@given(powers, powers)
def test_sums_of_roots_are_ordered_as_sympy_orders_them(left, right):
    a, b = (sum(sympy.sqrt(n) * k for n, k in side) for side in (left, right))
    x, y = (total(power(n, HALF) * k for n, k in side) for side in (left, right))
    assert compare(x, y) == sympy.sign(a - b)


@pytest.mark.parametrize(
    ("a", "b", "order"),
    [
        (power(Fraction(1, 4), HALF), constant(HALF), 0),
        (power(Fraction(27, 8), Fraction(2, 3)), constant(Fraction(9, 4)), 0),
        (power(18 * 10**200, HALF), power(2, HALF) * (3 * 10**100), 0),
        (log2(3**500 + 1), log2(3) * 500, 1),
        (power(10**300 - 1, HALF), constant(10**150), -1),
        (power(Fraction(1, 4), 10**60) + constant(1), constant(2), -1),
    ],
)
def test_close_and_hidden_equalities(a, b, order):
    assert compare(a, b) == order


def entropy_mass(counts):
    return sum(c * sympy.log(sympy.Float(sum(counts), 120) / c, 2) for c in counts if c).evalf(120)


counts = st.tuples(*[st.integers(0, 9) | st.integers(0, 10**30)] * 2).filter(any)


@given(counts, counts)
def test_the_rough_bounds_hold_the_gain_and_the_gain_ratio(yes, no):
    both = (yes[0] + no[0], yes[1] + no[1])
    split = Split(None, None, (yes, no), both, None)
    gain = entropy_mass(both) - entropy_mass(yes) - entropy_mass(no)
    scores = {"entropy": gain, "gain_ratio": gain / entropy_mass((sum(yes), sum(no)))}
    for criterion, score in scores.items():
        [low], [high] = bounds(criterion, [split])
        assert low <= score * 2**BITS <= high
