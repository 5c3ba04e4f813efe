"""A curve on two axes."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import groupby, pairwise

from attrs import frozen

from purtree._document.blocks import Plot
from purtree._exact.rationals import exact_text, rational
from purtree._render.pictures.legend import BLUE, LEADING, SMALL
from purtree._render.pictures.scene import (
    ACCENT,
    FAINT,
    INK,
    MARGIN,
    SOFT,
    Group,
    Paint,
    Point,
    Scene,
    Shape,
    Text,
    dot,
    polyline,
)
from purtree._render.pictures.text_width import clipped, text_width, wrap

_WIDTH, _HEIGHT, _INSET = 400, 150, 8
_MOST_DOTS = 60


@frozen
class _Axis:
    """Round numbers that span the values. They are exact, so no range is too wide or too narrow."""

    ticks: tuple[Fraction, ...]

    def place(self, value: float | Fraction) -> float:
        return float((rational(value) - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]))

    def labels(self) -> list[str]:
        return [exact_text(tick).replace("-", "−") for tick in self.ticks]


def _axis(values: Sequence[float], most: int) -> _Axis:
    low, high = rational(min(values, default=0)), rational(max(values, default=1))
    if low == high:
        low, high = low - (abs(low) / 2 or 1), high + (abs(high) / 2 or 1)
    rough = (high - low) / most
    power = Fraction(10) ** math.floor(math.log10(rough.numerator) - math.log10(rough.denominator))
    step = next(m * power for m in (1, 2, 5, 10, 20) if m * power >= rough)
    if all(value == int(value) for value in values):
        step = max(step, Fraction(1))
    return _Axis(tuple(step * i for i in range(math.floor(low / step), math.ceil(high / step) + 1)))


def _thinned(points: Iterable[Point]) -> list[Point]:
    """The same line to the eye: in each column of pixels, only its ends and its extremes."""
    kept: list[Point] = []
    for _, group in groupby(points, key=lambda point: round(point[0])):
        run = list(group)
        heights = [y for _, y in run]
        chosen = {0, heights.index(min(heights)), heights.index(max(heights)), len(run) - 1}
        kept += [run[index] for index in sorted(chosen)]
    return kept


def _curve(plot: Plot, places: dict[int, Point], floor: float) -> list[Shape]:
    points = line = list(places.values())
    if plot.steps:
        line = points[:1] + [p for a, b in pairwise(points) for p in ((b[0], a[1]), b)]
    shapes: list[Shape] = [polyline(_thinned(line), Paint(BLUE), 1.6)] if points[1:] else []
    if len(points) <= _MOST_DOTS:
        shapes += [dot(x, y, 2.4, Paint(BLUE)) for x, y in points]
    marked = (places[index] for index in plot.marked if index in places)
    for x, y in {(round(x), round(y)): (x, y) for x, y in marked}.values():
        shapes.append(polyline([(x, y), (x, floor)], Paint(ACCENT.colour, 0.5)))
        shapes += [dot(x, y, 3, ACCENT), dot(x, y, 5.5, None, ACCENT)]
    return shapes


def plot_scene(plot: Plot) -> Scene:
    """Points beyond the range of floats are left out."""
    points = {i: p for i, p in enumerate(plot.points) if all(map(math.isfinite, p))}
    xs, ys = _axis([x for x, _ in points.values()], 7), _axis([y for _, y in points.values()], 4)
    above, below = (clipped(wrap(s, _WIDTH, 11), 3) for s in (plot.y_label, plot.x_label))
    widest = max(text_width(text, SMALL) for text in xs.labels())
    left = MARGIN + max(widest / 2, *(text_width(text, SMALL) + 6 for text in ys.labels()))
    top = MARGIN + LEADING * len(above) + 10
    right, floor = left + _WIDTH, top + _HEIGHT + _INSET

    def across(x: float | Fraction) -> float:
        return left + _INSET + (_WIDTH - 2 * _INSET) * xs.place(x)

    def up(y: float | Fraction) -> float:
        return top + _HEIGHT * (1 - ys.place(y))

    shapes: list[Shape] = [polyline([(left, floor), (right, floor)], SOFT)]
    for tick, text in zip(ys.ticks, ys.labels(), strict=True):
        shapes.append(polyline([(left, up(tick)), (right, up(tick))], FAINT))
        shapes.append(Text(left - 6, up(tick) + 3.7, text, SMALL, SOFT, "end"))
    every = math.ceil((widest + 8) / (across(xs.ticks[1]) - across(xs.ticks[0])))
    for index, (tick, text) in enumerate(zip(xs.ticks, xs.labels(), strict=True)):
        shapes.append(polyline([(across(tick), floor), (across(tick), floor + 4)], SOFT))
        if index % every == 0:
            shapes.append(Text(across(tick), floor + 16, text, SMALL, SOFT, "middle"))
    shapes += [Text(MARGIN, MARGIN + 10 + LEADING * i, s, 11) for i, s in enumerate(above)]
    for index, line in enumerate(below):
        shapes.append(
            Text(left + _WIDTH / 2, floor + 33 + LEADING * index, line, 11, INK, "middle")
        )
    shapes += _curve(plot, {i: (across(x), up(y)) for i, (x, y) in points.items()}, floor)
    size = right + widest / 2 + MARGIN, floor + 23 + LEADING * len(below) + MARGIN
    return Scene(f"{plot.y_label} against {plot.x_label}", *size, (Group(shapes),))
