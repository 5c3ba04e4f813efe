"""Predictions and probabilities, from a tree or an ensemble."""

from collections.abc import Iterator, Mapping
from typing import Any

from purtree._criteria.tallies import Tally
from purtree._errors import PurtreeError
from purtree._exact.rationals import ratio, rational
from purtree._exact.symbolic import Expr, to_sympy
from purtree._frozen import FrozenMapping
from purtree._readers.memory import Data
from purtree._table.arrays import objects
from purtree._table.exact_array import Label
from purtree._tree.conditions import Row
from purtree._tree.ensemble import Ensemble, Model, require_model
from purtree._tree.matching import inputs_for, row_for
from purtree._tree.predict_many import outcomes, values_for
from purtree._tree.predict_row import class_shares, landings, tree_value
from purtree._tree.tree import Tree


def model_value(model: Model, row: Mapping[str, Any]) -> Label:
    """`predict`, with a Fraction in place of sympy."""
    if isinstance(model, Tree):
        return tree_value(model, row)
    return model.recipe.combiner(model)(tuple(tree_value(tree, row) for tree in model.trees))


def model_values(model: Model, data: object) -> list[Label]:
    """`predict_all`, with Fractions in place of sympy."""
    inputs = inputs_for(model, data)
    if isinstance(model, Tree):
        return values_for(model, inputs)
    return list(map(model.recipe.combiner(model), member_values(model, inputs)))


def member_values(ensemble: Ensemble, inputs: object) -> Iterator[tuple[Label, ...]]:
    """For each row, what each tree says."""
    return zip(*(values_for(tree, inputs) for tree in ensemble.trees), strict=True)


def model_support(model: Model, row: Mapping[str, Any]) -> Tally:
    """Weights for the labels, in proportion to their probabilities."""
    if model.target.values is None:
        raise PurtreeError("A regression model has no probabilities. Use predict.")
    if isinstance(model, Tree):
        return class_shares(landings(model, row))
    return model.recipe.support(model, [tree_value(tree, row) for tree in model.trees])


def _handed_out(model: Model, value: Label) -> Any:
    return to_sympy(rational(value)) if model.target.values is None else value


def predict(model: Model, row: Row) -> Any:
    """The label for `row`, or in regression a sympy Rational.

    The row needs only the features that are asked of it. None is a missing value.

    >>> import purtree as pt
    >>> tree = pt.grow(pt.ID3, pt.datasets.golf())
    >>> pt.predict(tree, {"outlook": "rainy", "humidity": "normal"})
    'yes'
    """
    return _handed_out(model, model_value(model, row_for(require_model(model), row)))


def predict_all(model: Model, data: Data) -> tuple[Any, ...]:
    """A prediction for each row of a table, or of anything that `purtree.table` takes."""
    model = require_model(model)
    if isinstance(data, list | tuple | Iterator):
        rows: list[Any] = list(data)
        data = rows
        keys = {frozenset(row) if isinstance(row, Mapping) else None for row in rows}
        if None not in keys and (len(keys) != 1 or not all(keys)):
            return tuple(predict(model, row) for row in rows)  # each has the keys that it needs
    if isinstance(model, Tree):
        values, which = outcomes(model, inputs_for(model, data))
        return tuple(objects([_handed_out(model, value) for value in values])[which].tolist())
    return tuple(_handed_out(model, value) for value in model_values(model, data))


def probabilities(model: Model, row: Row) -> Mapping[Label, Expr]:
    """Each label's probability for `row`, as a sympy Rational."""
    backing = model_support(model, row_for(require_model(model), row))
    total = backing.total
    shares = (to_sympy(ratio(count, total)) for count in backing.counts)
    return FrozenMapping(zip(backing.labels, shares, strict=True))
