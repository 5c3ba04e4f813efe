"""Containers that cannot change."""

import gc
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from itertools import repeat
from typing import Any, TypeVar

from attrs import fields

K = TypeVar("K")
V = TypeVar("V")


def as_tuple(items: Iterable[Any]) -> tuple[Any, ...]:
    """For a field of a frozen value, which must keep no list and no one-shot iterator."""
    return tuple(items)


def deep_tuple(items: Iterable[Any]) -> tuple[Any, ...]:
    """The same, for items that may be lists themselves. A lone string is one item."""
    if isinstance(items, str):
        return (items,)
    return tuple(deep_tuple(item) if isinstance(item, list | tuple) else item for item in items)


def in_bulk(cls: type[V], count: int, /, **columns: Iterable[Any]) -> list[V]:
    """Values of an attrs class, from a column for each field that is not left at its default.

    Nothing is converted or checked. So it is several times as quick as the constructor, for a
    search whose results need neither.
    """
    made = list(map(object.__new__, repeat(cls, count)))
    for name, set_field, default in _setters(cls):  # type: ignore[arg-type]
        any(map(set_field, made, columns.get(name, default)))  # each gives None
    return made


@cache
def _setters(cls: type) -> list[tuple[str, Any, Iterator[Any]]]:
    return [(f.alias, getattr(cls, f.name).__set__, repeat(f.default)) for f in fields(cls)]


@contextmanager
def without_collection() -> Iterator[None]:
    """Holds off the cycle collector, for work that makes many lasting values and no cycle.

    Its passes over a growing forest would find nothing, and take as long as the growth.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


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


def _brief(value: Any) -> str:
    """An exact result can run to thousands of digits or logarithms. Then its decimal is shown."""
    atoms = value.atoms() if hasattr(value, "evalf") else ()
    is_long = len(atoms) > 12 or any(getattr(atom, "q", 1).bit_length() > 200 for atom in atoms)
    return f"≈{value.evalf(6)}" if is_long else repr(value)
