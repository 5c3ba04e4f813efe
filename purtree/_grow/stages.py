"""A recipe, compiled into the small pure functions that the recursion calls.

A split is chosen in four steps, which `compile_stages` composes from left to right:

    list     the search gives the best split of each feature
    admit    C4.5's rules may bar some of those from winning
    choose   the highest score wins, and a tie goes to the first column
    accept   the winner is taken, unless it gains too little
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeAlias, TypeVar

from attrs import frozen
from toolz import compose_left, identity

from purtree._criteria.tallies import is_pure, weight_of
from purtree._grow import c45
from purtree._search.interface import Contest, Search, greatest
from purtree._tree.decision import Candidate, Decision, gain
from purtree._tree.nodes import Branch, Leaf, Node
from purtree._tree.recipe import Recipe, needs_gain
from purtree._tree.sample import Sample, Site, leaf
from purtree._tree.surrogates import with_surrogates

T = TypeVar("T")
Rule: TypeAlias = tuple[str, Callable[[T], object]]  # a reason to make a leaf, and when it holds


@frozen
class Stages:
    """To grow a tree in another way, replace one of these: see `forced_splits` and `all_trees`."""

    stop: Callable[[Site], str | None]  # why a node is a leaf, if that needs no search
    decide: Callable[[Site], Decision | Leaf]
    divide: Callable[[Site, Candidate], list[Site]]
    finish: Callable[[Branch], Node]  # a last look at a branch, once its children are grown


def compile_stages(search: Search) -> Stages:
    data, recipe = search.data, search.data.recipe
    admit = partial(c45.admit, data) if c45.bars_any(recipe) else identity
    best_split = compose_left(search.contest, admit, partial(choose, search))
    reason_to_decline = first_reason(decline_rules(data))

    def decide(site: Site) -> Decision | Leaf:
        if (decision := best_split(site)) is None:
            return leaf(site, "no_split")
        decision = with_surrogates(data, site.rows, decision)
        reason = reason_to_decline(decision)
        return leaf(site, reason, decision) if reason else decision

    return Stages(
        stop=first_reason(stop_rules(recipe)),
        decide=decide,
        divide=search.parts,
        finish=c45.collapse if recipe.collapse else identity,
    )


def first_reason(rules: Iterator[Rule[T]]) -> Callable[[T], str | None]:
    in_force = tuple(rules)

    def first(subject: T) -> str | None:
        for reason, holds in in_force:
            if holds(subject):
                return reason
        return None

    return first


def stop_rules(recipe: Recipe) -> Iterator[Rule[Site]]:
    yield "empty", lambda site: not site.tally.total
    yield "pure", lambda site: is_pure(site.tally)
    if (most := recipe.max_depth) is not None:
        yield "max_depth", lambda site: len(site.path) >= most
    if recipe.min_samples_split:
        yield "min_samples_split", lambda site: site.tally.total < recipe.min_samples_split

    def varies_little(site: Site) -> bool:
        n, total, squares = site.tally.sums
        return n * squares - total**2 < (recipe.min_cv * total) ** 2  # std < cv·|mean|, squared

    if recipe.min_cv:
        yield "min_cv", varies_little


def choose(search: Search, contest: Contest) -> Decision | None:
    """The first of the best candidates, with those that tie. None if there is no candidate."""
    if contest.decision:
        return contest.decision
    # If all are barred, the best is still found, so that the leaf can say what it declined.
    admitted = [c for c in contest.candidates if c.question.feature not in contest.barred]
    if not (best := greatest(search.score, admitted or contest.candidates)):
        return None
    return Decision(
        contest.site.tally,
        best[0],
        contest.candidates,
        criterion=search.data.recipe.criterion,
        tied=[rival.question.feature for rival in best[1:]],
        barred=contest.barred,
    )


def decline_rules(data: Sample) -> Iterator[Rule[Decision]]:
    """Unless one of these forbids it, a split that gains nothing is taken: XOR needs that."""
    recipe = data.recipe
    if c45.bars_any(recipe):
        yield "no_gain", lambda decision: decision.chosen.question.feature in decision.barred
    if needs_gain(recipe):  # by `require_gain`, or since the criterion is the error
        yield "no_gain", lambda decision: gain(recipe.criterion, decision.chosen) <= 0

    def gains_little(decision: Decision) -> bool:
        removed = gain(recipe.criterion, decision.chosen) * weight_of(decision.tally)
        return removed < recipe.min_impurity_decrease * weight_of(data.root)

    if recipe.min_impurity_decrease:
        yield "min_impurity_decrease", gains_little
