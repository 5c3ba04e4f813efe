"""The candidates of a decision in order, and side by side."""

from attrs import frozen

from purtree._derivations import yardsticks
from purtree._derivations.document import Block, Grid
from purtree._derivations.impurities import impurity_value
from purtree._derivations.numbers import figure
from purtree._derivations.splits import ranks_by_gain
from purtree._derivations.style import IMPURITY_NAMES, Style
from purtree._derivations.words import cells, counted, say, split_name
from purtree._derivations.yardsticks import Yardstick
from purtree._trees import trail
from purtree._trees.measures import IMPURITY_OF, Impurity
from purtree._trees.trail import Candidate, Decision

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
