"""Each feature's splits at a batch of nodes, as packed counts."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from attrs import frozen
from toolz import groupby

from purtree._criteria import scorer_of
from purtree._criteria.tallies import AnyTally
from purtree._search.fast.categories import every_subset, multiway, one_vs_rest
from purtree._search.fast.float_bounds import no_bounds, screen_for
from purtree._search.fast.histograms import Histogram, histogram, merged
from purtree._search.fast.integer_sums import Amounts, Ledger, amounts, open_ledger
from purtree._search.fast.ordered_subsets import best_subsets
from purtree._search.fast.packed_counts import Pack
from purtree._search.fast.thresholds import (
    cuts_lie_between_classes,
    least_threshold_side,
    thresholds,
)
from purtree._search.fast.two_way import Batch, Binary
from purtree._search.interface import MAX_EXHAUSTIVE, Wanted
from purtree._table.arrays import Array
from purtree._tree.recipe import least_side
from purtree._tree.sample import Rows, Sample

# About this many rows × features are worked on at once: enough to keep numpy busy, and few
# enough to stay in the cache.
BLOCK = 1 << 16


@frozen(eq=False)
class _Family:
    """Features of one kind, in order of how many values they have."""

    numeric: bool
    features: Array
    values: list[int]
    codes: Array  # (features, rows), with 0 for missing


@frozen(eq=False, slots=False)
class Splitter:
    data: Sample

    @cached_property
    def _amounts(self) -> Amounts:
        data = self.data
        weights = None if data.table.weight is None else data.weights[0]
        return amounts(data, data.everything().index, weights, len(data.table))

    @cached_property
    def _families(self) -> list[_Family]:
        columns = self.data.table.features
        by_values = sorted(range(len(columns)), key=lambda f: len(columns[f].values))
        return [
            _Family(
                numeric,
                np.array(features),
                [len(columns[f].values) + 1 for f in features],
                _narrowed(np.stack([columns[f].codes for f in features]) + 1),
            )
            for numeric, features in groupby(lambda f: columns[f].numeric, by_values).items()
        ]

    def packs(
        self,
        nodes: Sequence[Rows],
        tallies: Sequence[AnyTally],
        wanted: Wanted = "first",
        only: Sequence[int] | None = None,
    ) -> Iterator[Pack]:
        """The splits of these nodes, by every feature or `only` by some."""
        ledger = open_ledger(self.data, self._amounts, nodes, tallies)
        batch = Batch(self.data, ledger, screen_for(ledger, scorer_of(self.data.recipe.criterion)))
        entries = min(BLOCK, 16 * BLOCK // ledger.planes)
        for family in self._families:
            runs = family.numeric and wanted != "all" and cuts_lie_between_classes(batch)
            for counted in merged(_histograms(ledger, family, only, entries, runs), entries):
                divisible = counted.sizes + (counted.has_missing & batch.routes) > 1
                if divisible.any():
                    yield from _splits(batch, counted.select(divisible), family.numeric, wanted)


def _narrowed(codes: Array) -> Array:
    """In the smallest signed type, so that more of them stay in the cache."""
    return codes.astype(np.min_scalar_type(-1 - int(codes.max())), copy=False)


def _histograms(
    ledger: Ledger, family: _Family, only: Sequence[int] | None, entries: int, runs: bool
) -> Iterator[Histogram]:
    if only is None:
        step = max(1, entries // len(ledger.index))
        blocks = [slice(i, i + step) for i in range(0, len(family.features), step)]
    else:
        blocks = [slice(i, i + 1) for i, f in enumerate(family.features.tolist()) if f in only]
    for block in blocks:
        codes = family.codes[block].take(ledger.index, axis=1)
        yield histogram(ledger, family.features[block], codes, family.values[block][-1], runs=runs)


def _splits(batch: Batch, counted: Histogram, numeric: bool, wanted: Wanted) -> Iterator[Pack]:
    recipe = batch.recipe
    if numeric:
        yield _pick(thresholds(batch, counted), least_threshold_side(batch, counted), wanted)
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
    keep = np.diff(group, prepend=-1) > 0 if wanted == "first" else slice(None)
    return splits.pack(best[keep], multiplicity[keep], legal, low[keep], high[keep])
