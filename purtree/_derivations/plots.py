"""Exact points as a curve to draw."""

from collections.abc import Iterable
from math import isfinite

from purtree._derivations.document import Block, Plot
from purtree._exact.rationals import nearest_float
from purtree._exact.reals import Number, bounds


def plotted(
    x_label: str,
    y_label: str,
    points: Iterable[tuple[Number, Number]],
    marked: Iterable[int] = (),
    *,
    steps: bool = False,
) -> list[Block]:
    """The plot, unless it has too few points to be a curve or one that no float can place."""
    ink = tuple((_place(x), _place(y)) for x, y in points)
    if len(ink) < (2 if steps else 3) or not all(isfinite(x) and isfinite(y) for x, y in ink):
        return []
    return [Plot(x_label, y_label, ink, tuple(marked), steps)]


def _place(value: Number) -> float:
    low, high = bounds(value, 20)
    return nearest_float((low + high) / 2)
