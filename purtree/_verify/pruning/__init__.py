"""Replaying pruning: the tree as it was grown is checked, and then pruned again."""

from itertools import pairwise

from purtree._pruning.chi_square import ChiSquare
from purtree._pruning.cost_complexity import CostComplexity
from purtree._pruning.cross_validated import CrossValidated
from purtree._pruning.pessimistic import Pessimistic
from purtree._pruning.reduced_error import ReducedError
from purtree._table.table import Table
from purtree._tree.tree import Tree
from purtree._verify.differences import same_recipe, same_reviews, same_tree
from purtree._verify.pruning.replay_chi_square import by_chi_square
from purtree._verify.pruning.replay_cost_complexity import by_cost_complexity
from purtree._verify.pruning.replay_cross_validation import by_cross_validation
from purtree._verify.pruning.replay_pessimistic import pessimistically
from purtree._verify.pruning.replay_reduced_error import by_validation
from purtree._verify.replay_growth import check_growth
from purtree._verify.training_rows import Data
from purtree._verify.verification import Fault, Forced, located, unknown


def check_history(
    tree: Tree, table: Table, data: Data, validation: Table | None
) -> tuple[list[Forced], bool]:
    """The forced nodes, and whether tallies of validation rows had to be taken on trust."""
    history = [tree]
    while pruning := history[-1].pruning:
        history.append(pruning.before)
    history.reverse()
    with located(stage="before pruning" if tree.pruning else ""):
        forced = check_growth(history[0].root, data)
    for number, (before, after) in enumerate(pairwise(history), 1):
        with located(stage="after pruning" + f" {number}" * (len(history) > 2)):
            _check_pruning(before, after, table, data, validation)
    validated = any(t.pruning and isinstance(t.pruning.method, ReducedError) for t in history)
    return forced, validated and validation is None


def _check_pruning(
    before: Tree, after: Tree, table: Table, data: Data, validation: Table | None
) -> None:
    assert after.pruning is not None
    same_recipe(before.recipe, after.recipe)
    if (before.features, before.target) != (after.features, after.target):
        raise Fault("the tree has other columns than it had before")
    method, recorded = after.pruning.method, after.pruning.reviews
    if type(method) is CrossValidated:
        root, reviews = by_cross_validation(method, before, after.pruning.trials, table)
    elif after.pruning.trials:
        raise Fault("it has a table of errors, but was not cross-validated")
    elif type(method) is CostComplexity:
        root, reviews = by_cost_complexity(method, before)
    elif type(method) is Pessimistic:
        root, reviews = pessimistically(method, before.root, data)
    elif type(method) is ReducedError:
        root, reviews = by_validation(method, before, recorded, validation)
    elif type(method) is ChiSquare:
        root, reviews = by_chi_square(method, before.root)
    else:
        raise unknown("method of pruning", method.title)
    same_tree(after.root, root)
    same_reviews(recorded, reviews)
