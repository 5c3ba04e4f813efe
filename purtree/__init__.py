"""Decision trees that show their work."""

from importlib import import_module
from typing import Any

_HOMES = {
    "_errors": "PurtreeError",
    "_exact.symbolic": "compare",
    "_tables.table": "Table",
    "_tables.memory": "table",
    "_tables.files": "read",
    "_trees.tallies": "Tally Moments",
    "_trees.questions": "AtMost OneOf IsMissing Which",
    "_trees.trail": "Candidate Decision",
    "_trees.nodes": "Branch Leaf",
    "_trees.recipes": "Recipe ID3 CART C45 REGRESSION",
    "_trees.tree": "Tree fold leaves depth",
    "_trees.pruning": "CostComplexity Pessimistic ReducedError",
    "_trees.ensembles": "Forest AdaBoost GradientBoosting Ensemble",
    "_trees.prediction": "predict predict_all probabilities",
    "_trees.evaluation": "accuracy confusion_matrix mean_squared_error feature_importances train_test_split",
    "_learning.training": "grow",
    "_learning.pruning": "prune pruning_path",
    "_learning.ties": "all_trees count_trees",
    "_derivations.document": "Document",
    "_derivations.explain": "explain",
    "_derivations.why": "why",
    "_audit.quantities": "measure",
    "_audit.claims": "Claim",
    "_audit.verdicts": "Verdict check",
    "_audit.claims_file": "assert_claims read_claims",
    "_audit.verifier": "verify",
    "_audit.exercises": "exercises",
    "_audit.grading": "grade",
    "_formats.render": "render save",
    "_formats.saved": "dumps loads",
}
_HOME = {name: module for module, names in _HOMES.items() for name in names.split()}
__version__ = "0.1.0"
__all__ = sorted(_HOME)


def __getattr__(name: str) -> Any:
    if name == "datasets":
        return import_module("purtree.datasets")
    if name not in _HOME:
        raise AttributeError(name)
    return getattr(import_module(f"purtree.{_HOME[name]}"), name)
