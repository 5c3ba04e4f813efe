"""The rows that reach a node: counting them, and sending them on."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from math import floor, lcm
from operator import add
from typing import TypeAlias

from attrs import frozen

from purtree._audit.verifier.data import Data
from purtree._audit.verifier.scores import Counts, Split
from purtree._exact.rationals import Rational, ratio
from purtree._tables.columns import MISSING, Column
from purtree._tables.numbers import Label, Numbers
from purtree._trees.nodes import Path
from purtree._trees.questions import AtMost, IsMissing, OneOf, Question
from purtree._trees.tallies import AnyTally, Moments, Tally
from purtree._trees.trail import Candidate

# How much of each row is here: 1, unless it was shared among branches.
Shares: TypeAlias = dict[int, Rational]


@frozen(eq=False, slots=False)
class Site:
    """A place in a tree, and its rows. Counts are whole numbers: a weight of 1 counts `unit`."""

    data: Data
    path: Path
    shares: Shares
    rounded: bool = False

    @cached_property
    def unit(self) -> int:
        return self.data.weight_unit * lcm(*{s.denominator for s in self.shares.values()})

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
        return {row: (*none[:y], w, *none[y + 1 :]) for row, w, y in cells}

    @cached_property
    def tally(self) -> AnyTally:
        return self.tally_of(self.pooled(self.rows.values()))

    @property
    def weigh(self) -> Callable[[Counts], int]:
        return _first if self.data.labels is None else sum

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
            return Tally(self.data.labels, tuple([ratio(count, self.unit) for count in counts]))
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

    def divide(self, split: Candidate) -> list["Site"]:
        """The site of each branch."""
        name = split.question.feature
        parts, gaps, _ = sort_rows(
            split, self.data.columns[name], self.data.codes[name], self.shares
        )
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


def answerer(question: Question, column: Column) -> Callable[[int], int | None]:
    """From the code of a known value to its branch, or None if the question has none for it."""
    if isinstance(question, IsMissing):
        return lambda _: 1
    if isinstance(question, AtMost):
        values = column.values
        above = bisect_right(values, question.cut) if isinstance(values, Numbers) else 0
        return lambda code: 0 if code < above else 1
    if isinstance(question, OneOf):
        branches = dict.fromkeys(question.values, 0) | dict.fromkeys(question.others, 1)
    else:
        branches = {value: branch for branch, value in enumerate(question.values)}
    return lambda code: branches.get(column.values[code])


def sort_rows(
    split: Candidate, column: Column, codes: Sequence[int], shares: Shares
) -> tuple[list[Shares], Shares, Shares]:
    """The rows of each branch; those with a gap that has no branch; and those of other values."""
    parts: list[Shares] = [{} for _ in split.tallies]
    gaps: Shares = parts[split.missing] if isinstance(split.missing, int) else {}
    unseen: Shares = {}
    answer = answerer(split.question, column)
    for row, share in shares.items():
        if codes[row] == MISSING:
            gaps[row] = share
        else:
            branch = answer(codes[row])
            (unseen if branch is None else parts[branch])[row] = share
    return parts, {} if isinstance(split.missing, int) else gaps, unseen


def proportions(split: Candidate) -> list[Fraction]:
    """Each branch's part of the known weight."""
    known = sum(tally.total for tally in split.tallies)
    return [Fraction(tally.total, known) for tally in split.tallies]


def within_digits(values: list[Rational], digits: int) -> tuple[list[Rational], bool]:
    """Rounded half up but never to 0, if they need a common denominator above 10^digits."""
    common = lcm(*{value.denominator for value in values})
    if common.bit_length() <= digits or common <= (limit := 10**digits):
        return values, False
    return [ratio(max(floor(v * limit + Fraction(1, 2)), 1), limit) for v in values], True


def prediction(tally: AnyTally) -> Label:
    """The mean, or the first label of most weight."""
    if isinstance(tally, Moments):
        return ratio(tally.sum, tally.total)
    return max(zip(tally.labels, tally.counts, strict=True), key=lambda pair: pair[1])[0]


def is_pure(tally: AnyTally) -> bool:
    if isinstance(tally, Moments):
        return tally.squares * tally.total == tally.sum**2
    return max(tally.counts) == tally.total
