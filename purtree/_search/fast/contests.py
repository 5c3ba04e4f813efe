"""From each feature's best splits to each node's contest, and on to the sites of the next level."""

from collections.abc import Sequence
from functools import partial
from itertools import compress, pairwise, repeat
from typing import Any, TypeAlias

import numpy as np
from attrs import frozen

from purtree._frozen import in_bulk
from purtree._search.fast.batches import Splitter
from purtree._search.fast.packed_counts import Pack, joined
from purtree._search.fast.ties import best_of_runs
from purtree._search.fast.two_way import Batch
from purtree._search.interface import Contest, drawn_at_once
from purtree._table.arrays import Array, Mask, runs_of
from purtree._tree.decision import Candidate, Packed
from purtree._tree.recipe import draws_features
from purtree._tree.sample import Rows, Site

Division: TypeAlias = tuple[Candidate, list[Site]]  # a split, and the sites that it leads to


def contests(splitter: Splitter, sites: list[Site]) -> tuple[list[Contest], dict[Site, Division]]:
    """The contest at each site, and the divisions that their leaders would make."""
    batch, data = splitter.batch(sites), splitter.data
    found = _find(splitter, batch, sites)
    rivals = map(Packed, repeat(found.candidates), range(len(sites)))
    leaders: list[tuple[Candidate, tuple[str, ...]] | None] = [None] * len(sites)
    divisions: dict[Site, Division] = {}
    # With either of these rules, the bounds are not those of the score that ranks the features.
    if found.packs and not (data.recipe.threshold_penalty or data.recipe.thresholds_by_gain):
        nodes, features = found.winners(batch)
        runs = list(runs_of(nodes))
        firsts = [first for first, _ in runs]
        nodes, names = nodes[firsts], tuple([data.feature_names[f] for f in features.tolist()])
        splits = found.split[nodes, features[firsts]]
        chosen = found.unpacked(splits)
        for node, split, (first, end) in zip(nodes.tolist(), chosen, runs, strict=True):
            leaders[node] = split, names[first + 1 : end]
        divisions = _divisions(splitter, batch, sites, found, nodes, splits, chosen)
    return in_bulk(Contest, sites, rivals, repeat(()), leaders), divisions


@frozen(eq=False)
class _Found:
    """Each feature's best split at each node. Splits are numbered on from one pack to the next."""

    packs: list[Pack]
    starts: Array  # (packs,) the number of the first split in each
    split: Array  # (nodes, features), or -1 where the feature is not usable or not drawn

    def candidates(self, node: int) -> tuple[Candidate, ...]:
        splits = self.split[node]
        return tuple(self.unpacked(splits[splits >= 0]))

    def unpacked(self, splits: Array) -> list[Candidate]:
        if len(self.packs) == 1:
            return self.packs[0].candidates(splits)
        numbers = self.starts.searchsorted(splits, side="right") - 1
        made: dict[int, Candidate] = {}
        for number in set(numbers.tolist()):
            here = splits[numbers == number]
            each = self.packs[number].candidates(here - self.starts[number])
            made.update(zip(here.tolist(), each, strict=True))
        return [made[split] for split in splits.tolist()]

    def each(self, field: str) -> Array:
        """One of the packs' arrays, for all the splits."""
        arrays: list[Array] = [getattr(pack, field) for pack in self.packs]
        return np.concatenate(arrays) if arrays[1:] else arrays[0]

    def winners(self, batch: Batch) -> tuple[Array, ...]:
        """The nodes and the features of the splits that are exactly their node's best."""
        usable = self.split >= 0
        low = np.where(usable, self.each("low")[self.split], -1)
        has_a_chance = usable & (self.each("high")[self.split] >= low.max(axis=1, keepdims=True))
        nodes, features = has_a_chance.nonzero()
        if batch.small:
            return nodes, features
        counts = partial(joined, [pack.counts for pack in self.packs])
        splits = self.split[nodes, features]
        best = best_of_runs(batch.criterion, nodes, lambda some: (counts(), splits[some]))
        return nodes[best], features[best]


def _find(splitter: Splitter, batch: Batch, sites: Sequence[Site]) -> _Found:
    data, tried = splitter.data, None
    if draws_features(data.recipe) and (usable := splitter.usable(batch)) is not None:
        tried = drawn_at_once(data, sites, usable)
    packs = [pack for pack in splitter.packs(batch, "first", tried) if len(pack.node)]
    starts = np.array([0, *(len(pack.node) for pack in packs)]).cumsum()
    split = np.full((len(sites), len(data.feature_names)), -1, dtype=np.int32)
    for pack, numbers in zip(packs, pairwise(starts), strict=True):
        split[pack.node, pack.feature] = np.arange(*numbers)
    if draws_features(data.recipe) and tried is None:
        split[~drawn_at_once(data, sites, split >= 0)] = -1
    return _Found(packs, starts[:-1], split)


def _divisions(
    splitter: Splitter,
    batch: Batch,
    sites: Sequence[Site],
    found: _Found,
    nodes: Array,
    splits: Array,
    chosen: list[Candidate],
) -> dict[Site, Division]:
    """Of the chosen splits, those that cut a number and send each row one way, whole."""
    ledger, cut = batch.ledger, found.each("cut")[splits]
    if cut.max() < 0 or ledger.is_divided:
        return {}
    by_node = np.zeros((3, len(sites)), dtype=np.intp)
    by_node[:, nodes] = found.each("feature")[splits], cut, found.each("routed")[splits]
    feature, highest, routed = by_node.repeat(ledger.sizes, axis=1)
    codes = splitter.codes_at(feature, ledger.index)
    yes: Mask = (codes <= highest) & ((codes > 0) | (routed == 0))
    index = ledger.index.take(np.concatenate([yes.nonzero()[0], (~yes).nonzero()[0]]))
    sizes = np.add.reduceat(yes, ledger.starts, dtype=np.intp)
    bounds = np.concatenate([[0], sizes, ledger.sizes - sizes]).cumsum().tolist()

    index, each = (
        index.astype(np.int32),
        list(compress(zip(nodes.tolist(), chosen, strict=True), cut >= 0)),
    )
    spans, paths, tallies, parents, seeds = (list[Any]() for _ in range(5))
    for node, split in each:
        site, other = sites[node], node + len(sites)
        spans += index[bounds[node] : bounds[node + 1]], index[bounds[other] : bounds[other + 1]]
        paths += (*site.path, 0), (*site.path, 1)
        tallies += split.tallies
        parents += site.tally, site.tally
        seeds += site.seed, site.seed
    rows = in_bulk(Rows, spans, repeat(None), repeat(1), repeat(False))
    parts = iter(in_bulk(Site, paths, rows, tallies, parents, seeds))
    return {sites[node]: (split, [next(parts), next(parts)]) for node, split in each}
