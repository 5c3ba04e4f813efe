"""Gradient boosting (Friedman, 2001)."""

from collections.abc import Iterator
from concurrent.futures import Executor
from fractions import Fraction
from math import lcm

import numpy as np
from attrs import evolve, field, frozen

from purtree._ensembles import squared_error
from purtree._ensembles.boosting import Boosting, Scaled
from purtree._errors import PurtreeError
from purtree._exact.rationals import Rational, rational
from purtree._exact.symbolic import Expr, to_sympy
from purtree._table.columns import from_integers
from purtree._table.table import Table
from purtree._tree.ensemble import Combiner, Ensemble, Member, Progress
from purtree._tree.fields import ANY_NUMBER, MAX_TREES, number, whole, within
from purtree._tree.predict_many import outcomes
from purtree._tree.recipe import REGRESSION, Recipe, is_regression, require_recipe
from purtree._tree.sample import Sample
from purtree._tree.tree import Tree


@frozen
class Correction(Member):
    """One round of gradient boosting: a tree of the residuals. `sse` is `loss` as a Fraction."""

    sse: Rational = field(repr=False, metadata={"key": "loss"})

    @property
    def loss(self) -> Expr:
        """The sum of squared residuals after this round."""
        return to_sympy(self.sse)


@frozen
class GradientBoosting(Boosting):
    """Regression trees on the residuals of squared error. By default, stumps.

    `start` is the prediction before the first round: the mean of the target if it is None.
    """

    member = Correction
    records = ("start",)

    recipe: Recipe = field(default=evolve(REGRESSION, max_depth=1), converter=require_recipe)
    rounds: int = whole(
        100, least=1, most=MAX_TREES, kw_only=True, flag="N: how many rounds (default: 100)"
    )
    learning_rate: Rational = field(
        default=Fraction(1, 10),
        converter=number,
        validator=within(lambda rate: rate > 0, "above 0"),
        kw_only=True,
        metadata={"flag": "RATE: the share of each tree that is added (default: 0.1)"},
    )
    start: Rational | None = field(
        default=None,
        converter=number,
        validator=ANY_NUMBER,
        kw_only=True,
        metadata={"flag": "Y: the first prediction (default: the mean)"},
    )

    def __attrs_post_init__(self) -> None:
        if not is_regression(self.recipe):
            raise PurtreeError(
                "GradientBoosting needs a regression recipe, such as purtree.REGRESSION. "
                "To classify, use AdaBoost."
            )

    def _start(self, data: Sample) -> Rational:
        return squared_error.best_start(data) if self.start is None else self.start

    def grow(self, data: Sample, executor: Executor | None, progress: Progress) -> Ensemble:
        return evolve(super().grow(data, executor, progress), start=self._start(data))

    def first_state(self, data: Sample) -> Scaled:
        everyone = np.zeros(len(data.table), dtype=int)
        return squared_error.after_adding(data.targets, [self._start(data)], everyone)

    def table_for(self, data: Sample, state: Scaled) -> Table:
        return evolve(data.table, target=from_integers(data.table.target.name, *state))

    def after(self, data: Sample, state: Scaled, tree: Tree) -> tuple[Correction, Scaled]:
        values, which = outcomes(tree, data.table)
        amounts = [self.learning_rate * rational(value) for value in values]
        residuals = squared_error.after_adding(state, amounts, which)
        return Correction(tree, squared_error.loss(data, residuals)), residuals

    def combiner(self, ensemble: Ensemble) -> Combiner:
        rate = self.learning_rate
        return lambda values: ensemble.start + rate * _sum([rational(v) for v in values])

    def flaws(self, ensemble: Ensemble) -> Iterator[str]:
        yield from super().flaws(ensemble)
        if len(ensemble.members) < self.rounds:
            yield "the recipe asks for another number of trees"
        if any(member.sse < 0 for member in corrections_of(ensemble)):
            yield "a loss is below 0"


def corrections_of(ensemble: Ensemble) -> list[Correction]:
    return [member for member in ensemble.members if isinstance(member, Correction)]


def _sum(fractions: list[Fraction]) -> Fraction:
    """Adds with one reduction at the end. Later denominators are mostly multiples of earlier."""
    top, bottom = 0, 1
    for fraction in fractions:
        common = lcm(bottom, fraction.denominator)
        top = top * (common // bottom) + fraction.numerator * (common // fraction.denominator)
        bottom = common
    return Fraction(top, bottom)
