"""The derivation of a pruning: each review of a branch, and the tree that is left."""

from collections.abc import Collection, Iterator

from purtree._document.blocks import Block, Section, Strong
from purtree._document.style import Style
from purtree._document.words import counted, outcome, question_name, say
from purtree._explain.numbering import Outline, outline_of, size_of, tree_figure
from purtree._explain.pruning import error_estimates, weakest_links
from purtree._tree.nodes import Branch, Path
from purtree._tree.pruning import CostComplexity, Pessimistic, Pruning, Review
from purtree._tree.recipe import is_regression
from purtree._tree.tree import Tree

_MOST_REVIEWS = 16


def pruning_sections(
    style: Style, tree: Tree, number: int, paths: Collection[Path] | None, *, whole: bool
) -> list[Block]:
    """The `number`th pruning, which left `tree`. `paths` picks the reviews to work."""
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
            *error_estimates.method_working(style, pruning),
            *_reviews(style, pruning, before, shown),
        ]
    if len(shown) < len(pruning.reviews):
        steps = f"{len(shown):,} of the {counted(len(pruning.reviews), 'step')}"
        blocks.append(say(f"That is {steps} of pruning. The option nodes= (--nodes) picks others."))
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


def _reviews(style: Style, pruning: Pruning, before: Outline, shown: list[int]) -> Iterator[Block]:
    """A raised subtree no longer stands where its numbers say, so its nodes go unnumbered."""
    cuts = {review.path for review in pruning.reviews if review.action == "cut"}
    raisings = [(i, r.path) for i, r in enumerate(pruning.reviews) if r.action == "raised"]
    for place in shown:
        review = pruning.reviews[place]
        earlier = [path for i, path in raisings if i < place]
        if above := [path for path in earlier if _within(review.path, path)]:
            title = f"Review again, in the subtree raised to node {before.numbers[min(above)]}"
        else:
            title = f"Review node {before.numbers[review.path]}"
        # The cuts that follow a raising are at paths of the raised subtree.
        moved = any(_within(review.path, p) or _within(p, review.path) for _, p in raisings)
        ends = [] if moved else _ends(before, review.path, cuts)
        body = (
            *error_estimates.review_working(style, pruning, review, ends),
            _ruling(style, pruning, review),
        )
        yield Section((f"{title}: the split on {question_name(review.question)}",), body)


def _within(path: Path, top: Path) -> bool:
    return path[: len(top)] == top


def _ends(before: Outline, top: Path, cuts: set[Path]) -> list[int]:
    """The numbers of the leaves under `top`, once the cuts below it are made."""
    found, pending = [], [top]
    while pending:
        node = before.nodes[path := pending.pop()]
        if isinstance(node, Branch) and (path == top or path not in cuts):
            pending.extend((*path, i) for i in reversed(range(len(node.children))))
        else:
            found.append(before.numbers[path])
    return found


def _ruling(style: Style, pruning: Pruning, review: Review) -> Block:
    label = outcome(review.leaf.value, is_regression(pruning.before.recipe), style.decimals)
    action = {
        "kept": "Keep the split.",
        "cut": f"Cut it to a leaf: {label}.",
        "raised": "Raise that branch in its place.",
    }[review.action]
    return say(f"{error_estimates.grounds(pruning, review)} ", Strong(action))
