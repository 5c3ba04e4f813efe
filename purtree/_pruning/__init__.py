"""Pruning, with a file for each method."""

from attrs import asdict, evolve

from purtree._errors import PurtreeError, quoted
from purtree._table.table import Table, require_table
from purtree._tree.pruning import Method, Pruning
from purtree._tree.tree import Tree, require_tree


def prune(method: Method, tree: Tree, *, table: Table | None = None) -> Tree:
    """The tree that `method` leaves of `tree`. Its `pruning` records what was cut and why.

    `table` is the training table. `CrossValidated` needs it, and `Pessimistic` to raise subtrees.

    >>> import purtree as pt
    >>> pt.prune(pt.CostComplexity("0.3"), pt.grow(pt.ID3, pt.datasets.golf()))
    <Tree for 'play': 1 leaf, depth 0>
    """
    if not isinstance(method, Method):
        raise PurtreeError(
            "prune takes a method and then a tree, as in prune(CostComplexity(alpha), tree), "
            f"not {quoted(method)} first."
        )
    method.check(require_tree(tree).recipe)
    outcome = method.prune(tree, None if table is None else require_table(table))
    tables = (name for name, v in asdict(method, recurse=False).items() if isinstance(v, Table))
    kept = evolve(method, **dict.fromkeys(tables))
    return evolve(tree, root=outcome[0], pruning=Pruning(kept, tree, *outcome[1:]))
