"""The cells of a spreadsheet, as the text that its CSV would hold."""

from io import BytesIO

from purtree._errors import PurtreeError, listed, quoted, suggestion
from purtree._readers.header import Record
from purtree._table.cells import plain


def is_workbook(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def sheet_records(
    name: str, data: bytes, sheet: str | None
) -> tuple[list[Record], tuple[str, ...]]:
    """The rows of the named sheet, or else of the first that has any, and a note of the choice."""
    try:
        from python_calamine import CalamineError, CalamineWorkbook
    except ImportError:
        raise PurtreeError(
            f"{name} is a workbook, which needs the extra purtree[excel]. Add it with: "
            "pip install python-calamine. Or save the sheet as CSV."
        ) from None
    try:
        book = CalamineWorkbook.from_filelike(BytesIO(data))
        names = book.sheet_names
        if sheet is not None and sheet not in names:
            raise PurtreeError(f"{name} has no sheet {quoted(sheet)}. {suggestion(sheet, names)}")
        filled = [sheet] if sheet else [n for n in names if book.get_sheet_by_name(n).height]
        rows = book.get_sheet_by_name(filled[0]).to_python(skip_empty_area=False) if filled else []
    except CalamineError as error:
        raise PurtreeError(
            f"{name} cannot be read as a workbook ({error}). Unpack it, or save it as CSV."
        ) from None
    notes = [
        f"Sheet {quoted(first)} is read. For {listed(filled[1:], 5)}, use sheet= (--sheet)."
        for first in filled[: len(filled) > 1]
    ]
    return [(line, list(map(_text, row))) for line, row in enumerate(rows, 1)], tuple(notes)


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return str(plain(cell)).strip()
