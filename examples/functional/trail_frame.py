"""The trail as a pandas frame: a row for each candidate at each node."""

import pandas as pd

import purtree as pt

tree = pt.grow(pt.ID3, pt.datasets.golf())
trail = pd.DataFrame(
    {
        "path": path,
        "feature": candidate.question.feature,
        "weighted_gini": candidate.weighted_gini,
        "score": float(score),
        "chosen": candidate == node.decision.chosen,
    }
    for path, node in pt.walk(tree)
    if isinstance(node, pt.Branch)
    for candidate, score in zip(node.decision.candidates, node.decision.scores, strict=True)
)
print(trail)
