"""Cross-validated scores of each ensemble beside scikit-learn's, and the time of one fit.

    python examples/benchmarks/ensemble_scores.py

Both sides get the same five folds. The last column is the mean of the differences by fold, with
its standard error. Times are processor seconds, the mean over the folds.
"""

import time

import numpy as np
from attrs import evolve
from sklearn import datasets, ensemble, metrics, model_selection

import purtree as pt

GINI_STUMP = evolve(pt.CART, max_depth=1)
CLASSIFIERS = {
    "Forest": (pt.Forest(), ensemble.RandomForestClassifier(random_state=0)),
    "AdaBoost, Gini stumps": (
        pt.AdaBoost(GINI_STUMP, rounds=100),
        ensemble.AdaBoostClassifier(n_estimators=100, random_state=0),
    ),
    "AdaBoost, defaults": (
        pt.AdaBoost(rounds=100),
        ensemble.AdaBoostClassifier(n_estimators=100, random_state=0),
    ),
}
REGRESSORS = {
    "Forest": (
        pt.Forest(pt.REGRESSION),
        ensemble.RandomForestRegressor(max_features="sqrt", random_state=0),
    ),
    "GradientBoosting, depth 3": (
        pt.GradientBoosting(evolve(pt.REGRESSION, max_depth=3)),
        ensemble.GradientBoostingRegressor(random_state=0),
    ),
    "GradientBoosting, stumps": (
        pt.GradientBoosting(),
        ensemble.GradientBoostingRegressor(max_depth=1, random_state=0),
    ),
}


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def one_fold(recipe, peer, X, y, train, test, score):
    model, our_time = timed(pt.grow, recipe, pt.table(X[train], y[train]))
    _, peer_time = timed(peer.fit, X[train], y[train])
    ours = np.array(pt.predict_all(model, X[test]), dtype=y.dtype)
    return score(y[test], ours), score(y[test], peer.predict(X[test])), our_time, peer_time


def report(name, models, splitter, score):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    folds = list(splitter(5, shuffle=True, random_state=0).split(X, y))
    for title, (recipe, peer) in models.items():
        results = np.array([one_fold(recipe, peer, X, y, *fold, score) for fold in folds])
        ours, theirs, our_time, peer_time = results.mean(axis=0)
        noise = np.std(results[:, 0] - results[:, 1], ddof=1) / np.sqrt(len(folds))
        print(
            f"| {name.replace('_', ' ')} | {title} | {ours:.3f} | {our_time:.1f} s "
            f"| {theirs:.3f} | {peer_time:.1f} s | {ours - theirs:+.3f} ± {noise:.3f} |",
            flush=True,
        )


if __name__ == "__main__":
    print("| data | model | purtree | fit | scikit-learn | fit | difference |")
    print("|---|---|---|---|---|---|---|")
    for name in ("breast_cancer", "wine"):
        report(name, CLASSIFIERS, model_selection.StratifiedKFold, metrics.accuracy_score)
    report("diabetes", REGRESSORS, model_selection.KFold, metrics.r2_score)
