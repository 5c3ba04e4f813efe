"""Reingold and Tilford's tidy layout, for boxes of any breadth and any number of children."""

from collections.abc import Sequence


def tidy(children: Sequence[Sequence[int]], breadths: Sequence[float], gap: float) -> list[float]:
    """The centre of each node across its level. Nodes are in preorder, and the first edge is at 0.

    Subtrees are as close as `gap` allows, and a parent is midway between its outer children.

    >>> tidy([[1, 2], [], []], [10, 10, 10], 2)
    [11.0, 5.0, 17.0]
    """
    offsets = [0.0] * len(children)  # from the parent
    contours: dict[int, list[tuple[float, float]]] = {}  # a subtree's two edges at each level
    for node in reversed(range(len(children))):
        row = children[node]
        merged: list[tuple[float, float]] = []
        for position, child in enumerate(row):
            contour = contours.pop(child)
            needs = [a[1] + gap - b[0] for a, b in zip(merged, contour, strict=False)]
            shift = offsets[child] = max(needs) if position else 0.0
            moved = [(low + shift, high + shift) for low, high in contour]
            shared = [(a[0], b[1]) for a, b in zip(merged, moved, strict=False)]
            merged = shared + merged[len(shared) :] + moved[len(shared) :]
        middle = offsets[row[-1]] / 2 if row else 0
        for child in row:
            offsets[child] -= middle
        below = [(low - middle, high - middle) for low, high in merged]
        contours[node] = [(-breadths[node] / 2, breadths[node] / 2), *below]
    offsets[0] = -min(low for low, _ in contours[0])
    for node, row in enumerate(children):
        for child in row:
            offsets[child] += offsets[node]
    return offsets
