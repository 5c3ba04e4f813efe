"""Reduced-error pruning (Quinlan, 1987), from the leaves up."""

from collections import defaultdict
from functools import partial

from attrs import evolve, frozen

from purtree._criteria.measures import pooled
from purtree._criteria.tallies import AnyTally, Moments, Tally, with_sums
from purtree._errors import PurtreeError
from purtree._exact.rationals import Rational, ratio, rational
from purtree._pruning.cutting import Pruned, cut, joined
from purtree._table.table import Table, whole_weights
from purtree._trampoline import Task, run
from purtree._tree.evaluation import require_same_target, true_values, with_strangers
from purtree._tree.nodes import Leaf, Node, Path
from purtree._tree.predict_many import at_row, inputs_of
from purtree._tree.predict_row import landings
from purtree._tree.pruning import Pruning, ReducedError, Review
from purtree._tree.risks import errors
from purtree._tree.tree import Tree


@frozen
class _Validation:
    """The tally of the validation rows that come to rest at each path."""

    tallies: dict[Path, AnyTally]
    nothing: AnyTally

    def at(self, path: Path) -> AnyTally:
        return self.tallies.get(path, self.nothing)


def prune_by_validation(method: ReducedError, tree: Tree) -> Tree:
    if method.table is None:
        raise PurtreeError("ReducedError needs a validation table: ReducedError(table).")
    pruned = run(_prune(method, _validate(tree, method.table), tree.root, ()))
    record = Pruning(evolve(method, table=None), tree, pruned.reviews)
    return evolve(tree, root=pruned.node, pruning=record)


def _validate(tree: Tree, table: Table) -> _Validation:
    require_same_target(tree, table)
    known = tree.target.values
    truths = true_values(known, table)
    labels = known and with_strangers(known, truths)
    nothing = Tally(labels, (0,) * len(labels)) if labels else Moments(0, 0, 0)
    sums: dict[Path, list[Rational]] = defaultdict(lambda: list(nothing.sums))
    inputs, (weights, denominator) = inputs_of(table), whole_weights(table)
    for row, truth in enumerate(truths):
        for landing in at_row(partial(landings, tree), inputs, row):
            weight = ratio(weights[row] * landing.share, denominator)
            if labels:
                sums[landing.path][labels.index(truth)] += weight
            else:
                for power in range(3):
                    sums[landing.path][power] += weight * rational(truth) ** power
    return _Validation({path: with_sums(nothing, tuple(s)) for path, s in sums.items()}, nothing)


def _prune(method: ReducedError, validation: _Validation, node: Node, path: Path) -> Task[Pruned]:
    if isinstance(node, Leaf):
        tested = Leaf(node.value, validation.at(path), node.reason)
        return Pruned(node, (tested,), errors(tested))
    children = yield [
        _prune(method, validation, child, (*path, i)) for i, child in enumerate(node.children)
    ]

    kept = joined(node, children)
    if (stopped := Leaf(node.value, validation.at(path), "unseen")).tally.total:
        kept = evolve(kept, leaves=(*kept.leaves, stopped), cost=kept.cost + errors(stopped))
    reached = with_sums(validation.nothing, pooled([end.tally.sums for end in kept.leaves]))
    as_leaf = Leaf(node.value, reached, "pruned")
    review = Review(path, node.decision.chosen.question, "kept", as_leaf, kept.leaves)
    if errors(as_leaf) < kept.cost or (method.cut_ties and errors(as_leaf) == kept.cost):
        reviews = *kept.reviews, evolve(review, action="cut")
        return Pruned(cut(node), (as_leaf,), errors(as_leaf), reviews)
    return evolve(kept, reviews=(*kept.reviews, review))
