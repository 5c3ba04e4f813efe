"""Splits of a numeric feature."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial

import numpy as np

from purtree._learning.binary import Batch, Binary, binary, least_side, prefix_sums
from purtree._learning.histograms import Histogram
from purtree._tables.arrays import Array, objects
from purtree._tables.numbers import Numbers
from purtree._trees.questions import AtMost, Question
from purtree._trees.recipes import MAX_THRESHOLD_SIDE
from purtree._trees.rows import Sample


def thresholds(batch: Batch, histogram: Histogram) -> Binary:
    """A cut after each value."""
    questions = partial(_questions, batch.data, histogram)
    return binary(batch, histogram, histogram.sizes, prefix_sums(histogram), questions, True)


def least_threshold_side(batch: Batch, histogram: Histogram) -> Array | None:
    """The least weight on either side of a cut, for each group. C4.5 asks more of big nodes."""
    recipe, ledger = batch.recipe, batch.ledger
    if not recipe.min_threshold_share:
        return ledger.units(least_side(recipe))[histogram.node] if least_side(recipe) else None
    share = Fraction(recipe.min_threshold_share, len(batch.data.labels or ()))
    scaled = -(
        -ledger.weights(histogram.known).astype(object) * share.numerator // share.denominator
    )
    capped = np.minimum(scaled, ledger.units(MAX_THRESHOLD_SIDE)[histogram.node])
    least = np.maximum(capped, ledger.units(least_side(recipe))[histogram.node]).tolist()
    return np.array(least) if max(least) < 1 << 62 else objects(least)


def _questions(
    data: Sample, histogram: Histogram, group: Array, rank: Array
) -> Callable[[int], Question]:
    entry = histogram.starts[group] + rank
    codes = histogram.code.take(np.stack([entry, entry + 1], axis=1), mode="clip")
    feature = histogram.feature[group]
    rule, names = data.recipe.thresholds, data.feature_names
    # Only the two values beside each cut are kept, so that a tree does not hold its table.
    sides: dict[int, tuple[int, Numbers]] = {}
    starts = np.flatnonzero(np.diff(feature, prepend=-1)).tolist()
    for start, stop in zip(starts, [*starts[1:], len(feature)], strict=False):
        values = data.table.features[feature[start]].values
        assert isinstance(values, Numbers)
        pairs = codes[start:stop].clip(max=len(values) - 1)
        if rule == "training":
            pairs[:, 0] = [values.count_at_most((values[a] + values[b]) / 2) - 1 for a, b in pairs]
        sides[feature[start]] = start, values.take(pairs.ravel())

    def question(split: int) -> Question:
        start, values = sides[feature[split]]
        place = 2 * (split - start)
        cut = (values[place] + values[place + 1]) / 2 if rule == "midpoint" else values[place]
        return AtMost(names[feature[split]], cut)

    return question
