"""Fields for recipes and methods. Each checks its value, and says how to mend a bad one.

A field with a `flag`, such as "N: the most questions on a path", is a flag of the command line
too. Claims files and the saved format read the same fields, so a new setting needs no other edit.
"""

from collections.abc import Callable
from numbers import Integral
from typing import Any

from attrs import Attribute, Converter, field
from attrs.converters import optional

from purtree._errors import PurtreeError, quoted, suggestion
from purtree._exact.rationals import Rational, ratio, rational
from purtree._table.table import require_table


def setting(
    default: object, read: Callable[[Any], object], expected: str, flag: str = "", **options: Any
) -> Any:
    """`read` gives the value to keep, or raises ValueError."""

    def convert(value: object, attribute: "Attribute[Any]") -> object:
        try:
            return read(value)
        except ValueError:
            raise PurtreeError(
                f"{attribute.alias} must be {expected}, not {quoted(value)}."
            ) from None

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

    def read(value: object) -> object:
        if (value is None or isinstance(value, str)) and value in also:
            return value
        if not isinstance(value, Integral) or isinstance(value, bool):
            raise ValueError
        if (least is not None and int(value) < least) or (most is not None and int(value) > most):
            raise ValueError
        return int(value)

    expected = "a whole number" + ("" if least is None else f" of at least {least}")
    expected += "" if most is None else f" and at most {most:,}"
    return setting(default, read, " or ".join([expected, *map(repr, also)]), **options)


def amount(
    default: Rational | None,
    *,
    allowed: Callable[[Rational], bool] = lambda value: value >= 0,
    expected: str = "a number of at least 0",
    **options: Any,
) -> Any:
    """An exact number, given as a number or as text. None means the default."""

    def read(value: object) -> Rational | None:
        if value is None:
            return default
        number = ratio(rational(value), 1)
        if not allowed(number):
            raise ValueError
        return number

    return setting(default, read, expected, **options)


def switch(default: bool, **options: Any) -> Any:
    def read(value: object) -> bool:
        if value not in (True, False):
            raise ValueError
        return bool(value)

    return setting(default, read, "True or False", **options)


def rows(name: str, flag: str) -> Any:
    """A table, which is never saved. The command line reads it from the file given to `--name`."""
    return field(converter=optional(require_table), metadata={"flag": flag, "table": name})
