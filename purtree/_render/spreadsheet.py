"""CSV that a spreadsheet will show and not run."""

import csv
import io
from collections.abc import Iterable

from purtree._errors import visible
from purtree._exact.rationals import DECIMAL

_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def _inert(cell: object) -> str:
    """A leading apostrophe makes a spreadsheet take a cell as text."""
    # Line breaks and tabs are at home in a quoted cell. Other controls could drive a terminal.
    text = "" if cell is None else str(cell)
    if not text.isprintable():
        text = "".join(c if c in "\n\r\t" else visible(c) for c in text)
    is_formula = text.lstrip().startswith(_FORMULA_STARTS) or text.startswith(("\t", "\r"))
    return f"'{text}" if is_formula and not DECIMAL.fullmatch(text) else text


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """The rows as CSV. None is an empty cell.

    >>> print(csv_text([["=1+1", -2.5, None, "a,b"]]), end="")
    '=1+1,-2.5,,"a,b"
    """
    lines = []
    for row in rows:
        # The writer quotes only the line breaks that are in its own line ending.
        csv.writer(line := io.StringIO(), lineterminator="\r\n").writerow(map(_inert, row))
        lines.append(line.getvalue().removesuffix("\r\n") + "\n")
    return "".join(lines)
