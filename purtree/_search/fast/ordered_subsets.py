"""The best subset of a feature with too many values to try every one.

With two classes, or the variance, the gain is strictly convex in the sums of the yes side. So if
any split gains, every best split cuts the values in order of their share of the first class, or
of their mean (Breiman and others, 1984; Fisher, 1958). If none gains, all tie. The error criterion
is not strictly convex, but is simpler: each value goes with its majority.
"""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np
from attrs import evolve, frozen
from toolz import groupby

from purtree._errors import PurtreeError
from purtree._exact.reals import order
from purtree._search.fast.categories import one_of, values_present
from purtree._search.fast.float_bounds import bounds_of, no_bounds
from purtree._search.fast.histograms import Histogram
from purtree._search.fast.packed_counts import Asked, Counts, Pack
from purtree._search.fast.two_way import Batch, binary, least_side, prefix_sums
from purtree._search.plain import too_many_values
from purtree._table.arrays import objects
from purtree._tree.questions import IsMissing
from purtree._tree.recipe import is_regression

# The items on the yes side: places among a group's values, with routed missing rows as the last.
Side: TypeAlias = list[int]


@frozen
class _Group:
    """Each item's weight, and its first class's weight or its Σy."""

    values: int
    weights: list[int]
    amounts: list[int]

    def facing(self, side: Sequence[int]) -> Side:
        """The same split as it is asked: with the first value on the yes side."""
        return sorted(side if 0 in side else set(range(len(self.weights))).difference(side))

    def precedence(self, side: Side) -> tuple[int, Side, int]:
        known = [item for item in side if item < self.values]
        return len(known), known, len(side)

    def fits(self, side: Side, least: int) -> bool:
        return least <= sum(self.weights[item] for item in side) <= sum(self.weights) - least


@frozen
class _Plateau:
    """Best splits that may be more than a scan would meet: the first, and how many there are."""

    first: Side
    count: int


def best_subsets(batch: Batch, histogram: Histogram, *, ties: bool = False) -> Pack:
    """The first best subset of each group, or with `ties` all that the scan finds."""
    ledger = batch.ledger
    least = ledger.units(least_side(batch.recipe))[histogram.node]
    whole = histogram.known + histogram.missing * batch.routes
    splittable = np.asarray(ledger.weights(whole) >= 2 * least, dtype=bool)
    histogram, least = histogram.select(splittable), least[splittable]
    groups = list(_groups(batch, histogram))
    plateaus = [_plateau(batch, group) for group in groups]
    scanned = _scan(batch, histogram, groups, [plateau is None for plateau in plateaus])

    found: list[tuple[int, Side, int]] = []
    for g, (group, plateau, limit) in enumerate(zip(groups, plateaus, least.tolist(), strict=True)):
        sides = [plateau.first] if plateau else scanned[g]
        sides = sorted((side for side in sides if group.fits(side, limit)), key=group.precedence)
        uncountable = plateau and plateau.count > 1 and min(group.weights) < limit
        if not sides or uncountable:
            raise _refusal(batch, histogram, g, "a least size for leaves rules out the best")
        count = plateau.count if plateau else len(sides)
        found += [(g, side, count) for side in sides[: None if ties else 1]]
    return _pack(batch, histogram, found)


def _refusal(batch: Batch, histogram: Histogram, group: int, obstacle: str) -> PurtreeError:
    name = batch.data.feature_names[histogram.feature[group]]
    return too_many_values(name, histogram.sizes[group], obstacle)


def _groups(batch: Batch, histogram: Histogram) -> Iterator[_Group]:
    read, regression = batch.ledger.layout.sums, is_regression(batch.recipe)
    entries = histogram.sums.T.tolist()
    for g, (start, size) in enumerate(zip(histogram.starts, histogram.sizes.tolist(), strict=True)):
        items = [read(entry) for entry in entries[start : start + size]]
        if batch.routes and histogram.has_missing[g]:
            items.append(read(histogram.missing[:, g].tolist()))
        statistics: list[list[int]] = [list(map(int, s)) for s in zip(*items, strict=True)]
        if bounds_of(batch.criterion).shape == "not convex":
            raise _refusal(batch, histogram, g, f"the criterion is {batch.criterion.name}")
        if regression:
            yield _Group(size, statistics[0], statistics[1])
            continue
        classes = [counts for counts in statistics if any(counts)]
        if len(classes) > 2:
            raise _refusal(batch, histogram, g, "there are more than two classes")
        yield _Group(size, [sum(counts) for counts in zip(*classes, strict=True)], classes[0])


