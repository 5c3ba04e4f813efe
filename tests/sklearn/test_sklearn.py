"""The estimators, under scikit-learn's own checks and in its tools."""

import re
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from attrs import evolve
from sklearn import datasets
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import check_estimator

import purtree as pt
from purtree.sklearn import PurtreeClassifier, PurtreeRegressor

IRIS = datasets.load_iris(return_X_y=True)
DIABETES = datasets.load_diabetes(return_X_y=True, scaled=False)
LOANS = {
    "job": ["clerk", "cook", None, "cook", "clerk", "pilot", "pilot", None],
    "income": [1.5, None, 3.0, 2.5, 0.1, 9.0, None, 4.0],
    "owner": [True, False, True, True, False, False, True, False],
}
APPROVED = ["no", "no", "yes", "yes", "no", "yes", "yes", "no"]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", [PurtreeClassifier(), PurtreeRegressor()], ids=repr)
def test_check_estimator(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
    assert sum(result["status"] == "passed" for result in results) > 50


def test_the_tree_is_the_one_that_grow_gives():
    model = PurtreeClassifier(criterion="log_loss", max_depth=3).fit(*IRIS)
    assert model.tree_ == pt.grow(
        evolve(pt.CART, criterion="entropy", max_depth=3), pt.table(*IRIS)
    )


@pytest.mark.parametrize(
    "parameters",
    [
        {"max_depth": 3},
        {"min_samples_leaf": 0.1},
        {"min_samples_split": 0.3, "criterion": "squared_error"},
        {"min_impurity_decrease": 60},
        {"ccp_alpha": 70, "max_depth": 5},
    ],
    ids=str,
)
def test_parameters_mean_what_they_do_in_scikit_learn(parameters):
    ours = PurtreeRegressor(**parameters).fit(*DIABETES)
    theirs = DecisionTreeRegressor(**parameters, random_state=0).fit(*DIABETES)
    assert ours.predict(DIABETES[0]) == pytest.approx(theirs.predict(DIABETES[0]))


def test_importances_are_scikit_learns_where_no_split_ties():
    ours = PurtreeRegressor(max_depth=3).fit(*DIABETES)
    theirs = DecisionTreeRegressor(max_depth=3).fit(*DIABETES)
    assert ours.feature_importances_ == pytest.approx(theirs.feature_importances_)


@pytest.mark.parametrize("max_features", [0.5, 1.0, 1, "sqrt", "log2"])
def test_max_features_counts_as_scikit_learn_does(max_features):
    ours = PurtreeRegressor(max_depth=1, max_features=max_features).fit(*DIABETES)
    theirs = DecisionTreeRegressor(max_depth=1, max_features=max_features).fit(*DIABETES)
    assert len(ours.tree_.root.decision.candidates) == theirs.max_features_


def test_weighted_probabilities_are_scikit_learns():
    X, y = IRIS
    weights = np.where(y == 0, 0, np.arange(150) % 7 / 4)
    ours = PurtreeClassifier(max_depth=1).fit(X, y, sample_weight=weights)
    theirs = DecisionTreeClassifier(max_depth=1, random_state=0).fit(X, y, sample_weight=weights)
    assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(X))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("recipe", [pt.CART, pt.ID3])
def test_a_frame_with_text_and_gaps(frame, recipe):
    model = PurtreeClassifier(recipe).fit(frame(LOANS), APPROVED)
    assert model.tree_ == pt.grow(recipe, pt.table(LOANS | {"y": APPROVED}))
    assert list(model.feature_names_in_) == list(LOANS)
    assert list(model.predict(frame(LOANS))) == APPROVED
    with pytest.raises(ValueError, match="feature names"):
        model.predict(frame(dict(reversed(LOANS.items()))))


def test_labels_that_a_file_would_call_missing_are_classes():
    X = pd.DataFrame({"y": [1, 2, 3]})
    assert list(PurtreeClassifier().fit(X, ["?", "", "10"]).predict(X)) == ["?", "", "10"]


@pytest.mark.parametrize("categorical", [["x0"], [0], "x0"])
def test_codes_can_be_declared_categories(categorical):
    model = PurtreeClassifier(categorical=categorical).fit([[1], [2], [3]], list("aba"))
    assert model.tree_.root.decision.chosen.question == pt.OneOf("x0", [1, 3], [2])


@pytest.mark.parametrize(
    "recipe",
    [pt.C45, pt.Forest(trees=5), pt.AdaBoost(rounds=5), pt.AdaBoost(pt.CART)],
    ids=["c45", "forest", "adaboost", "perfect round"],
)
def test_floats_report_the_exact_probabilities(recipe):
    X = IRIS[0].copy()
    X[::7, 3] = np.nan
    model = PurtreeClassifier(recipe).fit(X, IRIS[1])
    rows = [{f"x{i}": cell for i, cell in enumerate(row)} for row in X]
    exact = [list(pt.probabilities(model.tree_, row).values()) for row in rows]
    assert model.predict_proba(X) == pytest.approx(np.array(exact, dtype=float))
    assert list(model.predict(X)) == [pt.predict(model.tree_, row) for row in rows]


def test_parameters_reach_the_trees_of_an_ensemble():
    model = PurtreeClassifier(pt.Forest(trees=3), max_depth=1, random_state=5).fit(*IRIS)
    assert model.tree_.recipe.seed == 5
    assert list(map(pt.depth, model.tree_.trees)) == [1, 1, 1]


