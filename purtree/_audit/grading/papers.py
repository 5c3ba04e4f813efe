"""A student's answer file. Nothing in it can change what is asked, or how it is judged."""

import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from attrs import frozen

from purtree._audit.claims.claim import subject
from purtree._audit.claims.files import MAX_BYTES, at
from purtree._audit.grading.keys import blank_claim
from purtree._errors import PurtreeError, quoted
from purtree._tables.decoding import decoded

_OWN_KEYS = ("exercise", "name", "tree")
_LOOKS_LIKE_TOML = re.compile(r"""^[ \t]*(?:\[\[claim\]\]|tree\s*=\s*['"“‘]{3})""", re.MULTILINE)
# What a person types without a second thought, and TOML refuses.
_CURLY_QUOTES = str.maketrans("“”‘’", "\"\"''")
_UNQUOTED = re.compile(
    r"""^([ \t]*(?:printed|name)[ \t]*=)(?![ \t]*['"])([^\n#'"]*)""", re.MULTILINE
)


@frozen
class Reply:
    """A figure that was filled in. `about` is its `subject`."""

    about: str
    printed: str
    working: tuple[str, ...] = ()


@frozen(kw_only=True)
class Paper:
    exercise: str = ""
    name: str = ""
    tree: str = ""
    replies: tuple[Reply, ...] = ()
    notes: tuple[str, ...] = ()


def read_paper(path: Path) -> Paper:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise PurtreeError(f"{path} cannot be read: {error.strerror}.") from None
    if len(content) > MAX_BYTES:
        raise PurtreeError(f"{path} is over 10 MB, so it is not an answer file.")
    try:
        text = decoded(str(path), content, None)[0]
    except PurtreeError:
        raise PurtreeError(f"{path} is not plain text. Save it as UTF-8 text.") from None
    with at(path):
        return parse_paper(text, toml=path.suffix.lower() == ".toml")


def parse_paper(text: str, *, toml: bool = False) -> Paper:
    """The paper that TOML text holds. Other text is a tree by itself."""
    try:
        content = _loads(text)
    except PurtreeError:
        if toml or _LOOKS_LIKE_TOML.search(text):
            raise
        return Paper(tree=text)
    if not toml and not {"claim", *_OWN_KEYS} & set(content):
        return Paper(tree=text)
    entries = content.pop("claim", [])
    entries = entries if isinstance(entries, list) else [entries]
    for entry in filter(lambda entry: isinstance(entry, dict), entries):
        # TOML gives the last claim whatever is typed below it.
        strays = [key for key in _OWN_KEYS if isinstance(entry.get(key), str)]
        content |= {key: entry.pop(key) for key in strays}
    own = {key: _text(content.pop(key, "")) for key in _OWN_KEYS}
    notes = [f"The key {quoted(key)} is ignored." for key in content]
    replies = []
    for number, entry in enumerate(entries, 1):
        try:
            replies.append(_reply(entry))
        except PurtreeError as error:
            notes.append(f"Claim {number} is ignored. {error}")
    return Paper(
        exercise=own["exercise"].strip(),
        name=own["name"].strip(),
        tree=own["tree"],
        replies=tuple(reply for reply in replies if reply.printed),
        notes=tuple(notes),
    )


def _loads(text: str) -> dict[str, Any]:
    """A float is kept as it was typed, since its digits count."""
    try:
        return tomllib.loads(text, parse_float=str)
    except (ValueError, RecursionError) as error:
        with suppress(ValueError, RecursionError):
            mended = _UNQUOTED.sub(r"\1 '\2'", text.translate(_CURLY_QUOTES))
            return tomllib.loads(mended, parse_float=str)
        raise PurtreeError(
            f"It is not valid TOML: {error}. Keep each answer inside its quotes."
        ) from None


def _text(value: object) -> str:
    if isinstance(value, list):
        return "\n".join(item for item in value if isinstance(item, str))
    return value if isinstance(value, str) else quoted(value)


def _reply(entry: Any) -> Reply:
    about = subject(blank_claim(entry))
    printed = _text(entry.get("printed", "")).strip()
    if not printed and "between" in entry:
        raise PurtreeError("between is no answer. Give the figure as printed.")
    working = filter(str.strip, _text(entry.get("working", "")).splitlines())
    return Reply(about, printed, tuple(working))
