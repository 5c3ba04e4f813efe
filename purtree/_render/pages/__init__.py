"""A document as a page with typeset maths: HTML, LaTeX, Markdown, Typst and PDF.

`notation` turns a term into boxes, `breaking` and `fitting` find room for them, and each format
only spells the boxes in its own language.
"""
