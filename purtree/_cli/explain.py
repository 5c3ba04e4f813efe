"""Grow a tree and show all the working, in exact arithmetic.

the flags that most people need:
  --target NAME          what to predict (default: the last column)
  --ignore NAMES         columns that are not features, such as ids
  --criterion gini       or entropy, the default
  --working classroom    a handout: formula, counts, decimal
  --notation mitchell    a book's symbols
  -o solution.pdf        or .html, .md, .tex

examples:
  purtree explain                              the golf table
  purtree explain loans.csv --target approved --ignore id
  purtree explain loans.csv --working classroom --notation han -o handout.pdf
"""

import tomllib
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from functools import partial
from pathlib import Path

from attrs import evolve

from purtree._cli.console import say
from purtree._cli.counts_flag import add_counts_argument, counts_page
from purtree._cli.model_flags import add_model_arguments, given, model_from, whole_or_text
from purtree._cli.output import add_output_arguments, check_output, emit
from purtree._cli.table_flags import DATA_HELP, names, read_like
from purtree._document.notation import BOOKS
from purtree._document.style import style_of
from purtree._explain.derivation import explain, is_abridged
from purtree._explain.test_report import scores_section
from purtree._render.formats import PAGE_FORMATS

_STYLE = ("decimals", "working", "units", "notation")
_HINT = "Not all is worked. Ask for others by number, as in --nodes 1,5, or use --nodes all."


def _nodes(text: str) -> str | list[int | str]:
    return text if text == "all" else [whole_or_text(number) for number in text.split(",")]


def _features(text: str) -> str | list[str]:
    return text if text == "all" else names(text)


def _notation(text: str) -> object:
    if not text.lower().endswith(".toml"):
        return text
    try:
        return tomllib.loads(Path(text).read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise ArgumentTypeError(f"{text} is not TOML in UTF-8: {error}") from None


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s [DATA] [-o FILE] [options]"
    parser.add_argument("data", metavar="DATA", nargs="?", help=f"{DATA_HELP} (default: golf)")
    add_output_arguments(parser, ".txt .md .html .tex .typ .pdf", PAGE_FORMATS)
    shown = parser.add_argument_group("what to show")
    shown.add_argument(
        "--working",
        choices=("full", "classroom", "brief"),
        help="classroom is for a handout (default: full)",
    )
    shown.add_argument(
        "--notation",
        metavar="BOOK",
        type=_notation,
        help=f"{', '.join(BOOKS)}, or a .toml file of your own",
    )
    shown.add_argument("--decimals", metavar="N", type=int, help="places to show (default: 3)")
    shown.add_argument(
        "--nodes", metavar="LIST", type=_nodes, help="the nodes to work, such as 1,5, or all"
    )
    shown.add_argument(
        "--features",
        metavar="NAMES",
        type=_features,
        help="just the working of these, or of all, with no title, method or tree",
    )
    shown.add_argument(
        "--pictures",
        metavar="NAMES",
        type=names,
        help="add partition, impurity or both; -o NAME.svg or .png writes one alone",
    )
    shown.add_argument("--units", choices=("bits", "nats"), help="of entropy (default: bits)")
    add_counts_argument(parser)
    add_model_arguments(parser)


def run(arguments: Namespace) -> int:
    check_output(arguments, (*PAGE_FORMATS, "svg") if arguments.pictures else PAGE_FORMATS)
    style = style_of(**given(arguments, _STYLE))
    options = given(arguments, (*_STYLE, "nodes", "features", "pictures"))
    if arguments.counts:
        emit(counts_page(arguments, partial(explain, **options)), arguments)
        return 0
    model, table = model_from(arguments)
    document = explain(model, table=table, **options)
    if arguments.test:
        scores = scores_section(model, read_like(model, arguments.test, arguments), style)
        document = evolve(document, blocks=(*document.blocks, scores))
    emit(document, arguments)
    if document.title and is_abridged(model, arguments.nodes):
        say("note", _HINT)
    return 0
