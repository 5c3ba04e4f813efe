"""The time and the saved size of boosting, with each loss and with rounded residuals.

    python examples/benchmarks/boosting.py

Times are processor seconds.
"""

import time

from sklearn import datasets

import purtree as pt

CANCER = pt.table(*datasets.load_breast_cancer(return_X_y=True))
DIABETES = pt.table(*datasets.load_diabetes(return_X_y=True, scaled=False))
MODELS = [
    (CANCER, pt.GradientBoosting, {"loss": "log_loss"}),
    (CANCER, pt.XGBoost, {"loss": "log_loss"}),
    (CANCER, pt.XGBoost, {"loss": "log_loss", "rounds": 100, "max_depth": 3}),
    (DIABETES, pt.GradientBoosting, {}),
    (DIABETES, pt.GradientBoosting, {"residual_digits": 10}),
    (DIABETES, pt.XGBoost, {"rounds": 100, "max_depth": 3, "residual_digits": 10}),
]

if __name__ == "__main__":
    print("| table | recipe | grow | saved |\n|---|---|--:|--:|")
    for table, method, settings in MODELS:
        start = time.process_time()
        model = pt.grow(method(**settings), table)
        seconds, size = time.process_time() - start, len(pt.dumps(model)) / 1e6
        call = f"{method.__name__}({', '.join(f'{k}={v!r}' for k, v in settings.items())})"
        shape = f"{len(table)} × {len(table.features)}"
        print(f"| {shape} | `{call}` | {seconds:.1f} s | {size:.1f} MB |", flush=True)
