"""Pictures of trees and curves. One layout gives a scene, which SVG and TikZ both draw."""

from purtree._document.blocks import Chart, TreeFigure
from purtree._render.pictures.graphs import tree_dot, tree_mermaid
from purtree._render.pictures.layout import tree_scenes
from purtree._render.pictures.plots import chart_scene
from purtree._render.pictures.svg import to_svg
from purtree._render.pictures.tikz import to_tikz

__all__ = [
    "chart_svg",
    "chart_tikz",
    "tree_dot",
    "tree_mermaid",
    "tree_svg",
    "tree_svg_pages",
    "tree_tikz",
]


def tree_svg(figure: TreeFigure) -> str:
    """The whole tree in one picture, however tall."""
    (scene,) = tree_scenes(figure, paged=False)
    return to_svg(scene)


def tree_svg_pages(figure: TreeFigure) -> list[str]:
    """For paper: `tree_svg`, or several pictures if one would be too small to read on a page."""
    return [to_svg(scene) for scene in tree_scenes(figure, paged=True)]


def tree_tikz(figure: TreeFigure) -> str:
    """A paragraph for each page that the tree needs, so it does not belong in a float or a box."""
    return "\\par\n".join(to_tikz(scene) for scene in tree_scenes(figure, paged=True))


def chart_svg(chart: Chart) -> str:
    return to_svg(chart_scene(chart))


def chart_tikz(chart: Chart) -> str:
    return to_tikz(chart_scene(chart))
