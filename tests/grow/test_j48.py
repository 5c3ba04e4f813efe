"""The C45 preset and pessimistic pruning, against Weka's J48 on Weka's own samples."""

import itertools
import math
import re
import statistics
from fractions import Fraction

import pytest

import purtree as pt
from purtree._tree.nodes import walk_nodes
from purtree._tree.sample import sample, walk_rows
from tests.peers import j48, weka_sample

_LINE = re.compile(r"((?:\|   )*)(.+?) (=|<=|>) (.+?)(?:: (.+) \(([\d.]+)(?:/([\d.]+))?\))?")


def lines_of_j48(text):
    """Each edge as (depth, feature, sign, value), with a leaf's label, weight and errors."""
    for line in text:
        bars, feature, sign, value, label, weight, errors = _LINE.fullmatch(line).groups()
        leaf = label and (label, float(weight), float(errors or 0))
        yield (len(bars) // 4, feature, sign, value if sign == "=" else Fraction(value)), leaf


def lines_of(tree):
    nodes = dict(walk_nodes(tree.root))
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


def first_difference(tree, text):
    """Our node where the trees part, and the edge that J48 has there."""
    nodes = list(walk_nodes(tree.root))
    pairs = enumerate(zip(lines_of(tree), lines_of_j48(text), strict=False))
    line, edge = next((i, theirs) for i, ((ours, _), (theirs, _)) in pairs if ours != theirs)
    return nodes[line][1], edge


@pytest.mark.parametrize("name", ["credit-g", "ionosphere"])
def test_j48_differs_where_it_admits_a_gain_up_to_a_thousandth_below_the_average(name):
    path = weka_sample(name)
    table = pt.read(path)
    node, (_, feature, _, _) = first_difference(pt.grow(pt.C45, table), j48(path, "-U"))
    gains = {
        c.question.feature: float(c.information_gain) - math.log2(c.cuts) / node.tally.total
        for c in node.decision.candidates
    }
    valid = [gain for name, gain in gains.items() if gain > 0 or not table.column(name).numeric]
    assert feature in node.decision.barred
    assert 0 < statistics.mean(valid) - gains[feature] < 0.001


def test_j48_differs_where_it_skips_cuts_between_close_numbers_and_so_charges_less():
    path = weka_sample("glass")
    table = pt.read(path)
    tree = pt.grow(pt.C45, table)
    node, (_, feature, _, cut) = first_difference(tree, j48(path, "-U"))
    [split] = [c for c in node.decision.candidates if c.question == pt.AtMost(feature, cut)]
    [rows] = [r for n, r in walk_rows(sample(pt.C45, table), tree.root) if n is node]
    values = sorted(float(table.column(feature).cell(row)) for row in rows.index)
    their_cuts = sum(low + 1e-5 < high for low, high in itertools.pairwise(values[1:-1]))
    assert math.log2(their_cuts) < split.information_gain * len(values) < math.log2(split.cuts)


def test_j48_differs_where_it_takes_numbers_a_millionth_apart_as_equal():
    path = weka_sample("segment-challenge")
    node, (_, feature, _, cut) = first_difference(pt.grow(pt.C45, pt.read(path)), j48(path, "-U"))
    assert node.decision.chosen.question == pt.AtMost(feature, cut - Fraction(1, 10**6))


def test_j48_prunes_differently_only_by_its_normal_deviate():
    path = weka_sample("diabetes")
    table = pt.read(path)
    tree = pt.grow(pt.C45, table)
    as_j48 = pt.prune(pt.Pessimistic(z=statistics.NormalDist().inv_cdf(0.75)), tree, table=table)
    assert_same_as_j48(as_j48, j48(path))
    assert pt.prune(pt.Pessimistic(), tree, table=table) != as_j48
