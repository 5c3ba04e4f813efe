"""The candidates of a decision side by side, and which of them wins."""

from attrs import frozen

from purtree._derivations import yardsticks
from purtree._derivations.chains import Write, added, worked
from purtree._derivations.document import Block, Equation, Grid, Inline, Paragraph, Strong
from purtree._derivations.impurities import impurity_value
from purtree._derivations.numbers import figure, short, telling_decimals
from purtree._derivations.splits import ranks_by_gain
from purtree._derivations.style import IMPURITY_NAMES, Style
from purtree._derivations.words import cells, counted, say, series, split_name
from purtree._derivations.yardsticks import Yardstick
from purtree._exact.reals import Number, divide, total
from purtree._exact.terms import Name, Quotient, Term, fraction
from purtree._trees import trail
from purtree._trees.measures import IMPURITY_OF, Impurity
from purtree._trees.questions import AtMost
from purtree._trees.recipes import MANY_VALUES
from purtree._trees.trail import Candidate, Decision
from purtree._trees.tree import Tree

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
        return yardsticks.score(
            self.style, criterion, by_gain=self.by_gain, penalised=self.penalised
        )

    @property
    def gain(self) -> Yardstick:
        kind = IMPURITY_OF[self.decision.criterion]
        return yardsticks.gain(self.style, kind, penalised=self.penalised)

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
    columns = [yardsticks.weighted(style, kind), ranking.gain]
    if decision.criterion == "gain_ratio":
        columns = [ranking.gain, yardsticks.split_information(style), ranking.yardstick]
    columns.append(yardsticks.weighted(style, other))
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


def bars(ranking: Ranking, tree: Tree | None) -> list[Block]:
    """C4.5's reasons to keep a candidate from winning."""
    decision = ranking.decision
    if tree is None or not (tree.recipe.threshold_penalty or tree.recipe.average_gain):
        barred = series(decision.barred)
        return [say(f"C4.5's rules bar {barred} for too little gain.")] if barred else []
    gains = {c.question.feature: ranking.gain.of(c) for c in decision.candidates}
    numeric = {feature.name for feature in tree.features if feature.values is None}
    charged = numeric if tree.recipe.threshold_penalty else set()
    spent = [name for name, gain in gains.items() if name in charged and gain <= 0]
    blocks: list[Block] = []
    if spent:
        blocks.append(say(f"Barred, with no gain left after the penalty: {series(spent)}."))
    left = {name: gain for name, gain in gains.items() if name not in spent}
    if tree.recipe.average_gain and left and (len(left) > 1 or left.keys() & decision.barred):
        blocks += _average(ranking, tree, left)
    return blocks


def _average(ranking: Ranking, tree: Tree, gains: dict[str, Number]) -> list[Block]:
    limit = MANY_VALUES * tree.root.tally.total
    modest = {feature.name for feature in tree.features if len(feature.values or ()) < limit}
    many = [name for name in gains if modest and name not in modest]
    averaged = [gain for name, gain in gains.items() if name in modest or not modest]
    blocks: list[Block] = []
    if many:
        blocks.append(
            say(f"Left out of the average gain, for having so many values: {series(many)}.")
        )
    if not averaged:
        return [*blocks, say("That leaves nothing to average, so every split is barred.")]

    def mean(write: Write) -> Term:
        return Quotient(added(averaged)(write), fraction(len(averaged)))

    line = worked(
        Name("average gain"),
        divide(total(averaged), len(averaged)),
        ranking.style.decimals,
        *([mean] if 1 < len(averaged) <= 2 * _MOST_RANKED else []),
    )
    below = [name for name in ranking.decision.barred if name in gains]
    ruling = (
        f"Barred, with less than the average: {series(below)}."
        if below
        else "No split has less, so none is barred for it."
    )
    return [*blocks, Equation(line), say(ruling)]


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
    ahead = (ours < theirs) == yardstick.lowest_wins
    return [
        f" Its {yardstick.name} (",
        figure(ours, decimals),
        f") {'beats' if ahead else 'trails'} that of {split_name(rival)} (",
        figure(theirs, decimals),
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
