"""A recipe in words and formulas: what a reader needs before the first node."""

from collections.abc import Iterator

from purtree._criteria.measures import IMPURITY_OF, Criterion, Impurity
from purtree._document.blocks import Block, Bullets, Equation, Math
from purtree._document.number_text import amount
from purtree._document.style import GAIN_NAMES, IMPURITY_NAMES, Style
from purtree._document.words import say
from purtree._exact.terms import (
    Log,
    Name,
    Negative,
    Power,
    Product,
    Quotient,
    Root,
    Sigma,
    Sum,
    Term,
    fraction,
)
from purtree._tree.questions import Which
from purtree._tree.recipe import MAX_THRESHOLD_SIDE, Recipe
from purtree._tree.tree import Tree

_CRITERIA: dict[Criterion, str] = {
    "gini": "the lowest weighted Gini impurity",
    "entropy": "the highest information gain",
    "gain_ratio": "the highest gain ratio",
    "error": "the lowest weighted error",
    "variance": "the greatest reduction in variance",
    "sd_reduction": "the greatest reduction in standard deviation (SD)",
}
_SYMBOLS: dict[Impurity, str] = {
    "gini": "p is the share of class k in a node's rows",
    "entropy": "p is the share of class k in a node's rows",
    "error": "p is a class's share of a node's rows",
    "variance": "y is the target of row j",
    "std": "y is the target of row j",
}
_SPLITS = {
    "multiway": "A feature with categories gets a branch for each value.",
    "subsets": "A feature with categories is split into two sets of values.",
    "one_vs_rest": "A feature with categories is split into one value and the rest.",
}
_EMPTY = "A value with no rows at a node still gets a branch, which ends in a leaf."
_THRESHOLDS = {
    "midpoint": "midway between two neighbouring values",
    "observed": "at the lower of two neighbouring values",
    "training": "at the table's largest value up to the midpoint of two neighbouring values",
}


def criterion_working(style: Style, criterion: Criterion) -> list[Block]:
    """What is ranked, and its formulas."""
    kind = IMPURITY_OF[criterion]
    rule = f"Each node takes the split with {_CRITERIA[criterion]}."
    if kind == "entropy":
        rule += f" Entropy is in {'bits' if style.base == 2 else 'nats'}."
    if not style.full:
        return [say(rule)]
    key = f" Below, n counts the rows, i runs over the branches, and {_SYMBOLS[kind]}."
    formulas: list[Block] = [
        Equation(Math(Name(name), (("=", term),))) for name, term in _formulas(style, criterion)
    ]
    if kind == "entropy":
        formulas.append(
            say("H(3, 2) is short for the entropy of 3 rows of one class and 2 of another.")
        )
    return [say(rule + key), *formulas]


def _formulas(style: Style, criterion: Criterion) -> Iterator[tuple[str, Term]]:
    kind = IMPURITY_OF[criterion]
    name, index = IMPURITY_NAMES[kind], Name("i")
    share = Quotient(Name("n", "i"), Name("n"))
    yield name, _definition(style, kind)
    yield "weighted", Sigma(index, Product((share, Name(name, "i"))))
    yield GAIN_NAMES[kind], Sum((Name(name), Negative(Name("weighted"))))
    if criterion == "gain_ratio":
        yield "split information", Negative(Sigma(index, Product((share, Log(share, style.base)))))
        yield "gain ratio", Quotient(Name("gain"), Name("split information"))


def _definition(style: Style, kind: Impurity) -> Term:
    one, two, p = fraction(1), fraction(2), Name("p", "k")
    if kind == "gini":
        return Sum((one, Negative(Sigma(Name("k"), Power(p, two)))))
    if kind == "entropy":
        return Negative(Sigma(Name("k"), Product((p, Log(p, style.base)))))
    if kind == "error":
        return Sum((one, Negative(Name("p", "max"))))
    squares = Quotient(Sigma(Name("j"), Power(Name("y", "j"), two)), Name("n"))
    variance = Sum((squares, Negative(Power(Name("mean"), two))))
    return variance if kind == "variance" else Root(variance)


def rules(tree: Tree) -> list[Block]:
    """The rules that bear on this tree's features."""
    recipe, numeric = tree.recipe, {feature.values is None for feature in tree.features}
    found = [
        *[_SPLITS[recipe.splits]] * (False in numeric),
        *[_EMPTY] * (False in numeric and recipe.empty_branches and recipe.splits == "multiway"),
        *(_threshold_rules(recipe) if True in numeric else []),
        *_missing_rules(tree),
        *_limits(recipe),
    ]
    if tree.weight is not None:
        found.append("Rows are weighted, so every count is a sum of weights.")
    return [Bullets(tuple((rule,) for rule in found))] if found else []


def _threshold_rules(recipe: Recipe) -> Iterator[str]:
    yield f"A numeric feature is cut {_THRESHOLDS[recipe.thresholds]}."
    if recipe.min_threshold_share:
        yield (
            f"Each side of a cut needs {amount(recipe.min_threshold_share)} of the known rows "
            f"divided by the number of classes, or {MAX_THRESHOLD_SIDE} rows if that is fewer."
        )
    if recipe.thresholds_by_gain and recipe.criterion == "gain_ratio":
        yield "A numeric feature's best cut is the one with the highest gain."
    if recipe.threshold_penalty:
        yield (
            "That cut then pays a penalty for having been picked from many: the logarithm of "
            "their number, divided by the node's rows. With no gain left, it is barred."
        )


def _missing_rules(tree: Tree) -> Iterator[str]:
    """Said only where the root's candidates show that the table has gaps."""
    splits = tree.root.decision.candidates if tree.root.decision else ()
    if any(split.unknown for split in splits):
        yield (
            "Where a feature has missing values, its gain is found on the known rows, and then "
            "multiplied by their share of the node."
        )
        if tree.recipe.criterion == "gain_ratio":
            yield "In the split information, the missing rows count as one more branch."
        return
    routed = [split.question for split in splits if isinstance(split.missing, int)]
    if any(isinstance(question, Which) for question in routed):
        yield "Where each value has a branch, a missing value has one too."
    if not all(isinstance(question, Which) for question in routed):
        yield (
            "In a split into two, the rows with a missing value are tried on each side, and also "
            "by themselves against the known rows."
        )


def _limits(recipe: Recipe) -> Iterator[str]:
    drawn = recipe.max_features not in (None, "all")
    count = (
        "the square root of their number" if recipe.max_features == "sqrt" else recipe.max_features
    )
    limits = [
        (drawn, f"Each node tries only a random draw of the features: {count}."),
        (recipe.average_gain, "A split with less than the average gain is barred from winning."),
        (recipe.max_depth is not None, f"The tree's depth is at most {recipe.max_depth}."),
        (recipe.min_samples_split, "A node with fewer than {} rows is a leaf."),
        (recipe.min_samples_leaf, "Each branch that has rows needs at least {}."),
        (recipe.min_samples_branch, "A split needs two branches of at least {} rows."),
        (
            recipe.min_impurity_decrease,
            "A split's gain, times its node's share of the rows, must be at least {}.",
        ),
        (recipe.min_cv, "A node is a leaf if its coefficient of variation (CV) is below {}."),
        (recipe.require_gain or recipe.criterion == "error", "A split with no gain is declined."),
        (recipe.collapse, "A split that corrects no training error is undone."),
    ]
    return (rule.format(amount(setting)) for setting, rule in limits if setting)
