"""Random choices that are the same on every platform, in every process and in any order."""

import struct
from collections.abc import Iterator, Sequence
from hashlib import sha256
from itertools import count
from typing import TypeVar

T = TypeVar("T")


def stream(seed: int, *context: int | str) -> Iterator[int]:
    """Endless 64-bit numbers: SHA-256 of "seed/context…/block" for block 0, 1, …, big-endian."""
    prefix = "/".join(map(str, (seed, *context)))
    for block in count():
        yield from struct.unpack(">4Q", sha256(f"{prefix}/{block}".encode()).digest())


def sample(size: int, items: Sequence[T], numbers: Iterator[int]) -> list[T]:
    """`size` of the items, or all, without replacement: the start of a Fisher–Yates shuffle."""
    pool = list(items)
    for i in range(min(size, len(pool))):
        j = i + next(numbers) % (len(pool) - i)
        pool[i], pool[j] = pool[j], pool[i]
    return pool[:size]
