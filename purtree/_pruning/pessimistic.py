"""C4.5's pruning, with subtree raising (Quinlan, 1993, chapter 4)."""

from attrs import evolve, frozen

from purtree._criteria.tallies import AnyTally, best_guess, is_pure
from purtree._errors import PurtreeError
from purtree._grow.deciding import Site, decide
from purtree._grow.forced_splits import UnfitQuestionError, force
from purtree._grow.recursion import divide, leaf
from purtree._pruning.cutting import Pruned, bare, cut, joined
from purtree._search.fast.batches import Search
from purtree._table.table import Table
from purtree._trampoline import Task, run
from purtree._tree.decision import Decision
from purtree._tree.nodes import Branch, Leaf, Node, Path
from purtree._tree.pruning import Pessimistic, Pruning, Review
from purtree._tree.recipe import Recipe, is_regression
from purtree._tree.risks import SIMPLICITY_ALLOWANCE, cost
from purtree._tree.sample import Rows, Sample, training_sample
from purtree._tree.tree import Tree, leaves


@frozen
class _Pruner:
    method: Pessimistic
    recipe: Recipe
    search: Search | None  # None if there is no table, or no raising

    def priced(self, node: Node) -> Pruned:
        ends = tuple(map(bare, leaves(node)))
        return Pruned(node, ends, cost(self.method, self.recipe, ends))


def prune_pessimistically(method: Pessimistic, tree: Tree, table: Table | None) -> Tree:
    if is_regression(tree.recipe):
        raise PurtreeError(
            "Pessimistic pruning counts wrong labels. Prune a regression tree with "
            "CostComplexity or ReducedError."
        )
    data = training_sample(tree, table) if table is not None and method.raising else None
    pruner = _Pruner(method, tree.recipe, Search(data) if data else None)
    pruned = run(_prune(pruner, tree.root, (), data.everything() if data else None))
    return evolve(tree, root=pruned.node, pruning=Pruning(method, tree, pruned.reviews))


def _prune(pruner: _Pruner, node: Node, path: Path, rows: Rows | None) -> Task[Pruned]:
    if isinstance(node, Leaf):
        return pruner.priced(node)
    split, search = node.decision.chosen, pruner.search
    parts = search.data.divide(split, rows) if search and rows else [None] * len(node.children)
    children = yield [
        _prune(pruner, child, (*path, i), parts[i]) for i, child in enumerate(node.children)
    ]

    kept, as_leaf = joined(node, children), pruner.priced(cut(node))
    heaviest = max((child.node for child in children), key=lambda child: child.tally.total)
    raised = None
    if pruner.method.raising and isinstance(heaviest, Branch):
        if not (search and rows):
            raise PurtreeError(
                "Raising a subtree needs the training rows. Pass table=, or prune with "
                "Pessimistic(raising=False)."
            )
        site = Site(path, rows, node.tally)
        moved = _raised(search, site, heaviest, with_trail=False)
        raised = moved and pruner.priced(moved)

    review = Review(
        path, split.question, "kept", bare(node), kept.leaves, raised.leaves if raised else ()
    )
    if all(as_leaf.cost <= other.cost + SIMPLICITY_ALLOWANCE for other in (kept, raised) if other):
        return evolve(as_leaf, reviews=(*kept.reviews, evolve(review, action="cut")))
    if search and raised and raised.cost <= kept.cost + SIMPLICITY_ALLOWANCE:
        moved = _raised(search, site, heaviest, with_trail=True) or heaviest
        again: Pruned = (yield [_prune(pruner, moved, path, rows)])[0]
        reviews = *kept.reviews, evolve(review, action="raised"), *again.reviews
        return evolve(again, reviews=reviews)
    return evolve(kept, reviews=(*kept.reviews, review))


def _raised(search: Search, site: Site, subtree: Node, *, with_trail: bool) -> Node | None:
    """The questions of `subtree` asked of the rows at `site`.

    None if one of the new rows has a category for which its question has no branch.
    """

    def searched(sites: list[Site]) -> list[Decision | None]:
        return decide(search, sites) if with_trail else [None] * len(sites)

    task = _refit(search.data, site, subtree, site.tally)
    try:
        return run(task, searched)
    except UnfitQuestionError:
        return None


def _refit(data: Sample, site: Site, node: Node, parent: AnyTally) -> Task[Node]:
    if not site.tally.total:
        return Leaf(best_guess(parent), site.tally, "empty")
    if isinstance(node, Leaf):
        return leaf(site, "pure" if is_pure(site.tally) else "raised")
    forced = force(data, site, node.decision.chosen.question, (yield site))
    parts = divide(data, site, forced.chosen)
    # Missing rows that the subtree never met get a branch of their own: a new leaf.
    old = [*node.children, cut(node)]
    children = yield [_refit(data, p, c, site.tally) for p, c in zip(parts, old, strict=False)]
    return Branch(evolve(forced, forced=False, raised=True), children, rounded=site.rows.rounded)
