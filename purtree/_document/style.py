"""How working is written: the reader's options."""

from numbers import Integral
from typing import Literal

from attrs import frozen

from purtree._criteria.criterion import Impurity
from purtree._document.notation import Notation
from purtree._errors import PurtreeError, quoted, suggestion
from purtree._exact.reals import LN2, Number

MAX_DECIMALS = 100


@frozen
class Style:
    """With `full` off, results are given without the arithmetic that leads to them."""

    decimals: int = 3
    full: bool = True
    base: Literal[2, "e"] = 2
    notation: Notation = Notation()

    def scaled(self, kind: Impurity | None, value: Number) -> Number:
        """An impurity or a gain in the reader's units. The trail keeps entropies in bits."""
        return value * LN2 if kind and kind.in_bits and self.base == "e" else value


def style_of(decimals: object = 3, working: object = "full", units: object = "bits") -> Style:
    """The style that a caller's options ask for."""
    whole = isinstance(decimals, Integral) and not isinstance(decimals, bool)
    if not (whole and isinstance(decimals, Integral) and 0 <= int(decimals) <= MAX_DECIMALS):
        raise PurtreeError(
            f"decimals= (--decimals) must be a whole number from 0 to {MAX_DECIMALS}, "
            f"not {quoted(decimals)}."
        )
    _require_word("working", working, ("full", "brief"))
    _require_word("units", units, ("bits", "nats"))
    return Style(int(decimals), working == "full", 2 if units == "bits" else "e")


def _require_word(option: str, given: object, words: tuple[str, ...]) -> None:
    if not isinstance(given, str) or given not in words:
        raise PurtreeError(
            f"{option}= (--{option}) cannot be {quoted(given)}. {suggestion(given, words)}"
        )
