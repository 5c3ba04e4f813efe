"""What is to be measured, and what measuring gives: a number with its working, or a choice."""

import math
from collections.abc import Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from attrs import Attribute, Converter, field, fields, frozen

from purtree._claims.options import as_method, as_recipe, refuse_unknown
from purtree._criteria.tallies import AnyTally
from purtree._errors import PurtreeError, quoted
from purtree._exact.rationals import Rational, rational
from purtree._exact.reals import Number
from purtree._exact.terms import Base, Term, evaluate
from purtree._frozen import FrozenMapping
from purtree._table.exact_array import Label
from purtree._tree.decision import Candidate
from purtree._tree.ensemble import EnsembleRecipe
from purtree._tree.fields import amount, switch, whole
from purtree._tree.pruning import Method
from purtree._tree.recipe import Recipe

Cell: TypeAlias = Label | None
Where: TypeAlias = Mapping[str, tuple[Cell, ...]]


def _cell(key: str, value: object) -> Cell:
    if isinstance(value, np.generic) and not isinstance(value, np.floating):
        value = value.item()
    if value is None or isinstance(value, Label):
        return None if value != value else value  # NaN is missing
    if isinstance(value, Real):
        return rational(value)
    raise PurtreeError(f"{key} takes text and numbers, not {quoted(value)}.")


def _cells(key: str, given: object) -> tuple[Cell, ...]:
    if isinstance(given, str | Mapping) or not isinstance(given, Iterable):
        return (_cell(key, given),)
    values = sorted(given, key=repr) if isinstance(given, set | frozenset) else list(given)
    if not values:
        raise PurtreeError(f"{key} has an empty list. Name at least one value.")
    return tuple(_cell(key, value) for value in values)


def _by_column(key: str, given: object) -> list[tuple[str, object]]:
    if not isinstance(given, Mapping):
        raise PurtreeError(
            f'{key} maps columns to values, as in {{ outlook = "sunny" }}, not {quoted(given)}.'
        )
    return [(str(column), value) for column, value in given.items()]


def _where(key: str, given: object) -> Where | None:
    return FrozenMapping((c, _cells(key, v)) for c, v in _by_column(key, given)) or None


def _row(key: str, given: object) -> Mapping[str, Cell]:
    return FrozenMapping((c, _cell(key, value)) for c, value in _by_column(key, given))


def _name(key: str, given: object) -> str:
    if not isinstance(given, str):
        raise PurtreeError(f"{key} must be a name, as text, not {quoted(given)}.")
    return given


def _names(key: str, given: object) -> tuple[str, ...]:
    return tuple(_name(key, name) for name in _cells(key, given))


def _key(read: Any) -> Any:
    """An optional key. `read` is told its name, for the message about a bad value."""

    def convert(given: object, attribute: "Attribute[Any]") -> object:
        return None if given is None else read(attribute.name, given)

    converter: Any = Converter
    return field(default=None, converter=converter(convert, takes_field=True), kw_only=True)


def _base(given: object) -> Base:
    text = "2" if given is None else str(given).lower()
    if text in ("e", str(math.e)):
        return "e"
    if isinstance(given, Integral | str | float | Decimal | Fraction | None):
        digits = text.removesuffix(".0")
        if digits.isascii() and digits.isdigit() and len(digits) < 4 and int(digits) > 1:
            return int(digits)
    raise PurtreeError(f'base must be "e" or a whole number from 2 to 999, not {quoted(given)}.')


@frozen(kw_only=True)
class Split:
    """A node, and what is asked there: one branch a value, unless a threshold or subset says."""

    where: Where | None = _key(_where)
    feature: str | None = _key(_name)
    threshold: Rational | None = amount(
        None, allowed=lambda _: True, expected="a number", kw_only=True
    )
    subset: tuple[Cell, ...] | None = _key(_cells)

    def __attrs_post_init__(self) -> None:
        if self.threshold is not None and self.subset is not None:
            raise PurtreeError("A split has a threshold or a subset. Give only one.")
        if self.feature is None and (self.threshold is not None or self.subset is not None):
            raise PurtreeError("A threshold or a subset needs a feature. Name it.")


def _tree(key: str, given: object) -> tuple[Split, ...]:
    if not isinstance(given, list | tuple) or not all(
        isinstance(split, Split) or (isinstance(split, Mapping) and "feature" in split)
        for split in given
    ):
        raise PurtreeError(
            f'{key} lists the splits, as in [{{ feature = "outlook" }}, {{ where = '
            f'{{ outlook = "sunny" }}, feature = "windy" }}], not {quoted(given)}.'
        )
    for split in given:
        if isinstance(split, Mapping):
            refuse_unknown("A split of a tree", split, [f.name for f in fields(Split)])
    return tuple(split if isinstance(split, Split) else Split(**split) for split in given)


@frozen
class Query(Split):
    """docs/claims.md defines each quantity and key."""

    quantity: str
    label: Cell = _key(_cell)
    among: tuple[str, ...] | None = _key(_names)
    row: Mapping[str, Cell] | None = _key(_row)

    base: Base = field(default=2, converter=_base, kw_only=True)
    ddof: int = whole(0, least=0, kw_only=True)
    known_only: bool = switch(False, kw_only=True)
    recipe: Recipe | EnsembleRecipe | None = field(default=None, converter=as_recipe, kw_only=True)
    round: int | None = whole(None, least=1, also=(None,), kw_only=True)
    tree: tuple[Split, ...] | None = _key(_tree)
    pruning: Method | None = field(default=None, converter=as_method, kw_only=True)
    test: Where | None = _key(_where)


KEYS = [f.name for f in fields(Query) if f.name != "quantity"]

# These say how a whole example is worked, so any quantity may have them, and so may a file.
SETTINGS = ["base", "ddof", "recipe", "tree", "pruning", "test"]


@frozen
class Worked:
    """`term` is the textbook's working. It is of the node with this `tally`, or of its `split`."""

    term: Term
    tally: AnyTally | None = None
    split: Candidate | None = None
    value: Number = field(eq=False)

    @value.default
    def _evaluated(self) -> Number:
        return evaluate(self.term)


@frozen
class Choice:
    """Any of `winners` is right. `ranking` has each rival's name, its score and whether it won.

    `gaps` holds, for each winning threshold, the values on either side of it.
    """

    winners: tuple[Label, ...]
    tally: AnyTally | None = None
    ranked_by: str = ""
    ranking: tuple[tuple[str, Number, bool], ...] = ()
    gaps: tuple[tuple[Number, Number], ...] = ()


Answer: TypeAlias = Worked | Choice
