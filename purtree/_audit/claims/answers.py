"""What measuring gives: a number with its working, or a choice among several right answers."""

from typing import TypeAlias

from attrs import field, frozen

from purtree._exact.reals import Number
from purtree._exact.terms import Term, evaluate
from purtree._tables.numbers import Label
from purtree._trees.tallies import AnyTally
from purtree._trees.trail import Candidate


@frozen
class Worked:
    """`term` is the textbook's working. It is of the node with this `tally`, or of its `split`."""

    term: Term
    tally: AnyTally | None = None
    split: Candidate | None = None
    value: Number = field(eq=False)

    @value.default
    def _evaluated(self) -> Number:
        return evaluate(self.term)


@frozen
class Choice:
    """Any of `winners` is right. `ranking` has each rival's name, its score and whether it won.

    `gaps` holds, for each winning threshold, the values on either side of it.
    """

    winners: tuple[Label, ...]
    tally: AnyTally | None = None
    ranked_by: str = ""
    ranking: tuple[tuple[str, Number, bool], ...] = ()
    gaps: tuple[tuple[Number, Number], ...] = ()


Answer: TypeAlias = Worked | Choice
