"""The table as the verifier reads it, and the rows at a node: counting them and sending them on."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, partial
from math import floor, lcm
from operator import add, floordiv, mul
from typing import TypeAlias

from attrs import evolve, frozen

from purtree._criteria.costs import Stakes, require_labels
from purtree._criteria.tallies import AnyTally, Moments, Tally
from purtree._errors import PurtreeError, listed, quoted
from purtree._exact.rationals import Rational, ratio, rational
from purtree._frozen import FrozenMapping
from purtree._table.cells import finder
from purtree._table.columns import MISSING, Column
from purtree._table.exact_array import Label, Numbers
from purtree._table.scales import Ranks
from purtree._table.table import Table
from purtree._tree.decision import Candidate, Surrogate
from purtree._tree.ensemble import Model, table_recipe
from purtree._tree.nodes import Path
from purtree._tree.questions import AtMost, IsMissing, OneOf, Question
from purtree._tree.recipe import Recipe, stated_stakes
from purtree._tree.tree import Feature
from purtree._verify.replay_surrogates import best_surrogates
from purtree._verify.split_scores import Counts, Rule, Split, rule_for
from purtree._verify.verification import Fault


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
        return sum(scored(root_site(self).tally)) if self.stakes else self.total


def altered(stakes: Stakes) -> list[Rational]:
    """Each class's weight, times the mean cost of the errors on it."""
    labels = list(stakes.weights)
    costs = [[stakes.costs.get((a, b), 1) for b in labels if b != a] for a in labels]
    means = [Fraction(sum(row), len(row)) if any(row) else 1 for row in costs]
    return list(map(mul, stakes.weights.values(), means))


def scored(tally: AnyTally) -> Sequence[Rational]:
    """The sums that a criterion is given."""
    return list(map(mul, tally.sums, altered(tally.stakes))) if tally.stakes else tally.sums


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


def counted_rows(recipe: Recipe, table: Table) -> list[bool]:
    """A row needs some weight and, with surrogates, some value, unless none has any."""
    weighty = [weight > 0 for weight in weights_of(table)]
    if recipe.missing != "surrogates":
        return weighty
    rows = zip(weighty, *(column.codes.tolist() for column in table.features), strict=True)
    filled = [counts and any(code != MISSING for code in codes) for counts, *codes in rows]
    return filled if any(filled) else weighty


def matched(model: Model, table: Table) -> Table:
    """`table` without the rows that do not count, and its categories spelt as the model has them.

    A file gives "3" and "true" where a program gave 3 and True.
    """
    recipe = table_recipe(model.recipe)
    if not any(counted := counted_rows(recipe, table)):
        raise Fault("the table has no rows of positive weight")
    if not all(counted):
        table = table.take([row for row, counts in enumerate(counted) if counts])
    _check_names(model, table)
    pairs = zip(model.features, table.features, strict=True)
    features = tuple(_respelt(feature, column) for feature, column in pairs)
    if is_regression(recipe) != (model.target.values is None):
        raise Fault("the criterion and the target are not for the same task")
    target = table.target
    if model.target.values is not None:  # numbers may serve as labels
        target = evolve(target, values=target.labels())
        present = set(target.codes.tolist())
        try:
            labels = target.labels()
            require_labels(
                *stated_stakes(recipe), labels, [c in present for c in range(len(labels))]
            )
        except PurtreeError as error:
            raise Fault(str(error).rstrip(".")) from None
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


def _same_scale(feature: Feature, column: Column) -> bool:
    if isinstance(feature.scale, Ranks) and isinstance(column.scale, Ranks):
        return list(map(feature.find, column.scale.values)) == [*range(len(feature.scale.values))]
    return feature.scale == column.scale


def _respelt(feature: Feature, column: Column) -> Column:
    name = quoted(feature.name)
    if not _same_scale(feature, column):
        raise Fault(
            f"{name} is not cut in the same order in the model and in the table. Read the table "
            "with the same order= (--order) and ordinal= (--ordinal)"
        )
    if feature.values is None:
        if not column.numeric:
            raise Fault(f"{name} is numeric in the model, but holds categories in the table")
        return evolve(column, scale=feature.scale)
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


# How much of each row is here: 1, unless it was shared among branches.
Shares: TypeAlias = dict[int, Rational]


