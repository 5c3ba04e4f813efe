"""The working of one decision: each feature's best split, then the choice among them."""

from attrs import frozen

from purtree._document.blocks import Block, Equation, Section
from purtree._document.chains import Write, added, worked
from purtree._document.number_text import amount
from purtree._document.style import Style
from purtree._document.words import clipped, condition, counted, say, series
from purtree._exact.reals import Number, divide, total
from purtree._exact.terms import Name, Quotient, Term, fraction
from purtree._explain.choice import Ranking, rank, ranking_grid, verdict
from purtree._explain.split_working import split_working
from purtree._explain.stops import large_enough
from purtree._explain.tried_splits import scan
from purtree._search.fast.batches import Search
from purtree._tree.decision import Candidate, Decision
from purtree._tree.predict_row import branch_shares
from purtree._tree.questions import IsMissing, Which
from purtree._tree.recipe import MANY_VALUES
from purtree._tree.sample import Rows
from purtree._tree.tree import Tree

MOST_FEATURES = 10  # with more than these, only the leaders are worked
_LEADERS = 3


@frozen
class Setting:
    """What is known around a decision. A lone one has no tree, and only a table gives a search."""

    style: Style
    tree: Tree | None = None
    search: Search | None = None


def features_worked(candidates: int) -> int:
    return candidates if candidates <= MOST_FEATURES else _LEADERS


def decision_working(
    setting: Setting,
    decision: Decision,
    rows: Rows | None = None,
    *,
    taken: bool = True,
    sequel: tuple[Block, ...] = (),
) -> list[Block]:
    """If the split is not `taken`, the node is a leaf. `sequel` follows the verdict."""
    ranking = rank(setting.style, decision)
    choice = [
        *ranking_grid(ranking),
        *bars(ranking, setting.tree),
        verdict(ranking, taken=taken),
        *(_missing_rows(setting.style, decision.chosen) if taken else []),
        *sequel,
    ]
    field = _field(setting.tree, decision) if setting.tree else []
    if not setting.style.full:
        return [*field, *choice]
    return [*field, *_trials(setting, ranking, rows), Section(("The choice",), tuple(choice))]


def _field(tree: Tree, decision: Decision) -> list[Block]:
    """Which features are in the running."""
    usable = dict.fromkeys(candidate.question.feature for candidate in decision.candidates)
    absent = [feature.name for feature in tree.features if feature.name not in usable]
    if not absent:
        return []
    if tree.recipe.max_features not in (None, "all"):
        drawn = series(usable) or "none"
        return [say(f"Drawn at random for this node, of the features that can split it: {drawn}.")]
    names, sized = series(absent, last="or"), large_enough(tree.recipe)
    same = f" {'It does' if len(absent) == 1 else 'Those do'} not vary here."
    plain = not (sized or decision.raised)
    return [say(f"These rows cannot be split on {names}{sized}.", same * plain)]


def _trials(setting: Setting, ranking: Ranking, rows: Rows | None) -> list[Block]:
    decision, style = ranking.decision, setting.style
    candidates = decision.candidates
    shown = list(candidates) + [decision.chosen] * (decision.chosen not in candidates)
    blocks: list[Block] = []
    if len(candidates) > MOST_FEATURES:
        shown = ranking.leaders(_LEADERS)
        blocks.append(
            say(f"All {len(candidates):,} features are tried. The leaders are worked here.")
        )
    for split in shown:
        searched = split in candidates
        found: list[Block] = []
        if setting.search and rows and searched:
            found = scan(style, setting.search, rows, split, by_gain=ranking.by_gain)
        body = (*found, *split_working(style, decision, split, by_gain=ranking.by_gain))
        title = f"Try {clipped(split.question.feature)}" if searched else "Try the given split"
        blocks.append(Section((title,), body))
    return blocks


def _missing_rows(style: Style, split: Candidate) -> list[Block]:
    feature = clipped(split.question.feature)
    if split.unknown:
        rows = counted(split.unknown.total, "row", decimals=style.decimals)
        shares = series(amount(share, style.decimals) for share in branch_shares(split))
        return [
            say(
                f"The value of {feature} is missing in {rows}. Each such row goes down every "
                f"branch, in the same shares as the known rows: {shares}."
            )
        ]
    if not isinstance(split.missing, int) or isinstance(split.question, IsMissing):
        return []
    if isinstance(split.question, Which):
        return [say(f"Rows in which {feature} is missing get a branch of their own.")]
    side = condition(split, split.missing).removesuffix(" or missing")
    return [
        say(f"Rows in which {feature} is missing were tried on both sides, and go with {side}.")
    ]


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
