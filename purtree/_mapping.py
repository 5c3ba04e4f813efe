"""A mapping that cannot change, for results such as probabilities."""

from collections.abc import Iterable, Iterator, Mapping
from numbers import Rational
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")


class FrozenMapping(Mapping[K, V]):
    """Reads, prints and compares like a dict, and can be hashed."""

    __slots__ = ("_items",)

    def __init__(self, items: Iterable[tuple[K, V]]) -> None:
        self._items = dict(items)

    def __getitem__(self, key: K) -> V:
        return self._items[key]

    def __iter__(self) -> Iterator[K]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __hash__(self) -> int:
        return hash(frozenset(self._items.items()))

    def __repr__(self) -> str:
        return "{" + ", ".join(f"{key!r}: {_brief(v)}" for key, v in self._items.items()) + "}"


def _brief(value: object) -> str:
    """Long boosting gives fractions of thousands of digits, which Python refuses to print."""
    if isinstance(value, Rational) and int(value.denominator).bit_length() > 200:
        return f"≈{int(value.numerator) / int(value.denominator):.6g}"
    return repr(value)
