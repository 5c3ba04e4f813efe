"""The built-in methods, by name. The saved format, claims files and flags all read this."""

from collections.abc import Mapping
from types import MappingProxyType

from purtree._ensembles.adaboost import AdaBoost
from purtree._ensembles.forest import Forest
from purtree._ensembles.gradient_boosting import GradientBoosting
from purtree._ensembles.xgboost import XGBoost
from purtree._pruning.chi_square import ChiSquare
from purtree._pruning.cost_complexity import CostComplexity
from purtree._pruning.cross_validated import CrossValidated
from purtree._pruning.pessimistic import Pessimistic
from purtree._pruning.reduced_error import ReducedError
from purtree._tree.ensemble import EnsembleRecipe
from purtree._tree.pruning import Method

PRUNINGS: Mapping[str, type[Method]] = MappingProxyType(
    {
        "cost_complexity": CostComplexity,
        "pessimistic": Pessimistic,
        "reduced_error": ReducedError,
        "chi_square": ChiSquare,
        "cross_validated": CrossValidated,
    }
)
ENSEMBLES: Mapping[str, type[EnsembleRecipe]] = MappingProxyType(
    {
        "forest": Forest,
        "adaboost": AdaBoost,
        "gradient_boosting": GradientBoosting,
        "xgboost": XGBoost,
    }
)


def name_of(method: Method | EnsembleRecipe) -> str | None:
    """None if it is not built in."""
    return {kind: name for name, kind in (*PRUNINGS.items(), *ENSEMBLES.items())}.get(type(method))
