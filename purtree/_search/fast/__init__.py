"""The fast search: numpy counts a whole level of the tree at once, and floats rule splits out.

| step | module |
|---|---|
| put the rows of some nodes in machine integers | `integer_sums` |
| add up the rows that share a value | `histograms` |
| list the splits | `thresholds`, `categories`, `ordered_subsets` |
| bound their scores, and settle exactly those that are left | `float_bounds`, `two_way` |
| keep each feature's best as counts | `packed_counts` |
"""

from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from typing import Any

import numpy as np
from attrs import frozen
from toolz import unique

from purtree._criteria import scorer_of
from purtree._criteria.criterion import Scorer
from purtree._exact.reals import Number
from purtree._search.fast.batches import BLOCK, Splitter
from purtree._search.fast.packed_counts import Pack
from purtree._search.fast.two_way import best_of_runs
from purtree._search.interface import Contest, Wanted, drawn
from purtree._table.arrays import Array, Mask, objects, runs_of
from purtree._tree.decision import Candidate, Packed, score
from purtree._tree.recipe import draws_features
from purtree._tree.sample import Rows, Sample, Site

_MAX_TRAIL_CELLS = 1 << 22  # features × nodes in one batch


class FastSearch:
    """Asked about one site, it searches all that it was told to expect, and keeps the answers."""

    def __init__(self, data: Sample) -> None:
        self.data, self._splitter = data, Splitter(data)
        self._expected: list[Site] = []
        self._answers: dict[Site, Contest] = {}

    def expect(self, sites: Iterable[Site]) -> None:
        self._expected += sites

    def contest(self, site: Site) -> Contest:
        if site not in self._answers:
            sites, self._expected = list(unique([site, *self._expected])), []
            for batch in _batches(len(self.data.feature_names), sites):
                self._answers.update(zip(batch, _contests(self._splitter, batch), strict=True))
        return self._answers.pop(site)

    def splits(self, rows: Rows, features: Sequence[str], wanted: Wanted) -> Sequence[Candidate]:
        only = [self.data.feature_names.index(name) for name in features]
        packs = self._splitter.packs([rows], [self.data.tally(rows)], wanted, only)
        found = [(f, pack, i) for pack in packs for i, f in enumerate(pack.feature.tolist())]
        return _Unpacking(sorted(found, key=itemgetter(0)))

    def score(self, split: Candidate) -> Number:
        return score(self.data.recipe.criterion, split)


@frozen(eq=False)
class _Unpacking(Sequence[Candidate]):
    """A long scan is mostly left unread, so its splits are made one by one."""

    places: list[tuple[int, Pack, int]]

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return _Unpacking(self.places[index])
        _, pack, place = self.places[index]
        return pack.candidate(place)


def _batches(features: int, sites: Sequence[Site]) -> Iterator[list[Site]]:
    """Small nodes go together. A batch pays for its most varied node, so those go by classes."""
    classes = {site: len(site.tally.sums) - site.tally.sums.count(0) for site in sites}
    batch: list[Site] = []
    rows = 0
    for site in sorted(sites, key=classes.__getitem__):
        rows += len(site.rows.index)
        full = rows * max(2, classes[site]) > BLOCK or len(batch) * features > _MAX_TRAIL_CELLS
        if batch and full:
            yield batch
            batch, rows = [], len(site.rows.index)
        batch.append(site)
    yield batch


@frozen(eq=False)
class _Found:
    """Each feature's best split at each node of a batch. The arrays are (nodes, features)."""

    packs: list[Pack]
    pack: Array  # the pack that has the split, or -1 where the feature is not usable or not drawn
    place: Array  # its place there

    def candidates(self, node: int) -> tuple[Candidate, ...]:
        places = zip(self.pack[node].tolist(), self.place[node].tolist(), strict=True)
        return tuple([self.packs[pack].candidate(place) for pack, place in places if pack >= 0])

    def shortlist(self) -> Mask:
        """The splits that the screen's bounds leave with a chance to be their node's best."""
        low, high = np.zeros(self.pack.shape), np.zeros(self.pack.shape)
        for pack in self.packs:
            low[pack.node, pack.feature], high[pack.node, pack.feature] = pack.low, pack.high
        usable = self.pack >= 0
        floor = np.where(usable, low, -np.inf).max(axis=1, initial=-np.inf, keepdims=True)
        return np.asarray(usable & (high >= floor))

    def winners(self, criterion: Scorer) -> Mask:
        """The splits that are exactly their node's best."""
        won = self.shortlist()
        contested = won & (won.sum(axis=1, keepdims=True) > 1)
        packs, places = self.pack[contested], self.place[contested]
        scores = np.empty(len(packs), dtype=object)
        for number in set(packs.tolist()):
            here = packs == number
            scores[here] = self.packs[number].counts.scores(criterion, places[here])
        nodes, features = contested.nonzero()
        best = best_of_runs(nodes, scores.tolist())
        won[contested] = False
        won[nodes[best], features[best]] = True
        return won


def _find(splitter: Splitter, sites: list[Site]) -> _Found:
    data = splitter.data
    packs = list(splitter.packs([site.rows for site in sites], [site.tally for site in sites]))
    shape = len(sites), len(data.feature_names)
    found = _Found(packs, np.full(shape, -1, dtype=np.int32), np.zeros(shape, dtype=np.int32))
    for number, pack in enumerate(packs):
        found.pack[pack.node, pack.feature] = number
        found.place[pack.node, pack.feature] = np.arange(len(pack.node))
    if draws_features(data.recipe):
        for site, row in zip(sites, found.pack, strict=True):
            usable = np.flatnonzero(row >= 0).tolist()
            row[list(set(usable).difference(drawn(data, site.path, usable)))] = -1
    return found


def _contests(splitter: Splitter, sites: list[Site]) -> list[Contest]:
    data, recipe, found = splitter.data, splitter.data.recipe, _find(splitter, sites)
    leaders: dict[int, tuple[Candidate, tuple[str, ...]]] = {}
    # With either of these rules, the bounds are not those of the score that ranks the features.
    if not (recipe.threshold_penalty or recipe.thresholds_by_gain):
        won = found.winners(scorer_of(recipe.criterion))
        nodes, features = won.nonzero()
        names = objects(data.feature_names)[features].tolist()
        packs, places = found.pack[won].tolist(), found.place[won].tolist()
        for first, end in runs_of(nodes):
            chosen = found.packs[packs[first]].candidate(places[first])
            leaders[int(nodes[first])] = chosen, tuple(names[first + 1 : end])
    unpack = found.candidates
    return [Contest(site, Packed(unpack, n), (), leaders.get(n)) for n, site in enumerate(sites)]
