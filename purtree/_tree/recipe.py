"""The settings that fix a tree."""

from fractions import Fraction
from typing import Literal

from attrs import evolve, fields, frozen

from purtree._criteria.measures import IMPURITY_OF, REGRESSION_IMPURITIES, Criterion, Impurity
from purtree._errors import PurtreeError
from purtree._exact.rationals import Rational
from purtree._tree.fields import amount, one_of, switch, whole

# C4.5's own constants.
MAX_THRESHOLD_SIDE = 25  # `min_threshold_share` never asks for more rows than this
MANY_VALUES = Fraction(3, 10)  # a feature with this many values a row stays out of the average

# Subsets of up to this many categories are all tried.
MAX_EXHAUSTIVE = 12


@frozen(kw_only=True, repr=False)
class Recipe:
    """How to grow a tree. Start from a preset and change it with `attrs.evolve`.

    Sizes count weight, and 0 is no limit. docs/rules.md defines every field.
    """

    criterion: Criterion = one_of(
        "entropy", "gini", "gain_ratio", "error", "variance", "sd_reduction"
    )
    splits: Literal["multiway", "subsets", "one_vs_rest"] = one_of(
        "multiway", "subsets", "one_vs_rest"
    )
    thresholds: Literal["midpoint", "observed", "training"] = one_of(
        "midpoint", "observed", "training"
    )
    missing: Literal["route", "fractional"] = one_of("route", "fractional")

    max_depth: int | None = whole(None, least=0, also=(None,))
    min_samples_split: Rational = amount(0)
    min_samples_leaf: Rational = amount(0)
    min_impurity_decrease: Rational = amount(0)
    min_cv: Rational = amount(0)
    max_features: int | Literal["sqrt", "all"] | None = whole(
        None, least=1, also=("sqrt", "all", None)
    )
    seed: int = whole(0)
    empty_branches: bool = switch(False)
    weight_digits: int = whole(100, least=1)

    # The ways in which C4.5 departs from the plain rules.
    min_samples_branch: Rational = amount(0)
    min_threshold_share: Rational = amount(0)
    thresholds_by_gain: bool = switch(False)
    threshold_penalty: bool = switch(False)
    average_gain: bool = switch(False)
    require_gain: bool = switch(False)
    collapse: bool = switch(False)

    def __attrs_post_init__(self) -> None:
        regression = is_regression(self)
        if self.min_cv and not regression:
            raise PurtreeError(
                f"min_cv needs a regression criterion, not {self.criterion!r}. Turn it off, or "
                "change the criterion."
            )
        # So that C45 can take any criterion, its rules that mean nothing there are turned off.
        if impurity_of(self) != "entropy":
            object.__setattr__(self, "threshold_penalty", False)
        if regression:
            object.__setattr__(self, "collapse", False)
            object.__setattr__(self, "min_threshold_share", 0)

    def __repr__(self) -> str:
        changed = (
            f"{f.name}={getattr(self, f.name)!r}"
            for f in fields(Recipe)
            if f.name in ("criterion", "splits") or getattr(self, f.name) != f.default
        )
        return f"Recipe({', '.join(changed)})"


def impurity_of(recipe: Recipe) -> Impurity:
    return IMPURITY_OF[recipe.criterion]


def is_regression(recipe: Recipe) -> bool:
    return impurity_of(recipe) in REGRESSION_IMPURITIES


ID3 = Recipe()
CART = Recipe(criterion="gini", splits="subsets")
REGRESSION = evolve(CART, criterion="variance")
C45 = Recipe(
    criterion="gain_ratio",
    thresholds="training",
    missing="fractional",
    empty_branches=True,
    min_samples_split=4,
    min_samples_branch=2,
    min_threshold_share=Fraction(1, 10),
    thresholds_by_gain=True,
    threshold_penalty=True,
    average_gain=True,
    require_gain=True,
    collapse=True,
)
PRESETS = {"id3": ID3, "cart": CART, "c45": C45, "regression": REGRESSION}
