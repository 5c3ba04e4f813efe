"""The quantities by which splits are compared, each with its name."""

from collections.abc import Callable

from attrs import frozen

from purtree._derivations.style import GAIN_NAMES, IMPURITY_NAMES, Style
from purtree._exact.reals import Number
from purtree._trees import trail
from purtree._trees.measures import IMPURITY_OF, Criterion, Impurity
from purtree._trees.trail import Candidate


@frozen
class Yardstick:
    name: str
    of: Callable[[Candidate], Number]
    lowest_wins: bool = False


def weighted(style: Style, kind: Impurity) -> Yardstick:
    name = f"weighted {IMPURITY_NAMES[kind]}"
    return Yardstick(name, lambda c: style.scaled(kind, trail.weighted(kind, c)), lowest_wins=True)


def gain(style: Style, kind: Impurity, *, penalised: bool = False) -> Yardstick:
    """The gain, less any penalty that a candidate carries. `penalised` says so in its name."""
    name = "net gain" if penalised else GAIN_NAMES[kind]
    return Yardstick(name, lambda c: style.scaled(kind, trail.gain(kind, c) - trail.penalty(c)))


def split_information(style: Style) -> Yardstick:
    return Yardstick(
        "split information", lambda c: style.scaled("entropy", trail.split_information(c))
    )


def score(
    style: Style, criterion: Criterion, *, by_gain: bool, penalised: bool = False
) -> Yardstick:
    """What `criterion` ranks by."""
    if criterion == "gain_ratio":
        return Yardstick("gain ratio", lambda c: trail.score(criterion, c))
    kind = IMPURITY_OF[criterion]
    return gain(style, kind, penalised=penalised) if by_gain else weighted(style, kind)
