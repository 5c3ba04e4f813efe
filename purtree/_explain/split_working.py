"""The working of a node's impurity, and of one split: its branches and its score."""

from collections.abc import Iterable

from attrs import frozen

from purtree._criteria import measures, working
from purtree._criteria.measures import IMPURITY_OF, Impurity, Sums
from purtree._criteria.tallies import AnyTally, Moments
from purtree._document.blocks import Block, Equation, Grid, Inline, Line, Math
from purtree._document.chains import LONGEST, Write, chain, measured, worked
from purtree._document.number_text import (
    amount,
    equation,
    figure,
    measurement,
    rational_term,
    short,
)
from purtree._document.style import GAIN_NAMES, IMPURITY_NAMES, Style
from purtree._document.words import answer, cells, clipped, contents, counted, say
from purtree._exact.rationals import ratio
from purtree._exact.reals import Number, Real, divide
from purtree._exact.terms import (
    Call,
    Log,
    Name,
    Negative,
    Product,
    Quotient,
    Root,
    Stage,
    Sum,
    Term,
    decimal,
    fraction,
)
from purtree._tree import decision as trail
from purtree._tree.decision import Candidate, Decision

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


MOST_BRANCHES = 16
_MOST_CLASS_COLUMNS = 8


def ranks_by_gain(decision: Decision) -> bool:
    """Books rank by weighted Gini or error, lowest first. That is unfair once rows are shared."""
    shared = any(candidate.unknown for candidate in (decision.chosen, *decision.candidates))
    return shared or decision.criterion not in ("gini", "error")


@frozen
class _Split:
    style: Style
    kind: Impurity
    candidate: Candidate
    branches: list[Sums]  # those that have rows, without the classes that the node lacks

    @property
    def weighted(self) -> Number:
        return self.style.scaled(self.kind, measures.weighted(self.kind, self.branches))

    @property
    def gain(self) -> Number:
        return self.style.scaled(self.kind, trail.gain(self.kind, self.candidate))

    @property
    def penalty(self) -> Number:
        return self.style.scaled(self.kind, trail.penalty(self.candidate))


def split_working(
    style: Style, decision: Decision, candidate: Candidate, *, by_gain: bool
) -> list[Block]:
    kind, places = IMPURITY_OF[decision.criterion], places_of(decision.tally)
    branches = [sums_at(places, tally) for tally in candidate.tallies if tally.total]
    split = _Split(style, kind, candidate, branches)
    lines = [_weighted(split)]
    if candidate.unknown:
        lines.insert(0, impurity_chain(style, kind, measures.pooled(branches), _before(split)))
    if by_gain:
        lines.append(_gain(split))
    if candidate.cuts > 1:
        lines += _penalty(split)
    if decision.criterion == "gain_ratio":
        lines += _gain_ratio(split)
    return [*_branches(split, decision.tally), *map(Equation, lines)]


def _branches(split: _Split, node: AnyTally) -> list[Block]:
    style, candidate, places = split.style, split.candidate, places_of(node)
    rows = [
        (
            (answer(candidate, i).removeprefix("= "),),
            *_counts(style, places, tally),
            (impurity_cell(style, split.kind, sums_at(places, tally)),),
        )
        for i, tally in enumerate(candidate.tallies[:MOST_BRANCHES])
    ]
    if candidate.unknown:
        rows.append((("missing",), *_counts(style, places, candidate.unknown), ("left out",)))
    if isinstance(node, Moments):
        names = ["rows", "Σy", "Σy²", "mean"]
    elif len(places) > _MOST_CLASS_COLUMNS:
        names = ["rows", "classes"]
    else:
        names = [*(clipped(node.labels[place]) for place in places), "rows"]
    header = cells(clipped(candidate.question.feature), *names, IMPURITY_NAMES[split.kind])
    align = "lrll" if names == ["rows", "classes"] else f"l{'r' * len(names)}l"
    blocks: list[Block] = [Grid(header, tuple(rows), align)]
    if (more := len(candidate.tallies) - MOST_BRANCHES) > 0:
        blocks.append(
            say(f"Not shown, but counted below: {counted(more, 'more branch', 'more branches')}.")
        )
    return blocks


