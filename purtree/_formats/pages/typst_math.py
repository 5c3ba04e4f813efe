"""Maths in Typst's notation. Users' text only ever goes in as a string literal."""

import re
from typing import assert_never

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
    starts_with,
)

_SIGNS = {"·": "dot.op", "∑": "sum", "/": "slash", ",": r"\,", "−": "-"}


def literal(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def formula(boxes: Row) -> str:
    text = ""
    for before, box in zip((None, *boxes), boxes, strict=False):
        # Typst would print a space that stands beside a word.
        worded = any(isinstance(b, Word) and not b.italic for b in (before, box))
        tight = worded and not isinstance(box, Sign) and text.endswith((")", "(", "["))
        text += ("" if tight or not text else " ") + _box(box)
    return text


def continued(boxes: Row) -> str:
    """As `formula`, for boxes that go on from others: a leading minus keeps the space of one."""
    return ('"" ' if starts_with(boxes, "relation", "sum", "product") else "") + formula(boxes)


def _box(box: Box) -> str:
    match box:
        case Digits(text) if re.fullmatch(r"[0-9]+(\.[0-9]+)?", text):
            return text
        case Word(text) if box.italic:
            return text
        case Digits(text) | Word(text):
            return f"upright({literal(text)})"
        case Sign("−", "prefix"):
            return 'class("unary", -)'
        case Sign(text):
            return _SIGNS.get(text, text)
        case Bracket(text, tall):
            return f"stretch(\\{text}, size: #2.2em)" if tall else f"\\{text}"
        case Fenced(inside):
            body = formula(inside)
            return rf"lr(\( {body} \))" if is_tall(inside) else rf"lr(\( {body} \), size: #1em)"
        case Stacked(top, bottom):
            return f"frac({formula(top)}, {formula(bottom)})"
        case Radical(inside):
            return f"sqrt({formula(inside)})"
        case Scripted(base, below, above):
            scripts = (f", {at}: {formula(s)}" for at, s in (("b", below), ("t", above)) if s)
            return f"attach({_box(base)}{''.join(scripts)})"
    assert_never(box)
