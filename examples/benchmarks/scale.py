"""Shows how time and memory grow with the job, and what hard shapes of table cost.

    python examples/benchmarks/scale.py

Each line is one run in a process of its own, on one thread. Memory is that process's peak.
"""

import os

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"

import resource
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from attrs import evolve

import purtree as pt

random = np.random.default_rng(0)


def noisy(rows, features):
    x = random.normal(size=(rows, features))
    return x, x[:, :5].sum(axis=1) + random.normal(size=rows) > 0


def measure(title, work):
    start = sum(os.times()[:4])  # processor time, with that of any child
    result = work()
    seconds = sum(os.times()[:4]) - start
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # kB, on Linux
    print(f"{title:<58}{seconds:>8.2f} s {memory:>7.0f} MB")
    return result


def after_growth(rows):
    table = pt.table(*noisy(rows, 10))
    tree = pt.grow(pt.CART, table)
    size = f"{rows:,} × 10, {2 * len(pt.leaves(tree)) - 1:,} nodes"
    measure(f"explain, {size}", lambda: pt.render("text", pt.explain(tree, table=table)))
    text = measure(f"dumps, {size}", lambda: pt.dumps(tree))
    measure(f"loads, {size}", lambda: pt.loads(text))
    assert measure(f"verify, {size}", lambda: pt.verify(tree, table)).ok


def pruning_and_teaching(rows):
    table, fresh = pt.table(*noisy(rows, 10)), pt.table(*noisy(rows, 10))
    tree = pt.grow(pt.CART, table)
    size, text = f"{rows:,} × 10, {2 * len(pt.leaves(tree)) - 1:,} nodes", pt.render("text", tree)
    methods = pt.CostComplexity(1), pt.Pessimistic(), pt.ReducedError(fresh), pt.ChiSquare()
    for method in (*methods, pt.CrossValidated()):
        measure(f"{method.title}, {size}", partial(pt.prune, method, tree, table=table))
    assert measure(f"grade, {size}", lambda: pt.grade((pt.CART, table), text)).ok
    with tempfile.TemporaryDirectory() as folder:
        model, data = Path(folder, "tree.json"), Path(folder, "rows.csv")
        model.write_text(pt.dumps(tree), encoding="utf-8")
        header = ",".join(feature.name for feature in tree.features)
        np.savetxt(data, noisy(rows, 10)[0], "%.4f", ",", header=header, comments="")
        command = [sys.executable, "-m", "purtree", "predict", model, data, "--why"]
        run = partial(subprocess.run, command, stdout=subprocess.DEVNULL, check=True)
        measure(f"predict --why, {size}", run)


def categories():
    v = random.integers(10_000, size=100_000)
    y = (v + (random.random(len(v)) < 0.1)) % 2
    return pt.table({"v": v, "x": random.normal(size=len(v)), "y": y}, categorical="v")


def classes():
    x, _ = noisy(20_000, 10)
    score = x[:, 0] + x[:, 1] + random.normal(size=len(x)) / 10
    return pt.table(x, score.argsort().argsort() * 200 // len(x))


def copies():
    x, y = noisy(10_000, 1)
    return pt.table(np.tile(x, 100), y)


def fractional_weights():
    x, y = noisy(100_000, 20)
    columns = {f"x{i}": column for i, column in enumerate(x.T)}
    return pt.table({**columns, "w": random.random(len(y)), "y": y}, weight="w")


def missing_values():
    x, y = noisy(5_000, 10)
    return pt.table(np.where(random.random(x.shape) < 0.1, np.nan, x), y)


def grow(title, recipe, make):
    table = make()
    measure(title, lambda: pt.grow(recipe, table))


CASES = [
    partial(after_growth, 2_000),
    partial(after_growth, 20_000),
    partial(pruning_and_teaching, 2_000),
    partial(pruning_and_teaching, 20_000),
    partial(grow, "10,000 categories, 100,000 rows, multiway", pt.ID3, categories),
    partial(grow, "10,000 categories, 100,000 rows, subsets", pt.CART, categories),
    partial(grow, "200 classes, 20,000 × 10", pt.CART, classes),
    partial(
        grow, "200 classes, 20,000 × 10, entropy", evolve(pt.CART, criterion="entropy"), classes
    ),
    partial(grow, "2,000 columns, 2,000 rows", pt.CART, lambda: pt.table(*noisy(2_000, 2_000))),
    partial(grow, "100 copies of one column, 10,000 rows", pt.CART, copies),
    partial(grow, "weights of 17 digits, 100,000 × 20", pt.CART, fractional_weights),
    partial(grow, "C4.5 with a tenth of the cells missing, 5,000 × 10", pt.C45, missing_values),
]

if __name__ == "__main__":
    if sys.argv[1:]:
        CASES[int(sys.argv[1])]()
    else:
        for number in range(len(CASES)):
            subprocess.run([sys.executable, __file__, str(number)], check=True)
