"""The derivation of a forest or a boosted model."""

from types import ModuleType

from purtree._document.blocks import Block, Document, Section
from purtree._document.style import Style
from purtree._document.words import clipped, counted
from purtree._ensembles.boosting import round_tables
from purtree._ensembles.forest import bag_table
from purtree._errors import PurtreeError
from purtree._explain.ensembles import adaboost_rounds, boosting_rounds, forest_draws
from purtree._explain.ensembles.members import Story
from purtree._explain.selection import omission, place_of, requested
from purtree._table import table as tables
from purtree._table.table import Table
from purtree._tree.ensemble import AdaBoost, Bag, Ensemble, Forest
from purtree._tree.sample import Sample, sample, training_sample

_MOST_WORKED = 8  # of more members than these, only the first few are worked
_FIRST_FEW = 3


def ensemble_document(
    style: Style, ensemble: Ensemble, table: Table | None, wanted: object
) -> Document:
    teller: ModuleType  # each has `method`, `members` and `result`
    if isinstance(ensemble.recipe, Forest):
        name, noun, teller = "A random forest", "tree", forest_draws
    elif isinstance(ensemble.recipe, AdaBoost):
        name, noun, teller = "AdaBoost", "round", adaboost_rounds
    else:
        name, noun, teller = "Gradient boosting", "round", boosting_rounds
    count = len(ensemble.members)
    places = _selected(wanted, count, noun)
    story = Story(style, ensemble, None if table is None else _training(ensemble, table))
    worked = (
        Section((f"{noun.capitalize()} {place + 1}",), tuple(blocks), f"{noun}-{place + 1}")
        for place, blocks in zip(places, teller.members(story, places), strict=True)
    )
    blocks = (
        Section(
            ("The method",), (*teller.method(story), *_omissions(places, count, noun)), "method"
        ),
        *worked,
        Section(("The whole model",), tuple(teller.result(story)), "model"),
    )
    return Document(f"{name} for {clipped(ensemble.target.name)}", blocks)


def _selected(wanted: object, count: int, noun: str) -> list[int]:
    if wanted is None:
        return list(range(count if count <= _MOST_WORKED else _FIRST_FEW))
    if isinstance(wanted, str) and wanted == "all":
        return list(range(count))
    items = requested(wanted, f"{noun} numbers such as [1, 5]")
    return sorted({place_of(item, count, noun) for item in items})


def _omissions(places: list[int], count: int, noun: str) -> list[Block]:
    left = sorted(set(range(count)).difference(places))
    return [omission(len(places), f"the {counted(count, noun)}", left[0] + 1)] if left else []


def _training(ensemble: Ensemble, table: Table) -> Sample:
    """`table`, once the first tree is known to have been grown from it."""
    first = ensemble.members[0]
    data = sample(ensemble.recipe.recipe, table)
    try:
        if not isinstance(first, Bag):
            training_sample(first.tree, next(round_tables(ensemble, table)))
        elif len(first.draw) == len(data.table):
            training_sample(first.tree, bag_table(tables.counted(table), first.draw))
        else:
            raise PurtreeError
    except PurtreeError:
        raise PurtreeError(
            f"{table.source or 'The table'} is not the table that this ensemble was grown from. "
            "Pass that table, read with the same target, weight and categorical columns."
        ) from None
    return data
