"""The split of a categorical feature that gives each value a branch."""

import numpy as np

from purtree._learning.binary import Batch
from purtree._learning.histograms import Histogram, starts_of
from purtree._learning.packs import Asked, Counts, Pack
from purtree._learning.screen import no_bounds
from purtree._learning.subsets import values_present
from purtree._tables.arrays import Array, Mask
from purtree._trees.questions import Which


def multiway(batch: Batch, histogram: Histogram) -> Pack:
    """The one split of each group in which it is legal."""
    histogram = histogram.select(_legal(batch, histogram))
    routed = histogram.has_missing & batch.routes
    branches, sizes = _branches(batch, histogram)
    unknown = histogram.missing * (not batch.routes)
    if batch.screen is None or not len(sizes):
        low, high = no_bounds(len(sizes))
    else:
        whole = histogram.known + histogram.missing - unknown
        by_ratio = batch.recipe.criterion == "gain_ratio"
        low, high = batch.screen.multiway(by_ratio, branches, whole, unknown, sizes)

    present, keep_empty = values_present(batch.data, histogram), batch.recipe.empty_branches

    def ask(group: int) -> Asked:
        name, values, codes = present(group)
        question = Which(name, values if keep_empty else [values[code] for code in codes])
        empty = sorted(set(range(len(values))).difference(codes)) if keep_empty else []
        return question, len(question.values) if routed[group] else None, empty

    offsets = np.append(0, sizes.cumsum())
    counts = Counts(batch.ledger.layout, offsets, branches.T, unknown.T if unknown.any() else None)
    ones = np.ones_like(sizes)
    return Pack(histogram.feature, histogram.node, counts, ask, ones, ones, low, high)


def _branches(batch: Batch, histogram: Histogram) -> tuple[Array, Array]:
    """The sums of every branch, and how many each group has. Routed missing rows come last."""
    routed = histogram.has_missing & batch.routes
    sums = histogram.sums.astype(histogram.known.dtype, copy=False)
    if routed.any():
        sums = np.insert(sums, histogram.sizes.cumsum()[routed], histogram.missing[:, routed], 1)
    return sums, histogram.sizes + routed


def _legal(batch: Batch, histogram: Histogram) -> Mask:
    recipe, ledger = batch.recipe, batch.ledger
    if not (recipe.min_samples_leaf or recipe.min_samples_branch):
        return np.ones(len(histogram.sizes), dtype=bool)
    branches, sizes = _branches(batch, histogram)
    weights, node = ledger.weights(branches), histogram.node.repeat(sizes)
    leafy, heavy = (
        np.add.reduceat(weights >= ledger.units(least)[node], starts_of(sizes), dtype=int)
        for least in (recipe.min_samples_leaf, recipe.min_samples_branch)
    )
    return (leafy == sizes) & (heavy >= 2)  # type: ignore[no-any-return]
