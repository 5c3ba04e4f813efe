"""Splits of a numeric feature."""

from fractions import Fraction
from functools import partial
from itertools import repeat

import numpy as np
from attrs import evolve

from purtree._frozen import in_bulk
from purtree._search.fast.histograms import Histogram
from purtree._search.fast.two_way import Asker, Batch, Binary, binary, prefix_sums
from purtree._search.interface import MAX_THRESHOLD_SIDE
from purtree._table.arrays import Array, integers, runs_of
from purtree._table.exact_array import Numbers, exact, midpoints
from purtree._tree.questions import AtMost, Question
from purtree._tree.recipe import least_side
from purtree._tree.sample import Sample


def thresholds(batch: Batch, histogram: Histogram) -> Binary:
    """A cut after each value."""
    if batch.recipe.value_tolerance:
        histogram = _close_values_joined(batch.data, histogram)
    questions = partial(_questions, batch.data, histogram)
    return binary(batch, histogram, histogram.sizes, prefix_sums(histogram), questions, True)


def _close_values_joined(data: Sample, histogram: Histogram) -> Histogram:
    """Neighbours that no cut may part share an entry."""
    code, feature = histogram.code, histogram.feature.repeat(histogram.sizes)
    first = np.ones(len(code), dtype=bool)  # of an entry
    for a, b in runs_of(feature):
        name = data.feature_names[feature[a]]
        first[a + 1 : b] = data.are_apart(name, code[a : b - 1], code[a + 1 : b])
    first[histogram.starts] = True
    sizes = np.add.reduceat(first, histogram.starts, dtype=int)
    sums = np.add.reduceat(histogram.sums, np.flatnonzero(first), axis=1)
    return evolve(
        histogram, sizes=sizes, least=code[first], code=code[np.roll(first, -1)], sums=sums
    )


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
    return integers(least)


def _questions(data: Sample, histogram: Histogram, group: Array, rank: Array) -> Asker:
    entry, feature = histogram.starts[group] + rank, histogram.feature[group]
    order, rule = feature.argsort(kind="stable"), data.recipe.thresholds
    codes = np.empty((len(entry), 2), dtype=np.intp)
    codes[:, 0] = histogram.code[entry[order]]
    codes[:, 1] = histogram.least.take(entry[order] + 1, mode="clip")
    # Only the two values beside each cut are kept, so that a tree does not hold its table.
    pieces = [np.empty((0, 2))] * (not len(order))
    for start, stop in runs_of(numbers := feature[order]):
        values, pairs = data.table.features[numbers[start]].values, codes[start:stop]
        assert isinstance(values, Numbers)
        if rule == "training":
            beside = values.cells.take(pairs, mode="clip")
            pairs[:, 0] = [data.training_threshold(values, *pair) for pair in beside]
        pieces.append(values.cells.take(pairs, mode="clip"))
    sides = np.concatenate(pieces)
    sides[order] = sides.copy()
    features = data.features
    has_scales = any(each.scale for each in features)

    def ask(splits: Array) -> list[Question]:
        below, above = sides[splits].T
        cuts = midpoints(below, above) if rule == "midpoint" else list(map(exact, below))
        asked = [features[number] for number in feature[splits].tolist()]
        if has_scales:
            return [AtMost(f.name, cut, scale=f.scale) for f, cut in zip(asked, cuts, strict=True)]
        return list(in_bulk(AtMost, [each.name for each in asked], cuts, repeat(None)))

    return ask
