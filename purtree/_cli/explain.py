"""Grow a tree and show all the working, in exact arithmetic.

examples:
  purtree explain                              the golf table
  purtree explain loans.csv --target approved --ignore id
  purtree explain loans.csv --criterion gini -o solution.pdf
"""

from argparse import ArgumentParser, Namespace

from attrs import evolve

from purtree._cli.counts_flag import add_counts_argument, counts_page
from purtree._cli.model_flags import add_model_arguments, given, model_from, whole_or_text
from purtree._cli.output import add_output_arguments, check_output, emit
from purtree._cli.table_flags import DATA_HELP, read_like
from purtree._explain.derivation import decision_document, explain
from purtree._explain.test_report import scores_section
from purtree._render.formats import PAGE_FORMATS


def _nodes(text: str) -> str | list[int | str]:
    return text if text == "all" else [whole_or_text(number) for number in text.split(",")]


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s [DATA] [-o FILE] [options]"
    parser.add_argument("data", metavar="DATA", nargs="?", help=f"{DATA_HELP} (default: golf)")
    add_output_arguments(parser, ".txt .md .html .tex .typ .pdf", PAGE_FORMATS)
    shown = parser.add_argument_group("what to show")
    shown.add_argument("--decimals", metavar="N", type=int, help="places to show (default: 3)")
    shown.add_argument("--working", choices=("full", "brief"), help="how much (default: full)")
    shown.add_argument(
        "--nodes", metavar="LIST", type=_nodes, help="the nodes to work, such as 1,5, or all"
    )
    shown.add_argument("--units", choices=("bits", "nats"), help="of entropy (default: bits)")
    add_counts_argument(parser)
    add_model_arguments(parser)


def run(arguments: Namespace) -> int:
    check_output(arguments, PAGE_FORMATS)
    if arguments.counts:
        emit(counts_page(arguments, decision_document), arguments)
        return 0
    model, table = model_from(arguments)
    options = given(arguments, ("decimals", "working", "nodes", "units"))
    document = explain(model, table=table, **options)
    if arguments.test:
        test = read_like(model, arguments.test, arguments)
        scores = scores_section(model, test, **given(arguments, ("decimals",)))
        document = evolve(document, blocks=(*document.blocks, scores))
    emit(document, arguments)
    return 0
