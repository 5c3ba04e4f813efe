"""How good a split is, and which of many are the best.

Everything rests on a node's *mass*: its weight times its impurity. A split's gain, times the
weight of the node, is the mass of the rows whose value is known less the masses of the branches.
"""

from collections.abc import Callable, Sequence
from decimal import Context
from fractions import Fraction
from functools import cache, lru_cache, partial
from math import isqrt, lcm
from typing import NamedTuple, TypeAlias

from purtree._criteria import scorer_of
from purtree._criteria.criterion import Scorer
from purtree._criteria.own import Criterion
from purtree._exact.rationals import Rational
from purtree._tree.decision import Missing
from purtree._tree.questions import Question
from purtree._verify.log_sums import Quotient, Sum, constant, log2, power, total, trusted
from purtree._verify.verification import Fault, unknown

# The weight in each class or, in regression, the weight, Σy and Σy², in a node's whole units.
Counts: TypeAlias = tuple[int, ...]


class Split(NamedTuple):
    """`scored` holds the rows of all the branches, and `unknown` those that are shared out.

    The question is made only when it is wanted, since most splits are scored and dropped.
    """

    ask: Callable[[], Question]
    missing: Missing
    branches: tuple[Counts, ...]
    scored: Counts
    unknown: Counts | None


class Trusted(NamedTuple):
    """A user's criterion. There is no second formula to hold it to, so its own is called."""

    scorer: Scorer
    unit: int


Rule: TypeAlias = str | Trusted

_KNOWN = "gini", "entropy", "gain_ratio", "error", "variance", "sd_reduction", "chi_square"


def rule_for(criterion: str | Criterion, unit: int = 1) -> Rule:
    """How to score sums that count each row `unit` times."""
    if isinstance(criterion, Criterion):
        return Trusted(scorer_of(criterion), unit)
    if criterion not in _KNOWN:
        raise unknown("criterion", criterion)
    return criterion


def mass(criterion: Rule, sums: Sequence[Rational]) -> Sum:
    """Weight × impurity.

    >>> mass("gini", (5, 9)).terms
    {(): Fraction(45, 7)}
    """
    if isinstance(criterion, Trusted) or criterion == "chi_square":
        impurity = criterion.scorer.impurity if isinstance(criterion, Trusted) else None
        if impurity is None:
            raise Fault("its criterion gives a leaf no impurity to prune by")
        return trusted(sum(sums) and sum(sums) * impurity.of(sums))
    unit = lcm(*(value.denominator for value in sums))
    if unit > 1:
        return mass(criterion, [int(value * unit) for value in sums]) * Fraction(1, unit)
    counts = tuple(map(int, sums))
    if criterion in ("entropy", "gain_ratio"):
        return total([log2(sum(counts)) * sum(counts), *(log2(c) * -c for c in counts if c)])
    top, bottom = _fraction(criterion, counts)
    return (
        power(top, Fraction(1, 2))
        if criterion == "sd_reduction"
        else constant(Fraction(top, bottom))
    )


def _fraction(criterion: str, counts: Counts) -> tuple[int, int]:
    """A rational mass as its top and bottom. For the standard deviation, the top is its square."""
    if criterion == "error":
        return sum(counts) - max(counts), 1
    if criterion == "gini":
        n = sum(counts)
        return n * n - sum([c * c for c in counts]), n or 1
    n, y, squares = counts
    return n * squares - y * y, n or 1


def pearson(branches: Sequence[Sequence[Rational]]) -> Fraction:
    """Chi-square by its short form: n·(Σ count²/(its branch's rows × its class's rows) − 1)."""
    classes = [sum(counts) for counts in zip(*branches, strict=True)]
    cells = ((c, sum(b), k) for b in branches for c, k in zip(b, classes, strict=True) if c)
    return sum(classes) * sum((Fraction(c * c, n * k) for c, n, k in cells), Fraction(-1))


def gain(
    criterion: Rule,
    scored: Sequence[Rational],
    branches: Sequence[Sequence[Rational]],
    shared: Rational,
) -> Sum:
    """The gain times the weight of the node, whose `shared` rows are in no branch."""
    if criterion == "chi_square":
        return constant(pearson(branches) * (sum(scored) + shared))
    if isinstance(criterion, Trusted) and criterion.scorer.impurity is None:
        counts = [[Fraction(count, criterion.unit) for count in branch] for branch in branches]
        return trusted(criterion.scorer.gain(counts) * sum(scored))
    return mass(criterion, scored) - total(mass(criterion, branch) for branch in branches)


