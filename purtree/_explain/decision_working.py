"""The working of one decision: each feature's best split, then the choice among them."""

from collections.abc import Iterator

from attrs import frozen

from purtree._document.blocks import Block, Equation, Section
from purtree._document.chains import Write, added, worked
from purtree._document.number_text import amount
from purtree._document.style import Style
from purtree._document.words import clipped, counted, premise, say, series
from purtree._exact.terms import Name, Quotient, Term, fraction
from purtree._explain.choice import Ranking, rank, ranking_grid, verdict
from purtree._explain.split_working import split_working
from purtree._explain.stops import large_enough
from purtree._explain.tried_splits import scan
from purtree._grow.c45 import bars, bars_any
from purtree._search.interface import Search
from purtree._tree.decision import Candidate, Decision, branch_shares
from purtree._tree.questions import IsMissing, Which
from purtree._tree.recipe import draws_features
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
        *_bars(ranking, setting.tree),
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
    if not absent or not (usable or decision.forced or decision.raised):  # made by hand
        return []
    if draws_features(tree.recipe):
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
    side = premise(split.question.conditions[split.missing])
    return [
        say(f"Rows in which {feature} is missing were tried on both sides, and go with {side}.")
    ]


_MOST_AVERAGED = 24  # gains that are added up in writing


def _bars(ranking: Ranking, tree: Tree | None) -> Iterator[Block]:
    """C4.5's reasons to keep a candidate from winning."""
    decision = ranking.decision
    if tree is None or not bars_any(tree.recipe):
        if decision.barred:
            yield say(f"C4.5's rules bar {series(decision.barred)} for too little gain.")
        return
    found = bars(tree.recipe, tree.features, tree.root.tally.total, decision.candidates)
    if found.spent:
        yield say(f"Barred, with no gain left after the penalty: {series(found.spent)}.")
    if len(found.left_out) + len(found.averaged) < 2 and not found.below:
        return
    if found.left_out:
        yield say(
            f"Left out of the average gain, for having so many values: {series(found.left_out)}."
        )
    if found.average is None:
        yield say("That leaves nothing to average, so every split is barred.")
        return
    average, *gains = (
        ranking.style.scaled(ranking.criterion.impurity, gain)
        for gain in (found.average, *found.averaged)
    )

    def mean(write: Write) -> Term:
        return Quotient(added(gains)(write), fraction(len(gains)))

    forms = [mean] if 1 < len(gains) <= _MOST_AVERAGED else []
    yield Equation(worked(Name("average gain"), average, ranking.style.decimals, *forms))
    if found.below:
        yield say(f"Barred, with less than the average: {series(found.below)}.")
    else:
        yield say("No split has less, so none is barred for it.")
