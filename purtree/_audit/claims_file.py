"""Claims files: reading one, and checking all that it claims."""

import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

from attrs import frozen

from purtree._audit.claims import Claim, claim_from
from purtree._audit.figures import KINDS
from purtree._audit.options import refuse_unknown
from purtree._audit.queries import SETTINGS, Query
from purtree._audit.verdicts import Verdict, check
from purtree._errors import PurtreeError, quoted, suggestion
from purtree._tables.table import Table
from purtree._trees.phrases import visible

_READING = ["target", "ignore", "categorical", "weight", "missing_values"]
_READING += ["delimiter", "encoding", "decimal", "keep_case", "header_line", "sheet"]
_KEYS = ["source", "note", "data", *_READING, *SETTINGS, "claim"]
_MAX_BYTES = 10**7


@frozen(repr=False)
class ClaimsFile(Sequence[Claim]):
    """The claims of one file, as a sequence, with the table that they are about."""

    path: str
    source: str
    note: str
    table: Table
    claims: tuple[Claim, ...]

    def __getitem__(self, index: Any) -> Any:
        return self.claims[index]

    def __len__(self) -> int:
        return len(self.claims)

    def __repr__(self) -> str:
        return f"<ClaimsFile {quoted(self.path)}: {len(self.claims)} claims>"


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except PurtreeError as error:
        raise PurtreeError(f"{place}: {error}") from None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_BYTES + 1)
        if len(content) > _MAX_BYTES:
            raise ValueError("it is over 10 MB")
        return tomllib.loads(content.decode("utf-8-sig"))
    except OSError as error:
        raise PurtreeError(f"It cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise PurtreeError("It is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        hint = " Put LaTeX in 'single quotes'." if "\\" in str(error) else ""
        raise PurtreeError(f"It is not valid TOML: {error}.{hint}") from None


def read_claims(path: str | PathLike[str]) -> ClaimsFile:
    """The claims in a TOML file, with its `table` and its `source`. Nothing is checked yet."""
    with _at(str(path)):
        content = read_toml(Path(path))
        refuse_unknown("A claims file", content, _KEYS)
        _require_types(content)
        settings = {key: content[key] for key in SETTINGS if key in content}
        Query("", **settings)  # a bad setting is the file's fault, and not its first claim's
    claims = []
    for number, entry in enumerate(content["claim"], 1):
        with _at(f"{path}, claim {number}"):
            claims.append(claim_from(entry, settings))
    with _at(str(path)):
        table = _table(Path(path).parent / content["data"], content)
    source, note = content.get("source", ""), content.get("note", "")
    return ClaimsFile(str(path), source, note, table, tuple(claims))


def _require_types(content: dict[str, Any]) -> None:
    if "data" not in content:
        raise PurtreeError('It names no table. Add data = "table.csv", a file beside this one.')
    if not isinstance(content.get("claim"), list) or not content["claim"]:
        raise PurtreeError("It has no claims. Begin each with [[claim]].")
    for key in ("source", "note", "data", "target", "weight", "delimiter", "encoding", "sheet"):
        if not isinstance(content.get(key, ""), str):
            raise PurtreeError(f"{key} must be text, not {quoted(content[key])}.")
    for key in ("ignore", "categorical", "missing_values"):
        value = content.get(key, [])
        if not isinstance(value, str | list) or not all(isinstance(item, str) for item in value):
            raise PurtreeError(f"{key} must be a list of text, not {quoted(value)}.")


def _table(data: Path, content: dict[str, Any]) -> Table:
    from purtree._tables.files import read

    return read(data, **{key: content[key] for key in _READING if key in content})


def verdicts_of(file: ClaimsFile) -> tuple[Verdict, ...]:
    verdicts = []
    for number, claim in enumerate(file.claims, 1):
        with _at(f"{file.path}, claim {number}"):
            verdicts.append(check(claim, file.table))
    return tuple(verdicts)


def _allowed(allow: Iterable[str] | str) -> list[str]:
    kinds = [allow] if isinstance(allow, str) else list(allow)
    for kind in kinds:
        if kind not in KINDS:
            raise PurtreeError(
                f"allow (--allow) cannot be {quoted(kind)}. {suggestion(kind, KINDS)}"
            )
    return kinds


def tally_text(verdicts: Iterable[Verdict]) -> str:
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
    claims = f"{len(verdicts)} claim{'s' * (len(verdicts) > 1)}"
    result = f"{failed} of {claims} failed" if failed else f"{claims} passed"
    return f"{visible(file.path)}: {result} ({tally_text(verdicts)})."


def assert_claims(path: str | PathLike[str], *, allow: Iterable[str] = ()) -> tuple[Verdict, ...]:
    """Checks every claim in a file, and raises AssertionError with an account of each that fails.

    A claim passes if its verdict is the one that it expects or, with no `expect`, if that is
    exact, rounded or among the kinds in `allow`. Returns the verdicts.
    """
    __tracebackhide__ = True
    allowed, file = _allowed(allow), read_claims(path)
    verdicts = verdicts_of(file)
    if failures := _failures(verdicts, allowed):
        outcome = _outcome(file, verdicts, len(failures))
        raise AssertionError("\n\n".join([outcome, *failures.values()]))
    return verdicts


def report(path: str | PathLike[str], *, allow: Iterable[str] = ()) -> tuple[str, bool]:
    """What `purtree check` prints for one file, and whether every claim passed."""
    allowed, file = _allowed(allow), read_claims(path)
    verdicts = verdicts_of(file)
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
