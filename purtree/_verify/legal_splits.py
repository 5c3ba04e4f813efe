"""Every legal split of one feature at one node, in the order that settles ties."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import cached_property, partial
from itertools import accumulate, combinations, pairwise
from math import ceil
from operator import add, sub

from purtree._table.exact_array import Numbers
from purtree._tree.decision import Missing
from purtree._tree.questions import AtMost, IsMissing, OneOf, Question, Which
from purtree._verify.recount import Site
from purtree._verify.split_scores import Counts, Split

MAX_EXHAUSTIVE = 12
_MAX_THRESHOLD_SIDE = 25


def plus(a: Counts, b: Counts) -> Counts:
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
        aside: Missing = "shared" if self.recipe.missing == "fractional" else "surrogates"
        self.missing = aside if self.unknown else None
        self.scored = plus(self.known, self.routed) if self.routed else self.known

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
                Split(ask, 1, (yes, plus(no, gaps)), self.scored, None),
                Split(ask, 0, (plus(yes, gaps), no), self.scored, None),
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
        return Split(ask, 0, (gaps, self.known), plus(gaps, self.known), None)

    def subset(self, codes: Iterable[int]) -> tuple[Callable[[], Question], Counts]:
        yes = frozenset(codes)
        return partial(self._one_of, yes), self.site.pooled([self.values[code] for code in yes])

    def _binary(self, ways: Iterable[tuple[Callable[[], Question], Counts]]) -> Iterator[Split]:
        for ask, yes in ways:
            yield from self.two_way(ask, yes)
        if self.routed:
            yield self.is_missing()

    def _thresholds(self) -> Iterator[tuple[Callable[[], Question], Counts]]:
        sums = accumulate(self.values.values(), plus)
        for (below, above), yes in zip(pairwise(self.values), sums, strict=False):
            if not self._are_close(below, above):
                yield partial(self._at_most, below, above), yes

    def _are_close(self, below: int, above: int) -> bool:
        values, tolerance = self.column.values, self.recipe.value_tolerance
        assert isinstance(values, Numbers)
        return tolerance > 0 and values[above] <= values[below] + tolerance

    def _at_most(self, below: int, above: int) -> AtMost:
        values = self.column.values
        assert isinstance(values, Numbers)
        at_most = partial(AtMost, self.name, scale=self.column.scale)
        if self.recipe.thresholds == "observed":
            return at_most(values[below])
        midpoint = (values[below] + values[above]) / 2
        if self.recipe.thresholds == "training":
            limit = midpoint + self.recipe.midpoint_tolerance
            return at_most(values[bisect_right(values, limit, hi=above) - 1])
        return at_most(midpoint)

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