def _plateau(batch: Batch, group: _Group) -> _Plateau | None:
    pairs = list(zip(group.amounts, group.weights, strict=True))
    all_tie = _Plateau([0], 2 ** (len(pairs) - 1) - 1)
    if bounds_of(batch.criterion).shape == "strictly convex":
        a, w = pairs[0]
        return all_tie if all(amount * w == a * weight for amount, weight in pairs) else None
    leaning = groupby(lambda i: order(2 * pairs[i][0], pairs[i][1]), range(len(pairs)))
    if not (1 in leaning and -1 in leaning):
        return all_tie
    undecided = leaning.get(0, [])
    sides = [sorted({0, *leaning[lean]}) for lean in (1, -1) if 0 not in leaning[-lean]]
    return _Plateau(min(sides, key=group.precedence), 2 ** len(undecided))


def _scan(
    batch: Batch, histogram: Histogram, groups: list[_Group], wanted: list[bool]
) -> dict[int, list[Side]]:
    """The best cuts of each wanted group's values, taken in order."""
    if not any(wanted):
        return {}

    def in_order(group: _Group) -> list[int]:
        # Unequal fractions whose denominators are below 2^b differ by more than 4^-b.
        shift = 2 * max(group.weights).bit_length()
        keys = [(a << shift) // w for a, w in zip(group.amounts, group.weights, strict=True)]
        return sorted(range(group.values), key=keys.__getitem__)

    orders = [in_order(group) for group in groups]
    entries = np.concatenate(orders) + histogram.starts.repeat(histogram.sizes)
    ordered = evolve(histogram, sums=histogram.sums.take(entries, axis=1))
    cuts = binary(batch, ordered, ordered.sizes, prefix_sums(ordered))
    best = cuts.best(cuts.proper() & np.repeat(wanted, cuts.sizes))[0]
    sides: dict[int, list[Side]] = {}
    for split, g in zip(best.tolist(), cuts.group_of(best).tolist(), strict=True):
        group, rank = groups[g], split - cuts.starts[g]
        cut, with_missing = divmod(rank, 2) if len(group.weights) > group.values else (rank, 0)
        side = orders[g][: cut + 1] + [group.values] * with_missing
        sides.setdefault(g, []).append(group.facing(side))
    return sides


def _pack(batch: Batch, histogram: Histogram, found: list[tuple[int, Side, int]]) -> Pack:
    group = np.array([g for g, _, _ in found], dtype=int)
    routed = histogram.has_missing & batch.routes
    sizes = histogram.sizes
    present = values_present(batch.data, histogram)

    def only_known(g: int, side: Side) -> bool:
        """Whether the side is every value and nothing else: the no side of `IsMissing`."""
        return bool(len(side) == sizes[g] > side[-1])

    def ask(split: int) -> Asked:
        g, side, _ = found[split]
        name, values, codes = present(g)
        if only_known(g, side):
            return IsMissing(name), 0, []
        missing = int(side[-1] < sizes[g]) if routed[g] else None
        return one_of(name, [values[code] for code in codes], set(side)), missing, []

    branches = np.zeros((len(found), 2, len(histogram.sums)), dtype=np.int64)
    for split, (g, side, _) in enumerate(found):
        entries = histogram.sums[:, histogram.starts[g] : histogram.starts[g] + sizes[g]]
        missing = histogram.missing[:, g] * routed[g]
        yes = np.column_stack([entries, missing])[:, side].sum(axis=1)
        both = [yes, histogram.known[:, g] + missing - yes]
        branches[split] = both[::-1] if only_known(g, side) else both
    counts = Counts(
        batch.ledger.layout,
        np.arange(0, 2 * len(found) + 1, 2),
        branches.reshape(-1, len(histogram.sums)),
        None if batch.routes else histogram.missing.T[group],
    )
    multiplicity = objects([count for _, _, count in found])
    feature, node = histogram.feature[group], histogram.node[group]
    return Pack(
        feature, node, counts, ask, multiplicity, np.ones_like(group), *no_bounds(len(found))
    )
