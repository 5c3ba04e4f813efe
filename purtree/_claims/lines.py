"""A verdict for each line of a person's working."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import chain, combinations, count, islice

from attrs import evolve, frozen

from purtree._arithmetic.carried_rounding import carried_steps
from purtree._arithmetic.parse_line import Line, parse_line
from purtree._arithmetic.printed_figures import KINDS, Figure, Kind, fit, read_figure
from purtree._arithmetic.rounding_intervals import Sources, could_be
from purtree._arithmetic.safe_evaluate import value_of, within
from purtree._claims.queries import Worked
from purtree._claims.slips import LOST_SIGN, NATURAL_LOG, Slip
from purtree._errors import PurtreeError, quoted
from purtree._exact.reals import Number
from purtree._exact.terms import Base, Log, Negative, Sum, Term, evaluate, map_parts

_MOST_STEPS = 500  # of the textbook's working, to recognise a side calculation by
_MOST_SIGNS = 16  # to try turning

# Given a test of a value, the first of the usual mistakes whose value passes it.
Diagnose = Callable[[Callable[[Number], object]], Slip | None]


@frozen
class JudgedLine:
    """Line `number` should come to `due`. `value` is of its first wrong side, or else its last.

    An `aside` works out a part of the quantity. `mended` is the wrong side with its slip undone.
    """

    number: int
    text: str
    kind: Kind
    value: Number
    due: Number
    aside: bool = False
    slip: Slip | None = None
    mended: Term | None = None


@frozen
class _Side:
    """`sources` says, of each result that earlier asides reached, which value it stands for."""

    term: Term
    text: str
    value: Number
    sources: Sources

    def kind(self, due: Number) -> Kind:
        if self.value == due:
            return "exact"
        if re.fullmatch(r"[-+]? ?[0-9.,]+(?:[eE][-+]?[0-9]+)? ?%?", self.text):
            return fit(read_figure(self.text, self.value), due) or "wrong"
        return "carried" if could_be(self.term, due, self.sources) else "wrong"

    def holds(self, due: Number) -> bool:
        return self.kind(due) != "wrong"


def _read(
    texts: Sequence[str], base: Base, near: Number
) -> Iterator[tuple[int, str, Line, list[_Side]]]:
    for number, text in enumerate(texts, 1):
        try:
            for line in parse_line(text, base, near):
                pairs = zip(line.sides, line.texts, strict=True)
                yield number, text, line, [_Side(t, shown, value_of(t), {}) for t, shown in pairs]
        except PurtreeError as error:
            raise PurtreeError(f"Line {number} of the working, {quoted(text)}: {error}.") from None


def judge_lines(
    texts: Sequence[str], base: Base, worked: Worked, figure: Figure | None, diagnose: Diagnose
) -> tuple[JudgedLine, ...]:
    """Each line against the quantity, or against the part of it that the line works out."""
    verdicts: list[JudgedLine] = []
    steps = cache(partial(carried_steps, worked.term))  # slow, so only a doubtful line asks
    for number, text, line, sides in _read(texts, base, worked.value):
        sound = [verdict for verdict in verdicts if verdict.kind != "wrong"]
        sides = [evolve(s, sources={v.value: v.due for v in sound if v.aside}) for s in sides]
        if not sides:  # a formula that has no numbers yet
            continue
        if line.continues and verdicts and verdicts[-1].number == number - 1:
            due = verdicts[-1].due
        elif line.names or sides[1:]:
            due = _due(sides, worked, figure)
        else:
            due = worked.value
        before = next((v.value for v in reversed(sound) if v.due == due), None)
        kind, side = _judged(sides, due, before)
        if kind == "wrong":  # as in 0.109/1.580, a figure in it may itself have been carried
            sides = [evolve(side, sources={**steps(), **side.sources}) for side in sides]
            kind, side = _judged(sides, due, before)
        verdict = JudgedLine(number, text, kind, side.value, due, aside=due != worked.value)
        verdicts.append(_diagnosed(verdict, side, diagnose) if kind == "wrong" else verdict)
    if texts and not verdicts:
        raise PurtreeError("The working has no arithmetic, only formulas. Put the numbers in.")
    return tuple(verdicts)


def _due(sides: list[_Side], worked: Worked, figure: Figure | None) -> Number:
    """The whole, unless the line is plainly about one step of the textbook's working."""
    first, last, whole = sides[0], sides[-1], worked.value
    if first.holds(whole):
        return whole
    if figure and last.value == figure.value and last.holds(first.value):
        return whole  # it is offered as the way to the printed figure
    steps = [evaluate(part) for part in islice(within(worked.term), 1, _MOST_STEPS)]
    return next(chain((s for s in steps if s == first.value), filter(first.holds, steps)), whole)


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


def _diagnosed(verdict: JudgedLine, side: _Side, diagnose: Diagnose) -> JudgedLine:
    """A mistake that shows in the line itself comes first: undoing it mends the line."""
    if side.holds(-verdict.due):
        return evolve(verdict, slip=LOST_SIGN)
    for slip, term in _repairs(side.term):
        with suppress(PurtreeError):
            if value_of(term) == verdict.due or could_be(term, verdict.due, side.sources):
                return evolve(verdict, slip=slip, mended=term)
    return verdict if verdict.aside else evolve(verdict, slip=diagnose(side.holds))


def _repairs(term: Term) -> Iterator[tuple[Slip, Term]]:
    yield NATURAL_LOG, _in_bits(term)
    signs = sum(len(part.terms) for part in within(term) if isinstance(part, Sum))
    if signs <= _MOST_SIGNS:
        for size, slip in enumerate([LOST_SIGN, evolve(LOST_SIGN, sentence="two lost signs")], 1):
            for turned in combinations(range(signs), size):
                yield slip, _turned(turned, count(), term)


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
