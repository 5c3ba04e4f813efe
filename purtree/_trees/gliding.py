"""Takes all rows down a tree together, a level at a time, for as long as floats make it plain.

A row stops at a leaf, at a question that is no threshold, and where its number is missing or too
close to the cut. `bulk` takes it on from there.
"""

from collections.abc import Callable

import numpy as np

from purtree._exact.rationals import nearest_float
from purtree._tables.arrays import Array, Floats
from purtree._trees.nodes import Branch, Node
from purtree._trees.questions import AtMost

_ROWS_AT_ONCE = 8192  # their columns then stay in the cache


def glide(
    root: Node, rows: int, floats: Callable[[str], Floats | None]
) -> tuple[list[Node], Array]:
    """Some of the nodes, and each row's index among them.

    `floats` gives a feature's correctly rounded values, or None if it has none.
    """
    nodes, places = [root], dict[str, int]()
    steps: list[tuple[int, int, float]] = []  # a node's first child, its column and its cut
    for node in nodes:  # which grows, so that this goes breadth first
        if isinstance(node, Branch) and isinstance(asked := node.decision.chosen.question, AtMost):
            place = places.setdefault(asked.feature, len(places))
            steps.append((len(nodes), place, nearest_float(asked.cut)))
            nodes += node.children
        else:
            steps.append((0, 0, np.nan))
    stops = np.zeros(rows, dtype=np.intp)
    if not places:
        return nodes, stops

    columns = [np.full(rows, np.nan) if (x := floats(name)) is None else x for name in places]
    first, column, cut = map(np.array, zip(*steps, strict=True))
    for start in range(0, rows, _ROWS_AT_ONCE):
        block = np.stack([x[start : start + _ROWS_AT_ONCE] for x in columns])
        offset = column * block.shape[1]
        moving = np.arange(block.shape[1])
        at = np.zeros_like(moving)
        while len(moving):
            x, limit = block.take(offset.take(at) + moving), cut.take(at)
            above = x > limit
            plain = above | (x < limit)
            if not plain.all():
                stops[start + moving.compress(~plain)] = at.compress(~plain)
                moving, at, above = (a.compress(plain) for a in (moving, at, above))
            at = first.take(at) + above
    return nodes, stops
