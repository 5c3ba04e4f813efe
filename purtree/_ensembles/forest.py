"""Growing a random forest."""

from concurrent.futures import Executor
from functools import partial
from itertools import islice

import numpy as np
from attrs import evolve

from purtree._errors import PurtreeError, quoted
from purtree._exact.draws import stream
from purtree._exact.rationals import Rational
from purtree._grow.recursion import Progress, as_tree, grow_tree
from purtree._table.exact_array import Label
from purtree._table.table import Table, reweighted, whole_weights
from purtree._tree.ensemble import Bag, Ensemble, EnsembleRecipe, Forest, Member
from purtree._tree.evaluation import fit_of
from purtree._tree.nodes import Leaf
from purtree._tree.predict_many import values_for
from purtree._tree.recipe import Recipe
from purtree._tree.sample import Sample, sample
from purtree._tree.voting import forest_value


def grow_forest(
    forest: Forest, table: Table, executor: Executor | None, progress: Progress
) -> Ensemble:
    if executor is not None and not isinstance(executor, Executor):
        raise PurtreeError(
            f"executor must be a concurrent.futures.Executor, not {quoted(executor)}. Give a "
            "ProcessPoolExecutor(), or a Dask client's get_executor()."
        )
    data = sample(forest.recipe, table)
    grow = partial(grow_bag, forest, data.table)
    bags = []
    for bag in (map if executor is None else executor.map)(grow, range(forest.trees)):
        bags.append(bag)
        progress(len(bags) / forest.trees)
    return evolve(as_ensemble(forest, data, tuple(bags)), held_out=_out_of_bag(data, bags))


def as_ensemble(recipe: EnsembleRecipe, data: Sample, members: tuple[Member, ...]) -> Ensemble:
    like = as_tree(data, Leaf(0, data.root, "forced"))
    return Ensemble(
        recipe,
        members,
        features=like.features,
        target=like.target,
        weight=like.weight,
        missing_values=like.missing_values,
    )


def bag_recipe(forest: Forest, number: int) -> Recipe:
    """The recipe of one tree, with a seed of its own."""
    seed = next(stream(forest.seed, "tree", number))
    return evolve(forest.recipe, seed=seed, max_features=forest.recipe.max_features or "sqrt")


def bag_table(table: Table, draw: tuple[int, ...]) -> Table:
    """`table`, whose weights are all positive, with each row counted as often as it was drawn."""
    if table.weight is None:
        return reweighted(table, np.array(draw), 1)
    weights, denominator = whole_weights(table)
    return reweighted(table, weights * np.array(draw, dtype=object), denominator)


def grow_bag(forest: Forest, table: Table, number: int) -> Bag:
    rows = len(table)
    drawn = [n % rows for n in islice(stream(forest.seed, "rows", number), rows)]
    draw = tuple(np.bincount(drawn, minlength=rows).tolist())
    return Bag(grow_tree(bag_recipe(forest, number), bag_table(table, draw)), draw)


def _out_of_bag(data: Sample, bags: list[Bag]) -> Rational | None:
    votes: dict[int, list[Label]] = {}
    for bag in bags:
        values = values_for(bag.tree, data.table)
        for row in np.flatnonzero(np.equal(bag.draw, 0)).tolist():
            votes.setdefault(row, []).append(values[row])
    if not votes:
        return None
    rows = sorted(votes)
    values = [forest_value(data.labels, votes[row]) for row in rows]
    return fit_of(data.labels, values, data.table.take(rows))
