"""The working of a node's impurity, and of one split: its branches and its score."""

from collections.abc import Callable, Iterable, Iterator

from attrs import frozen

from purtree._criteria import masses, scorer_of
from purtree._criteria.criterion import (
    Impurity,
    Scorer,
    Sums,
    decrease,
    discounted,
    pooled,
    weighted_mean,
)
from purtree._criteria.tallies import AnyTally, Moments
from purtree._criteria.variance import mean
from purtree._document.blocks import Block, Equation, Grid, Inline, Line, Math
from purtree._document.chains import LONGEST, chain, measured, worked
from purtree._document.notation import Wording
from purtree._document.number_text import (
    amount,
    equation,
    figure,
    measurement,
    rational_term,
    share_term,
    short,
)
from purtree._document.style import Style
from purtree._document.words import answer, cells, clipped, contents, counted, say
from purtree._exact.rationals import Rational, ratio, rational
from purtree._exact.reals import Number, Real
from purtree._exact.terms import (
    Call,
    Name,
    Stage,
    Term,
    decimal,
    fraction,
    replace_stage,
)
from purtree._exact.working import Value, over, written
from purtree._tree import decision as trail
from purtree._tree.decision import Candidate, Decision

_MOST_ARGUMENTS = 8
_LONGEST_CELL = 30  # numerals


def places_of(tally: AnyTally, kind: Impurity | None = None) -> list[int]:
    """Which of a node's sums matter below it: a class with no rows does not."""
    every = isinstance(tally, Moments) or (kind is not None and kind.positional)
    return [i for i, n in enumerate(tally.sums) if n or every]


def sums_at(places: list[int], tally: AnyTally) -> Sums:
    return tuple(tally.sums[place] for place in places)


def impurity_value(style: Style, kind: Impurity, sums: Sums) -> Number:
    return style.scaled(kind, masses.impurity(kind, sums))


def shorthand(style: Style, kind: Impurity, sums: Sums) -> Term:
    """An impurity as a longer sum quotes it: its value if that is short, else H(3, 2) or √5.5."""
    value = impurity_value(style, kind, sums)
    if (plain := short(value) if isinstance(value, Real) else value) is not None:
        return rational_term(plain)
    term = written(kind.of, sums, base=style.base)
    if symbol := style.notation.of(kind).shorthand:
        return Stage("impurity", Call(Name(symbol), tuple(map(decimal, sums)), term))
    return replace_stage("variance", lambda inner: rational_term(rational(inner)), term)


def impurity_chain(style: Style, kind: Impurity, sums: Sums, name: str) -> Math:
    """Such as Gini = 1 − (5/14)² − (9/14)² = 45/98 ≈ 0.459."""
    value = impurity_value(style, kind, sums)
    if not style.full or len(sums) > LONGEST:
        return equation(Name(name), value, style.decimals)
    term = written(kind.of, sums, base=style.base)
    return chain(term, style.decimals, name=Name(name), value=value)


def impurity_cell(style: Style, kind: Impurity, sums: Sums) -> Inline:
    """A branch's impurity, for a row of a grid."""
    value = impurity_value(style, kind, sums)
    if not kind.task.weight(sums):
        return "no rows"
    if kind.in_bits and sum(map(bool, sums)) == 1:
        return "0, as it is pure"
    if len(sums) <= _MOST_ARGUMENTS:
        term = written(kind.of, sums, base=style.base)
        found = chain(term, style.decimals, name=Name(""), value=value, longest=_LONGEST_CELL)
        (relation, first), *rest = found.steps
        if relation == "=" and rest:
            # The cell is narrow, and H(3, 2) or a root is as exact as any closed form.
            quoted = [] if style.notation.of(kind).shorthand else rest[:1]
            kept = rest if short(value) is not None else [*quoted, rest[-1]]
            return Math(first, tuple(dict.fromkeys(kept)))
    return figure(value, style.decimals)


def node_impurity(style: Style, kind: Impurity | None, tally: AnyTally) -> list[Block]:
    """What is measured before any split is tried."""
    if kind is None:
        return []
    sums = sums_at(places_of(tally, kind), tally)
    lines = [impurity_chain(style, kind, sums, style.notation.of(kind).name)]
    if isinstance(tally, Moments):
        lines.insert(0, mean_chain(style, tally))
    return [Equation(line) for line in lines]


def mean_chain(style: Style, tally: Moments, name: str = "mean") -> Math:
    return measured(
        Name(name), mean(tally.sums), style.decimals, lambda _: written(mean, tally.sums)
    )


MOST_BRANCHES = 16
_MOST_CLASS_COLUMNS = 8


def ranks_by_gain(style: Style, criterion: Scorer, splits: Iterable[Candidate]) -> bool:
    """Books rank by weighted Gini or error, lowest first. That is unfair once rows are shared."""
    return not style.notation.of(criterion).lowest_wins or any(split.unknown for split in splits)


@frozen
class _Split:
    style: Style
    criterion: Scorer
    candidate: Candidate
    branches: list[Sums]  # those that have rows, without the classes that do not matter

    @property
    def words(self) -> Wording:
        return self.style.notation.of(self.criterion)

    def scaled(self, value: Number) -> Number:
        return self.style.scaled(self.criterion.impurity, value)

    @property
    def gain(self) -> Number:
        return self.scaled(trail.gain(self.criterion, self.candidate))

    @property
    def penalty(self) -> Number:
        return self.scaled(trail.penalty(self.candidate))

    @property
    def before(self) -> str:
        return f"known {self.words.name}" if self.candidate.unknown else self.words.name


