"""Splits as packed counts, which become `Candidate` objects when somebody reads them."""

from collections.abc import Callable
from functools import lru_cache
from typing import TypeAlias

from attrs import frozen
from toolz import valmap

from purtree._criteria import masses
from purtree._criteria.criterion import Scorer
from purtree._exact.reals import Number
from purtree._search.fast.integer_sums import Layout, Sums
from purtree._table.arrays import Array, Floats
from purtree._tree.decision import Candidate
from purtree._tree.questions import Question

# A question, the branch of its missing rows, and where its branches with no rows go.
Asked: TypeAlias = tuple[Question, int | None, list[int]]


@frozen(eq=False)
class Counts:
    """The count tables of some splits."""

    layout: Layout
    offsets: Array  # (splits + 1,) into `branches`
    branches: Array  # (branches, planes)
    unknown: Array | None  # (splits, planes) rows to be shared among the branches

    def table(self, split: int) -> tuple[list[Sums], Sums | None]:
        rows = self.branches[self.offsets[split] : self.offsets[split + 1]].tolist()
        unknown = [] if self.unknown is None else self.unknown[split].tolist()
        read = self.layout.sums
        return [read(row) for row in rows], read(unknown) if any(unknown) else None

    def scores(self, criterion: Scorer, splits: Array) -> list[Number]:
        """Exact scores, on a scale that the splits of one node share."""
        starts, stops = self.offsets[splits].tolist(), self.offsets[splits + 1].tolist()
        keys = [self.branches[a:b].tobytes() for a, b in zip(starts, stops, strict=True)]
        if self.unknown is not None:
            keys = [
                key + row.tobytes() for key, row in zip(keys, self.unknown[splits], strict=True)
            ]
        distinct = dict(zip(keys, splits.tolist(), strict=True))
        tables = valmap(self.table, distinct)
        scores = valmap(lambda table: _score(criterion, tuple(sorted(table[0])), table[1]), tables)
        return [scores[key] for key in keys]


# Small nodes meet the same few tables again and again.
@lru_cache(maxsize=1 << 13)
def _score(criterion: Scorer, branches: tuple[Sums, ...], unknown: Sums | None) -> Number:
    return masses.score(criterion, branches, criterion.task.weight(unknown) if unknown else 0)


@frozen(eq=False)
class Pack:
    """Some splits, each of one feature at one node. `low` and `high` hold its score."""

    feature: Array
    node: Array
    counts: Counts
    ask: Callable[[int], Asked]
    multiplicity: Array
    cuts: Array
    low: Floats
    high: Floats
    proved: bool = True

    def candidate(self, split: int) -> Candidate:
        layout, node = self.counts.layout, self.node[split]
        question, routed, empty = self.ask(split)
        branches, unknown = self.counts.table(split)
        for place in empty:
            branches.insert(place, (0,) * len(branches[0]))
        return Candidate(
            question,
            tuple([layout.tally(node, sums) for sums in branches]),
            missing=layout.aside if unknown else routed,
            unknown=layout.tally(node, unknown) if unknown else None,
            multiplicity=int(self.multiplicity[split]),
            cuts=int(self.cuts[split]),
            proved=self.proved,
        )
