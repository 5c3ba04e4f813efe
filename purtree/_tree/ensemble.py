"""Forests and boosting: their recipes, and what growing them gives."""

from fractions import Fraction
from typing import TypeAlias

from attrs import evolve, field, frozen

from purtree._display import Displayed
from purtree._errors import PurtreeError, quoted
from purtree._exact.rationals import Rational
from purtree._exact.reals import Number, ln
from purtree._exact.symbolic import Expr, infinity, to_sympy
from purtree._tree.fields import amount, whole
from purtree._tree.recipe import CART, REGRESSION, Recipe, is_regression
from purtree._tree.tree import Feature, Tree


def _recipe(recipe: object) -> Recipe:
    if not isinstance(recipe, Recipe):
        raise PurtreeError(f"recipe must be a Recipe such as purtree.CART, not {quoted(recipe)}.")
    return recipe


@frozen
class Forest:
    """Trees on bootstrap samples, which vote or are averaged.

    Each node draws `recipe.max_features` features: the square root of their number if that is
    None. With "all", the forest is bagging.
    """

    recipe: Recipe = field(default=CART, converter=_recipe)
    trees: int = whole(100, least=1, kw_only=True)
    seed: int = whole(0, kw_only=True)


@frozen
class AdaBoost:
    """Trees on reweighted rows; SAMME for more than two classes. By default, stumps of least error.

    The weights sum to 1, or to the table's weight if the recipe has sizes to count. Once they
    need more than `weight_digits` digits, they are rounded.
    """

    recipe: Recipe = field(default=evolve(CART, criterion="error", max_depth=1), converter=_recipe)
    rounds: int = whole(50, least=1, kw_only=True)
    weight_digits: int = whole(100, least=1, kw_only=True)

    def __attrs_post_init__(self) -> None:
        if is_regression(self.recipe):
            raise PurtreeError("AdaBoost classifies. For regression, use GradientBoosting.")


@frozen
class GradientBoosting:
    """Regression trees on the residuals of squared error. By default, stumps.

    `start` is the prediction before the first round: the mean of the target if it is None.
    """

    recipe: Recipe = field(default=evolve(REGRESSION, max_depth=1), converter=_recipe)
    rounds: int = whole(100, least=1, kw_only=True)
    learning_rate: Rational = amount(
        Fraction(1, 10), allowed=lambda rate: rate > 0, expected="above 0", kw_only=True
    )
    start: Rational | None = amount(None, allowed=lambda _: True, expected="a number", kw_only=True)

    def __attrs_post_init__(self) -> None:
        if not is_regression(self.recipe):
            raise PurtreeError(
                "GradientBoosting needs a regression recipe, such as purtree.REGRESSION. "
                "To classify, use AdaBoost."
            )


EnsembleRecipe: TypeAlias = Forest | AdaBoost | GradientBoosting


@frozen
class Bag:
    """One tree of a forest. `draw` is how often each row of positive weight was drawn for it."""

    tree: Tree
    draw: tuple[int, ...] = field(repr=False)


@frozen
class Round:
    """One round of AdaBoost. `missed` is `error` as a Fraction.

    `rounded` says that the weights which the tree was grown on had been rounded.
    """

    tree: Tree
    missed: Rational = field(repr=False)
    rounded: bool = field(default=False, kw_only=True)

    @property
    def error(self) -> Expr:
        """The share of the weight that the tree gets wrong."""
        return to_sympy(self.missed)

    @property
    def alpha(self) -> Expr:
        """The tree's say in the vote: infinite if it makes no error, 0 if it is only chance."""
        return to_sympy(alpha(self)) if self.missed else infinity()


def odds(step: Round) -> Fraction:
    """The factor on the weights of the rows that a round, whose error is not 0, got wrong."""
    classes = len(step.tree.target.values or ())
    return max(Fraction(1), Fraction(1 - step.missed, step.missed) * (classes - 1))


def alpha(step: Round) -> Number:
    """½·ln(odds) for two classes, as Freund and Schapire have it; SAMME's ln(odds) for more."""
    return ln(odds(step)) * (Fraction(1, 2) if len(step.tree.target.values or ()) == 2 else 1)


@frozen
class Correction:
    """One round of gradient boosting: a tree of the residuals. `sse` is `loss` as a Fraction."""

    tree: Tree
    sse: Rational = field(repr=False)

    @property
    def loss(self) -> Expr:
        """The sum of squared residuals after this round."""
        return to_sympy(self.sse)


Member: TypeAlias = Bag | Round | Correction


@frozen(repr=False)
class Ensemble(Displayed):
    """A grown forest or boosted model. It has a member for each tree, in order.

    Gradient boosting begins from `start`. `held_out` is `out_of_bag` as a Fraction.
    """

    recipe: EnsembleRecipe
    members: tuple[Member, ...]
    features: tuple[Feature, ...] = field(kw_only=True)
    target: Feature = field(kw_only=True)
    weight: str | None = field(default=None, kw_only=True, eq=False)
    missing_values: tuple[str, ...] = field(default=(), kw_only=True, eq=False)
    start: Rational = field(default=0, kw_only=True)
    held_out: Rational | None = field(default=None, kw_only=True)

    @property
    def trees(self) -> tuple[Tree, ...]:
        return tuple(member.tree for member in self.members)

    @property
    def out_of_bag(self) -> "Expr | None":
        """A forest's accuracy, or mean squared error, with each row judged by the trees that did
        not draw it. None if there is no such row."""
        return None if self.held_out is None else to_sympy(self.held_out)

    def __repr__(self) -> str:
        kind = type(self.recipe).__name__
        return f"<Ensemble for {quoted(self.target.name)}: {kind} of {len(self.members)} trees>"


Model: TypeAlias = Tree | Ensemble


def require_model(model: object) -> Model:
    if not isinstance(model, Tree | Ensemble):
        raise PurtreeError(
            f"Expected a tree or an ensemble, not {quoted(model)}. Grow one with purtree.grow."
        )
    return model
