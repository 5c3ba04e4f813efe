"""The leaves that pruning makes and weighs."""

from purtree._criteria.tallies import Moments
from purtree._exact.rationals import Rational, rational
from purtree._tree.nodes import Branch, Leaf, Node
from purtree._verify.recount import prediction


def cut(branch: Branch) -> Leaf:
    tally = branch.tally
    return Leaf(
        prediction(tally), tally, "pruned", decision=branch.decision, rounded=branch.rounded
    )


def bare(node: Node) -> Leaf:
    """The node as a leaf of a review, which carries no decision and no marks."""
    leaf = node if isinstance(node, Leaf) else cut(node)
    return Leaf(leaf.value, leaf.tally, leaf.reason)


def errors(leaf: Leaf) -> Rational:
    """The weight that the leaf gets wrong or, in regression, Σ(y − prediction)²."""
    tally = leaf.tally
    if isinstance(tally, Moments):
        guess = rational(leaf.value)
        return tally.squares - 2 * guess * tally.sum + guess * guess * tally.total
    pairs = zip(tally.labels, tally.counts, strict=True)
    return sum(count for label, count in pairs if label != leaf.value)
