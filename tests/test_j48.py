"""The C45 preset and pessimistic pruning, against Weka's J48 on Weka's own samples."""

import re
from fractions import Fraction

import pytest

import purtree as pt
from purtree._trees.nodes import walk
from tests.peers import j48, weka_sample

_LINE = re.compile(r"((?:\|   )*)(.+?) (=|<=|>) (.+?)(?:: (.+) \(([\d.]+)(?:/([\d.]+))?\))?")


def lines_of_j48(text):
    """Each edge as (depth, feature, sign, value), with a leaf's label, weight and errors."""
    for line in text:
        bars, feature, sign, value, label, weight, errors = _LINE.fullmatch(line).groups()
        leaf = label and (label, float(weight), float(errors or 0))
        yield (len(bars) // 4, feature, sign, value if sign == "=" else Fraction(value)), leaf


def lines_of(tree):
    nodes = dict(walk(tree.root))
    for path, node in list(nodes.items())[1:]:
        question = nodes[path[:-1]].decision.chosen.question
        if isinstance(question, pt.AtMost):
            test = ("<=", ">")[path[-1]], question.cut
        else:
            test = "=", question.values[path[-1]]
        counts = node.tally.counts
        leaf = node.prediction, float(sum(counts)), float(sum(counts) - max(counts))
        yield (len(path) - 1, question.feature, *test), leaf if isinstance(node, pt.Leaf) else None


def assert_same_as_j48(tree, text):
    theirs, ours = list(lines_of_j48(text)), list(lines_of(tree))
    assert [edge for edge, _ in ours] == [edge for edge, _ in theirs]
    for (_, our_leaf), (_, their_leaf) in zip(ours, theirs, strict=True):
        assert our_leaf == pytest.approx(their_leaf, abs=0.00501)  # J48 prints two decimals


@pytest.mark.parametrize(
    ("name", "unpruned", "pruned"),
    [
        ("weather.nominal", 5, 5),
        ("weather.numeric", 5, 5),
        ("contact-lenses", 4, 4),
        ("iris", 5, 5),
        ("labor", 13, 3),
        ("vote", 19, 6),
        ("soybean", 121, 61),
    ],
)
def test_c45_gives_the_tree_of_j48(name, unpruned, pruned):
    path = weka_sample(name)
    table = pt.read(path)
    tree = pt.grow(pt.C45, table)
    smaller = pt.prune(pt.Pessimistic(), tree, table=table)
    assert (len(pt.leaves(tree)), len(pt.leaves(smaller))) == (unpruned, pruned)
    assert_same_as_j48(tree, j48(path, "-U"))
    assert_same_as_j48(smaller, j48(path))
