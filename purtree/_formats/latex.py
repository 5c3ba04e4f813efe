"""A document as LaTeX for a plain TeX Live: whole, or as a fragment for an author's own file."""

from collections.abc import Iterable
from itertools import groupby
from typing import assert_never

from attrs import evolve, frozen

from purtree._derivations.document import (
    Block,
    Bullets,
    Code,
    Document,
    Equation,
    Grid,
    Inline,
    Line,
    Link,
    Math,
    Paragraph,
    Plot,
    Section,
    Strong,
    TreeFigure,
)
from purtree._formats.breaking import Measure, breakable, display, pieces
from purtree._formats.fitting import PIECE, Fitted, fit, has_tall_maths
from purtree._formats.latex_math import aligned_lines, tex
from purtree._formats.latex_text import escape, latex_width
from purtree._formats.notation import sides, starts_with
from purtree._formats.pictures import plot_tikz, tree_tikz
from purtree._trees.phrases import visible

_PACKAGES = r"\usepackage{amsmath,array,booktabs,longtable,tikz}"
_WHOLE = r"""\documentclass[11pt,a4paper,fleqn]{article}
\usepackage[T1]{fontenc}
\usepackage{lmodern}
\usepackage[margin=25mm]{geometry}
%s
\usepackage{parskip}
\usepackage[hidelinks]{hyperref}
\allowdisplaybreaks
\setlength{\mathindent}{1.5em}
\setlength{\emergencystretch}{5em}
\raggedbottom

\begin{document}

%s

\end{document}
"""
_FRAGMENT = r"""%% The preamble needs \usepackage[T1]{fontenc} and
%% %s

%s
"""
# The width of a line in ems: of our own page, and of the standard classes at any size.
_OWN_ROOM, _GUEST_ROOM = 41.5, 32.5
_MARGIN = 2.5  # beside an equation
_HEADINGS = (r"\subsection*", r"\subsubsection*")
_TALLEST = 18  # lines, for a table that is kept on one page


def document_latex(document: Document, *, fragment: bool = False) -> str:
    page = _Page(Measure(_GUEST_ROOM if fragment else _OWN_ROOM, latex_width), links=not fragment)
    body = (
        f"\\section*{{\\raggedright {_text(document.title)}}}\n\n{page.blocks(document.blocks, 0)}"
    )
    return (_FRAGMENT if fragment else _WHOLE) % (_PACKAGES, body)


def _text(text: str) -> str:
    return r"\allowbreak{}".join(map(escape, breakable(visible(text))))


@frozen
class _Page:
    measure: Measure
    links: bool

    def blocks(self, blocks: Iterable[Block], level: int) -> str:
        text = ""
        for is_maths, group in groupby(blocks, lambda block: isinstance(block, Equation)):
            if is_maths:  # A blank line before a display would set an empty line above it.
                text += "\n" + self._equations([e.math for e in group if isinstance(e, Equation)])
            else:
                text += "".join("\n\n" + self._block(block, level) for block in group)
        return text.lstrip("\n")

    def _block(self, block: Block, level: int) -> str:
        match block:
            case Paragraph(parts):
                return self._line(parts)
            case Equation(math):
                return self._equations([math])
            case Bullets(items):
                lines = [rf"\item {self._line(item)}" for item in items]
                return _environment("itemize", lines) if items else ""
            case Grid():
                return "\n\n".join(map(self._table, fit(self.measure, block)))
            case TreeFigure():
                return _environment("center", [tree_tikz(block).rstrip()])
            case Plot():
                return _environment("center", [plot_tikz(block).rstrip()])
            case Section(title, blocks, anchor):
                target = rf"\hypertarget{{{anchor}}}{{}}" if anchor and self.links else ""
                heading = rf"{_HEADINGS[min(level, 1)]}{{\raggedright {target}{self._line(title)}}}"
                return f"{heading}\n\n{self.blocks(blocks, level + 1)}"
        assert_never(block)

    def _equations(self, chains: list[Math]) -> str:
        measure = evolve(self.measure, room=self.measure.room - _MARGIN)
        displays = [display(measure, math) for math in chains]
        if len(displays) == 1 and len(displays[0].lines) == 1:
            return rf"\[ {tex(escape, displays[0].left + displays[0].lines[0])} \]"
        # Chains share one alignment if the widest left side leaves room for every line.
        left = max(measure.width(chain.left) for chain in displays)
        shared = all(chain.left for chain in displays) and all(
            left + chain.width(measure) <= measure.room for chain in displays
        )
        groups = [displays] if shared else [[chain] for chain in displays]
        bodies = ([line for c in group for line in aligned_lines(escape, c)] for group in groups)
        return "\n".join(_environment("align*", [" \\\\\n".join(lines)]) for lines in bodies)

    def _table(self, fitted: Fitted) -> str:
        grid = fitted.grid
        columns = "".join(map(self._column, grid.align, fitted.widths))
        tall = any(has_tall_maths(cell) for row in grid.rows for cell in row)
        head = [self._row(grid.header, bold=True), r"\midrule"] if grid.header else []
        space = r" \addlinespace[0.45em]" if tall or any(fitted.widths) else ""
        rows = [
            self._row(row, bold=number in grid.marked, large=True)
            + (space if number + 1 < len(grid.rows) else "")
            for number, row in enumerate(grid.rows)
        ]
        if fitted.height > _TALLEST:
            lines = [r"\toprule", *head, r"\endhead", r"\bottomrule", r"\endfoot", *rows]
            return _environment("longtable", lines, f"{{{columns}}}")
        lines = [r"\toprule", *head, *rows, r"\bottomrule"]
        return _environment("center", [_environment("tabular", lines, f"{{{columns}}}")])

    def _column(self, side: str, width: float | None) -> str:
        if width is None:
            return side
        ragged = r"\raggedleft" if side == "r" else r"\raggedright"
        setting = rf"{ragged}\arraybackslash\lineskip=0.3em\lineskiplimit=0.1em\relax"
        return rf">{{{setting}}}p{{{width / self.measure.room:.3f}\linewidth}}"

    def _row(self, row: tuple[Line, ...], bold: bool, large: bool = False) -> str:
        cells = (self._line(cell, large) for cell in row)
        return " & ".join(rf"\textbf{{\boldmath {c}}}" if bold and c else c for c in cells) + r" \\"

    def _line(self, line: Line, large: bool = False) -> str:
        return "".join(self._inline(part, large) for part in line)

    def _inline(self, part: Inline, large: bool) -> str:
        match part:
            case str():
                return _text(part)
            case Math():
                return self._maths(part, large)
            case Strong(text):
                return rf"\textbf{{{_text(text)}}}"
            case Code(text):
                return rf"\texttt{{{_text(text)}}}"
            case Link(text, anchor):
                return rf"\hyperlink{{{anchor}}}{{{_text(text)}}}" if self.links else _text(text)
        assert_never(part)

    def _maths(self, math: Math, large: bool) -> str:
        """TeX breaks a formula after its signs. A piece that starts with none gets a break."""
        measure = evolve(self.measure, room=PIECE)
        body = ""
        for piece in (piece for side in sides(math) for piece in pieces(measure, side)):
            joint = " " if starts_with(piece, "relation", "sum") else r" \allowbreak "
            body += joint * bool(body) + tex(escape, piece)
        return rf"$\displaystyle {body}$" if large and has_tall_maths((math,)) else f"${body}$"


def _environment(name: str, lines: list[str], arguments: str = "") -> str:
    return "\n".join([rf"\begin{{{name}}}{arguments}", *lines, rf"\end{{{name}}}"])
