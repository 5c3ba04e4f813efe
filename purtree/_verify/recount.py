"""The rows at a node: counting them, and dividing them among its branches."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import cached_property
from math import floor, lcm
from operator import add, floordiv

from attrs import frozen

from purtree._criteria.tallies import AnyTally, Moments, Tally
from purtree._exact.rationals import Rational, ratio
from purtree._table.columns import MISSING
from purtree._tree.decision import Candidate, Surrogate
from purtree._tree.nodes import Path
from purtree._verify.guesses import scored
from purtree._verify.replay_surrogates import best_surrogates
from purtree._verify.routing import Shares, proportions, send_on, sort_rows
from purtree._verify.split_scores import Counts, Rule, Split, rule_for
from purtree._verify.training_rows import Data


@frozen(eq=False, slots=False)
class Site:
    """A place in a tree, and its rows. Counts are whole numbers: a weight of 1 counts `unit`.

    Under priors or costs it counts that times its class's factor.
    """

    data: Data
    path: Path
    shares: Shares
    rounded: bool = False

    @cached_property
    def unit(self) -> int:
        return self.data.weight_unit * lcm(*{s.denominator for s in self.shares.values()})

    @cached_property
    def rule(self) -> Rule:
        return rule_for(self.data.recipe.criterion, self.unit * self.data.factors[1])

    @cached_property
    def nothing(self) -> Counts:
        return (0,) * (3 if self.data.labels is None else len(self.data.labels))

    @cached_property
    def rows(self) -> dict[int, Counts]:
        """Each row's own counts."""
        data, none = self.data, self.nothing
        scale = self.unit // data.weight_unit
        cells = (
            (row, data.weights[row] * int(share * scale), data.targets[row])
            for row, share in self.shares.items()
        )
        if data.labels is None:
            return {row: (w, w * y, w * y * y) for row, w, y in cells}
        factors = data.factors[0]
        return {row: (*none[:y], w * factors[y], *none[y + 1 :]) for row, w, y in cells}

    @cached_property
    def tally(self) -> AnyTally:
        return self.tally_of(self.pooled(self.rows.values()))

    @property
    def weigh(self) -> Callable[[Counts], int]:
        if self.data.stakes:
            return lambda counts: sum(self._real(counts))
        return _first if self.data.labels is None else sum

    def _real(self, counts: Counts) -> Iterable[int]:
        return map(floordiv, counts, self.data.factors[0])

    def pooled(self, counts: Iterable[Counts]) -> Counts:
        return tuple(map(sum, zip(self.nothing, *counts, strict=True)))

    def by_value(self, name: str) -> tuple[dict[int, Counts], Counts | None]:
        """The counts of each value that is present, by its code and in order; and of the gaps."""
        codes = self.data.codes[name]
        found: dict[int, Counts] = {}
        for row, counts in self.rows.items():
            code = codes[row]
            found[code] = tuple(map(add, found[code], counts)) if code in found else counts
        gaps = found.pop(MISSING, None)
        return {code: found[code] for code in sorted(found)}, gaps

    def tally_of(self, counts: Counts) -> AnyTally:
        if self.data.labels is not None:
            real = [ratio(count, self.unit) for count in self._real(counts)]
            return Tally(self.data.labels, real, stakes=self.data.stakes)
        y = self.data.target_unit
        return Moments(*(ratio(count, self.unit * y**k) for k, count in enumerate(counts)))

    def candidate(self, split: Split, multiplicity: int = 1, cuts: int = 1) -> Candidate:
        return Candidate(
            split.ask(),
            tuple(map(self.tally_of, split.branches)),
            missing=split.missing,
            unknown=self.tally_of(split.unknown) if split.unknown else None,
            multiplicity=multiplicity,
            cuts=cuts,
        )

    def surrogates(self, split: Candidate) -> list[Surrogate]:
        data, name = self.data, split.question.feature
        if data.recipe.missing != "surrogates":
            return []
        parts, _, _ = sort_rows(split, data.columns[name], data.codes[name], self.shares)
        sides = {row: side for side, part in enumerate(parts) for row in part}
        rows = [(row, sides.get(row), data.weights[row]) for row in self.shares]
        others = [
            (column, data.codes[other]) for other, column in data.columns.items() if other != name
        ]
        return best_surrogates(split, [*map(scored, split.tallies)], others, rows, data.weight_unit)

    def divide(self, split: Candidate) -> list["Site"]:
        """The site of each branch."""
        name = split.question.feature
        parts, gaps, _ = sort_rows(
            split, self.data.columns[name], self.data.codes[name], self.shares
        )
        if split.missing == "surrogates":
            send_on(gaps, parts, self.surrogates(split), self.data.columns, split.tallies)
            return [
                Site(self.data, (*self.path, branch), part) for branch, part in enumerate(parts)
            ]
        sites = []
        for branch, (part, share) in enumerate(zip(parts, proportions(split), strict=True)):
            rounded = False
            if gaps and share:
                part |= {row: gap * share for row, gap in gaps.items()}
                values, rounded = within_digits(list(part.values()), self.data.recipe.weight_digits)
                part = dict(zip(part, values, strict=True))
            sites.append(Site(self.data, (*self.path, branch), part, rounded))
        return sites


def _first(counts: Counts) -> int:
    return counts[0]


def root_site(data: Data) -> Site:
    return Site(data, (), dict.fromkeys(range(len(data.weights)), 1))


def within_digits(values: list[Rational], digits: int) -> tuple[list[Rational], bool]:
    """Rounded half up but never to 0, if they need a common denominator above 10^digits."""
    common = lcm(*{value.denominator for value in values})
    if common.bit_length() <= digits or common <= (limit := 10**digits):
        return values, False
    return [ratio(max(floor(v * limit + Fraction(1, 2)), 1), limit) for v in values], True
