"""Times purtree beside scikit-learn, and beside rpart and YDF where they are installed.

    python examples/benchmarks/speed.py              every case
    python examples/benchmarks/speed.py gini digits  only these

Everything runs on one thread, and each case in a process of its own. A time is the least of
several runs. purtree's goes from numpy arrays to a grown tree: it builds the table, and settles
and stores the counts of every feature's best split at every node.
"""

import os

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"

import importlib.util
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from attrs import evolve
from sklearn import datasets, ensemble
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import purtree as pt


def timed(work, runs):
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def report(title, ours, theirs, peer="scikit-learn"):
    print(f"{title:<44}{ours:>9.4f} s   {peer} {theirs:.4f} s   ratio {ours / theirs:.2f}")


def classification(rows):
    return datasets.make_classification(rows, 20, n_informative=10, random_state=0)


def unpack(tree):
    """Makes a `Candidate` object of every stored split, which growth leaves until it is read."""
    return pt.fold(lambda _: 0, lambda b, below: len(b.decision.candidates) + sum(below), tree)


def race(title, recipe, peer, x, y, runs):
    ours = timed(lambda: pt.grow(recipe, pt.table(x, y)), runs)
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024**2  # kB, on Linux
    theirs = timed(lambda: peer.set_params(random_state=0).fit(x, y), runs)
    report(title, ours, theirs)
    if len(y) > 100_000:
        print(f"  peak memory of the process, before scikit-learn ran: {memory:.2f} GB")
    return theirs


def rpart_seconds(x, y, criterion):
    with tempfile.TemporaryDirectory() as folder:
        np.column_stack([x, y]).tofile(Path(folder, "data"))
        script = f"""library(rpart)
            cells <- readBin("data", "double", {x.size + y.size})
            d <- as.data.frame(matrix(cells, nrow = {len(y)}, byrow = TRUE))
            d$V21 <- factor(d$V21)
            fit <- function() rpart(V21 ~ ., d, parms = list(split = "{criterion}"), cp = 0,
                minsplit = 2, minbucket = 1, xval = 0, maxcompete = 0, maxsurrogate = 0)
            cat(min(replicate(3, system.time(fit())[["elapsed"]])))"""
        done = subprocess.run(
            ["Rscript", "-"], input=script, cwd=folder, capture_output=True, text=True
        )
    return float(done.stdout) if done.returncode == 0 else None


def ydf_seconds(x, y):
    import ydf

    ydf.verbose(0)
    data = {f"x{i}": column for i, column in enumerate(x.T)} | {"y": y}
    learner = ydf.CartLearner(
        label="y", max_depth=-1, min_examples=1, validation_ratio=0.0, num_threads=1
    )
    return timed(lambda: learner.train(data), 3)


def large(criterion, rows=100_000):
    x, y = classification(rows)
    recipe, peer = evolve(pt.CART, criterion=criterion), DecisionTreeClassifier(criterion=criterion)
    theirs = race(f"{rows:,} × 20, {criterion}", recipe, peer, x, y, 3 if rows <= 100_000 else 1)
    if rows > 100_000:
        return
    unpacked = timed(lambda: unpack(pt.grow(recipe, pt.table(x, y))), 2)
    report("  and every candidate read as an object", unpacked, theirs)
    split = {"gini": "gini", "entropy": "information"}[criterion]
    if shutil.which("Rscript") and (seconds := rpart_seconds(x, y, split)):
        report("  rpart, which stops at depth 30", seconds, theirs)
    if criterion == "entropy" and importlib.util.find_spec("ydf"):
        report("  YDF", ydf_seconds(x, y), theirs)


def small(name):
    x, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    race(f"{name}, {x.shape[0]:,} × {x.shape[1]}", pt.CART, DecisionTreeClassifier(), x, y, 20)


def regression():
    x, y = datasets.make_regression(100_000, 20, random_state=0)
    recipe, peer = evolve(pt.REGRESSION, max_depth=10), DecisionTreeRegressor(max_depth=10)
    race("regression, 100,000 × 20, depth 10", recipe, peer, x, y, 3)