def _counts(style: Style, places: list[int], tally: AnyTally) -> tuple[Line, ...]:
    counts = [amount(count, style.decimals) for count in sums_at(places, tally)]
    total = amount(tally.total, style.decimals)
    if isinstance(tally, Moments):
        mean = measurement(ratio(tally.sum, tally.total), style.decimals) if tally.total else ""
        return cells(*counts, mean)
    if len(places) > _MOST_CLASS_COLUMNS:
        return cells(total, contents(tally, style.decimals))
    return cells(*counts, total)


def _before(split: _Split) -> str:
    return ("known " if split.candidate.unknown else "") + IMPURITY_NAMES[split.kind]


def _weighted(split: _Split) -> Math:
    style, kind, branches = split.style, split.kind, split.branches
    name = Name("weighted")
    if len(branches) > MOST_BRANCHES:
        return equation(name, split.weighted, style.decimals)
    sizes = [measures.weight(kind, branch) for branch in branches]

    def weighed(impurities: Iterable[Term]) -> Term:
        pairs = zip(sizes, impurities, strict=True)
        return Sum(tuple(Product((working.share(n, sum(sizes)), term)) for n, term in pairs))

    if len(branches[0]) > _MOST_CLASS_COLUMNS:  # H(…) would be too long
        values = [impurity_value(style, kind, branch) for branch in branches]
        return worked(name, split.weighted, style.decimals, lambda w: weighed(map(w, values)))
    term = weighed(shorthand(style, kind, branch) for branch in branches)
    return chain(term, style.decimals, name=name, value=split.weighted)


def _gain(split: _Split) -> Math:
    known = measures.pooled(split.branches)
    before, after = impurity_value(split.style, split.kind, known), split.weighted
    size, unknown = measures.weight(split.kind, known), trail.unknown_weight(split.candidate)
    whole = size.denominator == unknown.denominator == 1  # else 49/60 beats (49/11)/(60/11)
    share = working.share(size, size + unknown) if whole else fraction(ratio(size, size + unknown))
    readable = short(size) is not None and short(size + unknown) is not None

    def fall(scale: Term, left: Term, right: Term) -> Term:
        difference = Sum((left, Negative(right)))
        return Product((scale, difference)) if unknown else difference

    return worked(
        Name(GAIN_NAMES[split.kind]),
        split.gain,
        split.style.decimals,
        lambda write: fall(share, write(before), write(after)),
        formula=fall(
            share if readable else Name("known share"), Name(_before(split)), Name("weighted")
        ),
    )


def _penalty(split: _Split) -> list[Math]:
    style, candidate = split.style, split.candidate
    rows = sum(map(sum, split.branches)) + trail.unknown_weight(candidate)
    charge = Quotient(Log(decimal(candidate.cuts), style.base), decimal(rows))
    gain, penalty = split.gain, split.penalty
    return [
        chain(charge, style.decimals, name=Name("penalty"), value=penalty),
        worked(
            Name("net gain"),
            gain - penalty,
            style.decimals,
            lambda write: Sum((write(gain), Negative(write(penalty)))),
            formula=Sum((Name("gain"), Negative(Name("penalty")))),
        ),
    ]


def _gain_ratio(split: _Split) -> list[Math]:
    style, candidate = split.style, split.candidate
    sizes = tuple(filter(None, [*map(sum, split.branches), trail.unknown_weight(candidate)]))
    gain, information = split.gain - split.penalty, impurity_value(style, "entropy", sizes)

    def quotient(write: Write) -> Term:
        return Quotient(write(gain), write(information))

    formula = Quotient(
        Name("net gain" if candidate.cuts > 1 else "gain"), Name("split information")
    )
    return [
        impurity_chain(style, "entropy", sizes, "split information"),
        worked(
            Name("gain ratio"), divide(gain, information), style.decimals, quotient, formula=formula
        ),
    ]