def score(criterion: Rule, split: Split, penalty: Sum | None = None) -> Quotient:
    """What the splits of one node are ranked by. More is better."""
    shared = sum(split.unknown or ())
    net = gain(criterion, split.scored, split.branches, shared) - (penalty or Sum())
    return Quotient(net, mass("entropy", _sizes(split)) if criterion == "gain_ratio" else None)


def _sizes(split: Split) -> Counts:
    return (*map(sum, split.branches), sum(split.unknown or ()))


def greatest(scores: Sequence[Quotient]) -> list[int]:
    """The places of the greatest scores, in order."""
    places = [0]
    for place in range(1, len(scores)):
        order = scores[place].compare(scores[places[0]])
        if order >= 0:
            places = [place] if order else [*places, place]
    return places


def best(criterion: Rule, splits: Sequence[Split]) -> list[int]:
    """The places of the best splits of one node, in order."""
    if isinstance(criterion, Trusted) or criterion == "chi_square":
        return greatest([score(criterion, split) for split in splits])
    lows, highs = bounds(criterion, splits)
    floor = max(lows)
    alike: dict[object, list[int]] = {}
    for place, high in enumerate(highs):
        if high >= floor:
            alike.setdefault(tuple(sorted(splits[place].branches)), []).append(place)
    groups = list(alike.values())
    if len(groups) > 1:
        scores = [score(criterion, splits[group[0]]) for group in groups]
        groups = [groups[place] for place in greatest(scores)]
    return sorted(place for group in groups for place in group)


# Exact scores are slow, so the splits that cannot win are first set aside by whole-number
# bounds, in units of 2^-BITS.
BITS = 32


def bounds(criterion: str, splits: Sequence[Split]) -> tuple[list[int], list[int]]:
    """For each split, a number that is not above its score, and one that is not below it."""
    rough = _rough_masses(criterion)
    gains = [rough(split.scored) - sum(map(rough, split.branches)) for split in splits]
    if criterion in ("entropy", "gain_ratio"):
        slack = 16 * sum(_sizes(splits[0])) + 1  # each row is in four logarithms, each within 4
    else:
        slack = 1 + max(len(split.branches) for split in splits)  # each mass is within 1
    if criterion != "gain_ratio":
        return [g - slack for g in gains], [g + slack for g in gains]
    # A gain ratio is between 0 and 1, which covers a bound whose top or bottom falls below 1.
    pairs = list(zip(gains, [rough(_sizes(split)) for split in splits], strict=True))
    return (
        [((g - slack) << BITS) // (size + slack) for g, size in pairs],
        [((g + slack) << BITS) // max(size - slack, 1) + 1 for g, size in pairs],
    )


@cache
def _rough_masses(criterion: str) -> Callable[[Counts], int]:
    return lru_cache(maxsize=1 << 12)(partial(_rough_mass, criterion))


def _rough_mass(criterion: str, counts: Counts) -> int:
    if criterion in ("entropy", "gain_ratio"):
        return _rough_n_log2_n(sum(counts)) - sum(map(_rough_n_log2_n, counts))
    top, bottom = _fraction(criterion, counts)
    return isqrt(top << 2 * BITS) if criterion == "sd_reduction" else (top << BITS) // bottom


@lru_cache(maxsize=1 << 12)
def _rough_n_log2_n(n: int) -> int:
    """The logarithm is that of a number with n's first 12 bits, plus ln(n/a) ≈ 2(n − a)/(n + a).

    That is short by less than 2^-36, and rounding down loses less than 3 units more.
    """
    if not n:
        return 0
    shift = max(n.bit_length() - 12, 0)
    anchor = n >> shift << shift
    rest = 2 * (n - anchor) * _LOG2_E // (n + anchor)
    return n * (_small_log2(n >> shift) + (shift << BITS) + rest)


_CONTEXT = Context(prec=30)
_LOG2_E = int(_CONTEXT.divide(1 << BITS, _CONTEXT.ln(2)))


@cache
def _small_log2(n: int) -> int:
    return int(_CONTEXT.divide(_CONTEXT.multiply(_CONTEXT.ln(n), 1 << BITS), _CONTEXT.ln(2)))
