"""Two-way splits: which are legal, and which are exactly the best of their feature."""

from collections.abc import Callable, Sequence
from functools import cached_property, reduce
from typing import TypeAlias

import numpy as np
from attrs import frozen

from purtree._criteria import scorer_of
from purtree._criteria.criterion import Scorer
from purtree._exact.reals import Number
from purtree._search.fast.float_bounds import Screen, bounds_of, no_bounds
from purtree._search.fast.histograms import Histogram, ranks_within, starts_of
from purtree._search.fast.integer_sums import Ledger
from purtree._search.fast.packed_counts import Asked, Counts, Pack
from purtree._search.interface import greatest
from purtree._table.arrays import Array, Floats, Mask, runs_of
from purtree._tree.questions import IsMissing, Question
from purtree._tree.recipe import Recipe, scorer_within
from purtree._tree.sample import Sample

# Given the group and the rank of some splits, a function from a place among them to its question.
Questions: TypeAlias = Callable[[Array, Array], Callable[[int], Question]]


@frozen(eq=False)
class Batch:
    """Nodes that are searched together. Without a screen, every split is scored exactly."""

    data: Sample
    ledger: Ledger
    screen: Screen | None

    @property
    def recipe(self) -> Recipe:
        return self.data.recipe

    @property
    def criterion(self) -> Scorer:
        return scorer_of(self.data.recipe.criterion)

    @property
    def routes(self) -> bool:
        return self.data.recipe.missing == "route"


def best_of_runs(runs: Array, scores: Sequence[Number]) -> list[int]:
    """Where the greatest scores are within each run of equal numbers in `runs`."""
    return [place for a, b in runs_of(runs) for place in greatest(scores.__getitem__, range(a, b))]


