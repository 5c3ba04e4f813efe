"""Reading a claims file."""

import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

from attrs import frozen

from purtree._audit.claims.claim import Claim, claim_from
from purtree._audit.claims.options import refuse_unknown
from purtree._audit.claims.queries import SETTINGS, Query
from purtree._derivations.words import counted
from purtree._errors import PurtreeError, quoted
from purtree._tables.memory import table as make_table
from purtree._tables.table import Table

_ROLES = ["target", "ignore", "categorical", "weight", "missing_values"]
READING = [*_ROLES, "delimiter", "encoding", "decimal", "keep_case", "header_line", "sheet"]
_KEYS = ["source", "note", "data", *READING, *SETTINGS, "claim"]
MAX_BYTES = 10**7


@frozen(repr=False)
class ClaimsFile(Sequence[Claim]):
    """The claims of one file, as a sequence, with the table that they are about."""

    path: str
    source: str
    note: str
    table: Table
    _claims: tuple[Claim, ...]

    def __getitem__(self, index: Any) -> Any:
        return self._claims[index]

    def __len__(self) -> int:
        return len(self._claims)

    def __repr__(self) -> str:
        return f"<ClaimsFile {quoted(self.path)}: {counted(len(self), 'claim')}>"


@contextmanager
def at(place: object) -> Iterator[None]:
    """Begins the message of any error that is raised inside with `place`."""
    try:
        yield
    except PurtreeError as error:
        raise PurtreeError(f"{place}: {error}") from None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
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
    with at(path):
        content = read_toml(Path(path))
        refuse_unknown("A claims file", content, _KEYS)
        _require_parts(content)
        settings = {key: content[key] for key in SETTINGS if key in content}
        Query("", **settings)  # a bad setting is the file's fault, and not its first claim's
        table = table_in(Path(path), content)
    claims = []
    for number, entry in enumerate(content["claim"], 1):
        with at(f"{path}, claim {number}"):
            claims.append(claim_from(entry, settings))
    source, note = content.get("source", ""), content.get("note", "")
    return ClaimsFile(str(path), source, note, table, tuple(claims))


def _require_parts(content: dict[str, Any]) -> None:
    if "data" not in content:
        raise PurtreeError('It names no table. Add data = "table.csv", a file beside this one.')
    if not isinstance(content.get("claim"), list) or not content["claim"]:
        raise PurtreeError("It has no claims. Begin each with [[claim]].")
    _require_text(content, "source", "note", "data")


def _require_text(content: dict[str, Any], *keys: str) -> None:
    for key in keys:
        if not isinstance(content.get(key, ""), str):
            raise PurtreeError(f"{key} must be text, not {quoted(content[key])}.")


def table_in(path: Path, content: dict[str, Any]) -> Table:
    """The table of the file at `path`. Its `data` names a file beside it, or holds the columns."""
    from purtree._tables.files import read

    _require_text(content, "target", "weight", "delimiter", "encoding", "sheet")
    for key in ("ignore", "categorical", "missing_values"):
        value = content.get(key, [])
        if not isinstance(value, str | list) or not all(isinstance(item, str) for item in value):
            raise PurtreeError(f"{key} must be a list of text, not {quoted(value)}.")
    data, options = content["data"], {key: content[key] for key in READING if key in content}
    if isinstance(data, str):
        return read(path.parent / data, **options)
    refuse_unknown("A file that holds its own data", options, _ROLES)
    return make_table(data, **options)
