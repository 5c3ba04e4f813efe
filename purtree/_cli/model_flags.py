"""From flags to a grown model: the table, the recipe, an ensemble, pruning."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from attrs import evolve, fields

from purtree._cli.console import progress_bar
from purtree._cli.table_flags import add_table_arguments, read_like, read_table
from purtree._errors import PurtreeError
from purtree._grow.training import train
from purtree._pruning import prune
from purtree._table.table import Table
from purtree._tree.ensemble import AdaBoost, EnsembleRecipe, Forest, GradientBoosting, Model
from purtree._tree.pruning import CostComplexity, Method, Pessimistic, ReducedError
from purtree._tree.recipe import ID3, PRESETS, Recipe, is_regression
from purtree._tree.tree import Tree

# For each field: its value in the help, or None for a switch, and what it does.
_RULES = {
    "criterion": (
        "NAME",
        "gini, entropy, gain_ratio or error; variance or sd_reduction to regress",
    ),
    "splits": ("KIND", "how to split categories: multiway, subsets or one_vs_rest"),
    "thresholds": ("KIND", "where to cut numbers: midpoint, observed or training"),
    "missing": ("RULE", "route missing rows to one branch, or share them: route or fractional"),
    "max_depth": ("N", "the most questions on a path"),
    "min_samples_split": ("ROWS", "a lighter node is a leaf"),
    "min_samples_leaf": ("ROWS", "the least weight of a branch"),
    "min_impurity_decrease": ("GAIN", "the least gain, times the node's share of the rows"),
    "min_cv": ("SHARE", "in regression, stop where std/mean is below this"),
    "max_features": ("N", "how many features to draw at each node: a number, sqrt or all"),
    "seed": ("N", "for random draws (default: 0)"),
    "empty_branches": (None, "keep a leaf for a value that has no rows"),
    "weight_digits": ("N", "round weights that need more digits than this (default: 100)"),
}
_C45_RULES = {
    "min_samples_branch": ("ROWS", "two branches must be this heavy"),
    "min_threshold_share": ("SHARE", "each side of a cut needs this share of the rows a class"),
    "thresholds_by_gain": (None, "pick thresholds by gain, not gain ratio"),
    "threshold_penalty": (None, "charge a numeric feature for its thresholds"),
    "average_gain": (None, "bar splits of less than average gain"),
    "require_gain": (None, "decline a split that gains nothing"),
    "collapse": (None, "undo a split that corrects no error"),
}


def whole_or_text(text: str) -> int | str:
    """The recipe itself says what is wrong with a bad value."""
    try:
        return int(text)
    except ValueError:
        return text


def _preset_name(text: str) -> str:
    """C4.5 is c45."""
    return text.lower().replace(".", "")


def add_recipe_arguments(parser: ArgumentParser) -> None:
    plain = parser.add_argument_group("recipe", "A preset, and any changes to it.")
    plain.add_argument(
        "--recipe", type=_preset_name, choices=list(PRESETS), help="the preset (default: id3)"
    )
    c45 = parser.add_argument_group("the rules of C4.5", "--recipe c45 sets all of these.")
    for group, rules in ((plain, _RULES), (c45, _C45_RULES)):
        for name, (metavar, meaning) in rules.items():
            flag = "--" + name.replace("_", "-")
            if metavar is None:
                group.add_argument(flag, action=BooleanOptionalAction, help=meaning)
            else:
                group.add_argument(flag, metavar=metavar, type=whole_or_text, help=meaning)


def given(arguments: Namespace, names: Iterable[str]) -> dict[str, Any]:
    """Those of the flags that were given, with their values."""
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}


def recipe_from(arguments: Namespace, default: Recipe = ID3) -> Recipe:
    preset = PRESETS[arguments.recipe] if arguments.recipe else default
    return evolve(preset, **given(arguments, (field.name for field in fields(Recipe))))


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
