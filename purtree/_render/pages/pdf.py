"""A document as a PDF. Typst sets it, so no TeX is needed."""

import warnings
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from purtree._document.blocks import Document
from purtree._errors import PurtreeError, listed
from purtree._render.pages.typst_source import document_typst, literal

if TYPE_CHECKING:
    from typst import Compiler

_MOST_NAMED = 8


def document_pdf(document: Document) -> bytes:
    """Warns of each character that no font has: it would be printed as an empty box."""
    compiler = _compiler()
    source = document_typst(document)
    try:
        pdf = compiler.compile(source.encode(), format="pdf")
    except RuntimeError as error:
        raise PurtreeError(f"Typst could not set the PDF: {error}. Save it as .html.") from error
    assert isinstance(pdf, bytes)
    unusual = [c for c in dict.fromkeys(source) if not c.isascii()]
    if lacking := list(islice(_lacking(compiler, unusual), _MOST_NAMED + 1)):
        warnings.warn(
            f"No font on this computer has {listed(lacking, _MOST_NAMED)}, so the PDF shows boxes "
            "there. Install a font that has them, such as Noto, or save it as .html.",
            stacklevel=3,
        )
    return pdf


def _compiler() -> "Compiler":
    try:
        from typst import Compiler
    except ImportError as error:
        raise PurtreeError(
            "Writing a PDF needs typst, the extra purtree[pdf]. Add it with: pip install typst. "
            "Or save as .html and print that, or as .tex."
        ) from error
    return Compiler()


def _lacking(compiler: "Compiler", characters: list[str]) -> Iterator[str]:
    """Typst draws a box for a missing glyph without a word, but refuses one in archival PDF."""
    try:
        probe = f"#{literal(' '.join(characters))}"
        compiler.compile(probe.encode(), format="pdf", pdf_standards=["a-2b"])
    except RuntimeError:
        if half := len(characters) // 2:
            yield from _lacking(compiler, characters[:half])
            yield from _lacking(compiler, characters[half:])
        else:
            yield from characters
