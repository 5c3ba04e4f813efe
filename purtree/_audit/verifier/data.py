"""A table as the verifier reads it, once it is known to have the model's columns."""

from collections.abc import Sequence
from math import lcm

from attrs import evolve, frozen

from purtree._audit.verifier.results import Fault
from purtree._errors import listed, quoted
from purtree._exact.rationals import Rational
from purtree._tables.categories import finder
from purtree._tables.columns import Column
from purtree._tables.numbers import Label, Numbers
from purtree._tables.table import Table
from purtree._trees.ensembles import Model
from purtree._trees.recipes import Recipe
from purtree._trees.tree import Feature


@frozen(eq=False)
class Data:
    """Rows of positive weight. Row r weighs `weights[r] / weight_unit`.

    Its target is `labels[targets[r]]` or, in regression, `targets[r] / target_unit`.
    """

    recipe: Recipe
    columns: dict[str, Column]
    codes: dict[str, list[int]]
    labels: tuple[Label, ...] | None
    targets: list[int]
    target_unit: int
    weights: list[int]
    weight_unit: int
    total: Rational


def is_regression(recipe: Recipe) -> bool:
    return recipe.criterion in ("variance", "sd_reduction")


def numbers(column: Column) -> list[Rational]:
    """The cells of a numeric column that has no gaps."""
    assert isinstance(column.values, Numbers)
    values = [int(value) if value.denominator == 1 else value for value in column.values]
    return [values[code] for code in column.codes.tolist()]


def weights_of(table: Table) -> list[Rational]:
    return [1] * len(table) if table.weight is None else numbers(table.weight)


def training_data(
    recipe: Recipe,
    table: Table,
    *,
    weights: Sequence[Rational] | None = None,
    targets: Sequence[Rational] | None = None,
) -> Data:
    """Boosting and bagging give `weights` or `targets` in place of the table's own."""
    weights = weights or weights_of(table)
    regression = is_regression(recipe)
    targets = targets or (numbers(table.target) if regression else table.target.codes.tolist())
    return Data(
        recipe,
        {column.name: column for column in table.features},
        {column.name: column.codes.tolist() for column in table.features},
        None if regression else table.target.labels(),
        *_whole(targets),
        *_whole(weights),
        total=sum(weights),
    )


def _whole(values: Sequence[Rational]) -> tuple[list[int], int]:
    unit = lcm(*{value.denominator for value in values})
    return [value.numerator * (unit // value.denominator) for value in values], unit


def matched(model: Model, table: Table) -> Table:
    """`table` without its rows of weight 0, and with its categories spelt as the model has them.

    A file gives "3" and "true" where a program gave 3 and True.
    """
    weights = weights_of(table)
    if not any(weights):
        raise Fault("the table has no rows of positive weight")
    if not all(weights):
        table = table.take([row for row, weight in enumerate(weights) if weight])
    _check_names(model, table)
    pairs = zip(model.features, table.features, strict=True)
    features = tuple(_respelt(feature, column) for feature, column in pairs)
    recipe = model.recipe if isinstance(model.recipe, Recipe) else model.recipe.recipe
    if is_regression(recipe) != (model.target.values is None):
        raise Fault("the criterion and the target are not for the same task")
    target = table.target
    if model.target.values is not None:  # numbers may serve as labels
        target = evolve(target, values=target.labels())
    return evolve(table, features=features, target=_respelt(model.target, target))


def _check_names(model: Model, table: Table) -> None:
    if model.target.name != table.target.name:
        raise Fault(
            f"the model predicts {quoted(model.target.name)}, but the table's target is "
            f"{quoted(table.target.name)}. Name it with target= (--target)"
        )
    ours, theirs = ([f.name for f in features] for features in (model.features, table.features))
    if lacking := sorted(set(ours).difference(theirs)):
        raise Fault(f"the model has features that the table lacks: {listed(lacking)}")
    if extra := sorted(set(theirs).difference(ours)):
        raise Fault(
            f"the table has features that the model never saw: {listed(extra)}. If it was grown "
            "without them, use ignore= (--ignore) or weight= (--weight)"
        )
    if ours != theirs:
        raise Fault(
            f"the order of the columns settles ties, and the table's is not the model's: "
            f"{listed(ours)}"
        )


def _respelt(feature: Feature, column: Column) -> Column:
    name = quoted(feature.name)
    if feature.values is None:
        if not column.numeric:
            raise Fault(f"{name} is numeric in the model, but holds categories in the table")
        return column
    if column.numeric:
        raise Fault(
            f"{name} holds categories in the model, but is numeric in the table. Name it in "
            "categorical= (--categorical)"
        )
    find, found = finder(feature.values), column.labels()
    places = [find(value) for value in found]
    if new := [value for value, place in zip(found, places, strict=True) if place is None]:
        raise Fault(f"{name} has values in the table that the model never saw: {listed(new)}")
    if places != list(range(len(feature.values))):
        raise Fault(
            f"{name} has the values {listed(feature.values)} in the model, but {listed(found)} "
            "in the table"
        )
    return evolve(column, values=feature.values)
