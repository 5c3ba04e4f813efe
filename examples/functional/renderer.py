"""A renderer of your own: a derivation as an Org file, with its mathematics set by sympy."""

from collections.abc import Iterator

import sympy

import purtree as pt
from purtree import document as d


def inline(part: d.Inline) -> str:
    if not isinstance(part, d.Math):
        return part if isinstance(part, str) else part.text
    steps = (f" {relation} {sympy.latex(sympy.sympify(term))}" for relation, term in part.steps)
    return rf"\({sympy.latex(sympy.sympify(part.first))}{''.join(steps)}\)"


def text(line: d.Line) -> str:
    return "".join(map(inline, line))


def org(block: d.Block, depth: int = 1) -> Iterator[str]:
    match block:
        case d.Section(title, blocks):
            yield f"{'*' * depth} {text(title)}"
            yield from (piece for inner in blocks for piece in org(inner, depth + 1))
        case d.Paragraph(parts):
            yield text(parts)
        case d.Equation(math):
            yield inline(math)
        case d.Bullets(items):
            yield "\n".join(f"- {text(item)}" for item in items)
        case d.Grid(header, rows):
            yield "\n".join(f"| {' | '.join(map(text, row))} |" for row in (header, *rows))
        case d.TreeFigure(tree):
            yield f"#+begin_example\n{pt.render('text', tree)}#+end_example"


page = pt.explain(pt.grow(pt.Recipe(criterion="gini"), pt.datasets.golf()))
print(f"#+title: {page.title}", *(piece for b in page.blocks for piece in org(b)), sep="\n\n")
