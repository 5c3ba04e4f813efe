"""A tree's nodes by number, and which of them a derivation works."""

from collections import deque
from collections.abc import Iterable, Iterator
from numbers import Integral
from typing import Literal, TypeAlias

from attrs import frozen

from purtree._derivations.decisions import features_worked
from purtree._derivations.words import condition
from purtree._errors import PurtreeError, quoted
from purtree._trees.nodes import Branch, Node, Path, walk
from purtree._trees.rows import Rows, Sample
from purtree._trees.trail import Decision
from purtree._trees.tree import Tree

Wanted: TypeAlias = Iterable[int | Path] | int | Literal["all"] | None

_MOST_DECISIONS = 14
_MOST_SPLITS = 60  # that are worked, over all the decisions
_MOST_SCORES = 20_000  # candidates × classes that are ranked, over all the decisions
_MOST_CHILDREN = 16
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


def requested(wanted: object, example: str) -> list[object]:
    """The items of a `nodes` option that is neither None nor "all"."""
    if isinstance(wanted, Integral):
        return [wanted]
    if isinstance(wanted, str | bytes) or not isinstance(wanted, Iterable):
        raise PurtreeError(f"nodes= (--nodes) takes {example}, or 'all', not {quoted(wanted)}.")
    if isinstance(wanted, tuple) and (not wanted or 0 in wanted):
        raise PurtreeError(
            f"nodes= takes a list. If {quoted(wanted)} is one path, write nodes=[{quoted(wanted)}]."
        )
    return list(wanted)


def place_of(number: object, count: int, noun: str) -> int:
    """The index of what has this number, counting from 1."""
    if isinstance(number, Integral) and not isinstance(number, bool) and 1 <= int(number) <= count:
        return int(number) - 1
    raise PurtreeError(
        f"There is no {noun} {quoted(number)}. Give nodes= (--nodes) numbers from 1 to {count}."
    )


def select(outline: Outline, wanted: object) -> list[Path]:
    """The paths of the nodes to work, in preorder."""
    paths = list(outline.nodes)
    if wanted is None:
        return sorted(_top(outline))
    if isinstance(wanted, str) and wanted == "all":
        return paths
    items = requested(wanted, "node numbers such as [1, 5], paths such as [(0, 1)]")
    return sorted({_path(outline, paths, item) for item in items})


def _path(outline: Outline, paths: list[Path], item: object) -> Path:
    if not isinstance(item, tuple | list):
        return paths[place_of(item, len(paths), "node")]
    if all(isinstance(index, Integral) for index in item) and tuple(item) in outline.nodes:
        return tuple(map(int, item))
    raise PurtreeError(
        f"There is no node at the path {quoted(item)}. A path is a tuple of child indexes: "
        "() is the root, and (0,) its first child."
    )


def _top(outline: Outline) -> list[Path]:
    """Every node of a small tree. Of a larger one, just the top few."""
    paths = list(_levels(outline, _MOST_DECISIONS, _MOST_SPLITS))
    if len(paths) == len(outline.nodes):
        return paths
    return list(_levels(outline, _MOST_DECISIONS // 2, _MOST_SPLITS // 3))


def _levels(outline: Outline, most_decisions: int, most_splits: int) -> Iterator[Path]:
    """Level by level while the page and the time allow, with the leaves of what is worked."""
    pending: deque[Path] = deque([()])
    decisions = splits = scores = 0
    while pending:
        path = pending.popleft()
        node = outline.nodes[path]
        if node.decision is not None:
            if decisions >= most_decisions or splits >= most_splits or scores >= _MOST_SCORES:
                continue
            decisions += 1
            splits += features_worked(len(node.decision.candidates))
            scores += _scores(node.decision)
        yield path
        if isinstance(node, Branch):
            pending.extend((*path, i) for i in range(min(len(node.children), _MOST_CHILDREN)))


def _scores(decision: Decision) -> int:
    branches = sum(len(candidate.tallies) for candidate in decision.candidates)
    return branches * max(2, len(decision.tally.sums))


def rows_of(outline: Outline, data: Sample, paths: Iterable[Path]) -> dict[Path, Rows]:
    """The training rows at these nodes, and at some others. No node is divided twice."""
    known: dict[Path, Rows] = {(): data.everything()}
    for path in paths:
        start = next(depth for depth in range(len(path), -1, -1) if path[:depth] in known)
        for parent in (path[:depth] for depth in range(start, len(path))):
            parts = data.divide(outline.branch(parent).decision.chosen, known[parent])
            known |= {(*parent, i): rows for i, rows in enumerate(parts)}
    return known