@frozen(eq=False, slots=False)
class Site:
    """A place in a tree, and its rows. Counts are whole numbers: a weight of 1 counts `unit`.

    Under priors or costs it counts that times its class's factor.
    """

    data: Data
    path: Path
    shares: Shares
    rounded: bool = False

    @cached_property
    def unit(self) -> int:
        return self.data.weight_unit * lcm(*{s.denominator for s in self.shares.values()})

    @cached_property
    def rule(self) -> Rule:
        return rule_for(self.data.recipe.criterion, self.unit * self.data.factors[1])

    @cached_property
    def nothing(self) -> Counts:
        return (0,) * (3 if self.data.labels is None else len(self.data.labels))

    @cached_property
    def rows(self) -> dict[int, Counts]:
        """Each row's own counts."""
        data, none = self.data, self.nothing
        scale = self.unit // data.weight_unit
        cells = (
            (row, data.weights[row] * int(share * scale), data.targets[row])
            for row, share in self.shares.items()
        )
        if data.labels is None:
            return {row: (w, w * y, w * y * y) for row, w, y in cells}
        factors = data.factors[0]
        return {row: (*none[:y], w * factors[y], *none[y + 1 :]) for row, w, y in cells}

    @cached_property
    def tally(self) -> AnyTally:
        return self.tally_of(self.pooled(self.rows.values()))

    @property
    def weigh(self) -> Callable[[Counts], int]:
        if self.data.stakes:
            return lambda counts: sum(self._real(counts))
        return _first if self.data.labels is None else sum

    def _real(self, counts: Counts) -> Iterable[int]:
        return map(floordiv, counts, self.data.factors[0])

    def pooled(self, counts: Iterable[Counts]) -> Counts:
        return tuple(map(sum, zip(self.nothing, *counts, strict=True)))

    def by_value(self, name: str) -> tuple[dict[int, Counts], Counts | None]:
        """The counts of each value that is present, by its code and in order; and of the gaps."""
        codes = self.data.codes[name]
        found: dict[int, Counts] = {}
        for row, counts in self.rows.items():
            code = codes[row]
            found[code] = tuple(map(add, found[code], counts)) if code in found else counts
        gaps = found.pop(MISSING, None)
        return {code: found[code] for code in sorted(found)}, gaps

    def tally_of(self, counts: Counts) -> AnyTally:
        if self.data.labels is not None:
            real = [ratio(count, self.unit) for count in self._real(counts)]
            return Tally(self.data.labels, real, stakes=self.data.stakes)
        y = self.data.target_unit
        return Moments(*(ratio(count, self.unit * y**k) for k, count in enumerate(counts)))

    def candidate(self, split: Split, multiplicity: int = 1, cuts: int = 1) -> Candidate:
        return Candidate(
            split.ask(),
            tuple(map(self.tally_of, split.branches)),
            missing=split.missing,
            unknown=self.tally_of(split.unknown) if split.unknown else None,
            multiplicity=multiplicity,
            cuts=cuts,
        )

    def surrogates(self, split: Candidate) -> list[Surrogate]:
        data, name = self.data, split.question.feature
        if data.recipe.missing != "surrogates":
            return []
        parts, _, _ = sort_rows(split, data.columns[name], data.codes[name], self.shares)
        sides = {row: side for side, part in enumerate(parts) for row in part}
        rows = [(row, sides.get(row), data.weights[row]) for row in self.shares]
        others = [
            (column, data.codes[other]) for other, column in data.columns.items() if other != name
        ]
        return best_surrogates(split, [*map(scored, split.tallies)], others, rows, data.weight_unit)

    def divide(self, split: Candidate) -> list["Site"]:
        """The site of each branch."""
        name = split.question.feature
        parts, gaps, _ = sort_rows(
            split, self.data.columns[name], self.data.codes[name], self.shares
        )
        if split.missing == "surrogates":
            send_on(gaps, parts, self.surrogates(split), self.data.columns, split.tallies)
            return [
                Site(self.data, (*self.path, branch), part) for branch, part in enumerate(parts)
            ]
        sites = []
        for branch, (part, share) in enumerate(zip(parts, proportions(split), strict=True)):
            rounded = False
            if gaps and share:
                part |= {row: gap * share for row, gap in gaps.items()}
                values, rounded = within_digits(list(part.values()), self.data.recipe.weight_digits)
                part = dict(zip(part, values, strict=True))
            sites.append(Site(self.data, (*self.path, branch), part, rounded))
        return sites


