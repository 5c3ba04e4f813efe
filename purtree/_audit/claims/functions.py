"""What a function in a line of working stands for, such as E(3,1) or Gini(3,1)."""

from collections.abc import Sequence
from typing import Literal

from purtree._audit.claims.bounded import value_of
from purtree._errors import PurtreeError
from purtree._exact.rationals import Rational
from purtree._exact.terms import Log, Negative, Power, Product, Quotient, Sum, Term, fraction
from purtree._trees.working import Base

_ONE, _TWO = fraction(1), fraction(2)

FUNCTIONS: dict[str, Literal["entropy", "gini", "boolean", "max", "min"]] = {
    **dict.fromkeys(("e", "h", "i", "ent", "info", "entropy"), "entropy"),
    **dict.fromkeys(("g", "gini"), "gini"),
    "b": "boolean",  # Russell and Norvig's B(q): the entropy of q against 1 − q
    "max": "max",
    "min": "min",
}


def meaning(name: str, arguments: Sequence[Term], base: Base) -> Term:
    """What a call stands for. An impurity takes counts, or shares."""
    function = FUNCTIONS[name]
    if function == "boolean" and len(arguments) == 1:
        arguments = [arguments[0], Sum((_ONE, Negative(arguments[0])))]
    if len(arguments) < 2:
        raise PurtreeError(f"{name} takes two or more numbers, as in {name}(3, 1)")
    if function in ("max", "min"):
        return (max if function == "max" else min)(arguments, key=value_of)
    whole = value_of(Sum(tuple(arguments)))
    if not isinstance(whole, Rational) or any(value_of(count) < 0 for count in arguments):
        raise PurtreeError(f"{name} takes counts or fractions that are not negative")
    shares = [Quotient(count, fraction(whole)) for count in arguments if value_of(count)]
    if not shares:
        return fraction(0)
    if function == "gini":
        return Sum((_ONE, *(Negative(Power(p, _TWO)) for p in shares)))
    return Sum(tuple(Negative(Product((p, Log(p, base)))) for p in shares))
