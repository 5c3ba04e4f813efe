"""`explain`: from a model's trail to its worked derivation."""

from typing import Literal

from purtree._derivations.decisions import Setting, decision_working
from purtree._derivations.document import Block, Document, Section
from purtree._derivations.ensembles import ensemble_document
from purtree._derivations.figures import size_of, tree_figure
from purtree._derivations.growth import node_sections, omissions
from purtree._derivations.impurities import node_impurity
from purtree._derivations.methods import criterion_working, rules
from purtree._derivations.outlines import outline_of
from purtree._derivations.pruning import pruning_sections
from purtree._derivations.selection import Wanted, select
from purtree._derivations.style import Style, style_of
from purtree._derivations.uniqueness import uniqueness
from purtree._derivations.words import census, clipped, say, series, split_name
from purtree._learning.search import Search
from purtree._tables.table import Table, require_table
from purtree._trees.ensembles import Model, require_model
from purtree._trees.measures import IMPURITY_OF
from purtree._trees.rows import training_sample
from purtree._trees.trail import Decision
from purtree._trees.tree import Tree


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
        *criterion_working(style, decision.criterion),
        *node_impurity(style, IMPURITY_OF[decision.criterion], decision.tally),
        *decision_working(Setting(style), decision),
    )
    return Document(f"The split on {split_name(decision.chosen)}", blocks)


def _tree_document(style: Style, tree: Tree, table: Table | None, wanted: Wanted) -> Document:
    stages = [tree]  # the grown tree, and then what each pruning left
    while stages[0].pruning is not None:
        stages.insert(0, stages[0].pruning.before)
    grown = outline_of(stages[0])
    paths, whole = select(grown, wanted), isinstance(wanted, str)
    search = None if table is None else Search(training_sample(grown.tree, table))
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
        *criterion_working(style, tree.recipe.criterion),
        *rules(tree),
        say("An equals sign is always exact. Each rounded figure is marked ≈."),
    ]
