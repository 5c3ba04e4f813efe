"""A verdict for each line of a person's working."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import combinations, count, islice

from attrs import evolve, field, frozen

from purtree._audit.bounded import value_of, within
from purtree._audit.figures import KINDS, Figure, Kind, fit, read_figure
from purtree._audit.parsing import Line, parse_line
from purtree._audit.slips import LOST_SIGN, NATURAL_LOG, Slip
from purtree._audit.spans import could_be
from purtree._errors import PurtreeError, quoted
from purtree._exact.reals import Number
from purtree._exact.terms import Log, Negative, Numeral, Sum, Term, evaluate, map_parts
from purtree._trees.working import Base

_MOST_STEPS = 500  # of the textbook's working, to recognise a side calculation by
_MOST_SIGNS = 16  # to try turning

# Given a test of a value, the first of the usual mistakes whose value passes it.
Diagnose = Callable[[Callable[[Number], object]], Slip | None]


@frozen
class LineVerdict:
    """Line `number` should come to `due`. `side` is the first side that does not, or the last.

    That side comes to `value`. An `aside` works out a part of the quantity, not the whole.
    """

    number: int
    text: str
    kind: Kind
    side: Term = field(repr=False)
    value: Number = field(repr=False)
    due: Number = field(repr=False)
    aside: bool = field(default=False, repr=False)
    slip: Slip | None = field(default=None, repr=False)


@frozen
class _Side:
    term: Term
    text: str
    value: Number

    def kind(self, due: Number) -> Kind:
        if self.value == due:
            return "exact"
        bare = self.term.term if isinstance(self.term, Negative) else self.term
        if isinstance(bare, Numeral) or self.text.rstrip("% ").replace(".", "").isdigit():
            return fit(read_figure(self.text, self.value), due) or "wrong"
        return "carried" if could_be(self.term, due) else "wrong"

    def holds(self, due: Number) -> bool:
        return self.kind(due) != "wrong"


def _read(number: int, text: str, base: Base) -> tuple[Line, list[_Side]]:
    try:
        line = parse_line(text, base)
        return line, list(map(_Side, line.sides, line.texts, map(value_of, line.sides)))
    except PurtreeError as error:
        raise PurtreeError(f"Line {number} of the working, {quoted(text)}: {error}.") from None


def judge_lines(
    texts: Sequence[str], base: Base, term: Term, figure: Figure | None, diagnose: Diagnose
) -> tuple[LineVerdict, ...]:
    """Each line against the value of `term`, or against the part of it that the line works out."""
    read = [_read(number, text, base) for number, text in enumerate(texts, 1)]
    whole = evaluate(term) if texts else 0
    verdicts: list[LineVerdict] = []
    for number, (text, (line, sides)) in enumerate(zip(texts, read, strict=True), 1):
        if line.continues and verdicts:
            due = verdicts[-1].due
        elif line.named or len(sides) > 1:
            due = _due(sides, term, whole, figure)
        else:
            due = whole
        sound = (v for v in reversed(verdicts) if v.kind != "wrong" and v.due == due)
        kind, side = _judged(sides, due, next((v.value for v in sound), None))
        verdict = LineVerdict(number, text, kind, side.term, side.value, due, due != whole)
        if kind == "wrong":
            slip = _slip_within(side, due) or (None if verdict.aside else diagnose(side.holds))
            verdict = evolve(verdict, slip=slip)
        verdicts.append(verdict)
    return tuple(verdicts)


def _due(sides: list[_Side], term: Term, whole: Number, figure: Figure | None) -> Number:
    """The whole, unless the line is plainly about one step of the textbook's working."""
    if sides[0].holds(whole):
        return whole
    if figure and sides[-1].value == figure.value and sides[-1].holds(sides[0].value):
        return whole  # it is offered as the way to the printed figure
    steps = [evaluate(part) for part in islice(within(term), 1, _MOST_STEPS)]
    exact = (step for step in steps if step == sides[0].value)
    return next(exact, next((step for step in steps if sides[0].holds(step)), whole))


def _judged(sides: list[_Side], due: Number, before: Number | None) -> tuple[Kind, _Side]:
    """The worst kind among the sides. One that follows from the side `before` it is carried."""
    kinds: list[Kind] = []
    for side in sides:
        kind = side.kind(due)
        if kind == "wrong" and (before is None or not side.holds(before)):
            return kind, side
        kinds.append("carried" if kind == "wrong" else kind)
        before = side.value
    return max(kinds, key=KINDS.index), sides[-1]


def _slip_within(side: _Side, due: Number) -> Slip | None:
    """A mistake that can be seen in the line itself, because undoing it mends the line."""

    def mends(term: Term) -> bool:
        with suppress(PurtreeError):
            return value_of(term) == due or could_be(term, due)
        return False

    if side.holds(-due):
        return LOST_SIGN
    if mends(_in_bits(side.term)):
        return NATURAL_LOG
    signs = sum(len(part.terms) for part in within(side.term) if isinstance(part, Sum))
    for size in (1, 2) if signs <= _MOST_SIGNS else ():
        for turned in combinations(range(signs), size):
            if mends(term := _turned(turned, count(), side.term)):
                sentence = LOST_SIGN.sentence if size == 1 else "two lost signs"
                return evolve(LOST_SIGN, sentence=sentence, term=term)
    return None


def _in_bits(term: Term) -> Term:
    if isinstance(term, Log) and term.base == "e":
        return Log(term.argument)
    return map_parts(_in_bits, term)


def _turned(which: tuple[int, ...], places: Iterator[int], term: Term) -> Term:
    """`term` with the signs turned at those `places` among the terms of its sums."""
    turn = partial(_turned, which, places)
    if not isinstance(term, Sum):
        return map_parts(turn, term)
    return Sum(tuple(_opposite(turn(t)) if next(places) in which else turn(t) for t in term.terms))


def _opposite(term: Term) -> Term:
    return term.term if isinstance(term, Negative) else Negative(term)