def categories():
    x, y = classification(100_000)
    names = [f"x{i}" for i in range(20)]
    for values in (3, 5, 10):
        codes = x.argsort(axis=0).argsort(axis=0) * values // len(x)
        one_hot = np.hstack([codes == value for value in range(values)]).astype(np.float32)
        peer = timed(partial(DecisionTreeClassifier(random_state=0).fit, one_hot, y), 3)
        ours = timed(lambda c=codes: pt.grow(pt.CART, pt.table(c, y, categorical=names)), 3)
        report(f"100,000 × 20 categories of {values} values", ours, peer)


def prediction():
    x, y = classification(100_000)
    tree, peer = pt.grow(pt.CART, pt.table(x, y)), DecisionTreeClassifier(random_state=0).fit(x, y)
    ours, theirs = timed(lambda: pt.predict_all(tree, x), 5), timed(lambda: peer.predict(x), 5)
    report("predict_all, 100,000 rows", ours, theirs)


def reading():
    import pandas

    x, y = classification(100_000)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.csv")
        for title, cells in (("4 decimals", x.round(4)), ("17 digits", x)):
            pandas.DataFrame(cells).add_prefix("x").assign(y=y).to_csv(path, index=False)
            ours, theirs = timed(lambda: pt.read(path), 3), timed(lambda: pandas.read_csv(path), 3)
            report(f"read 100,000 × 20 CSV, {title}", ours, theirs, "pandas")
            if hasattr(pandas.options.mode, "max_threads"):  # pandas 3.1 reads on every core
                with pandas.option_context("mode.max_threads", 1):
                    alone = timed(lambda: pandas.read_csv(path), 3)
                report("  with pandas on one thread", ours, alone, "pandas")


def startup():
    def python(*words):
        command = [sys.executable, *words]
        return timed(lambda: subprocess.run(command, check=True, capture_output=True), 7)

    ours, theirs = python("-m", "purtree", "explain"), python("-c", "import sklearn.tree")
    report("purtree explain, whole process", ours, theirs, "import sklearn.tree")


def ensembles():
    stump = DecisionTreeClassifier(max_depth=1)
    boosting = ensemble.GradientBoostingRegressor(max_depth=1)
    for name in ("breast_cancer", "wine", "diabetes"):
        x, y = getattr(datasets, f"load_{name}")(return_X_y=True)
        if name == "diabetes":
            pairs = [
                (pt.Forest(pt.REGRESSION), ensemble.RandomForestRegressor(max_features="sqrt"))
            ]
        else:
            pairs = [
                (pt.Forest(), ensemble.RandomForestClassifier()),
                (pt.AdaBoost(rounds=100), ensemble.AdaBoostClassifier(stump, n_estimators=100)),
            ]
        for recipe, peer in [*pairs, (pt.GradientBoosting(), boosting)]:
            race(f"{type(recipe).__name__} of 100, {name}", recipe, peer, x, y, 1)
    print(f"  peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


CASES = {
    "gini": partial(large, "gini"),
    "entropy": partial(large, "entropy"),
    "million-gini": partial(large, "gini", 1_000_000),
    "million-entropy": partial(large, "entropy", 1_000_000),
    "breast-cancer": partial(small, "breast_cancer"),
    "digits": partial(small, "digits"),
    "regression": regression,
    "categories": categories,
    "prediction": prediction,
    "reading": reading,
    "startup": startup,
    "ensembles": ensembles,
}

if __name__ == "__main__":
    wanted = sys.argv[1:] or list(CASES)
    if unknown := set(wanted) - set(CASES):
        sys.exit(f"No case {', '.join(unknown)}. Choose from {', '.join(CASES)}.")
    if len(wanted) == 1:
        CASES[wanted[0]]()
    else:
        for case in wanted:
            subprocess.run([sys.executable, __file__, case], check=True)
