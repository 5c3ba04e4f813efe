"""From an estimator's parameters, with scikit-learn's meanings, to a recipe."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from attrs import evolve, fields_dict

from purtree._errors import PurtreeError, quoted
from purtree._exact.rationals import brief, ratio, rational
from purtree._grow import Plan
from purtree._table.table import Table, whole_weights
from purtree._tree.ensemble import table_recipe
from purtree._tree.recipe import Recipe, is_regression

# scikit-learn's names for the same ranking of splits.
CRITERIA = {"log_loss": "entropy", "squared_error": "variance", "friedman_mse": "variance"}

_FIELDS = (
    "criterion",
    "splits",
    "max_depth",
    "min_samples_split",
    "min_samples_leaf",
    "min_impurity_decrease",
    "max_features",
)


def recipe_of(parameters: Mapping[str, Any], default: Recipe, table: Table) -> Plan:
    """`parameters["recipe"]`, or the default, changed by each parameter that is not None."""
    given = default if parameters["recipe"] is None else parameters["recipe"]
    if not isinstance(given, Plan):
        raise PurtreeError(
            f"recipe must be such as purtree.C45 or purtree.Forest(), not {quoted(given)}."
        )
    changes = {
        name: _setting(name, parameters[name], table)
        for name in _FIELDS
        if parameters[name] is not None
    }
    changes |= _seed(parameters["random_state"])
    each = evolve(given if isinstance(given, Recipe) else given.recipe, **changes)
    plan: Plan = each
    if not isinstance(given, Recipe):  # its own field of the same name changes too
        shared = {name: changes[name] for name in fields_dict(type(given)) if name in changes}
        plan = evolve(given, **shared).with_trees(each)
    if (regression := is_regression(table_recipe(plan))) != is_regression(default):
        other = "PurtreeRegressor" if regression else "PurtreeClassifier"
        loss = getattr(plan, "loss", None)
        setting = f"loss {loss!r}" if loss else f"criterion {each.criterion!r}"
        raise PurtreeError(f"The {setting} is for {other}. Use that, or another recipe.")
    _warn_if_too_light(table_recipe(plan), table)
    return plan


def _warn_if_too_light(recipe: Recipe, table: Table) -> None:
    """scikit-learn's least sizes count rows, and its boosters give weights that sum to 1."""
    weights, denominator = whole_weights(table)
    total = ratio(weights.sum(), denominator)
    for name, times in (
        ("min_samples_split", 1),
        ("min_samples_leaf", 2),
        ("min_samples_branch", 2),
    ):
        if total < times * getattr(recipe, name) <= len(table):
            warnings.warn(
                f"{name}={brief(getattr(recipe, name))} counts weight, and sample_weight sums "
                f"to {brief(total)}, so no split is allowed. Drop it, or scale the weights up.",
                stacklevel=2,
            )


def _setting(name: str, value: Any, table: Table) -> Any:
    """As in scikit-learn, a float up to 1 is a share: of the rows' weight, or of the features."""
    is_share = isinstance(value, float | np.floating) and 0 < value <= 1
    if name == "criterion" and isinstance(value, str):
        return CRITERIA.get(value, value)
    if name.startswith("min_samples") and is_share:
        weights, denominator = whole_weights(table)
        return rational(value) * ratio(weights.sum(), denominator)
    if name == "max_features" and is_share:
        return max(1, int(rational(value) * len(table.features)))
    if name == "max_features" and value == "log2":
        return max(1, len(table.features).bit_length() - 1)
    return value


def _seed(random_state: Any) -> dict[str, Any]:
    if isinstance(random_state, np.random.RandomState):
        return {"seed": random_state.randint(2**31 - 1)}
    return {} if random_state is None else {"seed": random_state}
