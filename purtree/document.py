"""The blocks of a `Document`, to read a derivation as data or to build a page of your own.

Every string in them is plain text. `sympy.sympify` takes any `Term`.
"""

from purtree._document.blocks import (
    Block,
    Bullets,
    Code,
    Document,
    Equation,
    Grid,
    ImpurityCurves,
    Inline,
    Line,
    Link,
    Math,
    Paragraph,
    Partition,
    Plot,
    Section,
    Strong,
    TreeFigure,
)
from purtree._exact.terms import Term

__all__ = [
    "Block",
    "Bullets",
    "Code",
    "Document",
    "Equation",
    "Grid",
    "ImpurityCurves",
    "Inline",
    "Line",
    "Link",
    "Math",
    "Paragraph",
    "Partition",
    "Plot",
    "Section",
    "Strong",
    "Term",
    "TreeFigure",
]
