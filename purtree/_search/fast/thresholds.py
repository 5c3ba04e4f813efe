"""Splits of a numeric feature."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial

import numpy as np
from attrs import evolve

from purtree._criteria.criterion import CLASSES
from purtree._search.fast.float_bounds import bounds_of
from purtree._search.fast.histograms import Histogram
from purtree._search.fast.two_way import Batch, Binary, binary, prefix_sums
from purtree._search.interface import MAX_THRESHOLD_SIDE
from purtree._table.arrays import Array, integers, runs_of
from purtree._table.exact_array import Numbers, exact, midpoint
from purtree._tree.questions import Question, cuts_of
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


def cuts_lie_between_classes(batch: Batch) -> bool:
    """Whether a cut inside a run of one class can be passed over unscored.

    Along such a run, Gini and entropy gain are strictly convex, so one of its ends is better
    (Fayyad and Irani, 1992). That fails if a rule forbids the end, or needs every cut counted.
    """
    recipe, criterion = batch.recipe, batch.criterion
    return (
        bounds_of(criterion).shape == "strictly convex"
        and criterion.task is CLASSES
        and criterion.divisor is None
        and batch.routes
        and not recipe.value_tolerance
        and not (least_side(recipe) or recipe.min_threshold_share or recipe.threshold_penalty)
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


def _questions(
    data: Sample, histogram: Histogram, group: Array, rank: Array
) -> Callable[[int], Question]:
    entry = histogram.starts[group] + rank
    codes = np.stack([histogram.code[entry], histogram.least.take(entry + 1, mode="clip")], axis=1)
    feature = histogram.feature[group]
    rule, at_most = data.recipe.thresholds, {}
    # Only the two values beside each cut are kept, so that a tree does not hold its table.
    sides: dict[int, tuple[int, Array]] = {}
    for start, stop in runs_of(feature):
        number = int(feature[start])
        values, pairs = data.table.features[number].values, codes[start:stop]
        assert isinstance(values, Numbers)
        if rule == "training":
            beside = values.cells.take(pairs, mode="clip")
            pairs[:, 0] = [data.training_threshold(values, *pair) for pair in beside]
        at_most[number] = cuts_of(data.table.features[number])
        sides[number] = start, values.cells.take(pairs, mode="clip")

    def question(split: int) -> Question:
        number = int(feature[split])
        start, cells = sides[number]
        below, above = cells[split - start]
        return at_most[number](midpoint(below, above) if rule == "midpoint" else exact(below))

    return question
