"""The library's own terms, with symbols in place of their counts.

A term is built from counts that are distinct high powers of 2. Any number in it is then a small
constant, or a sum of counts that its binary digits spell out. So the theorems are about the very
formulas that derivations print and that claims are checked by.
"""

import sympy
from hypothesis import strategies as st

import purtree as pt
from purtree._exact import terms

_FIRST_BIT = 8


class Counts:
    """A table of positive symbols, with a row for each branch, and the numbers that stand in."""

    def __init__(self, branches, width):
        self.symbols = [
            [sympy.Symbol(f"c{b}{k}", positive=True) for k in range(width)] for b in range(branches)
        ]
        self.marks = [
            tuple(1 << (_FIRST_BIT + b * width + k) for k in range(width)) for b in range(branches)
        ]
        self.flat = [symbol for row in self.symbols for symbol in row]
        self.pooled = [sum(column) for column in zip(*self.symbols, strict=True)]

    def formula(self, term):
        match term:
            case terms.Numeral(value) if value < 1 << _FIRST_BIT:
                return sympy.Integer(value)
            case terms.Numeral(value):
                return sum(s for i, s in enumerate(self.flat) if value >> (_FIRST_BIT + i) & 1)
            case terms.Sum(parts):
                return sympy.Add(*map(self.formula, parts))
            case terms.Product(parts):
                return sympy.Mul(*map(self.formula, parts))
            case terms.Negative(part):
                return -self.formula(part)
            case terms.Quotient(top, bottom):
                return self.formula(top) / self.formula(bottom)
            case terms.Power(base, exponent):
                return self.formula(base) ** self.formula(exponent)
            case terms.Root(part):
                return sympy.sqrt(self.formula(part))
            case terms.Log(part, base):
                return sympy.log(self.formula(part)) / (1 if base == "e" else sympy.log(base))
            case terms.Stage(_, part):
                return self.formula(part)
        raise TypeError(term)

    def at(self, table):
        """The substitution that puts a table of numbers in."""
        numbers = [sympy.Integer(count) for row in table for count in row]
        return dict(zip(self.flat, numbers, strict=True))


def is_zero(expression):
    """Whether a rational function, of symbols and of their logarithms, is identically 0."""
    numerator, _ = sympy.together(expression).as_numer_denom()
    return sympy.expand(numerator) == 0


def count_tables(branches, classes):
    row = st.tuples(*[st.integers(1, 30)] * classes)
    return st.tuples(*[row] * branches)


def root_decision(recipe, counts):
    """The learner's own decision for rows that one feature divides into these counts."""
    rows = [
        {"x": f"branch {b}", "n": count, "y": f"class {k}"}
        for b, branch in enumerate(counts)
        for k, count in enumerate(branch)
    ]
    return pt.grow(recipe, pt.table(rows, target="y", weight="n")).root.decision
