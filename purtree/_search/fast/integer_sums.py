"""The rows of a batch of nodes as machine integers that numpy can add up exactly.

Each node's weights are put over one denominator, and a regression target over another, so every
statistic is a whole number. One too large for a machine word is cut into limbs, small enough that
the limbs of all the rows add up without a carry. An array of sums has a *plane* for each limb of
each statistic: (planes, …).
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, compress, pairwise
from math import lcm
from operator import floordiv
from typing import TypeAlias

import numpy as np
from attrs import frozen

from purtree._criteria.costs import Stakes
from purtree._criteria.tallies import AnyTally, Moments, Tally
from purtree._exact.rationals import Rational, ratio
from purtree._table.arrays import Array, integers, objects
from purtree._table.exact_array import Label
from purtree._tree.decision import Missing
from purtree._tree.recipe import aside
from purtree._tree.sample import Rows, Sample

Sums: TypeAlias = tuple[Rational, ...]


@frozen(eq=False)
class Amounts:
    """What each row adds to a tally: its weight or, in regression, w, w·y and w·y².

    y is measured up from `lowest`, so no amount is negative and no float sum cancels.
    """

    limbs: Array | None  # (limbs, rows), or None when every row adds 1
    widths: tuple[int, ...]  # limbs in each amount
    bits: int  # in a limb
    lowest: int = 0
    target_bits: int = 0


def amounts(data: Sample, index: Array, weights: Array | None, most_rows: int) -> Amounts:
    """`weights` is None if all are 1. No sum will have more than `most_rows` terms."""
    bits = 32 if most_rows < 1 << 21 else 16  # sums stay below 2^53, exact even in a double
    if data.labels is not None and weights is None and not data.stakes:
        return Amounts(None, (1,), bits)
    columns = [np.ones(len(index), dtype=object) if weights is None else weights]
    if data.stakes:
        columns = [columns[0] * objects(class_factors(data))[data.table.target.codes[index]]]
    lowest = target_bits = 0
    if data.labels is None:
        targets = data.targets[0][index]
        lowest = targets.min()
        y = targets - lowest
        target_bits = y.max().bit_length()
        columns += [weighted := columns[0] * y, weighted * y]
    limbs = [_limbs(column, bits) for column in columns]
    return Amounts(np.concatenate(limbs), tuple(map(len, limbs)), bits, lowest, target_bits)


def class_factors(data: Sample) -> list[int]:
    """What priors and costs multiply a row of each class by, as whole numbers. Empty if nothing."""
    weights = list(data.stakes.altered.values()) if data.stakes else []
    unit = lcm(*(weight.denominator for weight in weights))
    return [int(weight * unit) for weight in weights]


def _limbs(numbers: Array, bits: int) -> Array:
    width = max(1, -(-numbers.max().bit_length() // bits))
    size = width * bits // 8
    packed = b"".join([n.to_bytes(size, "little") for n in numbers.tolist()])
    return np.frombuffer(packed, f"<u{bits // 8}").reshape(-1, width).T.copy()


@frozen(eq=False)
class Layout:
    """How to read a column of planes back as exact sums, and as a node's tally."""

    spans: tuple[slice, ...]  # the planes of each statistic
    bits: int
    denominators: list[int]  # of each node's weights
    labels: tuple[Label, ...] | None
    classes: list[list[int]]  # each node counts only the classes that it has
    lowest: int
    target_denominator: int
    aside: Missing
    stakes: Stakes | None
    factors: list[int]  # that the classes' weights were multiplied by, if there are stakes

    def sums(self, planes: list[int]) -> Sums:
        if len(planes) == len(self.spans):
            return tuple(planes)
        bits = self.bits
        return tuple(
            [sum([limb << bits * k for k, limb in enumerate(planes[span])]) for span in self.spans]
        )

    def tally(self, node: int, sums: Sums) -> AnyTally:
        unit = self.denominators[node]
        if self.labels is None:
            (n, total, squares), lowest, y_unit = sums, self.lowest, self.target_denominator
            return Moments(
                ratio(n, unit),
                ratio(total + n * lowest, unit * y_unit),
                ratio(squares + (2 * total + n * lowest) * lowest, unit * y_unit * y_unit),
            )
        if self.factors:
            sums = tuple(map(floordiv, sums, self.factors))
        if unit != 1:
            sums = tuple([ratio(count, unit) for count in sums])
        if len(self.classes[node]) == len(self.labels):
            return Tally(self.labels, sums, stakes=self.stakes)
        counts: list[Rational] = [0] * len(self.labels)
        for place, count in zip(self.classes[node], sums, strict=False):
            counts[place] = count
        return Tally(self.labels, tuple(counts))


