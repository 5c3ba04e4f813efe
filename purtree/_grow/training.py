"""`grow`: the one way in to every kind of model."""

from concurrent.futures import Executor
from typing import overload

from purtree._ensembles.boosting import grow_adaboost, grow_gradient_boosting
from purtree._ensembles.forest import grow_forest
from purtree._errors import PurtreeError, quoted
from purtree._grow.recursion import Choices, Progress, grow_tree
from purtree._table.table import Table, require_table
from purtree._tree.ensemble import AdaBoost, Ensemble, EnsembleRecipe, Forest, Model
from purtree._tree.recipe import Recipe
from purtree._tree.tree import Tree


@overload
def grow(
    recipe: Recipe,
    table: Table,
    *,
    choices: Choices | None = None,
    executor: Executor | None = None,
) -> Tree: ...
@overload
def grow(recipe: EnsembleRecipe, table: Table, *, executor: Executor | None = None) -> Ensemble: ...
def grow(
    recipe: Recipe | EnsembleRecipe,
    table: Table,
    *,
    choices: Choices | None = None,
    executor: Executor | None = None,
) -> Model:
    """The tree or the ensemble that `recipe` makes of `table`.

    `choices` maps a path to the question to ask there, or to None for a leaf. `executor` grows a
    forest's trees in parallel; it never changes the result, and other models leave it idle.

    >>> import purtree as pt
    >>> pt.grow(pt.ID3, pt.datasets.golf())
    <Tree for 'play': 5 leaves, depth 2>
    """
    return train(recipe, table, choices=choices, executor=executor)


def train(
    recipe: Recipe | EnsembleRecipe,
    table: Table,
    *,
    choices: Choices | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Model:
    """`grow`, with a report of its progress for the command line."""
    if not isinstance(recipe, Recipe | EnsembleRecipe):
        raise PurtreeError(
            f"grow takes a recipe and then a table, as in grow(purtree.ID3, table), not "
            f"{quoted(recipe)} first."
        )
    table = require_table(table)
    if isinstance(recipe, Recipe):
        return grow_tree(recipe, table, choices, progress=progress)
    if choices:
        raise PurtreeError("choices force the splits of one tree. Leave them out for an ensemble.")
    report = progress or (lambda _: None)
    if isinstance(recipe, Forest):
        return grow_forest(recipe, table, executor, report)
    if isinstance(recipe, AdaBoost):
        return grow_adaboost(recipe, table, report)
    return grow_gradient_boosting(recipe, table, report)
