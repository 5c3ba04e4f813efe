"""Many rows down one tree at once. It gives what `predict_row` gives, row for row."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from itertools import compress
from typing import Any, TypeVar

import numpy as np
from attrs import frozen

from purtree._errors import PurtreeError
from purtree._exact.rationals import nearest_float
from purtree._readers.memory import cells_by_column
from purtree._table.arrays import Array, Floats, objects, runs_of
from purtree._table.cells import Cells, factorize, is_number_array, refuse_infinity
from purtree._table.columns import MISSING, Column, from_array
from purtree._table.exact_array import Label, Numbers
from purtree._table.table import Table
from purtree._tree.conditions import branches_by_value
from purtree._tree.decision import Candidate
from purtree._tree.nodes import Branch, Leaf, Node
from purtree._tree.predict_row import branch_taken, interpret, tree_value
from purtree._tree.questions import AtMost
from purtree._tree.tree import Feature, Tree, feature_named

T = TypeVar("T")

_ASIDE = -1  # the answer of a row that must go down by itself


@frozen(eq=False)
class Inputs:
    """The columns of the rows to predict. `locate` names a row for a message."""

    columns: Mapping[str, Column | Cells]
    rows: int
    locate: Callable[[int], str]


@frozen(eq=False)
class _Row(Mapping[str, Any]):
    inputs: Inputs
    row: int

    def __getitem__(self, name: str) -> Any:
        column = self.inputs.columns[name]
        return column.cell(self.row) if isinstance(column, Column) else column[self.row]

    def __iter__(self) -> Iterator[str]:
        return iter(self.inputs.columns)

    def __len__(self) -> int:
        return len(self.inputs.columns)


def inputs_of(data: object) -> Inputs:
    if isinstance(data, Inputs):
        return data
    if isinstance(data, Table):
        source, numbers = f"{data.source}, " * bool(data.source), data.row_numbers
        columns = {column.name: column for column in data.columns}
        return Inputs(columns, len(data), lambda row: f"{source}row {numbers[row]}")
    cells = cells_by_column(data)
    return Inputs(cells, len(next(iter(cells.values()), ())), lambda row: f"row {row + 1}")


@frozen(eq=False)
class _Numeric:
    """Each row's nearest float, or NaN. It is within `error` × its size of the exact value."""

    floats: Floats
    error: float
    exact: Callable[[Array], tuple[Numbers, Array]]  # some rows' values, and each row's index


@frozen(eq=False)
class _Categorical:
    values: list[Label | None]
    codes: Array


def _prepare(inputs: Inputs, feature: Feature) -> _Numeric | _Categorical | None:
    """None if the column must be read row by row, to say which row is at fault."""
    cells = inputs.columns.get(feature.name)
    if cells is None:
        return None
    held = (
        cells.values.cells
        if isinstance(cells, Column) and isinstance(cells.values, Numbers)
        else cells
    )
    widened = feature.float32 and isinstance(held, np.ndarray) and held.dtype.char == "d"
    alike = getattr(cells, "scale", None) == feature.scale
    as_given = feature.categories is None and alike and not widened
    if as_given and isinstance(cells, np.ndarray) and is_number_array(cells):
        array = cells
        refuse_infinity(feature.name, array, inputs.locate)

        def exact(rows: Array) -> tuple[Numbers, Array]:
            values, index = np.unique(array[rows], return_inverse=True)
            return Numbers(values), index

        return _Numeric(np.ascontiguousarray(array, dtype=float), _error(array), exact)
    if as_given and isinstance(cells, Column) and isinstance(cells.values, Numbers):
        return _numeric(cells.values, cells.codes)
    if isinstance(cells, np.ndarray) and is_number_array(cells) and np.isfinite(cells).all():
        cells = from_array(feature.name, cells)
    distinct, codes = (
        (cells.labels(), cells.codes) if isinstance(cells, Column) else factorize(cells)
    )
    try:
        values = [*(interpret(feature, cell) for cell in distinct), None]
    except PurtreeError:
        return None
    if feature.categories is not None:
        return _Categorical(values, codes)
    if feature.scale:
        values = [value and feature.scale.number(value) for value in values]
    known = np.array([value is not None for value in values])
    numbers = Numbers(objects([value or 0 for value in values]))
    return _numeric(numbers, np.where(known[codes], codes, MISSING))


def _error(cells: Array) -> float:
    return 2.0**-22 if cells.dtype.char == "f" else 0.0


def _numeric(values: Numbers, codes: Array) -> _Numeric:
    def exact(rows: Array) -> tuple[Numbers, Array]:
        used, index = np.unique(codes[rows], return_inverse=True)
        return values.take(used), index

    return _Numeric(np.append(values.floats, np.nan).take(codes), _error(values.cells), exact)


def _divide(column: _Numeric | _Categorical | None, split: Candidate, rows: Array) -> list[Array]:
    """The rows of each branch. Those that have no one branch are in none."""
    if isinstance(column, _Numeric):
        return _divide_numbers(column, split, rows)
    if column is None:
        return [rows[:0]] * len(split.tallies)
    ways: dict[Label | None, int]
    ways, if_missing = dict(branches_by_value(split.conditions).items()), branch_taken(split, None)
    open_ended = (i for i, condition in enumerate(split.conditions) if condition.values is None)
    otherwise = next(open_ended, _ASIDE)
    values, codes = column.values, column.codes.take(rows)
    if len(rows) < len(values):
        values, codes = [values[code] for code in codes.tolist()], np.arange(len(rows))
    ways[None] = _ASIDE if if_missing is None else if_missing
    table = [ways.get(value, otherwise) for value in values]
    answers = np.array(table).take(codes)
    return [rows.compress(answers == branch) for branch in range(len(split.tallies))]


