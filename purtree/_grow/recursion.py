"""Growing one tree: the textbook's recursion."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TypeAlias

from attrs import field, frozen
from toolz import pipe

from purtree._criteria.tallies import AnyTally, Moments, best_guess, is_pure
from purtree._errors import PurtreeError, quoted
from purtree._exact.rationals import Rational
from purtree._grow.deciding import Site, decide
from purtree._grow.forced_splits import force
from purtree._search.fast.batches import Search
from purtree._table.table import Table
from purtree._trampoline import Task, run
from purtree._tree import decision as trail
from purtree._tree.decision import Candidate, Decision
from purtree._tree.nodes import Branch, Leaf, Node, Path, walk
from purtree._tree.questions import Question
from purtree._tree.recipe import Recipe, impurity_of
from purtree._tree.sample import Sample, sample
from purtree._tree.tree import Feature, Tree, feature_of

Choices: TypeAlias = Mapping[Path, Question | Candidate | None]
Progress: TypeAlias = Callable[[float], None]  # told the share of the work that is done


@frozen
class Growth:
    data: Sample
    choices: Choices = field(factory=dict)


def grow_node(growth: Growth, site: Site, parent: AnyTally) -> Task[Node]:
    """The tree of the rows at `site`. Read each `yield` as a call: see `driver`."""
    data, tally = growth.data, site.tally
    choice = growth.choices.get(site.path)

    if not tally.total:
        return Leaf(best_guess(parent), tally, "empty")
    if not choice and (reason := reason_to_stop(growth, site)):
        return leaf(site, reason)

    decision: Decision | None = yield site
    if choice:
        decision = force(data, site, choice, decision)
    elif decision is None:
        return leaf(site, "no_split")
    elif reason := reason_to_decline(data, decision):
        return leaf(site, reason, decision)

    children = yield [
        grow_node(growth, part, tally) for part in divide(data, site, decision.chosen)
    ]

    if data.recipe.collapse and not choice and collapses(tally, children):
        return leaf(site, "collapsed", decision)
    return Branch(decision, children, rounded=site.rows.rounded)


def leaf(site: Site, reason: str, declined: Decision | None = None) -> Leaf:
    tally = site.tally
    return Leaf(best_guess(tally), tally, reason, decision=declined, rounded=site.rows.rounded)


def reason_to_stop(growth: Growth, site: Site) -> str | None:
    """Why this node is a leaf, if that is plain before any search."""
    recipe, tally = growth.data.recipe, site.tally
    if site.path in growth.choices:
        return "forced"
    if is_pure(tally):
        return "pure"
    if recipe.max_depth is not None and len(site.path) >= recipe.max_depth:
        return "max_depth"
    if tally.total < recipe.min_samples_split:
        return "min_samples_split"
    if recipe.min_cv and isinstance(tally, Moments) and _varies_less(tally, recipe.min_cv):
        return "min_cv"
    return None


def _varies_less(tally: Moments, cv: Rational) -> bool:
    """std < cv·|mean|, squared."""
    return tally.total * tally.squares - tally.sum**2 < (cv * tally.sum) ** 2


def reason_to_decline(data: Sample, decision: Decision) -> str | None:
    """Why the best split is not worth taking, if it is not."""
    recipe, chosen = data.recipe, decision.chosen
    needs_gain = recipe.require_gain or recipe.criterion == "error"
    if chosen.question.feature in decision.barred:
        return "no_gain"
    if not (needs_gain or recipe.min_impurity_decrease):
        return None
    gain = trail.gain(impurity_of(recipe), chosen)
    if needs_gain and not gain:
        return "no_gain"
    if gain * decision.tally.total < recipe.min_impurity_decrease * data.root.total:
        return "min_impurity_decrease"
    return None


def divide(data: Sample, site: Site, split: Candidate) -> list[Site]:
    parts = data.divide(split, site.rows)
    tallies = map(data.tally, parts) if split.missing == "shared" else split.tallies
    pairs = enumerate(zip(parts, tallies, strict=True))
    return [Site((*site.path, i), rows, tally) for i, (rows, tally) in pairs]


def collapses(tally: AnyTally, children: Sequence[Node]) -> bool:
    # A child that is still a branch corrects something, or it would have collapsed itself.
    all_leaves = all(isinstance(child, Leaf) for child in children)
    return all_leaves and corrects_nothing(tally, [child.tally for child in children])


def corrects_nothing(tally: AnyTally, parts: Sequence[AnyTally]) -> bool:
    """Whether leaves for these parts make as many errors as one leaf would."""
    majority = tally.sums.index(max(tally.sums))
    return all(part.sums[majority] == max(part.sums) for part in parts)


def root_site(data: Sample) -> Site:
    return Site((), data.everything(), data.root)


def as_tree(data: Sample, root: Node) -> Tree:
    table = data.table
    return Tree(
        root,
        data.recipe,
        features=tuple(map(feature_of, table.features)),
        target=Feature(table.target.name, data.labels),
        weight=table.weight.name if table.weight else None,
        missing_values=table.missing_values,
    )


def grow_tree(
    recipe: Recipe,
    table: Table,
    choices: Choices | None = None,
    *,
    screened: bool = True,
    progress: Progress | None = None,
) -> Tree:
    data = sample(recipe, table)
    growth, search = Growth(data, _checked(choices)), Search(data, screened)

    def answer(sites: list[Site]) -> list[Decision | None]:
        if progress:
            progress(1 - float(sum(site.tally.total for site in sites) / data.root.total))
        return decide(search, sites)

    return pipe(
        grow_node(growth, root_site(data), data.root),
        partial(run, answer=answer),
        partial(_with_every_choice_used, growth.choices),
        partial(as_tree, data),
    )


def _checked(choices: Choices | None) -> Choices:
    if choices is None:
        return {}
    kinds = Question | Candidate | None
    if not isinstance(choices, Mapping) or not all(isinstance(c, kinds) for c in choices.values()):
        raise PurtreeError(
            "choices maps each path to AtMost, OneOf, Which, IsMissing or None, as in "
            f"{{(): Which('outlook')}}, and cannot be {quoted(choices)}."
        )
    return dict(choices)


def _with_every_choice_used(choices: Choices, root: Node) -> Node:
    nodes = dict(walk(root)) if choices else {}
    for path, choice in choices.items():
        if path not in nodes or (choice and not nodes[path].tally.total):
            raise PurtreeError(
                f"There is a choice for the path {quoted(path)}, but no rows reach a node there. "
                "A path is a tuple of child indexes, such as (0,) for the root's first child, and "
                "each node above it must split: force any that stop or collapse."
            )
    return root