def test_pipelines_and_searches():
    pipeline = make_pipeline(StandardScaler(), PurtreeClassifier())
    search = GridSearchCV(pipeline, {"purtreeclassifier__max_depth": [1, 3]}, cv=3).fit(*IRIS)
    assert search.best_params_ == {"purtreeclassifier__max_depth": 3}

    recipes = [evolve(pt.REGRESSION, max_depth=0), pt.GradientBoosting(rounds=5)]
    search = GridSearchCV(PurtreeRegressor(), {"recipe": recipes}, cv=2).fit(*DIABETES)
    assert search.best_params_ == {"recipe": recipes[1]}

    jobs = pd.DataFrame({"job": ["clerk", "cook"] * 4})
    for model in (PurtreeClassifier(), make_pipeline(OneHotEncoder(), PurtreeClassifier())):
        assert list(cross_val_score(model, jobs, [0, 1] * 4, cv=2)) == [1, 1]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (PurtreeClassifier(pt.REGRESSION), "is for PurtreeRegressor"),
        (PurtreeRegressor(pt.Forest()), "is for PurtreeClassifier"),
        (PurtreeClassifier("cart"), "purtree.C45"),
        (PurtreeClassifier(criterion="ginny"), "Did you mean 'gini'"),
        (PurtreeClassifier(pt.Forest(), ccp_alpha=0.1), "prunes one tree"),
        (PurtreeClassifier(categorical=[4]), "indexes below 4"),
    ],
)
def test_bad_parameters_name_the_cure(model, message):
    with pytest.raises(pt.PurtreeError, match=message):
        model.fit(*IRIS)


def test_without_scikit_learn_the_message_names_the_extra():
    code = "import sys; sys.modules['sklearn'] = None; import purtree.sklearn"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "purtree[sklearn]: pip install 'scikit-learn" in run.stderr.splitlines()[-1]


def test_apply_and_decision_path_are_scikit_learns():
    X, y = datasets.load_iris(return_X_y=True)
    X = X[:, 3:]  # one column, so that no tie is broken at random
    ours, theirs = (
        kind(max_depth=2).fit(X, y) for kind in (PurtreeClassifier, DecisionTreeClassifier)
    )
    assert ours.apply(X).tolist() == theirs.apply(X).tolist()
    assert (ours.decision_path(X) != theirs.decision_path(X)).nnz == 0
    forest = PurtreeClassifier(pt.Forest(trees=3)).fit(X, y)
    passed, starts = forest.decision_path(X)
    assert passed.toarray()[np.arange(len(X))[:, None], forest.apply(X) + starts[:-1]].all()


def test_fitting_warns_of_the_tables_notes_and_of_weights_that_allow_no_split():
    with pytest.warns(UserWarning, match="min_samples_leaf=1 counts weight"):
        PurtreeClassifier(min_samples_leaf=1).fit([[0], [1]], [0, 1], [0.5, 0.5])
    names = [[f"name {i}"] for i in range(40)]
    [note] = pt.table(names, [0, 1] * 20).notes
    with pytest.warns(UserWarning, match=re.escape(note)):
        PurtreeClassifier(pt.ID3).fit(names, [0, 1] * 20)


@pytest.mark.parametrize("class_weight", ["balanced", {0: 4, 1: 0.5}])
def test_class_weight_is_scikit_learns(class_weight):
    X, y = datasets.load_breast_cancer(return_X_y=True)
    settings = {"class_weight": class_weight, "max_depth": 2, "min_samples_leaf": 40}  # no ties
    ours, theirs = (m(**settings).fit(X, y) for m in (PurtreeClassifier, DecisionTreeClassifier))
    assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(X))
    assert ours.tree_.root.tally.counts == (212, 357)


def test_a_least_share_of_the_weight_counts_the_classes_weights():
    X, y = datasets.load_breast_cancer(return_X_y=True)
    settings = {"class_weight": {0: 9, 1: 1}, "max_depth": 2, "min_weight_fraction_leaf": 0.1}
    ours, theirs = (m(**settings).fit(X, y) for m in (PurtreeClassifier, DecisionTreeClassifier))
    assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(X))
    with pytest.raises(pt.PurtreeError, match=r"from 0 to 0\.5"):
        PurtreeClassifier(min_weight_fraction_leaf=0.6).fit(X, y)


def test_an_estimator_keeps_the_optimal_search():
    # The last column misleads greed. The other two, together, give every label.
    X = [[0, 0, 0], [0, 0, 1], *[[0, 1, 1], [1, 0, 1], [1, 1, 0]] * 2]
    y = [a ^ b for a, b, _ in X]
    assert PurtreeClassifier(max_depth=2).fit(X, y).score(X, y) < 1
    for more in ({}, {"class_weight": {0: 2, 1: 1}}, {"ccp_alpha": 0.001}):
        model = PurtreeClassifier(pt.Optimal(pt.CART), max_depth=2, **more)
        assert model.fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("recipe", [pt.AdaBoost(rounds=2), pt.XGBoost(loss="log_loss")])
def test_in_boosting_class_weight_weighs_the_rows(recipe):
    X, y = IRIS[0][50:], IRIS[1][50:]
    by_class = PurtreeClassifier(recipe, class_weight={1: 9, 2: 1}).fit(X, y)
    by_row = PurtreeClassifier(recipe).fit(X, y, sample_weight=[9] * 50 + [1] * 50)
    assert by_class.tree_ == by_row.tree_ != PurtreeClassifier(recipe).fit(X, y).tree_
