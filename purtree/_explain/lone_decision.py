"""The working of one decision apart from any tree, as when a question gives only counts."""

from purtree._criteria import scorer_of
from purtree._document.blocks import Block, Document
from purtree._document.style import Style
from purtree._document.words import say, split_name
from purtree._explain.decision_working import Setting, decision_working
from purtree._explain.impurities import node_impurity
from purtree._explain.node_sections import run_in, set_name
from purtree._explain.preamble import criterion_working
from purtree._explain.row_sets import node_census
from purtree._tree.decision import Decision


def decision_document(style: Style, decision: Decision) -> Document:
    blocks = (
        _holdings(style, decision),
        *criterion_working(style, decision.criterion, decision.tally),
        *_working(Setting(style), decision),
    )
    return Document(f"The split on {split_name(decision.chosen)}", blocks)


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
