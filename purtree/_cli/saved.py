"""The saved model that a command is given."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from purtree._cli.tables import DATA_HELP
from purtree._formats.saved import loads_from
from purtree._trees.ensembles import Model


def add_saved_arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s TREE.json DATA [options]"
    parser.add_argument("tree", metavar="TREE.json", help="from `purtree grow DATA -o TREE.json`")
    parser.add_argument("data", metavar="DATA", help=DATA_HELP)


def saved_model(arguments: Namespace) -> Model:
    return loads_from(arguments.tree, Path(arguments.tree).read_bytes())
