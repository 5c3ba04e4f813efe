"""Decision trees that show their work."""

import importlib as _importlib
import typing as _typing

from purtree import datasets as datasets
from purtree._errors import PurtreeError
from purtree._exact.symbolic import compare
from purtree._learning.pruning import prune, pruning_path
from purtree._learning.ties import all_trees, count_trees
from purtree._learning.training import grow
from purtree._tables.memory import table
from purtree._tables.table import Table
from purtree._trees.ensembles import AdaBoost, Ensemble, Forest, GradientBoosting
from purtree._trees.evaluation import (
    accuracy,
    confusion_matrix,
    feature_importances,
    mean_squared_error,
    train_test_split,
)
from purtree._trees.nodes import Branch, Leaf
from purtree._trees.prediction import predict, predict_all, probabilities
from purtree._trees.pruning import CostComplexity, Pessimistic, ReducedError
from purtree._trees.questions import AtMost, IsMissing, OneOf, Which
from purtree._trees.recipes import C45, CART, ID3, REGRESSION, Recipe
from purtree._trees.tallies import Moments, Tally
from purtree._trees.trail import Candidate, Decision
from purtree._trees.tree import Tree, depth, fold, leaves

__version__ = "0.1.0"

__all__ = [
    "C45",
    "CART",
    "ID3",
    "REGRESSION",
    "AdaBoost",
    "AtMost",
    "Branch",
    "Candidate",
    "Claim",
    "CostComplexity",
    "Decision",
    "Document",
    "Ensemble",
    "Forest",
    "GradientBoosting",
    "IsMissing",
    "Leaf",
    "Moments",
    "OneOf",
    "Pessimistic",
    "PurtreeError",
    "Recipe",
    "ReducedError",
    "Table",
    "Tally",
    "Tree",
    "Verdict",
    "Which",
    "accuracy",
    "all_trees",
    "assert_claims",
    "check",
    "compare",
    "confusion_matrix",
    "count_trees",
    "depth",
    "dumps",
    "exercises",
    "explain",
    "feature_importances",
    "fold",
    "grade",
    "grow",
    "leaves",
    "loads",
    "mean_squared_error",
    "measure",
    "predict",
    "predict_all",
    "probabilities",
    "prune",
    "pruning_path",
    "read",
    "read_claims",
    "render",
    "save",
    "table",
    "train_test_split",
    "verify",
    "why",
]

# These load when they are first used, so that `import purtree` stays light.
if _typing.TYPE_CHECKING:
    from purtree._audit.claims import Claim, Verdict, assert_claims, check, measure, read_claims
    from purtree._audit.exercises import exercises
    from purtree._audit.grading import grade
    from purtree._audit.verifier import verify
    from purtree._derivations.document import Document
    from purtree._derivations.explain import explain
    from purtree._derivations.why import why
    from purtree._formats.render import render, save
    from purtree._formats.saved import dumps, loads
    from purtree._tables.files import read
else:
    _HOMES = {
        "Claim": "_audit.claims",
        "assert_claims": "_audit.claims",
        "read_claims": "_audit.claims",
        "exercises": "_audit.exercises",
        "grade": "_audit.grading",
        "measure": "_audit.claims",
        "Verdict": "_audit.claims",
        "check": "_audit.claims",
        "verify": "_audit.verifier",
        "Document": "_derivations.document",
        "explain": "_derivations.explain",
        "why": "_derivations.why",
        "render": "_formats.render",
        "save": "_formats.render",
        "dumps": "_formats.saved",
        "loads": "_formats.saved",
        "read": "_tables.files",
    }

    def __getattr__(name: str) -> object:
        if name in ("curried", "sklearn"):
            return _importlib.import_module(f"purtree.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'purtree' has no attribute {name!r}")
        return getattr(_importlib.import_module(f"purtree.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__", "datasets"]
