"""From a value to the text of a format, or to a file. A format's module loads when it is used."""

import os
from collections.abc import Mapping
from importlib import import_module
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, TypeAlias

from purtree._derivations.document import Document, TreeFigure
from purtree._errors import PurtreeError, listed, quoted, suggestion
from purtree._trees.ensembles import Ensemble
from purtree._trees.trail import Decision
from purtree._trees.tree import Tree

if TYPE_CHECKING:
    from purtree._audit.verdicts import Verdict

Subject: TypeAlias = "Document | Tree | Ensemble | Decision | Verdict"

# Each format's writer, as "module.function" in this package, by what the writer takes.
_OF_DOCUMENT = {
    "text": "text.document_text",
    "markdown": "markdown.document_markdown",
    "html": "html.document_html",
    "latex": "latex.document_latex",
    "typst": "pdf_source.document_typst",
}
_OF_TREE = {
    "text": "text.tree_text",
    "dot": "pictures.tree_dot",
    "mermaid": "pictures.tree_mermaid",
    "rules": "exports.tree_rules",
    "python": "exports.tree_python",
    "sql": "exports.tree_sql",
}
FORMATS = (*_OF_DOCUMENT, "svg", *(name for name in _OF_TREE if name != "text"), "json")

EXTENSIONS: Mapping[str, str] = MappingProxyType(
    {
        ".txt": "text",
        ".md": "markdown",
        ".html": "html",
        ".htm": "html",
        ".tex": "latex",
        ".typ": "typst",
        ".pdf": "pdf",
        ".svg": "svg",
        ".dot": "dot",
        ".gv": "dot",
        ".mmd": "mermaid",
        ".rules": "rules",
        ".py": "python",
        ".sql": "sql",
        ".json": "json",
    }
)


def render(format: str, subject: Subject, *, fragment: bool = False) -> str:
    """`subject` written in a format.

    "text", "markdown", "html" and "latex" take a document, a tree, an ensemble, a decision or a
    verdict. "svg", "dot", "mermaid", "rules", "python" and "sql" take a tree, and "json" a tree or
    an ensemble. With `fragment`, HTML and LaTeX come ready to go inside a page of your own.
    """
    _require_format(format, fragment)
    text: str
    if fragment:
        text = _writer(_OF_DOCUMENT[format])(as_document(subject), fragment=True)
    elif format == "json" and isinstance(subject, Tree | Ensemble):
        text = _writer("saved.dumps")(subject)
    elif format == "svg" and isinstance(subject, Tree):
        text = _writer("pictures.tree_svg")(TreeFigure(subject))
    elif format in _OF_TREE and isinstance(subject, Tree):
        text = _writer(_OF_TREE[format])(subject)
    elif format in _OF_DOCUMENT:
        text = _writer(_OF_DOCUMENT[format])(as_document(subject))
    else:
        raise PurtreeError(_mismatch(format, subject))
    return text


def save(path: str | os.PathLike[str], subject: Subject, *, fragment: bool = False) -> None:
    """Writes `subject` to a file, in the format that its extension names. ".pdf" is one of them.

    The file is written whole or not at all: after a failure, an earlier file is as it was.
    """
    from purtree._formats.writing import write_whole

    format = format_of(path)
    if format == "pdf" and not fragment:
        write_whole(path, _writer("pdf.document_pdf")(as_document(subject)))
    else:
        write_whole(path, render(format, subject, fragment=fragment))


def format_of(path: str | os.PathLike[str]) -> str:
    """The format that a file's extension names."""
    from purtree._formats.writing import require_path

    file = require_path(path)
    if file.suffix.lower() not in EXTENSIONS:
        raise PurtreeError(
            f"Cannot tell a format from the name {quoted(file.name)}. "
            f"End it with one of {', '.join(EXTENSIONS)}."
        )
    return EXTENSIONS[file.suffix.lower()]


def as_document(subject: object) -> Document:
    """The page that stands for a value. A tree's is just its picture."""
    if isinstance(subject, Document):
        return subject
    if isinstance(subject, Tree):
        return Document(f"Decision tree for {subject.target.name}", (TreeFigure(subject),))
    if isinstance(subject, Ensemble):
        from purtree._derivations.explain import explain

        return explain(subject)
    if isinstance(subject, Decision):
        from purtree._derivations.explain import decision_document

        return decision_document(subject)
    from purtree._audit.verdicts import Verdict, verdict_document

    if isinstance(subject, Verdict):
        return verdict_document(subject)
    raise PurtreeError(
        "Expected a document, a tree, an ensemble, a decision or a verdict, "
        f"not {quoted(subject)}. Grow a tree with purtree.grow, and explain it with purtree.explain."
    )


def _writer(name: str) -> Any:
    module, function = name.split(".")
    return getattr(import_module(f"purtree._formats.{module}"), function)


def _require_format(format: object, fragment: bool) -> None:
    if not isinstance(format, str):
        raise PurtreeError(
            f"The format comes first, as in render('markdown', subject), not {quoted(format)}."
        )
    if fragment and format not in ("html", "latex"):
        raise PurtreeError(f"Only 'html' and 'latex' have fragments, not {quoted(format)}.")
    if format == "pdf":
        raise PurtreeError("A PDF is not text. Write it with purtree.save('name.pdf', subject).")
    if format not in FORMATS:
        meant = EXTENSIONS.get("." + format.lower().lstrip("."))
        hint = f"Did you mean {meant!r}?" if meant in FORMATS else suggestion(format, FORMATS)
        raise PurtreeError(f"There is no format {quoted(format)}. {hint}")


def _mismatch(format: str, subject: object) -> str:
    takes = "a tree or an ensemble" if format == "json" else "one tree"
    if isinstance(subject, Ensemble):
        cure = "Take one of its .trees, or keep it whole as 'json'"
    elif isinstance(subject, Document):
        cure = f"Give it the tree itself, or write the document as {listed(_OF_DOCUMENT)} or a PDF"
    else:
        cure = "Grow one with purtree.grow"
    return f"The format {format!r} takes {takes}, not {quoted(subject)}. {cure}."
