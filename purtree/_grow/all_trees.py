"""Every tree that the ties allow."""

from collections.abc import Hashable, Iterator
from functools import partial
from math import prod

from attrs import field, frozen
from toolz import unique

from purtree._errors import PurtreeError, quoted
from purtree._grow.deciding import Site, decide, overruled
from purtree._grow.recursion import (
    Growth,
    as_tree,
    corrects_nothing,
    divide,
    grow_node,
    reason_to_decline,
    reason_to_stop,
    root_site,
)
from purtree._search.fast.batches import Search
from purtree._table.table import Table, require_table
from purtree._trampoline import Task, run
from purtree._tree.decision import Decision
from purtree._tree.nodes import Branch, Leaf, Node, Path, preorder, walk
from purtree._tree.recipe import Recipe
from purtree._tree.sample import Sample, sample
from purtree._tree.tree import Tree

# Counting is exponential at worst, so it stops at this many different nodes.
MAX_COUNTED_NODES = 20_000


@frozen
class Ties:
    """The decisions open at each node. Many trees share a node, so each is searched once."""

    search: Search
    known: dict[Hashable, list[Decision]] = field(factory=dict)

    @property
    def data(self) -> Sample:
        return self.search.data

    def key(self, site: Site) -> Hashable:
        """All that the subtrees of a site depend on."""
        recipe, rows = self.data.recipe, site.rows
        parts = None if rows.parts is None else (*rows.parts, rows.denominator)
        draws = recipe.max_features not in (None, "all")
        place = site.path if draws else recipe.max_depth and len(site.path)
        return rows.index.tobytes(), parts, place

    def at(self, site: Site) -> list[Decision]:
        """The rules' own decision, and then the tied ones, marked as forced."""
        key = self.key(site)
        if key not in self.known:
            [decision] = decide(self.search, [site])
            self.known[key] = [decision, *self._others(site, decision)] if decision else []
        return self.known[key]

    def _others(self, site: Site, decision: Decision) -> list[Decision]:
        best = [decision.chosen, *decision.ties]
        count = sum(candidate.multiplicity for candidate in best)
        if count == 1:
            return []
        splits = self.search.candidates(site.rows, [c.question.feature for c in best], "best")
        if len(splits) < count:
            feature = max(best, key=lambda candidate: candidate.multiplicity).question.feature
            raise PurtreeError(
                f"Too many subsets of {quoted(feature)} tie at the path {site.path} to list "
                "them. Use splits='one_vs_rest'."
            )
        others = (overruled(decision, split) for split in splits[1:])
        return [other for other in others if not reason_to_decline(self.data, other)]


def _ties(recipe: Recipe, table: Table) -> Ties:
    if not isinstance(recipe, Recipe):
        raise PurtreeError(f"Expected a Recipe such as purtree.ID3 first, not {quoted(recipe)}.")
    return Ties(Search(sample(recipe, require_table(table))))


def all_trees(recipe: Recipe, table: Table) -> Iterator[Tree]:
    """Lazily, each tree whose every split is a best one. The first is the one that `grow` gives.

    Trees are in order of their choices, read in preorder. A choice that is not the first of its
    ties is marked `forced`. A tied majority does not make another tree.
    """
    ties = _ties(recipe, table)
    roots = _roots(ties)
    return map(partial(as_tree, ties.data), _distinct(roots) if recipe.collapse else roots)


def _roots(ties: Ties) -> Iterator[Node]:
    """An odometer: the last node that has a further option takes it, and later nodes start over."""
    growth, picks, counted = Growth(ties.data), dict[Path, int](), dict[Hashable, tuple[int, int]]()
    while True:
        sites: dict[Path, Site] = {}
        answer = partial(_picked, ties, picks, sites)
        yield (root := run(grow_node(growth, root_site(ties.data), ties.data.root), answer))
        further = [p for p, site in sites.items() if picks.get(p, 0) + 1 < len(ties.at(site))]
        for path, node in walk(root) if growth.data.recipe.collapse else ():
            collapsed = isinstance(node, Leaf) and node.reason == "collapsed"
            if collapsed and not run(count_subtrees(ties, counted, sites[path]))[1]:
                further = [p for p in further if p[: len(path)] != path]  # all would collapse too
        if not further:
            return
        last = max(further)
        picks = {p: i for p, i in picks.items() if p < last} | {last: picks.get(last, 0) + 1}


def _picked(
    ties: Ties, picks: dict[Path, int], met: dict[Path, Site], sites: list[Site]
) -> list[Decision | None]:
    """The picked decision at each site, which is added to those `met`."""
    met.update((site.path, site) for site in sites)
    options = ((ties.at(site), picks.get(site.path, 0)) for site in sites)
    return [decisions[pick] if decisions else None for decisions, pick in options]


def _distinct(roots: Iterator[Node]) -> Iterator[Node]:
    """Different splits may collapse to the same leaf."""

    def shape(root: Node) -> Hashable:
        return tuple(n.decision.chosen if isinstance(n, Branch) else None for n in preorder(root))

    return unique(roots, key=shape)


def count_trees(recipe: Recipe, table: Table) -> int:
    """How many trees `all_trees` would give, found without building them.

    >>> import purtree as pt
    >>> pt.count_trees(pt.ID3, pt.datasets.golf())
    1
    """
    ties = _ties(recipe, table)
    return sum(run(count_subtrees(ties, {}, root_site(ties.data))))


def count_subtrees(
    ties: Ties, counted: dict[Hashable, tuple[int, int]], site: Site
) -> Task[tuple[int, int]]:
    """How many of the site's subtrees are a lone leaf (0 or 1), and how many are branches."""
    data = ties.data
    if not site.tally.total or reason_to_stop(Growth(data), site):
        return 1, 0
    if (key := ties.key(site)) in counted:
        return counted[key]
    if len(ties.known) >= MAX_COUNTED_NODES:
        raise PurtreeError(
            f"The ties lead to more than {MAX_COUNTED_NODES:,} different nodes, too many to "
            "count. Limit the depth, or take the first trees of all_trees."
        )
    taken = [decision for decision in ties.at(site) if not reason_to_decline(data, decision)]
    is_leaf, branches = len(taken) < len(ties.at(site)) or not taken, 0
    for decision in taken:
        parts = divide(data, site, decision.chosen)
        counts = yield [count_subtrees(ties, counted, part) for part in parts]
        collapses = (
            data.recipe.collapse
            and all(leaves for leaves, _ in counts)
            and corrects_nothing(site.tally, [part.tally for part in parts])
        )
        is_leaf, branches = is_leaf or collapses, branches + prod(map(sum, counts)) - collapses
    counted[key] = int(is_leaf), branches
    return counted[key]
