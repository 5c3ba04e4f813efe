"""Replaying a forest or a boosted model: each tree is checked on the rows that were its due."""

from collections import Counter, defaultdict
from fractions import Fraction
from functools import partial
from itertools import compress, islice
from operator import mul, ne
from typing import TypeVar

from attrs import evolve

from purtree._ensembles.adaboost import AdaBoost, Round
from purtree._ensembles.forest import Bag, Forest
from purtree._ensembles.gradient_boosting import Correction, GradientBoosting
from purtree._ensembles.xgboost import XGBoost
from purtree._errors import quoted
from purtree._exact.draws import stream
from purtree._exact.rationals import Rational, rational
from purtree._table.exact_array import Label
from purtree._table.table import Table
from purtree._tree.ensemble import Ensemble
from purtree._tree.nodes import Branch, Leaf, Node, Path, fold_nodes, walk_nodes
from purtree._tree.recipe import Recipe
from purtree._tree.tree import Tree
from purtree._verify.differences import same, same_recipe, same_tree
from purtree._verify.guesses import prediction
from purtree._verify.landings import predictions, rests
from purtree._verify.recount import root_site, within_digits
from purtree._verify.replay_growth import check_growth
from purtree._verify.replay_losses import Slopes, log_loss, squared_error
from purtree._verify.replay_xgboost import due_tree, tree_recipe
from purtree._verify.training_rows import (
    Data,
    Whole,
    columns_of,
    numbers,
    training_data,
    weights_of,
    whole,
)
from purtree._verify.verification import Fault, located, unknown

M = TypeVar("M")

_LOSSES = {"squared_error": squared_error, "log_loss": log_loss}


def check_ensemble(ensemble: Ensemble, table: Table) -> None:
    recipe = ensemble.recipe
    start: Rational = 0
    held_out = None
    if type(recipe) is Forest:
        same("the number of trees", len(ensemble.members), recipe.trees)
        held_out = _check_forest(recipe, _members(Bag, ensemble), table)
    elif type(recipe) is AdaBoost:
        _check_adaboost(recipe, _members(Round, ensemble), table)
    elif type(recipe) is GradientBoosting or type(recipe) is XGBoost:
        same("the number of trees", len(ensemble.members), recipe.rounds)
        y = numbers(table.target) if table.target.numeric else table.target.codes.tolist()
        start = _mean(y, table) if recipe.start is None else recipe.start
        same("the starting prediction", ensemble.start, start)
        _check_gradient_boosting(recipe, _members(Correction, ensemble), table, start)
    else:
        raise unknown("method", type(recipe).__name__)
    same("the starting prediction", ensemble.start, start)
    same("the out-of-bag figure", ensemble.held_out, held_out)


def _members(kind: type[M], ensemble: Ensemble) -> list[M]:
    members: list[M] = [member for member in ensemble.members if isinstance(member, kind)]
    if len(members) < len(ensemble.members):
        raise Fault("its members are not of the kind that its recipe grows")
    return members


def _check_frame(
    tree: Tree, recipe: Recipe, labels: tuple[Label, ...] | None, table: Table
) -> None:
    """All but its nodes."""
    same_recipe(tree.recipe, recipe)
    due = [(c.name, None if c.numeric else c.labels()) for c in table.features]
    due.append((table.target.name, labels))
    found = [(feature.name, feature.values) for feature in (*tree.features, tree.target)]
    same("its columns", tuple(name for name, _ in found), tuple(name for name, _ in due))
    for (name, ours), (_, theirs) in zip(found, due, strict=True):
        same(f"the values of {quoted(name)}", ours, theirs)
    if tree.pruning:
        raise Fault("it was pruned, and the trees of an ensemble never are")


def _check_tree(tree: Tree, data: Data, table: Table) -> None:
    _check_frame(tree, data.recipe, data.labels, table)
    for choice in check_growth(tree.root, data)[:1]:
        with located(node=choice.node, path=choice.path):
            raise Fault("it was forced, and the trees of an ensemble never are")


def _predicted(tree: Tree, table: Table, rows: list[int] | None = None) -> list[Label]:
    return predictions(tree, columns_of(table), list(range(len(table))) if rows is None else rows)


def _mean(values: list[Rational], table: Table) -> Fraction:
    weights = weights_of(table)
    return Fraction(sum(w * v for w, v in zip(weights, values, strict=True)), sum(weights))


def _check_forest(forest: Forest, bags: list[Bag], table: Table) -> Rational | None:
    """Returns the out-of-bag accuracy or mean squared error."""
    size, weights = len(table), weights_of(table)
    votes: dict[int, list[Label]] = defaultdict(list)
    for index, bag in enumerate(bags):
        times = Counter(n % size for n in islice(stream(forest.seed, "rows", index), size))
        seed = next(stream(forest.seed, "tree", index))
        recipe = evolve(forest.recipe, seed=seed, max_features=forest.recipe.max_features or "sqrt")
        with located(tree=index + 1):
            same("the number of rows in its draw", len(bag.draw), size)
            for row, found in enumerate(bag.draw):
                same(f"the times that it drew row {row + 1}", found, times[row])
            drawn = table.take(sorted(times))
            counted = [weights[row] * times[row] for row in sorted(times)]
            _check_tree(bag.tree, training_data(recipe, drawn, weights=whole(counted)), drawn)
        left_out = [row for row in range(size) if not times[row]]
        for row, value in zip(left_out, _predicted(bag.tree, table, left_out), strict=True):
            votes[row].append(value)
    return _out_of_bag(table, bags[0].tree.target.values is None, votes) if votes else None


