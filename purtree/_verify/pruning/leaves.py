"""The leaves that pruning makes and weighs."""

from purtree._exact.rationals import Rational
from purtree._tree.nodes import Branch, Leaf, Node
from purtree._verify.guesses import loss, prediction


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
    return loss(leaf.tally, leaf.value)
