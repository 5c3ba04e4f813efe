"""The sums of the rows that share a value, for many nodes and features at once."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np
from attrs import astuple, frozen

from purtree._learning.ledger import Ledger
from purtree._tables.arrays import Array, Mask


def starts_of(sizes: Array) -> Array:
    """Where each run begins, when runs of these sizes lie end to end."""
    return sizes.cumsum() - sizes  # type: ignore[no-any-return]


def ranks_within(sizes: Array) -> Array:
    """0, 1, … within each run.

    >>> ranks_within(np.array([2, 3])).tolist()
    [0, 1, 0, 1, 2]
    """
    return np.arange(sizes.sum()) - starts_of(sizes).repeat(sizes)


@frozen(eq=False, slots=False)
class Histogram:
    """A *group* is one feature at one node. It has an entry for each known value, in order."""

    feature: Array  # (groups,)
    node: Array  # (groups,)
    sizes: Array  # (groups,) entries in each
    known: Array  # (planes, groups) sums of the rows that have a value
    missing: Array  # (planes, groups) and of those that do not
    code: Array  # (entries,)
    sums: Array  # (planes, entries)

    @cached_property
    def starts(self) -> Array:
        return starts_of(self.sizes)

    @cached_property
    def has_missing(self) -> Mask:
        return self.missing.any(axis=0)  # type: ignore[return-value]

    def select(self, groups: Mask) -> "Histogram":
        if groups.all():
            return self
        entries = groups.repeat(self.sizes)
        return Histogram(
            self.feature[groups],
            self.node[groups],
            self.sizes[groups],
            self.known.compress(groups, axis=1),
            self.missing.compress(groups, axis=1),
            self.code.compress(entries),
            self.sums.compress(entries, axis=1),
        )


def merged(histograms: Iterable[Histogram], entries: int) -> Iterator[Histogram]:
    """Joins small histograms until they have about this many entries, to save numpy's overhead."""
    waiting: list[Histogram] = []
    for part in histograms:
        waiting.append(part)
        if sum(len(h.code) for h in waiting) * 2 >= entries:
            yield _joined(waiting)
            waiting = []
    if waiting:
        yield _joined(waiting)


def _joined(parts: list[Histogram]) -> Histogram:
    if len(parts) == 1:
        return parts[0]
    arrays = zip(*(astuple(part, recurse=False) for part in parts), strict=True)
    return Histogram(*(np.concatenate(same, axis=-1) for same in arrays))


def histogram(ledger: Ledger, features: Array, codes: Array, values: int) -> Histogram:
    """`codes` is (features, rows): 0 for missing, else 1 + the column's code, below `values`."""
    few_values = ledger.nodes * values <= 2 * len(ledger.index)
    sizes, code, sums = (_by_counting if few_values else _by_sorting)(ledger, codes, values)
    node = np.tile(np.arange(ledger.nodes), len(features))
    totals = ledger.totals.take(node, axis=1)
    missing = np.zeros_like(totals)
    starts = starts_of(sizes)
    lacking = code[starts] == 0
    if lacking.any():
        missing[:, lacking] = sums[:, starts[lacking]]
        sizes, sums, code = sizes - lacking, sums.compress(code > 0, axis=1), code[code > 0]
    feature = features.repeat(ledger.nodes)
    return Histogram(feature, node, sizes, totals - missing, missing, code - 1, sums)


def _by_counting(ledger: Ledger, codes: Array, values: int) -> tuple[Array, Array, Array]:
    groups = len(codes) * ledger.nodes
    first_cells = np.arange(0, groups * values, ledger.nodes * values)[:, None]
    sums = ledger.count(codes + first_cells, values, groups * values)
    present = sums.any(axis=0)
    entries = np.flatnonzero(present)
    sizes = present.reshape(groups, values).sum(axis=1)
    code = entries - np.arange(0, groups * values, values).repeat(sizes)
    return sizes, code, sums.take(entries, axis=1).astype(ledger.totals.dtype)


def _by_sorting(ledger: Ledger, codes: Array, values: int) -> tuple[Array, Array, Array]:
    # Node, value and kind are packed in one word: sorting words is far quicker than argsort.
    kinds = ledger.kinds
    kind_bits, code_bits = int(kinds.max()).bit_length(), values.bit_length()
    word = np.int32 if ledger.nodes << code_bits << kind_bits <= 1 << 31 else np.int64
    keys = np.left_shift(codes, kind_bits, dtype=word)
    keys |= (ledger.node << code_bits << kind_bits | kinds).astype(word, copy=False)
    keys.sort(axis=1)
    sums = ledger.of_kinds((keys & ((1 << kind_bits) - 1)).ravel())
    keys >>= kind_bits

    last = np.ones(keys.shape, dtype=bool)  # of a run of equal values
    np.not_equal(keys[:, :-1], keys[:, 1:], out=last[:, :-1])
    code = (keys & ((1 << code_bits) - 1)).ravel()
    sizes = np.tile(np.bincount(ledger.node), len(codes))
    if last.all():
        return sizes, code, sums
    ends = np.flatnonzero(last)
    sizes = np.diff(ends.searchsorted(sizes.cumsum()), prepend=0)
    # The running sums may wrap around, but their differences are small and come out right.
    runs = sums.cumsum(axis=1, dtype=ledger.totals.dtype).take(ends, axis=1)
    runs[:, 1:] -= runs[:, :-1].copy()
    return sizes, code.take(ends), runs
