"""Lets a value draw itself in a notebook."""


class Displayed:
    """A base class for the values that Jupyter shows as HTML."""

    __slots__ = ()

    def _repr_html_(self) -> str:
        from purtree._formats.notebook import to_html

        return to_html(self)
