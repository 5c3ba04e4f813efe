"""Each feature's splits at a batch of nodes, as packed counts."""

from collections.abc import Iterator, Sequence

import numpy as np
from attrs import frozen
from toolz import groupby

from purtree._criteria import scorer_of
from purtree._search.fast.categories import every_subset, multiway, one_vs_rest
from purtree._search.fast.float_bounds import no_bounds, screen_for
from purtree._search.fast.histograms import Histogram, Sieve, by_counting, in_order, merged
from purtree._search.fast.idle_cuts import sieve_for
from purtree._search.fast.integer_sums import Ledger, amounts, open_ledger
from purtree._search.fast.ordered_subsets import best_subsets
from purtree._search.fast.packed_counts import Pack
from purtree._search.fast.presort import Presort, sorted_anew
from purtree._search.fast.thresholds import Cells, least_threshold_side, thresholds
from purtree._search.fast.ties import FEW_ROWS
from purtree._search.fast.two_way import Batch, Binary
from purtree._search.interface import MAX_EXHAUSTIVE, Wanted
from purtree._table.arrays import Array, Mask, slices
from purtree._table.columns import Column
from purtree._table.exact_array import Numbers
from purtree._tree.recipe import draws_features, least_side
from purtree._tree.sample import Sample, Site

# About this many rows × features are worked on at once: enough to keep numpy busy, and few
# enough to stay in the cache.
BLOCK = 1 << 17
FEW_VALUES = 64  # a feature with no more is counted, and is not kept in order
FEW_CELLS = 1 << 13  # rows × features that are quicker to sort than to keep in order


@frozen(eq=False)
class _Family:
    """Features whose values are stored alike, in order of how many they have."""

    features: Array
    values: list[int]  # with one for missing
    codes: Array  # (features, rows), with 0 for missing
    cells: Cells | None  # if they are numbers
    counted: int  # how many of them come before those that are kept in order
    presort: Presort | None


def _storage(column: Column) -> str:
    return column.values.cells.dtype.char if isinstance(column.values, Numbers) else ""


