"""The rows of a table that reach a node, and how a question divides them."""

from collections.abc import Iterator
from functools import cached_property
from math import gcd

import numpy as np
from attrs import frozen

from purtree._criteria.tallies import AnyTally, Moments, Tally
from purtree._errors import PurtreeError, quoted
from purtree._exact.rationals import Rational, ratio
from purtree._table.arrays import Array
from purtree._table.columns import MISSING, Column
from purtree._table.exact_array import Label, Numbers
from purtree._table.table import Table, counted, whole_numbers, whole_weights
from purtree._tree.decision import Candidate
from purtree._tree.nodes import Branch, Node, Path
from purtree._tree.predict_row import branch_shares
from purtree._tree.questions import AtMost, IsMissing, Question, branches_by_value
from purtree._tree.recipe import Recipe, is_regression
from purtree._tree.tree import Tree

UNSEEN = -2

# Work and memory grow as rows × classes, which is vast if a measurement is taken for a label.
_MANY_CLASSES = 1_000
_MAX_COUNTS = 10**8


@frozen(eq=False)
class Rows:
    """Indexes into a table. `parts / denominator` is how much of each row is here, if not all."""

    index: Array
    parts: Array | None = None
    denominator: int = 1
    rounded: bool = False

    def where(self, mask: Array) -> "Rows":
        if self.parts is None:
            return Rows(self.index.compress(mask))
        return Rows(self.index.compress(mask), self.parts.compress(mask), self.denominator)


@frozen(eq=False, slots=False)
class Sample:
    """A table's rows of positive weight, made ready to be counted under a recipe."""

    recipe: Recipe
    table: Table

    @cached_property
    def columns(self) -> dict[str, Column]:
        return {column.name: column for column in self.table.columns}

    @cached_property
    def feature_names(self) -> list[str]:
        return [column.name for column in self.table.features]

    @cached_property
    def categories(self) -> list[tuple[Label, ...]]:
        """The values of each feature, and none for a numeric one."""
        return [() if column.numeric else column.labels() for column in self.table.features]

    @cached_property
    def labels(self) -> tuple[Label, ...] | None:
        return None if is_regression(self.recipe) else self.table.target.labels()

    @cached_property
    def weights(self) -> tuple[Array, int]:
        return whole_weights(self.table)

    @cached_property
    def targets(self) -> tuple[Array, int]:
        return whole_numbers(self.table.target)

    @cached_property
    def _places(self) -> dict[str, dict[Label, int]]:
        return {
            name: {value: code for code, value in enumerate(column.values)}
            for name, column in self.columns.items()
            if not column.numeric
        }

    @cached_property
    def root(self) -> AnyTally:
        return self.tally(self.everything())

    def everything(self) -> Rows:
        return Rows(np.arange(len(self.table)))

    def weights_of(self, rows: Rows) -> tuple[Array, int]:
        """The weight of each of `rows` here, as Python ints over one denominator."""
        weights, denominator = self.weights
        whole = weights[rows.index]
        return whole if rows.parts is None else whole * rows.parts, denominator * rows.denominator

    def tally(self, rows: Rows) -> AnyTally:
        if self.labels is None:
            weights, unit = self.weights_of(rows)
            y, y_unit = self.targets[0][rows.index], self.targets[1]
            weighted = weights * y
            return Moments(
                ratio(weights.sum(), unit),
                ratio(weighted.sum(), unit * y_unit),
                ratio((weighted * y).sum(), unit * y_unit**2),
            )
        classes = self.table.target.codes[rows.index]
        if self.table.weight is None and rows.parts is None:
            counts = np.bincount(classes, minlength=len(self.labels))
            return Tally(self.labels, tuple(counts.tolist()))
        weights, unit = self.weights_of(rows)
        sums = np.zeros(len(self.labels), dtype=object)
        np.add.at(sums, classes, weights)
        return Tally(self.labels, tuple(ratio(count, unit) for count in sums))

    def answers(self, question: Question, rows: Rows) -> Array:
        """Each row's branch, or MISSING, or UNSEEN for a category that the question lacks."""
        column = self.columns[question.feature]
        codes = column.codes.take(rows.index)
        if isinstance(question, IsMissing):
            return np.where(codes == MISSING, 0, 1)
        if isinstance(question, AtMost):
            assert isinstance(column.values, Numbers)
            above = codes >= column.values.count_at_most(question.cut)
            return np.where(codes == MISSING, np.int8(MISSING), above.view(np.int8))
        places = self._places[question.feature]
        branches = np.full(len(places) + 1, UNSEEN, dtype=np.int32)
        branches[MISSING] = MISSING
        for value, branch in branches_by_value(question).items():
            if value in places:
                branches[places[value]] = branch
        return branches.take(codes)

    def divide(self, candidate: Candidate, rows: Rows) -> list[Rows]:
        """The rows of each branch."""
        answers = self.answers(candidate.question, rows)
        if candidate.missing == "shared":
            digits = self.recipe.weight_digits
            return [
                share_out(rows, answers == branch, answers == MISSING, share, digits)
                for branch, share in enumerate(branch_shares(candidate))
            ]
        if candidate.missing is not None:
            answers = np.where(answers == MISSING, candidate.missing, answers)
        return [rows.where(answers == branch) for branch in range(len(candidate.tallies))]


