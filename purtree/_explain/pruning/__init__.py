"""The derivation of a pruning: each review of a branch, and the tree that is left."""

from collections.abc import Callable, Collection

from purtree._document.blocks import Block, Section
from purtree._document.style import Style
from purtree._document.words import clipped, counted, say
from purtree._explain.finished_tree import size_of, tree_figure
from purtree._explain.numbering import Outline, outline_of
from purtree._explain.pruning import cross_validation, significance, weakest_links
from purtree._explain.pruning.error_estimates import PESSIMISM, VALIDATION
from purtree._explain.pruning.reviews import Reviewer
from purtree._pruning.chi_square import ChiSquare
from purtree._pruning.cost_complexity import CostComplexity
from purtree._pruning.cross_validated import CrossValidated
from purtree._pruning.pessimistic import Pessimistic
from purtree._pruning.reduced_error import ReducedError
from purtree._tree.nodes import Path
from purtree._tree.pruning import Pruning
from purtree._tree.tree import Tree

_MOST_REVIEWS = 16

# Each takes the style, the record, the tree before it, and the places of the reviews to work.
_WORKINGS: dict[type, tuple[str, Callable[[Style, Pruning, Outline, list[int]], list[Block]]]] = {
    CostComplexity: ("Cost-complexity pruning", weakest_links.working),
    CrossValidated: ("Pruning by cross-validation", cross_validation.working),
    Pessimistic: ("Pessimistic pruning", PESSIMISM.working),
    ReducedError: ("Reduced-error pruning", VALIDATION.working),
    ChiSquare: ("Chi-square pruning", significance.working),
}


def pruning_sections(
    style: Style, tree: Tree, number: int, paths: Collection[Path] | None, *, whole: bool
) -> list[Block]:
    """The `number`th pruning, which left `tree`. `paths` picks the reviews to work."""
    pruning = tree.pruning
    assert pruning is not None
    before, after = outline_of(pruning.before), outline_of(tree)
    shown = _selected(pruning, None if paths is None else set(paths), whole)
    generic = f"Pruning by {clipped(pruning.method.title)}", Reviewer().working
    title, working = _WORKINGS.get(type(pruning.method), generic)
    blocks = working(style, pruning, before, shown)
    if len(shown) < len(pruning.reviews):
        steps = f"{len(shown):,} of the {counted(len(pruning.reviews), 'step')}"
        blocks.append(say(f"That is {steps} of pruning."))
    result: list[Block] = [say("Pruning changes nothing: the tree is as above.")]
    if any(review.action != "kept" for review in pruning.reviews):
        size = f"The tree now has {size_of(after)}. Its nodes are numbered afresh."
        result = [
            say(size if len(after.nodes) > 1 else "Only the root is left."),
            *tree_figure(style, after, whole=whole),
        ]
    return [
        Section((title,), tuple(blocks), f"pruning-{number}"),
        Section(("The pruned tree",), tuple(result), f"pruned-{number}"),
    ]


def _selected(pruning: Pruning, paths: set[Path] | None, whole: bool) -> list[int]:
    """By default, reviews that changed the tree come first, and then those nearest the root."""
    reviews, places = pruning.reviews, range(len(pruning.reviews))
    if whole:
        return list(places)
    if paths is not None:
        return [i for i in places if reviews[i].path in paths]
    ranked = sorted(places, key=lambda i: (reviews[i].action == "kept", len(reviews[i].path)))
    return sorted(ranked[:_MOST_REVIEWS])
