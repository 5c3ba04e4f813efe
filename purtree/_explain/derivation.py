"""`explain`: from a model's trail to its worked derivation."""

from itertools import islice
from typing import Literal

from attrs import evolve

from purtree._criteria import scorer_of
from purtree._document.blocks import Block, Document, Section
from purtree._document.notation import Notation
from purtree._document.style import Style, style_of
from purtree._document.words import census, clipped, say, series, split_name
from purtree._errors import PurtreeError
from purtree._explain.decision_working import Setting, decision_working
from purtree._explain.ensembles import ensemble_document
from purtree._explain.node_sections import node_sections, omissions
from purtree._explain.numbering import Outline, outline_of, size_of, tree_figure
from purtree._explain.preamble import criterion_working, rules
from purtree._explain.pruning import pruning_sections
from purtree._explain.selection import Wanted, select
from purtree._explain.split_working import node_impurity
from purtree._explain.stops import speaker, stands
from purtree._grow.all_trees import all_trees, count_trees
from purtree._search import search_for
from purtree._table.table import Table, require_table
from purtree._tree.decision import Decision
from purtree._tree.ensemble import Model, require_model
from purtree._tree.nodes import Branch, Leaf, Path, is_relabelled
from purtree._tree.sample import training_sample
from purtree._tree.tree import Tree


def explain(
    model: Model,
    *,
    table: Table | None = None,
    decimals: int = 3,
    working: Literal["full", "brief"] = "full",
    nodes: Wanted = None,
    units: Literal["bits", "nats"] = "bits",
) -> Document:
    """The worked derivation of a tree or an ensemble, ready for `render` or `save`.

    `table` is the training table: it adds the rows, and every threshold and subset that was
    tried. `nodes` is a list of node numbers (from 1, in preorder) or paths, or "all"; by default
    a large tree has its top nodes worked. For an ensemble, `nodes` numbers its trees from 1.

    >>> import purtree as pt
    >>> pt.explain(pt.grow(pt.ID3, pt.datasets.golf()))
    <Document 'A decision tree for play'>
    """
    style = style_of(decimals, working, units)
    model, table = require_model(model), None if table is None else require_table(table)
    if isinstance(model, Tree):
        return _tree_document(style, model, table, nodes)
    return ensemble_document(style, model, table, nodes)


def decision_document(decision: Decision) -> Document:
    """The working of one decision, apart from its tree."""
    style = Style()
    blocks = (
        say(f"The node holds {census(decision.tally)}."),
        *criterion_working(style, decision.criterion, len(decision.tally.sums)),
        *node_impurity(style, scorer_of(decision.criterion).impurity, decision.tally),
        *decision_working(Setting(style), decision),
    )
    return Document(f"The split on {split_name(decision.chosen)}", blocks)


def _tree_document(style: Style, tree: Tree, table: Table | None, wanted: Wanted) -> Document:
    stages = [tree]  # the grown tree, and then what each pruning left
    while stages[0].pruning is not None:
        stages.insert(0, stages[0].pruning.before)
    grown = outline_of(stages[0])
    paths, whole = select(grown, wanted), isinstance(wanted, str)
    search = None if table is None else search_for(training_sample(grown.tree, table))
    result = (
        say(f"The tree has {size_of(grown)}."),
        *tree_figure(style, grown, paths, whole=whole),
        *uniqueness(grown, table),
    )
    blocks: list[Block] = [
        Section(("The method",), (*_method(style, grown.tree), *omissions(grown, paths)), "method"),
        *node_sections(Setting(style, grown.tree, search), grown, paths),
        Section(("The tree before pruning" if tree.pruning else "The tree",), result, "tree"),
    ]
    for number, pruned in enumerate(stages[1:], 1):
        blocks += pruning_sections(
            style, pruned, number, None if wanted is None else paths, whole=whole
        )
    return Document(f"A decision tree for {clipped(tree.target.name)}", tuple(blocks))


def _method(style: Style, tree: Tree) -> list[Block]:
    names = series(feature.name for feature in tree.features) or "no features"
    return [
        say(f"The task is to predict {clipped(tree.target.name)} from {names}."),
        *criterion_working(style, tree.recipe.criterion, len(tree.root.tally.sums)),
        *rules(tree),
        say("An equals sign is always exact. Each rounded figure is marked ≈."),
    ]


# Counting is exponential at worst, so it is tried only within all of these.
_MOST_ROWS = 200
_MOST_NODES = 80
_MOST_FEATURES = 12
_MOST_TIES = 30  # at one node
_MOST_TREES = 100

_ONLY = "This is the only tree that the rules allow"


def uniqueness(outline: Outline, table: Table | None) -> list[Block]:
    nodes = outline.nodes
    decisions = {path: node.decision for path, node in nodes.items() if node.decision}
    reasons = {node.reason for node in nodes.values() if isinstance(node, Leaf)}
    if not all(_is_as_grown(outline, path) for path in nodes):
        return []
    tied = [path for path, d in decisions.items() if d.tied or d.chosen.multiplicity > 1]
    if not tied and "collapsed" not in reasons:  # a collapsed subtree takes its ties with it
        return [say(f"No split was tied. {_ONLY}.")] if decisions else []
    numbers = [outline.numbers[path] for path in tied if isinstance(nodes[path], Branch)]
    ties = (
        f"The best split is tied at {'node' if len(numbers) == 1 else 'nodes'} {series(numbers)}. "
        * bool(numbers)
    )
    count = _count(outline, table, [decisions[path] for path in tied])
    if count == 1:
        return [say(f"{_ONLY}.")]
    if count is not None:
        many = f"more than {_MOST_TREES}" if count > _MOST_TREES else count
        return [say(f"{ties}This tree is one of {many} that are equally right.")]
    return (
        [say(f"{ties}Breaking a tie another way gives a tree that is just as right.")]
        if ties
        else []
    )


def _is_as_grown(outline: Outline, path: Path) -> bool:
    """Whether nothing shows that the node was forced, pruned, or made by hand."""
    node = outline.nodes[path]
    if (decision := node.decision) and (
        decision.forced
        or decision.raised
        or decision.criterion != outline.tree.recipe.criterion
        or decision.chosen not in decision.candidates
    ):
        return False
    return isinstance(node, Branch) or (
        node.reason in Notation().stops.keys() - {"forced", "pruned", "raised"}
        and stands(outline, path)
        and not is_relabelled(node, speaker(outline, path))
    )


def _splits_tied(decision: Decision) -> int:
    return sum(split.multiplicity for split in (decision.chosen, *decision.ties))


def _count(outline: Outline, table: Table | None, tied: list[Decision]) -> int | None:
    """The number of trees, up to one more than the most. None if it is not to be had quickly."""
    if table is None or len(table) > _MOST_ROWS or len(table.features) > _MOST_FEATURES:
        return None
    if len(outline.nodes) > _MOST_NODES or any(
        _splits_tied(decision) > _MOST_TIES for decision in tied
    ):
        return None
    recipe = outline.tree.recipe
    try:
        # Without collapse, each tree that is built is a new one, so the search is bounded.
        found = len(list(islice(all_trees(evolve(recipe, collapse=False), table), _MOST_TREES + 1)))
        if not recipe.collapse:
            return found
        return count_trees(recipe, table) if found <= _MOST_TREES else None
    except PurtreeError:  # another tree would need a search that growth refuses
        return None