def sample(recipe: Recipe, table: Table) -> Sample:
    """Checks that a tree can be grown from `table`."""
    table, source = counted(table), table.source or "The table"
    if not len(table):
        raise PurtreeError(
            f"{source} has no rows of positive weight, so there is nothing to learn."
        )
    if is_regression(recipe) and not table.target.numeric:
        raise PurtreeError(
            f"{source}: the criterion {recipe.criterion!r} needs a numeric target, but column "
            f"{quoted(table.target.name)} holds categories. Classify it, or name another target."
        )
    classes = 0 if is_regression(recipe) else len(table.target.values)
    if classes > _MANY_CLASSES and classes * len(table) > _MAX_COUNTS:
        raise PurtreeError(
            f"{source}: the target {quoted(table.target.name)} has {classes:,} classes in "
            f"{len(table):,} rows, too many to count at every node. To predict a number, use the "
            "recipe REGRESSION (--recipe regression); otherwise name another target."
        )
    return Sample(recipe, table)


def share_out(rows: Rows, known: Array, unknown: Array, share: Rational, digits: int) -> Rows:
    """The `known` rows whole, and `share` of each `unknown` one."""
    if not share:
        return rows.where(known)
    here = rows.where(known | unknown)
    parts = np.ones(len(here.index), dtype=object) if here.parts is None else here.parts
    factors = np.array([share.denominator, share.numerator], dtype=object)
    parts = parts * factors[unknown[known | unknown].astype(int)]
    return Rows(here.index, *within_digits(parts, rows.denominator * share.denominator, digits))


def within_digits(parts: Array, denominator: int, digits: int) -> tuple[Array, int, bool]:
    """Fractions over their least common denominator, and whether they had to be rounded.

    If that denominator exceeds 10^digits, each is rounded half up to `digits` decimals, but
    never to 0, so that no row is lost.
    """
    common = gcd(denominator, *set(parts))
    parts, denominator, limit = parts // common, denominator // common, 10**digits
    if denominator <= limit:
        return parts, denominator, False
    return np.maximum((2 * limit * parts + denominator) // (2 * denominator), 1), limit, True


def walk_rows(data: Sample, root: Node) -> Iterator[tuple[Path, Node, Rows]]:
    """Every node in preorder, with its path and its training rows."""
    pending: list[tuple[Path, Node, Rows]] = [((), root, data.everything())]
    while pending:
        path, node, rows = pending.pop()
        yield path, node, rows
        if isinstance(node, Branch):
            parts = zip(node.children, data.divide(node.decision.chosen, rows), strict=True)
            pending.extend([((*path, i), *part) for i, part in enumerate(parts)][::-1])


def training_sample(tree: Tree, table: Table) -> Sample:
    """`table`, once it is known to have the columns and the tallies of `tree`."""
    data = sample(tree.recipe, table)
    kinds_agree = all(
        table.column(feature.name).numeric == (feature.values is None) for feature in tree.features
    )
    recounts = (data.tally(rows) == node.tally for _, node, rows in walk_rows(data, tree.root))
    if not kinds_agree or not all(recounts):
        raise PurtreeError(
            f"{table.source or 'The table'} is not the table that this tree was grown from. "
            "Pass that table, read with the same target, weight and categorical columns."
        )
    return data
