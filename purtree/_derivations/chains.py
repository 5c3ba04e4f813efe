"""From a term to its lines of working.

Exact steps come first and rounded ones last, so `=` never follows `≈`. A rounded step carries
enough digits that its own arithmetic gives the final figure.
"""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from typing import TypeAlias

from purtree._derivations.document import Math, Relation
from purtree._derivations.numbers import Steps, approximation, rational_term, short, tail
from purtree._errors import PurtreeError
from purtree._exact.reals import Number
from purtree._exact.terms import (
    Call,
    Numeral,
    Quotient,
    Stage,
    Sum,
    Term,
    evaluate,
    map_parts,
    replace_stage,
)

Write: TypeAlias = Callable[[Number], Term]
# One line of working, given a way to write the results that it uses.
Form: TypeAlias = Callable[[Write], Term]

LONGEST = 150  # numerals in a step
_STAGES = ("variance", "impurity", "weighted", "gain", "split_information")
_SPARE_DIGITS = (0, 1, 2, 3, 5, 8)


def chain(
    term: Term,
    decimals: int = 3,
    *,
    name: Term | None = None,
    value: Number | None = None,
    longest: int = LONGEST,
) -> Math:
    """`name` = `term` = its stages, worked out in turn = its exact value ≈ its decimal.

    A step of more than `longest` numerals is left out. Pass `value` if it is already known.
    """
    while isinstance(term, Stage):
        term = term.term
    present = {part.name for part in _parts(term) if isinstance(part, Stage)}
    stages = [stage for stage in _STAGES if stage in present]
    forms = [partial(_with_stages, term, stages[:done]) for done in range(len(stages) + 1)]
    found = steps(forms, evaluate(term) if value is None else value, decimals, longest)
    if name is not None:
        return Math(name, found)
    relation, first = found[0]
    return Math(first, found[1:]) if relation == "=" or found[1:] else Math(term, found)


def worked(
    name: Term, value: Number, decimals: int, *forms: Form, formula: Term | None = None
) -> Math:
    """`name` = `formula` = each form with its numbers put in = `value`."""
    stated: Steps = () if formula is None else (("=", formula),)
    return Math(name, stated + steps(forms, value, decimals))


def added(values: Sequence[Number]) -> Form:
    """The form of a plain sum."""
    return lambda write: Sum(tuple(map(write, values)))


def steps(forms: Sequence[Form], value: Number, decimals: int, longest: int = LONGEST) -> Steps:
    """The forms, all of which must equal `value`, and then the value."""
    written = [_step(form, value, decimals, longest) for form in forms]
    ordered = sorted(
        [*(step for step in written if step), *tail(value, decimals)], key=lambda s: s[0] == "≈"
    )
    last = {_bare(term): (relation, term) for relation, term in reversed(ordered)}
    return tuple(last[bare] for bare in dict.fromkeys(_bare(term) for _, term in ordered))


def _with_stages(term: Term, stages: list[str], write: Write) -> Term:
    for stage in reversed(stages):  # outermost first, so that each is rounded from its exact value
        term = replace_stage(stage, write, term)
    return term


def _step(form: Form, value: Number, decimals: int, longest: int) -> tuple[Relation, Term] | None:
    term, exact = _written(form, decimals)
    if sum(isinstance(part, Numeral) for part in _parts(term)) > longest:
        return None
    if exact:
        return "=", term
    if short(value) is not None:
        return None  # the exact result says more than a rounded way to it
    figure = approximation(value, decimals)
    for spare in _SPARE_DIGITS:
        term = _written(form, decimals + spare)[0] if spare else term
        try:
            if approximation(evaluate(term), decimals) == figure:
                return None if isinstance(_bare(term), Numeral) else ("≈", term)
        except PurtreeError:  # rounding left a negative number under a root
            continue
    return None


def _written(form: Form, places: int) -> tuple[Term, bool]:
    """The form with every long number rounded, and whether there was none."""
    rounded: list[Number] = []

    def write(value: Number) -> Term:
        if (plain := short(value)) is not None:
            return rational_term(plain)
        rounded.append(value)
        return approximation(value, places)

    def shortened(term: Term) -> Term:
        match term:
            case Quotient(Numeral(top), Numeral(bottom)) if (
                top.denominator == bottom.denominator == 1
            ):
                if short(top * bottom) is None and bottom:
                    return write(Fraction(top, bottom))
            case Numeral(number) if short(number) is None:
                return write(number)
            case Call(name, arguments, meaning):
                return Call(name, tuple(map(shortened, arguments)), meaning)
        return map_parts(shortened, term)

    return shortened(form(write)), not rounded


def _parts(term: Term) -> Iterator[Term]:
    """`term` and all that is printed within it."""
    pending = [term]

    def keep(part: Term) -> Term:
        pending.append(part)
        return part

    while pending:
        part = pending.pop()
        yield part
        if isinstance(part, Call):
            pending.extend(part.arguments)
        else:
            map_parts(keep, part)


def _bare(term: Term) -> Term:
    """`term` without the marks that do not print."""
    return _bare(term.term) if isinstance(term, Stage) else map_parts(_bare, term)
