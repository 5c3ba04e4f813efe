"""The derivation of a pruning: each review of a branch, and the tree that is left."""

from collections.abc import Collection, Iterator

from purtree._derivations import estimates, weakest_links
from purtree._derivations.document import Block, Section, Strong
from purtree._derivations.figures import size_of, tree_figure
from purtree._derivations.outlines import Outline, outline_of
from purtree._derivations.style import Style
from purtree._derivations.words import clipped, counted, outcome, say
from purtree._trees.nodes import Path
from purtree._trees.phrases import question_text
from purtree._trees.pruning import CostComplexity, Pessimistic, Pruning, Review
from purtree._trees.recipes import is_regression
from purtree._trees.tree import Tree

_MOST_REVIEWS = 16


def pruning_sections(
    style: Style, tree: Tree, number: int, paths: Collection[Path] | None, *, whole: bool
) -> list[Block]:
    """The `number`th pruning, which left `tree`. Only the reviews at `paths` are worked, if given."""
    pruning = tree.pruning
    assert pruning is not None
    before, after = outline_of(pruning.before), outline_of(tree)
    shown = _selected(pruning, None if paths is None else set(paths), whole)
    if isinstance(pruning.method, CostComplexity):
        title = "Cost-complexity pruning"
        blocks = weakest_links.working(style, pruning.method, before, pruning.reviews, shown)
    else:
        title = (
            "Pessimistic pruning"
            if isinstance(pruning.method, Pessimistic)
            else "Reduced-error pruning"
        )
        blocks = [
            *estimates.method_working(style, pruning),
            *_reviews(style, pruning, before, shown),
        ]
    if len(shown) < len(pruning.reviews):
        steps = f"{len(shown):,} of the {counted(len(pruning.reviews), 'step')}"
        blocks.append(say(f"That is {steps} of pruning. The option nodes= (--nodes) picks others."))
    result = [say("Pruning changes nothing.")]
    if after.nodes.keys() != before.nodes.keys():
        result = [say(f"The tree now has {size_of(after)}. Its nodes are numbered afresh.")]
    return [
        Section((title,), tuple(blocks), f"pruning-{number}"),
        Section(
            ("The pruned tree",),
            (*result, *tree_figure(style, after, whole=whole)),
            f"pruned-{number}",
        ),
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


def _reviews(style: Style, pruning: Pruning, before: Outline, shown: list[int]) -> Iterator[Block]:
    for place in shown:
        review = pruning.reviews[place]
        body = (*estimates.review_working(style, pruning, review), _ruling(style, pruning, review))
        yield Section((_title(before, review, pruning.reviews[:place]),), body)


def _title(before: Outline, review: Review, earlier: tuple[Review, ...]) -> str:
    """A raised subtree no longer stands where its numbers say, so it goes by where it was put."""
    split = f"the split on {clipped(question_text(review.question))}"
    raised = [
        r.path for r in earlier if r.action == "raised" and review.path[: len(r.path)] == r.path
    ]
    if not raised:
        return f"Review node {before.numbers[review.path]}: {split}"
    return f"Review again, in the subtree raised to node {before.numbers[min(raised)]}: {split}"


def _ruling(style: Style, pruning: Pruning, review: Review) -> Block:
    label = outcome(review.leaf.value, is_regression(pruning.before.recipe), style.decimals)
    action = {
        "kept": "Keep the split.",
        "cut": f"Cut it to a leaf: {label}.",
        "raised": "Raise that branch in its place.",
    }[review.action]
    return say(f"{estimates.grounds(pruning, review)} ", Strong(action))
