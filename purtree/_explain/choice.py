"""The candidates of a decision side by side: which wins, by what, and how narrowly."""

from collections.abc import Callable

from attrs import frozen

from purtree._criteria.measures import IMPURITY_OF, Criterion, Impurity
from purtree._document.blocks import Block, Grid, Inline, Math, Paragraph, Strong
from purtree._document.number_text import figure, short, subtracting_decimals, telling_decimals
from purtree._document.style import GAIN_NAMES, IMPURITY_NAMES, Style
from purtree._document.words import cells, counted, say, series, split_name
from purtree._exact.reals import Number
from purtree._explain.split_working import impurity_value, ranks_by_gain
from purtree._tree import decision as trail
from purtree._tree.decision import Candidate, Decision
from purtree._tree.questions import AtMost


@frozen
class Yardstick:
    name: str
    of: Callable[[Candidate], Number]
    lowest_wins: bool = False


def weighted(style: Style, kind: Impurity) -> Yardstick:
    name = f"weighted {IMPURITY_NAMES[kind]}"
    return Yardstick(name, lambda c: style.scaled(kind, trail.weighted(kind, c)), lowest_wins=True)


def gain(style: Style, kind: Impurity, *, penalised: bool = False) -> Yardstick:
    """The gain, less any penalty that a candidate carries. `penalised` says so in its name."""
    name = "net gain" if penalised else GAIN_NAMES[kind]
    return Yardstick(name, lambda c: style.scaled(kind, trail.gain(kind, c) - trail.penalty(c)))


def split_information(style: Style) -> Yardstick:
    return Yardstick(
        "split information", lambda c: style.scaled("entropy", trail.split_information(c))
    )


def score(
    style: Style, criterion: Criterion, *, by_gain: bool, penalised: bool = False
) -> Yardstick:
    """What `criterion` ranks by."""
    if criterion == "gain_ratio":
        return Yardstick("gain ratio", lambda c: trail.score(criterion, c))
    kind = IMPURITY_OF[criterion]
    return gain(style, kind, penalised=penalised) if by_gain else weighted(style, kind)


_MOST_RANKED = 12
_COMPARED_WITH: dict[Impurity, Impurity] = {
    "gini": "entropy",
    "entropy": "gini",
    "error": "gini",
    "variance": "std",
    "std": "variance",
}


@frozen
class Ranking:
    """`order` is best first, with the barred last. It has the chosen split, even a forced one."""

    style: Style
    decision: Decision
    order: list[Candidate]
    by_gain: bool
    penalised: bool

    @property
    def yardstick(self) -> Yardstick:
        criterion = self.decision.criterion
        return score(self.style, criterion, by_gain=self.by_gain, penalised=self.penalised)

    @property
    def gain(self) -> Yardstick:
        kind = IMPURITY_OF[self.decision.criterion]
        return gain(self.style, kind, penalised=self.penalised)

    def leaders(self, most: int) -> list[Candidate]:
        """The first few, and the chosen one wherever it stands."""
        chosen = self.decision.chosen
        return self.order[:most] + [chosen] * (chosen not in self.order[:most])


def rank(style: Style, decision: Decision) -> Ranking:
    splits = list(decision.candidates)
    splits += [decision.chosen] * (decision.chosen not in splits)
    barred = set(decision.barred)
    by_score = sorted(splits, key=lambda c: trail.score(decision.criterion, c), reverse=True)
    order = sorted(by_score, key=lambda c: c.question.feature in barred)
    return Ranking(style, decision, order, ranks_by_gain(decision), any(c.cuts > 1 for c in splits))


def ranking_grid(ranking: Ranking) -> list[Block]:
    style, decision = ranking.style, ranking.decision
    kind = IMPURITY_OF[decision.criterion]
    other = _COMPARED_WITH[kind]
    columns = [weighted(style, kind), ranking.gain]
    if decision.criterion == "gain_ratio":
        columns = [ranking.gain, split_information(style), ranking.yardstick]
    columns.append(weighted(style, other))
    shown = ranking.leaders(_MOST_RANKED)
    rows = tuple(
        cells(
            split_name(split) + " (barred)" * (split.question.feature in decision.barred),
            *(figure(column.of(split), style.decimals) for column in columns),
        )
        for split in shown
    )
    winners = (decision.chosen, *decision.ties)
    marked = tuple(i for i, split in enumerate(shown) if split in winners)
    grid = Grid(cells("split", *(c.name for c in columns)), rows, "l" + "r" * len(columns), marked)
    before = figure(impurity_value(style, other, decision.tally.sums), style.decimals)
    hidden = len(ranking.order) - len(shown)
    return [
        grid,
        say(
            f"{counted(hidden, 'more feature ranks', 'more features rank')} lower. "
            if hidden
            else "",
            f"The last column is for comparison: this node's own {IMPURITY_NAMES[other]} is ",
            before,
            ".",
        ),
    ]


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
