"""From each feature's best split to the decision at a node."""

from collections.abc import Iterator, Sequence
from math import isqrt

import numpy as np
from attrs import evolve, frozen
from toolz import concat

from purtree._criteria.measures import Criterion
from purtree._criteria.tallies import AnyTally
from purtree._exact.draws import sample, stream
from purtree._exact.reals import Number, divide, total
from purtree._search.fast.batches import BLOCK, Search
from purtree._search.fast.packed_counts import Pack
from purtree._search.fast.two_way import best_of_runs, best_places
from purtree._table.arrays import Array, Mask, objects, runs_of
from purtree._tree import decision as trail
from purtree._tree.decision import Candidate, Decision, LazyCandidates
from purtree._tree.nodes import Path
from purtree._tree.recipe import MANY_VALUES, Recipe, impurity_of
from purtree._tree.sample import Rows, Sample

_MAX_TRAIL_CELLS = 1 << 22  # features × nodes in one batch


@frozen(eq=False)
class Site:
    """A node that is yet to be grown."""

    path: Path
    rows: Rows
    tally: AnyTally


def decide(search: Search, sites: Sequence[Site]) -> list[Decision | None]:
    """The decision at each site, or None where no feature can split it."""
    batches = _batches(len(search.data.feature_names), sites)
    decided = dict(concat(zip(batch, _decide(search, batch), strict=True) for batch in batches))
    return [decided[site] for site in sites]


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

    def winners(self, criterion: Criterion) -> Mask:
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


def _find(search: Search, sites: list[Site]) -> _Found:
    recipe = search.data.recipe
    packs = list(search.packs([site.rows for site in sites], [site.tally for site in sites]))
    shape = len(sites), len(search.data.feature_names)
    found = _Found(packs, np.full(shape, -1, dtype=np.int32), np.zeros(shape, dtype=np.int32))
    for number, pack in enumerate(packs):
        found.pack[pack.node, pack.feature] = number
        found.place[pack.node, pack.feature] = np.arange(len(pack.node))
    if recipe.max_features not in (None, "all"):
        for site, row in zip(sites, found.pack, strict=True):
            row[_undrawn(recipe, site.path, row >= 0)] = -1
    return found


def _decide(search: Search, sites: list[Site]) -> list[Decision | None]:
    data, recipe, found = search.data, search.data.recipe, _find(search, sites)
    candidates = found.candidates
    if recipe.average_gain or recipe.threshold_penalty or recipe.thresholds_by_gain:
        return [
            _as_c45_would(data, site.tally, candidates(node)) for node, site in enumerate(sites)
        ]

    won = found.winners(recipe.criterion)
    nodes, features = won.nonzero()
    names = objects(data.feature_names)[features].tolist()
    packs, places = found.pack[won].tolist(), found.place[won].tolist()
    decisions: list[Decision | None] = [None] * len(sites)
    for first, end in runs_of(nodes):  # the first winner is chosen, and the rest are its ties
        node = int(nodes[first])
        decisions[node] = Decision(
            sites[node].tally,
            found.packs[packs[first]].candidate(places[first]),
            LazyCandidates(candidates, node),
            criterion=recipe.criterion,
            tied=tuple(names[first + 1 : end]),
        )
    return decisions


def _undrawn(recipe: Recipe, path: Path, usable: Array) -> list[int]:
    count = recipe.max_features if isinstance(recipe.max_features, int) else isqrt(len(usable))
    features = np.flatnonzero(usable).tolist()
    drawn = sample(count, features, stream(recipe.seed, "features", *path))
    return list(set(features).difference(drawn))


def _as_c45_would(
    data: Sample, tally: AnyTally, candidates: tuple[Candidate, ...]
) -> Decision | None:
    """Ranks with the threshold penalty and the average-gain rule, which the screen lacks."""
    if not candidates:
        return None
    recipe, kind = data.recipe, impurity_of(data.recipe)
    gains = {c.question.feature: trail.gain(kind, c) - trail.penalty(c) for c in candidates}
    allowed = list(gains)
    if recipe.threshold_penalty:
        allowed = [name for name in allowed if not data.columns[name].numeric or gains[name] > 0]
    if recipe.average_gain:
        average = _average_gain(data, {name: gains[name] for name in allowed})
        allowed = [name for name in allowed if average is not None and gains[name] >= average]
    rivals = [c for c in candidates if c.question.feature in allowed] or candidates
    best = [rivals[i] for i in best_places([trail.score(recipe.criterion, c) for c in rivals])]
    return Decision(
        tally,
        best[0],
        candidates,
        criterion=recipe.criterion,
        tied=tuple(candidate.question.feature for candidate in best[1:]),
        barred=tuple(name for name in gains if name not in allowed),
    )


def _average_gain(data: Sample, gains: dict[str, Number]) -> Number | None:
    """C4.5 leaves out features with very many values, unless the table has no others."""
    sizes = zip(data.feature_names, map(len, data.categories), strict=True)
    modest = {name for name, size in sizes if size < MANY_VALUES * data.root.total}
    counted = [gain for name, gain in gains.items() if name in modest or not modest]
    return divide(total(counted), len(counted)) if counted else None


def overruled(decision: Decision, choice: Candidate) -> Decision:
    """`decision` with the caller's choice in place of its own."""
    score = trail.score(decision.criterion, choice)
    equals = [c for c in decision.candidates if trail.score(decision.criterion, c) == score]
    for equal in equals:
        if equal.question.feature == choice.question.feature:
            choice = evolve(choice, multiplicity=equal.multiplicity)
    tied = (c.question.feature for c in equals if c != choice)
    rivals = tuple(name for name in tied if name not in decision.barred)
    return evolve(decision, chosen=choice, tied=rivals, forced=True)
