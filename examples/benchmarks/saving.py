"""The size of saved models, and the processor seconds to save, load and verify them.

python examples/benchmarks/saving.py
"""

import time

import numpy as np
from sklearn import datasets

import purtree as pt


def table_of(features, target):
    columns = {f"f{number}": column for number, column in enumerate(features.T)}
    return pt.table(columns | {"y": target}, target="y")


def timed(function, *arguments):
    start = time.process_time()
    result, seconds = function(*arguments), time.process_time() - start
    return result, f"{seconds:.1f} s" if seconds >= 0.05 else "< 0.1 s"


def cases():
    cancer = table_of(*datasets.load_breast_cancer(return_X_y=True))
    diabetes = table_of(*datasets.load_diabetes(return_X_y=True, scaled=False))
    random = np.random.default_rng(0)
    x = random.random((22_000, 20)).round(3)
    noise = table_of(x, (x[:, 0] + random.normal(size=len(x)) > 0.5).astype(int))
    chain = pt.table({"x": range(1200), "y": [row % 2 for row in range(1200)]}, target="y")
    return {
        "breast cancer, `CART`": (pt.CART, cancer),
        "breast cancer, `ID3`": (pt.ID3, cancer),
        "breast cancer, `C45`": (pt.C45, cancer),
        "breast cancer, forest of 100": (pt.Forest(), cancer),
        "breast cancer, 50 rounds of AdaBoost": (pt.AdaBoost(), cancer),
        "diabetes, 100 rounds of gradient boosting": (pt.GradientBoosting(), diabetes),
        "a chain of depth 1,199": (pt.CART, chain),
        "22,000 noisy rows × 20, `CART`": (pt.CART, noise),
    }


def main():
    print("| model | nodes | file | `dumps` | `loads` | `verify` |\n|---|---|---|---|---|---|")
    for name, (recipe, table) in cases().items():
        text, saving = timed(pt.dumps, pt.grow(recipe, table))
        model, loading = timed(pt.loads, text)
        result, verifying = timed(pt.verify, model, table)
        assert result, result
        nodes, size = text.count('"node":'), f"{len(text) / 1e6:.1f} MB"
        print(f"| {name} | {nodes:,} | {size} | {saving} | {loading} | {verifying} |", flush=True)


if __name__ == "__main__":
    main()
