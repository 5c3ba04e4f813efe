"""The search for each feature's best split. `plain` defines it; `fast` gives the same, sooner."""

from purtree._criteria import scorer_of
from purtree._search.fast import FastSearch
from purtree._search.fast.float_bounds import has_bounds
from purtree._search.interface import Search
from purtree._search.plain import PlainSearch
from purtree._tree.sample import Sample

# A classroom table. Past either of these, numpy repays what it costs to set up.
PLAIN_CELLS = 100
PLAIN_VALUES = 4  # of a feature whose subsets are tried


def search_for(data: Sample) -> Search:
    recipe, cells = data.recipe, len(data.table) * len(data.feature_names)
    values = max(map(len, data.categories), default=0) if recipe.splits == "subsets" else 0
    is_large = cells > PLAIN_CELLS or values > PLAIN_VALUES
    fast = is_large and has_bounds(scorer_of(recipe.criterion))
    return FastSearch(data) if fast else PlainSearch(data)
