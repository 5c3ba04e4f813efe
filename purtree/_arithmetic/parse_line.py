"""A line of working, cut into its sides. Names and formulas are told from arithmetic."""

import re

from attrs import frozen

from purtree._arithmetic.parsing import parse_term
from purtree._arithmetic.typography import plain
from purtree._errors import PurtreeError
from purtree._exact.terms import Base, Term

_SCRIPT = r"[_^](?:\{(?:[^{}]|\{[^{}]*\})*\}|[+*-](?![\w(]))"
_ARGUMENTS = r"[(\[](?:[^()]|\^\([^()]*\))*[)\]]"
_NAME = rf"\\?[^\W\d_](?>{_SCRIPT}|[\w{{}}\\' ])*(?:{_ARGUMENTS})?"
_SYMBOL = r"\\sum|Σ|\b[^\W\d_]_\{?[a-z]|\b(?i:[eghi]|ent|entropy|gini|info)\((?! ?frac)[^\W\d]"
_FOREIGN = r"""["`]|\('|__"""  # program text, which is no formula
_ARROW = r"[=-]+>|[→⇒⟹∴]|\\(?:[rR]ightarrow|to|implies|therefore)(?![a-zA-Z])"
_REMARK = r"(?<=[0-9%)\]}]) #.*|(?<=[0-9%]) \([a-zA-Z][a-zA-Z .,]{2,}\)$"


@frozen
class Line:
    """The sides of a line that are arithmetic, and the text of each.

    A `named` line begins with a name, as in "E(S) = …", and one that `continues` with "=".
    """

    sides: tuple[Term, ...]
    texts: tuple[str, ...]
    named: bool
    continues: bool


def parse_line(text: str, base: Base = 2) -> Line:
    """A chain such as "E(S) = E(3,1) ≈ 0.811". A bare "log" has this `base`."""
    pieces = _sides(_as_equation(plain(text)))
    terms, texts, named = [], [], False
    for place, piece in enumerate(pieces):
        try:
            terms += [parse_term(piece, base)] if piece else []
            texts += [piece] if piece else []
        except PurtreeError:
            if len(pieces) == 1 or not _is_name(piece, first=place == 0):
                raise
            named = True
    if not terms and not named:
        raise PurtreeError("it has no arithmetic. Put the numbers in")
    return Line(tuple(terms), tuple(texts), named, continues=not pieces[0])


def _as_equation(text: str) -> str:
    """`text` without a closing remark, and with "=" for each arrow and for a name's colon."""
    text = plain(re.sub(_REMARK, "", text))  # again, since a unit or a full stop may now be last
    text = re.sub(_ARROW, "=", re.sub(f"^(?:{_ARROW})", "", text)).strip()
    return re.sub(rf"^(?!lambda\b)({_NAME}) ?:[ =]", r"\1 = ", text)


def _sides(text: str) -> list[str]:
    """Cuts at each "=" outside brackets: one inside belongs to a name, as in E(S | a = b)."""
    sides, depth = [""], 0
    for character in text.replace("==", "="):
        depth += (character in "([{") - (character in ")]}")
        if character in "=≈" and not depth:
            sides.append("")
        else:
            sides[-1] += character
    return [side.strip() for side in sides]


def _is_name(side: str, *, first: bool) -> bool:
    """Whether a side names the quantity, or is a formula that has no numbers yet."""
    if first and re.fullmatch(_NAME, side):
        return True
    has_symbols = re.search(_SYMBOL, side) or not re.search(r"(?<![\w^{])[0-9]", side)
    return bool(has_symbols and re.search(r"[^\W\d_]", side) and not re.search(_FOREIGN, side))
