"""The flags that make a recipe: a preset, and one for each field."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Iterable
from typing import Any

from attrs import evolve, fields

from purtree._trees.recipes import ID3, PRESETS, Recipe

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
