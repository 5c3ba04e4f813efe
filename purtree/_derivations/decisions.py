"""The working of one decision: each feature's best split, then the choice among them."""

from attrs import frozen

from purtree._derivations.bars import bars
from purtree._derivations.document import Block, Section
from purtree._derivations.numbers import amount
from purtree._derivations.rankings import Ranking, rank, ranking_grid
from purtree._derivations.scans import scan
from purtree._derivations.splits import split_working
from purtree._derivations.stops import large_enough
from purtree._derivations.style import Style
from purtree._derivations.winners import verdict
from purtree._derivations.words import clipped, condition, counted, say, series
from purtree._learning.search import Search
from purtree._trees.descent import branch_shares
from purtree._trees.questions import IsMissing, Which
from purtree._trees.rows import Rows
from purtree._trees.trail import Candidate, Decision
from purtree._trees.tree import Tree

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
