"""The derivation of an ensemble, and of its prediction for one row."""

from collections.abc import Mapping
from typing import Any

from purtree._document.blocks import Block, Document, Section
from purtree._document.style import Style
from purtree._document.words import clipped, counted, outcome, premise, say
from purtree._ensembles.adaboost import AdaBoost
from purtree._ensembles.forest import Forest
from purtree._ensembles.gradient_boosting import GradientBoosting
from purtree._ensembles.xgboost import XGBoost
from purtree._errors import PurtreeError
from purtree._explain.ensembles.adaboost_rounds import ADABOOST
from purtree._explain.ensembles.boosting_rounds import GRADIENT_BOOSTING
from purtree._explain.ensembles.forest_draws import FOREST
from purtree._explain.ensembles.members import MOST_TREES, Story, Teller
from purtree._explain.ensembles.xgboost_rounds import XGBOOST
from purtree._explain.listings import Listed, grid_of
from purtree._explain.selection import omissions, select_members
from purtree._table.table import Table, title_of
from purtree._tree.ensemble import Ensemble
from purtree._tree.nodes import Branch
from purtree._tree.predict_row import landings, tree_value
from purtree._tree.sample import Sample, sample, training_sample
from purtree._tree.tree import Tree

_MOST_CONDITIONS = 3

_TELLERS: dict[type, Teller] = {
    Forest: FOREST,
    AdaBoost: ADABOOST,
    GradientBoosting: GRADIENT_BOOSTING,
    XGBoost: XGBOOST,
}


def ensemble_document(
    style: Style, ensemble: Ensemble, table: Table | None, wanted: object
) -> Document:
    teller = _TELLERS.get(type(ensemble.recipe), Teller())
    noun, count = teller.noun, len(ensemble.members)
    places = select_members(count, noun, wanted)
    story = Story(style, ensemble, None if table is None else _training(ensemble, table))
    worked = (
        Section((f"{noun.capitalize()} {place + 1}",), tuple(blocks), f"{noun}-{place + 1}")
        for place, blocks in zip(places, teller.members(story, places), strict=True)
    )
    method = *teller.method(story), *omissions(len(places), count, noun)
    blocks = (
        Section(("The method",), method, "method"),
        *worked,
        Section(("The whole model",), tuple(teller.result(story)), "model"),
    )
    return Document(f"{teller.title} for {clipped(ensemble.target.name)}", blocks)


def _training(ensemble: Ensemble, table: Table) -> Sample:
    """`table`, once the first tree is known to have been grown from it."""
    data = sample(ensemble.recipe.table_recipe, table)
    try:
        training_sample(ensemble.trees[0], next(ensemble.recipe.tables(ensemble, data)))
    except PurtreeError:
        raise PurtreeError(
            f"{title_of(table)} is not the table that this ensemble was grown from. "
            "Pass that table, read with the same target, weight and categorical columns."
        ) from None
    return data


def ensemble_vote(style: Style, ensemble: Ensemble, row: Mapping[str, Any]) -> list[Block]:
    values = [tree_value(tree, row) for tree in ensemble.trees]
    regression, shown = ensemble.trees[0].target.values is None, ensemble.trees[:MOST_TREES]
    columns: list[Listed] = [
        ("tree", "r", [str(number) for number in range(1, len(shown) + 1)]),
        ("the row's way", "l", [_way(tree, row) for tree in shown]),
        (
            "says",
            "r" if regression else "l",
            [outcome(v, regression, style.decimals) for v in values[: len(shown)]],
        ),
    ]
    teller, story = _TELLERS.get(type(ensemble.recipe), Teller()), Story(style, ensemble, None)
    some = f"These are the first {len(shown)} of {counted(len(values), 'tree')}; all count below."
    return [
        grid_of([*columns, *teller.says(story)]),
        *([say(some)] if len(shown) < len(values) else []),
        *teller.vote(story, values),
    ]


def _way(tree: Tree, row: Mapping[str, Any]) -> str:
    first, *others = landings(tree, row)
    if others:
        return f"a missing value shares it among {len(others) + 1:,} leaves"
    conditions, node = [], tree.root
    for index in first.path:
        assert isinstance(node, Branch)
        conditions.append(premise(node.decision.chosen.conditions[index]))
        node = node.children[index]
    if len(conditions) > _MOST_CONDITIONS:
        conditions[1:-1] = [f"{len(conditions) - 2:,} more"]
    if isinstance(node, Branch):
        feature = clipped(node.decision.chosen.question.feature)
        conditions.append(f"stops ({first.cause} value of {feature})")
    return ", ".join(conditions) or "no questions"