def _first(counts: Counts) -> int:
    return counts[0]


def root_site(data: Data) -> Site:
    return Site(data, (), dict.fromkeys(range(len(data.weights)), 1))


def answerer(question: Question, column: Column) -> Callable[[int], int | None]:
    """From the code of a known value to its branch, or None if the question has none for it."""
    if isinstance(question, IsMissing):
        return lambda _: 1
    if isinstance(question, AtMost) and isinstance(question.scale, Ranks):
        sides = {label: int(i > question.cut) for i, label in enumerate(question.scale.values)}
        return lambda code: sides.get(column.label(code))
    if isinstance(question, AtMost):
        values = column.values
        above = bisect_right(values, question.cut) if isinstance(values, Numbers) else 0
        return lambda code: 0 if code < above else 1
    if isinstance(question, OneOf):
        branches = dict.fromkeys(question.values, 0) | dict.fromkeys(question.others, 1)
    else:
        branches = {value: branch for branch, value in enumerate(question.values)}
    return lambda code: branches.get(column.values[code])


def sort_rows(
    split: Candidate, column: Column, codes: Sequence[int], shares: Shares
) -> tuple[list[Shares], Shares, Shares]:
    """The rows of each branch; those with a gap that has no branch; and those of other values."""
    parts: list[Shares] = [{} for _ in split.tallies]
    gaps: Shares = parts[split.missing] if isinstance(split.missing, int) else {}
    unseen: Shares = {}
    answer = answerer(split.question, column)
    for row, share in shares.items():
        if codes[row] == MISSING:
            gaps[row] = share
        else:
            branch = answer(codes[row])
            (unseen if branch is None else parts[branch])[row] = share
    return parts, {} if isinstance(split.missing, int) else gaps, unseen


def send_on(
    lost: Shares,
    parts: list[Shares],
    surrogates: Iterable[Surrogate],
    columns: Mapping[str, Column],
    sides: Sequence[AnyTally],
) -> None:
    """Moves rows from `lost` into `parts`: by the surrogates, then to the heavier of `sides`."""
    for surrogate in surrogates:
        column = columns[surrogate.question.feature]
        answer = answerer(surrogate.question, column)
        for row in list(lost):
            if column.codes[row] != MISSING and (side := answer(column.codes[row])) is not None:
                parts[side != surrogate.flipped][row] = lost.pop(row)
    if sides[0].total != sides[1].total:
        parts[sides[1].total > sides[0].total] |= lost
        lost.clear()


def proportions(split: Candidate) -> list[Fraction]:
    """Each branch's part of the known weight."""
    known = sum(tally.total for tally in split.tallies)
    return [Fraction(tally.total, known) for tally in split.tallies]


def within_digits(values: list[Rational], digits: int) -> tuple[list[Rational], bool]:
    """Rounded half up but never to 0, if they need a common denominator above 10^digits."""
    common = lcm(*{value.denominator for value in values})
    if common.bit_length() <= digits or common <= (limit := 10**digits):
        return values, False
    return [ratio(max(floor(v * limit + Fraction(1, 2)), 1), limit) for v in values], True


def prediction(tally: AnyTally) -> Label:
    """The mean, or the first label of most weight, or of least cost."""
    if isinstance(tally, Moments):
        return ratio(tally.sum, tally.total)
    if tally.stakes:
        return min(tally.labels, key=partial(loss, tally))
    return max(zip(tally.labels, tally.counts, strict=True), key=lambda pair: pair[1])[0]


def loss(tally: AnyTally, guess: Label) -> Rational:
    """The weight or cost of the rows that `guess` gets wrong or, in regression, Σ(y − guess)²."""
    if isinstance(tally, Moments):
        y = rational(guess)
        return tally.squares - 2 * y * tally.sum + y * y * tally.total
    weights, costs = (tally.stakes.weights, tally.stakes.costs) if tally.stakes else ({}, {})
    wrong = ((c, n) for c, n in zip(tally.labels, tally.counts, strict=True) if c != guess)
    return sum(n * weights.get(c, 1) * costs.get((c, guess), 1) for c, n in wrong)


def is_pure(tally: AnyTally) -> bool:
    if isinstance(tally, Moments):
        return tally.squares * tally.total == tally.sum**2
    return max(tally.counts) == tally.total
