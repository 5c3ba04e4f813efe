"""The table as the verifier reads it: in whole numbers."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from math import lcm

from attrs import frozen

from purtree._criteria.costs import Stakes
from purtree._exact.rationals import Rational
from purtree._frozen import FrozenMapping
from purtree._table.cells import finder
from purtree._table.columns import Column
from purtree._table.exact_array import Label, Numbers
from purtree._table.table import Table
from purtree._tree.recipe import Recipe, stated_stakes
from purtree._verify.guesses import altered


@frozen(eq=False, slots=False)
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

    @cached_property
    def stakes(self) -> Stakes | None:
        """A row of class i weighs its prior × N / Nᵢ."""
        priors, costs = stated_stakes(self.recipe)
        if not (self.labels and (priors or costs)):
            return None
        find, sizes = finder(self.labels), [0] * len(self.labels)
        for target, weight in zip(self.targets, self.weights, strict=True):
            sizes[target] += weight
        label: dict[int | None, Label] = dict(enumerate(self.labels))
        weights = dict.fromkeys(self.labels, Fraction(1))
        for name, prior in (priors or {}).items():
            if (place := find(name)) is not None and sizes[place]:
                weights[label[place]] = prior * Fraction(sum(sizes), sizes[place])
        known = {(find(a), find(b)): cost for (a, b), cost in (costs or {}).items()}
        errors = [((label[a], label[b]), c) for (a, b), c in known.items() if None not in (a, b)]
        return Stakes(FrozenMapping(weights.items()), FrozenMapping(errors))

    @cached_property
    def factors(self) -> tuple[list[int], int]:
        """What a row of each class counts for in a split's score, over one denominator."""
        return _whole(altered(self.stakes) if self.stakes else [1] * len(self.labels or ()))

    @cached_property
    def scored_total(self) -> Rational:
        if not self.stakes:
            return self.total
        factors, unit = self.factors
        weighed = sum(w * factors[y] for y, w in zip(self.targets, self.weights, strict=True))
        return Fraction(weighed, unit * self.weight_unit)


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
