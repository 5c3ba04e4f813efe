"""The choice among layouts: the first that can still be read once it is fitted to a page."""

from collections.abc import Iterator

from purtree._document.blocks import TreeFigure
from purtree._render.pictures.captions import Caption, captions
from purtree._render.pictures.diagram import diagram
from purtree._render.pictures.indented import outline
from purtree._render.pictures.legend import Key, key_of
from purtree._render.pictures.scene import LEAST_SCALE, PAGE_HEIGHT, PAGE_WIDTH, Scene, page_scale

_MOST_ON_A_PAGE = 80  # nodes; more fit in no layout
_ROOMS = 170, 140, 120, 96  # widths at which a card's text may wrap
_SHEET_SCALE = 0.8


def _ease(scene: Scene) -> float:
    """A little shrinking is better than wrapping more text."""
    return min(page_scale(scene), 0.85)


def _best_of_each_layout(figure: TreeFigure, nodes: list[Caption], key: Key) -> Iterator[Scene]:
    for downward in (True, False):
        tries = [diagram(figure, nodes, key, room=r, downward=downward) for r in _ROOMS]
        yield max(tries, key=_ease)
    widths = (PAGE_WIDTH / scale for scale in (1, 0.9, 0.8, 0.75, LEAST_SCALE + 0.001))
    yield max((outline(figure, nodes, key, width=width)[0] for width in widths), key=page_scale)


def tree_scenes(figure: TreeFigure, *, paged: bool) -> list[Scene]:
    """One scene, or if `paged`, as many as it takes for each to be read on a page."""
    nodes, key = captions(figure), key_of(figure)
    if len(nodes) <= _MOST_ON_A_PAGE:
        for scene in _best_of_each_layout(figure, nodes, key):
            if page_scale(scene) >= LEAST_SCALE:
                return [scene]
    width = PAGE_WIDTH / _SHEET_SCALE
    if paged:
        return outline(figure, nodes, key, width=width, height=PAGE_HEIGHT / _SHEET_SCALE)
    return outline(figure, nodes, key, width=width)
