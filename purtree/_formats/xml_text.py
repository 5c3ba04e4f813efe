"""Any text as the content of an HTML or SVG element."""

import html

from purtree._trees.phrases import visible


def escape_text(text: str) -> str:
    return html.escape(visible(text), quote=False)
