"""What the methods of pruning share."""

from collections.abc import Container, Sequence
from itertools import chain

from attrs import evolve, frozen

from purtree._exact.reals import Number, total
from purtree._trampoline import Recursion, run
from purtree._tree.nodes import Branch, Leaf, Node, Path, as_leaf
from purtree._tree.pruning import Review


@frozen
class Pruned:
    """A subtree after pruning, its leaves as the method sees them, and what they cost."""

    node: Node
    leaves: tuple[Leaf, ...]
    cost: Number
    reviews: tuple[Review, ...] = ()


def joined(branch: Branch, children: Sequence[Pruned]) -> Pruned:
    return Pruned(
        evolve(branch, children=tuple(child.node for child in children)),
        tuple(chain.from_iterable(child.leaves for child in children)),
        total(child.cost for child in children),
        tuple(chain.from_iterable(child.reviews for child in children)),
    )


def bare(node: Node) -> Leaf:
    """The node as a leaf of a `Review`."""
    return Leaf(node.value, node.tally, node.reason if isinstance(node, Leaf) else "pruned")


def with_cuts(paths: Container[Path], root: Node) -> Node:
    def rebuild(node: Node, path: Path) -> Recursion[Node]:
        if isinstance(node, Leaf):
            return node
        if path in paths:
            return as_leaf(node, "pruned")
        children = yield [rebuild(child, (*path, i)) for i, child in enumerate(node.children)]
        return evolve(node, children=children)

    return run(rebuild(root, ()))
