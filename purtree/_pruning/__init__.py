"""`prune`: the one way in to every method of pruning."""

from purtree._errors import PurtreeError, quoted
from purtree._pruning.cost_complexity import PruningStep, prune_weakest_links, steps
from purtree._pruning.pessimistic import prune_pessimistically
from purtree._pruning.reduced_error import prune_by_validation
from purtree._table.table import Table, require_table
from purtree._tree.pruning import CostComplexity, Method, Pessimistic, ReducedError
from purtree._tree.tree import Tree, require_tree


def prune(method: Method, tree: Tree, *, table: Table | None = None) -> Tree:
    """The tree that `method` leaves of `tree`. Its `pruning` records what was cut and why.

    `table` is the training table. Only `Pessimistic` needs it, to raise subtrees.

    >>> import purtree as pt
    >>> pt.prune(pt.CostComplexity("0.3"), pt.grow(pt.ID3, pt.datasets.golf()))
    <Tree for 'play': 1 leaf, depth 0>
    """
    if isinstance(method, CostComplexity):
        return prune_weakest_links(method, require_tree(tree))
    if isinstance(method, Pessimistic):
        training = None if table is None else require_table(table)
        return prune_pessimistically(method, require_tree(tree), training)
    if isinstance(method, ReducedError):
        return prune_by_validation(method, require_tree(tree))
    raise PurtreeError(
        "prune takes a method and then a tree. The methods are CostComplexity(alpha), "
        f"Pessimistic() and ReducedError(table), not {quoted(method)}."
    )


def pruning_path(tree: Tree, *, risk: str = "impurity") -> tuple[PruningStep, ...]:
    """Every tree that cost-complexity pruning can give, from alpha 0 to the lone root.

    Each step has `tree`, and the least `alpha` that gives it. `risk` is as for `CostComplexity`.
    """
    return steps(CostComplexity(0, risk=risk), require_tree(tree))  # type: ignore[arg-type]
