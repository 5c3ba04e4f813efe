"""Fields for recipes and methods. Each checks its value, and says how to mend a bad one.

A field with a `flag`, such as "N: the most questions on a path", is a flag of the command line
too. Claims files and the saved format read the same fields, so a new setting needs no other edit.
"""

from collections.abc import Callable
from fractions import Fraction
from numbers import Integral
from typing import Any

from attrs import Attribute, Converter, field

from purtree._errors import PurtreeError, quoted, suggestion
from purtree._exact.rationals import Amount, Rational, brief, ratio, rational
from purtree._table.table import Table, require_table

# Far above what anybody grows, and short of what would never end.
MAX_TREES = 100_000  # or rounds
MAX_WEIGHT_DIGITS = 10_000


def _setting(
    default: object, read: Callable[[Any], object], expected: str, flag: str = "", **options: Any
) -> Any:
    """`read` gives the value to keep, or raises ValueError."""

    def convert(value: Any, attribute: "Attribute[Any]") -> object:
        try:
            return read(value)
        except ValueError:
            raise PurtreeError(
                f"{attribute.alias} must be {expected}, not {quoted(value)}."
            ) from None

    convert.__annotations__["value"] = read.__annotations__["value"]  # what `help` shows
    converter = Converter(convert, takes_field=True)
    return field(default=default, converter=converter, metadata={"flag": flag}, **options)


def one_of(*words: str, also: type | tuple[()] = (), flag: str = "", **options: Any) -> Any:
    """One of the words, and by default the first; or a value of the type `also`."""

    def check(_: object, attribute: "Attribute[Any]", value: object) -> None:
        if not isinstance(value, also) and (not isinstance(value, str) or value not in words):
            raise PurtreeError(
                f"{attribute.name} cannot be {quoted(value)}. {suggestion(value, words)}"
            )

    return field(default=words[0], validator=check, metadata={"flag": flag}, **options)


def whole(
    default: int | None,
    *,
    least: int | None = None,
    most: int | None = None,
    also: tuple[str | None, ...] = (),
    **options: Any,
) -> Any:
    """A whole number, or one of the values in `also`."""

    def read(value: int | str | None) -> object:
        if (value is None or isinstance(value, str)) and value in also:
            return value
        if not isinstance(value, int | Integral) or isinstance(value, bool):
            raise ValueError
        if (least is not None and int(value) < least) or (most is not None and int(value) > most):
            raise ValueError
        return int(value)

    expected = "a whole number" + ("" if least is None else f" of at least {least}")
    expected += "" if most is None else f" and at most {most:,}"
    return _setting(default, read, " or ".join([expected, *map(repr, also)]), **options)


def number(value: Amount | None) -> Rational:
    """The converter of an exact number, which type checkers must see by name. See `within`."""
    try:
        return ratio(rational(value), 1)
    except PurtreeError:
        return value  # type: ignore[return-value]


def within(
    allowed: Callable[[Rational], bool], expected: str
) -> Callable[[Any, "Attribute[Any]", Any], None]:
    """The validator of a `number`, which knows the field's name. None means the default."""

    def check(instance: object, attribute: "Attribute[Any]", value: object) -> None:
        if value is None:
            object.__setattr__(instance, attribute.name, attribute.default)
        elif type(value) not in (int, Fraction) or not allowed(rational(value)):
            shown = brief(value) if isinstance(value, Fraction) else quoted(value)
            raise PurtreeError(f"{attribute.alias} must be {expected}, not {shown}.")

    return check


NOT_NEGATIVE = within(lambda value: value >= 0, "a number of at least 0")
ANY_NUMBER = within(lambda _: True, "a number")


def switch(default: bool, **options: Any) -> Any:
    def read(value: bool) -> bool:
        if value not in (True, False):
            raise ValueError
        return bool(value)

    return _setting(default, read, "True or False", **options)


def _table(table: Table | None) -> Table | None:
    return None if table is None else require_table(table)


def rows(name: str, flag: str) -> Any:
    """A table, which is never saved. The command line reads it from the file given to `--name`."""
    return field(converter=_table, metadata={"flag": flag, "table": name})
