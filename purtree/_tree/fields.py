"""Fields for recipes, which check a value and say how to mend a bad one."""

from collections.abc import Callable
from numbers import Integral
from typing import Any

from attrs import Attribute, Converter, field

from purtree._errors import PurtreeError, quoted, suggestion
from purtree._exact.rationals import Rational, ratio, rational


def _setting(default: object, read: Callable[[Any], object], expected: str, kw_only: bool) -> Any:
    """`read` gives the value to keep, or raises ValueError."""

    def convert(value: object, attribute: "Attribute[Any]") -> object:
        try:
            return read(value)
        except ValueError:
            raise PurtreeError(
                f"{attribute.alias} must be {expected}, not {quoted(value)}."
            ) from None

    return field(default=default, converter=Converter(convert, takes_field=True), kw_only=kw_only)


def one_of(*words: str, kw_only: bool = False) -> Any:
    """One of the words, and by default the first."""

    def check(_: object, attribute: "Attribute[Any]", value: object) -> None:
        if not isinstance(value, str) or value not in words:
            raise PurtreeError(
                f"{attribute.name} cannot be {quoted(value)}. {suggestion(value, words)}"
            )

    return field(default=words[0], validator=check, kw_only=kw_only)


def whole(
    default: int | None,
    *,
    least: int | None = None,
    also: tuple[str | None, ...] = (),
    kw_only: bool = False,
) -> Any:
    """A whole number, or one of the values in `also`."""

    def read(value: object) -> object:
        if (value is None or isinstance(value, str)) and value in also:
            return value
        if not isinstance(value, Integral) or isinstance(value, bool):
            raise ValueError
        if least is not None and int(value) < least:
            raise ValueError
        return int(value)

    expected = "a whole number" + ("" if least is None else f" of at least {least}")
    return _setting(default, read, " or ".join([expected, *map(repr, also)]), kw_only)


def amount(
    default: Rational | None,
    *,
    allowed: Callable[[Rational], bool] = lambda value: value >= 0,
    expected: str = "a number of at least 0",
    kw_only: bool = False,
) -> Any:
    """An exact number, given as a number or as text. None means the default."""

    def read(value: object) -> Rational | None:
        if value is None:
            return default
        number = ratio(rational(value), 1)
        if not allowed(number):
            raise ValueError
        return number

    return _setting(default, read, expected, kw_only)


def switch(default: bool, *, kw_only: bool = False) -> Any:
    def read(value: object) -> bool:
        if value not in (True, False):
            raise ValueError
        return bool(value)

    return _setting(default, read, "True or False", kw_only)
