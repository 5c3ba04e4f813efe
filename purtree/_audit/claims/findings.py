"""A verdict as a document: the printed figure, the exact one, the working and the likely slip."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from purtree._audit.claims.answers import Answer, Choice, Worked
from purtree._audit.claims.carrying import STAGES, Carry
from purtree._audit.claims.claim import stated, subject
from purtree._audit.claims.figures import read_figure
from purtree._audit.claims.lines import LineVerdict
from purtree._audit.claims.slips import Slip
from purtree._derivations.chains import chain
from purtree._derivations.document import (
    Block,
    Bullets,
    Code,
    Document,
    Equation,
    Grid,
    Inline,
    Line,
    Math,
    Strong,
)
from purtree._derivations.numbers import amount, approximation, figure, measurement
from purtree._derivations.words import cells, census, clipped, condition, say, series
from purtree._exact.rationals import Rational, rational
from purtree._exact.reals import Number
from purtree._exact.terms import Numeral, Term, decimal, evaluate

if TYPE_CHECKING:
    from purtree._audit.claims.verdicts import Verdict

_MOST_ROWS = 12
_MODES = {"half_up": "rounded", "half_even": "rounded half to even", "truncate": "truncated"}
_SUMMARIES = {
    "exact": "The figure is exact.",
    "rounded": "The figure is correctly rounded.",
    "truncated": "The figure is cut off where it should have been rounded.",
    "carried": "The figure is off only because rounded results were carried on.",
    "wrong": "The figure is wrong.",
}


def verdict_document(verdict: "Verdict") -> Document:
    title = f"{subject(verdict.claim)}: {verdict.kind}"
    return Document(title, tuple(_blocks(verdict, decimals_for(verdict))))


def decimals_for(verdict: "Verdict") -> int:
    """Two more than were printed, so that the reader can see the rounding."""
    claim, answer = verdict.claim, verdict.answer
    if isinstance(answer, Choice) or claim.printed is None:
        return 4
    return min(max(read_figure(claim.printed, answer.value).places or 0, 1) + 2, 30)


def exact_figure(answer: Answer, decimals: int) -> Inline:
    """The true value in brief. Of a choice, all the right answers."""
    if isinstance(answer, Worked):
        return figure(answer.value, decimals)
    names = [amount(rational(name)) if answer.gaps else name for name in answer.winners]
    return series(dict.fromkeys(names)).replace(" and ", " or ")


def _blocks(verdict: "Verdict", decimals: int) -> Iterator[Block]:
    claim, answer = verdict.claim, verdict.answer
    yield Bullets(
        (
            ("Printed: ", Code(clipped(stated(claim)))),
            ("Exact: ", exact_figure(answer, decimals)),
            *([(f"Note: {claim.note}",)] if claim.note else []),
        )
    )
    yield say(_summary(verdict))
    yield from _rows(answer)
    if isinstance(answer, Worked):
        if not isinstance(answer.term, Numeral):
            yield Equation(chain(answer.term, decimals, value=answer.value))
    elif answer.ranking:
        yield _ranking(answer, decimals)
    if verdict.carry:
        yield from _carried(verdict.carry, decimals)
    if verdict.figure_kind == "wrong" and not claim.between:
        yield _diagnosis(verdict.mistake)
    if verdict.mistake and verdict.mistake.term:
        yield Equation(chain(verdict.mistake.term, decimals))
    if verdict.lines:
        yield from _lines(verdict, decimals)


def _summary(verdict: "Verdict") -> str:
    holds, bad = verdict.figure_kind == "exact", verdict.first_bad_line
    if verdict.claim.between:
        summary = f"The value {'lies' if holds else 'does not lie'} strictly between the bounds."
    elif isinstance(verdict.answer, Choice) and verdict.figure_kind in ("exact", "wrong"):
        summary = "The answer is right." if holds else "The answer is wrong."
    else:
        summary = _SUMMARIES[verdict.figure_kind]
    return summary + (f" The working first goes wrong at line {bad}." if bad else "")


def _rows(answer: Answer) -> Iterator[Block]:
    """The counts that the working starts from."""
    if answer.tally is None:
        return
    yield say(f"The node has {census(answer.tally)}.")
    split = answer.split if isinstance(answer, Worked) else None
    if split is not None and 1 < len(split.tallies) <= _MOST_ROWS:
        items = [f"{condition(split, i)}: {census(t)}" for i, t in enumerate(split.tallies)]
        items += [f"unknown: {census(split.unknown)}"] if split.unknown else []
        yield Bullets(cells(*items))


def _ranking(choice: Choice, decimals: int) -> Grid:
    shown = choice.ranking[:_MOST_ROWS]
    rows = tuple(cells(name, figure(score, decimals)) for name, score, _ in shown)
    marked = tuple(place for place, (_, _, won) in enumerate(shown) if won)
    return Grid(cells("split", choice.ranked_by), rows, "lr", marked)


def _coming_to(term: Term, value: Number, decimals: int) -> Math:
    """`term` just as it stands, and its value."""
    near = approximation(value, decimals)
    if isinstance(plain := evaluate(near), Rational) and plain == value:
        return Math(term, (("=", decimal(plain)),))
    return Math(term, (("≈", near),))


def _carried(carry: Carry, decimals: int) -> Iterator[Block]:
    yield say(f"With {STAGES[carry.stage]} {_MODES[carry.mode]} to {carry.places} places:")
    yield Equation(_coming_to(carry.term, evaluate(carry.term), decimals))


def _diagnosis(slip: Slip | None) -> Block:
    if slip is None:
        return say("None of the usual slips fits.")
    return say(Strong("Likely slip:"), f" {slip.sentence}.")


def _line(line: LineVerdict, decimals: int) -> Line:
    unfinished = line.kind == "carried" and "=" not in line.text.lstrip("= ")
    result = [f" gives {measurement(line.value, decimals)}"] if unfinished else []
    return f"Line {line.number}, {line.kind}: ", Code(line.text), *result


def _lines(verdict: "Verdict", decimals: int) -> Iterator[Block]:
    lines = verdict.lines
    yield say("The working as given:")
    judged = {line.number: _line(line, decimals) for line in lines}
    given = enumerate(verdict.claim.working, 1)
    yield Bullets(tuple(judged.get(n, (f"Line {n}, a formula: ", Code(text))) for n, text in given))
    bad = next((line for line in lines if line.kind == "wrong"), None)
    if bad is not None:
        yield say(
            Strong(f"Line {bad.number} is the first bad line."),
            f" It comes to {amount(bad.value, decimals)}, and not {amount(bad.due, decimals)}.",
        )
        if bad.slip != verdict.mistake or verdict.figure_kind != "wrong":  # not said already
            yield _diagnosis(bad.slip)
        if bad.mended is not None:
            yield say("Mended, it reads:")
            yield Equation(_coming_to(bad.mended, evaluate(bad.mended), decimals))
