"""Weka's ARFF format, dense or sparse."""

import re
from collections.abc import Iterator

import numpy as np
from attrs import frozen

from purtree._errors import PurtreeError, quoted
from purtree._readers.sources import Source, Style, refuse_width
from purtree._table.arrays import objects

_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|%.*|[{},'"]|[^\s{},%'"][^\s{},%]*""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_NUMERIC = ("numeric", "real", "integer")


@frozen
class _Attribute:
    name: str
    kind: str
    values: tuple[str, ...] | None = None

    @property
    def zero(self) -> str | None:
        """What a sparse row means by leaving this attribute out."""
        return "0" if self.kind in _NUMERIC else self.values[0] if self.values else None


def is_arff(name: str, text: str) -> bool:
    begins = re.match(r"(?i)(?:\s++|%.*+)*+@(?:relation|attribute)\s", text)
    return bool(begins) or (name.lower().endswith(".arff") and bool(text.strip()))


def read_arff(name: str, text: str) -> Source:
    lines = _lines(name, text)
    attributes = _attributes(name, lines)
    refuse_width(name, len(attributes))
    numbered = [(line, _row(f"{name}, line {line}", tokens, attributes)) for line, tokens in lines]
    columns = [objects([row[i] for _, row in numbered]) for i in range(len(attributes))]
    return Source(
        [attribute.name for attribute in attributes],
        columns,
        np.arange(1, len(numbered) + 1),
        name,
        np.array([line for line, _ in numbered], dtype=int),
        categories={a.name: a.values for a in attributes if a.kind in ("nominal", "string")},
        numeric=frozenset(a.name for a in attributes if a.kind in _NUMERIC),
        style=Style(decimal=".", keep_case=True),
    )


def _lines(name: str, text: str) -> Iterator[tuple[int, list[str]]]:
    for line, whole in enumerate(text.split("\n"), 1):
        tokens = [token for token in _TOKEN.findall(whole) if token[0] != "%"]
        if "'" in tokens or '"' in tokens:
            raise PurtreeError(f"{name}, line {line}: a quote is not closed. Close it.")
        if tokens:
            yield line, tokens


def _text(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1])


def _attributes(name: str, lines: Iterator[tuple[int, list[str]]]) -> list[_Attribute]:
    """The declarations. It leaves `lines` at the first row."""
    attributes: list[_Attribute] = []
    for line, (keyword, *rest) in lines:
        place = f"{name}, line {line}"
        if keyword.lower() == "@data" and attributes:
            return attributes
        if keyword.lower() == "@attribute" and len(rest) > 1:
            attributes.append(_attribute(place, _text(rest[0]), rest[1:]))
        elif keyword.lower() != "@relation":
            raise PurtreeError(
                f"{place}: expected @attribute with a name and a type, not {quoted(keyword)}."
            )
    raise PurtreeError(f"{name} has no @data line. Put one above the rows.")


def _attribute(place: str, name: str, tokens: list[str]) -> _Attribute:
    if tokens[0] == "{" and tokens[-1] == "}":
        return _Attribute(name, "nominal", tuple(_text(t) for t in tokens[1:-1] if t != ","))
    if tokens[0].lower() not in (*_NUMERIC, "string", "date"):
        raise PurtreeError(
            f"{place}: {quoted(name)} has the type {quoted(' '.join(tokens))}, which is not read. "
            "Use numeric, string, date or a list of values in braces."
        )
    return _Attribute(name, tokens[0].lower())


def _row(place: str, tokens: list[str], attributes: list[_Attribute]) -> list[str | None]:
    tokens = [token for token in tokens if token != ","]
    if "{" in tokens[1:]:
        raise PurtreeError(
            f"{place}: a row's weight in braces is not read. "
            "Put the weights in a numeric attribute, and name it with weight= (--weight)."
        )
    if tokens[:1] == ["{"]:
        return _sparse_row(place, tokens, attributes)
    if len(tokens) != len(attributes):
        raise PurtreeError(
            f"{place} has {len(tokens)} values, but there are {len(attributes)} attributes. "
            "Write ? for a missing value, and quote one that has spaces."
        )
    return list(map(_cell, tokens))


def _sparse_row(place: str, tokens: list[str], attributes: list[_Attribute]) -> list[str | None]:
    row, indexes = [attribute.zero for attribute in attributes], tokens[1:-1:2]
    valid = all(re.fullmatch("[0-9]{1,9}", index) and int(index) < len(row) for index in indexes)
    if not valid or tokens[-1] != "}" or len(tokens) % 2:
        raise PurtreeError(
            f"{place}: a sparse row is {{index value, …}}, with indexes from 0 to {len(row) - 1}."
        )
    for index, token in zip(map(int, indexes), tokens[2:-1:2], strict=True):
        row[index] = _cell(token)
    return row


def _cell(token: str) -> str | None:
    return None if token == "?" else _text(token)
