"""Every legal split of one feature at one node, in the order that settles ties."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property, partial
from itertools import accumulate, chain, combinations, pairwise
from math import ceil
from operator import add, sub

from toolz import groupby

from purtree._errors import quoted
from purtree._exact.rationals import Rational
from purtree._table.exact_array import Numbers
from purtree._tree.questions import AtMost, IsMissing, OneOf, Question, Which
from purtree._verify.recount import Site
from purtree._verify.split_scores import Counts, Missing, Split, best
from purtree._verify.verification import Fault

MAX_EXHAUSTIVE = 12
_MAX_THRESHOLD_SIDE = 25


def _plus(a: Counts, b: Counts) -> Counts:
    return tuple(map(add, a, b))


class Splitter:
    """One feature at one node. `values` has the counts of each value present, by its code."""

    def __init__(self, site: Site, name: str) -> None:
        self.site, self.name = site, name
        self.recipe, self.column = site.data.recipe, site.data.columns[name]
        self.values, gaps = site.by_value(name)
        self.known = site.pooled(self.values.values())
        routes = self.recipe.missing == "route"
        self.routed = gaps if routes else None
        self.unknown = None if routes else gaps
        self.missing: Missing = "shared" if self.unknown else None
        self.scored = _plus(self.known, self.routed) if self.routed else self.known

    @property
    def has_many_subsets(self) -> bool:
        is_subsets = self.recipe.splits == "subsets" and not self.column.numeric
        return is_subsets and len(self.values) > MAX_EXHAUSTIVE

    def legal_splits(self) -> Iterator[Split]:
        if self.column.numeric:
            splits = self._binary(self._thresholds())
        elif self.recipe.splits == "multiway":
            splits = self._multiway()
        else:
            splits = self._binary(map(self.subset, self._subsets()))
        return filter(self.is_legal, splits)

    def is_legal(self, split: Split) -> bool:
        """Each branch with rows is heavy enough to be a leaf, and two are heavy enough to count."""
        leaf, branch = self.least
        weights = sorted(filter(None, map(self.site.weigh, split.branches)))
        return len(weights) > 1 and weights[0] >= leaf and weights[-2] >= branch

    @cached_property
    def least(self) -> tuple[int, int]:
        """The least weight of every branch with rows, and of two of them, in the site's units."""
        recipe, site = self.recipe, self.site
        branch = ceil(recipe.min_samples_branch * site.unit)
        if self.column.numeric and site.data.labels:
            per_class = Fraction(site.weigh(self.known), len(site.data.labels))
            side = ceil(recipe.min_threshold_share * per_class)
            branch = max(branch, min(side, _MAX_THRESHOLD_SIDE * site.unit))
        return ceil(recipe.min_samples_leaf * site.unit), branch

    def two_way(self, ask: Callable[[], Question], yes: Counts) -> list[Split]:
        """The split with these known rows on its yes side, for each way that the gaps may go."""
        no, gaps = tuple(map(sub, self.known, yes)), self.routed
        if gaps:
            return [
                Split(ask, 1, (yes, _plus(no, gaps)), self.scored, None),
                Split(ask, 0, (_plus(yes, gaps), no), self.scored, None),
            ]
        return [Split(ask, self.missing, (yes, no), self.scored, self.unknown)]

    def many_way(self, question: Which, branches: list[Counts]) -> Split:
        if self.routed:
            every = (*branches, self.routed)
            return Split(lambda: question, len(branches), every, self.scored, None)
        return Split(lambda: question, self.missing, tuple(branches), self.scored, self.unknown)

    def is_missing(self) -> Split:
        gaps = self.routed or self.unknown or self.site.nothing
        ask = partial(IsMissing, self.name)
        return Split(ask, 0, (gaps, self.known), _plus(gaps, self.known), None)

    def subset(self, codes: Iterable[int]) -> tuple[Callable[[], Question], Counts]:
        yes = frozenset(codes)
        return partial(self._one_of, yes), self.site.pooled([self.values[code] for code in yes])

    def _binary(self, ways: Iterable[tuple[Callable[[], Question], Counts]]) -> Iterator[Split]:
        for ask, yes in ways:
            yield from self.two_way(ask, yes)
        if self.routed:
            yield self.is_missing()

    def _thresholds(self) -> Iterator[tuple[Callable[[], Question], Counts]]:
        sums = accumulate(self.values.values(), _plus)
        for (below, above), yes in zip(pairwise(self.values), sums, strict=False):
            yield partial(self._at_most, below, above), yes

    def _at_most(self, below: int, above: int) -> AtMost:
        values = self.column.values
        assert isinstance(values, Numbers)
        if self.recipe.thresholds == "observed":
            return AtMost(self.name, values[below])
        midpoint = (values[below] + values[above]) / 2
        if self.recipe.thresholds == "training":
            return AtMost(self.name, values[bisect_right(values, midpoint) - 1])
        return AtMost(self.name, midpoint)

    def _subsets(self) -> Iterator[tuple[int, ...]]:
        codes = list(self.values)
        if self.recipe.splits == "one_vs_rest" and len(codes) > 2:
            yield from zip(codes)
        else:
            for size in range(len(codes) - 1):
                yield from ((codes[0], *rest) for rest in combinations(codes[1:], size))

    def _one_of(self, yes: frozenset[int]) -> OneOf:
        return OneOf(
            self.name,
            [self.column.label(code) for code in self.values if code in yes],
            [self.column.label(code) for code in self.values if code not in yes],
        )

    def _multiway(self) -> Iterator[Split]:
        codes = range(len(self.column.values)) if self.recipe.empty_branches else self.values
        question = Which(self.name, map(self.column.label, codes))
        yield self.many_way(question, [self.values.get(code, self.site.nothing) for code in codes])


# Call each value present an *item*, and the routed missing rows one more. With two classes, or the
# variance, a best split that gains anything cuts the items in order of their class share or mean,
# and never between equal ones (Breiman and others, 1984; Fisher, 1958). The error criterion asks
# only that items which lean to different classes be apart.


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
    if criterion not in ("gini", "entropy", "gain_ratio", "error") or len(classes) > 2:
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
        for cut in best(splitter.site.rule, cuts)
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
