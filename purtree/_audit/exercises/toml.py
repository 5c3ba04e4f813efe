"""The little TOML that keys and answer files are written in. Python only reads it."""

import re
from collections.abc import Mapping
from fractions import Fraction

from purtree._exact.rationals import exact_text


def _escaped(character: str) -> str:
    if character in '"\\':
        return f"\\{character}"
    return character if character.isprintable() else f"\\U{ord(character):08X}"


def _value(value: object) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(_value(str(item)) for item in value)}]"
    if isinstance(value, int):
        return str(value).lower()
    text = exact_text(value) if isinstance(value, Fraction) else str(value)
    return f'"{"".join(map(_escaped, text))}"'


def lines(entries: Mapping[str, object]) -> str:
    """Fractions, and the items of a list, are written as text.

    >>> print(lines({"a b": [1, 'x"'], "on": True}))
    "a b" = ["1", "x\\""]
    on = true
    """
    return "\n".join(
        f"{key if re.fullmatch('[A-Za-z0-9_-]+', key) else _value(key)} = {_value(value)}"
        for key, value in entries.items()
    )
