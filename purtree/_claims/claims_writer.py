"""The parts of a claims file, written as TOML."""

import re
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from purtree._claims.claim import Claim
from purtree._exact.rationals import exact_text
from purtree._table.columns import MISSING, Column
from purtree._table.scales import Ranks
from purtree._table.table import Table

_USUAL = {"feature": None, "where": None, "threshold": None, "subset": None, "base": 2, "ddof": 0}


def table_entries(table: Table) -> tuple[dict[str, Any], dict[str, list[str]]]:
    """The keys that say how to read the table, and its columns for [data]."""
    columns = [column for column in table.columns if column not in table.ignored]
    reading: dict[str, Any] = {
        "target": table.target.name,
        "categorical": [column.name for column in columns if not column.numeric],
        "missing_values": [""],
    }
    if ordinal := [column.name for column in columns if column.scale]:
        order = {c.name: c.scale.values for c in columns if isinstance(c.scale, Ranks)}
        reading |= {"ordinal": ordinal, "order": order}
    weight = {} if table.weight is None else {"weight": table.weight.name}
    return reading | weight, {column.name: _cells(column) for column in columns}


def _cells(column: Column) -> list[str]:
    return ["" if code == MISSING else str(column.label(code)) for code in column.codes.tolist()]


def claim_entry(claim: Claim) -> dict[str, object]:
    """The keys that name a figure of a node."""
    given = {key: value for key, usual in _USUAL.items() if (value := getattr(claim, key)) != usual}
    return {"quantity": claim.quantity, **given}


def _escaped(character: str) -> str:
    if character in '"\\':
        return f"\\{character}"
    return character if character.isprintable() else f"\\U{ord(character):08X}"


def _value(value: object) -> str:
    if isinstance(value, Mapping):
        return f"{{ {', '.join(lines({key: item}) for key, item in value.items())} }}"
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
