"""A tree's nodes by number, with the way to each and the rows that reach it."""

from collections.abc import Iterable

from attrs import frozen

from purtree._derivations.words import condition
from purtree._trees.nodes import Branch, Node, Path, walk
from purtree._trees.rows import Rows, Sample
from purtree._trees.tree import Tree

_MOST_CONDITIONS = 3


@frozen
class Outline:
    """Every node by its path, and its number: from 1, in preorder."""

    tree: Tree
    nodes: dict[Path, Node]
    numbers: dict[Path, int]

    def title(self, path: Path) -> str:
        """Such as "Node 4: outlook = rainy and humidity = high". A long path loses its start."""
        depths = range(max(0, len(path) - _MOST_CONDITIONS), len(path))
        conditions = [self.condition(path[: depth + 1]) for depth in depths]
        if len(conditions) > 1:  # "a or missing and b" could be read in two ways
            conditions = [f"({c})" if c.endswith(" or missing") else c for c in conditions]
        way = " and ".join(["…"] * (len(path) > _MOST_CONDITIONS) + conditions)
        return f"Node {self.numbers[path]}: {way or 'the root'}"

    def condition(self, path: Path) -> str:
        """The answer that leads from its parent to the node at `path`."""
        return condition(self.branch(path[:-1]).decision.chosen, path[-1])

    def branch(self, path: Path) -> Branch:
        node = self.nodes[path]
        assert isinstance(node, Branch)
        return node


def outline_of(tree: Tree) -> Outline:
    nodes = dict(walk(tree.root))
    return Outline(tree, nodes, {path: number for number, path in enumerate(nodes, 1)})


def rows_of(outline: Outline, data: Sample, paths: Iterable[Path]) -> dict[Path, Rows]:
    """The training rows at these nodes, and at some others. No node is divided twice."""
    known: dict[Path, Rows] = {(): data.everything()}
    for path in paths:
        start = next(depth for depth in range(len(path), -1, -1) if path[:depth] in known)
        for parent in (path[:depth] for depth in range(start, len(path))):
            parts = data.divide(outline.branch(parent).decision.chosen, known[parent])
            known |= {(*parent, i): rows for i, rows in enumerate(parts)}
    return known
