"""Check a saved tree or ensemble against the data that it was grown from.

Every node is recounted, and each choice, tie and stop is confirmed, by code
that is apart from the learner's. The exit status is 1 if a node fails. The
target and the columns are the tree's.

examples:
  purtree verify tree.json loans.csv
"""

from argparse import ArgumentParser, Namespace

from purtree._cli.output import print_text
from purtree._cli.table_flags import (
    add_saved_arguments,
    add_table_arguments,
    in_order_of,
    read_like,
    saved_model,
)
from purtree._errors import PurtreeError, quoted, visible
from purtree._verify import verify

USAGE = "TREE.json DATA"
FIRST = ("tree", "data", "validation")


def add_arguments(parser: ArgumentParser) -> None:
    add_saved_arguments(parser)
    parser.add_argument(
        "--validation", metavar="FILE", help="the rows that reduced-error pruning judged by"
    )
    add_table_arguments(parser)


def run(arguments: Namespace) -> int:
    model = saved_model(arguments)
    if arguments.target not in (None, model.target.name):
        raise PurtreeError(
            f"{arguments.tree} predicts {quoted(model.target.name)}. Leave out --target."
        )
    table = in_order_of(model, read_like(model, arguments.data, arguments), arguments)
    validation = read_like(model, arguments.validation, arguments) if arguments.validation else None
    result = verify(model, table, validation=validation)
    print_text("\n".join(map(visible, str(result).split("\n"))))
    return 0 if result.ok else 1
