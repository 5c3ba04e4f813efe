"""Cost-complexity pruning (Breiman, Friedman, Olshen and Stone, 1984, chapter 3)."""

from collections.abc import Iterator
from heapq import heapify, heappop, heappush
from itertools import takewhile

from attrs import evolve, field, frozen

from purtree._exact.reals import Number, divide, total
from purtree._exact.symbolic import Expr
from purtree._pruning.cutting import bare, with_cuts
from purtree._tree.nodes import Branch, Leaf, Node, Path, walk
from purtree._tree.pruning import CostComplexity, Pruning, Review
from purtree._tree.risks import cost, link_alpha
from purtree._tree.tree import Tree, fold


def weakest_links(method: CostComplexity, tree: Tree) -> Iterator[tuple[Number, Review]]:
    """Each cut with its alpha, weakest first. Of tied links, the first in preorder goes first."""
    branches = {path: node for path, node in walk(tree.root) if isinstance(node, Branch)}
    cuts: set[int] = set()  # the identities of the branches cut so far
    stale: set[int] = set()  # and of those above them

    def link(path: Path) -> tuple[Number, Review]:
        branch = branches[path]
        question = branch.decision.chosen.question
        review = Review(path, question, "cut", bare(branch), _leaves(branch, cuts))
        return link_alpha(method, tree.recipe, review, tree.root.tally.total), review

    # A cut never lowers the alpha of a link above it, so that is redone only when its turn comes.
    first_alphas = _first_alphas(method, tree)
    heap = [(first_alphas[id(branch)], path) for path, branch in branches.items()]
    heapify(heap)
    while heap:
        _, path = heappop(heap)
        above = _ancestors(tree.root, path)
        if not cuts.isdisjoint(above):
            continue
        alpha, review = link(path)
        if id(branches[path]) in stale:
            stale.remove(id(branches[path]))
            heappush(heap, (alpha, path))
        else:
            cuts.add(id(branches[path]))
            stale.update(above)
            yield alpha, review


def _first_alphas(method: CostComplexity, tree: Tree) -> dict[int, Number]:
    """Each branch's alpha before any cut, by its identity, in one pass from the leaves up."""
    alphas: dict[int, Number] = {}

    def as_leaf(node: Node) -> tuple[Number, int]:
        return cost(method, tree.recipe, [bare(node)]), 1

    def as_subtree(branch: Branch, parts: tuple[tuple[Number, int], ...]) -> tuple[Number, int]:
        risk, count = total(risk for risk, _ in parts), sum(count for _, count in parts)
        alphas[id(branch)] = divide(as_leaf(branch)[0] - risk, tree.root.tally.total * (count - 1))
        return risk, count

    fold(as_leaf, as_subtree, tree)
    return alphas


def _ancestors(root: Node, path: Path) -> list[int]:
    found, node = [], root
    for index in path:
        assert isinstance(node, Branch)
        found.append(id(node))
        node = node.children[index]
    return found


def _leaves(root: Node, cuts: set[int]) -> tuple[Leaf, ...]:
    found, pending = [], [root]
    while pending:
        node = pending.pop()
        if isinstance(node, Leaf) or id(node) in cuts:
            found.append(bare(node))
        else:
            pending.extend(reversed(node.children))
    return tuple(found)


def _pruned(method: CostComplexity, tree: Tree, reviews: tuple[Review, ...]) -> Tree:
    root = with_cuts({review.path for review in reviews}, tree.root)
    return evolve(tree, root=root, pruning=Pruning(method, tree, reviews))


def prune_weakest_links(method: CostComplexity, tree: Tree) -> Tree:
    due = takewhile(lambda link: link[0] <= method.price, weakest_links(method, tree))
    return _pruned(method, tree, tuple(review for _, review in due))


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
        return _pruned(self.method, self._before, self._reviews[: self._count])

    def __repr__(self) -> str:
        return f"<PruningStep alpha {self.alpha}>"


def steps(method: CostComplexity, tree: Tree) -> tuple[PruningStep, ...]:
    links = list(weakest_links(method, tree))
    reviews = tuple(review for _, review in links)
    alphas = [0, *(max(alpha, 0) for alpha, _ in links)]  # rounded weights can leave one below 0
    return tuple(
        PruningStep(evolve(method, alpha=alpha), tree, reviews, count)
        for count, alpha in enumerate(alphas)
        if count == len(links) or alphas[count + 1] > alpha
    )
