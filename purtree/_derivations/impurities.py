"""The working of one node's impurity."""

from purtree._derivations.chains import LONGEST, chain, measured
from purtree._derivations.document import Block, Equation, Inline, Math
from purtree._derivations.numbers import equation, figure, rational_term, short
from purtree._derivations.style import IMPURITY_NAMES, Style
from purtree._exact.rationals import ratio
from purtree._exact.reals import Number, Real
from purtree._exact.terms import Call, Name, Root, Stage, Term, decimal
from purtree._trees import measures, working
from purtree._trees.measures import Impurity, Sums
from purtree._trees.tallies import AnyTally, Moments

_MOST_ARGUMENTS = 8
_LONGEST_CELL = 30  # numerals


def places_of(tally: AnyTally) -> list[int]:
    """Which of a node's sums matter below it: a class with no rows does not."""
    return [i for i, n in enumerate(tally.sums) if n or isinstance(tally, Moments)]


def sums_at(places: list[int], tally: AnyTally) -> Sums:
    return tuple(tally.sums[place] for place in places)


def impurity_value(style: Style, kind: Impurity, sums: Sums) -> Number:
    return style.scaled(kind, measures.impurity(kind, sums))


def shorthand(style: Style, kind: Impurity, sums: Sums) -> Term:
    """An impurity as a longer sum quotes it: its value if that is short, else H(3, 2) or √5.5."""
    value = impurity_value(style, kind, sums)
    if (plain := short(value) if isinstance(value, Real) else value) is not None:
        return rational_term(plain)
    if kind == "std":
        return Stage(
            "impurity", Root(rational_term(ratio(sums[0] * sums[2] - sums[1] ** 2, sums[0] ** 2)))
        )
    meaning = working.impurity(kind, sums, base=style.base)
    return Stage("impurity", Call(Name("H"), tuple(map(decimal, sums)), meaning))


def impurity_chain(style: Style, kind: Impurity, sums: Sums, name: str) -> Math:
    """Such as Gini = 1 − (5/14)² − (9/14)² = 45/98 ≈ 0.459."""
    value = impurity_value(style, kind, sums)
    if not style.full or len(sums) > LONGEST:
        return equation(Name(name), value, style.decimals)
    term = working.impurity(kind, sums, base=style.base)
    return chain(term, style.decimals, name=Name(name), value=value)


def impurity_cell(style: Style, kind: Impurity, sums: Sums) -> Inline:
    """A branch's impurity, for a row of a grid."""
    value = impurity_value(style, kind, sums)
    if not measures.weight(kind, sums):
        return "no rows"
    if kind == "entropy" and sum(map(bool, sums)) == 1:
        return "0, as it is pure"
    if len(sums) <= _MOST_ARGUMENTS:
        term = working.impurity(kind, sums, base=style.base)
        found = chain(term, style.decimals, name=Name(""), value=value, longest=_LONGEST_CELL)
        (relation, first), *rest = found.steps
        if relation == "=" and rest:
            # The cell is narrow, and H(3, 2) or a root is as exact as any closed form.
            kept = rest if short(value) is not None else [*rest[: kind == "std"], rest[-1]]
            return Math(first, tuple(dict.fromkeys(kept)))
    return figure(value, style.decimals)


def node_impurity(style: Style, kind: Impurity, tally: AnyTally) -> list[Block]:
    """What is measured before any split is tried."""
    sums = sums_at(places_of(tally), tally)
    lines = [impurity_chain(style, kind, sums, IMPURITY_NAMES[kind])]
    if isinstance(tally, Moments):
        lines.insert(0, mean_chain(style, tally))
    return [Equation(line) for line in lines]


def mean_chain(style: Style, tally: Moments, name: str = "mean") -> Math:
    mean = ratio(tally.sum, tally.total)
    return measured(Name(name), mean, style.decimals, lambda _: working.mean(tally.sums))