@frozen(eq=False, slots=False)
class Binary:
    """Every two-way split of each group of a histogram, in the order that settles ties.

    A group's last way to divide its known values puts them all on the yes side. That is no split
    at all, unless missing rows are routed to the no side: then it is `IsMissing`, back to front.
    """

    batch: Batch
    histogram: Histogram
    sizes: Array  # (groups,) splits in each
    yes: Array  # (planes, splits)
    questions: Questions | None  # None for splits that are only to be scored
    numeric: bool

    @cached_property
    def starts(self) -> Array:
        return starts_of(self.sizes)

    @cached_property
    def whole(self) -> Array:
        """(planes, groups) the rows that the two sides hold between them."""
        known = self.histogram.known
        return known + self.histogram.missing if self.batch.routes else known

    @cached_property
    def criterion(self) -> Scorer:
        return scorer_within(self.batch.recipe, numeric=self.numeric)

    def group_of(self, splits: Array) -> Array:
        return self.starts.searchsorted(splits, side="right") - 1

    def proper(self) -> Mask:
        """The splits that have rows on both sides."""
        proper = np.ones(self.yes.shape[1], dtype=bool)
        proper[self.starts + self.sizes - 1] = False
        return proper

    def legal(self, least: Array | None) -> Mask:
        """The splits whose sides both weigh at least their group's `least`."""
        legal = self.proper()
        if least is not None:
            weigh = self.batch.ledger.weights
            yes, most = weigh(self.yes), weigh(self.whole) - least
            legal &= (yes >= least.repeat(self.sizes)) & (yes <= most.repeat(self.sizes))
        return legal

    def bounds(self) -> tuple[Floats, Floats]:
        if self.batch.screen is None:
            return no_bounds(self.yes.shape[1])
        unknown = self.histogram.known + self.histogram.missing - self.whole
        by_ratio = self.criterion.divisor is not None
        return self.batch.screen.binary(by_ratio, self.yes, self.whole, unknown, self.sizes)

    def counts(self, splits: Array) -> Counts:
        group = self.group_of(splits)
        yes = self.yes.take(splits, axis=1).T
        sides = np.stack([yes, self.whole.take(group, axis=1).T - yes], axis=1)
        shared = not self.batch.routes and self.histogram.has_missing.any()
        return Counts(
            self.batch.ledger.layout,
            np.arange(0, 2 * len(splits) + 1, 2),
            sides.reshape(-1, len(self.yes)),
            self.histogram.missing.take(group, axis=1).T if shared else None,
        )

    def best(self, legal: Mask) -> tuple[Array, Floats, Floats]:
        """The splits that are exactly the best legal ones of their groups, and their bounds."""
        low, high = self.bounds()
        low[~legal] = -np.inf
        floor = np.maximum.reduceat(low, self.starts).repeat(self.sizes)
        shortlist = np.flatnonzero(legal & (high >= floor))
        flat = bounds_of(self.criterion).shape == "flat in parts"
        best = (self._most_right if flat else self._settled)(shortlist)
        return best, low[best], high[best]

    def _most_right(self, shortlist: Array) -> Array:
        """Errors tie in long plateaus, and are whole numbers, so numpy settles them exactly."""
        ledger, group = self.batch.ledger, self.group_of(shortlist)
        yes = self.yes.take(shortlist, axis=1)
        right = sum(
            reduce(np.maximum, (ledger.statistic(slot, side) for slot in range(ledger.slots)))
            for side in (yes, self.whole.take(group, axis=1) - yes)
        )
        most = np.zeros_like(right, shape=len(self.sizes))
        np.maximum.at(most, group, right)
        return shortlist.compress(right == most[group])

    def _settled(self, shortlist: Array) -> Array:
        group = self.group_of(shortlist)
        contested = np.flatnonzero(np.bincount(group)[group] > 1)
        if not len(contested):
            return shortlist
        scores = self.counts(shortlist[contested]).scores(self.criterion, np.arange(len(contested)))
        keep = np.ones(len(shortlist), dtype=bool)
        keep[contested] = False
        winners = best_of_runs(group[contested], scores)
        keep[contested[winners]] = True
        return shortlist[keep]

    def pack(
        self, splits: Array, multiplicity: Array, legal: Mask, low: Floats, high: Floats
    ) -> Pack:
        histogram, group = self.histogram, self.group_of(splits)
        counts = self.counts(splits)
        # With missing rows to route, each way to divide the values comes twice: no side, yes side.
        routed = histogram.has_missing[group] & self.batch.routes
        tries = 1 + routed
        way, on_yes_side = np.divmod(splits - self.starts[group], tries)
        side = np.where(routed, 1 - on_yes_side, -1)
        # The last way keeps all the values together. Turned round, it asks whether one is missing.
        is_missing = way == self.sizes[group] // tries - 1
        sides = counts.branches.reshape(len(splits), 2, len(self.yes))
        sides[is_missing] = sides[is_missing, ::-1]
        assert self.questions is not None
        question = self.questions(group, np.where(is_missing, 0, way))
        feature = histogram.feature[group]
        names = self.batch.data.feature_names

        def ask(split: int) -> Asked:
            if is_missing[split]:
                return IsMissing(names[feature[split]]), 0, []
            return question(split), int(side[split]) if side[split] >= 0 else None, []

        cuts = np.ones_like(splits)
        if self.numeric and self.batch.recipe.threshold_penalty:
            cuts = np.add.reduceat(legal, self.starts, dtype=int)[group]
        return Pack(feature, histogram.node[group], counts, ask, multiplicity, cuts, low, high)


def binary(
    batch: Batch,
    histogram: Histogram,
    sizes: Array,
    yes: Array,
    questions: Questions | None = None,
    numeric: bool = False,
) -> Binary:
    """The splits that come of these ways to divide the known values.

    Where missing rows are routed, each way is tried with them on the no side, then the yes side.
    """
    if batch.routes and histogram.has_missing.any():
        yes = yes.repeat(1 + histogram.has_missing.repeat(sizes), axis=1)
        sizes = sizes * (1 + histogram.has_missing)
        yes += histogram.missing.repeat(sizes, axis=1) * (ranks_within(sizes) % 2 == 1)
    return Binary(batch, histogram, sizes, yes, questions, numeric)


def prefix_sums(histogram: Histogram) -> Array:
    """The sums of each entry and those before it in its group."""
    sums = histogram.sums.astype(histogram.known.dtype)
    sums[:, histogram.starts[1:]] -= histogram.known[:, :-1]
    return sums.cumsum(axis=1, out=sums)
