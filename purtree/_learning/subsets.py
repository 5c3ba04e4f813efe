"""Two-way splits of a categorical feature: one value against the rest, or every subset."""

from collections.abc import Callable, Container, Iterator, Sequence
from functools import cache, partial
from itertools import combinations

import numpy as np

from purtree._learning.binary import Batch, Binary, binary
from purtree._learning.histograms import Histogram, ranks_within
from purtree._tables.arrays import Array
from purtree._tables.numbers import Label
from purtree._trees.questions import OneOf, Question
from purtree._trees.rows import Sample

_CELLS_AT_ONCE = 1 << 19


def one_vs_rest(batch: Batch, histogram: Histogram) -> Iterator[Binary]:
    values = histogram.sizes
    sizes = np.where(values > 2, values + 1, values)  # of two values, either is the other's rest
    rank = ranks_within(sizes)
    entry = histogram.starts.repeat(sizes) + rank
    yes = histogram.sums.take(entry, axis=1, mode="clip").astype(histogram.known.dtype)
    yes[:, sizes.cumsum() - 1] = histogram.known
    questions = partial(_questions, batch.data, histogram, lambda _, rank: (rank,))
    yield binary(batch, histogram, sizes, yes, questions)


@cache
def subsets_of(values: int) -> list[tuple[int, ...]]:
    """The subsets that hold the first value, by size and then by their values.

    >>> subsets_of(3)
    [(0,), (0, 1), (0, 2), (0, 1, 2)]
    """
    return [(0, *rest) for size in range(values) for rest in combinations(range(1, values), size)]


@cache
def _membership(values: int) -> Array:
    return np.array([[v in subset for subset in subsets_of(values)] for v in range(values)], float)


def every_subset(batch: Batch, histogram: Histogram) -> Iterator[Binary]:
    for values in np.unique(histogram.sizes).tolist():
        alike = histogram.select(histogram.sizes == values)
        step = max(1, _CELLS_AT_ONCE // (len(alike.sums) << (values - 1)))
        piece = np.arange(len(alike.sizes)) // step
        for number in range(piece[-1] + 1):
            part = alike.select(piece == number)
            # Whole numbers below 2^53: in doubles this product is exact, and much quicker.
            sums = part.sums.reshape(-1, values).astype(float) @ _membership(values)
            yes = sums.reshape(len(part.sums), -1).astype(part.known.dtype)
            sizes = np.full(len(part.sizes), 1 << (values - 1))
            questions = partial(_questions, batch.data, part, lambda n, rank: subsets_of(n)[rank])
            yield binary(batch, part, sizes, yes, questions)


def one_of(name: str, values: Sequence[Label], yes: Container[int]) -> OneOf:
    """The question that puts the values at the places in `yes` on the yes side."""
    return OneOf(
        name,
        [value for place, value in enumerate(values) if place in yes],
        [value for place, value in enumerate(values) if place not in yes],
    )


def values_present(
    data: Sample, histogram: Histogram
) -> Callable[[int], tuple[str, Sequence[Label], list[int]]]:
    """From a group to its feature's name and categories, and the codes present in it.

    The function keeps no more of the table or the histogram than it needs.
    """
    names, categories = data.feature_names, data.categories
    feature, starts, sizes = histogram.feature, histogram.starts, histogram.sizes
    code = histogram.code.astype(np.int32)

    def present(group: int) -> tuple[str, Sequence[Label], list[int]]:
        codes = code[starts[group] : starts[group] + sizes[group]].tolist()
        return names[feature[group]], categories[feature[group]], codes

    return present


def _questions(
    data: Sample,
    histogram: Histogram,
    subset: Callable[[int, int], tuple[int, ...]],
    group: Array,
    rank: Array,
) -> Callable[[int], Question]:
    present = values_present(data, histogram)

    def question(split: int) -> Question:
        name, values, codes = present(group[split])
        return one_of(name, [values[c] for c in codes], subset(len(codes), int(rank[split])))

    return question
