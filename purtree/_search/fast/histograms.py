"""The sums of the rows that share a value, for many nodes and features at once."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TypeAlias

import numpy as np
from attrs import astuple, frozen

from purtree._search.fast.integer_sums import Ledger
from purtree._table.arrays import Array, Mask

_Entries: TypeAlias = tuple[Array, Array, Array, Array]  # sizes, least, code and sums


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
    """A *group* is one feature at one node. It has an entry for each known value, in order.

    An entry may instead be a run of values, from `least` to `code`, that no best cut divides.
    """

    feature: Array  # (groups,)
    node: Array  # (groups,)
    sizes: Array  # (groups,) entries in each
    known: Array  # (planes, groups) sums of the rows that have a value
    missing: Array  # (planes, groups) and of those that do not
    least: Array  # (entries,)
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
            self.least.compress(entries),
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


def histogram(
    ledger: Ledger, features: Array, codes: Array, values: int, *, runs: bool
) -> Histogram:
    """`codes` is (features, rows): 0 for missing, else 1 + the column's code, below `values`.

    With `runs`, neighbouring values whose rows are all of one class may share an entry.
    """
    rows = len(ledger.index)
    if 2 * values <= rows and ledger.nodes * values <= 2 * rows:
        sizes, least, code, sums = _by_counting(ledger, codes, values)
    else:
        sizes, least, code, sums = _by_sorting(ledger, codes, values, runs)
    node = np.tile(np.arange(ledger.nodes), len(features))
    totals = ledger.totals.take(node, axis=1)
    missing = np.zeros_like(totals)
    starts = starts_of(sizes)
    lacking = code[starts] == 0
    if lacking.any():
        missing[:, lacking] = sums[:, starts[lacking]]
        known = code > 0
        sizes, least, code = sizes - lacking, least[known], code[known]
        sums = sums.compress(known, axis=1)
    feature = features.repeat(ledger.nodes)
    return Histogram(feature, node, sizes, totals - missing, missing, least - 1, code - 1, sums)


def _by_counting(ledger: Ledger, codes: Array, values: int) -> _Entries:
    sums = ledger.count(codes, values)
    present = np.asarray(sums.any(axis=0))
    entries = np.flatnonzero(present)
    sizes = present.reshape(-1, values).sum(axis=1)
    code = entries - np.arange(0, len(present), values).repeat(sizes)
    return sizes, code, code, sums.take(entries, axis=1).astype(ledger.totals.dtype)


def _by_sorting(ledger: Ledger, codes: Array, values: int, runs: bool) -> _Entries:
    # Node, value and kind are packed in one word: sorting words is far quicker than argsort.
    kind_bits, code_bits = int(ledger.kinds.max()).bit_length(), values.bit_length()
    word = np.int32 if ledger.nodes << code_bits << kind_bits <= 1 << 31 else np.int64
    keys = np.left_shift(codes, kind_bits, dtype=word)
    keys |= (ledger.node << code_bits << kind_bits | ledger.kinds).astype(word, copy=False)
    keys.sort(axis=1)
    kinds = (keys & ((1 << kind_bits) - 1)).ravel()
    code = (keys >> kind_bits & ((1 << code_bits) - 1)).ravel()
    sums, sizes = ledger.of_kinds(kinds), np.tile(ledger.sizes, len(codes))

    last = np.ones(len(code), dtype=bool)  # of an entry
    np.not_equal(code[:-1], code[1:], out=last[:-1])
    if runs:
        alone = last & (code > 0)  # the only row with its value
        alone[1:] &= last[:-1]
        last[:-1] &= ~(alone[:-1] & alone[1:] & (kinds[:-1] == kinds[1:]))
    last[sizes.cumsum() - 1] = True
    if last.all():
        return sizes, code, code, sums
    ends = np.flatnonzero(last)
    # The running sums may wrap around, but their differences are small and come out right.
    added = sums.cumsum(axis=1, dtype=ledger.totals.dtype).take(ends, axis=1)
    added[:, 1:] -= added[:, :-1].copy()
    firsts = np.concatenate([[0], ends[:-1] + 1])
    sizes = np.diff(ends.searchsorted(sizes.cumsum()), prepend=0)
    return sizes, code.take(firsts), code.take(ends), added
