"""The best subsets of a feature with too many values to try them all.

Call each value present an *item*, and the routed missing rows one more. With two classes, or the
variance, a best split that gains anything cuts the items in order of their class share or mean,
and never between equal ones (Breiman and others, 1984; Fisher, 1958). The error criterion asks
only that items which lean to different classes be apart.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import accumulate, chain

from toolz import groupby

from purtree._audit.verifier.results import Fault
from purtree._audit.verifier.scores import Counts, Split, best
from purtree._audit.verifier.splits import MAX_EXHAUSTIVE, Splitter
from purtree._errors import quoted
from purtree._exact.rationals import Rational


def best_subsets(splitter: Splitter) -> tuple[list[Split], int]:
    """The first of the best legal splits, or all of them; and how many there are."""
    site, least = splitter.site, max(splitter.least)
    if site.weigh(splitter.scored) < 2 * least:
        return [], 0
    items = [*splitter.values.values(), *filter(None, [splitter.routed])]
    keys = _keys(splitter, items)
    groups = groupby(keys.__getitem__, range(len(items)))

    free: Sequence[int] = ()  # items that may go either way
    if splitter.recipe.criterion == "error" and 1 in groups and -1 in groups:
        free = groups.get(0, [])
        sides = [{0, *groups[lean]} for lean in (1, -1) if keys[0] != -lean]
        count = 2 ** len(free)
    elif splitter.recipe.criterion == "error" or len(groups) == 1:  # no split gains, so all tie
        free, sides, count = range(len(items)), [{0}], 2 ** (len(items) - 1) - 1
    else:
        sides = _best_cuts(splitter, items, [groups[key] for key in sorted(groups)])

    sides.sort(key=lambda side: _precedence(len(splitter.values), side))
    splits = [split for side in sides if splitter.is_legal(split := _split(splitter, side))]
    if not splits or (free and min(map(site.weigh, items)) < least):
        raise _unprovable(splitter, "a least size may rule out the best of them")
    return (splits[:1], count) if free else (splits, len(splits))


def _keys(splitter: Splitter, items: list[Counts]) -> Sequence[Rational]:
    """Each item's mean, or its share of one class. For the error criterion, which way it leans."""
    criterion = splitter.recipe.criterion
    if criterion == "variance":
        return [Fraction(y, weight) for weight, y, _ in items]
    classes = [place for place, count in enumerate(splitter.scored) if count]
    if criterion == "sd_reduction" or len(classes) > 2:
        raise _unprovable(splitter, "no order of them is sure to hold the best")
    shares = [Fraction(item[classes[0]], sum(item)) for item in items]
    return [(2 * s > 1) - (2 * s < 1) for s in shares] if criterion == "error" else shares


def _best_cuts(splitter: Splitter, items: list[Counts], runs: list[list[int]]) -> list[set[int]]:
    """Of the cuts between `runs`, the best, each as the side that holds the first item."""
    pooled = splitter.site.pooled
    counts = [pooled(items[i] for i in run) for run in runs]
    lefts = accumulate(counts[:-1], lambda a, b: pooled([a, b]))
    rights = list(accumulate(counts[:0:-1], lambda a, b: pooled([a, b])))[::-1]
    like = _split(splitter, {0})
    cuts = [like._replace(branches=pair) for pair in zip(lefts, rights, strict=True)]
    first = next(place for place, run in enumerate(runs) if 0 in run)
    return [
        set(chain.from_iterable(runs[: cut + 1] if first <= cut else runs[cut + 1 :]))
        for cut in best(splitter.recipe.criterion, cuts)
    ]


def _precedence(values: int, side: Iterable[int]) -> tuple[int, list[int], bool]:
    """By size, then by values, then with the missing rows on the no side."""
    known = sorted(item for item in side if item < values)
    return len(known), known, values in side


def _split(splitter: Splitter, side: set[int]) -> Split:
    codes = [code for item, code in enumerate(splitter.values) if item in side]
    if len(codes) == len(splitter.values):
        return splitter.is_missing()
    return splitter.two_way(*splitter.subset(codes))[len(splitter.values) in side]


def _unprovable(splitter: Splitter, why: str) -> Fault:
    return Fault(
        f"{quoted(splitter.name)} has more than {MAX_EXHAUSTIVE} values here and {why}, so the "
        "rules give no tree"
    )
