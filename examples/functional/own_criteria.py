"""Two criteria that are no fall in an impurity, and two rules given by `choose=`."""

from collections.abc import Sequence
from fractions import Fraction

from attrs import evolve
from sympy import Abs, Rational, sqrt

import purtree as pt
from purtree.typing import Path

Counts = Sequence[Sequence[Rational]]


def twoing(branches: Counts) -> object:
    """Breiman and others (1984), for a split in two."""
    left, right = branches
    a, b = sum(left), sum(right)
    apart = sum(Abs(x / a - y / b) for x, y in zip(left, right, strict=True))
    return a * b / (4 * (a + b) ** 2) * apart**2


def hellinger(branches: Counts) -> object:
    """Cieslak and Chawla (2008), for two classes: how unlike are their ways down the branches?"""
    first, second = (sum(column) for column in zip(*branches, strict=True))
    return sqrt(sum((sqrt(x / first) - sqrt(y / second)) ** 2 for x, y in branches))


TWOING = pt.Criterion("twoing", score=twoing)
HELLINGER = pt.Criterion("Hellinger distance", score=hellinger)


def last_of_the_ties(path: Path, decision: pt.Decision) -> pt.Candidate:
    return (decision.chosen, *decision.ties)[-1]


def only_if_clear(path: Path, decision: pt.Decision) -> pt.Candidate | None:
    """Below the root, stop unless the best split leads by more than 0.05."""
    margin = decision.margin
    is_clear = margin is None or pt.compare(margin, Fraction(1, 20)) > 0
    return decision.chosen if is_clear or not path else None


if __name__ == "__main__":
    golf = pt.datasets.golf()
    for criterion in (TWOING, HELLINGER):
        print(criterion.name, pt.grow(evolve(pt.CART, criterion=criterion), golf))
    for rule in (last_of_the_ties, only_if_clear):
        print(rule.__name__, pt.grow(pt.CART, golf, choose=rule))
