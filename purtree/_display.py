"""Lets a value show itself. Python and Jupyter ask the value, so these imports point upward."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from purtree._document.blocks import Document


def as_text(document: "Document") -> str:
    from purtree._render.text import document_text

    return document_text(document).rstrip("\n")


class Displayed:
    """A base class for the values that Jupyter shows as HTML."""

    __slots__ = ()

    def _repr_html_(self) -> str:
        from purtree._render.notebook import to_html

        return to_html(self)
