"""The working of a node's surrogates, and of where its rows with a missing value went."""

from collections.abc import Iterator

from purtree._document.blocks import Block, Grid
from purtree._document.number_text import amount
from purtree._document.style import Style
from purtree._document.words import cells, clipped, counted, premise, say
from purtree._exact.rationals import rational
from purtree._tree.decision import Decision, heavier


def surrogate_working(style: Style, decision: Decision) -> Iterator[Block]:
    split, decimals = decision.chosen, style.decimals
    name, sizes = clipped(split.question.feature), [tally.total for tally in split.tallies]
    known, most = counted(sum(sizes), "row", decimals=decimals), amount(max(sizes), decimals)
    bar = f"Of the {known} where {name} is known, sending all one way would be right for {most}."
    if decision.surrogates:
        yield say(
            f"{bar} These surrogates do better. The adjusted agreement is the share of the "
            "remaining rows that each one gains."
        )
        first = f"in place of {premise(split.conditions[0])}"
        lines = (
            cells(
                premise(s.conditions[0]),
                amount(s.agreeing, decimals),
                *(style.figure(rational(share)) for share in (s.agreement, s.adjusted)),
            )
            for s in decision.surrogates
        )
        yield Grid(cells(first, "agrees on", "agreement", "adjusted"), tuple(lines), "lrrr")
    else:
        yield say(f"{bar} No other feature does better, so there is no surrogate.")
    if split.unknown:
        side = heavier(split.tallies)
        end = (
            "stops here, since neither side is the larger"
            if side is None
            else f"goes with the larger side, {premise(split.conditions[side])}"
        )
        way = (
            "follows the first surrogate that it can answer, or else "
            if decision.surrogates
            else ""
        )
        rows = counted(split.unknown.total, "row", decimals=decimals)
        yield say(f"The value of {name} is missing in {rows}. Each such row {way}{end}.")
