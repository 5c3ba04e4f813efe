"""The record of one decision: each feature's best split, which was chosen, and how narrowly."""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal

from attrs import field, frozen

from purtree._criteria import measures
from purtree._criteria.measures import Criterion, Impurity, Sums
from purtree._criteria.tallies import AnyTally, Impurities, sums_for
from purtree._display import Displayed
from purtree._exact.rationals import Rational
from purtree._exact.reals import Number, divide, log2
from purtree._exact.symbolic import Expr, to_sympy
from purtree._tree.questions import Question


@frozen(repr=False)
class Candidate:
    """One way to split a node, with the tally of each branch. Its quantities are sympy.

    `missing` says where the rows that lack the feature go: None if there are none, the index of
    a branch, or "shared" among all the branches. Shared rows are in `unknown`, not in `tallies`.
    `multiplicity` is how many splits of the feature reach this score. `cuts` is how many
    thresholds C4.5's penalty charges for; 1 costs nothing.
    """

    question: Question
    tallies: tuple[AnyTally, ...]
    missing: int | Literal["shared"] | None = field(default=None, kw_only=True)
    unknown: AnyTally | None = field(default=None, kw_only=True)
    multiplicity: int = field(default=1, kw_only=True)
    cuts: int = field(default=1, kw_only=True)

    @property
    def weighted_gini(self) -> Expr:
        return to_sympy(weighted("gini", self))

    @property
    def gini_gain(self) -> Expr:
        return to_sympy(gain("gini", self))

    @property
    def weighted_entropy(self) -> Expr:
        return to_sympy(weighted("entropy", self))

    @property
    def information_gain(self) -> Expr:
        return to_sympy(gain("entropy", self))

    @property
    def split_information(self) -> Expr:
        return to_sympy(split_information(self))

    @property
    def gain_ratio(self) -> Expr:
        return to_sympy(divide(gain("entropy", self), split_information(self)))

    @property
    def weighted_error(self) -> Expr:
        return to_sympy(weighted("error", self))

    @property
    def error_gain(self) -> Expr:
        return to_sympy(gain("error", self))

    @property
    def weighted_variance(self) -> Expr:
        return to_sympy(weighted("variance", self))

    @property
    def variance_reduction(self) -> Expr:
        return to_sympy(gain("variance", self))

    @property
    def weighted_std(self) -> Expr:
        return to_sympy(weighted("std", self))

    @property
    def sd_reduction(self) -> Expr:
        return to_sympy(gain("std", self))

    def __repr__(self) -> str:
        return f"<Candidate {asking(self.question)}>"


def asking(question: Question) -> str:
    """A question for a `repr`, cut short if it names many values."""
    text = repr(question)
    return text if len(text) <= 120 else text[:118] + "…)"


def _branches(kind: Impurity, candidate: Candidate) -> list[Sums]:
    return [sums_for(kind, tally) for tally in candidate.tallies]


def unknown_weight(candidate: Candidate) -> Rational:
    return 0 if candidate.unknown is None else candidate.unknown.total


def weighted(kind: Impurity, candidate: Candidate) -> Number:
    return measures.weighted(kind, _branches(kind, candidate))


def gain(kind: Impurity, candidate: Candidate) -> Number:
    return measures.gain(kind, _branches(kind, candidate), unknown_weight(candidate))


def split_information(candidate: Candidate) -> Number:
    sizes = [tally.total for tally in candidate.tallies]
    return measures.split_information(sizes, unknown_weight(candidate))


def penalty(candidate: Candidate) -> Number:
    """C4.5's charge, in bits a row, for naming one threshold among `cuts`."""
    rows = sum(tally.total for tally in candidate.tallies) + unknown_weight(candidate)
    return divide(log2(candidate.cuts), rows) if candidate.cuts > 1 else 0


def score(criterion: Criterion, candidate: Candidate) -> Number:
    """The gain or the gain ratio that `criterion` ranks by, after any penalty."""
    branches = _branches(measures.IMPURITY_OF[criterion], candidate)
    return measures.score(criterion, branches, unknown_weight(candidate), penalty(candidate))


class LazyCandidates:
    """Candidates that stay as packed counts until first read. They pickle as a plain tuple."""

    __slots__ = ("_node", "_source")

    def __init__(self, unpack: Callable[[int], tuple[Candidate, ...]], node: int) -> None:
        self._source: Callable[[int], tuple[Candidate, ...]] | tuple[Candidate, ...] = unpack
        self._node = node

    def __iter__(self) -> Iterator[Candidate]:
        source = self._source
        self._source = source = source(self._node) if callable(source) else source
        return iter(source)

    def __reduce__(self) -> tuple[object, ...]:
        return tuple, (tuple(self),)


@frozen(repr=False)
class Decision(Impurities, Displayed):
    """The choice made at one node. `gini`, `entropy` and the like are the node's own.

    `tied` names the features whose candidates are the `ties`, and `barred` those whose
    candidates C4.5's rules keep from winning. `forced` marks a question that the caller chose,
    and `raised` one that pruning moved up from a lower node.
    """

    __match_args__ = ("tally", "chosen", "candidates")

    tally: AnyTally
    chosen: Candidate
    _candidates: Iterable[Candidate] = field(eq=tuple, hash=False)
    criterion: Criterion = field(kw_only=True)
    tied: tuple[str, ...] = field(default=(), kw_only=True)
    barred: tuple[str, ...] = field(default=(), kw_only=True)
    forced: bool = field(default=False, kw_only=True)
    raised: bool = field(default=False, kw_only=True)

    @property
    def candidates(self) -> tuple[Candidate, ...]:
        """The best split of each usable feature, in column order."""
        return tuple(self._candidates)

    @property
    def ties(self) -> tuple[Candidate, ...]:
        """The other candidates that score exactly as well as the chosen one."""
        tied = set(self.tied)
        return tuple(c for c in self._candidates if c.question.feature in tied) if tied else ()

    @property
    def runner_up(self) -> Candidate | None:
        """The best of the other candidates that could have won, if there is one."""
        rivals = (
            c
            for c in self._candidates
            if c != self.chosen and c.question.feature not in self.barred
        )
        return max(rivals, key=lambda rival: score(self.criterion, rival), default=None)

    @property
    def margin(self) -> "Expr | None":
        """By how much the chosen split beats the runner-up: 0 in a tie, None if it had no rival."""
        lead = margin(self)
        return None if lead is None else to_sympy(lead)

    def _measured(self) -> AnyTally:
        return self.tally

    def __repr__(self) -> str:
        return f"<Decision {asking(self.chosen.question)} by {self.criterion}>"


def margin(decision: Decision) -> Number | None:
    rival = decision.runner_up
    if rival is None:
        return None
    return score(decision.criterion, decision.chosen) - score(decision.criterion, rival)
