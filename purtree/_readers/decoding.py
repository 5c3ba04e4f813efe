"""From a path or an open file to its bytes, and from bytes to text."""

import codecs
import os
import sys
from typing import IO, Any, TypeAlias

from purtree._errors import PurtreeError, quoted, suggestion

File: TypeAlias = str | os.PathLike[str] | IO[Any]

_ENCODING = "encoding= (--encoding)"
_BYTE_ORDER_MARKS = {
    (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE): "utf-32",
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "utf-16",
}
_SAVED_IN = (
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1258))),
    *("gb18030", "big5", "utf-16-le", "utf-16-be"),
)
_OTHER_FORMATS = {
    (b"\x1f\x8b", b"BZh91AY", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd"): "is compressed. Unpack it first",
    (b"PAR1\x15", b"ARROW1\0"): "is Parquet or Arrow. Load it and give purtree.table the frame",
    (b"%PDF-", b"\x89PNG", b"\xff\xd8\xff", b"SQLite format"): "is not a table. Save it as CSV",
}


def contents(file: File) -> tuple[str, bytes | str]:
    """The name to use for `file` in messages, and all that it holds."""
    if isinstance(file, str) and file == "-":
        if sys.stdin is None:
            raise PurtreeError("There is no standard input to read. Name a file.")
        return "standard input", getattr(sys.stdin, "buffer", sys.stdin).read()
    if isinstance(file, str | os.PathLike):
        name = os.fspath(file)
        try:
            with open(name, "rb") as opened:
                return name, opened.read()
        except (OSError, ValueError) as error:
            raise PurtreeError(_unreadable(name, error)) from None
    if not hasattr(file, "read"):
        raise PurtreeError(
            f"Expected a path or an open file, not a {type(file).__name__}. "
            "For data in memory, use purtree.table."
        )
    given = getattr(file, "name", None)
    name = given if isinstance(given, str) else "the file"
    try:
        return name, file.read()
    except UnicodeDecodeError as error:
        raise PurtreeError(f'{name} is not {error.encoding}. Open it with mode "rb".') from None
    except (OSError, ValueError) as error:
        raise PurtreeError(f"Cannot read {name}: {error}.") from None


def _unreadable(name: str, error: Exception) -> str:
    if "\n" in name:
        return f"{quoted(name)} is not a path. To read text, wrap it in io.StringIO."
    if "://" in name:
        return f"{name} is an address. Download it, and give the file's path."
    message = f"Cannot read {name}: {getattr(error, 'strerror', None) or error}."
    folder, base = os.path.split(name)
    if isinstance(error, FileNotFoundError) and os.access(folder or ".", os.R_OK):
        nearest = suggestion(base, sorted(os.listdir(folder or ".")))
        return f"{message} {nearest}" if nearest.endswith("?") else message
    return message


def decoded(name: str, data: bytes | str, encoding: str | None) -> tuple[str, tuple[str, ...]]:
    """The text, with every line ending in a line feed, and a note if its encoding was guessed."""
    notes: tuple[str, ...] = ()
    if isinstance(data, bytes):
        for starts, fault in _OTHER_FORMATS.items():
            if data.startswith(starts):
                raise PurtreeError(f"{name} {fault}.")
        marked = (e for starts, e in _BYTE_ORDER_MARKS.items() if data.startswith(starts))
        encoding = encoding or next(marked, None)
        text = None if encoding else _as_utf8(data)
        if text is None and not encoding:
            encoding = _guess(name, data)
            notes = (
                f"The text is read as {encoding}. If its letters look wrong, use {_ENCODING}.",
            )
        data = _decode(name, data, encoding or "utf-8") if text is None else text
    if "\r" in data:
        data = data.replace("\r\n", "\n").replace("\r", "\n")
    return data.removeprefix("\ufeff").removesuffix("\x1a"), notes


def _as_utf8(data: bytes) -> str | None:
    head = data[:1000]
    if b"\0" in head and 5 * head.count(0) > len(head) and b"\0\0" not in head:
        return None  # UTF-16 with no mark
    try:
        return data.decode()
    except UnicodeDecodeError:
        return None


def _guess(name: str, data: bytes) -> str:
    import chardet

    # Plain lines say nothing of the encoding, and the first odd one may come late.
    telling = b"\n".join(line for line in data.split(b"\n") if not line.isascii())
    sample = (data if b"\0" in data else telling)[:100_000]
    found = chardet.detect_all(sample, ignore_threshold=True, include_encodings=_SAVED_IN)
    best = found[0]
    if best["encoding"] is None:
        raise PurtreeError(f"{name} does not look like text. Save it as CSV, or use {_ENCODING}.")
    # A few accents fit several code pages about as well, and this one is by far the commonest.
    close = (one["encoding"] for one in found if one["confidence"] >= 0.6 * best["confidence"])
    return "Windows-1252" if "Windows-1252" in close else best["encoding"]


def _decode(name: str, data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding)
    except LookupError:
        raise PurtreeError(
            f"{_ENCODING} takes a name like 'cp1252', not {quoted(encoding)}."
        ) from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise PurtreeError(
            f"{name}, line {line}: the text is not {encoding}. Name its encoding with {_ENCODING}."
        ) from None
