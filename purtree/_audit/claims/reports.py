"""Checking all that a file claims: for a test, or for `purtree check`."""

from collections import Counter
from collections.abc import Iterable
from os import PathLike

from purtree._audit.claims.figures import KINDS, kinds_in
from purtree._audit.claims.files import ClaimsFile, at, read_claims
from purtree._audit.claims.verdicts import Verdict, check
from purtree._derivations.words import counted
from purtree._trees.phrases import visible


def _verdicts(file: ClaimsFile) -> tuple[Verdict, ...]:
    verdicts = []
    for number, claim in enumerate(file, 1):
        with at(f"{file.path}, claim {number}"):
            verdicts.append(check(claim, file.table))
    return tuple(verdicts)


def _tally_text(verdicts: Iterable[Verdict]) -> str:
    """Such as "2 exact, 9 rounded, 1 wrong"."""
    counts = Counter(verdict.kind for verdict in verdicts)
    return ", ".join(f"{counts[kind]} {kind}" for kind in KINDS if counts[kind])


def _failures(verdicts: tuple[Verdict, ...], allow: list[str]) -> dict[int, str]:
    """The account of each claim that fails, by its number."""
    return {
        number: f"Claim {number}{_surprise(verdict)}\n{verdict}"
        for number, verdict in enumerate(verdicts, 1)
        if not (verdict.passes or (verdict.kind in allow and not verdict.claim.expect))
    }


def _surprise(verdict: Verdict) -> str:
    expect = verdict.claim.expect
    return f" was expected to be {expect}, but is {verdict.kind}." if expect else " fails."


def _outcome(file: ClaimsFile, verdicts: tuple[Verdict, ...], failed: int) -> str:
    claims = counted(len(verdicts), "claim")
    result = f"{failed} of {claims} failed" if failed else f"{claims} passed"
    return f"{visible(file.path)}: {result} ({_tally_text(verdicts)})."


def assert_claims(path: str | PathLike[str], *, allow: Iterable[str] = ()) -> tuple[Verdict, ...]:
    """Checks every claim in a file, and raises AssertionError with an account of each that fails.

    A claim passes if its verdict is the one that it expects or, with no `expect`, if that is
    exact, rounded or among the kinds in `allow`. Returns the verdicts.
    """
    __tracebackhide__ = True
    allowed, file = kinds_in(allow), read_claims(path)
    verdicts = _verdicts(file)
    if failures := _failures(verdicts, allowed):
        outcome = _outcome(file, verdicts, len(failures))
        raise AssertionError("\n\n".join([outcome, *failures.values()]))
    return verdicts


def report(path: str | PathLike[str], *, allow: Iterable[str] = ()) -> tuple[str, bool]:
    """What `purtree check` prints for one file, and whether every claim passed."""
    allowed, file = kinds_in(allow), read_claims(path)
    verdicts = _verdicts(file)
    failures = _failures(verdicts, allowed)
    lines = [
        visible(file.source or file.path),
        *(f"  Note: {visible(n)}" for n in file.table.notes),
    ]
    for number, verdict in enumerate(verdicts, 1):
        mark = "FAIL" if number in failures else "pass"
        claim = visible(str(verdict.claim))
        claim += " (as expected)" if verdict.claim.expect == verdict.kind else ""
        lines.append(f"{number:4}  {mark}  {verdict.kind:9}  {claim}")
    parts = ["\n".join(lines), *failures.values(), _outcome(file, verdicts, len(failures))]
    return "\n\n".join(parts) + "\n", not failures
