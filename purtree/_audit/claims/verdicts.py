"""Checking a claim against a table."""

from functools import partial
from typing import Any

from attrs import field, frozen

from purtree._audit.claims.answers import Answer, Choice, Worked
from purtree._audit.claims.carrying import Carry, textbook_carry
from purtree._audit.claims.claim import Claim
from purtree._audit.claims.figures import KINDS, Figure, Kind, fit, read_figure
from purtree._audit.claims.findings import verdict_document
from purtree._audit.claims.lines import LineVerdict, judge_lines
from purtree._audit.claims.quantities import answer_in, handed_out, scene_of
from purtree._audit.claims.scenes import Scene
from purtree._audit.claims.selection import place_of
from purtree._audit.claims.slips import Slip, first_slip, transposition
from purtree._display import Displayed, as_text
from purtree._errors import PurtreeError, quoted
from purtree._exact.rationals import rational
from purtree._exact.reals import Number
from purtree._tables.table import Table

__all__ = ["Verdict", "check", "verdict_document"]


@frozen(repr=False)
class Verdict(Displayed):
    """What became of a claim. `str` gives the whole account.

    `figure_kind` is the verdict on the printed figure alone, and `lines` has one for each line
    of working. `kind` is "wrong" if any of those is.
    """

    __match_args__ = ("kind", "claim")

    claim: Claim
    figure_kind: Kind
    answer: Answer = field(kw_only=True)
    lines: tuple[LineVerdict, ...] = field(default=(), kw_only=True)
    carry: Carry | None = field(default=None, kw_only=True)
    mistake: Slip | None = field(default=None, kw_only=True)

    @property
    def kind(self) -> Kind:
        return "wrong" if self.first_bad_line else self.figure_kind

    @property
    def ok(self) -> bool:
        """Whether the figure is exact or correctly rounded, with no wrong line on the way."""
        return self.kind in ("exact", "rounded")

    @property
    def passes(self) -> bool:
        """Whether the kind is the one that the claim expects or, if it expects none, `ok`."""
        return self.kind == self.claim.expect if self.claim.expect else self.ok

    @property
    def exact(self) -> Any:
        """The true value, as `purtree.measure` gives it."""
        return handed_out(self.answer)

    @property
    def first_bad_line(self) -> int | None:
        """The number, from 1, of the first wrong line of working."""
        return next((line.number for line in self.lines if line.kind == "wrong"), None)

    @property
    def slip(self) -> str | None:
        """The name of the likely slip, such as "natural_log", if one fits."""
        slips = (self.mistake, *(line.slip for line in self.lines))
        return next((slip.name for slip in slips if slip), None)

    def __str__(self) -> str:
        return as_text(verdict_document(self))

    def __repr__(self) -> str:
        return f"<Verdict {self.kind}: {repr(self.claim).removeprefix('<Claim ')}"


def check(claim: Claim, table: Table) -> Verdict:
    """Judges `claim` exactly, and looks for the cause if it is off.

    >>> import purtree as pt
    >>> pt.check(pt.Claim("weighted_gini", "0.365", feature="humidity"), pt.datasets.golf())
    <Verdict carried: weighted_gini of humidity: 0.365>
    """
    if not isinstance(claim, Claim):
        raise PurtreeError(f"check takes a Claim and then a table, not {quoted(claim)} first.")
    scene = scene_of(claim, table)
    answer = answer_in(scene)
    if isinstance(answer, Worked):
        return _on_number(claim, scene, answer)
    if claim.working or (claim.between and not answer.gaps):
        raise PurtreeError(f"This {claim.quantity} is a label. Give it as printed, and no working.")
    if answer.gaps:
        return _on_threshold(claim, answer)
    names = scene.data.feature_names if answer.ranking else scene.data.labels or ()
    place = place_of(claim.printed, names)
    won = place is not None and names[place] in answer.winners
    return Verdict(claim, "exact" if won else "wrong", answer=answer)


def _within(between: tuple[str, str], value: Number) -> bool:
    low, high = (read_figure(bound, value).value for bound in between)
    if low >= high:
        raise PurtreeError(f"between = {list(between)} holds nothing. Put the lower bound first.")
    return low < value < high


def _on_number(claim: Claim, scene: Scene, worked: Worked) -> Verdict:
    value, diagnose = worked.value, partial(first_slip, scene, worked)
    figure = None if claim.printed is None else read_figure(claim.printed, value)
    base = "e" if claim.quantity == "round_alpha" else claim.base
    lines = judge_lines(claim.working, base, worked, figure, diagnose)
    verdict = partial(Verdict, claim, answer=worked, lines=lines)
    if figure is None:
        return verdict("exact" if claim.between and _within(claim.between, value) else "wrong")
    if kind := fit(figure, value):
        return verdict(kind)
    if _own_working_gives(figure, lines):
        return verdict("carried")
    if carry := textbook_carry(figure, worked.term, value):
        return verdict("carried", carry=carry)
    slip = diagnose(partial(fit, figure)) or transposition(claim.printed or "", value)
    return verdict("wrong", mistake=slip)


def _own_working_gives(figure: Figure, lines: tuple[LineVerdict, ...]) -> bool:
    sound = all(line.kind != "wrong" for line in lines)
    return sound and any(not line.aside and fit(figure, line.value) for line in lines)


def _on_threshold(claim: Claim, choice: Choice) -> Verdict:
    cuts = [rational(cut) for cut in choice.winners]
    if claim.between:
        holds = any(_within(claim.between, cut) for cut in cuts)
        return Verdict(claim, "exact" if holds else "wrong", answer=choice)
    figure = read_figure(claim.printed or "", cuts[0])
    # Rounded up to the next value in the data, a threshold names another split.
    meant = [cut for cut, (_, high) in zip(cuts, choice.gaps, strict=True) if figure.value != high]
    if kinds := [kind for cut in meant if (kind := fit(figure, cut))]:
        return Verdict(claim, min(kinds, key=KINDS.index), answer=choice)
    sentence = "it parts the rows rightly, but the recipe's rule for thresholds puts it elsewhere"
    alike = any(low <= figure.value < high for low, high in choice.gaps)
    slip = Slip("other_threshold_rule", sentence) if alike else None
    return Verdict(claim, "wrong", answer=choice, mistake=slip)
