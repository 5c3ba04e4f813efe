"""A tree in functional code: a toolz pipeline, pattern matching and a fold."""

from attrs import evolve
from toolz import pipe

import purtree as pt
from purtree import curried as c


def describe(node):
    match node:
        case pt.Branch(decision, _):
            chosen = decision.chosen
            return f"{chosen.question.feature}: Gini {decision.gini} -> {chosen.weighted_gini}"
        case pt.Leaf(prediction, tally, reason):
            return f"{prediction} ({tally.total} rows, {reason})"


def outline(branch, children):
    return [describe(branch), *(f"  {line}" for child in children for line in child)]


pipe(
    pt.datasets.golf(),
    c.grow(evolve(pt.ID3, criterion="gini")),
    c.fold(lambda leaf: [describe(leaf)], outline),
    "\n".join,
    print,
)