def _divide_numbers(column: _Numeric, split: Candidate, rows: Array) -> list[Array]:
    question, x = split.question, column.floats.take(rows)
    if not isinstance(question, AtMost):
        return [rows[np.isnan(x)], rows[~np.isnan(x)]]
    # Rounding keeps order, so a float that differs from the cut's is on the side that it seems.
    low = high = nearest_float(question.cut)
    if column.error:
        doubt = min(abs(low), 1e300) * column.error + 1e-44
        low, high = low - doubt, high + doubt
    sides = [rows.compress(x < low), rows.compress(x > high)]
    if len(sides[0]) + len(sides[1]) == len(rows):
        return sides
    close = rows[(x >= low) & (x <= high)]
    numbers, index = column.exact(close)
    above = np.array([number > question.cut for number in numbers], dtype=bool)[index]
    return [
        np.concatenate(
            [side, close[above == branch], rows[np.isnan(x) & (split.missing == branch)]]
        )
        for branch, side in enumerate(sides)
    ]


def outcomes(tree: Tree, data: object) -> tuple[list[Label], Array]:
    """The values that the tree gives, and each row's index among them."""
    inputs = inputs_of(data)
    prepared = cache(lambda name: _prepare(inputs, feature_named(tree, name)))

    def floats(name: str) -> Floats | None:
        column = prepared(name)
        return column.floats if isinstance(column, _Numeric) and not column.error else None

    nodes, stops = glide(tree.root, inputs.rows, floats)
    is_leaf = np.array([isinstance(node, Leaf) for node in nodes])
    values: list[Label] = [node.value for node in compress(nodes, is_leaf.tolist())]
    which = np.where(is_leaf, is_leaf.cumsum() - 1, _ASIDE).take(stops)
    stopped = np.flatnonzero(which == _ASIDE)
    stopped = stopped[stops[stopped].argsort(kind="stable")]
    pending: list[tuple[Node, Array]]
    pending = [(nodes[stops[stopped[a]]], stopped[a:b]) for a, b in runs_of(stops[stopped])]
    while pending:
        node, rows = pending.pop()
        if isinstance(node, Branch):
            split = node.decision.chosen
            parts = _divide(prepared(split.question.feature), split, rows)
            pending += [pair for pair in zip(node.children, parts, strict=True) if len(pair[1])]
        else:
            which[rows] = len(values)
            values.append(node.value)
    for row in np.flatnonzero(which == _ASIDE).tolist():
        which[row] = len(values)
        values.append(at_row(partial(tree_value, tree), inputs, row))
    return values, which


def at_row(function: Callable[[Mapping[str, Any]], T], inputs: Inputs, row: int) -> T:
    """`function` of one row, with the row named in any error."""
    try:
        return function(_Row(inputs, row))
    except PurtreeError as error:
        raise PurtreeError(f"{inputs.locate(row)}: {error}") from None


def values_for(tree: Tree, data: object) -> list[Label]:
    """Each row's label, or its mean as a rational."""
    values, which = outcomes(tree, data)
    return objects(values)[which].tolist()  # type: ignore[no-any-return]


_ROWS_AT_ONCE = 8192  # their columns then stay in the cache


def glide(
    root: Node, rows: int, floats: Callable[[str], Floats | None]
) -> tuple[list[Node], Array]:
    """Takes all rows down a level at a time: some nodes, and each row's index among them.

    A row stops at a leaf, at a question that is no threshold, and where its number is missing or
    too close to the cut. `floats` gives a feature's correctly rounded values, if it has them.
    """
    nodes, places = [root], dict[str, int]()
    steps: list[tuple[int, int, float]] = []  # a node's first child, its column and its cut
    for node in nodes:  # which grows, so that this goes breadth first
        if isinstance(node, Branch) and isinstance(asked := node.decision.chosen.question, AtMost):
            place = places.setdefault(asked.feature, len(places))
            steps.append((len(nodes), place, nearest_float(asked.cut)))
            nodes += node.children
        else:
            steps.append((0, 0, np.nan))
    stops = np.zeros(rows, dtype=np.intp)
    if not places:
        return nodes, stops

    columns = [np.full(rows, np.nan) if (x := floats(name)) is None else x for name in places]
    first, column, cut = map(np.array, zip(*steps, strict=True))
    for start in range(0, rows, _ROWS_AT_ONCE):
        block = np.stack([x[start : start + _ROWS_AT_ONCE] for x in columns])
        offset = column * block.shape[1]
        moving = np.arange(block.shape[1])
        at = np.zeros_like(moving)
        while len(moving):
            x, limit = block.take(offset.take(at) + moving), cut.take(at)
            above = x > limit
            plain = above | (x < limit)
            if not plain.all():
                stops[start + moving.compress(~plain)] = at.compress(~plain)
                moving, at, above = (a.compress(plain) for a in (moving, at, above))
            at = first.take(at) + above
    return nodes, stops