def _out_of_bag(table: Table, regression: bool, votes: dict[int, list[Label]]) -> Fraction:
    judged, ballots = table.take(list(votes)), list(votes.values())
    if regression:
        means = [Fraction(sum(map(rational, ballot)), len(ballot)) for ballot in ballots]
        return _mean(
            [(y - m) ** 2 for y, m in zip(numbers(judged.target), means, strict=True)], judged
        )
    winners = [max(table.target.labels(), key=ballot.count) for ballot in ballots]
    return _mean([int(judged.target.cell(row) == w) for row, w in enumerate(winners)], judged)


def _round_recipe(recipe: Recipe, index: int) -> Recipe:
    if recipe.max_features in (None, "all"):
        return recipe
    return evolve(recipe, seed=next(stream(recipe.seed, "round", index)))


def _counts_rows(recipe: Recipe) -> bool:
    """Whether the recipe has a rule that depends on the scale of the weights."""
    sizes = recipe.min_samples_split, recipe.min_samples_leaf, recipe.min_samples_branch
    return any([*sizes, recipe.min_threshold_share, recipe.threshold_penalty, recipe.average_gain])


def _check_adaboost(boost: AdaBoost, rounds: list[Round], table: Table) -> None:
    """A row's weight in a round is its weight in the table times its factor."""
    (given, unit), classes = whole(weights_of(table)), len(table.target.values)
    top, bottom = (sum(given), unit) if _counts_rows(boost.recipe) else (1, 1)
    truths = [table.target.cell(row) for row in range(len(table))]
    factors, rounded, due = Whole([unit] * len(table), sum(given)), False, boost.rounds
    for index, step in enumerate(rounds[:due]):
        tops = [weight * factor * top for weight, factor in zip(given, factors.tops, strict=True)]
        with located(tree=index + 1):
            recipe = _round_recipe(boost.recipe, index)
            weights = Whole(tops, unit * factors.unit * bottom)
            _check_tree(step.tree, training_data(recipe, table, weights=weights), table)
            wrong = list(map(ne, _predicted(step.tree, table), truths))
            error = Fraction(sum(compress(tops, wrong)), sum(tops))
            same("its error", step.missed, error)
            same("its mark 'rounded'", step.rounded, rounded)
        if not error or (odds := (1 - error) / error * (classes - 1)) <= 1:
            due = index + 1
            break
        up, down = odds.as_integer_ratio()
        tops = [f * (up if no else down) for f, no in zip(factors.tops, wrong, strict=True)]
        exact = Whole([f * unit for f in tops], sum(map(mul, given, tops)))  # weights sum to 1
        factors, rounded = within_digits(exact, boost.weight_digits)
    if len(rounds) < due:
        raise Fault(f"boosting should go on after round {len(rounds)}, but the model ends there")
    same("the number of trees", len(rounds), due)


def _check_gradient_boosting(
    boost: GradientBoosting, rounds: list[Correction], table: Table, start: Rational
) -> None:
    slopes_at = partial(_LOSSES[boost.loss], table, boost.residual_digits, start)
    added: list[Rational] = [0] * len(table)
    slopes = slopes_at(added)
    for index, step in enumerate(rounds):
        with located(tree=index + 1):
            same("its mark 'rounded'", step.rounded, slopes.scale is not None)
            if isinstance(boost, XGBoost):
                _check_frame(step.tree, tree_recipe(boost), None, table)
                same_tree(step.tree.root, due_tree(boost, table, slopes))
            else:
                _check_newton_tree(step.tree, _round_recipe(boost.recipe, index), table, slopes)
            for rest in rests(step.tree, columns_of(table), dict.fromkeys(range(len(table)), 1)):
                amount = boost.learning_rate * rational(rest.node.value)
                for row, share in rest.shares.items():
                    added[row] += share * amount
            slopes = slopes_at(added)
            same("its loss", step.sse, slopes.loss)


def _check_newton_tree(tree: Tree, recipe: Recipe, table: Table, slopes: Slopes) -> None:
    """It is a tree of the residuals, but each node's value is their sum over that of the h."""
    data, weights = training_data(recipe, table, targets=slopes.residuals), weights_of(table)
    _check_tree(evolve(tree, root=fold_nodes(_with_mean, _with_means, tree.root)), data, table)
    sites = {Path(): root_site(data)}
    for number, (path, node) in enumerate(walk_nodes(tree.root), 1):
        site = sites[path] if sites[path].shares else sites[path[:-1]]
        cover = sum(weights[row] * slopes.curvatures[row] * s for row, s in site.shares.items())
        with located(node=number, path=path):
            same("its prediction", node.value, Fraction(site.tally.sums[1] * site.full, cover))
        if isinstance(node, Branch):
            sites |= {part.path: part for part in site.divide(node.decision.chosen)}


def _with_mean(leaf: Leaf) -> Node:
    return evolve(leaf, prediction=prediction(leaf.tally)) if leaf.tally.total else leaf


def _with_means(branch: Branch, children: tuple[Node, ...]) -> Node:
    mean = prediction(branch.tally)
    below = [child if child.tally.total else evolve(child, prediction=mean) for child in children]
    return evolve(branch, children=below, prediction=None)
