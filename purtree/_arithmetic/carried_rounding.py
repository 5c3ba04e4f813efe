"""Figures that are off only because rounded results were carried on."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import islice, product

from attrs import frozen

from purtree._arithmetic.printed_figures import Figure
from purtree._arithmetic.safe_evaluate import within
from purtree._errors import PurtreeError
from purtree._exact.rationals import fixed_text
from purtree._exact.reals import Number
from purtree._exact.rounding import Mode, rounded
from purtree._exact.terms import Negative, Numeral, Stage, Term, evaluate, fraction, replace_stage

# What a person may write down on the way, and round. The commonest come first.
STAGES = {
    "impurity": "each impurity",
    "part": "each branch's part",
    "term": "each term",
    "weighted": "the weighted impurity",
    "gain": "the gain",
    "split_information": "the split information",
    "share": "each share",
    "log": "each logarithm",
    "mean": "each mean",
    "variance": "each variance",
    "rate": "each error rate",
    "risk": "each risk",
    "weight": "each weight",
    "error": "the error",
    "residual": "each residual",
}
_MODES: tuple[Mode, ...] = ("half_up", "truncate", "half_even")
_PLACES = (2, 3, 4)

# A figure that prints three places, yet is this far out, has more wrong with it than rounding.
MAX_DRIFT = Fraction(3, 200)
_MAX_PARTS = 5000  # nobody works more than this by hand


@frozen
class Carry:
    """`term` is the textbook's working, with the results of `stage` rounded."""

    stage: str
    places: int
    mode: Mode
    term: Term


def textbook_carry(figure: Figure, term: Term, value: Number) -> Carry | None:
    """The first way to reach `figure` with one precision and one mode at one stage."""
    if figure.places is None or (figure.places >= 3 and figure.distance(value) >= MAX_DRIFT):
        return None
    precisions = sorted(_PLACES, key=lambda places: places != figure.places)
    for carry, reached in _carries(term, STAGES, precisions):
        if figure.value == rounded(reached, figure.places, carry.mode):
            return carry
    return None


def carried_steps(term: Term) -> dict[Number, Number]:
    """From each figure that rounded impurities give for a main step of `term`, to its value.

    The figure has as many places as those impurities, since it is written down beside them.
    """
    inner = islice(within(_unstaged(term)), _MAX_PARTS)
    return {
        rounded(reached, carry.places, carry.mode): evaluate(step)
        for step in filter(_is_main_step, inner)
        for carry, reached in _carries(step, ["impurity"], _PLACES)
    }


def _is_main_step(term: Term) -> bool:
    return isinstance(term, Stage) and term.name in ("weighted", "gain")


def _unstaged(term: Term) -> Term:
    while isinstance(term, Stage):
        term = term.term
    return term


def _carries(
    term: Term, stages: Iterable[str], precisions: Sequence[int]
) -> Iterator[tuple[Carry, Number]]:
    """Each way to round one stage of `term`, and the value that it leads to."""
    term = _unstaged(term)  # rounding the result itself is no carry
    parts = list(islice(within(term), _MAX_PARTS))
    present = {part.name for part in parts if isinstance(part, Stage) and len(parts) < _MAX_PARTS}
    for mode, stage, places in product(_MODES, (s for s in stages if s in present), precisions):
        carried = replace_stage(stage, partial(_written, places, mode), term)
        try:
            reached = evaluate(carried)
        except PurtreeError:  # rounding left a 0 to divide by
            continue
        yield Carry(stage, places, mode, carried), reached


def _written(places: int, mode: Mode, value: Number) -> Term:
    if value < 0:
        return Negative(_written(places, mode, -value))
    figure = rounded(value, places, mode)
    return Numeral(figure, fixed_text(int(figure * 10**places), places)) if value else fraction(0)
