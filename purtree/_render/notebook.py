"""What a value shows of itself in a notebook."""

from purtree._document.blocks import Block, Bullets, Document, Grid, Line, Paragraph, TreeFigure
from purtree._document.words import counted
from purtree._explain.listings import cell_text
from purtree._render.formats import as_document
from purtree._render.pages.html import document_html
from purtree._table.columns import Column
from purtree._table.table import Table
from purtree._tree.tree import Tree

_MOST_ROWS = 20
_MOST_COLUMNS = 12


def to_html(value: object) -> str:
    if isinstance(value, Table):
        document = _table_document(value)
    elif isinstance(value, Tree):
        document = Document("", (TreeFigure(value),))
    else:
        document = as_document(value)
    return document_html(document, fragment=True)


def _ends(count: int, most: int) -> list[int | None]:
    """All the indexes, or the first and last few with None for those between."""
    if count <= most:
        return list(range(count))
    return [*range(most // 2), None, *range(count - most // 4, count)]


def _table_document(table: Table) -> Document:
    every = table.columns
    columns = [None if i is None else every[i] for i in _ends(len(every), _MOST_COLUMNS)]
    grid = Grid(
        (("row",), *((column.name if column else "…",) for column in columns)),
        tuple(
            (
                ("…" if row is None else str(table.row_numbers[row]),),
                *(_cell(c, row) for c in columns),
            )
            for row in _ends(len(table), _MOST_ROWS)
        ),
        "r" + "".join("r" if column and column.numeric else "l" for column in columns),
    )
    notes: list[Block] = [Bullets(tuple((note,) for note in table.notes))] if table.notes else []
    return Document("", (grid, Paragraph((_caption(table),)), *notes))


def _cell(column: Column | None, row: int | None) -> Line:
    if column is None or row is None:
        return ("…",)
    return (cell_text(column, row),)


def _caption(table: Table) -> str:
    sentences = [
        f"{counted(len(table), 'row')} and {counted(len(table.features), 'feature')}.",
        f"Target: {table.target.name}.",
    ]
    if table.weight:
        sentences.append(f"Weight: {table.weight.name}.")
    if table.ignored:
        sentences.append(f"Ignored: {', '.join(column.name for column in table.ignored)}.")
    return " ".join(sentences)
