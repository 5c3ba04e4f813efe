"""Grow a tree, and print it, draw it, write it as code or keep it.

examples:
  purtree grow loans.csv --recipe cart --max-depth 3
  purtree grow loans.csv -o tree.svg
  purtree grow loans.csv --recipe c45 --prune pessimistic --test new.csv -o tree.json
"""

import sys
from argparse import ArgumentParser, Namespace

from purtree._cli.models import add_model_arguments, model_from
from purtree._cli.output import add_output_arguments, check_output, emit
from purtree._cli.tables import DATA_HELP, read_like
from purtree._derivations.document import Document
from purtree._derivations.scores import scores_section
from purtree._formats.render import FORMATS, render


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s DATA [-o FILE] [options]"
    parser.add_argument("data", metavar="DATA", help=DATA_HELP)
    extensions = ".json (to keep it) .txt .md .html .tex .pdf .svg .dot .mmd .rules .py .sql"
    add_output_arguments(parser, extensions, FORMATS)
    add_model_arguments(parser)


def run(arguments: Namespace) -> int:
    check_output(arguments, FORMATS)
    model, _ = model_from(arguments)
    test = read_like(model, arguments.test, arguments) if arguments.test else None
    scores = None if test is None else scores_section(model, test)
    emit(model, arguments)
    if scores:
        # The scores must not end up inside a picture or a program that is being piped.
        stream = sys.stdout if arguments.format == "text" else sys.stderr
        print("\n" * (arguments.output is None), file=stream, end="")
        print(render("text", Document("Test", scores.blocks)), file=stream, end="")
    return 0
