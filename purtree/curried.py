"""purtree's functions, curried for toolz pipelines. The subject comes last in each.

>>> import purtree as pt
>>> from toolz import pipe
>>> from purtree import curried as c
>>> pipe(pt.datasets.golf(), c.grow(pt.ID3), c.leaves, len)
5
"""

from toolz import curry as _curry

import purtree as _pt

__all__ = [
    "accuracy",
    "all_trees",
    "check",
    "confusion_matrix",
    "count_trees",
    "depth",
    "dumps",
    "exercises",
    "explain",
    "feature_importances",
    "fold",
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
    "render",
    "save",
    "table",
    "train_test_split",
    "verify",
    "why",
]

accuracy = _curry(_pt.accuracy)
all_trees = _curry(_pt.all_trees)
check = _curry(_pt.check)
confusion_matrix = _curry(_pt.confusion_matrix)
count_trees = _curry(_pt.count_trees)
depth = _curry(_pt.depth)
dumps = _curry(_pt.dumps)
exercises = _curry(_pt.exercises)
explain = _curry(_pt.explain)
feature_importances = _curry(_pt.feature_importances)
fold = _curry(_pt.fold)
grow = _curry(_pt.grow)
leaves = _curry(_pt.leaves)
loads = _curry(_pt.loads)
mean_squared_error = _curry(_pt.mean_squared_error)
measure = _curry(_pt.measure)
predict = _curry(_pt.predict)
predict_all = _curry(_pt.predict_all)
probabilities = _curry(_pt.probabilities)
prune = _curry(_pt.prune)
pruning_path = _curry(_pt.pruning_path)
read = _curry(_pt.read)
render = _curry(_pt.render)
save = _curry(_pt.save)
table = _curry(_pt.table)
train_test_split = _curry(_pt.train_test_split)
verify = _curry(_pt.verify)
why = _curry(_pt.why)
