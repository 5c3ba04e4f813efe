"""The search and the choice at one node, for a recursion of your own."""

from purtree._errors import PurtreeError, quoted
from purtree._grow.forced_splits import decision_in
from purtree._grow.stages import compile_stages
from purtree._search import search_for
from purtree._search.interface import MAX_EXHAUSTIVE, Search
from purtree._search.plain import too_many_values
from purtree._table.columns import MISSING
from purtree._table.table import Table, require_table
from purtree._tree.decision import Candidate, Decision
from purtree._tree.recipe import Recipe
from purtree._tree.sample import sample


def search_of(recipe: Recipe, table: Table) -> Search:
    if not isinstance(recipe, Recipe):
        raise PurtreeError(f"Expected a Recipe such as purtree.ID3 first, not {quoted(recipe)}.")
    return search_for(sample(recipe, require_table(table)))


def decide(recipe: Recipe, table: Table) -> Decision | None:
    """What `grow(recipe, table).root.decision` would be, found without growing the tree.

    >>> import purtree as pt
    >>> pt.decide(pt.ID3, pt.datasets.golf())
    <Decision Which(feature='outlook', values=('overcast', 'rainy', 'sunny')) by entropy>
    """
    search = search_of(recipe, table)
    stages, root = compile_stages(search), search.data.root_site()
    return None if stages.stop(root) else decision_in(stages.decide(root))


def all_splits(recipe: Recipe, table: Table) -> tuple[Candidate, ...]:
    """Every legal split of the table, feature by feature, in the order that settles ties."""
    search = search_of(recipe, table)
    names, rows = search.data.feature_names, search.data.everything()
    for column in search.data.table.features if recipe.splits == "subsets" else ():
        if (
            not column.numeric
            and (values := len(set(column.codes.tolist()) - {MISSING})) > MAX_EXHAUSTIVE
        ):
            raise too_many_values(column.name, values, "all of them are asked for")
    best = {(c.question, c.missing): c for c in search.splits(rows, names, "best")}
    return tuple(best.get((c.question, c.missing), c) for c in search.splits(rows, names, "all"))
