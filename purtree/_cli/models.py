"""From flags to a grown model: the table, the recipe, an ensemble, pruning."""

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from concurrent.futures import Executor
from contextlib import AbstractContextManager, nullcontext

from attrs import evolve

from purtree._cli.console import progress_bar
from purtree._cli.recipes import add_recipe_arguments, given, recipe_from, whole_or_text
from purtree._cli.tables import add_table_arguments, read_like, read_table
from purtree._errors import PurtreeError
from purtree._learning.pruning import prune
from purtree._learning.training import train
from purtree._tables.table import Table
from purtree._trees.ensembles import AdaBoost, EnsembleRecipe, Forest, GradientBoosting, Model
from purtree._trees.pruning import CostComplexity, Method, Pessimistic, ReducedError
from purtree._trees.recipes import Recipe, is_regression
from purtree._trees.tree import Tree

# Each kind, and the flags that only it takes.
_ENSEMBLES = {
    "forest": ("trees", "jobs"),
    "adaboost": ("rounds",),
    "gradient-boosting": ("rounds", "learning_rate", "start"),
}
_METHODS = {
    "cost-complexity": ("alpha", "risk"),
    "pessimistic": ("confidence",),
    "reduced-error": ("validation",),
}


def add_model_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--test", metavar="FILE", help="measure the result on these rows")
    add_table_arguments(parser)
    add_recipe_arguments(parser)

    pruning = parser.add_argument_group("pruning")
    pruning.add_argument("--prune", choices=list(_METHODS), help="prune the tree by this method")
    pruning.add_argument("--alpha", help="cost-complexity: the price of a leaf, such as 0.01")
    pruning.add_argument("--risk", help="cost-complexity: impurity (the default) or errors")
    pruning.add_argument("--confidence", metavar="CF", help="pessimistic: 0.25 by default")
    pruning.add_argument("--validation", metavar="FILE", help="reduced-error: the rows to judge by")

    many = parser.add_argument_group(
        "ensembles",
        "The recipe's flags then change each tree: CART in a forest, a stump in boosting.",
    )
    many.add_argument("--ensemble", choices=list(_ENSEMBLES), help="grow many trees")
    many.add_argument("--trees", metavar="N", type=whole_or_text, help="in a forest (default: 100)")
    many.add_argument("--jobs", metavar="N", type=int, help="processes that grow a forest")
    many.add_argument(
        "--rounds",
        metavar="N",
        type=whole_or_text,
        help="of boosting (default: 50 for AdaBoost, else 100)",
    )
    many.add_argument("--learning-rate", metavar="RATE", help="of gradient boosting (default: 0.1)")
    many.add_argument("--start", metavar="Y", help="its first prediction (default: the mean)")


def _refuse_stray(arguments: Namespace, flag: str, kinds: Mapping[str, tuple[str, ...]]) -> None:
    own = kinds.get(getattr(arguments, flag), ())
    for kind, names in kinds.items():
        for name in given(arguments, (name for name in names if name not in own)):
            raise PurtreeError(f"--{name.replace('_', '-')} goes with --{flag} {kind}.")


def _plan(arguments: Namespace) -> Recipe | EnsembleRecipe:
    plan: EnsembleRecipe
    if arguments.ensemble == "forest":
        plan = Forest(**given(arguments, ("trees", "seed")))
    elif arguments.ensemble == "adaboost":
        plan = AdaBoost(**given(arguments, ("rounds", "weight_digits")))
    elif arguments.ensemble == "gradient-boosting":
        plan = GradientBoosting(**given(arguments, _ENSEMBLES["gradient-boosting"]))
    else:
        return recipe_from(arguments)
    return evolve(plan, recipe=recipe_from(arguments, plan.recipe))


def _method(arguments: Namespace, tree: Tree) -> Method:
    if arguments.prune == "cost-complexity":
        return CostComplexity(**given(arguments, ("alpha", "risk")))
    if arguments.prune == "pessimistic":
        return Pessimistic(**given(arguments, ("confidence",)))
    return ReducedError(read_like(tree, arguments.validation, arguments))


def _check_flags(arguments: Namespace) -> None:
    _refuse_stray(arguments, "ensemble", _ENSEMBLES)
    _refuse_stray(arguments, "prune", _METHODS)
    if arguments.prune and arguments.ensemble:
        raise PurtreeError("--prune is for one tree. Limit an ensemble's trees with --max-depth.")
    if arguments.prune == "cost-complexity" and arguments.alpha is None:
        raise PurtreeError("--prune cost-complexity needs --alpha, such as --alpha 0.01.")
    if arguments.prune == "reduced-error" and arguments.validation is None:
        raise PurtreeError("--prune reduced-error needs --validation FILE.")
    if arguments.jobs is not None and arguments.jobs < 1:
        raise PurtreeError(f"--jobs must be at least 1, not {arguments.jobs}.")


def model_from(arguments: Namespace) -> tuple[Model, Table]:
    """The model that the flags describe, and its training table."""
    _check_flags(arguments)
    plan = _plan(arguments)
    recipe = plan if isinstance(plan, Recipe) else plan.recipe
    table = read_table(arguments, regression=is_regression(recipe))
    with _pool(arguments.jobs) as executor, progress_bar("Growing") as progress:
        model = train(plan, table, executor=executor, progress=progress)
    if arguments.prune and isinstance(model, Tree):
        return prune(_method(arguments, model), model, table=table), table
    return model, table


def _pool(jobs: int | None) -> AbstractContextManager[Executor | None]:
    if jobs is None or jobs == 1:
        return nullcontext()
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    # Forking is not safe once the progress bar or numpy has started a thread.
    return ProcessPoolExecutor(jobs, get_context("spawn"))
