"""Cost-complexity pruning (Breiman, Friedman, Olshen and Stone, 1984, chapter 3)."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from heapq import heapify, heappop, heappush
from itertools import takewhile
from typing import Literal

from attrs import evolve, field, frozen

from purtree._criteria import scorer_of
from purtree._criteria.criterion import Impurity
from purtree._criteria.masses import mass
from purtree._criteria.misclassification import ERROR
from purtree._criteria.variance import VARIANCE
from purtree._errors import PurtreeError, quoted
from purtree._exact.reals import Number, divide, total
from purtree._exact.symbolic import Expr, exact, over_primes, to_sympy
from purtree._exact.working import Value, over
from purtree._pruning.cutting import bare, leaves_after, with_cuts
from purtree._table.table import Table
from purtree._tree.fields import one_of
from purtree._tree.nodes import Branch, Leaf, Node, Path, paths_below, walk
from purtree._tree.pruning import Method, Pruning, Review
from purtree._tree.recipe import Recipe, is_regression
from purtree._tree.tree import Tree, require_tree


def _alpha(value: object) -> Number:
    with suppress(PurtreeError):
        if (alpha := over_primes(exact(value))) >= 0:
            return alpha
    raise PurtreeError(f"alpha must be a number of at least 0, not {quoted(value)}.")


@frozen(repr=False)
class CostComplexity(Method):
    """Breiman's pruning: cut the weakest links for as long as their alpha is at most `alpha`.

    The risk of a leaf is its "impurity", as in scikit-learn, or its "errors", as in CART and
    rpart; in regression those are the squared errors. `price` is `alpha` without sympy.
    """

    __match_args__ = ("alpha",)
    actions = ("cut",)

    price: Number = field(
        alias="alpha",
        converter=_alpha,
        metadata={"flag": "ALPHA: the price of a leaf, such as 0.01"},
    )
    risk: Literal["impurity", "errors"] = one_of(
        "impurity", "errors", kw_only=True, flag="RISK: impurity (the default) or errors"
    )

    @property
    def alpha(self) -> Expr:
        return to_sympy(self.price)

    def prune(self, tree: Tree, table: Table | None) -> tuple[Node, list[Review]]:
        due = takewhile(lambda link: link[0] <= self.price, weakest_links(self, tree))
        reviews = [review for _, review in due]
        return with_cuts({review.path for review in reviews}, tree.root), reviews

    def cost(self, recipe: Recipe, leaves: Iterable[Leaf]) -> Number:
        kind = risk_kind(self, recipe)
        return total(mass(kind, leaf.tally.sums) for leaf in leaves)

    def check(self, recipe: Recipe) -> None:
        risk_kind(self, recipe)

    def __repr__(self) -> str:
        return f"CostComplexity({self.alpha}, risk={self.risk!r})"


def risk_kind(method: CostComplexity, recipe: Recipe) -> Impurity:
    criterion = scorer_of(recipe.criterion)
    if method.risk == "errors":
        return VARIANCE if is_regression(recipe) else ERROR
    if criterion.impurity is None:
        raise PurtreeError(
            f"The criterion {quoted(criterion.name)} scores splits, and gives a leaf no impurity. "
            "Prune with risk='errors'."
        )
    return criterion.impurity


def rise_for_each_leaf(as_leaf: Value, as_subtree: Value, leaves: Value) -> Value:
    """The alpha of a link: how much a cut raises the risk, for each leaf that it saves."""
    return over(as_leaf - as_subtree, leaves - 1)


def link_alpha(method: CostComplexity, tree: Tree, review: Review) -> Number:
    cut, kept = (method.cost(tree.recipe, ends) for ends in ([review.leaf], review.subtree))
    return divide(rise_for_each_leaf(cut, kept, len(review.subtree)), tree.root.tally.total)


def weakest_links(method: CostComplexity, tree: Tree) -> Iterator[tuple[Number, Review]]:
    """Each cut with its alpha, weakest first. Of tied links, the first in preorder goes first."""
    branches = {path: node for path, node in walk(tree.root) if isinstance(node, Branch)}
    cuts: set[Path] = set()
    stale: set[Path] = set()  # the branches above them

    # A cut never lowers the alpha of a link above it, so that is redone only when its turn comes.
    heap = _first_alphas(method, tree, branches)
    heapify(heap)
    while heap:
        _, path = heappop(heap)
        above = [path[:depth] for depth in range(len(path))]
        if not cuts.isdisjoint(above):
            continue
        ends = tuple(bare(node) for _, node in leaves_after(cuts, path, branches[path]))
        branch = branches[path]
        review = Review(path, branch.decision.chosen.question, "cut", bare(branch), ends)
        alpha = link_alpha(method, tree, review)
        if path in stale:
            stale.remove(path)
            heappush(heap, (alpha, path))
        else:
            cuts.add(path)
            stale.update(above)
            yield alpha, review


def _first_alphas(
    method: CostComplexity, tree: Tree, branches: Mapping[Path, Branch]
) -> list[tuple[Number, Path]]:
    """Each branch's alpha before any cut, in one pass from the leaves up."""
    alphas: list[tuple[Number, Path]] = []
    subtrees: dict[Path, tuple[Number, int]] = {}  # their risks, and their numbers of leaves

    def as_leaf(node: Node) -> Number:
        return method.cost(tree.recipe, [bare(node)])

    for path, branch in reversed(list(branches.items())):
        children = zip(paths_below(branch, path), branch.children, strict=True)
        parts = [
            subtrees.pop(at) if at in subtrees else (as_leaf(child), 1) for at, child in children
        ]
        subtrees[path] = total(risk for risk, _ in parts), sum(count for _, count in parts)
        rise = rise_for_each_leaf(as_leaf(branch), *subtrees[path])
        alphas.append((divide(rise, tree.root.tally.total), path))
    return alphas


@frozen(repr=False)
class PruningStep:
    """One tree of a pruning path, and the `method` with the least alpha that gives it."""

    method: CostComplexity
    _before: Tree
    _reviews: tuple[Review, ...] = field(eq=False)  # of the whole path, shared by its steps
    _count: int

    @property
    def alpha(self) -> Expr:
        return self.method.alpha

    @property
    def tree(self) -> Tree:
        before, reviews = self._before, self._reviews[: self._count]
        root = with_cuts({review.path for review in reviews}, before.root)
        return evolve(before, root=root, pruning=Pruning(self.method, before, reviews))

    def __repr__(self) -> str:
        return f"<PruningStep alpha {self.alpha}>"


def pruning_path(
    tree: Tree, *, risk: Literal["impurity", "errors"] = "impurity"
) -> tuple[PruningStep, ...]:
    """Every tree that cost-complexity pruning can give, from alpha 0 to the lone root.

    Each step has `tree`, and the least `alpha` that gives it. `risk` is as for `CostComplexity`.
    """
    method = CostComplexity(0, risk=risk)
    links = list(weakest_links(method, require_tree(tree)))
    reviews = tuple(review for _, review in links)
    alphas = [0, *(max(alpha, 0) for alpha, _ in links)]  # rounded weights can leave one below 0
    return tuple(
        PruningStep(evolve(method, alpha=alpha), tree, reviews, count)
        for count, alpha in enumerate(alphas)
        if count == len(links) or alphas[count + 1] > alpha
    )
