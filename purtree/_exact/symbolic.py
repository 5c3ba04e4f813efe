"""The border with sympy, which is imported only when a sympy value is asked for."""

import sys
from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from operator import mul
from typing import TYPE_CHECKING, Any, TypeAlias

from purtree._errors import PurtreeError, quoted
from purtree._exact.polynomials import Atom, Polynomial, normal_forms
from purtree._exact.rationals import Rational, rational
from purtree._exact.reals import Number, Real, divide, exp, ln, order, power, simplified, total

if TYPE_CHECKING:
    import sympy

Expr: TypeAlias = "sympy.Expr"

_TRIAL_DIVISORS = 2_000
_FACTORED_BELOW = 10**24
_MAX_EXPONENT = 10_000


def prime_factors(n: int) -> Iterator[int]:
    """The primes of `n`. Of a very large number, only the small ones."""
    for p in range(2, _TRIAL_DIVISORS):
        if p * p > n:
            return
        if n % p == 0:
            yield p
            while n % p == 0:
                n //= p
    if n < _FACTORED_BELOW:
        import sympy

        yield from map(int, sympy.primefactors(n))


def over_primes(value: Number) -> Number:
    """The one form that equal sums of logarithms share: coefficients over logs of primes."""
    if isinstance(value, Real):
        return simplified(Real(*normal_forms([value.numerator, value.denominator], prime_factors)))
    return value


def to_sympy(value: Number) -> Expr:
    import sympy

    def atom(kind: str, n: int) -> Expr:
        if kind == "log2":
            return sympy.log(n) / sympy.log(2)
        return sympy.log(n) if kind == "ln" else sympy.E if kind == "exp" else sympy.Integer(n)

    def factor(base: Atom, exponent: Rational) -> Expr:
        return atom(*base) ** to_sympy(exponent)

    def polynomial(terms: Polynomial) -> Expr:
        products = (sympy.Mul(to_sympy(c), *(factor(*f) for f in m)) for m, c in terms.items())
        return sympy.Add(*products)

    value = over_primes(value)
    if isinstance(value, Real):
        return polynomial(value.numerator) / polynomial(value.denominator)
    return sympy.Rational(value.numerator, value.denominator)


def infinity() -> Expr:
    import sympy

    return sympy.oo


def exact(value: object) -> Number:
    """The exact value of a Python number, of a decimal or fraction as text, or of sympy."""
    if isinstance(value, Real):
        return value
    if "sympy" in sys.modules and isinstance(value, sys.modules["sympy"].Basic):
        return _from_sympy(value)
    return rational(value)


def _from_sympy(expression: Any) -> Number:
    import sympy

    if expression.is_Rational:
        return Fraction(int(expression.p), int(expression.q))
    if expression.is_Float:
        is_double = expression == sympy.Float(float(expression))
        return rational(float(expression) if is_double else str(expression))
    if expression is sympy.E:
        return exp(1)
    if not isinstance(expression, sympy.Add | sympy.Mul | sympy.Pow | sympy.log | sympy.exp):
        raise PurtreeError(
            f"{quoted(expression)} cannot be compared exactly. Write it with rationals, "
            "logarithms and roots"
        )
    parts = [_from_sympy(argument) for argument in expression.args]
    if expression.is_Add:
        return total(parts)
    if expression.is_Mul:
        return reduce(mul, parts)
    if isinstance(expression, sympy.log):
        return divide(ln(parts[0]), ln(parts[1])) if len(parts) == 2 else ln(parts[0])
    exponent = simplified(parts[-1])
    if isinstance(exponent, Real) or not -_MAX_EXPONENT <= exponent <= _MAX_EXPONENT:
        raise PurtreeError(
            f"the exponent in {quoted(expression)} must be a rational within ±{_MAX_EXPONENT}"
        )
    return power(parts[0], exponent) if expression.is_Pow else exp(exponent)


def compare(a: object, b: object) -> int:
    """-1, 0 or 1, as `a` is less than, equal to or greater than `b`, decided exactly.

    Takes Python numbers, and sympy expressions made of rationals, logarithms and roots.

    >>> from sympy import log
    >>> compare(log(6), log(2) + log(3)), compare(0.1, Fraction(1, 9))
    (0, -1)
    """
    return order(exact(a), exact(b))
