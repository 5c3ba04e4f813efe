"""Maths as MathML. Browsers do not break it, so each unbreakable piece is an element of its own."""

from html import escape
from typing import assert_never

from purtree._derivations.document import Math
from purtree._formats.pages.breaking import Measure, pieces
from purtree._formats.pages.fitting import PIECE
from purtree._formats.pages.notation import (
    Box,
    Bracket,
    Digits,
    Fenced,
    Radical,
    Row,
    Scripted,
    Sign,
    Stacked,
    Word,
    is_tall,
    sides,
)

_PHONE = Measure(PIECE + 3)
_THIN = '<mspace width="0.17em"></mspace>'


def side_spans(math: Math, *, large: bool) -> list[str]:
    """A span for each side of the chain. A line breaks between sides before it breaks in one."""
    start = '<math displaystyle="true">' if large else "<math>"
    return [
        '<span class="pt-side">'
        + "<wbr/>".join(f"{start}{_boxes(piece)}</math>" for piece in pieces(_PHONE, side))
        + "</span>"
        for side in sides(math)
    ]


def _boxes(boxes: Row) -> str:
    parts = []
    for before, box, after in zip((None, *boxes), boxes, (*boxes[1:], None), strict=False):
        if _is_function(box):
            lead = "" if before is None or isinstance(before, Sign | Bracket) else _THIN
            parts.append(lead + _box(box) + ("" if isinstance(after, Fenced) else _THIN))
        else:
            parts.append(_box(box))
    return "".join(parts)


def _is_function(box: Box) -> bool:
    base = box.base if isinstance(box, Scripted) else box
    return isinstance(base, Sign) and base.role == "function"


def _row(boxes: Row) -> str:
    return _box(boxes[0]) if len(boxes) == 1 else f"<mrow>{_boxes(boxes)}</mrow>"


def _box(box: Box) -> str:
    match box:
        case Digits(text):
            return f"<mn>{escape(text)}</mn>"
        case Word(text):
            return f"<mi>{text}</mi>" if box.italic else f"<mtext>{_spaced(escape(text))}</mtext>"
        case Sign():
            return _sign(box)
        case Bracket(text, tall):
            size = 'stretchy="true" minsize="2em"' if tall else 'stretchy="false"'
            return f'<mo {size} lspace="0" rspace="0">{text}</mo>'
        case Fenced(inside):
            mo = "<mo>" if is_tall(inside) else '<mo stretchy="false">'
            return f"<mrow>{mo}(</mo>{_boxes(inside)}{mo})</mo></mrow>"
        case Stacked(top, bottom):
            return f"<mfrac>{_row(top)}{_row(bottom)}</mfrac>"
        case Radical(inside):
            return f"<msqrt>{_boxes(inside)}</msqrt>"
        case Scripted(base, below, above):
            tag = "msubsup" if below and above else "msub" if below else "msup"
            tag = "munder" if base == Sign("∑", "function") else tag
            scripts = "".join(_row(script) for script in (below, above) if script)
            return f"<{tag}>{_box(base)}{scripts}</{tag}>"
    assert_never(box)


def _spaced(text: str) -> str:
    """MathML drops a space at the end of a word."""
    return text[:-1] + "\u00a0" if text.endswith(" ") else text


def _sign(sign: Sign) -> str:
    match sign:
        case Sign("∑" | "/"):
            return f'<mo lspace="0" rspace="0">{sign.text}</mo>'
        case Sign(text, "function"):
            return f"<mi>{text}</mi>"
        case Sign(text, "prefix"):
            return f'<mo form="prefix">{text}</mo>'
    # First in its piece, a sign would be taken for a prefix and lose its space.
    return f'<mo form="infix">{escape(sign.text)}</mo>'
