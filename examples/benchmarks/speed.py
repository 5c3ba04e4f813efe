"""Times purtree beside scikit-learn, and beside rpart and YDF where they are installed.

    python examples/benchmarks/speed.py              every case
    python examples/benchmarks/speed.py gini digits  only these

Everything runs on one thread, and each case in a process of its own. A time is the least
processor time of several runs, from numpy arrays to predictions for the training rows. Where the
processor has AVX-512, each case runs with numpy's paths for it on, and then off.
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
from numpy._core._multiarray_umath import __cpu_dispatch__, __cpu_features__
from sklearn import datasets, ensemble
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import purtree as pt


def timed(*works, runs, clock=time.process_time):
    """The least time of each. They take turns, so that a busy spell slows them alike."""
    times = [[] for _ in works]
    for _ in range(runs):
        for work, own in zip(works, times, strict=True):
            start, result = clock(), work()
            own.append(clock() - start)
            del result
    return list(map(min, times))


def report(title, ours, theirs, peer="scikit-learn"):
    print(f"{title:<44}{ours:>10.5f} s   {peer} {theirs:.5f} s   ratio {ours / theirs:.2f}")


def classification(rows):
    return datasets.make_classification(rows, 20, n_informative=10, random_state=0)


def learn(recipe, x, y, **columns):
    model = pt.grow(recipe, pt.table(x, y, **columns))
    return model, pt.predict_all(model, x)


def learn_and_read(recipe, x, y):
    """Also makes a `Candidate` object of every stored split, which growth leaves packed."""
    model, _ = learn(recipe, x, y)
    for tree in getattr(model, "trees", [model]):
        pt.fold(lambda _: 0, lambda branch, _: len(branch.decision.candidates), tree)
    return model


def race(title, recipe, peer, x, y, runs):
    works = partial(learn, recipe, x, y), partial(learn_and_read, recipe, x, y)
    peer.set_params(random_state=0)
    ours, read, theirs = timed(*works, lambda: peer.fit(x, y).predict(x), runs=runs)
    report(title, ours, theirs)
    report("  and every candidate read", read, theirs)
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
            cat(min(replicate(3, sum(system.time(predict(fit(), d))[1:2]))))"""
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
    return timed(lambda: learner.train(data).predict(data), runs=3)[0]


def large(criterion):
    x, y = classification(100_000)
    recipe, peer = evolve(pt.CART, criterion=criterion), DecisionTreeClassifier(criterion=criterion)
    theirs = race(f"100,000 × 20, {criterion}", recipe, peer, x, y, 3)
    split = {"gini": "gini", "entropy": "information"}[criterion]
    if shutil.which("Rscript") and (seconds := rpart_seconds(x, y, split)):
        report("  rpart, which stops at depth 30", seconds, theirs)
    if criterion == "entropy" and importlib.util.find_spec("ydf"):
        report("  YDF", ydf_seconds(x, y), theirs)


def million():
    x, y = classification(1_000_000)
    [ours] = timed(partial(learn, pt.CART, x, y), runs=1)
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024**2  # kB, on Linux
    [theirs] = timed(lambda: DecisionTreeClassifier(random_state=0).fit(x, y).predict(x), runs=1)
    report(f"1,000,000 × 20, gini, in {memory:.2f} GB", ours, theirs)


def small(name):
    x, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    race(f"{name}, {x.shape[0]:,} × {x.shape[1]}", pt.CART, DecisionTreeClassifier(), x, y, 50)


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
        ours, theirs = timed(
            partial(learn, pt.CART, codes, y, categorical=names),
            lambda x=one_hot: DecisionTreeClassifier(random_state=0).fit(x, y).predict(x),
            runs=3,
        )
        report(f"100,000 × 20 categories of {values} values", ours, theirs)


def prediction():
    x, y = classification(100_000)
    tree, peer = pt.grow(pt.CART, pt.table(x, y)), DecisionTreeClassifier(random_state=0).fit(x, y)
    again, first, theirs = timed(
        lambda: pt.predict_all(tree, x),
        lambda: pt.predict_all(evolve(tree), x),  # a copy has no arrays yet
        lambda: peer.predict(x),
        runs=10,
    )
    report("predict_all, 100,000 rows", again, theirs)
    report("  the first time", first, theirs)
    ours, theirs = timed(
        lambda: [pt.predict(tree, row) for row in x[:1000]],
        lambda: [peer.predict(row[None]) for row in x[:1000]],
        runs=5,
    )
    report("predict, 1,000 rows one by one", ours, theirs)


def reading():
    import pandas

    x, y = classification(100_000)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.csv")
        for title, cells in (("4 decimals", x.round(4)), ("17 digits", x)):
            pandas.DataFrame(cells).add_prefix("x").assign(y=y).to_csv(path, index=False)
            times = timed(lambda: pt.read(path), lambda: pandas.read_csv(path), runs=3)
            report(f"read 100,000 × 20 CSV, {title}", *times, "pandas")


def startup():
    def python(*words):
        return partial(subprocess.run, [sys.executable, *words], check=True, capture_output=True)

    works = python("-m", "purtree", "explain"), python("-c", "import sklearn.tree")
    times = timed(*works, runs=7, clock=time.perf_counter)
    report("purtree explain, whole process", *times, "import sklearn.tree")


def ensembles():
    cancer, diabetes = (
        load(return_X_y=True) for load in (datasets.load_breast_cancer, datasets.load_diabetes)
    )
    race("forest of 100, breast cancer", pt.Forest(), ensemble.RandomForestClassifier(), *cancer, 7)
    peer = ensemble.RandomForestRegressor(max_features="sqrt")
    race("forest of 100, diabetes", pt.Forest(pt.REGRESSION), peer, *diabetes, 7)
    peer = ensemble.GradientBoostingRegressor(max_depth=1)
    race("100 boosted stumps, diabetes", pt.GradientBoosting(), peer, *diabetes, 7)
    peer = ensemble.AdaBoostClassifier(n_estimators=100)
    race("100 rounds of AdaBoost, breast cancer", pt.AdaBoost(rounds=100), peer, *cancer, 3)


CASES = {
    "gini": partial(large, "gini"),
    "entropy": partial(large, "entropy"),
    "million": million,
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
    if "PURTREE_CASE" in os.environ:
        sys.exit(CASES[wanted[0]]())
    wide = [
        name
        for name in __cpu_dispatch__
        if __cpu_features__[name] and ("AVX512" in name or name == "X86_V4")
    ]
    for off in dict.fromkeys(["", " ".join(wide)]):
        print(f"AVX-512: {'off' if off else 'on' if wide else 'not on this processor'}", flush=True)
        settings = os.environ | {"PURTREE_CASE": "", "NPY_DISABLE_CPU_FEATURES": off}
        for case in wanted:
            subprocess.run([sys.executable, __file__, case], env=settings, check=True)
