"""Rows in the order of each feature. They are sorted once, and then only partitioned.

A stable partition keeps that order within each branch, and costs the same on any processor.
"""

import numpy as np

from purtree._search.fast.integer_sums import Ledger
from purtree._table.arrays import Array, ranks_within, slices, starts_of

_MOST_BRANCHES = 3  # each takes a pass over the rows, so with more it is quicker to sort again


def sorted_by_code(node: Array, codes: Array, tags: Array) -> tuple[Array, Array]:
    """The (features, rows) `codes` in order within each node, and each row's tag beside them."""
    # Node, code and tag are packed in one word: sorting words is far quicker than argsort.
    tag_bits, code_bits = int(tags.max()).bit_length(), int(codes.max()).bit_length()
    word = np.int32 if int(node[-1] + 1) << code_bits << tag_bits < 1 << 31 else np.int64
    keys = np.left_shift(codes, tag_bits, dtype=word)
    keys |= (node << code_bits << tag_bits | tags).astype(word, copy=False)
    keys.sort(axis=1)
    return keys >> tag_bits & ((1 << code_bits) - 1), keys & ((1 << tag_bits) - 1)


def _shortened(array: Array, width: int) -> Array:
    """A view, until a copy would free a good part of the memory."""
    whole, part = array if array.base is None else array.base, array[:, :width]
    return part.copy() if 4 * part.size < 3 * whole.size else part


class Presort:
    """Holds one level: for each feature, the rows of each node in a stretch of their own."""

    def __init__(self, codes: Array, block: int) -> None:
        self._codes, self._block = codes, block
        self._rows = np.empty((len(codes), 0), dtype=np.int32)
        self._ranks = codes[:, :0]  # their codes, which are slow to look up out of order
        self._start = np.full(codes.shape[1], -1)  # of the stretch that each row is in

    def advance(self, index: Array, sizes: Array) -> Array:
        """Moves on to nodes of these sizes, which share no row. Gives where each one's rows lie."""
        starts, above = starts_of(sizes), self._start.take(index)
        parent = above[starts]
        by_parent = parent.argsort(kind="stable")
        parent_in_turn = parent[by_parent]
        turn = np.arange(len(sizes)) - parent_in_turn.searchsorted(parent_in_turn)
        is_nested = parent_in_turn[0] >= 0 and (above == parent.repeat(sizes)).all()
        if is_nested and turn.max() < _MOST_BRANCHES:
            branch = np.empty(len(sizes), dtype=np.int8)
            branch[by_parent] = turn
            self._partition(index, branch.repeat(sizes))
            lying = by_parent[turn.argsort(kind="stable")]  # all first branches, then all second
            starts[lying] = starts_of(sizes[lying])
        else:
            node = np.arange(len(sizes)).repeat(sizes)
            self._rows = np.empty((len(self._codes), len(index)), dtype=np.int32)
            self._ranks = np.empty(self._rows.shape, dtype=self._codes.dtype)
            for block in slices(len(self._codes), self._block // len(index)):
                codes = self._codes[block].take(index, axis=1)
                self._ranks[block], self._rows[block] = sorted_by_code(node, codes, index)
        self._start.fill(-1)
        self._start[index] = starts.repeat(sizes)
        return starts

    def _partition(self, index: Array, branch: Array) -> None:
        branch_of = np.full(len(self._start), -1, dtype=np.int8)
        branch_of[index] = branch
        branches = range(branch.max() + 1)
        for block in slices(len(self._rows), self._block // self._rows.shape[1]):
            goes = branch_of.take(self._rows[block]).ravel()
            parts = [
                (goes == b).nonzero()[0].reshape(block.stop - block.start, -1) for b in branches
            ]
            moves = np.concatenate(parts, axis=1)
            for array in (self._rows, self._ranks):
                array[block, : len(index)] = array[block].take(moves)
        self._rows = _shortened(self._rows, len(index))
        self._ranks = _shortened(self._ranks, len(index))

    def places(self, ledger: Ledger) -> Array | slice:
        """Where the rows of some of the level's nodes lie."""
        starts = self._start[ledger.index[ledger.starts]]
        if (starts - starts[0] == ledger.starts).all():
            return slice(starts[0], starts[0] + len(ledger.index))
        return np.asarray(starts.repeat(ledger.sizes) + ranks_within(ledger.sizes))

    def sorted(self, ledger: Ledger, block: slice, places: Array | slice) -> tuple[Array, Array]:
        """What `sorted_by_code` would give for these features, with the ledger's kinds as tags."""
        return self._ranks[block, places], ledger.kind_of_row.take(self._rows[block, places])
