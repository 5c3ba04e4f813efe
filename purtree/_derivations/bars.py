"""The rules by which C4.5 keeps a split from winning."""

from purtree._derivations.chains import Write, added, worked
from purtree._derivations.document import Block, Equation
from purtree._derivations.rankings import Ranking
from purtree._derivations.words import say, series
from purtree._exact.reals import Number, divide, total
from purtree._exact.terms import Name, Quotient, Term, fraction
from purtree._trees.recipes import MANY_VALUES
from purtree._trees.tree import Tree

_MOST_AVERAGED = 24  # gains that are added up in writing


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
        *([mean] if 1 < len(averaged) <= _MOST_AVERAGED else []),
    )
    below = [name for name in ranking.decision.barred if name in gains]
    ruling = (
        f"Barred, with less than the average: {series(below)}."
        if below
        else "No split has less, so none is barred for it."
    )
    return [*blocks, Equation(line), say(ruling)]
