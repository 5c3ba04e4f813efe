"""Why growth stops at a leaf, and what the leaf predicts."""

from purtree._criteria import measures, working
from purtree._criteria.tallies import Moments, Tally, is_pure
from purtree._document.blocks import Block, Equation, Inline, Strong
from purtree._document.chains import worked
from purtree._document.number_text import amount
from purtree._document.style import Style
from purtree._document.words import outcome, say, tied_majority
from purtree._exact.rationals import ratio
from purtree._exact.reals import divide
from purtree._exact.terms import Name, Product, Quotient
from purtree._explain.split_working import mean_chain, node_impurity
from purtree._tree import decision as trail
from purtree._tree.nodes import Leaf
from purtree._tree.recipe import Recipe, impurity_of
from purtree._tree.tree import Tree

_REASONS = {
    "empty": "No rows come this way.",
    "forced": "Growth was told to stop here.",
    "pure": "The node is pure.",
    "max_depth": "This is depth {recipe.max_depth}, the most that is allowed.",
    "min_samples_split": "A node needs at least {least} rows to be split.",
    "min_cv": "That is below {cv}, so the rows are alike enough.",
    "no_split": "No feature can split these rows{within}.",
    "no_gain": "It gains nothing, so it is declined.",
    "min_impurity_decrease": "That is below {decrease}, so the split is declined.",
    "collapsed": "Grown out, it would make as many errors here as one leaf does, so it is undone.",
    "pruned": "Pruning cut this split.",
    "raised": "Pruning raised this leaf, and gave it more rows.",
}


def leaf_working(style: Style, tree: Tree, leaf: Leaf) -> list[Block]:
    """The arithmetic that stops growth here, if there is any."""
    if leaf.reason == "min_impurity_decrease":
        return _decrease(style, tree, leaf)
    if leaf.decision or not isinstance(leaf.tally, Moments) or not leaf.tally.total:
        return []
    if leaf.reason == "min_cv":
        return [*node_impurity(style, "std", leaf.tally), *variation(style, leaf.tally)]
    return [] if is_pure(leaf.tally) else [Equation(mean_chain(style, leaf.tally))]


def variation(style: Style, tally: Moments) -> list[Block]:
    """The coefficient of variation. There is none where the mean is 0."""
    deviation = measures.impurity("std", tally.sums)
    size = ratio(max(tally.sum, -tally.sum), tally.total)
    if not size:
        return []
    line = worked(
        Name("CV"),
        divide(deviation, size),
        style.decimals,
        lambda write: Quotient(write(deviation), write(size)),
        formula=Quotient(Name("SD"), Name("mean" if tally.sum > 0 else "|mean|")),
    )
    return [Equation(line)]


def _decrease(style: Style, tree: Tree, leaf: Leaf) -> list[Block]:
    assert leaf.decision is not None
    kind = impurity_of(tree.recipe)
    gain = trail.gain(kind, leaf.decision.chosen)
    here, everywhere = leaf.tally.total, tree.root.tally.total
    in_bits = " in bits" * (kind == "entropy" and style.base == "e")
    line = worked(
        Name("decrease"),
        gain * ratio(here, everywhere),
        style.decimals,
        lambda write: Product((working.share(here, everywhere), write(gain))),
    )
    return [say(f"Weigh its gain{in_bits} by this node's share of all the rows:"), Equation(line)]


def conclusion(style: Style, recipe: Recipe, leaf: Leaf) -> list[Inline]:
    """The reason and the prediction, in two or three sentences."""
    shown = outcome(leaf.value, isinstance(leaf.tally, Moments), style.decimals)
    return [f"{_reason(recipe, leaf)} ", Strong(f"Leaf: {shown}."), _basis(leaf)]


def _reason(recipe: Recipe, leaf: Leaf) -> str:
    if (
        leaf.reason == "no_gain"
        and leaf.decision
        and leaf.decision.chosen.question.feature in leaf.decision.barred
    ):
        return "But every split is barred."
    if leaf.reason == "pure" and isinstance(leaf.tally, Moments):
        return "There is only one target value."
    return _REASONS.get(leaf.reason, "Growth stops here.").format(
        recipe=recipe,
        least=amount(recipe.min_samples_split),
        cv=amount(recipe.min_cv),
        decrease=amount(recipe.min_impurity_decrease),
        within=large_enough(recipe),
    )


def large_enough(recipe: Recipe) -> str:
    """The words to add to "cannot be split", if the recipe has least sizes."""
    sizes = recipe.min_samples_leaf, recipe.min_samples_branch, recipe.min_threshold_share
    return " into branches that are large enough" * any(sizes)


def _basis(leaf: Leaf) -> str:
    tally = leaf.tally
    if not tally.total:
        return " That is its parent's prediction."
    if not isinstance(tally, Tally) or is_pure(tally):
        return ""
    return " " + (tied_majority(tally) or "That is the majority.")
