"""Predictions and probabilities, from a tree or an ensemble."""

from collections.abc import Iterator, Mapping
from typing import Any

from purtree._errors import PurtreeError, quoted
from purtree._exact.rationals import ratio, rational
from purtree._exact.symbolic import Expr, to_sympy
from purtree._mapping import FrozenMapping
from purtree._tables.arrays import objects
from purtree._tables.numbers import Label
from purtree._trees.bulk import inputs_of, outcomes, values_for
from purtree._trees.descent import class_shares, landings, tree_value
from purtree._trees.ensembles import Model, require_model
from purtree._trees.tallies import Tally
from purtree._trees.tree import Tree
from purtree._trees.voting import combiner, support


def require_row(row: object) -> Mapping[str, Any]:
    """A mapping, or the one that a pandas row or a named tuple stands for."""
    for method in ("to_dict", "_asdict"):
        if not isinstance(row, Mapping) and hasattr(row, method):
            row = getattr(row, method)()
    if not isinstance(row, Mapping):
        raise PurtreeError(f"A row is a mapping from column names to values, not {quoted(row)}.")
    return row if all(isinstance(key, str) for key in row) else {str(k): v for k, v in row.items()}


def model_value(model: Model, row: Mapping[str, Any]) -> Label:
    """`predict`, with a Fraction in place of sympy."""
    if isinstance(model, Tree):
        return tree_value(model, row)
    return combiner(model)(tuple(tree_value(tree, row) for tree in model.trees))


def model_values(model: Model, data: object) -> list[Label]:
    """`predict_all`, with Fractions in place of sympy."""
    if isinstance(model, Tree):
        return values_for(model, data)
    inputs = inputs_of(data)
    by_tree = [values_for(tree, inputs) for tree in model.trees]
    return list(map(combiner(model), zip(*by_tree, strict=True)))


def model_support(model: Model, row: Mapping[str, Any]) -> Tally:
    """Weights for the labels, in proportion to their probabilities."""
    if model.target.values is None:
        raise PurtreeError("A regression model has no probabilities. Use predict.")
    if isinstance(model, Tree):
        return class_shares(landings(model, row))
    return support(model, [tree_value(tree, row) for tree in model.trees])


def _handed_out(model: Model, value: Label) -> Any:
    return to_sympy(rational(value)) if model.target.values is None else value


def predict(model: Model, row: Mapping[str, Any]) -> Any:
    """The label for `row`, or in regression a sympy Rational.

    The row needs only the features that are asked of it. None is a missing value.

    >>> import purtree as pt
    >>> tree = pt.grow(pt.ID3, pt.datasets.golf())
    >>> pt.predict(tree, {"outlook": "rainy", "humidity": "normal"})
    'yes'
    """
    return _handed_out(model, model_value(require_model(model), require_row(row)))


def predict_all(model: Model, data: object) -> tuple[Any, ...]:
    """A prediction for each row of a table, or of anything that `purtree.table` takes."""
    model = require_model(model)
    if isinstance(data, list | tuple | Iterator):
        data = rows = list(data)
        if all(isinstance(row, Mapping) for row in rows) and len(set(map(frozenset, rows))) != 1:
            return tuple(predict(model, row) for row in rows)  # each has the keys that it needs
    if isinstance(model, Tree):
        values, which = outcomes(model, data)
        return tuple(objects([_handed_out(model, value) for value in values])[which].tolist())
    return tuple(_handed_out(model, value) for value in model_values(model, data))


def probabilities(model: Model, row: Mapping[str, Any]) -> Mapping[Label, Expr]:
    """Each label's probability for `row`, as a sympy Rational."""
    backing = model_support(require_model(model), require_row(row))
    total = backing.total
    shares = (to_sympy(ratio(count, total)) for count in backing.counts)
    return FrozenMapping(zip(backing.labels, shares, strict=True))