def split_working(
    style: Style, decision: Decision, candidate: Candidate, *, by_gain: bool
) -> list[Block]:
    criterion = scorer_of(decision.criterion)
    kind = criterion.impurity
    places = places_of(decision.tally, kind) if kind else list(range(len(decision.tally.sums)))
    branches = [sums_at(places, tally) for tally in candidate.tallies if tally.total]
    split = _Split(style, criterion, candidate, branches)
    lines = list(_fall(split, kind, by_gain) if kind else _statistic(split))
    if candidate.cuts > 1:
        lines += _penalty(split)
    if criterion.divisor:
        lines += _gain_ratio(split, criterion.divisor)
    return [*_branches(split, decision.tally, places), *map(Equation, lines)]


def _branches(split: _Split, node: AnyTally, places: list[int]) -> list[Block]:
    style, candidate, kind = split.style, split.candidate, split.criterion.impurity

    def row(name: str, tally: AnyTally, *, shared: bool = False) -> tuple[Line, ...]:
        counts = ((name,), *_counts(style, places, tally))
        if kind is None:
            return counts
        return *counts, (
            "left out" if shared else impurity_cell(style, kind, sums_at(places, tally)),
        )

    shown = zip(candidate.conditions, candidate.tallies[:MOST_BRANCHES], strict=False)
    rows = [row(answer(condition), tally) for condition, tally in shown]
    if candidate.unknown:
        rows.append(row("missing", candidate.unknown, shared=True))
    if isinstance(node, Moments):
        names, align = ["rows", "Σy", "Σy²", "mean"], "rrrr"
    elif len(places) > _MOST_CLASS_COLUMNS:
        names, align = ["rows", "classes"], "rl"
    else:
        names = [*(clipped(node.labels[place]) for place in places), "rows"]
        align = "r" * len(names)
    header = cells(
        clipped(candidate.question.feature), *names, *([split.words.name] if kind else [])
    )
    blocks: list[Block] = [Grid(header, tuple(rows), f"l{align}l"[: len(header)])]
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


def _statistic(split: _Split) -> Iterator[Math]:
    """A criterion that is no fall in an impurity is worked straight from its formula."""
    term = written(split.criterion.gain, split.branches, trail.unknown_weight(split.candidate))
    yield chain(term, split.style.decimals, name=Name(split.words.gain), value=split.gain)


def _fall(split: _Split, kind: Impurity, by_gain: bool) -> Iterator[Math]:
    known, after = pooled(split.branches), split.scaled(masses.weighted(kind, split.branches))
    if split.candidate.unknown:
        yield impurity_chain(split.style, kind, known, split.before)
    yield _weighted(split, kind, after)
    if by_gain:
        yield _gain(split, impurity_value(split.style, kind, known), after, kind.task.weight(known))


def _weighted(split: _Split, kind: Impurity, value: Number) -> Math:
    style, branches, name = split.style, split.branches, Name(split.style.notation.weighted)
    if len(branches) > MOST_BRANCHES:
        return equation(name, value, style.decimals)
    sizes = [kind.task.weight(branch) for branch in branches]
    if len(branches[0]) > _MOST_CLASS_COLUMNS:  # H(…) would be too long
        values = [impurity_value(style, kind, branch) for branch in branches]
        return worked(
            name, value, style.decimals, lambda w: written(weighted_mean, sizes, [*map(w, values)])
        )
    term = written(weighted_mean, sizes, [shorthand(style, kind, branch) for branch in branches])
    return chain(term, style.decimals, name=name, value=value)


def _gain(split: _Split, before: Number, after: Number, size: Rational) -> Math:
    unknown = trail.unknown_weight(split.candidate)
    whole = size.denominator == unknown.denominator == 1  # else 49/60 beats (49/11)/(60/11)
    share = share_term(size, size + unknown) if whole else fraction(ratio(size, size + unknown))
    readable = short(size) is not None and short(size + unknown) is not None

    def fall(scale: Term, left: Term, right: Term) -> Term:
        difference = written(decrease, left, right)
        return written(discounted, scale, difference) if unknown else difference

    names = Name(split.before), Name(split.style.notation.weighted)
    return worked(
        Name(split.words.gain),
        split.gain,
        split.style.decimals,
        lambda write: fall(share, write(before), write(after)),
        formula=fall(share if readable else Name("known share"), *names),
    )


def _combined(
    split: _Split, name: str, formula: Callable[..., Value], *parts: tuple[str, Number]
) -> Math:
    """`name` = the formula of the parts' names = that of their values = its own."""
    names, values = zip(*parts, strict=True)
    return worked(
        Name(name),
        formula(*values),
        split.style.decimals,
        lambda write: written(formula, *map(write, values)),
        formula=written(formula, *map(Name, names)),
    )


def _penalty(split: _Split) -> Iterator[Math]:
    style, candidate, notation = split.style, split.candidate, split.style.notation
    rows = sum(map(sum, split.branches)) + trail.unknown_weight(candidate)
    charge = written(trail.charge_for, candidate.cuts, rows, base=style.base)
    yield chain(charge, style.decimals, name=Name(notation.penalty), value=split.penalty)
    parts = (split.words.gain, split.gain), (notation.penalty, split.penalty)
    yield _combined(split, notation.net_gain, decrease, *parts)


def _gain_ratio(split: _Split, divisor: Impurity) -> Iterator[Math]:
    style, candidate, notation = split.style, split.candidate, split.style.notation
    sizes = tuple(filter(None, [*map(sum, split.branches), trail.unknown_weight(candidate)]))
    yield impurity_chain(style, divisor, sizes, notation.split_information)
    gain = notation.net_gain if candidate.cuts > 1 else split.words.gain, split.gain - split.penalty
    information = notation.split_information, impurity_value(style, divisor, sizes)
    yield _combined(split, notation.gain_ratio, over, gain, information)
