"""Which split wins, and how narrowly."""

from purtree._derivations.document import Inline, Math, Paragraph, Strong
from purtree._derivations.numbers import figure, short, subtracting_decimals, telling_decimals
from purtree._derivations.rankings import Ranking
from purtree._derivations.words import say, series, split_name
from purtree._trees.questions import AtMost
from purtree._trees.trail import Candidate


def verdict(ranking: Ranking, *, taken: bool = True) -> Paragraph:
    """Which split was chosen, and how narrowly. If it is not `taken`, the node is a leaf."""
    decision = ranking.decision
    name = split_name(decision.chosen)
    opening = Strong(f"Split on {name}.") if taken else f"The best split is {name}."
    if decision.forced or decision.raised:
        why = (
            "This choice was forced."
            if decision.forced
            else "Pruning raised this split from below."
        )
        return say(opening, f" {why}", *_against_the_best(ranking))
    return say(opening, *_lead(ranking), _repeats(decision.chosen), _no_gain(ranking, taken))


def _rival(ranking: Ranking) -> Candidate | None:
    decision = ranking.decision
    others = (c for c in ranking.order if c != decision.chosen)
    return next((c for c in others if c.question.feature not in decision.barred), None)


def _compared(ranking: Ranking, rival: Candidate) -> list[Inline]:
    yardstick = ranking.yardstick
    ours, theirs = yardstick.of(ranking.decision.chosen), yardstick.of(rival)
    decimals = telling_decimals(ours, [theirs], ranking.style.decimals)
    # Unless exact fractions bear the margin out, the rounded scores must.
    exact = all(isinstance(figure(score), Math) for score in (ours, theirs))
    places = decimals if exact else subtracting_decimals(ours, theirs, decimals)
    ahead = (ours < theirs) == yardstick.lowest_wins
    return [
        f" Its {yardstick.name} (",
        figure(ours, places),
        f") {'beats' if ahead else 'trails'} that of {split_name(rival)} (",
        figure(theirs, places),
        ") by ",
        figure(max(ours, theirs) - min(ours, theirs), decimals),
        ".",
    ]


def _tie(ranking: Ranking) -> list[Inline]:
    score = ranking.yardstick.of(ranking.decision.chosen)
    names = series(map(split_name, ranking.decision.ties))
    shown = figure(score, ranking.style.decimals)
    return [f" It ties exactly with {names}: the {ranking.yardstick.name} of each is ", shown, "."]


def _lead(ranking: Ranking) -> list[Inline]:
    decision = ranking.decision
    if decision.chosen.question.feature in decision.barred:
        return []
    if decision.tied:
        return [*_tie(ranking), " A tie goes to the first column."]
    if (rival := _rival(ranking)) is None:
        return [
            " Every other split is barred."
            if len(ranking.order) > 1
            else " No other feature is in the running."
        ]
    return [*_compared(ranking, rival), " No tie." * (decision.chosen.multiplicity == 1)]


def _against_the_best(ranking: Ranking) -> list[Inline]:
    rival = _rival(ranking)
    if rival is None:
        return [" It has no rival."]
    same = ranking.yardstick.of(rival) == ranking.yardstick.of(ranking.decision.chosen)
    return _tie(ranking) if same and ranking.decision.ties else _compared(ranking, rival)


def _repeats(chosen: Candidate) -> str:
    if chosen.multiplicity == 1:
        return ""
    first = "lowest threshold" if isinstance(chosen.question, AtMost) else "first subset"
    return f" Within this feature {chosen.multiplicity:,} splits tie, and the {first} is taken."


def _no_gain(ranking: Ranking, taken: bool) -> str:
    if not taken or short(ranking.gain.of(ranking.decision.chosen)) != 0:
        return ""
    return " It gains nothing by itself, but the splits below it may."
