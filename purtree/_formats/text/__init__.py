"""Documents and trees as text for a terminal."""

import re
from collections.abc import Iterable, Iterator

from purtree._derivations.document import (
    Block,
    Bullets,
    Code,
    Document,
    Equation,
    Grid,
    Inline,
    Line,
    Math,
    Paragraph,
    Plot,
    Section,
    TreeFigure,
)
from purtree._derivations.words import census, outcome
from purtree._formats.text.arithmetic import math_steps, math_text
from purtree._formats.text.layout import span, table_lines, wrapped
from purtree._trees.nodes import Branch, Leaf, Node
from purtree._trees.phrases import condition_texts, visible
from purtree._trees.tallies import Moments
from purtree._trees.tree import Tree

WIDTH = 100
_INDENT = "  "
_WINNER = "◀"
_WIDEST_STEM = 64  # cells, at four a level
_GLUE = "\0"  # a space where a line should not break; `visible` leaves no such character


def document_text(document: Document, width: int = WIDTH) -> str:
    """The document in lines of at most `width` cells."""
    title = wrapped(_pieces((document.title,)), width)
    rule = "═" * max(map(span, title))
    return "\n".join([*title, rule, "", *_blocks(document.blocks, width, 0)]) + "\n"


def _pieces(line: Line) -> list[str]:
    text = "".join(map(_inline, line))
    text = re.sub(r"(?<![^ (])≈ (?=[−\d])", f"≈{_GLUE}", text)
    return [piece.replace(_GLUE, " ") for piece in text.split(" ")]


def _inline(part: Inline) -> str:
    if isinstance(part, Math):
        return " ".join(p.replace(" ", _GLUE) for step in math_steps(part) for p in step)
    if isinstance(part, Code):
        return visible(part.text).replace(" ", _GLUE)
    return visible(part if isinstance(part, str) else part.text)


def _blocks(blocks: Iterable[Block], width: int, level: int) -> Iterator[str]:
    """Blocks have a blank line between them, but for equations that follow one another."""
    previous: Block | None = None
    for block in blocks:
        if isinstance(block, Plot):
            continue
        if previous and not (isinstance(block, Equation) and isinstance(previous, Equation)):
            yield ""
        yield from _block(block, width, level)
        previous = block


def _block(block: Block, width: int, level: int) -> list[str]:
    match block:
        case Paragraph(parts):
            return wrapped(_pieces(parts), width)
        case Equation(math):
            return _equation(math, width)
        case Bullets(items):
            return [line for item in items for line in wrapped(["•", *_pieces(item)], width, 2)]
        case Grid():
            return _grid(block, width)
        case TreeFigure(tree, decimals):
            return _outline(tree, decimals, width)
        case Section(title, blocks):
            heading = wrapped(_pieces(title), width)
            rule = ("━" if level == 0 else "╌") * max(map(span, heading))
            body = _blocks(blocks, width - len(_INDENT), level + 1)
            return [*heading, rule, *(line and _INDENT + line for line in body)]
    return []


def _equation(math: Math, width: int) -> list[str]:
    """One line if it fits. Otherwise a line for each long step, with the relations aligned."""
    if span(whole := math_text(math)) <= width:
        return [whole]
    first, *rest = math_steps(math)
    lines = wrapped(first, width, 2)
    named = len(lines) == 1 and span(lines[0]) <= width // 4
    margin = span(lines[0]) + 1 if named else 2
    for number, step in enumerate(rest):
        text = " ".join(step)
        if number and len(step) == 1 and span(text) <= 16 and span(f"{lines[-1]} {text}") <= width:
            lines[-1] += f" {text}"
            continue
        head, *more = wrapped(step, width - margin, 2)
        lead = f"{lines.pop()} " if named and not number else " " * margin
        lines += [lead + head, *(" " * margin + line for line in more)]
    return lines


def _grid(grid: Grid, width: int) -> list[str]:
    rows = [[_pieces(cell) for cell in row] for row in (grid.header, *grid.rows)]
    for number in grid.marked:
        rows[number + 1][0].append(_WINNER)
    return table_lines(rows, grid.align, width)


def tree_text(tree: Tree, decimals: int = 3) -> str:
    """An outline with a line for each node, numbered in preorder as in a derivation.

    >>> import purtree as pt
    >>> print(tree_text(pt.grow(pt.ID3, pt.table({"x": [1, 2, 2], "y": list("abb")}))), end="")
    [1] 3 rows (1 a, 2 b)
    ├── [2] x ≤ 1.5 → a: 1 row (a)
    └── [3] x > 1.5 → b: 2 rows (all b)
    """
    return "\n".join(_outline(tree, decimals, None)) + "\n"


def _outline(tree: Tree, decimals: int, width: int | None) -> list[str]:
    """Without a `width`, lines are never wrapped. A deep subtree starts again at the margin."""
    margin = _WIDEST_STEM if width is None else min(_WIDEST_STEM, max(width // 2, 8))
    parts: list[list[str]] = [[]]
    # A node, its condition, the part that it is in, and what is drawn before it and its children.
    pending: list[tuple[Node, str, int, str, str]] = [(tree.root, "", 0, "", "")]
    number = 0
    while pending:
        node, condition, part, twig, stem = pending.pop()
        number += 1
        text = f"[{number}] {_node_text(node, condition, decimals, tree.weight is not None)}"
        if isinstance(node, Branch) and len(stem) >= margin:
            parts[part] += _hung(f"{text}, continued below", twig, f"{stem}  ", width)
            part, twig, stem = len(parts), "", ""
            parts.append([""])
        parts[part] += _hung(text, twig, stem + ("│ " if isinstance(node, Branch) else "  "), width)
        if isinstance(node, Branch):
            children = list(zip(node.children, condition_texts(node.decision.chosen), strict=True))
            pending.append((*children.pop(), part, f"{stem}└── ", f"{stem}    "))
            pending.extend((*c, part, f"{stem}├── ", f"{stem}│   ") for c in reversed(children))
    return [line for lines in parts for line in lines]


def _hung(text: str, twig: str, stem: str, width: int | None) -> list[str]:
    if width is None or len(twig) + span(text) <= width:
        return [twig + text]
    first, *rest = wrapped(_pieces((text,)), width - len(stem))
    return [twig + first, *(stem + line for line in rest)]


def _node_text(node: Node, condition: str, decimals: int, weighed: bool) -> str:
    size = census(node.tally, decimals, weighed=weighed)
    if isinstance(node, Leaf):
        regression = isinstance(node.tally, Moments)
        condition = f"{condition} → {outcome(node.value, regression, decimals)}".lstrip()
        size = size.partition(" (")[0] if regression else size
    return visible(f"{condition}: {size}" if condition else size)
