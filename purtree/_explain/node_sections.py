"""The derivation of a grown tree, node by node."""

from attrs import evolve

from purtree._criteria import scorer_of
from purtree._criteria.tallies import Moments
from purtree._document.blocks import Block, Inline, Link, Section
from purtree._document.number_text import amount
from purtree._document.words import MOST_NAMED, census, counted, say
from purtree._explain.decision_working import Setting, decision_working
from purtree._explain.listings import row_names, rows_grid
from purtree._explain.numbering import Outline, anchor, rows_of
from purtree._explain.selection import omission
from purtree._explain.split_working import node_impurity
from purtree._explain.stops import conclusion, leaf_working, speaker, stands, variation
from purtree._tree.nodes import Branch, Leaf, Node, Path
from purtree._tree.sample import Rows


def node_sections(setting: Setting, outline: Outline, paths: list[Path]) -> list[Block]:
    rows = rows_of(outline, setting.search.data, paths) if setting.search else {}
    worked = set(paths)
    return [
        Section(
            (outline.title(path),),
            tuple(_node(setting, outline, path, rows.get(path), worked)),
            anchor(outline, path),
        )
        for path in paths
    ]


def _node(
    setting: Setting, outline: Outline, path: Path, rows: Rows | None, worked: set[Path]
) -> list[Block]:
    style, tree, node = setting.style, outline.tree, outline.nodes[path]
    data = setting.search.data if setting.search and style.full else None
    listing = rows_grid(style, data, rows) if data and rows and node.decision else []
    names = row_names(style, data, rows) if data and rows and not listing else ""
    holds = _holdings(setting, outline, node, names)
    if isinstance(node, Leaf):
        node = node if stands(outline, path) else evolve(node, reason="")
        ending = conclusion(style, tree.recipe, node, speaker(outline, path))
        arithmetic = leaf_working(style, tree, node)
        if node.decision is None:
            return (
                [say(holds), *arithmetic, say(*ending)]
                if arithmetic
                else [say(holds, " " * bool(holds), *ending)]
            )
        sequel = (*arithmetic, say(*ending))
    else:
        sequel = (say(*_way_on(outline, path, node, worked)),)
    assert node.decision is not None
    return [
        say(holds),
        *listing,
        *node_impurity(style, scorer_of(node.decision.criterion).impurity, node.tally),
        *_still_varied(setting, outline, node),
        *decision_working(
            setting, node.decision, rows, taken=isinstance(node, Branch), sequel=sequel
        ),
    ]


def _holdings(setting: Setting, outline: Outline, node: Node, names: str) -> str:
    if not node.tally.total:
        return ""
    tree = outline.tree
    size = census(node.tally, setting.style.decimals, weighed=tree.weight is not None)
    text = f"It holds {size}" + (f": {names}." if names else ".")
    if node.rounded:
        places = counted(tree.recipe.weight_digits, "decimal")
        text += f" The shares of rows grew too long to keep, so they are rounded here to {places}."
    return text


def _still_varied(setting: Setting, outline: Outline, node: Node) -> list[Block]:
    limit = outline.tree.recipe.min_cv
    if not (limit and isinstance(node.tally, Moments) and node.tally.sum):
        return []
    return [
        *variation(setting.style, node.tally),
        say(f"That is not below {amount(limit)}, so go on."),
    ]


def _way_on(outline: Outline, path: Path, node: Branch, worked: set[Path]) -> list[Inline]:
    count = len(node.children)
    children = [(*path, i) for i in range(min(count, MOST_NAMED))]
    names: list[Inline] = [
        Link(str(outline.numbers[c]), anchor(outline, c))
        if c in worked
        else str(outline.numbers[c])
        for c in children
    ]
    names += [f"{count - len(children):,} more"] * (count > len(children))
    commas = [part for name in names[:-1] for part in (", ", name)][1:]
    return ["Its branches lead to nodes ", *commas, " and ", names[-1], "."]


def omissions(outline: Outline, paths: list[Path]) -> list[Block]:
    """What was left out, and how to ask for it."""
    worked = set(paths)
    left = [path for path in outline.nodes if path not in worked]
    if not left:
        return []
    example = outline.numbers[next((p for p in left if outline.nodes[p].decision), left[0])]
    return [omission(len(paths), f"the tree's {counted(len(outline.nodes), 'node')}", example)]
