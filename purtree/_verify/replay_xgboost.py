"""The tree that XGBoost's rules make of some residuals."""

from fractions import Fraction
from functools import cached_property
from math import ceil, lcm

from attrs import evolve, field, frozen

from purtree._criteria.similarity import Similarity
from purtree._ensembles.xgboost import XGBoost
from purtree._table.table import Table
from purtree._tree.decision import Candidate, Decision
from purtree._tree.nodes import Branch, Leaf, Node
from purtree._tree.recipe import Recipe
from purtree._verify.call_stack import Call, result_of
from purtree._verify.legal_splits import Splitter
from purtree._verify.recount import Site, root_site
from purtree._verify.replay_decisions import reason_to_stop
from purtree._verify.replay_losses import Slopes
from purtree._verify.split_scores import Counts
from purtree._verify.training_rows import training_data, weights_of


@frozen(eq=False, slots=False)
class _Site(Site):
    """Its rows count h, r and r²/h, each times the row's weight."""

    counts: list[Counts] = field(kw_only=True)

    @cached_property
    def rows(self) -> dict[int, Counts]:
        return {row: self.counts[row] for row in self.shares}


def tree_recipe(boost: XGBoost) -> Recipe:
    return Recipe(
        criterion=Similarity(boost.l2),
        splits="one_vs_rest",
        max_depth=boost.max_depth,
        min_samples_leaf=boost.min_child_weight,
        require_gain=True,
    )


def due_tree(boost: XGBoost, table: Table, slopes: Slopes) -> Node:
    pairs = list(zip(slopes.residuals, slopes.curvatures, strict=True))
    squares = [Fraction(r * r, h) for r, h in pairs]
    if scale := slopes.scale:
        squares = [Fraction(ceil(square * scale**2), scale**2) for square in squares]
    rows = zip(weights_of(table), pairs, squares, strict=True)
    sums = [(w * h, w * r, w * square) for w, (r, h), square in rows]
    unit = lcm(*{part.denominator for row in sums for part in row})
    recipe = evolve(tree_recipe(boost), criterion="variance")  # which only says that it has Moments
    data = evolve(training_data(recipe, table, targets=[0] * len(table)), weight_unit=unit)
    counts = [tuple(int(part * unit) for part in row) for row in sums]
    return result_of(_grown(boost, _Site(data, (), root_site(data).shares, counts=counts)))


def _grown(boost: XGBoost, site: _Site) -> Call[Node]:
    tally = site.tally
    cover, total, _ = tally.sums
    value = Fraction(total, cover + boost.l2) if cover >= boost.min_child_weight else 0
    if reason := reason_to_stop(site):
        return Leaf(value, tally, reason)
    options = [option for name in site.data.columns if (option := _best_of(boost, site, name))]
    if not options:
        return Leaf(value, tally, "no_split")
    gain = max(gain for gain, _ in options)
    chosen, *ties = (split for other, split in options if other == gain)
    decision = Decision(
        tally,
        chosen,
        [split for _, split in options],
        criterion=Similarity(boost.l2),
        tied=tuple(split.question.feature for split in ties),
    )
    if gain <= 0:
        return Leaf(value, tally, "no_gain", decision=decision)
    children = []
    for part in site.divide(chosen):
        children.append((yield _grown(boost, evolve(site, path=part.path, shares=part.shares))))
    if gain < boost.gamma and all(isinstance(child, Leaf) for child in children):
        return Leaf(value, tally, "pruned", decision=decision)
    return Branch(decision, children, prediction=value)


def _best_of(boost: XGBoost, site: _Site, name: str) -> tuple[Fraction, Candidate] | None:
    """A feature's best split, with its gain. Of a number's tied splits, the last is taken."""

    def similarity(counts: Counts) -> Fraction:
        return Fraction(counts[1] ** 2, counts[0] + boost.l2 * site.unit)

    splitter = Splitter(site, name)
    scored = [(sum(map(similarity, split.branches)), split) for split in splitter.legal_splits()]
    if not scored:
        return None
    top = max(score for score, _ in scored)
    tied = [split for score, split in scored if score == top]
    split = tied[-1] if splitter.column.numeric else tied[0]
    return (top - similarity(split.scored)) / site.unit, site.candidate(split, len(tied))
