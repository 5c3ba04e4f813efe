"""Growing AdaBoost and gradient boosting, round by round."""

from collections.abc import Iterator
from math import lcm

import numpy as np
from attrs import evolve

from purtree._criteria.tallies import best_guess
from purtree._ensembles.forest import as_ensemble
from purtree._exact.draws import stream
from purtree._exact.rationals import Rational, ratio, rational
from purtree._grow.recursion import Progress, grow_tree
from purtree._table.arrays import Array, Mask, objects
from purtree._table.columns import from_integers
from purtree._table.table import Table, reweighted
from purtree._tree.ensemble import AdaBoost, Correction, Ensemble, GradientBoosting, Round, odds
from purtree._tree.predict_many import outcomes
from purtree._tree.recipe import Recipe
from purtree._tree.sample import Sample, sample, within_digits
from purtree._tree.tree import Tree

# One exact number for each row: whole parts, and the denominator that they share.
Scaled = tuple[Array, int]


def round_recipe(recipe: Recipe, number: int) -> Recipe:
    """The recipe of one round, from 0. With one seed for all, each would draw the same features."""
    if recipe.max_features in (None, "all"):
        return recipe
    return evolve(recipe, seed=next(stream(recipe.seed, "round", number)))


def grow_adaboost(recipe: AdaBoost, table: Table, progress: Progress) -> Ensemble:
    data = sample(recipe.recipe, table)
    factors, rounded = _first_factors(data), False
    rounds: list[Round] = []
    while len(rounds) < recipe.rounds:
        tree = grow_tree(round_recipe(recipe.recipe, len(rounds)), _weighted(data, factors))
        wrong = _mistakes(data, tree)
        weights = data.weights[0] * factors[0]
        step = Round(tree, ratio(weights[wrong].sum(), weights.sum()), rounded=rounded)
        rounds.append(step)
        progress(len(rounds) / recipe.rounds)
        if not step.missed or odds(step) == 1:  # nothing left to learn, or no way to learn it
            break
        factors, rounded = _next_factors(recipe, data, factors, wrong, step)
    return as_ensemble(recipe, data, tuple(rounds))


def _first_factors(data: Sample) -> Scaled:
    """A row's weight in a round is its weight in the table times its factor."""
    total = data.root.total
    return np.full(len(data.table), total.denominator, dtype=object), total.numerator


def _weighted(data: Sample, factors: Scaled) -> Table:
    """The weights sum to 1, as in the books, or to the table's weight if the recipe counts rows."""
    weights, denominator = data.weights
    scale = data.root.total if _counts_rows(data.recipe) else 1
    parts = weights * factors[0] * scale.numerator
    return reweighted(data.table, parts, denominator * factors[1] * scale.denominator)


def _counts_rows(recipe: Recipe) -> bool:
    """Whether the tree depends on the scale of the weights, and not only on their proportions."""
    sizes = recipe.min_samples_split, recipe.min_samples_leaf, recipe.min_samples_branch
    return any((*sizes, recipe.min_threshold_share, recipe.threshold_penalty, recipe.average_gain))


def _mistakes(data: Sample, tree: Tree) -> Mask:
    codes = {label: code for code, label in enumerate(data.labels or ())}
    values, which = outcomes(tree, data.table)
    wrong: Mask = np.array([codes[value] for value in values])[which] != data.table.target.codes
    return wrong


def _next_factors(
    recipe: AdaBoost, data: Sample, factors: Scaled, wrong: Mask, step: Round
) -> tuple[Scaled, bool]:
    """Wrong rows gain by the round's odds, and then the weights are scaled to sum to 1."""
    weights, denominator = data.weights
    gain = odds(step)
    parts = factors[0] * objects([gain.denominator, gain.numerator])[wrong.astype(int)]
    parts, common, rounded = within_digits(
        parts * denominator, (parts * weights).sum(), recipe.weight_digits
    )
    return (parts, common), rounded


def grow_gradient_boosting(recipe: GradientBoosting, table: Table, progress: Progress) -> Ensemble:
    data = sample(recipe.recipe, table)
    start = ratio(rational(best_guess(data.root)), 1) if recipe.start is None else recipe.start
    residuals = _less(data.targets, [start], np.zeros(len(data.table), dtype=int))
    corrections: list[Correction] = []
    while len(corrections) < recipe.rounds:
        tree = grow_tree(
            round_recipe(recipe.recipe, len(corrections)), _with_target(data, residuals)
        )
        parts, denominator = residuals = _corrected(recipe, data, residuals, tree)
        weights, unit = data.weights
        sse = ratio((weights * parts * parts).sum(), unit * denominator**2)
        corrections.append(Correction(tree, sse))
        progress(len(corrections) / recipe.rounds)
    return evolve(as_ensemble(recipe, data, tuple(corrections)), start=start)


def _with_target(data: Sample, residuals: Scaled) -> Table:
    return evolve(data.table, target=from_integers(data.table.target.name, *residuals))


def _corrected(recipe: GradientBoosting, data: Sample, residuals: Scaled, tree: Tree) -> Scaled:
    values, which = outcomes(tree, data.table)
    return _less(residuals, [recipe.learning_rate * rational(value) for value in values], which)


def _less(numbers: Scaled, amounts: list[Rational], which: Array) -> Scaled:
    """Each row's number less the amount that `which` names."""
    parts, denominator = numbers
    common = lcm(denominator, *(amount.denominator for amount in amounts))
    taken = objects([amount.numerator * (common // amount.denominator) for amount in amounts])
    return parts * (common // denominator) - taken[which], common


def round_tables(ensemble: Ensemble, table: Table) -> Iterator[Table]:
    """The table that each round of boosting was grown on, and the one that would come next.

    For AdaBoost they differ in their weights, which need not sum to 1: see `_weighted`. For
    gradient boosting the target is the residual.
    There is no next table after a round of AdaBoost that ended it early.
    """
    recipe = ensemble.recipe
    data = sample(recipe.recipe, table)
    if isinstance(recipe, AdaBoost):
        factors = _first_factors(data)
        yield _weighted(data, factors)
        for step in ensemble.members:
            if isinstance(step, Round) and step.missed and odds(step) > 1:
                factors, _ = _next_factors(recipe, data, factors, _mistakes(data, step.tree), step)
                yield _weighted(data, factors)
    elif isinstance(recipe, GradientBoosting):
        residuals = _less(data.targets, [ensemble.start], np.zeros(len(data.table), dtype=int))
        yield _with_target(data, residuals)
        for tree in ensemble.trees:
            residuals = _corrected(recipe, data, residuals, tree)
            yield _with_target(data, residuals)
