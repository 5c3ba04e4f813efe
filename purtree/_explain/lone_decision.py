"""The working of one decision apart from any tree, as when a question gives only counts."""

from purtree._criteria import CriterionName, scorer_of
from purtree._criteria.tallies import Tally
from purtree._document.blocks import Block, Document, Section
from purtree._document.style import Style
from purtree._document.words import say, split_name
from purtree._explain.decision_working import Setting, decision_working
from purtree._explain.impurities import node_impurity
from purtree._explain.node_sections import run_in, set_name
from purtree._explain.preamble import criterion_working
from purtree._explain.row_sets import node_census
from purtree._tree.decision import Decision, score
from purtree._tree.questions import Which

_RIVALS: tuple[CriterionName, ...] = ("error", "entropy", "gini")


def decision_document(style: Style, decision: Decision, *, compared: bool = False) -> Document:
    """If `compared`, a choice among given splits is made again by each other usual impurity."""
    blocks = [_holdings(style, decision), *_by_its_criterion(style, decision)]
    if compared and _is_comparable(decision):
        rivals = [_decided_by(name, decision) for name in _RIVALS if name != decision.criterion]
        blocks[1:] = [_section(style, each) for each in (decision, *rivals)]
    return Document(f"The split on {split_name(decision.chosen)}", tuple(blocks))


def decision_piece(setting: Setting, decision: Decision) -> Document:
    blocks = [_holdings(setting.style, decision), *_working(setting, decision)]
    return Document("", tuple(run_in(blocks)))


def _holdings(style: Style, decision: Decision) -> Block:
    return say(f"The node holds {node_census(style, decision.tally)}.", *set_name(style, decision))


def _working(setting: Setting, decision: Decision) -> list[Block]:
    kind = scorer_of(decision.criterion).impurity
    return [
        *node_impurity(setting.style, kind, decision.tally),
        *decision_working(setting, decision),
    ]


def _by_its_criterion(style: Style, decision: Decision) -> list[Block]:
    method = criterion_working(style, decision.criterion, decision.tally)
    return [*method, *_working(Setting(style), decision)]


def _section(style: Style, decision: Decision) -> Section:
    criterion, notation = scorer_of(decision.criterion), style.notation
    name = notation.gain_ratio if criterion.divisor else notation.of(criterion).in_full
    return Section((f"By {name}",), tuple(_by_its_criterion(style, decision)))


def _is_comparable(decision: Decision) -> bool:
    """A threshold or a subset was found by one criterion, and another might find a better."""
    splits = decision.candidates
    are_given = all(isinstance(split.question, Which) for split in splits)
    return isinstance(decision.tally, Tally) and len(splits) > 1 and are_given


def _decided_by(criterion: CriterionName, decision: Decision) -> Decision:
    best = max(score(criterion, split) for split in decision.candidates)
    chosen, *ties = (split for split in decision.candidates if score(criterion, split) == best)
    tied = tuple(split.question.feature for split in ties)
    return Decision(decision.tally, chosen, decision.candidates, criterion=criterion, tied=tied)