class Splitter:
    def __init__(self, data: Sample) -> None:
        self.data, self._is_lined_up, columns = data, False, data.table.features
        weights = None if data.table.weight is None else data.weights[0]
        self._amounts = amounts(data, slice(None), weights, len(data.table))
        sizes = [len(column.values) + 1 for column in columns]
        by_size = sorted(range(len(columns)), key=sizes.__getitem__)
        # In the smallest signed type, so that more of them stay in the cache.
        narrow = np.min_scalar_type(-max(sizes, default=1))
        self._codes = np.empty((len(columns), len(data.table)), dtype=narrow)
        self._row_of = np.empty(len(columns), dtype=np.intp)  # each feature's row in those
        self._families: list[_Family] = []
        most = max((len(values) for values in data.categories), default=0)
        self._may_be_small = (  # if every split has two sides, which hold all the rows
            data.recipe.criterion == "gini"
            and data.recipe.missing == "route"
            and most <= {"multiway": 0, "subsets": MAX_EXHAUSTIVE}.get(data.recipe.splits, most)
        )
        stop = 0
        for storage, features in groupby(lambda f: _storage(columns[f]), by_size).items():
            start, stop, values = stop, stop + len(features), [sizes[f] for f in features]
            codes, self._row_of[features] = self._codes[start:stop], range(start, stop)
            np.concatenate(
                [columns[f].codes for f in features], out=codes.ravel(), casting="unsafe"
            )
            codes += 1
            counted = sum(n <= FEW_VALUES or not storage for n in values)
            counted *= counted == len(values) or codes.size > BLOCK  # few go along with the others
            presort = None
            if counted < len(values):
                has_ties = values[counted] <= len(data.table) or any(
                    columns[f].declared for f in features
                )
                presort = Presort(codes[counted:], BLOCK, has_ties=has_ties)
            cells = Cells(columns, features) if storage else None
            family = _Family(np.array(features), values, codes, cells, counted, presort)
            self._families.append(family)

    def codes_at(self, feature: Array, index: Array) -> Array:
        places: Array = self._row_of.take(feature) * self._codes.shape[1] + index
        return self._codes.take(places)

    def lined_up(self, level: list[Site]) -> list[Site]:
        """Keeps the level's rows in order, and gives its nodes as those then lie.

        Not if the rows are few, or if the nodes share some, or try only a few of the features.
        """
        presorts = [family.presort for family in self._families if family.presort]
        self._is_lined_up = False
        if not presorts or draws_features(self.data.recipe):
            return level
        sizes = list(map(len, each := [site.rows.index for site in level]))
        if sum(sizes) * len(self._codes) < FEW_CELLS:
            return level
        if np.bincount(index := np.concatenate(each)).max() > 1:
            return level
        self._is_lined_up = True
        starts, *_ = (presort.advance(index, np.array(sizes)) for presort in presorts)
        return [level[place] for place in starts.argsort().tolist()]

    def batch(self, sites: Sequence[Site]) -> Batch:
        ledger = open_ledger(self.data, self._amounts, sites)
        criterion = scorer_of(self.data.recipe.criterion)
        small = (
            self._may_be_small and ledger.amounts.limbs is None and ledger.sizes.max() <= FEW_ROWS
        )
        return Batch(self.data, ledger, criterion, screen_for(ledger, criterion), small)

    def usable(self, batch: Batch) -> Mask | None:
        """(nodes, features) those that have a legal split, if any two values make one."""
        recipe, ledger = batch.recipe, batch.ledger
        is_limited = least_side(recipe) or recipe.min_threshold_share or recipe.value_tolerance
        if is_limited or not batch.routes:
            return None
        varies = np.empty((len(self._codes), ledger.nodes), dtype=bool)
        for block in slices(len(varies), 16 * BLOCK // len(ledger.index)):
            codes = self._codes[block].take(ledger.index, axis=1)
            unlike = codes != codes.take(ledger.starts, axis=1).repeat(ledger.sizes, axis=1)
            varies[block] = np.logical_or.reduceat(unlike, ledger.starts, axis=1)
        return varies[self._row_of].T

    def packs(self, batch: Batch, wanted: Wanted, tried: Mask | None) -> Iterator[Pack]:
        """The splits by the (nodes, features) that are `tried`. If None, by all at this level."""
        ledger, entries = batch.ledger, min(BLOCK, 16 * BLOCK // batch.ledger.planes)
        for family in self._families:
            sieve = sieve_for(batch) if family.cells and wanted != "all" else None
            step = entries // len(ledger.index)
            if tried is None:
                parts = _of_all(ledger, family, step, sieve, self._is_lined_up)
            else:
                parts = _of_some(ledger, family, step, sieve, tried[:, family.features])
            for counted in merged(parts, entries):
                # A number with one value just has no legal cut, so it need not be taken out.
                values = counted.sizes + (counted.has_missing & batch.routes)
                kept = counted.sizes > 0 if family.cells else values > 1
                if tried is not None:
                    kept &= tried[counted.node, counted.feature]
                if np.count_nonzero(kept):
                    yield from _splits(batch, counted.select(kept), family.cells, wanted)


def _of_all(
    ledger: Ledger, family: _Family, step: int, sieve: Sieve | None, is_lined_up: bool
) -> Iterator[Histogram]:
    features = family.features[:, None].repeat(ledger.nodes, axis=1)
    counted = family.counted if is_lined_up else len(features)
    for block in slices(counted, step):
        codes = family.codes[block].take(ledger.index, axis=1)
        yield _histogram(ledger, features[block], codes, family.values[block][-1], sieve)
    if is_lined_up and (presort := family.presort):
        places = presort.places(ledger)
        for block in slices(len(features) - counted, step):
            lineup = presort.lineup(ledger, block, places)
            yield in_order(ledger, features[counted:][block], lineup, sieve)


def _of_some(
    ledger: Ledger, family: _Family, step: int, sieve: Sieve | None, tried: Mask
) -> Iterator[Histogram]:
    """First each node's first feature, and so on. A node that has run out repeats some other."""
    turns = (~tried).argsort(axis=1, kind="stable").T[: tried.sum(axis=1).max()]
    for block in slices(len(turns), step):
        members = turns[block]
        starts = (members * family.codes.shape[1]).repeat(ledger.sizes, axis=1)
        codes, values = family.codes.take(starts + ledger.index), family.values[members.max()]
        yield _histogram(ledger, family.features[members], codes, values, sieve)


def _histogram(
    ledger: Ledger, features: Array, codes: Array, values: int, sieve: Sieve | None
) -> Histogram:
    rows = len(ledger.index)
    if 2 * values <= rows and ledger.nodes * values <= (rows if sieve else 2 * rows):
        return by_counting(ledger, features, codes, values)
    return in_order(ledger, features, sorted_anew(ledger, codes), sieve)


def _splits(
    batch: Batch, counted: Histogram, cells: Cells | None, wanted: Wanted
) -> Iterator[Pack]:
    recipe = batch.recipe
    if cells:
        yield _pick(thresholds(batch, counted, cells), least_threshold_side(batch, counted), wanted)
    elif recipe.splits == "multiway":
        yield multiway(batch, counted)
    else:
        many = (counted.sizes > MAX_EXHAUSTIVE) & (recipe.splits == "subsets")
        if many.any():
            packs, left = best_subsets(batch, counted.select(many), ties=wanted != "first")
            yield from packs
            many[np.flatnonzero(many)[left]] = False
        least = batch.ledger.units(least_side(recipe)) if least_side(recipe) else None
        ways = every_subset if recipe.splits == "subsets" else one_vs_rest
        for splits in ways(batch, counted.select(~many)):
            yield _pick(splits, None if least is None else least[splits.histogram.node], wanted)


def _pick(splits: Binary, least: Array | None, wanted: Wanted) -> Pack:
    legal = splits.legal(least)
    if wanted == "all":
        every = np.flatnonzero(legal)
        return splits.pack(every, np.ones_like(every), legal, *no_bounds(len(every)))
    best, low, high = splits.best(legal)
    group = splits.group_of(best)
    multiplicity = np.bincount(group)[group]
    if wanted == "first":
        first = group.searchsorted(group) == np.arange(len(group))
        best, multiplicity, low, high = best[first], multiplicity[first], low[first], high[first]
    return splits.pack(best, multiplicity, legal, low, high)
