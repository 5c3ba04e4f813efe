"""Delimited text: finding the delimiter, and cutting the lines into cells.

The csv module is not used. Its limit on a cell is a setting of the whole process, and it either
refuses a space after a closing quote or lets a stray quote swallow the rows below.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

import numpy as np

from purtree._errors import PurtreeError, listed, quoted
from purtree._readers.header import HEAD, Record
from purtree._readers.sources import texts_of
from purtree._readers.whole_columns import MAX_WIDTH
from purtree._table.arrays import Array, objects

MARKDOWN = "markdown"
SPACES = " "
_DELIMITERS = ("\t", ",", ";", "|")
_WORDS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": SPACES}
_BLOCK = 40_000  # characters for each column: a block of lines then stays in the cache
_OPTION = "delimiter= (--delimiter)"
_RULE = re.compile(r"(?m)^(?=.*\|)(?=.*--)[ |:+-]+$")
_FENCE = re.compile(r"(?s)(\s*)```[\w ]*(\n.*\n)```\s*")
_SEP_LINE = re.compile(r'(?i)"?sep=(.)"?[,;\t]*(?=\n)')


def unwrapped(name: str, text: str, delimiter: str | None) -> tuple[str, str]:
    """The text with its wrapping made blank lines, and its delimiter."""
    if fenced := _FENCE.fullmatch(text):
        text = fenced[1] + fenced[2]
    if declared := _SEP_LINE.match(text):
        text, delimiter = text[declared.end() :], delimiter or declared[1]
    if delimiter is not None:
        delimiter = _WORDS.get(delimiter, delimiter)
        if not isinstance(delimiter, str) or len(delimiter) != 1 or delimiter in '"\n\r':
            raise PurtreeError(f"{_OPTION} takes one character or 'tab', not {quoted(delimiter)}.")
    if delimiter in (None, "|") and _RULE.search(text, 0, 20_000):
        return _RULE.sub("", text), MARKDOWN
    return text, delimiter or _sniff(name, text)


def _sniff(name: str, text: str) -> str:
    """The delimiter that gives the most lines one number of cells; then the most cells."""
    if re.match(r'\s*(?:\[\s*[{\[]|\{\s*"|<(?:\?xml|!DOCTYPE|html|table))', text):
        raise PurtreeError(f"{name} looks like JSON, XML or HTML. Save the table as CSV.")
    fits = {d: _fit(name, text, d) for d in _DELIMITERS}
    best = [d for d, fit in fits.items() if fit == max(fits.values())]
    if fits[best[0]] == (0, 0):
        lines = sum(bool(line.strip()) for line in text.split("\n", HEAD)[:HEAD])
        return SPACES if _fit(name, text, SPACES)[0] == lines > 1 else ","
    if len(best) > 1 and best[0] != "\t":
        raise PurtreeError(f"{name} can be split at any of {listed(best)}. Choose with {_OPTION}.")
    return best[0]


def _fit(name: str, text: str, delimiter: str) -> tuple[int, int]:
    widths: Counter[int] = Counter()
    with suppress(PurtreeError):  # a wrong delimiter leaves quotes in wrong places
        for _, cells in islice(records(name, text, delimiter), HEAD):
            widths[len(cells)] += 1
    return max(((rows, width) for width, rows in widths.items() if width > 1), default=(0, 0))


def records(name: str, text: str, delimiter: str) -> Iterator[Record]:
    """Each record's line and its cells, stripped. A blank line has no cells."""
    start, line = 0, 1
    while start < len(text):
        end = text.find("\n", start)
        end = len(text) if end < 0 else end
        whole, spanned = text[start:end], 1
        if not whole or (whole.isspace() and (delimiter == SPACES or delimiter not in whole)):
            cells = []
        elif delimiter == MARKDOWN:
            inner = re.sub(r"^\||(?<!\\)\|$", "", whole.strip())
            cells = [cell.replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", inner)]
        elif '"' in whole:
            cells, end = _quoted_cells(f"{name}, line {line}", text, start, delimiter)
            spanned += text.count("\n", start, end)
        else:
            cells = whole.split(None if delimiter == SPACES else delimiter)
        yield line, list(map(str.strip, cells))
        start, line = end + 1, line + spanned


def _quoted_cells(place: str, text: str, start: int, delimiter: str) -> tuple[list[str], int]:
    """The cells of the record at `start`, and where it ends."""
    stop = re.escape(delimiter)
    after = r"(?: *(?=\n|\Z)|( +))" if delimiter == SPACES else rf" *(?:({stop})|(?=\n|\Z))"
    cell = re.compile(rf' *(?:"((?:[^"]++|"")*+)"|([^{stop}\n]*+)){after}')
    cells = []
    while match := cell.match(text, start):
        inside, bare, more = match.groups()
        if bare and bare[0] == '"' and bare.count('"') % 2:
            break
        cells.append(bare if inside is None else inside.replace('""', '"'))
        start = match.end()
        if not more:
            return cells, start
    raise PurtreeError(
        f"{place}: a quote opens cell {len(cells) + 1} and does not close it. "
        'Close it, and write any quote inside as "".'
    )


def regular_columns(text: str, line: int, delimiter: str, width: int) -> list[Array] | None:
    """The columns that `records` would give from `line` on, as UTF-8 bytes and far more quickly.

    None unless every line has `width` cells and any quotes only wrap whole cells.
    """
    if delimiter in (MARKDOWN, SPACES) or not delimiter.isascii() or width < 2:
        return None
    start, stop = 0, len(text)
    for _ in range(line - 1):
        start = text.index("\n", start) + 1
    while text[stop - 1] == "\n":
        stop -= 1
    blocks = []
    while start < stop:
        end = text.find("\n", start + _BLOCK * width, stop)
        end = stop if end < 0 else end
        if (block := _block_columns(text[start:end], delimiter, width)) is None:
            return None
        blocks.append(block)
        start = end + 1
    return [_joined(parts) for parts in zip(*blocks, strict=True)]


def _joined(parts: Sequence[Array]) -> Array:
    if all(part.dtype.kind == "S" for part in parts):
        return np.concatenate(parts)
    return objects([text for part in parts for text in texts_of(part)])


def _block_columns(lines: str, delimiter: str, width: int) -> list[Array] | None:
    if "\0" in lines:
        return None
    data = lines.encode(errors="replace") + b"\n".ljust(MAX_WIDTH + 1, b"\0")
    characters = np.frombuffer(data, np.uint8)
    ends = np.flatnonzero((characters == ord(delimiter)) | (characters == ord("\n")))
    breaks = characters.take(ends) == ord("\n")
    if np.count_nonzero(breaks) * width != len(ends) or not breaks[width - 1 :: width].all():
        return None
    starts = np.append(0, ends[:-1] + 1)
    if b'"' in data:
        wrapped = (characters[starts] == ord('"')) & (characters[ends - 1] == ord('"'))
        wrapped &= ends - starts > 1
        if 2 * np.count_nonzero(wrapped) != data.count(b'"'):
            return None
        starts, ends = starts + wrapped, ends - wrapped
    columns = [_gathered(data, starts[i::width], ends[i::width]) for i in range(width)]
    if b" " in data or (delimiter != "\t" and b"\t" in data):
        return [np.strings.strip(cells) if cells.dtype.kind == "S" else cells for cells in columns]
    return columns


def _gathered(data: bytes, starts: Array, ends: Array) -> Array:
    lengths = ends - starts
    widest = max(int(lengths.max()), 1)
    if widest > MAX_WIDTH:
        spans = zip(starts.tolist(), ends.tolist(), strict=True)
        return objects([data[start:end].decode().strip() for start, end in spans])
    windows: Array = np.ndarray(len(data) - widest, f"S{widest}", data, strides=(1,))
    cells = windows[starts]
    keep = np.tri(widest + 1, widest, -1, dtype=np.uint8).take(lengths, axis=0)
    cells.view(np.uint8)[:] *= keep.ravel()
    return cells
