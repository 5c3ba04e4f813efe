"""Growing a tree: the textbook's recursion. Start reading here, and go on to `stages`.

Recipe     the settings, such as the criterion and the greatest depth
Sample     the training table, ready to be counted under a recipe
Site       a node that is yet to be grown: its path from the root, its rows and their tally
Tally      the weight of some rows in each class. Its `total` is their weight in all
Candidate  one way to split a node: a question, and the tally of each branch
Decision   the candidate that was chosen at a node, with its rivals
"""

from attrs import evolve
from toolz import compose_left

from purtree._grow.stages import Stages
from purtree._search.interface import Search
from purtree._trampoline import Recursion, run_by_levels
from purtree._tree.nodes import Branch, Leaf, Node
from purtree._tree.sample import Site, leaf


def grow_node(stages: Stages, site: Site) -> Recursion[Node]:
    """The tree of the rows at `site`.

    `yield` makes a list of recursive calls, without using the stack, and gives their results.
    """
    if reason := stages.stop(site):
        return leaf(site, reason)

    decision = stages.decide(site)
    if isinstance(decision, Leaf):  # there is no split, or the best one is not worth taking
        return decision

    calls = [grow_node(stages, part) for part in stages.divide(site, decision.chosen)]
    rounded = site.rows.rounded  # the fractions of rows with missing values, if they grew too long
    del site  # or the rows of every level would be held to the end
    return stages.finish(Branch(decision, (yield calls), rounded=rounded))


def grow_root(search: Search, stages: Stages) -> Node:
    return grow_roots(search, stages, [search.data.root_site()])[0]


def grow_roots(search: Search, stages: Stages, roots: list[Site]) -> list[Node]:
    """Grows level by level, and tells the search of each node ahead, so that it can batch them."""
    reasons: dict[Site, str | None] = {}

    def announce(parts: list[Site]) -> list[Site]:
        for part in parts:
            reasons[part] = reason = stages.stop(part)
            if not reason:
                search.expect(part)
        return parts

    ahead = evolve(stages, stop=reasons.pop, divide=compose_left(stages.divide, announce))
    return run_by_levels([grow_node(ahead, root) for root in announce(roots)])