@frozen(eq=False, slots=False)
class Ledger:
    """The rows of some nodes, one node after another."""

    layout: Layout
    index: Array  # each row's place in the table
    node: Array  # each row's node
    slot: Array  # each row's class among its node's classes, or 0 in regression
    slots: int
    amounts: Amounts

    @property
    def nodes(self) -> int:
        return len(self.layout.denominators)

    @property
    def planes(self) -> int:
        return self.layout.spans[-1].stop  # type: ignore[no-any-return]

    @cached_property
    def sizes(self) -> Array:
        """(nodes,) rows in each"""
        return np.bincount(self.node)

    @cached_property
    def _slot_and_node(self) -> Array:
        return np.asarray(self.slot * self.nodes + self.node)

    def count(self, codes: Array, values: int) -> Array:
        """(planes, features × nodes × values) the sums of the rows with each code at each node.

        `codes` is (features, rows).
        """
        cells = self.slots * self.nodes * values
        where = codes + self._slot_and_node * values
        where[1:] += np.arange(cells, len(codes) * cells, cells)[:, None]
        limbs, size = self.amounts.limbs, len(codes) * cells
        amounts = [None] if limbs is None else np.tile(limbs, len(codes))
        sums = np.array([np.bincount(where.ravel(), x, size) for x in amounts], dtype=np.int64)
        by_slot = sums.reshape(len(sums), len(codes), self.slots, -1).transpose(2, 0, 1, 3)
        return by_slot.reshape(self.planes, -1)

    @cached_property
    def totals(self) -> Array:
        """(planes, nodes)"""
        totals = self.count(np.zeros((1, len(self.node)), np.int8), 1)
        return totals.astype(np.int32) if totals.max() < 1 << 30 else totals

    @cached_property
    def kinds(self) -> Array:
        """A small number for each row that fixes what it adds: its class, if weights are 1."""
        return self.slot if self.amounts.limbs is None else np.arange(len(self.index))

    def of_kinds(self, kinds: Array) -> Array:
        """(planes, rows) what rows of these kinds add."""
        if self.amounts.limbs is None:
            in_slot: Array = kinds == np.arange(self.slots, dtype=kinds.dtype)[:, None]
            return in_slot.view(np.uint8)
        return self._by_row.take(kinds, axis=1)

    @cached_property
    def _by_row(self) -> Array:
        in_slot = self.slot == np.arange(self.slots)[:, None]
        return np.reshape(in_slot[:, None, :] * self.amounts.limbs, (self.planes, -1))

    def statistic(self, which: int, sums: Array) -> Array:
        """One statistic of each column, exactly: as Python ints if it has several limbs."""
        limbs = sums[self.layout.spans[which]]
        if len(limbs) == 1:
            return limbs[0].astype(np.int64)  # type: ignore[no-any-return]
        places = objects([1 << self.layout.bits * k for k in range(len(limbs))])
        return places @ limbs.astype(object)  # type: ignore[no-any-return]

    def weights(self, sums: Array) -> Array:
        """The real weight of each column, exactly, over its node's denominator."""
        if factors := self.layout.factors:
            counts = (self.statistic(i, sums).astype(object) // n for i, n in enumerate(factors))
            return np.asarray(sum(counts))
        by_slot = sums.reshape(self.slots, -1, sums.shape[1])
        return self.statistic(0, by_slot.sum(axis=0))

    def units(self, weight: Rational) -> Array:
        """For each node, the least whole weight that is at least `weight`."""
        return integers([-(-weight * unit // 1) for unit in self.layout.denominators])


def open_ledger(
    data: Sample, whole: Amounts, nodes: Sequence[Rows], tallies: Sequence[AnyTally]
) -> Ledger:
    """`whole` are the amounts of the table's rows, which serve while no row is divided."""
    index = np.concatenate([rows.index for rows in nodes])
    node = np.repeat(np.arange(len(nodes)), [len(rows.index) for rows in nodes])
    if any(rows.parts is not None for rows in nodes):
        weights = np.concatenate([data.weights_of(rows)[0] for rows in nodes])
        here = amounts(data, index, weights, len(index))
    else:
        limbs = None if whole.limbs is None else whole.limbs.take(index, axis=1)
        here = Amounts(limbs, whole.widths, whole.bits, whole.lowest, whole.target_bits)

    classes: list[list[int]] = []
    slot, slots = np.zeros_like(node), 1
    if data.labels is not None:
        places = range(len(data.labels))
        classes = [list(places if t.stakes else compress(places, t.sums)) for t in tallies]
        slots = max(map(len, classes))
        slot = data.table.target.codes.take(index).astype(np.intp)
        if min(map(len, classes)) < len(places):
            present = np.zeros((len(nodes), len(places)), dtype=bool)
            present[node, slot] = True
            slot = (present.cumsum(axis=1) - 1)[node, slot]

    unit = 1 if data.table.weight is None else data.weights[1]
    layout = Layout(
        tuple(slice(a, b) for a, b in pairwise(accumulate(here.widths * slots, initial=0))),
        here.bits,
        [unit * rows.denominator for rows in nodes],
        data.labels,
        classes,
        here.lowest,
        data.targets[1] if data.labels is None else 1,
        aside(data.recipe),
        data.stakes,
        class_factors(data),
    )
    return Ledger(layout, index, node, slot, slots, here)
